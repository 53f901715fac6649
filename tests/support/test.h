/* What every test program shares. A test file defines `add_tests` and no `main`. */
#ifndef SUPPORT_TEST_H
#define SUPPORT_TEST_H

#include <check.h>
#include <e2c/e2c.h>
#include <string.h>

void add_tests(TCase *tests);

#define assert_ok(call) ck_assert_msg((call) == E2C_OK, "%s: %s", #call, e2c_error_message())

/* The call fails with `status`, and its message holds each of the texts that follow. */
#define assert_fails(call, status, ...)                                                            \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        assert_message_holds((const char *const[]){__VA_ARGS__, NULL});                            \
    } while (0)

void assert_message_holds(const char *const *texts);

/* A config from "key=value key=value", printf-style. The caller destroys it. */
e2c_config *config_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A path in a directory that is removed when the program ends. It lasts for 15 more calls. */
const char *scratch_path(const char *name);

double metric_of(const e2c_metrics *metrics, const char *name);

#endif
