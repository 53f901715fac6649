/* Statuses, error messages and the library's version.
 *
 * Rules for every header:
 * - Results come first in a parameter list. A failed call leaves its handles valid.
 * - Each `_create` or `_load` has a `_destroy`, which accepts null. Any other pointer that the
 *   library returns is borrowed from the handle that gave it.
 * - A handle serves one thread at a time; calls that take it as `const` may overlap.
 * - A struct that starts with `struct_size` may grow. Set that field to its `sizeof` and leave
 *   unused fields zero, which selects their default.
 * - A call that cannot fail gives zero or null for a null handle or an index out of range. */
#ifndef E2C_BASE_H
#define E2C_BASE_H

#include <stddef.h>
#include <stdint.h>

#define E2C_VERSION "1.1.0"

#ifdef _WIN32
/* It exports what a module defines, such as a plug-in's e2c_plugin_create. The rest comes through
 * the import library. */
#define E2C_EXPORTED __declspec(dllexport)
#else
#define E2C_EXPORTED __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define E2C_API extern "C" E2C_EXPORTED
#else
#define E2C_API extern E2C_EXPORTED
#endif

typedef enum e2c_status {
    E2C_OK = 0,
    E2C_ERROR_ARGUMENT = 1,    /* A wrong pointer, key, value or shape. */
    E2C_ERROR_STATE = 2,       /* A call out of order. */
    E2C_ERROR_MEMORY = 3,      /* An allocation failed, or a thread could not start. */
    E2C_ERROR_IO = 4,          /* A file could not be read or written. */
    E2C_ERROR_FORMAT = 5,      /* A file is damaged, foreign or of a newer format. */
    E2C_ERROR_ENVIRONMENT = 6, /* An environment wrote something invalid, or its host failed. */
    E2C_ERROR_CALLBACK = 7,    /* A callback or hook reported a failure. */
    E2C_ERROR_NUMERIC = 8      /* Training diverged. */
} e2c_status;

/* The cause and place of this thread's last failure. Valid until its next failure. */
E2C_API const char *e2c_error_message(void);

/* For callbacks: `return e2c_fail("the solver diverged");` hands the text to the caller of the
 * library. Copies `message` and returns E2C_ERROR_CALLBACK. */
E2C_API e2c_status e2c_fail(const char *message);

/* The version of the library in use, which may be later than E2C_VERSION. */
E2C_API const char *e2c_version(void);

#endif
