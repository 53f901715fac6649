/* Arrays with a row for each instance, in which no two rows share a cache line. */
#ifndef ENTROPY_ROWS_H
#define ENTROPY_ROWS_H

#include <stddef.h>

/* The elements from one row to the next. `size` divides the cache line. */
static inline size_t row_stride(size_t count, size_t size) {
    size_t line = 64 / size;
    return (count + line - 1) / line * line;
}

#endif
