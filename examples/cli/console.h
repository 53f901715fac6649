/* What the program tells its user: results on standard output, all else on standard error. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <e2c/base.h>
#include <stdbool.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* The exit status, which every fallible function of the program returns. */
typedef enum outcome { DONE = 0, FAILED = 1, BAD_INPUT = 2, NOT_MET = 3 } outcome;

enum { MESSAGE_SIZE = 2048, FIELD_SIZE = 160 };

/* Keeps the message for `main` to print, and returns `kind`. It may quote the last message. */
outcome fail(outcome kind, const char *format, ...) PRINTF_LIKE(2);
const char *failure_message(void);

/* The outcome of a library call that takes in the user's keys or files, and of any other. */
outcome from_input(e2c_status status);
outcome from_work(e2c_status status);

/* Whether the simulator is to blame, so that the work is worth saving for another try. */
static inline bool simulator_failed(e2c_status status) {
    return status == E2C_ERROR_ENVIRONMENT || status == E2C_ERROR_CALLBACK;
}

/* Prints nothing from now on, for every rank but the first. */
void console_mute(void);

void say(const char *format, ...) PRINTF_LIKE(1);

/* One line on standard error. */
void note(const char *format, ...) PRINTF_LIKE(1);

/* A short text, returned by value. */
typedef struct field {
    char text[FIELD_SIZE];
} field;

field field_of(const char *format, ...) PRINTF_LIKE(1);

/* Three significant digits, as in 0.993, 84.2k or 2M; a dash for NaN. */
field short_number(double value);

/* "s", unless the count is 1. */
const char *plural(size_t count);

/* As in 42s, 3m05s or 2h10m. */
field short_duration(double seconds);

/* Whether to show the status line again: often on a terminal, seldom in a log. */
bool status_due(void);

/* Shows the share done and the fields. A terminal gets as many as fit, so put the best first. */
void status_show(double share, const field *fields, size_t count);
void status_erase(void);

double monotonic_seconds(void);

#endif
