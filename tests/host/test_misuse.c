/* Every public function, with each pointer null in turn, past the last index and out of order. */
#include "support/test.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

static char tried[1 << 15]; /* The text of each call, after a space. */

static void note(const char *call, bool as_expected) {
    ck_assert_msg(as_expected, "%s: %s", call, e2c_error_message());
    size_t length = strlen(tried);
    snprintf(tried + length, sizeof tried - length, " %s", call);
}

/* A status, with a message of its own. */
#define FAILS(status, call) note(#call, (e2c_fail(""), (call) == (status) && *e2c_error_message()))
#define REFUSED(call) FAILS(E2C_ERROR_ARGUMENT, call)
#define UNTIMELY(call) FAILS(E2C_ERROR_STATE, call)
#define ZERO(call) note(#call, !(call))
#define HARMLESS(call) note(#call, ((void)(call), true))

/* Sound arguments, on the task `rover`. */
static e2c_config *config;
static e2c_env *env;
static e2c_trainer *trainer;
static const e2c_team *team;
static const e2c_policy *policy;
static const char *path, *text;
static float floats[256];
static int32_t integers[8];
static double number;
static int running;

static void misuse_basics(void) {
    FAILS(E2C_ERROR_CALLBACK, e2c_fail(NULL));
    ZERO(e2c_error_message() == NULL);
    ZERO(e2c_version() == NULL);
    ZERO(e2c_option_at(UINT32_MAX));
    ZERO(e2c_task_name(UINT32_MAX));
    ZERO(e2c_task_summary(UINT32_MAX));
    ZERO(e2c_random_below(NULL, 5));
    ZERO(e2c_random_below(&(uint64_t){1}, 0));
    ZERO(e2c_random_uniform(NULL, 0, 1));
    ZERO(e2c_random_normal(NULL));
    HARMLESS(e2c_canvas_box(NULL, 0, 0, 1, 1, 0));
    HARMLESS(e2c_canvas_circle(NULL, 0, 0, 1, 0));
    HARMLESS(e2c_canvas_line(NULL, 0, 0, 1, 1, 0));
    HARMLESS(e2c_canvas_mark(NULL, 0, 0, 1));

    const e2c_metrics *metrics = e2c_trainer_metrics(trainer);
    REFUSED(e2c_metrics_get(NULL, metrics, "steps"));
    REFUSED(e2c_metrics_get(&number, NULL, "steps"));
    REFUSED(e2c_metrics_get(&number, metrics, NULL));
    ZERO(e2c_metrics_name(NULL, 0));
    ZERO(e2c_metrics_name(metrics, UINT32_MAX));
    ZERO(e2c_metrics_value(NULL, 0));
    ZERO(e2c_metrics_value(metrics, UINT32_MAX));
}

static void misuse_config(void) {
    REFUSED(e2c_config_create(NULL));
    REFUSED(e2c_config_copy(NULL, config));
    HARMLESS(e2c_config_destroy(NULL));
    REFUSED(e2c_config_set(NULL, "seed", "1"));
    REFUSED(e2c_config_set(config, NULL, "1"));
    REFUSED(e2c_config_set(config, "seed", NULL));
    REFUSED(e2c_config_set_number(NULL, "seed", 1));
    REFUSED(e2c_config_set_number(config, NULL, 1));
    REFUSED(e2c_config_set_number(config, "seed", NAN));
    REFUSED(e2c_config_suggest(NULL, "seed", "1"));
    REFUSED(e2c_config_suggest(config, NULL, "1"));
    REFUSED(e2c_config_suggest(config, "seed", NULL));
    REFUSED(e2c_config_get(NULL, config, "seed"));
    REFUSED(e2c_config_get(&text, config, NULL));
    REFUSED(e2c_config_get_number(NULL, config, "seed"));
    REFUSED(e2c_config_get_number(&number, config, NULL));
    ZERO(e2c_config_key(NULL, 0));
    ZERO(e2c_config_key(config, UINT32_MAX));
    REFUSED(e2c_config_read(NULL, path));
    REFUSED(e2c_config_read(config, NULL));
    REFUSED(e2c_config_write(config, NULL));
    REFUSED(e2c_config_set_hooks(NULL, NULL));
    REFUSED(e2c_config_write(NULL, path));
    REFUSED(e2c_config_assign(NULL, "seed=1"));
    REFUSED(e2c_config_assign(config, NULL));
}

