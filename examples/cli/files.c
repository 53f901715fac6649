#include "files.h"

#include "memory.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_FILE ".lock"

/* The lock file stays open, so that no later file can get its number. */
static int lock = -1;
static path locked_directory;

path path_of(const char *format, ...) {
    path result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

path path_in(const char *directory, const char *name) {
    return path_of("%s%s%s", directory, has_suffix(directory, "/") ? "" : "/", name);
}

/* Copies `text`, writing each byte that `special` picks through the format `escape`. */
static path escaped(const char *text, bool (*special)(int byte), const char *escape) {
    path result = {""};
    size_t length = 0;
    for (; *text && length < PATH_MAX; text++) {
        int byte = (unsigned char)*text;
        length += (size_t)snprintf(result.text + length, sizeof result.text - length,
                                   special(byte) ? escape : "%c", byte);
    }
    return result;
}

static bool is_quote(int byte) {
    return byte == '\'';
}

static bool is_unsafe_in_name(int byte) {
    return !isalnum(byte) && byte != '.' && byte != '-';
}

path shell_word(const char *word) {
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("+,-./=_", *at))
            return path_of("'%s'", escaped(word, is_quote, "'\\%c'").text);
    return path_of("%s", word);
}

path safe_name(const char *text) {
    return escaped(text, is_unsafe_in_name, "+%02X");
}

bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool is_directory(const char *name) {
    struct stat status;
    return stat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

bool holds(const char *directory, const char *name) {
    return access(path_in(directory, name).text, F_OK) == 0;
}

bool is_foreign_file(const char *name, const char *opening) {
    path start = {""};
    FILE *in = fopen(name, "re");
    if (!in)
        return access(name, F_OK) == 0;
    start.text[fread(start.text, 1, strlen(opening), in)] = '\0';
    fclose(in);
    return strncmp(start.text, opening, strlen(start.text)) != 0;
}

outcome refuse_foreign_file(const char *name, const char *opening) {
    if (!is_foreign_file(name, opening))
        return DONE;
    return fail(BAD_INPUT,
                "%s was not written by e2c, which would replace it; move it, or write elsewhere",
                name);
}

outcome make_directory(const char *name) {
    if (check_directory() != DONE)
        return FAILED;
    for (size_t end = 1; end <= strlen(name); end++) {
        if (name[end] != '/' && name[end] != '\0')
            continue;
        path part = path_of("%.*s", (int)end, name);
        int cause = mkdir(part.text, 0777) == 0 ? 0 : errno;
        if (is_directory(part.text))
            continue;
        if (cause == EEXIST)
            return fail(BAD_INPUT, "%s is a file, not a directory", part.text);
        return fail(FAILED, "cannot make the directory %s: %s", part.text, strerror(cause));
    }
    return DONE;
}

void remove_matching(const char *directory, const char *pattern) {
    DIR *listing = check_directory() == DONE ? opendir(directory) : NULL;
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            unlink(path_in(directory, entry->d_name).text);
    closedir(listing);
}

outcome lock_directory(const char *directory, bool wait) {
    /* A file, because NFS shares no locks on the directory itself. */
    lock = open(path_in(directory, LOCK_FILE).text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0)
        return fail(FAILED, "cannot write in %s: %s", directory, strerror(errno));
    locked_directory = path_of("%s", directory);
    if (flock(lock, wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0)
        return DONE;
    if (errno == EWOULDBLOCK)
        return fail(BAD_INPUT, "%s is in use by another e2c process", directory);
    note("e2c: cannot lock %s (%s), so let no other process use it", directory, strerror(errno));
    return DONE;
}

void unlock_directory(void) {
    flock(lock, LOCK_UN);
}

bool is_open_as(const char *name, int descriptor) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(name, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

outcome check_directory(void) {
    if (lock < 0 || is_open_as(path_in(locked_directory.text, LOCK_FILE).text, lock))
        return DONE;
    return fail(FAILED, "%s was removed or moved while in use, so nothing more is written there",
                locked_directory.text);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

uint64_t hash_file(uint64_t hash, const char *name, uint64_t start) {
    FILE *in = fopen(name, "re");
    if (!in)
        return hash;
    char chunk[BUFSIZ];
    if (fseeko(in, (off_t)start, SEEK_SET) == 0)
        for (size_t size; (size = fread(chunk, 1, sizeof chunk, in));)
            hash = hash_bytes(hash, chunk, size);
    fclose(in);
    return hash;
}

field hash_digits(uint64_t hash) {
    return field_of("%08x", (unsigned)(hash ^ hash >> 32));
}

FILE *draft_open(draft *self) {
    self->stream = required(open_memstream(&self->text, &self->size));
    return self->stream;
}

char *draft_close(draft *self) {
    bool whole = !ferror(self->stream);
    whole &= fclose(self->stream) == 0;
    return required(whole ? self->text : NULL);
}

outcome write_file(const char *name, const char *text, bool durable) {
    if (check_directory() != DONE)
        return FAILED;
    path temporary = path_of("%s.%ld.tmp", name, (long)getpid());
    FILE *file = fopen(temporary.text, "we");
    bool written = file && fputs(text, file) >= 0 && fflush(file) == 0 &&
                   (!durable || fsync(fileno(file)) == 0);
    if (file)
        written &= fclose(file) == 0;
    if (written && rename(temporary.text, name) == 0)
        return DONE;
    outcome result = fail(FAILED, "cannot write %s: %s", name, strerror(errno));
    unlink(temporary.text);
    return result;
}

outcome draft_save(draft *self, const char *name) {
    char *text = draft_close(self);
    outcome result = write_file(name, text, false);
    free(text);
    return result;
}

outcome read_json(json_t **object, const char *name) {
    json_error_t error;
    *object = json_load_file(name, 0, &error);
    if (json_is_object(*object))
        return DONE;
    if (!*object)
        return fail(BAD_INPUT, "cannot read %s: %s", name, error.text);
    json_decref(*object);
    *object = NULL;
    return fail(BAD_INPUT, "%s does not hold a JSON object", name);
}

outcome write_json(const char *name, const json_t *value) {
    draft content;
    json_dumpf(value, draft_open(&content), JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', content.stream);
    char *text = draft_close(&content);
    outcome result = write_file(name, text, true);
    free(text);
    return result;
}
