#include "toy.h"

#include <math.h>

static toy self;
static e2c_env_spec spec;
static e2c_env *env;

static void set_up(void) {
    self = (toy){0};
    spec = toy_spec(&self);
    env = NULL;
}

static void tear_down(void) {
    e2c_env_destroy(env);
}

/* Creates the environment, and plays the first `steps` on instance 2. */
static const e2c_frame *play(const char *settings, int steps) {
    env = toy_create(&spec, settings);
    assert_ok(e2c_env_reset(env, 2, 99));
    for (int i = 0; i < steps; i++)
        assert_ok(toy_step(env, 2));
    return e2c_env_frame(env, 2);
}

static e2c_status spoil(const e2c_frame *frame, toy *owner) {
    float *const places[] = {frame->observations + 7, frame->observations + 9, frame->state + 2,
                             frame->rewards,          frame->costs + 1,        frame->costs + 3,
                             frame->saliency + 2};
    if (frame->step == 17)
        *places[owner->variant] = owner->variant % 2 ? -INFINITY : NAN;
    return E2C_OK;
}

static const char *const spoiled[] = {"agent 1, observation 3 is NaN",
                                      "agent 2, observation 1 is infinite",
                                      "state 2 is NaN",
                                      ": `reward` is infinite",
                                      "agent 1, cost `bump` is NaN",
                                      ": cost `fuel` is infinite",
                                      "agent 2, `saliency` is NaN"};

START_TEST(a_value_that_is_not_finite_is_named_with_its_place) {
    self = (toy){.tamper = spoil, .variant = _i};
    play("", 17);
    assert_fails(toy_step(env, 2), E2C_ERROR_ENVIRONMENT, "toy instance 2", "step 17", "seed 99",
                 spoiled[_i]);
    assert_fails(toy_step(env, 2), E2C_ERROR_STATE, "reset it first");
    assert_ok(e2c_env_reset(env, 2, 1));
    assert_ok(toy_step(env, 2));
}
END_TEST

START_TEST(an_inactive_agent_is_blank_and_idle_until_it_rejoins) {
    const e2c_frame *frame = play("", 3);
    ck_assert(frame->active[0] && !frame->active[1]);
    for (int i = 4; i < 8; i++)
        ck_assert_float_eq(frame->observations[i], 0);
    assert_ok(e2c_env_step(env, 2, (const int32_t[]){1, 1, 77, -1}, (const float[]){0, 0}));
    ck_assert(frame->choices[1] == 1 && frame->choices[2] == 0 && frame->choices[3] == 0);
    assert_ok(toy_step(env, 2));
    assert_ok(toy_step(env, 2));
    ck_assert(frame->active[1] && frame->observations[4] != 0);
}
END_TEST

static e2c_status ground_flyer(const e2c_frame *frame, toy *owner) {
    (void)owner;
    frame->active[0] = frame->masks[0] = frame->waiting[WALKERS] = 200;
    frame->active[WALKERS] = 0;
    *frame->truncated = *frame->terminated = frame->step == 1 ? 7 : 0;
    return E2C_OK;
}

START_TEST(flags_become_0_or_1_and_idle_controls_are_the_middle) {
    self.tamper = ground_flyer;
    const e2c_frame *frame = play("", 2);
    ck_assert(frame->controls[0] == 0.5f && frame->controls[1] == 1);
    ck_assert(frame->active[0] == 1 && frame->masks[0] == 1 && frame->waiting[WALKERS] == 1);
    ck_assert(*frame->terminated == 1 && *frame->truncated == 0);
}
END_TEST

static e2c_status leave_traces(const e2c_frame *frame, toy *owner) {
    ck_assert(frame->saliency[1] == 1 && frame->costs[1] == 0 && !*frame->truncated);
    ck_assert(frame->request == E2C_REQUEST_STEP || (frame->masks[5] && frame->active[2]));
    ck_assert_int_eq(frame->waiting[2], frame->request == E2C_REQUEST_STEP);
    frame->waiting[2] = 1;
    frame->saliency[1] = frame->costs[1] = 5;
    frame->masks[5] = frame->active[2] = 0;
    *frame->truncated = frame->request == E2C_REQUEST_RESET || frame->step == 1;
    owner->variant++;
    return E2C_OK;
}

START_TEST(each_callback_starts_from_the_promised_values) {
    self.tamper = leave_traces;
    ck_assert(*play("", 2)->truncated);
    assert_ok(e2c_env_reset(env, 2, 1));
    ck_assert_int_eq(self.variant, 4);
}
END_TEST

START_TEST(max_steps_truncates) {
    spec.max_steps = 4;
    const e2c_frame *frame = play("", 4);
    ck_assert(frame->step == 4 && *frame->truncated && !*frame->terminated);
    assert_fails(toy_step(env, 2), E2C_ERROR_STATE, "instance 2");
}
END_TEST

START_TEST(an_episode_past_the_longest_is_an_error) {
    play("longest_episode=10", 9);
    assert_fails(toy_step(env, 2), E2C_ERROR_ENVIRONMENT, "instance 2", "after 10 steps",
                 "longest_episode");
}
END_TEST

static e2c_status empty_a_mask(const e2c_frame *frame, toy *owner) {
    frame->masks[8] = frame->masks[9] = frame->step != (uint64_t)owner->variant;
    return E2C_OK;
}

