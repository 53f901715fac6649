/* Memory for the program's own needs. Unlike the library, it simply ends if there is none. */
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Passes on the result of an allocation, unless it is null. */
void *required(void *block) __attribute__((returns_nonnull));

/* `count` zeroed items. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for one more item in an array that has only ever grown by this call. */
void *grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
