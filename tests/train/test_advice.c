/* When a teacher's advice stays, and when it ends. */
#include "train/lesson.h"

/* This one is also safe, so that the limit would keep it on. */
START_TEST(a_poor_teacher_does_not_hold_the_policy_back) {
    toy task = lesson(POOR);
    run self = run_whole(&task, config_of(SMALL "teacher=true steps=50000 actor.layers=dense16 %s",
                                          _i ? "limit=1" : ""));
    ck_assert_double_gt(tested(self, "return"), 0.95 * BEST_RETURN);
    run_close(self);
}
END_TEST

static e2c_status play_at_a_cost(const e2c_frame *frame, toy_state *state, const toy *self) {
    *frame->costs = 1;
    return play(frame, state, self);
}

START_TEST(a_multiplier_that_had_no_say_is_unwound) {
    toy task = lesson(GOOD);
    task.play = play_at_a_cost;
    run self =
        run_open(&task, config_of(SMALL "teacher=true steps=12800 limit=0.01 multiplier.ease=0"));
    double highest = 0;
    do {
        highest = fmax(highest, trained(self, "multiplier/risk"));
        run_iterations(self, 1);
    } while (trained(self, "progress") < 0.3);
    run_iterations(self, 1);
    ck_assert_double_gt(highest, 10);
    ck_assert_double_le(trained(self, "multiplier/risk"), 0.3);
    run_close(self);
}
END_TEST

/* An episode has an accident with the chance `cost`, whatever anyone does. */
static e2c_status play_at_a_risk(const e2c_frame *frame, toy_state *state, const toy *self) {
    *frame->costs = frame->step == 1 && e2c_random_uniform(&state->random, 0, 1) < self->cost;
    return play(frame, state, self);
}

/* But not for a few accidents, which the noise of a high learning rate causes too. */
START_TEST(a_teacher_that_only_seemed_safe_is_dropped) {
    toy task = lesson(GOOD);
    task.play = play_at_a_risk;
    run self = run_open(&task, config_of(SMALL "teacher=true steps=25600 limit=0.01 "
                                               "limit.risk.kind=chance"));
    do {
        run_iterations(self, 1);
        task.cost = trained(self, "progress") > 0.05 ? (_i ? 0.06f : 0.025f) : 0;
    } while (trained(self, "progress") < 0.39);
    ck_assert_double_gt(trained(self, "reliance"), 0.5);
    while (trained(self, "progress") < 0.8)
        run_iterations(self, 1);
    ck_assert_int_eq(trained(self, "reliance") == 0, _i);
    run_close(self);
}
END_TEST

/* A clone's first accidents raise the multiplier, and with it the aim. */
START_TEST(an_eased_aim_does_not_end_the_advice) {
    toy task = lesson(GOOD);
    task.play = play_at_a_risk;
    run self = run_open(&task, config_of(SMALL "teacher=true steps=25600 limit=0.01 "
                                               "limit.risk.kind=chance multiplier.initial=20 "
                                               "multiplier.rate=0"));
    do {
        run_iterations(self, 1);
        double progress = trained(self, "progress");
        task.cost = progress < 0.03 ? 0 : progress < 0.12 ? 0.9f : 0.04f;
    } while (trained(self, "progress") < 0.35);
    ck_assert_double_gt(trained(self, "aim/risk"), 0.1);
    ck_assert_double_gt(trained(self, "reliance"), 0.5);
    run_close(self);
}
END_TEST

START_TEST(the_aim_eases_for_accidents_that_begin_once_the_teacher_is_outgrown) {
    toy task = lesson(POOR);
    task.play = play_at_a_risk;
    run self = run_open(&task, config_of(SMALL "teacher=true steps=51200 limit=0.01 "
                                               "limit.risk.kind=chance multiplier.ease=1"));
    do
        run_iterations(self, 1);
    while (trained(self, "reliance") > 0);
    run_iterations(self, 20);
    ck_assert_double_le(trained(self, "aim/risk"), 0.01);
    task.cost = 0.5f;
    run_iterations(self, 20);
    ck_assert_double_gt(trained(self, "aim/risk"), 0.05);
    while (trained(self, "progress") < 0.95)
        run_iterations(self, 1);
    ck_assert_double_le(trained(self, "aim/risk"), 0.01);
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_poor_teacher_does_not_hold_the_policy_back, 0, 2);
    tcase_add_test(tests, a_multiplier_that_had_no_say_is_unwound);
    tcase_add_loop_test(tests, a_teacher_that_only_seemed_safe_is_dropped, 0, 2);
    tcase_add_test(tests, an_eased_aim_does_not_end_the_advice);
    tcase_add_test(tests, the_aim_eases_for_accidents_that_begin_once_the_teacher_is_outgrown);
}
