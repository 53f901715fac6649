/* Jobs and sweeps on a host's own simulator. tests/cli has them on tasks and plug-ins. */
#include "tank.h"

static e2c_job *job_on(tank *simulator, e2c_job_spec spec, const char *keys) {
    spec.struct_size = sizeof spec;
    spec.task = spec.env ? NULL : "tank";
    spec.create_env = spec.env ? NULL : tank_create;
    spec.user = simulator;
    e2c_config *config = config_of("%s", keys);
    e2c_job *job;
    assert_ok(e2c_job_create(&job, &spec, config));
    e2c_config_destroy(config);
    return job;
}

static void complete(tank simulator, e2c_job_spec spec, const char *keys) {
    e2c_job *job = job_on(&simulator, spec, keys);
    assert_ok(tank_finish(job));
    ck_assert_ptr_nonnull(e2c_job_json(job));
    e2c_job_destroy(job);
}

static const char *trained_policy(void) {
    complete((tank){.price = 1},
             (e2c_job_spec){.flags = E2C_JOB_RESUME, .directory = scratch_path("trained")},
             TANK_KEYS);
    return scratch_path("trained");
}

static e2c_progress pause_halfway(const e2c_news *news, void *user) {
    (void)user;
    if (news->kind == E2C_NEWS_ANNOUNCEMENT)
        ck_assert_ptr_nonnull(strstr(news->line, "Training tank"));
    else
        ck_assert(strstr(news->line, " left  return ") && strstr(news->line, "/50  "));
    return news->share >= 0.5 ? E2C_PAUSE : E2C_CONTINUE;
}

START_TEST(a_paused_job_is_resumed_with_the_keys_of_its_directory) {
    tank simulator = {.price = 1, .hosted = true};
    e2c_job *job = job_on(
        &simulator, (e2c_job_spec){.directory = scratch_path("paused"), .progress = pause_halfway},
        TANK_KEYS " env.price=2");
    ck_assert_str_eq(text_in("paused", "config.ini"), "");
    assert_ok(tank_finish(job));
    ck_assert(!e2c_job_json(job) && !e2c_job_passed(job));
    e2c_job_destroy(job);

    job = job_on(&simulator,
                 (e2c_job_spec){.flags = E2C_JOB_RESUME, .directory = scratch_path("paused")},
                 "threads=1");
    ck_assert_double_eq(metric_of(e2c_trainer_metrics(e2c_job_trainer(job)), "steps"), 320);
    ck_assert_double_eq(simulator.price_key, 2);
    assert_ok(tank_finish(job));
    ck_assert(e2c_job_passed(job) && strstr(e2c_job_text(job), "paused/report.html\n"));
    ck_assert_mem_eq(e2c_job_json(job), text_in("paused", "result.json"),
                     strlen(e2c_job_json(job)));
    e2c_job_destroy(job);
}
END_TEST

START_TEST(a_grid_is_the_same_through_both_loops) {
    e2c_job_spec spec = {.kind = E2C_JOB_EVALUATE,
                         .policy = trained_policy(),
                         .keys = (const char *[]){"env.price=1,900,2"},
                         .key_count = 1};
    for (int hosted = 0; hosted < 2; hosted++) {
        spec.directory = scratch_path(hosted ? "grid-hosted" : "grid");
        complete((tank){.price = 1, .hosted = hosted}, spec, "threads=1");
    }
    ck_assert(same_file("grid", "grid-hosted", "result.json") &&
              same_file("grid", "grid-hosted", "report.html"));
    ck_assert_ptr_nonnull(strstr(text_in("grid", "report.html"), "worst condition, env.price=900"));
}
END_TEST

START_TEST(a_replay_is_the_same_through_both_loops) {
    e2c_job_spec spec = {.kind = E2C_JOB_REPLAY, .policy = trained_policy(), .seed = 7};
    for (int hosted = 0; hosted < 2; hosted++) {
        spec.directory = scratch_path(hosted ? "replay-hosted" : "replay");
        complete((tank){.price = 1, .hosted = hosted}, spec, "");
    }
    ck_assert(same_file("replay", "replay-hosted", "replay-7.html"));
}
END_TEST

