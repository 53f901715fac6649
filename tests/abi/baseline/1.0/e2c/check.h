/* Tries an environment with random actions, to find its faults before training on it. */
#ifndef E2C_CHECK_H
#define E2C_CHECK_H

#include "env.h"
#include "metrics.h"

typedef struct e2c_check e2c_check;

/* Looks for unwritten or overrun buffers, values that are not finite, bad masks, a seed that does
 * not repeat, instances that share state, a `save` that loses some, and episodes that never end.
 * Finding a fault is success: the status tells only whether the check could run. It takes about a
 * second, waits at most 10 more for an episode to end, and ends any episodes under way. */
E2C_API e2c_status e2c_check_create(e2c_check **check, e2c_env *env, const e2c_config *config);
E2C_API void e2c_check_destroy(e2c_check *check);

/* A sentence on each fault found; null past the last. */
E2C_API const char *e2c_check_fault(const e2c_check *check, uint32_t index);

/* How the random policy did: `episodes`, `steps_per_second` on one thread, and for each episode
 * on average `episode_length`, `return` and `cost/NAME`. */
E2C_API const e2c_metrics *e2c_check_metrics(const e2c_check *check);

#endif
