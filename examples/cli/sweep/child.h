/* One run of a sweep, as an `e2c train --resume` process that prints into its own directory. */
#ifndef CLI_SWEEP_CHILD_H
#define CLI_SWEEP_CHILD_H

#include "grid.h"

#include <sys/types.h>

outcome child_start(pid_t *child, const grid *runs, size_t run, const char *directory);

/* Kills every run under way, with all that it has started, and waits for their end. */
void children_kill(void);

/* The share of its training that the run has logged. */
double child_progress(const char *directory);

/* Why it failed, from its wait status and what it printed last. */
path child_failure(const char *directory, int status);

#endif
