/* A simulator of two groups whose agents act, wait, stop and rejoin at random. Its return depends
 * on every action. The key `env.scouts` is the size of the first group. */
#ifndef POLICY_SHIFTS_H
#define POLICY_SHIFTS_H

#include "support/test.h"

/* Like e2c_task_create. */
e2c_status shifts_create(e2c_env **env, const char *name, e2c_config *config);

/* A scrambled policy with a GRU, for two scouts. `keys` is as for config_of. */
e2c_policy *shifts_policy(const char *keys);

#endif