static void misuse_declarations(void) {
    REFUSED(e2c_config_declare_integer(NULL, config, "env.a", 0, 1));
    REFUSED(e2c_config_declare_integer(integers, NULL, "env.a", 0, 1));
    REFUSED(e2c_config_declare_integer(integers, config, NULL, 0, 1));
    REFUSED(e2c_config_declare_number(NULL, config, "env.a", 0, 1));
    REFUSED(e2c_config_declare_number(&number, NULL, "env.a", 0, 1));
    REFUSED(e2c_config_declare_number(&number, config, NULL, 0, 1));
    REFUSED(e2c_config_declare_text(NULL, config, "env.a"));
    REFUSED(e2c_config_declare_text(&text, NULL, "env.a"));
    REFUSED(e2c_config_declare_text(&text, config, NULL));
}

/* Where a null config or null hooks mean the defaults. */
static void omit_options(void) {
    e2c_config *copy;
    assert_ok(e2c_config_copy(&copy, NULL));
    e2c_config_destroy(copy);
    assert_ok(e2c_config_get(&text, NULL, "seed"));
    assert_ok(e2c_config_get_number(&number, NULL, "seed"));
    ZERO(e2c_ranks_agree(NULL, E2C_OK));
}

static void draw(const e2c_shape *shape, void *user) {
    (void)shape, (void)user;
}

static void misuse_env(void) {
    e2c_env *other;
    REFUSED(e2c_task_create(NULL, "rover", config));
    REFUSED(e2c_task_create(&other, NULL, config));
    REFUSED(e2c_env_create(NULL, e2c_env_describe(env), config));
    REFUSED(e2c_env_create(&other, NULL, config));
    HARMLESS(e2c_env_destroy(NULL));
    ZERO(e2c_env_describe(NULL));
    ZERO(e2c_env_instance_count(NULL));
    ZERO(e2c_env_frame(NULL, 0));
    ZERO(e2c_env_frame(env, UINT32_MAX));
    UNTIMELY(e2c_env_step(env, 0, NULL, floats));
    REFUSED(e2c_env_reset(NULL, 0, 1));
    REFUSED(e2c_env_reset(env, UINT32_MAX, 1));
    REFUSED(e2c_env_step(NULL, 0, integers, floats));
    REFUSED(e2c_env_step(env, 0, integers, NULL));
    REFUSED(e2c_env_step(env, UINT32_MAX, integers, floats));
    REFUSED(e2c_env_render(NULL, 0, draw, NULL));
    REFUSED(e2c_env_render(env, 0, NULL, NULL));
    REFUSED(e2c_env_render(env, UINT32_MAX, draw, NULL));
    REFUSED(e2c_env_report_failure(NULL, NULL, "stuck"));
    REFUSED(e2c_env_report_failure(env, NULL, NULL));

    e2c_check *check;
    REFUSED(e2c_check_create(NULL, env, config));
    REFUSED(e2c_check_create(&check, NULL, config));
    HARMLESS(e2c_check_destroy(NULL));
    ZERO(e2c_check_fault(NULL, 0));
    ZERO(e2c_check_metrics(NULL));
}

