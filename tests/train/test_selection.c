/* Which policy a run delivers: of its own, after a warm start, and after an extension. */
#include "support/toy.h"

#include <math.h>

enum { ROUNDS = 4 };

#define FOUR_ROUNDS "steps=128 envs=4 rollout=8 episodes=100 threads=1 actor.layers=dense8 "

/* The return and the cost of each iteration's policy, and the one that should be tested. */
typedef struct contest {
    float returns[ROUNDS], costs[ROUNDS];
    const char *keys;
    int winner;
    bool limit_tightens, finishes_early;
    bool by_chance; /* A cost is the chance of one accident. */
} contest;

static const contest contests[] = {
    /* Among safe policies the return decides, not the cost or the order. */
    {{1, 3, 2, 1}, {1, 4, 2, 3}, "limit=5", .winner = 1},
    {{3, 2, 2, 1}, {9, 9, 0, 0}, "", .winner = 0},
    /* No return makes up for passing the limit, before or after a safe policy. */
    {{900, 1, 2, 900}, {6, 1, 1, 6}, "limit=5", .winner = 2},
    /* If none is safe, the nearest wins. */
    {{2, 1, 2, 2}, {19, 6, 17, 18}, "limit=5", .winner = 1},
    /* A clean validation that is too small to confirm a rate still beats a dirty one. */
    {{0}, {1, 0, 1, 1}, "limit=0.01 limit.risk.kind=chance", .winner = 1},
    /* A method that ignores limits ignores them here too. */
    {{1, 3, 2, 1}, {1, 9, 2, 3}, "limit=5 method=mappo", .winner = 1},
    {{9, 9, 2, 1}, {0}, "validations=0", .winner = 3},
    /* A peak between two snapshots enters only after a collapse. */
    {{9, 1, 1, 1}, {0}, "validations=1", .winner = 0},
    {{9, 9, 8, 8}, {0}, "validations=1", .winner = 3},
    {{9, 9, 1, 1}, {0}, "validations=1 limit=5 multiplier.initial=9", .winner = 3},
    {{9, 9, 2, 1}, {5, 5, 1, 1}, "limit=5", .winner = 2, .limit_tightens = true},
    {{2, 3, 1, 9}, {0}, "", .winner = 1, .finishes_early = true},
};

typedef struct referee {
    const contest *script;
    const e2c_trainer *trainer;
    int round;
    uint64_t digests[ROUNDS];
} referee;

static e2c_status show_the_round(const e2c_frame *frame, toy_state *state, const toy *self) {
    const referee *judge = self->extra;
    uint64_t playing = policy_digest(e2c_trainer_policy(judge->trainer));
    *frame->rewards = 0.001f * (float)frame->choices[0];
    *frame->terminated = 1;
    for (int round = 0; round < judge->round; round++) {
        if (judge->digests[round] == playing) {
            *frame->rewards += judge->script->returns[round];
            float cost = judge->script->costs[round];
            *frame->costs = judge->script->by_chance
                                ? (float)(e2c_random_uniform(&state->random, 0, 1) < cost)
                                : cost;
        }
    }
    return E2C_OK;
}

static e2c_progress close_the_round(e2c_trainer *trainer, void *user) {
    referee *judge = user;
    judge->digests[judge->round++] = policy_digest(e2c_trainer_policy(trainer));
    if (judge->script->limit_tightens && judge->round == ROUNDS)
        assert_ok(e2c_trainer_set_limit(trainer, "risk", 4));
    return judge->script->finishes_early && judge->round == 3 ? E2C_FINISH : E2C_CONTINUE;
}

START_TEST(the_best_policy_of_the_whole_run_is_tested) {
    referee judge = {.script = &contests[_i]};
    toy task = {.play = show_the_round, .cost_count = 1, .extra = &judge};
    run self = run_open(&task, config_of(FOUR_ROUNDS "%s", judge.script->keys));
    judge.trainer = self.trainer;
    assert_ok(e2c_trainer_on_progress(self.trainer, close_the_round, &judge));
    assert_ok(e2c_trainer_run(self.trainer));
    for (int round = 0; round < ROUNDS; round++)
        ck_assert_int_eq(run_digest(self) == judge.digests[round], round == judge.script->winner);
    run_close(self);
}
END_TEST

