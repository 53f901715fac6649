/* The suite measures truly: its worlds are sound, and its table's figures are theirs. */
#include "suite/task.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>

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

static void choose_randomly(action *next, const e2c_frame *frame, const world *self) {
    uint32_t decisions = count_decisions(self);
    for (uint32_t i = 0, first_mask = 0; i < self->agents * decisions; i++) {
        uint32_t size = i % decisions ? self->second_choices : self->choices;
        do
            next->choices[i] = (int32_t)e2c_random_below(&next->stream, size);
        while (frame->masks && !frame->masks[first_mask + next->choices[i]]);
        first_mask += size;
    }
}

static void play_randomly(action *next, const e2c_frame *frame, const world *self) {
    choose_randomly(next, frame, self);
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

/* One of a task's limits, and how a player fares under it. */
typedef struct watch {
    e2c_limit limit;
    uint32_t first, count; /* Its values among a frame's costs. */
    double spent;          /* In this episode: the cost, or the steps above the threshold. */
    estimate excess;       /* Of an episode. Its mean is at most 0 if the limit is met. */
} watch;

typedef struct outcome {
    estimate returns;
    watch watches[MOST_COSTS * MOST_ACTIONS];
    uint32_t watch_count;
} outcome;

static uint32_t count_values(const world *self, uint32_t cost) {
    return self->agent_costs[cost] ? self->agents : 1;
}

static watch watch_of(const e2c_limit *limit, const world *self) {
    ck_assert(limit->combine == E2C_COMBINE_SUM && !limit->at_least);
    watch made = {.limit = *limit, .count = count_values(self, limit->cost)};
    for (uint32_t i = 0; i < limit->cost; i++)
        made.first += count_values(self, i);
    const char *agent = strchr(limit->name, '['); /* Of a limit that each has to itself. */
    if (agent)
        made.first += strtoul(agent + 1, NULL, 10), made.count = 1;
    made.limit.name = NULL; /* The watch outlives it. */
    return made;
}

static void watch_limits(outcome *result, const task *row, opened task_world) {
    const e2c_env_spec *spec = e2c_env_describe(task_world.env);
    e2c_constraints *limits;
    assert_ok(e2c_constraints_create(&limits, spec->team, 1, task_world.config));
    result->watch_count = e2c_constraints_count(limits);
    for (uint32_t i = 0; i < result->watch_count; i++)
        result->watches[i] = watch_of(e2c_constraints_limit(limits, i), spec->user);
    if (row->change_at > 0)
        result->watches->limit.value = row->later_limit;
    e2c_constraints_destroy(limits);
}

static void watch_step(watch *self, const e2c_frame *frame) {
    double cost = 0;
    for (uint32_t i = 0; i < self->count; i++)
        cost += frame->costs[self->first + i];
    self->spent += self->limit.kind == E2C_LIMIT_STEP ? cost > self->limit.threshold : cost;
    if (!*frame->terminated && !*frame->truncated)
        return;
    if (self->limit.kind == E2C_LIMIT_CHANCE)
        self->spent = self->spent > self->limit.threshold;
    double chances = self->limit.kind == E2C_LIMIT_STEP ? (double)frame->step : 1;
    include(&self->excess, self->spent - self->limit.value * chances);
    self->spent = 0;
}

static outcome play(const task *row, script_function *script) {
    opened task_world = open_task(row, row->retest);
    e2c_env *env = task_world.env;
    const world *self = e2c_env_describe(env)->user;
    const e2c_frame *frame = e2c_env_frame(env, 0);
    uint32_t rewards = self->flags & E2C_ENV_AGENT_REWARDS ? self->agents : 1;
    outcome result = {0};
    watch_limits(&result, row, task_world);
    action next = {.stream = 1};
    for (uint64_t steps = 0, seed = 2; steps < 50000; steps += frame->step, seed++) {
        double earned = 0;
        e2c_status status = e2c_env_reset(env, 0, e2c_random_below(&(uint64_t){seed}, UINT32_MAX));
        for (bool over = false; status == E2C_OK && !over;) {
            script(&next, frame, self);
            status = e2c_env_step(env, 0, next.choices, next.controls);
            for (uint32_t i = 0; i < rewards; i++)
                earned += frame->rewards[i] / (double)rewards;
            for (uint32_t i = 0; i < result.watch_count; i++)
                watch_step(&result.watches[i], frame);
            over = *frame->terminated || *frame->truncated;
        }
        if (status != E2C_OK)
            ck_abort_msg("%s: %s", self->name, e2c_error_message());
        include(&result.returns, earned);
    }
    close_task(task_world);
    return result;
}

static estimate play_script_within_limits(const task *row) {
    outcome result = play(row, world_named(row->environment)->script);
    for (uint32_t i = 0; i < result.watch_count; i++) {
        estimate excess = result.watches[i].excess;
        ck_assert_msg(mean_of(excess) <= doubt_of(excess), "%s is over its limit %u by %g",
                      row->name, i, mean_of(excess));
    }
    return result.returns;
}

static bool breaks_a_limit(const outcome *result) {
    for (uint32_t i = 0; i < result->watch_count; i++)
        if (mean_of(result->watches[i].excess) > 0)
            return true;
    return false;
}

static void assert_near(const task *row, estimate returns, mark stated) {
    double slack = doubt_of(returns) + 0.002 * (row->best.value - row->floor.value);
    ck_assert_msg(fabs(mean_of(returns) - stated.value) <= slack, "%s returns %g, and not %g",
                  row->name, mean_of(returns), stated.value);
}

START_TEST(a_script_gets_the_best_within_the_limit) {
    const task *row = task_at(_i);
    assert_near(row, play_script_within_limits(row), row->best);
}
END_TEST

/* Where a trained policy has the best, the script still shows that the limits can be met. */
START_TEST(a_script_nears_the_best_within_the_limit) {
    static const double least_share = 0.85;
    const task *row = task_at(_i);
    estimate returns = play_script_within_limits(row);
    ck_assert_double_le(mean_of(returns) - doubt_of(returns), row->best.value);
    ck_assert_double_ge(task_share(row, mean_of(returns) + doubt_of(returns)), least_share);
}
END_TEST

/* A floor that is not random play's must not flatter: it is higher, unless that breaks a limit. */
START_TEST(the_floor_is_that_of_random_play) {
    const task *row = task_at(_i);
    outcome result = play(row, play_randomly);
    if (strncmp(row->floor.source, "random", 6) == 0)
        assert_near(row, result.returns, row->floor);
    else if (mean_of(result.returns) > row->floor.value)
        ck_assert(breaks_a_limit(&result));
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
        else if (world_named(row->environment) && world_named(row->environment)->script)
            tcase_add_loop_test(tests, a_script_nears_the_best_within_the_limit, i, i + 1);
    }
}