static void misuse_constraints(void) {
    e2c_constraints *limits;
    REFUSED(e2c_constraints_create(NULL, team, 1, config));
    REFUSED(e2c_constraints_create(&limits, NULL, 1, config));
    REFUSED(e2c_constraints_create(&limits, team, 0, config));
    assert_ok(e2c_constraints_create(&limits, team, 1, config));
    ZERO(e2c_constraints_count(NULL));
    ZERO(e2c_constraints_limit(NULL, 0));
    ZERO(e2c_constraints_limit(limits, UINT32_MAX));
    ZERO(e2c_constraints_multiplier(NULL, 0, 0));
    ZERO(e2c_constraints_multiplier(limits, UINT32_MAX, 0));
    ZERO(e2c_constraints_multiplier(limits, 0, UINT32_MAX));
    REFUSED(e2c_constraints_set_limit(NULL, "collision", 1));
    REFUSED(e2c_constraints_set_limit(limits, NULL, 1));
    REFUSED(e2c_constraints_set_limit(limits, "collision", NAN));
    UNTIMELY(e2c_constraints_step(NULL, limits, 0, floats));
    UNTIMELY(e2c_constraints_end(limits, 0));
    REFUSED(e2c_constraints_begin(NULL, 0));
    REFUSED(e2c_constraints_begin(limits, 1));
    assert_ok(e2c_constraints_begin(limits, 0));
    REFUSED(e2c_constraints_step(NULL, NULL, 0, floats));
    REFUSED(e2c_constraints_step(NULL, limits, 0, NULL));
    REFUSED(e2c_constraints_step(NULL, limits, 1, floats));
    REFUSED(e2c_constraints_end(NULL, 0));
    REFUSED(e2c_constraints_end(limits, 1));
    REFUSED(e2c_constraints_update(NULL));
    HARMLESS(e2c_constraints_destroy(NULL));
    e2c_constraints_destroy(limits);
}

static void misuse_entropy(void) {
    e2c_entropy *entropy;
    REFUSED(e2c_entropy_create(NULL, team, 1, config));
    REFUSED(e2c_entropy_create(&entropy, NULL, 1, config));
    REFUSED(e2c_entropy_create(&entropy, team, 0, config));
    assert_ok(e2c_entropy_create(&entropy, team, 1, config));
    UNTIMELY(e2c_entropy_step(floats, entropy, 0, floats, NULL, NULL, NULL));
    REFUSED(e2c_entropy_begin(NULL, 0, floats, NULL, NULL));
    REFUSED(e2c_entropy_begin_with_entities(entropy, 0, NULL, NULL, NULL, NULL, NULL));
    REFUSED(e2c_entropy_step_with_entities(floats, NULL, 0, floats, NULL, NULL, NULL, NULL, NULL));
    REFUSED(e2c_entropy_begin(entropy, 0, NULL, NULL, NULL));
    REFUSED(e2c_entropy_begin(entropy, 1, floats, NULL, NULL));
    REFUSED(e2c_entropy_step(NULL, entropy, 0, floats, NULL, NULL, NULL));
    REFUSED(e2c_entropy_step(floats, NULL, 0, floats, NULL, NULL, NULL));
    REFUSED(e2c_entropy_step(floats, entropy, 0, NULL, NULL, NULL, NULL));
    REFUSED(e2c_entropy_step(floats, entropy, 1, floats, NULL, NULL, NULL));
    REFUSED(e2c_entropy_set_estimator(NULL, NULL, NULL));
    REFUSED(e2c_entropy_set_quantiser(NULL, NULL, NULL));
    HARMLESS(e2c_entropy_destroy(NULL));
    e2c_entropy_destroy(entropy);
}

