/* Requests to stop. The first SIGINT or SIGTERM asks, and the second kills. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* Only ever asks. A sweep stops its runs with it, since they may have had the Ctrl-C too. */
#define STOP_SIGNAL SIGUSR1

/* Tells a run that its sweep is gone. It asks, and kills a run that is still there much later. */
#define ORPHAN_SIGNAL SIGRTMIN

void catch_stop_signals(void);
bool stop_requested(void);

/* While `deferred`, a signal that would kill only waits, for a process with others to end first.
 * Ending that obeys any such signal. */
void defer_kill(bool deferred);
bool kill_requested(void);

#endif
