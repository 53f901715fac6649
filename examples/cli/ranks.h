/* The processes that `mpirun` starts. Every rank makes the same calls; alone, they do nothing. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include "console.h"

#include <e2c/hooks.h>

/* Under `mpirun`, loads the MPI adapter and joins the other ranks. */
outcome ranks_start(void);
void ranks_stop(void);

/* For commands that one process does alone: whether this is the one. It leaves MPI out of that
 * process and its children. */
bool ranks_leave_to_first(void);

/* Hooks with the adapter's part filled in. */
e2c_hooks ranks_hooks(void);

/* Whether this is the rank that prints and writes files. */
bool is_first_rank(void);

/* Gives every rank the first rank's bytes. */
outcome ranks_share(void *bytes, size_t size);

/* If any rank brings a failure, all return that of the lowest such rank, with its message. */
outcome ranks_agree(outcome own);

#endif
