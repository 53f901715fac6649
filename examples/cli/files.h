/* Paths, directories, locks, and files that appear whole or not at all. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "console.h"

#include <jansson.h>
#include <limits.h>
#include <stdio.h>

/* One byte longer than the system allows, so that it refuses a path that was cut short. */
typedef struct path {
    char text[PATH_MAX + 1];
} path;

path path_of(const char *format, ...) PRINTF_LIKE(1);
path path_in(const char *directory, const char *name);

/* `word` as a shell would need it, for commands that the user may paste. */
path shell_word(const char *word);

/* `text` in letters, digits, `.` and `-`, with `+XX` for any other byte. */
path safe_name(const char *text);

bool has_suffix(const char *text, const char *suffix);
bool is_directory(const char *name);
bool holds(const char *directory, const char *name);

/* Whether `name` still stands for the file that is open. */
bool is_open_as(const char *name, int descriptor);

/* Whether the file exists and does not start with `opening`, as the program's own would. One that
 * was cut short counts as its own. */
bool is_foreign_file(const char *name, const char *opening);
outcome refuse_foreign_file(const char *name, const char *opening);

/* Makes the directory and any missing parents. */
outcome make_directory(const char *name);

/* Removes the files in `directory` that match a shell pattern. */
void remove_matching(const char *directory, const char *pattern);

/* Locks the one directory that the process writes in. If another has it, waits or fails. */
outcome lock_directory(const char *directory, bool wait);

/* Lets others in. The directory is still watched. */
void unlock_directory(void);

/* Fails if that directory has been removed or moved, as another may have taken its name. Every
 * write here asks first, and so must one through the library. */
outcome check_directory(void);

/* FNV-1a, of bytes and of a file from `start` on. */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t hash_file(uint64_t hash, const char *name, uint64_t start);
field hash_digits(uint64_t hash);

/* Text that is gathered in memory. It must stay at one address while it is open. */
typedef struct draft {
    FILE *stream;
    char *text;
    size_t size;
} draft;

FILE *draft_open(draft *self);

/* Ends the draft. The caller frees the text. */
char *draft_close(draft *self);

/* Replaces a file atomically. What can be made again from other files need not be `durable`. */
outcome write_file(const char *name, const char *text, bool durable);

/* Ends the draft, writes it to a file that is not durable, and frees it. */
outcome draft_save(draft *self, const char *name);

/* Reads a file that holds a JSON object. */
outcome read_json(json_t **object, const char *name);
outcome write_json(const char *name, const json_t *value);

#endif
