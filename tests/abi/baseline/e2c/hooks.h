/* What a host may take over: memory, notices, threads, and sums across processes.
 * Give the hooks to a config; each object made from that config keeps a copy. */
#ifndef E2C_HOOKS_H
#define E2C_HOOKS_H

#include "base.h"

typedef enum e2c_number_type { E2C_FLOAT32 = 0, E2C_FLOAT64 = 1 } e2c_number_type;

typedef struct e2c_hooks {
    uint64_t struct_size;
    void *user; /* The last argument of each hook. */

    /* Both or neither. `allocate` returns null on failure and needs no alignment.
     * Default: calloc and free. */
    void *(*allocate)(size_t size, void *user);
    void (*release)(void *block, void *user);

    /* One line that a person should see, such as "resuming from fresh episodes". Default: none. */
    void (*notice)(const char *message, void *user);

    /* Runs `task(i, context)` for each i below `count`, on any threads and in any order, and
     * returns when all are done. `count` is at most the `threads` key. Default: an own pool. */
    void (*run_tasks)(void (*task)(uint32_t index, void *context), void *context, uint32_t count,
                      void *user);

    /* For data-parallel training: replaces `values` with their sum over all ranks, the same bits
     * on each. Only calls that run, advance or update use it, and e2c_ranks_agree: every rank makes
     * those in the same order, on objects with the same keys. Default: one process. */
    e2c_status (*sum_ranks)(void *values, size_t count, e2c_number_type type, void *user);
    uint32_t rank;       /* This process, from 0. */
    uint32_t rank_count; /* How many processes there are. */
    void *ranks_user;    /* The last argument of `sum_ranks`. Default: `user`. */

    /* How many ranks, with this one, may run on its cores. `threads=auto` takes its share of them.
     * Default: 1. Since 1.1. */
    uint64_t ranks_on_cores;
} e2c_hooks;

/* If any rank brings a failure, all return that of the lowest such rank, with its message. Pass it
 * the status of each call that can fail on one rank alone, such as creating, saving or resuming,
 * so that no rank waits for one that has given up. With one process it returns `status`. */
E2C_API e2c_status e2c_ranks_agree(const e2c_hooks *hooks, e2c_status status);

#endif
