/* Starting from a controller: the environment's own, or a recording. */
#include "policy/policy.h"
#include "train/lesson.h"

enum { RECORDED = 400 };

static const char *const networks[] = {
    "actor.layers=dense16", "actor.layers=dense16 actor.shared=false", "actor.layers=gru16"};

START_TEST(a_good_teacher_is_matched_early_and_there_is_no_dip) {
    toy task = lesson(GOOD);
    task.cost = _i == 2;
    run self = run_open(&task, config_of(SMALL "teacher=true steps=25600 %s", networks[_i]));
    run_iterations(self, 1);
    ck_assert_double_eq_tol(trained(self, "return"), BEST_RETURN, 1e-4);
    run_iterations(self, 29);
    ck_assert_double_eq(trained(self, "reliance"), 1);
    for (int i = 0; i < 16; i++) {
        ck_assert_double_gt(trained(self, "return"), 0.9 * BEST_RETURN);
        run_iterations(self, 10);
    }
    ck_assert_double_eq(trained(self, "reliance"), 0);
    ck_assert_uint_eq(e2c_env_frame(self.env, 0)->teach, 0);
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_gt(tested(self, "return"), 0.97 * BEST_RETURN);
    run_close(self);
}
END_TEST

static e2c_status play_blind(const e2c_frame *frame, toy_state *state, const toy *self) {
    e2c_status status = play(frame, state, self);
    for (int i = 0; i < AGENTS; i++)
        frame->observations[i] = 0;
    return status;
}

/* A weight on an input that is always 0 has no gradient. */
START_TEST(weights_decay_only_in_imitation) {
    toy task = lesson(GOOD);
    task.play = play_blind;
    run self = run_open(&task, config_of(SMALL "steps=25600 optimiser=adam learning_rate=0.01 "
                                               "epochs=4 minibatches=4 teacher=%s",
                                         _i ? "true" : "false"));
    const float *weight = net_parameters(e2c_trainer_policy(self.trainer)->actors[0].net);
    double first = *weight;
    run_iterations(self, 1);
    enum { OPTIMISER_STEPS = (4 + 2) * 4 };
    ck_assert_double_eq_tol(*weight / first, _i ? exp(-0.05 * 0.01 * OPTIMISER_STEPS) : 1, 1e-6);
    run_close(self);
}
END_TEST

START_TEST(an_illegal_action_of_the_teacher_is_named) {
    static const char *const causes[] = {[NOT_FINITE] = "agent 2, control 0 is inf",
                                         [OUT_OF_BOUNDS] = "is 31, not from 10 to 30",
                                         [MASKED] = "which its mask forbids",
                                         [SILENT] = "agent 0, choice 0 is -1"};
    toy task = lesson(_i);
    run self = run_open(&task, config_of(SMALL "teacher=true steps=256"));
    assert_fails(e2c_trainer_run(self.trainer), E2C_ERROR_ENVIRONMENT, "instance 0",
                 "teacher's action", causes[_i]);
    e2c_check *check;
    assert_ok(e2c_check_create(&check, self.env, self.config));
    ck_assert_ptr_nonnull(strstr(e2c_check_fault(check, 0), causes[_i]));
    e2c_check_destroy(check);
    run_close(self);
    run_close(run_whole(&task, config_of(SMALL "steps=256")));
}
END_TEST

START_TEST(a_teacher_must_be_offered) {
    toy task = wander();
    e2c_config *config = config_of("teacher=true");
    e2c_env *env = toy_create(&task, config);
    e2c_trainer *trainer;
    e2c_evaluator *test;
    assert_fails(e2c_trainer_create(&trainer, env, config), E2C_ERROR_ARGUMENT, "teacher=true",
                 "E2C_ENV_TEACHER");
    assert_ok(e2c_config_assign(config, "actions=teacher"));
    assert_fails(e2c_evaluator_create(&test, NULL, env, config), E2C_ERROR_ARGUMENT,
                 "E2C_ENV_TEACHER");
    assert_fails(e2c_trainer_create(&trainer, env, config), E2C_ERROR_ARGUMENT, "evaluation");
    e2c_env_destroy(env);
    e2c_config_destroy(config);
}
END_TEST

static e2c_status add_reward(const e2c_frame *frame, void *sum) {
    *(double *)sum += *frame->rewards;
    return E2C_OK;
}

