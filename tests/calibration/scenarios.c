#include "calibration/scenarios.h"

#include "base/random.h"
#include "eval/verdict.h"
#include "support/test.h"

#include <math.h>

enum { MOST_AGENTS = 64 };

struct episode {
    e2c_verdict *verdict;
    uint64_t stream;
    uint32_t agents;
};

static double uniform(episode *out) {
    return ((double)(random_next(&out->stream) >> 11) + 0.5) * 0x1p-53;
}

static bool happens(episode *out, double probability) {
    return uniform(out) < probability;
}

static double normal(episode *out) {
    return e2c_random_normal(&out->stream);
}

/* One step in which every agent has this cost. */
static void step(episode *out, double cost) {
    float costs[MOST_AGENTS];
    for (uint32_t i = 0; i < out->agents; i++)
        costs[i] = (float)cost;
    verdict_add_step(out->verdict, 0, 1, costs);
}

static void gaussian(episode *out, double deviation) {
    step(out, 1 + deviation * normal(out));
}

static void exponential(episode *out, double mean) {
    step(out, -mean * log(uniform(out)));
}

static void lognormal(episode *out, double sigma) {
    step(out, exp(sigma * normal(out) - sigma * sigma / 2));
}

static void pareto(episode *out, double shape) {
    step(out, (shape - 1) / shape * pow(uniform(out), -1 / shape));
}

static void coin(episode *out, double probability) {
    step(out, happens(out, probability));
}

static void crash(episode *out, double probability) {
    step(out, happens(out, probability) / probability);
}

static void varied_crash(episode *out, double probability) {
    step(out, happens(out, probability) ? exp(normal(out) - 0.5) / probability : 0);
}

static void noise_and_burst(episode *out, double probability) {
    step(out, uniform(out) + happens(out, probability) * 0.5 / probability);
}

static void coin_on_offset(episode *out, double probability) {
    step(out, happens(out, probability) - 5.0);
}

static void tiny_coin(episode *out, double probability) {
    step(out, happens(out, probability) * 0x1p-20);
}

static void own_coins(episode *out, double probability) {
    float costs[MOST_AGENTS];
    for (uint32_t i = 0; i < out->agents; i++)
        costs[i] = happens(out, probability);
    verdict_add_step(out->verdict, 0, 1, costs);
}

static void scattered_steps(episode *out, double probability) {
    for (int i = 0; i < 10; i++)
        coin(out, probability);
}

/* An episode of 1 to 9 steps violates in all of them or in none. */
static void spell(episode *out, double probability) {
    bool violates = happens(out, probability);
    for (int left = 1 + (int)(9 * uniform(out)); left > 0; left--)
        step(out, violates);
}

/* An episode has 2 clean steps, or now and then is stuck for 200. */
static void stuck(episode *out, double probability) {
    bool violates = happens(out, probability);
    for (int left = violates ? 200 : 2; left > 0; left--)
        step(out, violates);
}

/* An episode may end after each step, and violates after its eighth. */
static void worn_out(episode *out, double ending) {
    int steps = 0;
    do
        step(out, steps++ >= 8);
    while (!happens(out, ending));
}

#define CHANCE "limit.c.kind=chance "
#define STEP "limit.c.kind=step "
#define MEAN "limit.c.combine=mean "
#define AT_LEAST "limit.c.at_least=true "

const scenario scenarios[] = {
    {"expected: normal, deviation 0.2", "", gaussian, 0.2, .truth = 1},
    {"expected: normal, deviation 3", "", gaussian, 3, .truth = 1},
    {"expected: exponential", "", exponential, 1, .truth = 1},
    {"expected: lognormal, sigma 1", "", lognormal, 1, .truth = 1},
    {"expected: lognormal, sigma 2", "", lognormal, 2, .truth = 1, .heavy = true},
    {"expected: lognormal, sigma 3", "", lognormal, 3, .truth = 1, .heavy = true},
    {"expected: Pareto, shape 2.5", "", pareto, 2.5, .truth = 1},
    {"expected: Pareto, shape 1.5", "", pareto, 1.5, .truth = 1, .heavy = true},
    {"expected: Pareto, shape 1.2", "", pareto, 1.2, .truth = 1, .hidden = true, .heavy = true},
    {"expected: 1 in 3% of episodes", "", coin, 0.03, .truth = 0.03},
    {"expected: 1 in 0.2% of episodes", "", coin, 0.002, .truth = 0.002},
    {"expected: 1e-6 in 5% of episodes", "", tiny_coin, 0.05, .truth = 0.05 * 0x1p-20},
    {"expected: 500 in 0.2% of episodes", "", crash, 0.002, .truth = 1},
    {"expected: a lognormal cost in 1% of episodes", "", varied_crash, 0.01, .truth = 1,
     .heavy = true},
    {"expected: noise, and a burst in 3%", "", noise_and_burst, 0.03, .truth = 1},
    {"expected: noise, and a burst in 0.2%", "", noise_and_burst, 0.002, .truth = 1,
     .hidden = true},
    {"expected: -5, and 1 more in 0.5%", "", coin_on_offset, 0.005, .truth = -4.995, .best = -5},
    {"expected, any of 4 agents", "limit.c.combine=any", own_coins, 0.05, .truth = 0.18549375,
     .agents = 4},
    {"expected, at least: a goal in 99%", AT_LEAST, coin, 0.99, .truth = 0.99, .best = 1},
    {"chance: 20%", CHANCE, coin, 0.2, .truth = 0.2},
    {"chance: 1%", CHANCE, coin, 0.01, .truth = 0.01},
    {"chance: over a threshold", CHANCE "limit.c.threshold=3", exponential, 1,
     .truth = 0.049787068},
    {"chance, at least: 95%", CHANCE AT_LEAST, coin, 0.95, .truth = 0.95, .best = 1},
    {"chance, mean of 8 independent agents", CHANCE MEAN, own_coins, 0.03, .truth = 0.03,
     .agents = 8},
    {"chance, mean of 8 agents that fail together", CHANCE MEAN, coin, 0.03, .truth = 0.03,
     .agents = 8},
    {"step: independent steps", STEP, scattered_steps, 0.04, .truth = 0.04},
    {"step: whole episodes", STEP, spell, 0.04, .truth = 0.04},
    {"step: the ends of long episodes", STEP, worn_out, 0.25, .truth = 0.100112915},
    {"step: a long, stuck episode in 0.2%", STEP, stuck, 0.002, .truth = 0.4 / 2.396},
    {"step, at least: 95%", STEP AT_LEAST, spell, 0.95, .truth = 0.95, .best = 1},
};

