#include "console.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { SHARE_WIDTH = 4, GAP = 2, SHORTEST_BAR = 8, LONGEST_BAR = 24, USUAL_COLUMNS = 80 };

static char message[MESSAGE_SIZE];
static bool muted, status_on_screen;

outcome fail(outcome kind, const char *format, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(message, sizeof message, "%s", text);
    return kind;
}

const char *failure_message(void) {
    return message;
}

outcome from_input(e2c_status status) {
    if (status == E2C_ERROR_ARGUMENT || status == E2C_ERROR_FORMAT || status == E2C_ERROR_IO)
        return fail(BAD_INPUT, "%s", e2c_error_message());
    return from_work(status);
}

outcome from_work(e2c_status status) {
    return status == E2C_OK ? DONE : fail(FAILED, "%s", e2c_error_message());
}

void console_mute(void) {
    muted = true;
}

void say(const char *format, ...) {
    if (muted)
        return;
    status_erase();
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
}

void note(const char *format, ...) {
    if (muted)
        return;
    status_erase();
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

field field_of(const char *format, ...) {
    field result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

field short_number(double value) {
    static const char *const suffixes[] = {"", "k", "M", "G"};
    if (isnan(value))
        return field_of("-");
    double scaled = value;
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        if (fabs(scaled) < 999.5)
            return field_of("%.3g%s", scaled + 0.0, suffixes[i]);
        scaled /= 1000;
    }
    return field_of("%.3g", value);
}

const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

field short_duration(double seconds) {
    if (!(seconds >= 0 && seconds < 1e9))
        return field_of("-");
    long whole = lround(seconds);
    if (whole < 60)
        return field_of("%lds", whole);
    if (whole < 3600)
        return field_of("%ldm%02lds", whole / 60, whole % 60);
    return field_of("%ldh%02ldm", whole / 3600, whole / 60 % 60);
}

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* 0 unless standard error is a terminal that can redraw a line. */
static int terminal_columns(void) {
    struct winsize size;
    const char *kind = getenv("TERM");
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

bool status_due(void) {
    static double first, next;
    double now = monotonic_seconds();
    if (now < next)
        return false;
    if (first == 0)
        first = now;
    /* In a log the lines thin out, so that a run of days stays readable. */
    next = now + (terminal_columns() ? 0.1 : fmin(fmax(5, (now - first) / 10), 600));
    return true;
}

static void draw_bar(double share, int width) {
    fputs(" [", stderr);
    for (int i = 0; i < width; i++)
        fputc(i < lround(share * width) ? '#' : '.', stderr);
    fputc(']', stderr);
}

void status_show(double share, const field *fields, size_t count) {
    if (muted)
        return;
    int columns = terminal_columns();
    /* A character is never wider in columns than long in bytes. The last column stays free. */
    int room = columns - 1 - SHARE_WIDTH;
    size_t shown = 0;
    for (; shown < count; shown++) {
        int width = GAP + (int)strlen(fields[shown].text);
        if (columns && width > room)
            break;
        room -= width;
    }
    fprintf(stderr, "%s%3d%%", columns ? "\r" : "", (int)(100 * fmin(fmax(share, 0), 1)));
    /* In steps, so that the bar does not twitch as the numbers change their length. */
    int bar = (room - 3) / SHORTEST_BAR * SHORTEST_BAR;
    if (bar > 0 && shown == count)
        draw_bar(share, bar < LONGEST_BAR ? bar : LONGEST_BAR);
    for (size_t i = 0; i < shown; i++)
        fprintf(stderr, "%*s%s", GAP, "", fields[i].text);
    fputs(columns ? "\033[K" : "\n", stderr);
    fflush(stderr);
    status_on_screen = columns > 0;
}

void status_erase(void) {
    if (!status_on_screen)
        return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    status_on_screen = false;
}
