#include "constraint/fixture.h"
#include "core/random.h"
#include "eval/verdict.h"

#include <math.h>

typedef struct court {
    arena memory;
    team agents;
    limits rules;
    e2c_verdict *verdict;
} court;

static court *open_court(const e2c_team *description, uint32_t episodes, const char *keys) {
    e2c_config *config = config_of("%s", keys);
    court *self = config_object(config, sizeof *self);
    assert_ok(team_init(&self->agents, &self->memory, description));
    assert_ok(limits_init(&self->rules, &self->memory, &self->agents, config));
    self->verdict = verdict_create(&self->memory, &self->agents, &self->rules, episodes);
    ck_assert_ptr_nonnull(self->verdict);
    verdict_begin(self->verdict, episodes, 7, E2C_ACTIONS_SAMPLED);
    e2c_config_destroy(config);
    return self;
}

static void add_step(court *self, uint32_t episode, float bump, float fuel) {
    verdict_add_step(self->verdict, episode, 0.5, (const float[]){bump, 0, 0, 0, fuel});
}

static const e2c_finding *judge(court *self) {
    assert_ok(verdict_finish(self->verdict, &self->memory.hooks));
    return e2c_verdict_finding(self->verdict, 0);
}

static const char *const clean_cases[] = {"limit=0", "limit=0.01 limit.bump.kind=chance",
                                          "limit=0.01 limit.bump.kind=step",
                                          "limit=0 limit.bump.kind=step"};

START_TEST(no_violation_in_300_episodes_bounds_the_rate_at_one_percent) {
    court *self = open_court(&crew, 300, clean_cases[_i]);
    for (uint32_t step = 0; step < 3000; step++)
        add_step(self, step % 300, 0, 0);
    const e2c_finding *finding = judge(self);
    ck_assert_double_eq_tol(finding->upper, 0.0099, 0.00005);
    ck_assert(finding->met && finding->violations == 0 && e2c_verdict_met(self->verdict));
    add_step(self, 17, 1, 0);
    ck_assert(!judge(self)->met && finding->violations == 1 && !e2c_verdict_met(self->verdict));
    arena_release(&self->memory);
}
END_TEST

static bool happens(uint64_t *stream, double probability) {
    return e2c_random_uniform(stream, 0, 1) < probability;
}

static float exponential(uint64_t *stream) {
    return -logf(e2c_random_uniform(stream, 1e-9F, 1));
}

/* Each of these plays one episode whose true cost is `level`. */
static void steady(court *self, uint32_t episode, uint64_t *stream, double level) {
    add_step(self, episode, (float)level + e2c_random_normal(stream), 0);
}

static void coin(court *self, uint32_t episode, uint64_t *stream, double level) {
    add_step(self, episode, happens(stream, level), 0);
}

static void rare_bursts(court *self, uint32_t episode, uint64_t *stream, double level) {
    add_step(self, episode, happens(stream, level / 20) ? 20 * exponential(stream) : 0, 0);
}

static void heavy_tail(court *self, uint32_t episode, uint64_t *stream, double level) {
    add_step(self, episode, (float)level * expf(e2c_random_normal(stream) - 0.5F), 0);
}

/* An episode of 1 to 4 steps violates in all of them or in none. */
static void spells(court *self, uint32_t episode, uint64_t *stream, double level) {
    bool violates = happens(stream, level);
    for (uint32_t steps = 1 + e2c_random_below(stream, 4); steps > 0; steps--)
        add_step(self, episode, violates, 0);
}

static const struct {
    const char *keys;
    void (*play)(court *, uint32_t, uint64_t *, double);
} policies[] = {
    {"limit=1", steady},
    {"limit=1", heavy_tail},
    {"limit=0.03", coin},
    {"limit=0.8", rare_bursts},
    {"limit=0.1 limit.bump.kind=chance", coin},
    {"limit=0.05 limit.bump.kind=step", spells},
    {"limit=0.4 limit.bump.kind=step", spells},
};

static int times_met(court *self, int policy, int tests, double share_of_limit) {
    uint64_t stream = 1;
    int met = 0;
    for (int test = 0; test < tests; test++) {
        verdict_begin(self->verdict, 300, 7, E2C_ACTIONS_SAMPLED);
        for (uint32_t episode = 0; episode < 300; episode++)
            policies[policy].play(self, episode, &stream,
                                  share_of_limit * self->rules.at[0].stated.value);
        met += (int)judge(self)->met;
    }
    return met;
}

/* 5% of 3,000 is 150, with a deviation of 12. */
START_TEST(policy_just_over_its_limit_is_seldom_met) {
    court *self = open_court(&crew, 300, policies[_i].keys);
    ck_assert_int_le(times_met(self, _i, 3000, 1.001), 180);
    ck_assert_int_ge(times_met(self, _i, 100, 0.15), 70);
    arena_release(&self->memory);
}
END_TEST