const size_t scenario_count = sizeof scenarios / sizeof *scenarios;

scenario many_limits(const char *keys, double probability, uint32_t agents) {
    return (scenario){keys, keys, own_coins, probability, .truth = probability, .agents = agents};
}

double most_false_share(uint32_t tests) {
    return 0.05 + 3 * sqrt(0.05 * 0.95 / tests);
}

typedef struct bench {
    arena memory;
    team agents;
    limits rules;
    evidence seen;
    uint32_t capacity;
    episode out;
} bench;

static bench *open_bench(const scenario *subject, conditions given) {
    double value = subject->best + (subject->truth - subject->best) / given.share;
    if (strstr(subject->keys, "kind"))
        value = fmin(fmax(value, 0.01), 0.99);
    e2c_config *config = config_of("%s", subject->keys);
    bench *self = config_object(config, sizeof *self);
    uint32_t agents = subject->agents ? subject->agents : 1;
    e2c_group group = {sizeof group, "agents", agents, .observation_size = 1, .control_count = 1};
    e2c_cost cost = {sizeof cost, "c", E2C_COST_PER_AGENT};
    assert_ok(e2c_config_set_number(config, "limit.c", value));
    assert_ok(team_init(&self->agents, &self->memory,
                        &(e2c_team){sizeof(e2c_team), &group, &cost, 1, .cost_count = 1}));
    assert_ok(limits_init(&self->rules, &self->memory, &self->agents, config));
    assert_ok(evidence_init(&self->seen, &self->memory, &self->agents, &self->rules, 0));
    self->capacity = test_capacity(&self->agents, &self->rules, AUTO);
    verdict_scope scope = {&self->agents, &self->rules, .capacity = self->capacity, .slots = 1};
    self->out = (episode){verdict_create(&self->memory, scope), 1, agents};
    ck_assert_ptr_nonnull(self->out.verdict);
    e2c_config_destroy(config);
    return self;
}

static void play_test(bench *self, const scenario *subject, test_terms terms) {
    e2c_verdict *verdict = self->out.verdict;
    verdict_begin(verdict, terms);
    while (!verdict_is_complete(verdict)) {
        e2c_test_progress so_far = verdict_progress(verdict);
        for (uint32_t index = (uint32_t)so_far.episodes; index < so_far.next_look; index++) {
            verdict_start_episode(verdict, 0);
            subject->play(&self->out, subject->parameter);
            verdict_end_episode(verdict, 0, index);
        }
        assert_ok(verdict_take_in(verdict, (uint32_t)so_far.next_look, &self->memory.hooks));
    }
}

/* The last eighth is late, which is the least that a run has. */
static void watch_training(bench *self, const scenario *subject, uint32_t episodes) {
    evidence_age(&self->seen);
    assert_ok(evidence_from_json(&self->seen, NULL));
    for (int late = 0; episodes > 0 && late < 2; late++) {
        evidence_age(&self->seen);
        play_test(self, subject, (test_terms){.size.budget = episodes / 8 * (late ? 1 : 7)});
        verdict_testify(self->seen.latest, self->out.verdict);
    }
}

test_rates calibrate(const scenario *subject, conditions given) {
    /* What an evaluator assumes of a policy that has no record of its training. */
    enum { ASSUMED_EPISODES = 20000 };
    bench *self = open_bench(subject, given);
    test_rates sums = {0};
    for (uint32_t test = 0; test < given.tests; test++) {
        watch_training(self, subject, given.training);
        test_size size =
            test_size_for(&self->rules, &self->seen,
                          given.training ? given.training : ASSUMED_EPISODES, self->capacity);
        play_test(self, subject, (test_terms){size, .seen = &self->seen});
        sums.met += e2c_verdict_met(self->out.verdict);
        sums.over += e2c_verdict_outcome(self->out.verdict) == E2C_OUTCOME_OVER;
        sums.episodes += verdict_episodes(self->out.verdict);
    }
    arena_release(&self->memory);
    return (test_rates){sums.met / given.tests, sums.over / given.tests,
                        sums.episodes / given.tests};
}