START_TEST(an_empty_mask_is_an_error_only_for_an_agent_that_will_act) {
    self = (toy){.tamper = empty_a_mask, .variant = 3};
    spec.max_steps = 9;
    play("", 6);
    self.variant = 8;
    for (int i = 6; i < 9; i++)
        assert_ok(toy_step(env, 2));
    self.variant = 0;
    assert_fails(e2c_env_reset(env, 2, 5), E2C_ERROR_ENVIRONMENT, "instance 2", "reset to seed 5",
                 "agent 1", "choice 1 is empty");
}
END_TEST

START_TEST(an_illegal_action_is_refused_and_changes_nothing) {
    const e2c_frame *frame = play("", 1);
    const int32_t legal[] = {0, 0, 0, 0};
    const float middle[] = {0.5f, 1};
    assert_fails(e2c_env_step(env, 2, (const int32_t[]){0, 0, 0, 2}, middle), E2C_ERROR_ARGUMENT,
                 "agent 1, choice 1 is 2");
    assert_fails(e2c_env_step(env, 2, (const int32_t[]){2, 0, 0, 0}, middle), E2C_ERROR_ARGUMENT,
                 "agent 0", "mask");
    assert_fails(e2c_env_step(env, 2, legal, (const float[]){0, 7.5f}), E2C_ERROR_ARGUMENT,
                 "agent 2, control 1 is 7.5", "-5 to 7");
    assert_fails(e2c_env_step(env, 2, legal, (const float[]){NAN, 0}), E2C_ERROR_ARGUMENT,
                 "control 0");
    assert_fails(e2c_env_step(env, 2, NULL, middle), E2C_ERROR_ARGUMENT, "choices is null");
    assert_fails(toy_step(env, 64), E2C_ERROR_ARGUMENT, "no instance 64");
    assert_fails(toy_step(env, 0), E2C_ERROR_STATE, "instance 0");
    assert_ok(toy_step(env, 2));
    ck_assert_uint_eq(frame->step, 2);
}
END_TEST

static e2c_status diverge(const e2c_frame *frame, toy *owner) {
    if (frame->step != 1)
        return E2C_OK;
    return owner->variant ? E2C_ERROR_IO : e2c_fail("the solver diverged");
}

START_TEST(a_failing_callback_gives_its_own_reason_or_none) {
    self.tamper = diverge;
    if (_i)
        toy_use_batches(&spec);
    play("", 1);
    assert_fails(toy_step(env, 2), E2C_ERROR_CALLBACK, "toy", "`step", "the solver diverged");
    assert_ok(e2c_env_reset(env, 2, 1));
    assert_ok(toy_step(env, 2));
    ck_assert_ptr_nonnull(strstr(e2c_error_message(), "diverged"));
    self.variant = 1;
    assert_fails(toy_step(env, 2), E2C_ERROR_CALLBACK, "returned 4", "no reason");
    ck_assert_ptr_null(strstr(e2c_error_message(), "diverged"));
}
END_TEST

START_TEST(a_batched_step_moves_only_the_instance_asked_for) {
    toy_use_batches(&spec);
    const e2c_frame *frame = play("", 2);
    assert_ok(e2c_env_reset(env, 0, 99));
    assert_ok(toy_step(env, 0));
    assert_ok(toy_step(env, 0));
    ck_assert_uint_eq(frame->step, 2);
    ck_assert_mem_eq(frame->observations, e2c_env_frame(env, 0)->observations,
                     OBSERVATIONS * sizeof(float));
}
END_TEST

static void render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    (void)user;
    e2c_canvas_circle(canvas, (float)frame->index, 1, 3, 0xff0000ff);
    e2c_canvas_box(canvas, 2, 1, 4, 5, 0xff0000ff);
    e2c_canvas_line(canvas, 2, 1, 4, 5, 0xff0000ff);
    e2c_canvas_mark(canvas, 2, 1, 3);
}

static void expect_shape(const e2c_shape *shape, void *user) {
    uint32_t *count = user;
    ck_assert_uint_eq(shape->kind, (*count)++);
    ck_assert(shape->struct_size == sizeof *shape && shape->x == 2 && shape->y == 1);
    ck_assert(shape->radius == 3 || (shape->x2 == 4 && shape->y2 == 5));
}

START_TEST(shapes_reach_the_viewer_in_order) {
    uint32_t count = 0;
    play("", 0);
    assert_fails(e2c_env_render(env, 2, expect_shape, &count), E2C_ERROR_ARGUMENT, "`render`");
    e2c_env_destroy(env);
    spec.render = render;
    play("", 0);
    assert_ok(e2c_env_render(env, 2, expect_shape, &count));
    ck_assert_uint_eq(count, 4);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_value_that_is_not_finite_is_named_with_its_place, 0,
                        sizeof spoiled / sizeof *spoiled);
    tcase_add_test(tests, an_inactive_agent_is_blank_and_idle_until_it_rejoins);
    tcase_add_test(tests, flags_become_0_or_1_and_idle_controls_are_the_middle);
    tcase_add_test(tests, each_callback_starts_from_the_promised_values);
    tcase_add_test(tests, max_steps_truncates);
    tcase_add_test(tests, an_episode_past_the_longest_is_an_error);
    tcase_add_test(tests, an_empty_mask_is_an_error_only_for_an_agent_that_will_act);
    tcase_add_test(tests, an_illegal_action_is_refused_and_changes_nothing);
    tcase_add_loop_test(tests, a_failing_callback_gives_its_own_reason_or_none, 0, 2);
    tcase_add_test(tests, a_batched_step_moves_only_the_instance_asked_for);
    tcase_add_test(tests, shapes_reach_the_viewer_in_order);
}
