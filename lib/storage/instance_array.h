/* An array that holds part of the state of each instance's episode, described so that one
 * instance's row can be copied out, stored and put back. */
#ifndef STORAGE_INSTANCE_ARRAY_H
#define STORAGE_INSTANCE_ARRAY_H

#include "storage/archive.h"

typedef struct instance_array {
    const char *name;
    tensor_type type;
    void *rows;
    size_t stride; /* Bytes from one instance's row to the next. */
    size_t size;   /* Bytes of each piece of a row. */
    size_t pieces, piece_stride;
} instance_array;

/* One whose rows are each in one piece. */
static inline instance_array whole_rows(const char *name, tensor_type type, void *rows,
                                        size_t stride, size_t size) {
    return (instance_array){name, type, rows, stride, size, .pieces = 1};
}

#endif
