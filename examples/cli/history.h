/* The verdicts that a policy's file holds. All are shown, so that a retest hides no miss. */
#ifndef CLI_HISTORY_H
#define CLI_HISTORY_H

#include "files.h"

#include <e2c/e2c.h>

/* An array of them, the earliest first, each with the member `conditions`. */
json_t *history_of(const e2c_policy *policy);

/* The same for the POLICY `name`; empty if it cannot be read. */
json_t *history_read(const char *name);

bool history_has_miss(const json_t *history);

/* An array of texts that say where each was tested, by the keys in which they differ. */
json_t *history_places(const json_t *history);

/* Lists them on standard output. */
void history_show(const json_t *history);

/* Fails unless the POLICY `name` is a file that can keep another verdict. */
outcome history_check_writable(const char *name);

/* A test that has just ended. */
typedef struct finished_test {
    const char *task;
    const e2c_env *env;
    const e2c_config *config;
    const e2c_verdict *verdict;
} finished_test;

/* Adds its verdict to the POLICY `name`, which must still be the one that `origin` describes. A
 * test that only repeats a recorded one adds nothing. */
outcome history_record(const char *name, const json_t *origin, finished_test test);

#endif
