/* The TASK of a command line: a bundled name or a plug-in. A process opens only one. */
#ifndef CLI_TASK_H
#define CLI_TASK_H

#include "setup.h"

bool task_is_plugin(const char *task);
bool task_is_bundled(const char *task);

/* A bundled name, or a plug-in's file name without its directory. */
const char *task_file_name(const char *task);

/* Creates the environment. `config` is from config_from, with the same `given`. */
outcome task_open(e2c_env **env, const char *task, e2c_config *config, const arguments *given);

/* Makes both the config and the environment, in place of any that they hold, with a policy's keys
 * below the user's. Its limits always come, and so do the E2C_RECALL_ `parts` on its own task. */
outcome task_open_for_policy(e2c_env **env, e2c_config **config, const char *task,
                             const arguments *given, const e2c_policy *policy, uint32_t parts);

/* Tells one build of the open plug-in from another. Empty for a bundled task. */
const char *task_checksum(void);

/* Passes on an outcome. If one of the policy's limits is at fault, it says how to drop that. The
 * policy may be null. */
outcome hint_at_policy_limit(outcome result, const e2c_policy *policy);

#endif
