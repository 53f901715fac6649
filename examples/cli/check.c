/* `e2c check`: describes an environment and looks for its faults. */
#include "task.h"

static void describe(const e2c_env_spec *spec, const e2c_config *config) {
    say("%s\n", spec->name);
    for (uint32_t i = 0; i < spec->team->group_count; i++) {
        const e2c_group *group = &spec->team->groups[i];
        say("  %s: %u agent%s, each with %u observed value%s, %u choice%s and %u control%s\n",
            group->name, group->agent_count, plural(group->agent_count), group->observation_size,
            plural(group->observation_size), group->choice_count, plural(group->choice_count),
            group->control_count, plural(group->control_count));
    }
    const char *key;
    for (uint32_t i = 0; (key = e2c_config_key(config, i)); i++)
        if (defines_setting(key))
            say("  %s=%s\n", key, config_text(config, key));
}

static void show_random_policy(const e2c_metrics *metrics, const e2c_team *team) {
    if (!(metric(metrics, "", "episodes") > 0))
        return;
    say("A random policy, on average over %.0f episodes:\n", metric(metrics, "", "episodes"));
    say("  return %.4g\n", metric(metrics, "", "return"));
    for (uint32_t i = 0; i < team->cost_count; i++)
        say("  cost %s %.4g\n", team->costs[i].name, metric(metrics, "cost/", team->costs[i].name));
    say("  %.4g steps an episode, at %s steps/s on one thread\n",
        metric(metrics, "", "episode_length"),
        short_number(metric(metrics, "", "steps_per_second")).text);
}

static outcome show_faults(const e2c_check *check, const char *name) {
    uint32_t count = 0;
    for (; e2c_check_fault(check, count); count++)
        say("Fault: %s\n", e2c_check_fault(check, count));
    if (count)
        return fail(FAILED, "%s has %u fault%s", name, count, plural(count));
    say("No faults found.\n");
    return DONE;
}

static outcome check_limits(const e2c_team *team, const e2c_config *config) {
    e2c_constraints *constraints = NULL;
    outcome result = from_input(e2c_constraints_create(&constraints, team, 1, config));
    e2c_constraints_destroy(constraints);
    return result;
}

static outcome run_check(const arguments *given) {
    e2c_config *config = NULL;
    e2c_env *env = NULL;
    e2c_check *check = NULL;
    outcome result = config_from(&config, given, NULL);
    if (result == DONE)
        result = task_open(&env, given->operands[0], config, given);
    if (result == DONE)
        result = check_limits(e2c_env_describe(env)->team, config);
    if (result == DONE) {
        describe(e2c_env_describe(env), config);
        result = from_input(e2c_check_create(&check, env, config));
    }
    if (result == DONE) {
        show_random_policy(e2c_check_metrics(check), e2c_env_describe(env)->team);
        result = show_faults(check, e2c_env_describe(env)->name);
    }
    e2c_check_destroy(check);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
    return result;
}

const command check_command = {
    .name = "check",
    .run = run_check,
    .operands = {"TASK"},
    .keys = "[key=value ...]",
    .flags = {[FLAG_CONFIG] = CONFIG_HELP},
    .summary = "Look for faults in an environment, and measure a random policy on it.",
};