START_TEST(the_checker_finds_faults_in_a_hosts_loop) {
    static const char *const findings[] = {"No faults found", "observation 0 is unwritten",
                                           "the valve stuck"};
    tank simulator = {
        .price = 1, .hosted = true, .forgetful = _i == 1, .fails_at = _i == 2 ? 30 : 0};
    e2c_job *job = job_on(&simulator, (e2c_job_spec){.kind = E2C_JOB_CHECK}, "envs=4");
    assert_fails(e2c_job_run(job), E2C_ERROR_ARGUMENT, "own loop");
    assert_ok(tank_finish(job));
    ck_assert_msg(strstr(e2c_job_text(job), findings[_i]), "%s", e2c_job_text(job));
    ck_assert_int_eq(e2c_job_passed(job), _i == 0);
    e2c_job_destroy(job);
}
END_TEST

static e2c_status observe_nothing(const e2c_frame *frame, void *user) {
    (void)user;
    frame->observations[0] = frame->observations[1] = 0;
    return E2C_OK;
}

/* Over four steps, one agent costs 2, 2, 2, 2 and the other 0, 3, 6, 9. */
static e2c_status climb(const e2c_frame *frame, void *user) {
    frame->costs[0] = 2;
    frame->costs[1] = 3 * (float)frame->step;
    return observe_nothing(frame, user);
}

START_TEST(the_checker_gives_each_limit_in_its_own_terms) {
    static const struct {
        const char *keys, *line, *metric;
    } cases[] = {
        {"limit=20", "load: 26 per episode; limit 20\n", "\"measured/load\": 26"},
        {"limit=0.02 limit.load.kind=step limit.load.threshold=6",
         "load: above 6 in 50% of steps; limit 2%\n", "\"measured/load\": 0.5"},
        {"limit=0.9 limit.load.kind=step limit.load.threshold=3 limit.load.at_least=true",
         "load: above 3 in 75% of steps; needs 90%\n", "\"measured/load\": 0.75"},
        {"limit=0.03 limit.load.kind=chance limit.load.threshold=25",
         "load: above 25 in 100% of episodes; limit 3%\n", "\"measured/load\": 1"},
        {"limit=report limit.load.kind=chance limit.load.threshold=10 limit.load.combine=mean",
         "load: above 10 in 50% of agents' episodes\n", "\"measured/load\": 0.5"},
        {"limit=1 limit.own=5 limit.own.cost=load limit.own.each=true",
         "own[1], the worst of 2: 18 per episode; limit 5\n", "\"measured/own[0]\": 8"}};
    e2c_group pair = {sizeof pair, .agent_count = 2, .observation_size = 1, .control_count = 1};
    e2c_cost load = {sizeof load, .name = "load"};
    e2c_team team = {sizeof team, &pair, &load, .group_count = 1, .cost_count = 1};
    e2c_env_spec ramp = {sizeof ramp, .team = &team, .max_steps = 4, .reset = observe_nothing,
                         .step = climb};
    e2c_config *config = config_of("envs=4 %s", cases[_i].keys);
    assert_ok(e2c_config_suggest(config, "steps", "12345"));
    e2c_job_spec spec = {sizeof spec, .kind = E2C_JOB_CHECK};
    assert_ok(e2c_env_create(&spec.env, &ramp, config));
    e2c_job *job;
    assert_ok(e2c_job_create(&job, &spec, config));
    assert_ok(e2c_job_run(job));
    const char *text = e2c_job_text(job), *json = e2c_job_json(job);
    ck_assert_msg(strstr(text, cases[_i].line) && strstr(text, "  steps=12345\n"), "%s", text);
    ck_assert_msg(strstr(json, cases[_i].metric), "%s", json);
    e2c_job_destroy(job);
    e2c_env_destroy(spec.env);
    e2c_config_destroy(config);
}
END_TEST

