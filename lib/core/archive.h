/* Named tensors and texts, stored as a safetensors file with a format version and a checksum.
 *
 * A module describes its state once, in an `_exchange` function that calls archive_tensor for
 * each array. The archive's mode decides what that does. The first failure sticks. */
#ifndef CORE_ARCHIVE_H
#define CORE_ARCHIVE_H

#include "core/arena.h"

#include <jansson.h>
#include <stdbool.h>

typedef struct archive archive;

typedef enum archive_mode {
    ARCHIVE_WRITE,  /* Copies each array in. */
    ARCHIVE_VERIFY, /* Checks that each is there with its type and shape, and changes nothing. */
    ARCHIVE_READ    /* Copies each out. After a clean ARCHIVE_VERIFY it cannot fail. */
} archive_mode;

typedef enum tensor_type { TENSOR_U8, TENSOR_U32, TENSOR_U64, TENSOR_F32, TENSOR_F64 } tensor_type;

/* An empty archive to write. It takes its hooks and its limit from `like`. */
e2c_status archive_create(archive **created, const arena *like);
e2c_status archive_save(archive *self, const char *path);

/* A checked file, in ARCHIVE_VERIFY. No two of its tensors share a byte. Errors name the path. */
e2c_status archive_load(archive **loaded, const arena *like, const char *path);
void archive_start_reading(archive *self);
void archive_destroy(archive *self);

archive_mode archive_get_mode(const archive *self);
e2c_status archive_status(const archive *self);

/* Exchanges `data`, [rows][columns], or [rows] if `columns` is 0, under a printf-style name. */
void archive_tensor(archive *self, tensor_type type, void *data, size_t rows, size_t columns,
                    const char *name, ...) __attribute__((format(printf, 6, 7)));

/* For a reader that must see a loaded tensor to know its shape: copies `size` of its bytes from
 * `offset`, in any mode. False if it is missing or shorter. */
bool archive_peek(const archive *self, const char *name, size_t offset, void *bytes, size_t size);

/* Fails with E2C_ERROR_FORMAT and the message that is set, after the file's path. */
void archive_refuse(archive *self);

/* What the tensors with `part` in their names may hold. */
typedef struct archive_range {
    const char *part;
    int column; /* Or ARCHIVE_ALL. In a tensor without columns, an index. */
    bool or_nan;
    double low, high;
} archive_range;

enum { ARCHIVE_ALL = -1 };

/* From now on, ARCHIVE_VERIFY checks values too: each lies in the first of `ranges` that covers it,
 * or else is finite. The list ends with a null `part`, and must outlive the archive. */
void archive_check_values(archive *self, const archive_range *ranges);

/* Texts in the file's metadata. A missing one is null. */
void archive_set_text(archive *self, const char *key, const char *text);
const char *archive_text(const archive *self, const char *key);

/* Sets a text to `value`, and takes the reference. Null stands for a failure to allocate it. */
void archive_set_json(archive *self, const char *key, json_t *value);

/* Parses a JSON object from a file; `name` says which in an error. The caller frees it. */
e2c_status archive_parse(json_t **object, const char *text, size_t size, const char *name);

#endif