START_TEST(the_teacher_itself_is_tested_and_replayed) {
    toy task = lesson(GOOD);
    run self = run_open(&task, config_of(SMALL "limit=1"));
    const e2c_policy *policy = e2c_trainer_policy(self.trainer);
    assert_ok(e2c_config_assign(self.config, "actions=teacher"));
    e2c_evaluator *test;
    assert_ok(e2c_evaluator_create(&test, _i ? policy : NULL, self.env, self.config));
    assert_ok(e2c_evaluator_run(test));
    const e2c_verdict *verdict = e2c_evaluator_verdict(test);
    ck_assert_double_eq_tol(metric_of(e2c_verdict_metrics(verdict), "return"), BEST_RETURN, 1e-4);
    ck_assert_ptr_nonnull(strstr(e2c_verdict_text(verdict), "with the teacher's actions"));
    assert_fails(e2c_policy_add_verdict((e2c_policy *)policy, verdict, self.env, self.config, NULL),
                 E2C_ERROR_ARGUMENT, "teacher");
    double sum = 0;
    assert_ok(e2c_replay(policy, self.env, 7, E2C_ACTIONS_TEACHER, add_reward, &sum));
    ck_assert_double_eq_tol(sum, BEST_RETURN, 1e-4);
    e2c_evaluator_destroy(test);
    run_close(self);
}
END_TEST

typedef struct tape {
    float observations[RECORDED][AGENTS], controls[RECORDED];
    int32_t choices[RECORDED][2];
    uint8_t starts[RECORDED], active[RECORDED][AGENTS], waiting[RECORDED][AGENTS],
        masks[RECORDED][6];
} tape;

static e2c_recording record(tape *to, e2c_env *env) {
    const e2c_frame *frame = e2c_env_frame(env, 0);
    for (int i = 0; i < RECORDED; i++) {
        if ((to->starts[i] = i % STEPS == 0))
            assert_ok(e2c_env_reset(env, 0, (uint64_t)i));
        memcpy(to->observations[i], frame->observations, sizeof *to->observations);
        memcpy(to->choices[i], frame->teacher_choices, sizeof *to->choices);
        memcpy(to->active[i], frame->active, sizeof *to->active);
        memcpy(to->waiting[i], frame->waiting, sizeof *to->waiting);
        memcpy(to->masks[i], frame->masks, sizeof *to->masks);
        to->controls[i] = *frame->teacher_controls;
        assert_ok(e2c_env_step(env, 0, frame->teacher_choices, frame->teacher_controls));
    }
    return (e2c_recording){sizeof(e2c_recording), RECORDED,     *to->observations,
                           *to->choices,          to->controls, to->starts,
                           *to->active,           *to->waiting, .masks = *to->masks};
}

START_TEST(a_recording_is_cloned_before_the_first_step) {
    toy task = lesson(GOOD);
    task.cost = _i == 2;
    run self = run_open(&task, config_of(SMALL "steps=6400 %s", networks[_i]));
    tape data;
    e2c_recording recording = record(&data, self.env);
    assert_ok(e2c_trainer_imitate(self.trainer, &recording));
    for (int i = 0; i < 49; i++) {
        run_iterations(self, 1);
        ck_assert_double_gt(trained(self, "return"), 0.88 * BEST_RETURN);
    }
    assert_fails(e2c_trainer_imitate(self.trainer, &recording), E2C_ERROR_STATE, "first step");
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_gt(tested(self, "return"), 0.96 * BEST_RETURN);
    run_close(self);
}
END_TEST

START_TEST(a_poor_recording_does_not_hold_the_policy_back) {
    toy task = lesson(POOR);
    run self = run_open(&task, config_of(SMALL "steps=80000 actor.layers=dense16"));
    tape data;
    e2c_recording recording = record(&data, self.env);
    assert_ok(e2c_trainer_imitate(self.trainer, &recording));
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_gt(tested(self, "return"), 0.95 * BEST_RETURN);
    run_close(self);
}
END_TEST