static void misuse_policy(void) {
    e2c_policy *other;
    REFUSED(e2c_policy_create(NULL, team, config));
    REFUSED(e2c_policy_create(&other, NULL, config));
    REFUSED(e2c_policy_load(NULL, path, config));
    REFUSED(e2c_policy_load(&other, NULL, config));
    HARMLESS(e2c_policy_destroy(NULL));
    REFUSED(e2c_policy_save(NULL, path));
    REFUSED(e2c_policy_save(policy, NULL));
    REFUSED(e2c_policy_export(NULL, path, NULL));
    REFUSED(e2c_policy_export(policy, NULL, NULL));
    REFUSED(e2c_policy_recall(NULL, policy));
    REFUSED(e2c_policy_recall(config, NULL));
    REFUSED(e2c_policy_recall_keys(NULL, policy, E2C_RECALL_LIMITS));
    REFUSED(e2c_policy_recall_keys(config, NULL, E2C_RECALL_LIMITS));
    ZERO(e2c_policy_team(NULL));
    ZERO(e2c_policy_action_mode(NULL));
    ZERO(e2c_policy_task(NULL));
    ZERO(e2c_policy_verdict_json(NULL));
    ZERO(e2c_policy_verdict_json(policy));
    ZERO(e2c_policy_verdict_json_at(NULL, 0));
    ZERO(e2c_policy_verdict_json_at(policy, UINT32_MAX));
    ZERO(e2c_policy_conditions_json_at(NULL, 0));
    ZERO(e2c_policy_conditions_json_at(policy, UINT32_MAX));

    e2c_agent *agent;
    REFUSED(e2c_agent_create(NULL, policy, 0, E2C_ACTIONS_TESTED));
    REFUSED(e2c_agent_create(&agent, NULL, 0, E2C_ACTIONS_TESTED));
    REFUSED(e2c_agent_create(&agent, policy, UINT32_MAX, E2C_ACTIONS_TESTED));
    REFUSED(e2c_agent_create(&agent, policy, 0, 3));
    REFUSED(e2c_agent_create_in_group(NULL, policy, 0, 0, E2C_ACTIONS_TESTED));
    REFUSED(e2c_agent_create_in_group(&agent, NULL, 0, 0, E2C_ACTIONS_TESTED));
    REFUSED(e2c_agent_create_in_group(&agent, policy, UINT32_MAX, 0, E2C_ACTIONS_TESTED));
    assert_ok(e2c_agent_create(&agent, policy, 0, E2C_ACTIONS_TESTED));
    REFUSED(e2c_agent_act(integers, floats, NULL, floats, NULL));
    REFUSED(e2c_agent_act_with_entities(integers, floats, NULL, floats, NULL, NULL, NULL));
    REFUSED(e2c_agent_act(integers, NULL, agent, floats, NULL));
    REFUSED(e2c_agent_act(integers, floats, agent, NULL, NULL));
    REFUSED(e2c_agent_monitor(NULL, agent, floats, NULL, NULL));
    REFUSED(e2c_agent_monitor(floats, NULL, floats, NULL, NULL));
    REFUSED(e2c_policy_export_onnx(NULL, scratch_path("a.onnx"), 0, E2C_ACTIONS_TESTED));
    REFUSED(e2c_policy_export_onnx(policy, scratch_path("a.onnx"), UINT32_MAX, E2C_ACTIONS_TESTED));
    REFUSED(e2c_policy_export_onnx(policy, scratch_path("a.onnx"), 0, 3));
    REFUSED(e2c_policy_export_onnx(policy, NULL, 0, E2C_ACTIONS_TESTED));
    HARMLESS(e2c_policy_actor_count(NULL));
    HARMLESS(e2c_policy_monitor_episodes(NULL));
    HARMLESS(e2c_agent_reset(NULL, 1));
    HARMLESS(e2c_agent_skip(NULL, 1));
    HARMLESS(e2c_agent_destroy(NULL));
    e2c_agent_destroy(agent);
}

static e2c_status watch(const e2c_frame *frame, void *user) {
    (void)frame, (void)user;
    return E2C_OK;
}

static void misuse_evaluator(void) {
    e2c_evaluator *evaluator;
    REFUSED(e2c_evaluator_create(NULL, policy, env, config));
    REFUSED(e2c_evaluator_create(&evaluator, NULL, env, config));
    REFUSED(e2c_evaluator_create(&evaluator, policy, NULL, config));
    assert_ok(e2c_evaluator_create(&evaluator, policy, env, config));
    REFUSED(e2c_evaluator_run(NULL));
    REFUSED(e2c_evaluator_advance(NULL, evaluator));
    REFUSED(e2c_evaluator_advance(&running, NULL));
    REFUSED(e2c_evaluator_on_progress(NULL, NULL, NULL));
    REFUSED(e2c_evaluator_save(NULL, scratch_path("test")));
    REFUSED(e2c_evaluator_save(evaluator, NULL));
    REFUSED(e2c_evaluator_resume(NULL, scratch_path("test")));
    REFUSED(e2c_evaluator_resume(evaluator, NULL));
    ZERO(e2c_evaluator_verdict(NULL));
    ZERO(e2c_evaluator_verdict(evaluator));
    HARMLESS(e2c_evaluator_destroy(NULL));
    e2c_evaluator_destroy(evaluator);
    REFUSED(e2c_replay(NULL, env, 1, E2C_ACTIONS_TESTED, watch, NULL));
    REFUSED(e2c_replay(policy, NULL, 1, E2C_ACTIONS_TESTED, watch, NULL));
    REFUSED(e2c_replay(policy, env, 1, E2C_ACTIONS_TESTED, NULL, NULL));
    REFUSED(e2c_replay(policy, env, 1, 4, watch, NULL));
}