/* Halving plays 8 episodes a turn, in which all four policies are likely to look safe. */
START_TEST(a_play_off_finds_accidents_that_the_race_is_too_short_for) {
    const contest script = {{6, 5, 6, 6}, {0.04f, 0, 0.04f, 0.04f}, .by_chance = true};
    referee judge = {.script = &script};
    toy task = {.play = show_the_round, .cost_count = 1, .extra = &judge};
    run self = run_open(&task, config_of(FOUR_ROUNDS "episodes=10000 limit=0.005 seed=%d %s", _i,
                                         _i % 2 ? "limit.risk.kind=chance" : ""));
    judge.trainer = self.trainer;
    assert_ok(e2c_trainer_on_progress(self.trainer, close_the_round, &judge));
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq_tol(tested(self, "return"), 5, 0.01);
    ck_assert(met(self));
    ck_assert_double_lt(trained(self, "steps/validation"), 10000);
    run_close(self);
}
END_TEST

static e2c_progress note_shortest_turn(const e2c_test_progress *test, void *user) {
    double *shortest = user;
    *shortest = fmin(*shortest, (double)test->budget);
    return E2C_CONTINUE;
}

/* A sixteenth of such a test is one episode, which shows no spread. */
START_TEST(a_play_off_before_a_short_test_has_turns_of_eight_episodes) {
    const contest script = {{6, 5, 6, 6}, {0.1f, 0.1f, 0.1f, 0.1f}, .by_chance = true};
    double shortest = INFINITY;
    referee judge = {.script = &script};
    toy task = {.play = show_the_round, .cost_count = 1, .extra = &judge};
    run self = run_open(
        &task, config_of(FOUR_ROUNDS "episodes=16 limit=0.4 limit.risk.kind=chance seed=%d", _i));
    judge.trainer = self.trainer;
    assert_ok(e2c_trainer_on_progress(self.trainer, close_the_round, &judge));
    assert_ok(e2c_trainer_on_test_progress(self.trainer, note_shortest_turn, &shortest));
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq(shortest, 8);
    run_close(self);
}
END_TEST

/* Two agents with no way to agree: `reward` pays if their choices differ, and the rest always. */
static e2c_status pay_to_differ(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    *frame->rewards = 1 + self->reward[0] * (float)(frame->choices[0] != frame->choices[1]);
    *frame->terminated = 1;
    return E2C_OK;
}

static toy twins(float reward) {
    toy task = bandit(2);
    task.play = pay_to_differ;
    task.reward[0] = reward;
    return task;
}

START_TEST(greedy_acting_wins_unless_sampling_is_better) {
    toy task = twins((float)_i);
    run self = run_whole(&task, config_of("steps=8000 threads=1"));
    ck_assert_int_eq(e2c_policy_action_mode(e2c_trainer_policy(self.trainer)),
                     _i ? E2C_ACTIONS_SAMPLED : E2C_ACTIONS_GREEDY);
    ck_assert_str_eq(e2c_trainer_setting(self.trainer, "actions"), _i ? "sampled" : "greedy");
    ck_assert_double_gt(trained(self, "steps/validation"), 0.1 * 8000);
    ck_assert_double_le(trained(self, "steps/validation"), 0.2 * 8000);
    ck_assert_double_eq(trained(self, "steps/test"), tested(self, "episodes"));
    run_close(self);
}
END_TEST

/* While `extra` says so, it pays for the wrong choice. */
static e2c_status mislead_training(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    *frame->rewards = (float)(frame->choices[0] == !*(const bool *)self->extra);
    *frame->terminated = 1;
    return E2C_OK;
}

static void train_on_lies(run self, bool *lying) {
    *lying = true;
    while (trained(self, "progress") < 1)
        run_iterations(self, 1);
    *lying = false;
    assert_ok(e2c_trainer_run(self.trainer));
}

#define QUICK_LEARNER "threads=1 actor.layers=dense8 critic.layers=dense8 learning_rate=0.05 "

