#include "memory.h"

#include "console.h"

#include <stdlib.h>

void *required(void *block) {
    if (block)
        return block;
    note("e2c: out of memory");
    exit(FAILED);
}

void *allocate(size_t count, size_t size) {
    return required(calloc(count ? count : 1, size));
}

void *grow(void *items, size_t count, size_t size) {
    bool full = (count & (count - 1)) == 0; /* The capacity is the next power of two. */
    return required(full ? reallocarray(items, count ? 2 * count : 1, size) : items);
}
