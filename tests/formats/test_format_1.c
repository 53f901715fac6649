/* Files that release 1.0 wrote, which every later release must open whole. Never rewrite them.
 * Each checkpoint is from iteration 39 of the 40 that led to its policy. */
#include "config/config.h"
#include "storage/archive.h"
#include "support/toy.h"

#include <stdio.h>

static const struct {
    const char *task;
    double policy_actions, checkpoint_actions; /* From weighted_actions, when they were written. */
} runs[] = {{"rover", 19.74110, 22.76225}, {"safe-spread", 449.00000, 449.00000}};

static const char *fixture(int index, const char *ending) {
    static char path[128];
    snprintf(path, sizeof path, "tests/formats/1/%s%s", runs[index].task, ending);
    return path;
}

static double weighted_actions(const e2c_policy *policy) {
    e2c_agent *agent;
    assert_ok(e2c_agent_create(&agent, policy, 1, E2C_ACTIONS_TESTED));
    e2c_agent_reset(agent, 7);
    uint64_t stream = 1;
    double sum = 0;
    for (int step = 1; step <= 20; step++) {
        float observation[18], controls[2] = {0};
        int32_t choice = 0;
        for (int i = 0; i < 18; i++)
            observation[i] = e2c_random_uniform(&stream, 0, 1);
        assert_ok(e2c_agent_act(&choice, controls, agent, observation, NULL));
        sum += step * ((double)choice + controls[0] - controls[1]);
    }
    e2c_agent_destroy(agent);
    return sum;
}

START_TEST(a_policy_acts_as_it_did) {
    e2c_policy *policy;
    assert_ok(e2c_policy_load(&policy, fixture(_i, "-policy.safetensors"), NULL));
    ck_assert_str_eq(e2c_policy_task(policy), runs[_i].task);
    ck_assert_ptr_nonnull(strstr(e2c_policy_verdict_json(policy), "collision"));
    ck_assert_double_eq_tol(weighted_actions(policy), runs[_i].policy_actions, 1e-3);
    e2c_policy_destroy(policy);
}
END_TEST

static run resume(int index) {
    run self = {.config = config_of("threads=1")};
    assert_ok(e2c_config_read(self.config, fixture(index, ".ini")));
    assert_ok(e2c_task_create(&self.env, runs[index].task, self.config));
    assert_ok(e2c_trainer_create(&self.trainer, self.env, self.config));
    assert_ok(e2c_trainer_resume(self.trainer, fixture(index, "-checkpoint.safetensors")));
    return self;
}

START_TEST(a_checkpoint_resumes_to_its_verdict) {
    run self = resume(_i);
    ck_assert_double_eq(trained(self, "steps"), 3900);
    ck_assert_double_eq_tol(weighted_actions(e2c_trainer_policy(self.trainer)),
                            runs[_i].checkpoint_actions, 1e-3);
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq(trained(self, "steps"), 4000);
    ck_assert_double_eq(tested(self, "episodes"), 8);
    run_close(self);
}
END_TEST

static void peek(void *values, size_t offset, size_t size, const char *path, const char *name) {
    arena *memory = config_object(NULL, sizeof *memory);
    archive *file;
    assert_ok(archive_load(&file, memory, path));
    ck_assert_msg(archive_peek(file, name, offset, values, size), "%s", name);
    archive_destroy(file);
    arena_release(memory);
}

/* Eight bytes of a tensor. */
static uint64_t bits_at(const char *path, const char *name, size_t index) {
    uint64_t bits;
    peek(&bits, index * sizeof bits, sizeof bits, path, name);
    return bits;
}

START_TEST(a_checkpoint_keeps_its_critics_optimiser_and_multipliers) {
    static const struct {
        const char *was;
        size_t index;
        const char *now;
    } kept[] = {{"critics.0.layers.1.weight", 0, NULL},
                {"adam.steps", 0, NULL},
                {"adam.0.first.layers.0.weight", 0, NULL},
                {"adam.1.second.layers.1.weight", 0, NULL},
                {"constraints.controllers", 6, "constraints.aim"},
                {"constraints.controllers", 10, "constraints.weight.value"},
                {"constraints.controllers", 11, "constraints.weight.integral"},
                {"constraints.controllers", 12, "constraints.weight.smoothed_error"},
                {"run.totals", 4, "run.episode_length"}};
    run self = resume(_i);
    const char *saved = scratch_path("migrated");
    assert_ok(e2c_trainer_save(self.trainer, saved));
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        ck_assert_uint_eq(
            bits_at(saved, kept[i].now ? kept[i].now : kept[i].was, 0),
            bits_at(fixture(_i, "-checkpoint.safetensors"), kept[i].was, kept[i].index));
    run_close(self);
}
END_TEST

/* This host sets only what it did then, though defaults and the preset have changed. The run was
 * complete after 1,000 steps. */
