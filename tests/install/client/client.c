/* A user's program: trains briefly, so that it needs all of the library's dependencies. */
#include <e2c/e2c.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    e2c_config *config = NULL;
    e2c_env *env = NULL;
    e2c_trainer *trainer = NULL;
    int failed = e2c_config_create(&config) || e2c_config_set(config, "steps", "2000") ||
                 e2c_config_set(config, "episodes", "10") ||
                 e2c_task_create(&env, "rover", config) ||
                 e2c_trainer_create(&trainer, env, config) || e2c_trainer_run(trainer);
    puts(failed ? e2c_error_message() : e2c_verdict_json(e2c_trainer_verdict(trainer)));
    e2c_trainer_destroy(trainer);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
    return failed || strcmp(e2c_version(), E2C_VERSION) != 0;
}
