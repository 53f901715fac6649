#include "toy.h"

#include <math.h>
#include <unistd.h>

static toy self;
static e2c_env_spec spec;

static void set_up(void) {
    self = (toy){0};
    spec = toy_spec(&self);
}

static e2c_check *run_check(const char *settings) {
    e2c_env *env = toy_create(&spec, settings);
    e2c_check *check;
    assert_ok(e2c_check_create(&check, env, NULL));
    e2c_env_destroy(env);
    return check;
}

/* The check finds one fault, and its sentence holds both texts. */
static void assert_fault(const char *settings, const char *text, const char *detail) {
    e2c_check *check = run_check(settings);
    const char *fault = e2c_check_fault(check, 0), *next = e2c_check_fault(check, 1);
    ck_assert_msg(fault, "no fault, where \"%s\" was expected", text);
    ck_assert_msg(strstr(fault, text) && strstr(fault, detail), "\"%s\" lacks \"%s\" or \"%s\"",
                  fault, text, detail);
    ck_assert_msg(!next, "a second fault: %s", next);
    e2c_check_destroy(check);
}

START_TEST(a_sound_environment_is_clean_and_measured) {
    spec.max_steps = 10;
    spec.max_instances = _i == 3;
    if (_i == 1)
        toy_use_batches(&spec);
    if (_i == 2)
        toy_use_heap(&spec);
    e2c_check *check = run_check("");
    ck_assert_msg(!e2c_check_fault(check, 0), "%s", e2c_check_fault(check, 0));
    const e2c_metrics *metrics = e2c_check_metrics(check);
    double episodes = metric_of(metrics, "episodes");
    ck_assert(episodes >= 1 && metric_of(metrics, "steps_per_second") > 0);
    ck_assert_double_eq(metric_of(metrics, "episode_length"), 10);
    ck_assert_double_eq(metric_of(metrics, "return"), 20);
    ck_assert_double_eq(metric_of(metrics, "cost/bump"), 10);
    ck_assert_double_eq_tol(metric_of(metrics, "cost/fuel"), 5, 4 / sqrt(episodes));
    e2c_check_destroy(check);
}
END_TEST

/* The toy's own step, but one value keeps what it held before. */
static e2c_status skip_a_value(const e2c_frame *frame, void *user) {
    void *const places[] = {frame->observations + 9, frame->state + 1, frame->keys + 2};
    size_t size = self.variant == 2 ? sizeof(uint64_t) : sizeof(float);
    uint64_t before;
    memcpy(&before, places[self.variant], size);
    e2c_status status = toy_spec(user).step(frame, user);
    if (*frame->terminated)
        memcpy(places[self.variant], &before, size);
    return status;
}

START_TEST(an_unwritten_value_is_found_even_in_the_last_step) {
    static const char *const places[] = {"agent 2, observation 1", "state 1", "agent 2, key"};
    self.variant = _i;
    spec.step = skip_a_value;
    assert_fault("", "unwritten", places[_i]);
}
END_TEST

static const char *const outputs[] = {"`instance`",  "`observations`", "`state`",    "`keys`",
                                      "`rewards`",   "`costs`",        "`saliency`", "`terminated`",
                                      "`truncated`", "`active`",       "`masks`",    "`waiting`"};
enum { OUTPUTS = sizeof outputs / sizeof *outputs };

static e2c_status overrun(const e2c_frame *frame, toy *owner) {
    void *const ends[OUTPUTS] = {(toy_state *)frame->instance + 1,
                                 frame->observations + OBSERVATIONS,
                                 frame->state + STATE_SIZE,
                                 frame->keys + AGENTS,
                                 frame->rewards + 1,
                                 frame->costs + COSTS,
                                 frame->saliency + AGENTS,
                                 frame->terminated + 1,
                                 frame->truncated + 1,
                                 frame->active + AGENTS,
                                 frame->masks + MASKS,
                                 frame->waiting + AGENTS};
    if (frame->step == 7)
        *(uint8_t *)ends[owner->variant] = 0;
    return E2C_OK;
}

START_TEST(an_overrun_of_any_buffer_is_found) {
    self = (toy){.tamper = overrun, .variant = _i};
    assert_fault("envs=1", outputs[_i], "overruns");
    assert_fault("", outputs[_i], _i ? "into instance 1" : "overruns");
    toy_use_batches(&spec);
    assert_fault("", outputs[_i], "overruns");
}
END_TEST

static e2c_status stray(const e2c_frame *frame, toy *owner) {
    if (owner->variant == 0) /* As though the frame's arrays began at instance 0. */
        frame->state[frame->index * STATE_SIZE] = 1;
    else if (owner->variant == 1)
        frame->observations[-1] = 0;
    else if (owner->variant == 2)
        *(float *)frame->controls += 1;
    else /* Over the next instance's pointer, which `close` must still find whole. */
        memset((char *)frame->instance + 64, 0xff, 8);
    return E2C_OK;
}

START_TEST(a_stray_write_is_found_and_undone) {
    static const char *const texts[][2] = {{"`state`", "into instance 2"},
                                           {"`observations`", "byte -4"},
                                           {"`controls`", "only read"},
                                           {"`instance`", "into instance 1"}};
    self = (toy){.tamper = stray, .variant = _i};
    toy_use_heap(&spec);
    assert_fault("", texts[_i][0], texts[_i][1]);
}
END_TEST

START_TEST(an_array_used_without_its_flag_is_found) {
    spec.flags &= ~(uint32_t)(_i ? E2C_ENV_KEYS : E2C_ENV_MASKS);
    assert_fault("", "flags lack", _i ? "E2C_ENV_KEYS" : "E2C_ENV_MASKS");
}
END_TEST