static void misuse_trainer(void) {
    e2c_trainer *other;
    REFUSED(e2c_trainer_create(NULL, env, config));
    REFUSED(e2c_trainer_create(&other, NULL, config));
    HARMLESS(e2c_trainer_destroy(NULL));
    REFUSED(e2c_trainer_run(NULL));
    REFUSED(e2c_trainer_on_test_progress(NULL, NULL, NULL));
    REFUSED(e2c_trainer_retest(NULL));
    REFUSED(e2c_trainer_advance(NULL, trainer));
    REFUSED(e2c_trainer_advance(&running, NULL));
    REFUSED(e2c_trainer_on_progress(NULL, NULL, NULL));
    ZERO(e2c_trainer_metrics(NULL));
    ZERO(e2c_trainer_policy(NULL));
    ZERO(e2c_trainer_entropy(NULL));
    ZERO(e2c_trainer_verdict(NULL));
    ZERO(e2c_trainer_verdict(trainer));
    ZERO(e2c_trainer_diagnosis(NULL, 0));
    ZERO(e2c_trainer_diagnosis(trainer, UINT32_MAX));
    ZERO(e2c_trainer_setting(NULL, "envs"));
    ZERO(e2c_trainer_setting(trainer, NULL));
    ZERO(e2c_trainer_limit(NULL, 0));
    ZERO(e2c_trainer_limit(trainer, UINT32_MAX));
    REFUSED(e2c_trainer_set_limit(NULL, "collision", 1));
    REFUSED(e2c_trainer_set_limit(trainer, NULL, 1));
    REFUSED(e2c_trainer_add_log(NULL, E2C_LOG_CSV, path));
    REFUSED(e2c_trainer_add_log(trainer, E2C_LOG_CSV, NULL));
    REFUSED(e2c_trainer_add_log(trainer, 2, path));
    REFUSED(e2c_trainer_save(NULL, path));
    REFUSED(e2c_trainer_save(trainer, NULL));
    REFUSED(e2c_trainer_resume(NULL, path));
    REFUSED(e2c_trainer_resume(trainer, NULL));
    REFUSED(e2c_trainer_warm_start(NULL, policy));
    REFUSED(e2c_trainer_warm_start(trainer, NULL));
    REFUSED(e2c_trainer_imitate(NULL, &(e2c_recording){.struct_size = sizeof(e2c_recording)}));
    REFUSED(e2c_trainer_imitate(trainer, NULL));
    REFUSED(e2c_trainer_imitate(trainer, &(e2c_recording){0}));
    assert_ok(e2c_trainer_add_log(trainer, E2C_LOG_CSV, scratch_path("log")));
    UNTIMELY(e2c_trainer_resume(trainer, path));
}

