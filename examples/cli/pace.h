/* The progress line of a test. */
#ifndef CLI_PACE_H
#define CLI_PACE_H

#include <e2c/verdict.h>
#include <stddef.h>

/* Where the process first saw the test. It starts as zeros. */
typedef struct test_pace {
    double time;
    uint64_t episodes;
} test_pace;

/* Shows it if that is due, or a single test begins. The test is number `index`, from 0, of `count`.
 */
void show_test_status(test_pace *pace, const e2c_test_progress *test, size_t index, size_t count);

#endif