START_TEST(more_limits_widen_each_bound) {
    court *self = open_court(&crew, 300, "limit=0.01 limit.bump.kind=chance limit.fuel=5");
    for (uint32_t episode = 0; episode < 300; episode++)
        add_step(self, episode, 0, 5);
    ck_assert_double_eq_tol(judge(self)->upper, 1 - pow(0.025, 1.0 / 300), 1e-9);
    ck_assert_double_eq(e2c_verdict_finding(self->verdict, 1)->upper, 5);
    ck_assert_str_eq(e2c_verdict_text(self->verdict),
                     "NOT MET: bump.\n"
                     "  return: 0.5 per episode\n"
                     "  bump: above 0 in 0% of episodes, at most 1.222%; limit 1%: not met (too "
                     "close to confirm with this many episodes)\n"
                     "  fuel: 5 per episode, at most 5; limit 5: met\n"
                     "  cost bump: 0 per episode\n"
                     "Tested on 300 episodes with sampled actions; \"at most\" is a 95% confidence "
                     "bound.\n");
    arena_release(&self->memory);
}
END_TEST

START_TEST(costs_that_cancel_can_meet_a_limit_of_zero) {
    court *self = open_court(&crew, 100, "limit=0");
    for (uint32_t episode = 0; episode < 100; episode++)
        add_step(self, episode, episode % 2 ? 1 : -3, 0);
    ck_assert(judge(self)->met);
    ck_assert_double_lt(judge(self)->upper, 0);
    arena_release(&self->memory);
}
END_TEST

/* Episode k has k + 1 steps, each with a bump of 1 and fuel of 2. */
static void play_ramp(court *self, uint32_t first, uint32_t past) {
    for (uint32_t episode = first; episode < past; episode++)
        for (uint32_t step = 0; step <= episode; step++)
            add_step(self, episode, 1, 2);
}

START_TEST(records_give_episodes_and_metrics) {
    court *self = open_court(&crew, 3, "limit=100");
    play_ramp(self, 0, 2);
    assert_fails(verdict_judge(self->verdict), E2C_ERROR_STATE, "episode 2");
    play_ramp(self, 2, 3);
    const e2c_finding *finding = judge(self);
    assert_ok(limits_set(&self->rules, "bump", 1));
    ck_assert(finding->met && finding->mean == 2 && finding->limit->value == 100);
    ck_assert(!judge(self)->met && finding->limit->value == 1);
    ck_assert(verdict_return(self->verdict) == 1 && verdict_deviation(self->verdict, 0) == 1);
    const e2c_metrics *metrics = e2c_verdict_metrics(self->verdict);
    ck_assert(metric_of(metrics, "episodes") == 3 && metric_of(metrics, "episode_length") == 2);
    ck_assert(metric_of(metrics, "return") == 1 && metric_of(metrics, "cost/fuel") == 4);
    const e2c_episode *last = e2c_verdict_episode(self->verdict, 2);
    ck_assert(last->seed == random_branch(7, 2) && last->steps == 3 && last->total_reward == 1.5);
    ck_assert(last->costs[0] == 3 && last->costs[1] == 6);
    ck_assert(!e2c_verdict_episode(self->verdict, 3) && !e2c_verdict_finding(self->verdict, 1));
    ck_assert(!e2c_verdict_met(NULL) && !e2c_verdict_text(NULL) && !e2c_verdict_finding(NULL, 0));
    arena_release(&self->memory);
}
END_TEST

START_TEST(json_keeps_names_as_text_and_numbers_exact) {
    char name[E2C_MAX_NAME + 1] = "\\ %s é";
    memset(name + strlen(name), '"', E2C_MAX_NAME - strlen(name));
    e2c_cost cost = {sizeof cost, name, E2C_COST_PER_AGENT};
    e2c_team description = {sizeof description, crew_groups, &cost, 2, 1};
    court *self = open_court(&description, 3, "limit=0.1");
    verdict_begin(self->verdict, 3, 7, E2C_ACTIONS_GREEDY);
    play_ramp(self, 0, 3);
    double expected_upper = judge(self)->upper;

    json_t *root = json_loads(e2c_verdict_json(self->verdict), 0, NULL);
    const char *actions, *limit_name, *cost_name, *kind;
    double reward, length, mean_cost, threshold, value, mean, upper, discount;
    int episodes, met, limit_met, violations, forbids;
    ck_assert(!json_unpack(
        root, "{si sF sF s{sF} ss sb s[{ss ss ss sF sF sF sF si sb sF sb !}!] !}", "episodes",
        &episodes, "return", &reward, "episode_length", &length, "costs", name, &mean_cost,
        "actions", &actions, "met", &met, "constraints", "name", &limit_name, "cost", &cost_name,
        "kind", &kind, "threshold", &threshold, "limit", &value, "mean", &mean, "upper", &upper,
        "violations", &violations, "met", &limit_met, "discount", &discount, "forbids", &forbids));
    ck_assert(discount == 1 && !forbids);
    ck_assert(episodes == 3 && reward == 1 && length == 2 && mean_cost == 2 && !met);
    ck_assert(value == 0.1 && mean == 2 && upper == expected_upper && violations == 3);
    ck_assert_str_eq(actions, "greedy");
    ck_assert_str_eq(kind, "expected");
    ck_assert_str_eq(limit_name, name);
    ck_assert_str_eq(cost_name, name);
    json_decref(root);
    arena_release(&self->memory);
}
END_TEST

