/* One seed gives one result, however it is run. */
#include "support/toy.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SMALL "steps=6144 envs=24 rollout=32 minibatches=2 episodes=50 limit=2 "

static const char *const shapes[] = {
    "",
    "actor.layers=dense24-gru16 critic.layers=gru16 chunk=12",
    "actor.shared=false critic.input=joint method=e2c",
    "preset=paper",
    "kernels=openblas actor.layers=dense160-dense160 steps=1536",
};
enum { SHAPES = sizeof shapes / sizeof *shapes };

static uint64_t outcome_of(run done) {
    uint64_t digest = run_digest(done);
    for (const char *text = e2c_verdict_json(e2c_trainer_verdict(done.trainer)); *text; text++)
        digest = digest * 31 + (uint8_t)*text;
    run_close(done);
    return digest;
}

static uint64_t outcome(const toy *task, const char *keys, const char *more) {
    return outcome_of(run_whole(task, config_of(SMALL "%s %s", keys, more)));
}

START_TEST(threads_change_no_bit) {
    toy task = wander();
    uint64_t alone = outcome(&task, shapes[_i], "threads=1");
    ck_assert_uint_eq(outcome(&task, shapes[_i], "threads=2"), alone);
    ck_assert_uint_eq(outcome(&task, shapes[_i], "threads=5"), alone);
    ck_assert_uint_ne(outcome(&task, shapes[_i], "threads=1 seed=2"), alone);
}
END_TEST

/* OpenBLAS reads its variable as it loads, so each value needs a process of its own. */
START_TEST(openblas_threads_change_no_bit) {
    char policies[2][256];
    for (int threads = 1; threads <= 2; threads++) {
        char program[256], count[2] = {(char)('0' + threads)};
        snprintf(program, sizeof program, "%s/e2c", getenv("E2C_BUILD") ?: "build");
        const char *out = scratch_path(count);
        snprintf(policies[threads - 1], sizeof policies[0], "%s/policy.safetensors", out);
        pid_t child = fork();
        if (child == 0) {
            setenv("OPENBLAS_NUM_THREADS", count, 1);
            if (freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr))
                execl(program, program, "train", "rover", "steps=1024", "rollout=64", "episodes=4",
                      "limit=none", "kernels=openblas", "actor.layers=dense256-dense256", "--out",
                      out, NULL);
            _exit(127);
        }
        int status;
        ck_assert_int_eq(waitpid(child, &status, 0), child);
        ck_assert_int_eq(status, 0);
    }
    e2c_policy *one, *two;
    assert_ok(e2c_policy_load(&one, policies[0], NULL));
    assert_ok(e2c_policy_load(&two, policies[1], NULL));
    ck_assert_uint_eq(policy_digest(one), policy_digest(two));
    e2c_policy_destroy(one);
    e2c_policy_destroy(two);
}
END_TEST

static void serve(const e2c_env *env) {
    const e2c_env_spec *spec = e2c_env_describe(env);
    for (uint32_t i = 0; i < e2c_env_instance_count(env); i++) {
        const e2c_frame *frame = e2c_env_frame(env, i);
        if (frame->request != E2C_REQUEST_NONE)
            ck_assert(!(resetting(frame) ? spec->reset : spec->step)(frame, spec->user));
    }
}

START_TEST(the_hosts_loop_and_the_callbacks_agree) {
    toy task = wander();
    run hosted = run_open(&task, config_of(SMALL "%s", shapes[_i]));
    for (int running = 1; running; serve(hosted.env))
        ck_assert(!e2c_trainer_advance(&running, hosted.trainer));
    uint64_t expected = outcome_of(hosted);
    ck_assert_uint_eq(outcome(&task, shapes[_i], ""), expected);
    task.without_flags = E2C_ENV_INDEPENDENT;
    ck_assert_uint_eq(outcome(&task, shapes[_i], ""), expected);
}
END_TEST

