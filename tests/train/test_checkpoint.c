/* Saving, resuming and warm starts. */
#include "support/toy.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define TWENTY "steps=2800 envs=10 rollout=14 episodes=40 limit=2 "

static const char *const shapes[] = {
    "", "actor.layers=gru8 critic.layers=dense8-gru8 chunk=5 method=e2c",
    ("actor.shared=false critic.input=joint entropy.estimator=count limit=0.3 "
     "limit.risk.kind=chance limit.risk.threshold=2"),
    /* Validation comes while the entropy reward's scales are still being measured. */
    "steps=560 entropy.until=0 validations=3"};

static void in_another_process(void (*work)(int), int argument) {
    pid_t child = fork();
    if (child == 0) {
        work(argument);
        _exit(0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

/* The shape, and how many iterations come before the save. */
static const int breaks[][2] = {{0, 10}, {1, 10}, {2, 10}, {0, 18}, {1, 20}, {3, 2}};

static void train_and_save(int index) {
    toy task = wander();
    run first = run_open(&task, config_of(TWENTY "%s threads=1", shapes[breaks[index][0]]));
    run_iterations(first, (uint32_t)breaks[index][1]);
    assert_ok(e2c_trainer_save(first.trainer, scratch_path("part")));
    run_close(first);
}

START_TEST(a_resumed_run_continues_bit_for_bit) {
    in_another_process(train_and_save, _i);
    toy task = wander();
    run whole = run_whole(&task, config_of(TWENTY "%s", shapes[breaks[_i][0]]));
    run resumed = run_open(&task, config_of(TWENTY "%s", shapes[breaks[_i][0]]));
    assert_ok(e2c_trainer_resume(resumed.trainer, scratch_path("part")));
    ck_assert_double_eq(trained(resumed, "iteration"), breaks[_i][1]);
    assert_ok(e2c_trainer_run(resumed.trainer));
    ck_assert_uint_eq(run_digest(resumed), run_digest(whole));
    ck_assert_str_eq(e2c_verdict_json(e2c_trainer_verdict(resumed.trainer)),
                     e2c_verdict_json(e2c_trainer_verdict(whole.trainer)));
    const char *const kept[] = {"steps", "episodes", "multiplier/risk", "total_cost/risk",
                                "validation/return"};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        ck_assert_double_eq(trained(resumed, kept[i]), trained(whole, kept[i]));
    run_close(whole);
    run_close(resumed);
}
END_TEST

START_TEST(a_finished_run_reopens_with_its_verdict) {
    toy task = wander();
    run whole = run_whole(&task, config_of(TWENTY)), reopened = run_open(&task, config_of(TWENTY));
    assert_ok(e2c_trainer_save(whole.trainer, scratch_path("done")));
    assert_ok(e2c_trainer_resume(reopened.trainer, scratch_path("done")));
    ck_assert_str_eq(e2c_policy_verdict_json(e2c_trainer_policy(reopened.trainer)),
                     e2c_verdict_json(e2c_trainer_verdict(whole.trainer)));
    run_close(whole);
    run_close(reopened);
}
END_TEST

static void keep_notice(const char *message, void *user) {
    snprintf(user, 200, "%s", message);
}

START_TEST(without_its_state_an_environment_resumes_afresh_and_says_so) {
    toy task = wander();
    task.without_flags = _i ? E2C_ENV_PLAIN_DATA : 0;
    run first = run_open(&task, config_of(TWENTY));
    run_iterations(first, 3);
    assert_ok(e2c_trainer_save(first.trainer, scratch_path("bare")));
    char notice[200] = "";
    e2c_config *config = config_of(TWENTY);
    e2c_hooks hooks = {.struct_size = sizeof hooks, .user = notice, .notice = keep_notice};
    assert_ok(e2c_config_set_hooks(config, &hooks));
    run resumed = run_open(&task, config);
    assert_ok(e2c_trainer_resume(resumed.trainer, scratch_path("bare")));
    ck_assert_int_eq(strstr(notice, "fresh episodes") != NULL, _i);
    ck_assert_uint_eq(run_digest(resumed), run_digest(first));
    run_iterations(resumed, 1);
    ck_assert_double_eq(trained(resumed, "iteration"), 4);
    run_close(first);
    run_close(resumed);
}
END_TEST

START_TEST(conflicts_are_named_and_change_nothing) {
    toy task = wander();
    run first = run_open(&task, config_of(TWENTY));
    run_iterations(first, 2);
    assert_ok(e2c_trainer_save(first.trainer, scratch_path("run")));
    assert_ok(e2c_policy_save(e2c_trainer_policy(first.trainer), scratch_path("policy")));
    run other = run_open(&task, config_of(TWENTY "gamma=0.5 limit=3"));
    assert_fails(e2c_trainer_resume(other.trainer, scratch_path("run")), E2C_ERROR_ARGUMENT,
                 "`gamma` is 0.5", "`limit` is 3 but was 2");
    assert_fails(e2c_trainer_resume(other.trainer, scratch_path("policy")), E2C_ERROR_FORMAT,
                 "not a checkpoint");

    toy wider = task;
    wider.groups->observation_size = 9;
    run misfit = run_open(&wider, config_of(TWENTY));
    uint64_t untouched = run_digest(misfit);
    assert_fails(e2c_trainer_resume(misfit.trainer, scratch_path("run")), E2C_ERROR_FORMAT, "4",
                 "9");
    assert_fails(e2c_trainer_warm_start(misfit.trainer, e2c_trainer_policy(first.trainer)),
                 E2C_ERROR_ARGUMENT, "4", "9");
    ck_assert_uint_eq(run_digest(misfit), untouched);
    run_close(first);
    run_close(other);
    run_close(misfit);
}
END_TEST

START_TEST(only_a_resumed_run_takes_over_a_log) {
    toy task = wander();
    run first = run_open(&task, config_of(TWENTY)), second = run_open(&task, config_of(TWENTY));
    assert_ok(e2c_trainer_add_log(first.trainer, E2C_LOG_CSV, scratch_path("first.csv")));
    assert_ok(e2c_trainer_save(first.trainer, scratch_path("start")));
    run_iterations(first, 3);
    run_close(first);
    run_iterations(second, 1);
    assert_fails(e2c_trainer_add_log(second.trainer, E2C_LOG_CSV, scratch_path("first.csv")),
                 E2C_ERROR_ARGUMENT, "already holds");
    run_close(second);

    run resumed = run_open(&task, config_of(TWENTY));
    assert_ok(e2c_trainer_resume(resumed.trainer, scratch_path("start")));
    assert_ok(e2c_trainer_add_log(resumed.trainer, E2C_LOG_CSV, scratch_path("first.csv")));
    run_close(resumed);
}
END_TEST

START_TEST(a_changed_limit_is_tested_saved_and_recalled) {
    toy task = wander();
    run first = run_open(&task, config_of(TWENTY)), resumed = run_open(&task, config_of(TWENTY));
    run_iterations(first, 2);
    assert_fails(e2c_trainer_set_limit(first.trainer, "speed", 1), E2C_ERROR_ARGUMENT, "risk");
    assert_ok(e2c_trainer_set_limit(first.trainer, "risk", 77));
    assert_ok(e2c_trainer_save(first.trainer, scratch_path("eased")));
    assert_ok(e2c_trainer_resume(resumed.trainer, scratch_path("eased")));
    assert_ok(e2c_trainer_run(resumed.trainer));
    ck_assert_double_eq(e2c_verdict_finding(e2c_trainer_verdict(resumed.trainer), 0)->limit->value,
                        77);

    e2c_config *recalled = config_of("threads=1");
    e2c_evaluator *again;
    assert_ok(e2c_policy_recall(recalled, e2c_trainer_policy(resumed.trainer)));
    assert_ok(
        e2c_evaluator_create(&again, e2c_trainer_policy(resumed.trainer), first.env, recalled));
    assert_ok(e2c_evaluator_run(again));
    ck_assert_str_eq(e2c_verdict_json(e2c_evaluator_verdict(again)),
                     e2c_verdict_json(e2c_trainer_verdict(resumed.trainer)));
    e2c_evaluator_destroy(again);
    e2c_config_destroy(recalled);
    run_close(first);
    run_close(resumed);
}
END_TEST

static double recalled_limit(run self) {
    e2c_config *config = config_of("threads=1");
    double value;
    assert_ok(e2c_policy_recall(config, e2c_trainer_policy(self.trainer)));
    assert_ok(e2c_config_get_number(&value, config, "limit.risk"));
    e2c_config_destroy(config);
    return value;
}

START_TEST(the_latest_policy_follows_a_changed_limit_and_never_recalls_a_looser_one) {
    toy task = wander();
    run self = run_open(&task, config_of(TWENTY "limit.risk.each=true"));
    const e2c_policy *policy = e2c_trainer_policy(self.trainer);
    const char *name = e2c_policy_task(policy);
    assert_ok(e2c_trainer_set_limit(self.trainer, "risk", 0));
    ck_assert_int_eq(e2c_policy_action_mode(policy), E2C_ACTIONS_GREEDY);
    ck_assert_double_eq(recalled_limit(self), 0);

    assert_ok(e2c_trainer_set_limit(self.trainer, "risk", 5));
    assert_ok(e2c_trainer_set_limit(self.trainer, "risk[2]", 9));
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq(recalled_limit(self), 5);
    ck_assert_ptr_eq(e2c_policy_task(policy), name);
    run_close(self);
}
END_TEST

START_TEST(a_warm_start_carries_a_skill_to_a_larger_team) {
    toy one = bandit(1), two = bandit(2);
    run small = run_whole(&one, config_of("steps=20000 method=mappo"));
    run large = run_open(&two, config_of("method=mappo"));
    assert_ok(e2c_trainer_warm_start(large.trainer, e2c_trainer_policy(small.trainer)));
    run_iterations(large, 1);
    ck_assert_double_gt(trained(large, "return"), 1.4); /* A new policy gets 1. */
    run_close(small);
    run_close(large);
}
END_TEST

static e2c_status follow_the_sign(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)self;
    *frame->rewards = (float)((frame->choices[0] == 1) == (state->memo[0] > 0));
    state->memo[0] = e2c_random_normal(&state->random);
    frame->observations[0] = 1000 + state->memo[0];
    return E2C_OK;
}

static uint64_t greedy_choices(const e2c_policy *policy) {
    e2c_agent *agent;
    assert_ok(e2c_agent_create(&agent, policy, 0, E2C_ACTIONS_GREEDY));
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++) {
        int32_t choice;
        assert_ok(e2c_agent_act(&choice, NULL, agent, &(float){998.25f + 0.5f * (float)i}, NULL));
        bits |= (uint64_t)choice << i;
    }
    e2c_agent_destroy(agent);
    return bits;
}

static void load_and_compare(int expected) {
    e2c_policy *policy;
    assert_ok(e2c_policy_load(&policy, scratch_path("far"), NULL));
    ck_assert_uint_eq(greedy_choices(policy), expected);
    e2c_policy_destroy(policy);
}

START_TEST(one_file_carries_a_policy_for_observations_near_a_thousand) {
    toy task = {.play = follow_the_sign, .max_steps = 4};
    run self = run_whole(&task, config_of("steps=20000 episodes=10"));
    ck_assert_uint_eq(greedy_choices(e2c_trainer_policy(self.trainer)), 0xf0);
    assert_ok(e2c_policy_save(e2c_trainer_policy(self.trainer), scratch_path("far")));
    run_close(self);
    in_another_process(load_and_compare, 0xf0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_resumed_run_continues_bit_for_bit, 0,
                        sizeof breaks / sizeof *breaks);
    tcase_add_test(tests, a_finished_run_reopens_with_its_verdict);
    tcase_add_loop_test(tests, without_its_state_an_environment_resumes_afresh_and_says_so, 0, 2);
    tcase_add_test(tests, conflicts_are_named_and_change_nothing);
    tcase_add_test(tests, a_changed_limit_is_tested_saved_and_recalled);
    tcase_add_test(tests, a_warm_start_carries_a_skill_to_a_larger_team);
    tcase_add_test(tests, one_file_carries_a_policy_for_observations_near_a_thousand);
    tcase_add_test(tests, only_a_resumed_run_takes_over_a_log);
    tcase_add_test(tests, the_latest_policy_follows_a_changed_limit_and_never_recalls_a_looser_one);
}
