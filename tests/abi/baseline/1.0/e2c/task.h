/* The bundled tasks, and the entry point of a task in a shared object. */
#ifndef E2C_TASK_H
#define E2C_TASK_H

#include "env.h"

/* Creates a bundled task's environment. It reads its `env.` keys from the config and adds its
 * suggestions, such as its default limit. A null config means the defaults. */
E2C_API e2c_status e2c_task_create(e2c_env **env, const char *name, e2c_config *config);

/* The bundled tasks' names, and a line on each; null past the last. */
E2C_API const char *e2c_task_name(uint32_t index);
E2C_API const char *e2c_task_summary(uint32_t index);

/* Not in the library: a plug-in defines this, and the `e2c` program calls it in place of
 * e2c_task_create. */
E2C_API e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config);

#endif