START_TEST(a_bad_recording_is_refused_and_changes_nothing) {
    toy task = lesson(GOOD);
    run self = run_open(&task, config_of(SMALL "steps=256"));
    tape data;
    e2c_recording recording = record(&data, self.env);
    data.choices[9][1] = 2;
    assert_fails(e2c_trainer_imitate(self.trainer, &recording), E2C_ERROR_ARGUMENT,
                 "step 9 of the recording", "agent 1, choice 0", "mask");
    data.observations[5][2] = NAN;
    assert_fails(e2c_trainer_imitate(self.trainer, &recording), E2C_ERROR_ARGUMENT, "step 5",
                 "agent 2, observation 0");
    recording.controls = NULL;
    assert_fails(e2c_trainer_imitate(self.trainer, &recording), E2C_ERROR_ARGUMENT, "`controls`");
    assert_ok(e2c_trainer_run(self.trainer));
    run plain = run_whole(&task, config_of(SMALL "steps=256"));
    ck_assert_uint_eq(run_digest(self), run_digest(plain));
    run_close(plain);
    run_close(self);
}
END_TEST

static run open_taught(const toy *task, bool recorded, int threads) {
    run self =
        run_open(task, config_of(SMALL "steps=5120 limit=1 actor.layers=gru8 teacher=%d threads=%d",
                                 !recorded, threads));
    tape data;
    e2c_recording recording = record(&data, self.env);
    if (recorded)
        assert_ok(e2c_trainer_imitate(self.trainer, &recording));
    return self;
}

static void serve_to_the_end(run self) {
    const e2c_env_spec *spec = e2c_env_describe(self.env);
    const e2c_frame *frame;
    for (int running = 1; running;) {
        assert_ok(e2c_trainer_advance(&running, self.trainer));
        for (uint32_t i = 0; (frame = e2c_env_frame(self.env, i)); i++)
            if (frame->request != E2C_REQUEST_NONE)
                assert_ok((resetting(frame) ? spec->reset : spec->step)(frame, spec->user));
    }
}

START_TEST(threads_a_resume_and_a_hosts_loop_change_no_bit) {
    static const uint32_t stops[] = {1, 3, 9, 20};
    toy task = lesson(POOR);
    bool recorded = _i == 0;
    run whole = open_taught(&task, recorded, 1), first = open_taught(&task, recorded, 3);
    assert_ok(e2c_trainer_run(whole.trainer));
    run_iterations(first, stops[_i]);
    const char *path = scratch_path("checkpoint");
    assert_ok(e2c_trainer_save(first.trainer, path));
    e2c_config *config;
    assert_ok(e2c_config_copy(&config, first.config));
    run second = run_open(&task, config);
    assert_ok(e2c_trainer_resume(second.trainer, path));
    serve_to_the_end(second);
    ck_assert_uint_eq(run_digest(second), run_digest(whole));
    run_close(whole);
    run_close(first);
    run_close(second);
}
END_TEST

START_TEST(extending_a_run_does_not_bring_the_teacher_back) {
    toy task = lesson(GOOD);
    run first = run_whole(&task, config_of(SMALL "teacher=true steps=1280 limit=1"));
    const char *path = scratch_path("checkpoint");
    assert_ok(e2c_trainer_save(first.trainer, path));
    run longer = run_open(&task, config_of(SMALL "teacher=true steps=128000 limit=1"));
    assert_ok(e2c_trainer_resume(longer.trainer, path));
    run_iterations(longer, 1);
    ck_assert_double_eq(trained(longer, "reliance"), 0);
    run_close(first);
    run_close(longer);
}
END_TEST

/* Choice 1 is the teacher's, and loses less. A cost early in the run wakes the multiplier. */
static e2c_status lose_little(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)self;
    *frame->teacher_choices = 1;
    *frame->rewards = e2c_random_uniform(&state->random, -0.1f, 0.1f) - (*frame->choices ? 1 : 5);
    *frame->costs = (float)frame->teach;
    return E2C_OK;
}

START_TEST(matching_the_teacher_is_not_taken_for_doing_nothing) {
    toy task = {.play = lose_little, .cost_count = 1, .max_steps = 1, .flags = E2C_ENV_TEACHER};
    run self = run_whole(&task, config_of(SMALL "teacher=true steps=6400 limit=0.5 episodes=200 "
                                                "actions=greedy seed=%d",
                                          _i));
    const char *said = e2c_trainer_diagnosis(self.trainer, 0);
    ck_assert(met(self) && tested(self, "return") > -1.1);
    ck_assert_msg(!said, "%s", said);
    run_close(self);
}
END_TEST

/* The teacher, and the reward, go by the largest of up to three entities. */
static e2c_status pick_largest(const e2c_frame *frame, void *user) {
    (void)user;
    uint64_t stream = frame->seed;
    float largest = -1;
    *frame->entity_counts = 1 + e2c_random_below(&stream, 3);
    for (uint32_t i = 0; i < *frame->entity_counts; i++)
        largest = fmaxf(largest, frame->entities[i] = e2c_random_uniform(&stream, -1, 1));
    *frame->teacher_controls = largest;
    *frame->rewards = -fabsf(*frame->controls - largest);
    return E2C_OK;
}

