/* The suite's worlds for the `e2c` program: `env.world` names one. */
#include "suite/world.h"

e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config) {
    const char *name = world_at(0)->name;
    RETURN_ON_ERROR(e2c_config_declare_text(&name, config, "env.world"));
    const world *found = world_named(name);
    return found ? world_create(env, found, config) : e2c_fail("env.world names no world");
}