START_TEST(a_forgotten_instance_size_is_found) {
    toy_use_heap(&spec);
    spec.instance_size = 0;
    assert_fault("envs=1", "overruns `instance`", "0 bytes");
}
END_TEST

static e2c_status misbehave(const e2c_frame *frame, toy *owner) {
    if (owner->variant == 0 && frame->seed % 25 == 0)
        frame->observations[2] = NAN;
    if (owner->variant == 1 && frame->step == 11)
        frame->masks[3] = frame->masks[4] = 0;
    if (owner->variant == 2)
        *frame->terminated = 0;
    if (owner->variant == 3 && frame->seed % 5 == 0)
        *frame->terminated = 0;
    return owner->variant == 4 && frame->step == 2 ? e2c_fail("jammed") : E2C_OK;
}

START_TEST(what_would_stop_training_is_a_fault) {
    static const char *const texts[][2] = {{"agent 0, observation 2", "NaN"},
                                           {"agent 0", "choice 1 is empty"},
                                           {"has not ended", "5000 steps"},
                                           {"has not ended", "5000 steps"},
                                           {"`step` failed", "jammed"}};
    self = (toy){.tamper = misbehave, .variant = _i};
    assert_fault("longest_episode=5000", texts[_i][0], texts[_i][1]);
}
END_TEST

static e2c_status leak_state(const e2c_frame *frame, toy *owner) {
    static float episodes, shared, outside[64];
    bool reset = frame->request == E2C_REQUEST_RESET;
    episodes += (float)reset;
    shared = reset ? (float)(frame->seed % 1000) : shared;
    outside[frame->index] = reset ? (float)(frame->seed % 1000) : outside[frame->index];
    const float leaks[] = {episodes, (float)frame->index, shared, outside[frame->index]};
    frame->observations[0] = leaks[owner->variant];
    return E2C_OK;
}

START_TEST(state_outside_the_instance_is_found) {
    static const char *const causes[] = {"a seed does not repeat;", "on another instance",
                                         "instances share state", "E2C_ENV_PLAIN_DATA"};
    self = (toy){.tamper = leak_state, .variant = _i};
    assert_fault("", causes[_i], "`observations` differs");
    toy_use_batches(&spec);
    assert_fault("", causes[_i], "`observations` differs");
}
END_TEST

START_TEST(state_behind_a_pointer_in_plain_data_is_found) {
    toy_use_heap(&spec);
    spec.save = NULL;
    spec.load = NULL;
    spec.save_size = 0;
    spec.flags |= E2C_ENV_PLAIN_DATA;
    assert_fault("", "E2C_ENV_PLAIN_DATA", "outside `instance`");
}
END_TEST

static e2c_status load_all_but_places(const e2c_frame *frame, const void *bytes, void *user) {
    toy_state *state = toy_state_of(frame, user);
    state->stream = ((const toy_state *)bytes)->stream;
    state->length = ((const toy_state *)bytes)->length;
    return E2C_OK;
}

START_TEST(a_lossy_load_is_found) {
    toy_use_heap(&spec);
    spec.load = load_all_but_places;
    assert_fault("", "`save` and `load` lose", "differs");
}
END_TEST

START_TEST(a_save_past_its_size_is_found) {
    toy_use_heap(&spec);
    spec.save_size = 8;
    assert_fault("", "`save` overruns", "8 bytes");
}
END_TEST

static e2c_status dawdle(const e2c_frame *frame, toy *owner) {
    (void)frame;
    owner->variant++;
    usleep(10000);
    return E2C_OK;
}

START_TEST(a_slow_environment_is_asked_for_few_steps) {
    self.tamper = dawdle;
    spec.max_steps = 5;
    e2c_check *check = run_check("");
    ck_assert_ptr_null(e2c_check_fault(check, 0));
    ck_assert_int_lt(self.variant, 300);
    e2c_check_destroy(check);
}
END_TEST

START_TEST(an_environment_can_be_checked_twice_and_then_used) {
    e2c_env *env = toy_create(&spec, "envs=2");
    e2c_check *check;
    for (int i = 0; i < 2; i++) {
        assert_ok(e2c_check_create(&check, env, NULL));
        ck_assert_ptr_null(e2c_check_fault(check, 0));
        e2c_check_destroy(check);
    }
    assert_fails(toy_step(env, 0), E2C_ERROR_STATE, "reset it first");
    assert_ok(e2c_env_reset(env, 0, 1));
    assert_ok(toy_step(env, 0));
    assert_fails(e2c_check_create(&check, NULL, NULL), E2C_ERROR_ARGUMENT, "env is null");
    e2c_env_destroy(env);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, a_sound_environment_is_clean_and_measured, 0, 4);
    tcase_add_loop_test(tests, an_unwritten_value_is_found_even_in_the_last_step, 0, 3);
    tcase_add_loop_test(tests, an_overrun_of_any_buffer_is_found, 0, OUTPUTS);
    tcase_add_loop_test(tests, a_stray_write_is_found_and_undone, 0, 4);
    tcase_add_loop_test(tests, an_array_used_without_its_flag_is_found, 0, 2);
    tcase_add_test(tests, a_forgotten_instance_size_is_found);
    tcase_add_loop_test(tests, what_would_stop_training_is_a_fault, 0, 5);
    tcase_add_loop_test(tests, state_outside_the_instance_is_found, 0, 4);
    tcase_add_test(tests, state_behind_a_pointer_in_plain_data_is_found);
    tcase_add_test(tests, a_lossy_load_is_found);
    tcase_add_test(tests, a_save_past_its_size_is_found);
    tcase_add_test(tests, a_slow_environment_is_asked_for_few_steps);
    tcase_add_test(tests, an_environment_can_be_checked_twice_and_then_used);
}
