#include "signals.h"

#include "console.h"
#include "memory.h"

#include <stdatomic.h>

/* `timeout` and batch systems send one request twice: to the process and to its group. */
enum { ECHO_MILLISECONDS = 100 };

static atomic_bool requested;
static atomic_llong first_signal_time;

static void on_signal(int number) {
    requested = true;
    if (number == STOP_SIGNAL)
        return;
    long long now = (long long)(1000 * monotonic_seconds()), first = 0;
    if (atomic_compare_exchange_strong(&first_signal_time, &first, now) ||
        now - first < ECHO_MILLISECONDS)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void catch_stop_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, STOP_SIGNAL};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    /* Ctrl-C also ends a `tee` that reads the output, which must not cost the checkpoint. */
    signal(SIGPIPE, SIG_IGN);
}

bool stop_requested(void) {
    return requested;
}