START_TEST(a_check_that_is_abandoned_leaves_a_sound_environment) {
    tank simulator = {.price = 1, .hosted = true};
    e2c_config *config = config_of("envs=4");
    e2c_env *env;
    assert_ok(tank_create(&env, config, &simulator));
    e2c_job_spec spec = {.kind = E2C_JOB_CHECK, .env = env};
    e2c_job *job = job_on(NULL, spec, "");
    int running;
    assert_ok(e2c_job_advance(&running, job));
    e2c_job_destroy(job);
    ck_assert(!e2c_env_frame(env, 0)->masks && e2c_env_frame(env, 0)->request == E2C_REQUEST_NONE);
    job = job_on(NULL, spec, "");
    assert_ok(tank_finish(job));
    ck_assert(e2c_job_passed(job));
    e2c_job_destroy(job);

    spec = (e2c_job_spec){sizeof spec,
                          E2C_JOB_EVALUATE,
                          .policy = trained_policy(),
                          .env = env,
                          .keys = (const char *[]){"env.price=1,2"},
                          .key_count = 1};
    assert_fails(e2c_job_create(&job, &spec, config), E2C_ERROR_ARGUMENT, "`env.price`",
                 "create_env");
    e2c_env_destroy(env);
    e2c_config_destroy(config);
}
END_TEST

START_TEST(a_host_trains_the_runs_of_a_sweep) {
    tank simulator = {.price = 1};
    e2c_config *config = config_of(TANK_KEYS);
    e2c_job_spec spec = {sizeof spec,
                         .directory = scratch_path("sweep"),
                         .task = "tank",
                         .create_env = tank_create,
                         .keys = (const char *[]){"seed=1..2"},
                         .key_count = 1,
                         .user = &simulator};
    e2c_sweep *sweep;
    assert_ok(e2c_sweep_create(&sweep, &spec, config));
    const e2c_sweep_run *run;
    for (uint32_t i = 0; i < e2c_sweep_run_count(sweep); i++) {
        assert_ok(e2c_sweep_inspect(&run, sweep, i));
        ck_assert(!run->summary && run->share == 0);
        complete(simulator,
                 (e2c_job_spec){.flags = E2C_JOB_RESUME,
                                .directory = run->directory,
                                .keys = run->keys,
                                .key_count = run->key_count},
                 TANK_KEYS);
        assert_ok(e2c_sweep_inspect(&run, sweep, i));
        ck_assert(run->summary && run->outcome == E2C_OUTCOME_MET);
    }
    assert_fails(e2c_sweep_inspect(&run, sweep, 2), E2C_ERROR_ARGUMENT, "no run 2");
    assert_ok(e2c_report_write(scratch_path("sweep"), NULL));
    ck_assert_ptr_nonnull(strstr(text_in("sweep", "report.html"), "2 of 2 runs met every limit"));
    e2c_sweep_destroy(sweep);
    e2c_config_destroy(config);
}
END_TEST

START_TEST(a_wrong_spec_is_named) {
    const struct {
        e2c_job_spec spec;
        const char *complaint;
    } cases[] = {{{.kind = 9, .task = "rover"}, "e2c_job_kind"},
                 {{.flags = 64, .task = "rover"}, "unknown bits"},
                 {{.kind = E2C_JOB_TRAIN}, "`task` or an `env`"},
                 {{.kind = E2C_JOB_EVALUATE, .task = "rover"}, "`policy`"},
                 {{.flags = E2C_JOB_RECORD, .task = "rover"}, "only an evaluation"},
                 {{.task = "rover", .key_count = 1}, "key=value"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        e2c_job_spec spec = cases[i].spec;
        spec.struct_size = sizeof spec;
        e2c_job *job;
        assert_fails(e2c_job_create(&job, &spec, NULL), E2C_ERROR_ARGUMENT, cases[i].complaint);
        ck_assert_ptr_null(job);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_paused_job_is_resumed_with_the_keys_of_its_directory);
    tcase_add_test(tests, a_grid_is_the_same_through_both_loops);
    tcase_add_test(tests, a_replay_is_the_same_through_both_loops);
    tcase_add_loop_test(tests, the_checker_finds_faults_in_a_hosts_loop, 0, 3);
    tcase_add_loop_test(tests, the_checker_gives_each_limit_in_its_own_terms, 0, 6);
    tcase_add_test(tests, a_check_that_is_abandoned_leaves_a_sound_environment);
    tcase_add_test(tests, a_host_trains_the_runs_of_a_sweep);
    tcase_add_test(tests, a_wrong_spec_is_named);
}
