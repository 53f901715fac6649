#include "signals.h"

#include "console.h"
#include "memory.h"

#include <stdatomic.h>
#include <time.h>

/* `timeout` and batch systems send one request twice: to the process and to its group. */
enum { ECHO_MILLISECONDS = 100 };

enum { ORPHAN_SECONDS = 10 };

static atomic_bool requested, deferring;
static atomic_int fatal_signal;
static timer_t orphan_timer;
static atomic_llong first_signal_time;

static void die_of(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void on_orphaned(int number) {
    (void)number;
    requested = true;
    timer_settime(orphan_timer, 0, &(struct itimerspec){.it_value.tv_sec = ORPHAN_SECONDS}, NULL);
}

static void on_signal(int number) {
    requested = true;
    if (number == STOP_SIGNAL)
        return;
    long long now = (long long)(1000 * monotonic_seconds()), first = 0;
    if (atomic_compare_exchange_strong(&first_signal_time, &first, now) ||
        now - first < ECHO_MILLISECONDS)
        return;
    fatal_signal = number;
    if (!deferring)
        die_of(number);
}

void catch_stop_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, STOP_SIGNAL};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    struct sigevent killing = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    action.sa_handler = on_orphaned;
    if (timer_create(CLOCK_MONOTONIC, &killing, &orphan_timer) == 0)
        sigaction(ORPHAN_SIGNAL, &action, NULL);
    /* Ctrl-C also ends a `tee` that reads the output, which must not cost the checkpoint. */
    signal(SIGPIPE, SIG_IGN);
}

bool stop_requested(void) {
    return requested;
}

void defer_kill(bool deferred) {
    deferring = deferred;
    if (!deferred && fatal_signal)
        die_of(fatal_signal);
}

bool kill_requested(void) {
    return fatal_signal != 0;
}
