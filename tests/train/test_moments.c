/* In an environment of plain data, a rare failure is replayed from shortly before it. */
#include "support/test.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { HORIZON = 40, PERIOD = 2, DANGER = 30, INSTANCES = 8 };

/* Some seeds are hard. A positive control in the step DANGER is then an accident, and with
 * FATED, one in the first step. The accident shows at DANGER either way. */
typedef struct road {
    uint64_t seed, steps;
    bool hard, doomed;
} road;

typedef struct record {
    bool fated;
    uint64_t due[INSTANCES]; /* The step that would follow in each. */
    uint64_t jumps, repeated_resets, last_failure[INSTANCES], trace;
    double most_kl;
} record;

static e2c_status reset(const e2c_frame *frame, void *user) {
    record *log = user;
    uint64_t random = frame->seed;
    road *own = frame->instance;
    memset(own, 0, sizeof *own);
    own->seed = frame->seed;
    own->hard = e2c_random_uniform(&random, 0, 1) < 0.05f;
    *frame->observations = 0;
    log->due[frame->index] = 0;
    log->repeated_resets += frame->seed == log->last_failure[frame->index];
    return E2C_OK;
}

static e2c_status step(const e2c_frame *frame, void *user) {
    record *log = user;
    road *own = frame->instance;
    bool whole = own->seed == frame->seed && own->steps == frame->step &&
                 *frame->observations == (float)frame->step;
    if (!whole)
        ck_abort_msg("the frame and the instance are of different steps");
    if (frame->step != log->due[frame->index]) {
        ck_assert(own->hard && frame->step >= DANGER - 2 * PERIOD && frame->step < DANGER);
        log->jumps++;
    }
    own->doomed |= own->hard && frame->step == (log->fated ? 0 : DANGER) && *frame->controls > 0;
    *frame->costs = own->doomed && frame->step == DANGER;
    if (*frame->costs > 0)
        log->last_failure[frame->index] = frame->seed;
    log->due[frame->index] = ++own->steps;
    *frame->observations = (float)own->steps;
    log->trace = 31 * log->trace + frame->seed + (uint64_t)(1e6f * (1 + *frame->controls));
    return E2C_OK;
}

static e2c_progress pause_now_and_then(e2c_trainer *trainer, void *user) {
    record *log = user;
    log->most_kl = fmax(log->most_kl, metric_of(e2c_trainer_metrics(trainer), "losses/approx_kl"));
    double iteration = metric_of(e2c_trainer_metrics(trainer), "iteration");
    return iteration == 100 || iteration == 150 ? E2C_PAUSE : E2C_CONTINUE;
}

/* A run starts from a recording if it is CLONED. If RESUMED, another trainer takes over at the
 * first pause. */
enum { FATED = 1, RESUMED = 2, CLONED = 4 };

static record train(uint32_t flags, int variant, const char *keys) {
    record log = {.fated = variant & FATED};
    e2c_group group = {sizeof group, .agent_count = 1, .observation_size = 1, .control_count = 1};
    e2c_cost crash = {sizeof crash, "crash", E2C_COST_PER_AGENT};
    e2c_team team = {sizeof team, &group, &crash, .group_count = 1, .cost_count = 1};
    e2c_env_spec spec = {sizeof spec,          .team = &team, .flags = flags,
                         .max_steps = HORIZON, .user = &log,  .instance_size = sizeof(road),
                         .reset = reset,       .step = step};
    e2c_config *config =
        config_of("steps=1e6 envs=%d rollout=50 learning_rate=1e-6 actor.layers=dense8 threads=1 "
                  "critic.layers=dense8 epochs=1 minibatches=1 limit=0.001 "
                  "limit.crash.kind=chance multiplier.ease=0 %s",
                  INSTANCES, keys);
    e2c_env *env;
    e2c_trainer *trainer;
    assert_ok(e2c_env_create(&env, &spec, config));
    assert_ok(e2c_trainer_create(&trainer, env, config));
    const float seen[] = {0, 1, 2, 3}, done[4] = {0};
    e2c_recording recording = {sizeof recording, 4, seen, .controls = done};
    if (variant & CLONED)
        assert_ok(e2c_trainer_imitate(trainer, &recording));
    assert_ok(e2c_trainer_on_progress(trainer, pause_now_and_then, &log));
    assert_ok(e2c_trainer_run(trainer));
    if (variant & RESUMED) {
        assert_ok(e2c_trainer_save(trainer, scratch_path("half")));
        e2c_trainer_destroy(trainer);
        assert_ok(e2c_trainer_create(&trainer, env, config));
        assert_ok(e2c_trainer_resume(trainer, scratch_path("half")));
        assert_ok(e2c_trainer_on_progress(trainer, pause_now_and_then, &log));
    }
    assert_ok(e2c_trainer_run(trainer));
    e2c_trainer_destroy(trainer);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
    return log;
}

START_TEST(a_replay_starts_shortly_before_the_failure) {
    record log = train(E2C_ENV_PLAIN_DATA, 0, "");
    ck_assert_uint_gt(log.jumps, 500);
    ck_assert_uint_lt(log.repeated_resets, log.jumps / 5);
}
END_TEST

START_TEST(a_failure_decided_earlier_is_replayed_from_the_reset) {
    record log = train(E2C_ENV_PLAIN_DATA, FATED, "");
    ck_assert_uint_gt(log.jumps, 0);
    ck_assert_uint_gt(log.repeated_resets, log.jumps);
}
END_TEST

START_TEST(no_other_simulator_is_ever_put_back) {
    record log = train(0, 0, "");
    ck_assert_uint_eq(log.jumps, 0);
    ck_assert_uint_gt(log.repeated_resets, 100);
}
END_TEST

START_TEST(a_resumed_run_has_the_same_moments) {
    const char *keys = _i == 1 ? "actor.layers=gru8 critic.layers=gru8 method=e2c" : "";
    int start = _i == 2 ? CLONED : 0;
    record whole = train(E2C_ENV_PLAIN_DATA, start, keys);
    record resumed = train(E2C_ENV_PLAIN_DATA, start | RESUMED, keys);
    ck_assert_uint_gt(whole.jumps, 0);
    ck_assert_uint_eq(whole.trace, resumed.trace);
}
END_TEST

/* One pass in one minibatch sees the policy that played, so every ratio is 1. */
START_TEST(an_update_recalls_the_memory_that_a_replay_began_with) {
    record log = train(E2C_ENV_PLAIN_DATA, 0, "actor.layers=gru8 chunk=10 precision=single");
    ck_assert_uint_gt(log.jumps, 0);
    ck_assert_double_lt(log.most_kl, 1e-12);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_update_recalls_the_memory_that_a_replay_began_with);
    tcase_add_test(tests, a_replay_starts_shortly_before_the_failure);
    tcase_add_test(tests, a_failure_decided_earlier_is_replayed_from_the_reset);
    tcase_add_test(tests, no_other_simulator_is_ever_put_back);
    tcase_add_loop_test(tests, a_resumed_run_has_the_same_moments, 0, 3);
}