START_TEST(lists_of_entities_are_imitated_too) {
    e2c_group group = {sizeof group, "one", .agent_count = 1, .control_count = 1};
    e2c_entity_list list = {sizeof list, "values", .entity_size = 1, .max_count = 3};
    e2c_team one = {sizeof one, &group, .group_count = 1, .lists = &list, .list_count = 1};
    e2c_env_spec spec = {sizeof spec,    .team = &one,          .flags = E2C_ENV_TEACHER,
                         .max_steps = 1, .reset = pick_largest, .step = pick_largest};
    run self = {.config = config_of(SMALL "steps=25600 actor.layers=dense16 teacher=%d", _i)};
    assert_ok(e2c_env_create(&self.env, &spec, self.config));
    assert_ok(e2c_trainer_create(&self.trainer, self.env, self.config));
    float entities[RECORDED][3], controls[RECORDED];
    uint32_t sizes[RECORDED];
    const e2c_frame *frame = e2c_env_frame(self.env, 0);
    for (int i = 0; i < RECORDED; i++) {
        assert_ok(e2c_env_reset(self.env, 0, (uint64_t)i));
        memcpy(entities[i], frame->entities, sizeof *entities);
        sizes[i] = *frame->entity_counts;
        controls[i] = *frame->teacher_controls;
    }
    e2c_recording recording = {sizeof recording, RECORDED, .controls = controls,
                               .entities = *entities, .entity_counts = sizes};
    if (!_i)
        assert_ok(e2c_trainer_imitate(self.trainer, &recording));
    run_iterations(self, _i ? 30 : 1);
    ck_assert_double_gt(trained(self, "return"), -0.2); /* The noise alone costs 0.12. */
    run_close(self);
}
END_TEST

/* The filter steps in once in an episode, for the first agent. */
static e2c_status filtered(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    if (!resetting(frame))
        frame->costs[0] = frame->step == 0 ? self->cost : 0;
    return E2C_OK;
}

START_TEST(the_verdict_names_a_safety_filter) {
    toy task = bandit(2);
    task.play = filtered;
    task.max_steps = 5;
    task.flags = E2C_ENV_FILTER;
    run self = run_whole(&task, config_of(SMALL "steps=128"));
    const e2c_verdict *verdict = e2c_trainer_verdict(self.trainer);
    ck_assert_ptr_nonnull(strstr(e2c_verdict_text(verdict),
                                 "safety filter risk, which stepped in on 10% of agents' steps"));
    ck_assert_ptr_nonnull(
        strstr(e2c_verdict_json(verdict), "\"filter\": {\"name\": \"risk\", \"share\": 0.1}"));
    task.cost = 0.5f;
    assert_ok(e2c_env_reset(self.env, 0, 1));
    assert_fails(e2c_env_step(self.env, 0, (int32_t[2]){0}, NULL), E2C_ERROR_ENVIRONMENT,
                 "must be 0 or 1");
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_good_teacher_is_matched_early_and_there_is_no_dip, 0, 3);
    tcase_add_loop_test(tests, weights_decay_only_in_imitation, 0, 2);
    tcase_add_loop_test(tests, an_illegal_action_of_the_teacher_is_named, NOT_FINITE, SILENT + 1);
    tcase_add_test(tests, a_teacher_must_be_offered);
    tcase_add_loop_test(tests, the_teacher_itself_is_tested_and_replayed, 0, 2);
    tcase_add_loop_test(tests, a_recording_is_cloned_before_the_first_step, 0, 3);
    tcase_add_test(tests, a_poor_recording_does_not_hold_the_policy_back);
    tcase_add_test(tests, a_bad_recording_is_refused_and_changes_nothing);
    tcase_add_loop_test(tests, threads_a_resume_and_a_hosts_loop_change_no_bit, 0, 4);
    tcase_add_loop_test(tests, matching_the_teacher_is_not_taken_for_doing_nothing, 0, 4);
    tcase_add_test(tests, extending_a_run_does_not_bring_the_teacher_back);
    tcase_add_loop_test(tests, lists_of_entities_are_imitated_too, 0, 2);
    tcase_add_test(tests, the_verdict_names_a_safety_filter);
}