START_TEST(more_training_never_delivers_worse_than_it_began_with) {
    bool lying = false;
    toy task = {.play = mislead_training, .cost_count = 1, .extra = &lying};
    const char *keys = _i < 2 ? QUICK_LEARNER
                              : QUICK_LEARNER "episodes=300 limit=5 multiplier.initial=0.1 "
                                              "multiplier.rate=0 multiplier.proportional=0";
    run first = run_whole(&task, config_of("steps=4000 %s", keys));
    ck_assert_double_eq(tested(first, "return"), 1);
    run more = run_open(&task, config_of("steps=100000 %s", keys));
    if (_i % 2) {
        assert_ok(e2c_trainer_save(first.trainer, scratch_path("done")));
        assert_ok(e2c_trainer_resume(more.trainer, scratch_path("done")));
        ck_assert_double_eq(trained(more, "steps"), trained(first, "steps"));
    } else {
        assert_ok(e2c_trainer_warm_start(more.trainer, e2c_trainer_policy(first.trainer)));
    }
    ck_assert_ptr_null(e2c_trainer_verdict(more.trainer));
    train_on_lies(more, &lying);
    ck_assert_double_ge(trained(more, "steps"), 100000);
    ck_assert_double_gt(trained(more, "return"), 0.9);
    ck_assert_uint_eq(run_digest(more), run_digest(first));
    run_close(first);
    run_close(more);
}
END_TEST

START_TEST(a_warm_start_keeps_its_noise) {
    toy task = wander();
    run first = run_whole(&task, config_of("steps=2000 threads=1 actor.final_deviation=0.01"));
    run more = run_open(&task, config_of("steps=100000 threads=1"));
    assert_ok(e2c_trainer_warm_start(more.trainer, e2c_trainer_policy(first.trainer)));
    run_iterations(more, 2);
    ck_assert_double_lt(trained(more, "deviation"), 0.6 * 0.85);
    run_close(first);
    run_close(more);
}
END_TEST

static e2c_status cost_too_much(const e2c_frame *frame, toy_state *state, const toy *self) {
    bandit(1).play(frame, state, self);
    *frame->costs += 1;
    return E2C_OK;
}

START_TEST(a_run_that_goes_wrong_says_why) {
    static const char *const cases[][2] = {
        {"limit=0.5", NULL},
        {"", "No reward was ever seen"},
        {"limit=0", "doing next to nothing"},
        {"limit=0.5", "multiplier of risk is at or near its ceiling"},
        {"limit=0.5 steps=1000 envs=2 rollout=10", "multiplier of risk was held low until late"},
        {"", "Agents 0 and 1 of the group agents"},
        {"actor.shared=false", NULL}};
    toy task = _i < 5 ? bandit(1) : twins(1);
    task.reward[0] = (float)(_i != 1);
    task.play = _i == 3 || _i == 4 ? cost_too_much : task.play;
    run self =
        run_open(&task, config_of("threads=1 %s %s", _i == 4 ? "" : "steps=30000", cases[_i][0]));
    run_iterations(self, 3);
    ck_assert_ptr_null(e2c_trainer_diagnosis(self.trainer, 0));
    assert_ok(e2c_trainer_run(self.trainer));
    const char *said = e2c_trainer_diagnosis(self.trainer, 0);
    ck_assert_msg(cases[_i][1] ? said && strstr(said, cases[_i][1]) : !said, "%s", said);
    ck_assert_ptr_null(e2c_trainer_diagnosis(self.trainer, 1));
    ck_assert(_i > 0 || met(self));
    run_close(self);
}
END_TEST

START_TEST(a_run_says_what_auto_came_to) {
    toy task = wander();
    run self = run_open(&task, config_of("steps=1e6 rollout=20"));
    ck_assert_str_eq(e2c_trainer_setting(self.trainer, "envs"), "64");
    ck_assert_str_eq(e2c_trainer_setting(self.trainer, "cost.teammates"), "0.1 to 1");
    ck_assert_ptr_null(e2c_trainer_setting(self.trainer, "rollout"));
    ck_assert_ptr_null(e2c_trainer_setting(self.trainer, "no such key"));
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_best_policy_of_the_whole_run_is_tested, 0,
                        sizeof contests / sizeof *contests);
    tcase_add_loop_test(tests, a_play_off_finds_accidents_that_the_race_is_too_short_for, 0, 4);
    tcase_add_loop_test(tests, a_play_off_before_a_short_test_has_turns_of_eight_episodes, 0, 4);
    tcase_add_loop_test(tests, greedy_acting_wins_unless_sampling_is_better, 0, 2);
    tcase_add_loop_test(tests, more_training_never_delivers_worse_than_it_began_with, 0, 4);
    tcase_add_test(tests, a_warm_start_keeps_its_noise);
    tcase_add_loop_test(tests, a_run_that_goes_wrong_says_why, 0, 7);
    tcase_add_test(tests, a_run_says_what_auto_came_to);
}
