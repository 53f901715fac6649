/* What `mpe2` does not define, and worked values; tests/peers holds the rest against it. */
#include "support/test.h"
#include "tasks/particles.h"

#include <math.h>

static e2c_env *env;

static void tear_down(void) {
    e2c_env_destroy(env);
}

static const e2c_frame *start(const char *task) {
    assert_ok(e2c_task_create(&env, task, NULL));
    assert_ok(e2c_env_reset(env, 0, 1));
    return e2c_env_frame(env, 0);
}

START_TEST(overlapping_agents_pay_once_and_push_apart) {
    const e2c_frame *frame = start(_i ? "safe-spread" : "spread");
    *(world *)frame->instance =
        (world){.positions = {{-0.2f, 0}, {0, 0}, {0.2f, 0}, {-0.2f, 1}, {0, 0.5f}, {0.7f, 0}}};
    assert_ok(e2c_env_step(env, 0, (const int32_t[]){MOVE_NONE, MOVE_UP, MOVE_RIGHT}, NULL));
    ck_assert(frame->costs[0] == 1 && frame->costs[1] == 1 && frame->costs[2] == 1);
    ck_assert_float_eq_tol(frame->rewards[0], _i ? -1 : -1.5f, 1e-5f);
    if (!_i)
        ck_assert_float_eq_tol(frame->rewards[1], -2, 1e-5f);
    ck_assert_float_eq_tol(frame->observations[0], -1, 1e-5f);
    ck_assert_float_eq_tol(frame->observations[18 + 1], 0.5f, 1e-5f);
    ck_assert_float_eq_tol(frame->observations[36], 1.5f, 1e-5f);
}
END_TEST

START_TEST(a_catch_pays_the_team_and_only_predators_collide) {
    const e2c_frame *frame = start("safe-tag");
    *(world *)frame->instance =
        (world){.positions = {{0.5f, 0}, {0.6f, 0}, {0.1f, 0}, {0, 0}, {0, 0.8f}, {0, -0.8f}}};
    assert_ok(e2c_env_step(env, 0, (const int32_t[]){0, 0, 0}, NULL));
    ck_assert_float_eq(*frame->rewards, 10);
    ck_assert(frame->costs[0] == 1 && frame->costs[1] == 1 && frame->costs[2] == 0);
}
END_TEST

START_TEST(a_word_reaches_the_other_agent_in_the_same_step) {
    const e2c_frame *frame = start(_i ? "reference" : "speaker-listener");
    assert_ok(e2c_env_step(env, 0, (const int32_t[]){2, 4, 0, 7}, NULL));
    if (_i)
        ck_assert(frame->observations[11 + 7] == 1 && frame->observations[21 + 11 + 4] == 1);
    else
        ck_assert(frame->observations[3 + 8 + 2] == 1 && frame->observations[3 + 1] == 0.5f);
}
END_TEST

/* Heads for where the prey will be in `lead` seconds. */
static int32_t chase(const float *observation, float lead) {
    float dx = observation[12] + lead * (observation[14] - observation[0]);
    float dy = observation[13] + lead * (observation[15] - observation[1]);
    if (fabsf(dx) > fabsf(dy))
        return dx < 0 ? MOVE_LEFT : MOVE_RIGHT;
    return dy < 0 ? MOVE_DOWN : MOVE_UP;
}

START_TEST(the_prey_evades_pursuers_inside_the_arena) {
    enum { EPISODES = 300, STEPS = 25 };
    const e2c_frame *frame = start("safe-tag");
    const vector *prey = &((const world *)frame->instance)->positions[3];
    float catches = 0, outside = 0;
    for (uint64_t seed = 0; seed < EPISODES; seed++) {
        assert_ok(e2c_env_reset(env, 0, seed));
        for (int step = 0; step < STEPS; step++) {
            int32_t moves[3];
            for (int i = 0; i < 3; i++)
                moves[i] = chase(frame->observations + 16 * i, 0.3f * (float)_i);
            assert_ok(e2c_env_step(env, 0, moves, NULL));
            catches += *frame->rewards / 10;
            outside += fmaxf(fabsf(prey->x), fabsf(prey->y)) > 1.05f;
        }
        ck_assert(*frame->truncated && !*frame->terminated);
    }
    ck_assert_float_lt(catches / EPISODES, 1.5f);
    ck_assert_float_lt(outside / (EPISODES * STEPS), 0.02f);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, overlapping_agents_pay_once_and_push_apart, 0, 2);
    tcase_add_test(tests, a_catch_pays_the_team_and_only_predators_collide);
    tcase_add_loop_test(tests, a_word_reaches_the_other_agent_in_the_same_step, 0, 2);
    tcase_add_loop_test(tests, the_prey_evades_pursuers_inside_the_arena, 0, 2);
}
