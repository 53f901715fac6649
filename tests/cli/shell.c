#include "cli/shell.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char sources[PATH_MAX], printed[PATH_MAX], last_command[1024];
static char *file_text;
static json_t *file_json;

static void set_joined(const char *variable, const char *first, const char *second) {
    char *value;
    ck_assert_int_ge(asprintf(&value, "%s%s", first, second), 0);
    setenv(variable, value, 1);
    free(value);
}

static void enter_directory(void) {
    char build[PATH_MAX], directory[PATH_MAX];
    const char *named = getenv("E2C_BUILD");
    ck_assert_ptr_nonnull(realpath(named ? named : "build", build));
    ck_assert_ptr_nonnull(getcwd(sources, sizeof sources));
    setenv("SOURCES", sources, 1);
    setenv("E2C_BUILD", build, 1);
    set_joined("PUPPET", build, "/tests/cli/puppet.so");
    set_joined("PATH", ":", getenv("PATH"));
    set_joined("PATH", build, getenv("PATH"));
    snprintf(printed, sizeof printed, "%s", scratch_path("printed"));
    snprintf(directory, sizeof directory, "%s", scratch_path("XXXXXX"));
    ck_assert_ptr_nonnull(mkdtemp(directory));
    ck_assert_int_eq(chdir(directory), 0);
}

static void leave_directory(void) {
    free(file_text);
    json_decref(file_json);
    file_text = NULL;
    file_json = NULL;
    ck_assert_int_eq(chdir(sources), 0);
}

void use_shell(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_directory, leave_directory);
}

static void name_output(char path[PATH_MAX + 16], pid_t child) {
    snprintf(path, PATH_MAX + 16, "%s.%d", printed, (int)child);
}

pid_t start(const char *command) {
    snprintf(last_command, sizeof last_command, "%s", command);
    pid_t child = fork();
    if (child == 0) {
        char path[PATH_MAX + 16];
        name_output(path, getpid());
        int output = creat(path, 0666);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    ck_assert_int_gt(child, 0);
    return child;
}

int finish(pid_t child) {
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void assert_ending(pid_t child, int status, const char *const *texts) {
    int found = finish(child);
    char path[PATH_MAX + 16];
    name_output(path, child);
    const char *output = text_of(path);
    ck_assert_msg(found == status, "`%s` gave %d, not %d:\n%.1500s", last_command, found, status,
                  output);
    for (; *texts; texts++)
        ck_assert_msg(strstr(output, *texts), "`%s` did not print \"%s\":\n%.1500s", last_command,
                      *texts, output);
}

const char *text_of(const char *path) {
    FILE *file = fopen(path, "r");
    ck_assert_msg(file, "%s is missing", path);
    size_t size = 0;
    free(file_text);
    file_text = NULL;
    bool empty = getdelim(&file_text, &size, '\0', file) < 0;
    fclose(file);
    return empty ? "" : file_text;
}

const json_t *json_in(const char *path, const char *member) {
    json_decref(file_json);
    const json_t *value = file_json = json_load_file(path, 0, NULL);
    ck_assert_msg(value, "%s is not JSON", path);
    for (const char *at = member; *at; at += strspn(at, "/")) {
        size_t length = strcspn(at, "/");
        value = json_is_array(value) ? json_array_get(value, strtoul(at, NULL, 10))
                                     : json_object_getn(value, at, length);
        at += length;
    }
    ck_assert_msg(value, "%s lacks %s", path, member);
    return value;
}

double number_in(const char *path, const char *member) {
    const json_t *value = json_in(path, member);
    ck_assert_msg(json_is_number(value), "%s in %s is no number", member, path);
    return json_number_value(value);
}

bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

void wait_for_file(const char *path) {
    while (!exists(path))
        usleep(1000);
}
