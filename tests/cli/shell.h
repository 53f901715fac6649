/* Runs the built program as a user would. Each test works in an empty directory of its own, where
 * commands find `e2c` on the PATH, the test plug-in at $PUPPET and the sources at $SOURCES. */
#ifndef CLI_SHELL_H
#define CLI_SHELL_H

#include "support/test.h"

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

#define SMALL_ROVER "rover steps=20000 episodes=20"

/* Makes every test of `tests` start in that way. */
void use_shell(TCase *tests);

/* Starts a shell command. Begin it with `exec` to get the id of the program itself. */
pid_t start(const char *command);

/* Waits for it, and returns its exit status, or 128 plus the signal that ended it. */
int finish(pid_t child);

/* The command ends with `status`, and what it printed holds each of the texts that follow. */
#define assert_run(command, status, ...)                                                           \
    assert_ending(start(command), status, (const char *const[]){__VA_ARGS__, NULL})
#define assert_finish(child, status, ...)                                                          \
    assert_ending(child, status, (const char *const[]){__VA_ARGS__, NULL})
#define assert_shell(command) assert_run(command, 0, "")

void assert_ending(pid_t child, int status, const char *const *texts);

/* A file's content. It lasts until the next call. */
const char *text_of(const char *path);

/* A member of a JSON file, as in "constraints/0/limit". It lasts until the next call. */
const json_t *json_in(const char *path, const char *member);
double number_in(const char *path, const char *member);

bool exists(const char *path);
void wait_for_file(const char *path);

#endif
