/* Named tensors and texts, stored as a safetensors file with a format version and a checksum.
 *
 * A module describes its state once, in an `_serialise` function that calls archive_tensor for
 * each array. The archive's mode decides what that does. The first failure sticks. */
#ifndef STORAGE_ARCHIVE_H
#define STORAGE_ARCHIVE_H

#include "base/arena.h"

#include <jansson.h>
#include <stdbool.h>

typedef struct archive archive;

typedef enum archive_mode {
    ARCHIVE_WRITE,  /* Copies each array in. */
    ARCHIVE_VERIFY, /* Checks that each is there with its type and shape, and changes nothing. */
    ARCHIVE_READ    /* Copies each out. After a clean ARCHIVE_VERIFY it cannot fail. */
} archive_mode;

typedef enum tensor_type { TENSOR_U8, TENSOR_U32, TENSOR_U64, TENSOR_F32, TENSOR_F64 } tensor_type;

size_t archive_width(tensor_type type); /* Bytes of one value. */

/* An empty archive to write. It takes its hooks and its limit from `like`. */
e2c_status archive_create(archive **created, const arena *like);
e2c_status archive_save(archive *self, const char *path);

/* A checked file, in ARCHIVE_VERIFY. No two of its tensors share a byte. Errors name the path. */
e2c_status archive_load(archive **loaded, const arena *like, const char *path);
void archive_set_mode(archive *self, archive_mode mode);
void archive_destroy(archive *self);

archive_mode archive_get_mode(const archive *self);
e2c_status archive_status(const archive *self);

/* Serialises `data`, [rows][columns], or [rows] if `columns` is 0, under a printf-style name. */
void archive_tensor(archive *self, tensor_type type, void *data, size_t rows, size_t columns,
                    const char *name, ...) __attribute__((format(printf, 6, 7)));

/* For a reader that must see a loaded tensor to know its shape: copies `size` of its bytes from
 * `offset`, in any mode. False if it is missing or shorter. */
bool archive_peek(const archive *self, const char *name, size_t offset, void *bytes, size_t size);

/* Fails with E2C_ERROR_FORMAT and the message that is set, after the file's path. */
void archive_refuse(archive *self);

/* Serialises `count` values that lie `stride` bytes apart, as the tensor "PREFIX.NAME". */
void archive_strided(archive *self, tensor_type type, void *first, size_t count, size_t stride,
                     const char *prefix, const char *name);

/* One field of each of `count` structs, under the field's own name. A file never holds a struct's
 * layout, so fields can come and go. */
#define ARCHIVE_FIELD(self, structs, count, field, prefix)                                         \
    archive_strided(self, TENSOR_TYPE_OF((structs)->field), &(structs)->field, count,              \
                    sizeof *(structs), prefix, #field)
#define TENSOR_TYPE_OF(value)                                                                      \
    _Generic(value, uint8_t                                                                        \
             : TENSOR_U8, uint64_t                                                                 \
             : TENSOR_U64, float                                                                   \
             : TENSOR_F32, double                                                                  \
             : TENSOR_F64)

/* For migrations, which change a loaded archive in memory; ARCHIVE_WRITE adds what it lacks.
 * If the tensor `whole` is there, archive_split takes it as structs of `count` fields, and adds
 * each field that has a name as "PREFIX.NAME". archive_rename replaces the start of tensors' names.
 */
uint32_t archive_format(const archive *self);
void archive_split(archive *self, tensor_type type, const char *whole, const char *prefix,
                   const char *const *names, size_t count);
void archive_rename(archive *self, const char *from, const char *to);
void archive_drop(archive *self, const char *prefix); /* So that added tensors take their place. */

/* Whether a loaded file has the tensor. */
bool archive_has(const archive *self, const char *name, ...) __attribute__((format(printf, 2, 3)));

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
