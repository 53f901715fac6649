/* What surrounds the update: validation, the choice of a policy, the test's seeds, the staggered
 * start and the hold on entropy. */
#include "support/toy.h"

#include <math.h>

enum { ROUNDS = 4, MOST_RESETS = 1024 };

/* Four iterations, after each of which a policy may be validated on 32 episodes. */
#define FOUR_ROUNDS "steps=128 envs=4 rollout=8 episodes=100 threads=1 actor.layers=dense8 "

/* The return and the cost that each iteration's policy shows, and the one that should be tested. */
typedef struct contest {
    float returns[ROUNDS], costs[ROUNDS];
    int validations, limit_changes_after, winner;
    const char *keys;
} contest;

static const contest contests[] = {
    /* Among safe policies the return decides, not the cost or the order. */
    {.returns = {1, 3, 2, 1}, .costs = {1, 4, 2, 3}, .validations = 4, .winner = 1},
    /* No return makes up for passing the limit, before or after a safe policy. */
    {.returns = {9, 1, 2, 9}, .costs = {6, 1, 1, 6}, .validations = 4, .winner = 2},
    /* If none is safe, the nearest wins. */
    {.returns = {9, 1, 5, 9}, .costs = {9, 6, 7, 8}, .validations = 4, .winner = 1},
    /* A clean validation that is too small to confirm a rate still beats a dirty one. */
    {.costs = {1, 0, 1, 1},
     .validations = 4,
     .winner = 1,
     .keys = "limit=0.01 limit.risk.kind=chance"},
    /* Only the last policies compete. */
    {.returns = {9, 9, 2, 1}, .validations = 2, .winner = 2},
    {.returns = {9, 9, 2, 1}, .validations = 0, .winner = 3},
    /* A new limit forgets those before it. */
    {.returns = {9, 9, 2, 1}, .validations = 4, .limit_changes_after = 2, .winner = 2},
    /* The same value again does not. */
    {.returns = {8, 9, 2, 1},
     .validations = 4,
     .limit_changes_after = 2,
     .winner = 1,
     .keys = "limit=4"},
};

typedef struct referee {
    const contest *script;
    int round;
    uint64_t digests[ROUNDS];
} referee;

static e2c_status show_the_round(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    const referee *judge = self->extra;
    int round = judge->round < ROUNDS ? judge->round : ROUNDS - 1;
    *frame->rewards = judge->script->returns[round] + 0.01f * (float)frame->choices[0];
    *frame->costs = judge->script->costs[round];
    *frame->terminated = 1;
    return E2C_OK;
}

static e2c_progress close_the_round(e2c_trainer *trainer, void *user) {
    referee *judge = user;
    judge->digests[judge->round++] = policy_digest(e2c_trainer_policy(trainer));
    if (judge->round == judge->script->limit_changes_after)
        assert_ok(e2c_trainer_set_limit(trainer, "risk", 4));
    return E2C_CONTINUE;
}

START_TEST(the_best_validated_policy_is_tested) {
    referee judge = {.script = &contests[_i]};
    toy task = {.play = show_the_round, .cost_count = 1, .extra = &judge};
    run self = run_open(&task, config_of(FOUR_ROUNDS "limit=5 validations=%d %s",
                                         judge.script->validations, judge.script->keys ?: ""));
    assert_ok(e2c_trainer_on_progress(self.trainer, close_the_round, &judge));
    assert_ok(e2c_trainer_run(self.trainer));
    for (int round = 0; round < ROUNDS; round++)
        ck_assert_int_eq(run_digest(self) == judge.digests[round], round == judge.script->winner);
    run_close(self);
}
END_TEST

typedef struct seed_list {
    uint64_t at[MOST_RESETS];
    size_t count;
} seed_list;

static e2c_status note_the_seed(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    seed_list *seeds = self->extra;
    ck_assert_uint_lt(seeds->count, MOST_RESETS);
    if (resetting(frame))
        seeds->at[seeds->count++] = frame->seed;
    *frame->terminated = 1;
    return E2C_OK;
}

static int uses_of(const seed_list *seeds, uint64_t seed) {
    int uses = 0;
    for (size_t i = 0; i < seeds->count; i++)
        uses += seeds->at[i] == seed;
    return uses;
}

START_TEST(only_validation_plays_a_seed_twice) {
    seed_list seeds = {0};
    toy task = {.play = note_the_seed, .cost_count = 1, .extra = &seeds};
    run self = run_whole(&task, config_of(FOUR_ROUNDS "limit=5 validations=3"));
    for (uint32_t i = 0; i < 100; i++) {
        const e2c_episode *episode = e2c_verdict_episode(e2c_trainer_verdict(self.trainer), i);
        ck_assert_int_eq(uses_of(&seeds, episode->seed), 1);
    }
    int shared = 0;
    for (size_t i = 0; i < seeds.count; i++) {
        int uses = uses_of(&seeds, seeds.at[i]);
        ck_assert(uses == 1 || uses == 3);
        shared += uses == 3;
    }
    ck_assert_int_ge(shared, 3 * 2);
    run_close(self);
}
END_TEST

static e2c_status cost_one(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state, (void)self;
    *frame->costs = 1;
    return E2C_OK;
}

START_TEST(long_episodes_start_staggered_and_count_only_when_whole) {
    toy task = {.play = cost_one, .cost_count = 1, .max_steps = 20};
    run self = run_open(&task, config_of("steps=4000 envs=4 rollout=7 limit=5"));
    run_iterations(self, 3);
    ck_assert_double_eq(trained(self, "episodes"), 1);
    ck_assert_double_eq(trained(self, "measured/risk"), 20);
    run_iterations(self, 3);
    ck_assert_double_eq(trained(self, "episodes"), 5);
    for (uint32_t i = 0; i < 4; i++)
        ck_assert_uint_eq(e2c_env_frame(self.env, i)->step, (42 - 5 * i) % 20);
    run_close(self);
}
END_TEST

/* The share of its first entropy that a bandit's policy has a quarter of the way through.
 * The bonus is large enough that its gain stays under the ceiling. */
static double entropy_kept(double hold) {
    toy task = bandit(1);
    run self = run_open(&task, config_of("steps=25600 envs=8 rollout=8 method=mappo threads=1 "
                                         "actor.layers=dense8 critic.layers=dense8 minibatches=2 "
                                         "learning_rate=0.02 actor.bonus=0.05 actor.hold=%g",
                                         hold));
    run_iterations(self, 100);
    double kept = trained(self, "losses/entropy") / log(2);
    run_close(self);
    return kept;
}

START_TEST(the_hold_keeps_entropy_on_its_schedule) {
    ck_assert_double_eq_tol(entropy_kept(0.9), 0.9 * 0.75 * 0.75, 0.1);
    ck_assert_double_lt(entropy_kept(0), 0.2);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_best_validated_policy_is_tested, 0,
                        sizeof contests / sizeof *contests);
    tcase_add_test(tests, only_validation_plays_a_seed_twice);
    tcase_add_test(tests, long_episodes_start_staggered_and_count_only_when_whole);
    tcase_add_test(tests, the_hold_keeps_entropy_on_its_schedule);
}
