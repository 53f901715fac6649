/* Requests to stop. The first SIGINT or SIGTERM asks, and the second kills. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* Only ever asks. A sweep stops its runs with it, since they may have had the Ctrl-C too. */
#define STOP_SIGNAL SIGUSR1

void catch_stop_signals(void);
bool stop_requested(void);

#endif