static void misuse_runs(void) {
    e2c_job_spec spec = {sizeof spec, .directory = scratch_path("sweep"), .env = env};
    e2c_job *job;
    e2c_sweep *sweep;
    const e2c_sweep_run *run;
    REFUSED(e2c_trainer_open_run(NULL, path));
    REFUSED(e2c_trainer_open_run(trainer, NULL));
    UNTIMELY(e2c_trainer_open_run(trainer, path));
    REFUSED(e2c_report_write(NULL, NULL));
    REFUSED(e2c_job_create(NULL, &spec, config));
    REFUSED(e2c_job_create(&job, NULL, config));
    REFUSED(e2c_job_create(&job, &(e2c_job_spec){0}, config));
    HARMLESS(e2c_job_destroy(NULL));
    REFUSED(e2c_job_run(NULL));
    REFUSED(e2c_job_advance(NULL, job));
    REFUSED(e2c_job_advance(&running, NULL));
    ZERO(e2c_job_env(NULL));
    ZERO(e2c_job_trainer(NULL));
    ZERO(e2c_job_directory(NULL));
    ZERO(e2c_job_text(NULL));
    ZERO(e2c_job_json(NULL));
    ZERO(e2c_job_passed(NULL));
    REFUSED(e2c_sweep_create(NULL, &spec, config));
    REFUSED(e2c_sweep_create(&sweep, NULL, config));
    assert_ok(e2c_sweep_create(&sweep, &spec, config));
    REFUSED(e2c_sweep_inspect(NULL, sweep, 0));
    REFUSED(e2c_sweep_inspect(&run, NULL, 0));
    REFUSED(e2c_sweep_inspect(&run, sweep, UINT32_MAX));
    ZERO(e2c_sweep_run_count(NULL));
    HARMLESS(e2c_sweep_destroy(NULL));
    e2c_sweep_destroy(sweep);
    ZERO(e2c_core_count() == 0);
}

/* None of the above has harmed the trainer. */
static void misuse_verdict(void) {
    assert_ok(e2c_trainer_run(trainer));
    UNTIMELY(e2c_trainer_set_limit(trainer, "collision", 1));
    UNTIMELY(e2c_trainer_warm_start(trainer, policy));
    UNTIMELY(e2c_trainer_resume(trainer, path));
    ZERO(e2c_verdict_met(NULL));
    ZERO(e2c_verdict_outcome(NULL));
    ZERO(e2c_verdict_severity(NULL));
    ZERO(e2c_verdict_measure(NULL, 0));
    ZERO(e2c_verdict_finding(NULL, 0));
    ZERO(e2c_verdict_finding(e2c_trainer_verdict(trainer), UINT32_MAX));
    ZERO(e2c_verdict_episode(NULL, 0));
    ZERO(e2c_verdict_episode(e2c_trainer_verdict(trainer), UINT32_MAX));
    ZERO(e2c_verdict_metrics(NULL));
    ZERO(e2c_verdict_text(NULL));
    ZERO(e2c_verdict_json(NULL));

    e2c_policy *copy;
    assert_ok(e2c_policy_create(&copy, team, config));
    REFUSED(e2c_policy_add_verdict(NULL, e2c_trainer_verdict(trainer), env, config, NULL));
    REFUSED(e2c_policy_add_verdict(copy, NULL, env, config, NULL));
    REFUSED(e2c_policy_add_verdict(copy, e2c_trainer_verdict(trainer), NULL, config, NULL));
    e2c_policy_destroy(copy);
}

static void assert_every_export_was_tried(void) {
    FILE *exports = fopen("lib/package/e2c.map", "r");
    ck_assert_msg(exports, "this test runs from the top of the source tree");
    int count = 0;
    for (char line[256], name[128], call[sizeof name + 8]; fgets(line, sizeof line, exports);) {
        if (sscanf(line, " e2c_%127[a-z_0-9]", name) != 1)
            continue;
        snprintf(call, sizeof call, " e2c_%s(", name);
        ck_assert_msg(strstr(tried, call), "no row tries e2c_%s", name);
        count++;
    }
    fclose(exports);
    ck_assert_int_gt(count, 0);
}

START_TEST(every_function_answers_misuse_with_an_error_or_zero) {
    config = config_of("steps=100 envs=2 rollout=50 episodes=2 threads=1");
    assert_ok(e2c_task_create(&env, "rover", config));
    assert_ok(e2c_trainer_create(&trainer, env, config));
    team = e2c_env_describe(env)->team;
    policy = e2c_trainer_policy(trainer);
    path = scratch_path("file");
    misuse_basics();
    misuse_config();
    misuse_declarations();
    omit_options();
    misuse_env();
    misuse_constraints();
    misuse_entropy();
    misuse_policy();
    misuse_evaluator();
    misuse_trainer();
    misuse_runs();
    misuse_verdict();
    assert_every_export_was_tried();
    e2c_trainer_destroy(trainer);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_function_answers_misuse_with_an_error_or_zero);
}
