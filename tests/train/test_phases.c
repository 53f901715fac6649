/* What surrounds the update: the seeds of each phase, long episodes and the trust region. */
#include "support/toy.h"

#include <math.h>

enum { MOST_RESETS = 1024 };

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
    run self = run_whole(
        &task,
        config_of("steps=128 envs=4 rollout=8 episodes=100 threads=1 limit=5 validations=2"));
    for (uint32_t i = 0; i < 100; i++) {
        const e2c_episode *episode = e2c_verdict_episode(e2c_trainer_verdict(self.trainer), i);
        ck_assert_int_eq(uses_of(&seeds, episode->seed), 1);
    }
    /* What follows the test is its search for state that outlives a reset. */
    while (seeds.at[seeds.count - 1] !=
           e2c_verdict_episode(e2c_trainer_verdict(self.trainer), 99)->seed)
        seeds.count--;
    int shared = 0;
    for (size_t i = 0; i < seeds.count; i++) {
        int uses = uses_of(&seeds, seeds.at[i]);
        ck_assert(uses <= 4);
        shared += uses == 4; /* Two snapshots, each acting in two ways. */
    }
    ck_assert_int_eq(shared, 4 * 8);
    run_close(self);
}
END_TEST

static e2c_status cost_one(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state, (void)self;
    *frame->costs = 1;
    return E2C_OK;
}

START_TEST(episodes_outlast_a_rollout_and_count_when_whole) {
    toy task = {.play = cost_one, .cost_count = 1, .max_steps = 20};
    run self = run_open(&task, config_of("steps=4000 envs=4 rollout=7 limit=5"));
    run_iterations(self, 2);
    ck_assert_double_nan(trained(self, "measured/risk"));
    run_iterations(self, 1);
    ck_assert_double_eq(trained(self, "episodes"), 4);
    ck_assert_double_eq(trained(self, "measured/risk"), 20);
    run_close(self);
}
END_TEST

START_TEST(no_update_leaves_the_trust_region) {
    static const char *const keys[] = {
        "learning_rate=1", "actor.deviation=0.001 actor.final_deviation=0.001",
        "multiplier.initial=1000 multiplier.max=1000 cost.clipped=false epochs=20",
        "learning_rate=0.3 actor.layers=gru8 actor.shared=false"};
    toy task = wander();
    run self = run_open(&task, config_of("steps=2560 envs=8 rollout=16 limit=1 threads=1 "
                                         "trust_region=0.01 %s",
                                         keys[_i]));
    double largest = 0;
    for (int iteration = 0; iteration < 20; iteration++) {
        run_iterations(self, 1);
        ck_assert_double_le(trained(self, "kl"), 0.01 * (1 - iteration / 20.0) + 1e-9);
        largest = fmax(largest, trained(self, "kl"));
    }
    ck_assert_double_gt(largest, 0.002);
    ck_assert_double_lt(trained(self, "actor_learning_rate"), trained(self, "learning_rate"));
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, only_validation_plays_a_seed_twice);
    tcase_add_test(tests, episodes_outlast_a_rollout_and_count_when_whole);
    tcase_add_loop_test(tests, no_update_leaves_the_trust_region, 0, 4);
}