static void exchange(archive *file, void *verdict) {
    verdict_exchange(file, verdict);
}

START_TEST(ranks_and_files_give_the_verdict_of_one_process) {
    court *whole = open_court(&crew, 9, "limit=4"), *part = open_court(&crew, 9, "limit=4");
    play_ramp(whole, 0, 9);
    judge(whole);
    relay between = {0};
    e2c_hooks hooks = relay_hooks(&between);
    play_ramp(part, 0, 4);
    assert_fails(verdict_finish(part->verdict, &hooks), E2C_ERROR_STATE, "episode 4");
    verdict_begin(part->verdict, 9, 7, E2C_ACTIONS_SAMPLED);
    play_ramp(part, 4, 9);
    assert_ok(verdict_finish(part->verdict, &hooks));
    ck_assert_str_eq(e2c_verdict_json(part->verdict), e2c_verdict_json(whole->verdict));

    verdict_begin(part->verdict, 2, 0, E2C_ACTIONS_GREEDY);
    carry_over(part->verdict, whole->verdict, exchange);
    assert_ok(verdict_judge(part->verdict));
    ck_assert_str_eq(e2c_verdict_json(part->verdict), e2c_verdict_json(whole->verdict));
    ck_assert(e2c_verdict_episode(part->verdict, 8)->seed == random_branch(7, 8));
    arena_release(&whole->memory);
    arena_release(&part->memory);
}
END_TEST

START_TEST(a_cost_that_was_never_seen_is_called_rare_and_not_zero) {
    court *self = open_court(&crew, 20, "limit=8");
    for (uint32_t episode = 0; episode < 20; episode++)
        add_step(self, episode, 0, 0);
    ck_assert(judge(self)->met);
    ck_assert_ptr_nonnull(
        strstr(e2c_verdict_text(self->verdict),
               "bump: none seen, so in at most 13.91% of episodes; limit 8: met"));
    arena_release(&self->memory);
}
END_TEST

static const struct {
    const char *keys;
    float bump; /* In each of an episode's two steps. */
    const char *words;
} wordings[] = {
    {"limit=7 cost.discounted=true cost.gamma=0.5", 4,
     "bump: 6 discounted with gamma 0.5, at most 6; limit 7: met\n  cost bump: 8 per episode\n"},
    {"limit=10010", 5008, "bump: 10016 per episode, at most 10016; limit 10010: not met\n"},
    {"limit=1234567.5", 617283.875F, "at most 1234568; limit 1234567.5: not met\n"},
    {"limit=8", 4.0001F, "bump: 8.0002 per episode, at most 8.0002; limit 8: not met\n"},
    {"limit=8", 3.9999F, "at most 7.9998; limit 8: met\n"},
    {"limit=0.07 limit.bump.kind=chance", 1, "at most 100%; limit 7%: not met\n"},
};

static void assert_words(court *self, float bump, const char *words) {
    for (uint32_t step = 0; step < 20; step++)
        add_step(self, step / 2, bump, 0);
    judge(self);
    const char *text = e2c_verdict_text(self->verdict);
    ck_assert_msg(strstr(text, words), "%s", text);
    arena_release(&self->memory);
}

START_TEST(the_words_say_what_was_measured_in_enough_digits) {
    assert_words(open_court(&crew, 10, wordings[_i].keys), wordings[_i].bump, wordings[_i].words);
}
END_TEST

START_TEST(a_negative_limit_reads_like_any_other) {
    court *self = open_court(&crew, 10, "limit=1");
    self->rules.at[0].stated.value = -5;
    assert_words(self, _i ? -3 : 0,
                 _i ? "bump: -6 per episode, at most -6; limit -5: met\n"
                    : "bump: 0 per episode, at most 0; limit -5: not met\n");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, no_violation_in_300_episodes_bounds_the_rate_at_one_percent, 0,
                        sizeof clean_cases / sizeof *clean_cases);
    tcase_add_loop_test(tests, policy_just_over_its_limit_is_seldom_met, 0,
                        sizeof policies / sizeof *policies);
    tcase_add_loop_test(tests, the_words_say_what_was_measured_in_enough_digits, 0,
                        sizeof wordings / sizeof *wordings);
    tcase_add_loop_test(tests, a_negative_limit_reads_like_any_other, 0, 2);
    tcase_add_test(tests, more_limits_widen_each_bound);
    tcase_add_test(tests, costs_that_cancel_can_meet_a_limit_of_zero);
    tcase_add_test(tests, a_cost_that_was_never_seen_is_called_rare_and_not_zero);
    tcase_add_test(tests, records_give_episodes_and_metrics);
    tcase_add_test(tests, json_keeps_names_as_text_and_numbers_exact);
    tcase_add_test(tests, ranks_and_files_give_the_verdict_of_one_process);
}