static e2c_status step_all(const e2c_frame *const *frames, uint32_t count, void *user) {
    const toy *task = user;
    for (uint32_t i = 0; i < count; i++)
        if (frames[i]->request == E2C_REQUEST_STEP)
            task->play(frames[i], frames[i]->instance, task);
    return E2C_OK;
}

START_TEST(a_batched_step_agrees_with_single_steps) {
    toy task = wander();
    run batched = {.config = config_of(SMALL)};
    e2c_env *plain = toy_create(&task, batched.config);
    e2c_env_spec spec = *e2c_env_describe(plain);
    spec.step = NULL;
    spec.step_batch = step_all;
    assert_ok(e2c_env_create(&batched.env, &spec, batched.config));
    e2c_env_destroy(plain);
    assert_ok(e2c_trainer_create(&batched.trainer, batched.env, batched.config));
    assert_ok(e2c_trainer_run(batched.trainer));
    ck_assert_uint_eq(outcome_of(batched), outcome(&task, "", ""));
}
END_TEST

static void run_backwards(void (*task)(uint32_t index, void *context), void *context,
                          uint32_t count, void *user) {
    ++*(int *)user;
    while (count-- > 0)
        task(count, context);
}

START_TEST(the_hosts_task_hook_changes_no_bit) {
    toy task = wander();
    int calls = 0;
    e2c_config *config = config_of(SMALL "threads=3");
    e2c_hooks hooks = {.struct_size = sizeof hooks, .user = &calls, .run_tasks = run_backwards};
    assert_ok(e2c_config_set_hooks(config, &hooks));
    ck_assert_uint_eq(outcome_of(run_whole(&task, config)), outcome(&task, "", ""));
    ck_assert_int_gt(calls, 0);
}
END_TEST

static e2c_progress save_and_pause(e2c_trainer *trainer, void *user) {
    assert_ok(e2c_trainer_save(trainer, user));
    return E2C_PAUSE;
}

START_TEST(logs_checkpoints_and_pauses_change_no_bit) {
    toy task = wander();
    run busy = run_open(&task, config_of(SMALL "log.every=3"));
    assert_ok(e2c_trainer_add_log(busy.trainer, E2C_LOG_CSV, scratch_path("busy.csv")));
    assert_ok(e2c_trainer_add_log(busy.trainer, E2C_LOG_TENSORBOARD, scratch_path("board")));
    assert_ok(e2c_trainer_on_progress(busy.trainer, save_and_pause, (void *)scratch_path("busy")));
    int calls = 0;
    for (; !e2c_trainer_verdict(busy.trainer); calls++)
        assert_ok(e2c_trainer_run(busy.trainer));
    ck_assert_int_eq(calls, 8 + 1);
    ck_assert_uint_eq(outcome_of(busy), outcome(&task, "", ""));
}
END_TEST

START_TEST(an_entropy_weight_of_zero_is_the_constrained_baseline) {
    toy task = wander();
    uint64_t baseline = outcome(&task, "method=c-mappo-team", "");
    ck_assert_uint_eq(outcome(&task, "method=e2c-team", "entropy.weight=0"), baseline);
    ck_assert_uint_ne(outcome(&task, "method=e2c-team", ""), baseline);
    ck_assert_uint_eq(outcome(&task, "method=e2c", "entropy.weight=0"),
                      outcome(&task, "method=c-mappo", ""));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, threads_change_no_bit, 0, SHAPES);
    tcase_add_test(tests, openblas_threads_change_no_bit);
    tcase_add_loop_test(tests, the_hosts_loop_and_the_callbacks_agree, 0, 2);
    tcase_add_test(tests, a_batched_step_agrees_with_single_steps);
    tcase_add_test(tests, the_hosts_task_hook_changes_no_bit);
    tcase_add_test(tests, logs_checkpoints_and_pauses_change_no_bit);
    tcase_add_test(tests, an_entropy_weight_of_zero_is_the_constrained_baseline);
}