START_TEST(a_host_that_relies_on_defaults_resumes_and_extends) {
    run self = {.config =
                    config_of("preset=paper actor.layers=gru4 critic.layers=dense4 limit=1 envs=2 "
                              "rollout=25 episodes=8 threads=1 steps=%d",
                              1000 + 500 * _i)};
    assert_ok(e2c_task_create(&self.env, "safe-spread", self.config));
    assert_ok(e2c_trainer_create(&self.trainer, self.env, self.config));
    assert_ok(e2c_trainer_resume(self.trainer, "tests/formats/1/paper-checkpoint.safetensors"));
    ck_assert_int_eq(e2c_trainer_verdict(self.trainer) == NULL, _i);
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq(trained(self, "steps"), 1000 + 500 * _i);
    run_close(self);
}
END_TEST

/* 17 rovers had a chance limit each, and so a head and an input each, which they now share. A
 * critic's row is a summary of 12 values, those inputs, and the agent's 11. */
enum { ROVERS = 17, WIDTH = 4, SUMMARY = 12, SEEN = 11, OTHER_HEADS = 2 };
static const char crowd[] = "tests/formats/1/crowd-checkpoint.safetensors";

static void assert_inputs_merged(const char *saved, const char *name, double parts) {
    float was[WIDTH][SUMMARY + ROVERS + SEEN], now[WIDTH][SUMMARY + 1 + SEEN + 1];
    peek(was, 0, sizeof was, crowd, name);
    peek(now, 0, sizeof now, saved, name);
    for (size_t row = 0; row < WIDTH; row++) {
        double sum = 0;
        for (size_t i = 0; i < ROVERS; i++)
            sum += was[row][SUMMARY + i];
        ck_assert_mem_eq(now[row], was[row], SUMMARY * sizeof(float));
        ck_assert_float_eq(now[row][SUMMARY], (float)(sum / parts));
        ck_assert_mem_eq(&now[row][SUMMARY + 1], &was[row][SUMMARY + ROVERS], SEEN * sizeof(float));
        ck_assert_float_eq(now[row][SUMMARY + 1 + SEEN], 0);
    }
}

/* In the user's units, an agent's value is the former ones' sum, over the 4.2 costs that it held.
 */
static void assert_heads_merged(const char *saved) {
    float was[OTHER_HEADS + ROVERS][WIDTH], scales[OTHER_HEADS + ROVERS][2];
    enum { SHARED = OTHER_HEADS, HEADS };
    float now[HEADS][WIDTH], deviations[HEADS];
    peek(was, 0, sizeof was, crowd, "critics.0.layers.1.weight");
    peek(scales, 0, sizeof scales, crowd, "critics.scales");
    peek(now, 0, sizeof now, saved, "critics.0.layers.1.weight");
    peek(deviations, 0, sizeof deviations, saved, "critics.scales.deviation");
    ck_assert_mem_eq(now, was, OTHER_HEADS * sizeof *now);
    ck_assert_float_eq(deviations[1], scales[1][1]);
    for (size_t i = 0; i < WIDTH; i++) {
        double sum = 0;
        for (size_t head = OTHER_HEADS; head < OTHER_HEADS + ROVERS; head++)
            sum += (double)was[head][i] * scales[head][1];
        ck_assert_double_eq_tol(now[SHARED][i] * deviations[SHARED], sum / 4.2, 1e-6);
    }
}

START_TEST(limits_that_now_share_a_head_keep_their_critics) {
    run self = {.config = config_of(
                    "env.agents=17 limit=0.3 limit.collision.each=true limit.collision.kind=chance "
                    "limit.collision.threshold=1 actor.layers=dense4 critic.layers=dense4 envs=2 "
                    "rollout=25 steps=4200 episodes=4 validations=0 threads=1")};
    assert_ok(e2c_task_create(&self.env, "rover", self.config));
    assert_ok(e2c_trainer_create(&self.trainer, self.env, self.config));
    assert_ok(e2c_trainer_resume(self.trainer, crowd));
    const char *saved = scratch_path("merged");
    assert_ok(e2c_trainer_save(self.trainer, saved));
    assert_inputs_merged(saved, "critics.0.layers.0.weight", 1);
    assert_inputs_merged(saved, "adam.1.second.layers.0.weight", ROVERS);
    assert_heads_merged(saved);
    ck_assert_uint_eq(bits_at(saved, "adam.1.first.layers.1.weight", 0),
                      bits_at(crowd, "adam.1.first.layers.1.weight", 0));
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq(trained(self, "steps"), 4200);
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, limits_that_now_share_a_head_keep_their_critics);
    tcase_add_loop_test(tests, a_checkpoint_keeps_its_critics_optimiser_and_multipliers, 0, 2);
    tcase_add_loop_test(tests, a_host_that_relies_on_defaults_resumes_and_extends, 0, 2);
    tcase_add_loop_test(tests, a_policy_acts_as_it_did, 0, 2);
    tcase_add_loop_test(tests, a_checkpoint_resumes_to_its_verdict, 0, 2);
}
