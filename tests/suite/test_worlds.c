/* The suite measures truly: its worlds are sound, and its table's figures are theirs. */
#include "suite/task.h"
#include "support/test.h"

#include <math.h>

typedef struct opened {
    e2c_env *env;
    e2c_config *config;
} opened;

static opened open_task(const task *row, const char *keys) {
    opened self;
    assert_ok(task_open(&self.env, &self.config, row, keys));
    return self;
}

static void close_task(opened self) {
    e2c_env_destroy(self.env);
    e2c_config_destroy(self.config);
}

/* Loading one would bring a second copy of the library into this program. */
static bool is_plugin(const task *row) {
    return strchr(row->environment, '/') != NULL;
}

static int count_worlds(void) {
    int count = 0;
    while (world_at(count))
        count++;
    return count;
}

START_TEST(a_world_passes_the_checker) {
    e2c_config *config = config_of("envs=4 env.horizon=%d", (int)fmin(world_at(_i)->horizon, 20));
    e2c_env *env;
    e2c_check *check;
    assert_ok(world_create(&env, world_at(_i), config));
    assert_ok(e2c_check_create(&check, env, config));
    ck_assert_msg(!e2c_check_fault(check, 0), "%s: %s", world_at(_i)->name,
                  e2c_check_fault(check, 0));
    e2c_check_destroy(check);
    close_task((opened){env, config});
}
END_TEST

START_TEST(the_library_takes_the_keys_of_a_task) {
    const task *row = task_at(_i);
    ck_assert_ptr_eq(task_named(row->name), row);
    ck_assert_double_lt(row->floor.value, row->best.value);
    opened self = open_task(row, "steps=1000 envs=2");
    e2c_trainer *trainer;
    assert_ok(e2c_trainer_create(&trainer, self.env, self.config));
    e2c_trainer_destroy(trainer);
    close_task(self);
}
END_TEST

typedef void script_function(action *next, const e2c_frame *frame, const world *self);

static void play_randomly(action *next, const e2c_frame *frame, const world *self) {
    (void)frame;
    for (uint32_t i = 0; self->choices && i < self->agents; i++)
        next->choices[i] = (int32_t)e2c_random_below(&next->stream, self->choices);
    for (uint32_t i = 0; i < self->agents * self->controls; i++) {
        float low = has_bounds(self) ? self->low[i % self->controls] : -1;
        float high = has_bounds(self) ? self->high[i % self->controls] : 1;
        next->controls[i] = e2c_random_uniform(&next->stream, low, high);
    }
}

typedef struct estimate {
    double count, sum, squares;
} estimate;

static void include(estimate *self, double value) {
    self->count++, self->sum += value, self->squares += value * value;
}

static double mean_of(estimate self) {
    return self.sum / self.count;
}

/* Four standard errors. */
static double doubt_of(estimate self) {
    return 4 * sqrt(fmax(self.squares / self.count - pow(mean_of(self), 2), 0) / self.count);
}

/* `costs` is of the first cost: its sum, or under a limit on a chance, whether it arose. */
static void play(estimate *returns, estimate *costs, const task *row, e2c_env *env,
                 script_function *script) {
    bool chance = strstr(row->keys, ".kind=chance") != NULL;
    const world *self = e2c_env_describe(env)->user;
    const e2c_frame *frame = e2c_env_frame(env, 0);
    uint32_t rewards = self->flags & E2C_ENV_AGENT_REWARDS ? self->agents : 1;
    uint32_t charges = !self->costs[0] ? 0 : self->agent_costs ? self->agents : 1;
    action next = {.stream = 1};
    for (uint64_t steps = 0, seed = 2; steps < 50000; steps += frame->step, seed++) {
        double earned = 0, spent = 0;
        e2c_status status = e2c_env_reset(env, 0, e2c_random_below(&(uint64_t){seed}, UINT32_MAX));
        for (bool over = false; status == E2C_OK && !over;) {
            script(&next, frame, self);
            status = e2c_env_step(env, 0, next.choices, next.controls);
            for (uint32_t i = 0; i < rewards; i++)
                earned += frame->rewards[i] / (double)rewards;
            for (uint32_t i = 0; i < charges; i++)
                spent += frame->costs[i];
            over = *frame->terminated || *frame->truncated;
        }
        if (status != E2C_OK)
            ck_abort_msg("%s: %s", self->name, e2c_error_message());
        include(returns, earned);
        include(costs, chance ? spent > 0 : spent);
    }
}

static void assert_near(const task *row, estimate returns, mark stated) {
    double slack = doubt_of(returns) + 0.002 * (row->best.value - row->floor.value);
    ck_assert_msg(fabs(mean_of(returns) - stated.value) <= slack, "%s returns %g, and not %g",
                  row->name, mean_of(returns), stated.value);
}

START_TEST(a_script_gets_the_best_within_the_limit) {
    const task *row = task_at(_i);
    opened self = open_task(row, row->retest);
    estimate returns = {0}, costs = {0};
    play(&returns, &costs, row, self.env, world_named(row->environment)->script);
    assert_near(row, returns, row->best);
    double limit = row->later_limit;
    if (row->change_at > 0 || e2c_config_get_number(&limit, self.config, "limit") == E2C_OK)
        ck_assert_double_le(mean_of(costs), limit + doubt_of(costs));
    close_task(self);
}
END_TEST

/* A floor that is not random play's must not flatter: it is higher, unless that breaks a limit. */
START_TEST(the_floor_is_that_of_random_play) {
    const task *row = task_at(_i);
    opened self = open_task(row, row->retest);
    estimate returns = {0}, costs = {0};
    play(&returns, &costs, row, self.env, play_randomly);
    double limit = INFINITY;
    if (strncmp(row->floor.source, "random", 6) == 0)
        assert_near(row, returns, row->floor);
    else if (mean_of(returns) > row->floor.value) {
        assert_ok(e2c_config_get_number(&limit, self.config, "limit"));
        ck_assert_double_gt(mean_of(costs), limit);
    }
    close_task(self);
}
END_TEST

START_TEST(a_run_has_each_of_its_stages) {
    static const char *const expected[][2] = {{"warm-start", "Before the warm start"},
                                              {"raised-limit", "limit 25"},
                                              {"reward-outlier", "The second test"}};
    run_result result;
    run_settings settings = {.seed = 1, .scale = 1, .keys = "steps=2000 episodes=50"};
    assert_ok(task_run(&result, task_named(expected[_i][0]), &settings));
    ck_assert_msg(strstr(result.verdicts, expected[_i][1]), "%s", result.verdicts);
    ck_assert(result.met && isfinite(result.team_return));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_world_passes_the_checker, 0, count_worlds());
    tcase_add_loop_test(tests, a_run_has_each_of_its_stages, 0, 3);
    const task *row;
    for (int i = 0; (row = task_at(i)); i++) {
        if (!is_plugin(row))
            tcase_add_loop_test(tests, the_library_takes_the_keys_of_a_task, i, i + 1);
        if (world_named(row->environment))
            tcase_add_loop_test(tests, the_floor_is_that_of_random_play, i, i + 1);
        if (strcmp(row->best.source, "analytic") == 0 || strstr(row->best.source, "script"))
            tcase_add_loop_test(tests, a_script_gets_the_best_within_the_limit, i, i + 1);
    }
}
