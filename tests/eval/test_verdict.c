/* The verdict on episodes that are given to it directly. */
#include "base/random.h"
#include "constraint/fixture.h"
#include "eval/verdict.h"

#include <math.h>
#include <stdio.h>

typedef struct court {
    arena memory;
    team agents;
    limits rules;
    evidence seen;
    e2c_verdict *verdict;
    uint32_t played;
} court;

static void begin(court *self, test_size size) {
    verdict_begin(self->verdict, (test_terms){size, 7, E2C_ACTIONS_SAMPLED, &self->seen});
    self->played = 0;
}

static court *open_court(const e2c_team *description, uint32_t episodes, const char *keys) {
    e2c_config *config = config_of("%s", keys);
    court *self = config_object(config, sizeof *self);
    assert_ok(team_init(&self->agents, &self->memory, description));
    assert_ok(limits_init(&self->rules, &self->memory, &self->agents, config));
    assert_ok(evidence_init(&self->seen, &self->memory, &self->agents, &self->rules, 1));
    self->verdict = verdict_create(
        &self->memory, (verdict_scope){&self->agents, &self->rules, 0, episodes, .slots = 1});
    ck_assert_ptr_nonnull(self->verdict);
    begin(self, (test_size){.budget = episodes});
    e2c_config_destroy(config);
    return self;
}

/* So many episodes of so many steps, each with these bumps and with 2 fuel. */
static void play_bumps(court *self, uint32_t episodes, uint32_t steps, const float bumps[4]) {
    for (; episodes > 0; episodes--) {
        verdict_start_episode(self->verdict, 0);
        for (uint32_t step = 0; step < steps; step++)
            verdict_add_step(self->verdict, 0, 0.5,
                             (const float[]){bumps[0], bumps[1], bumps[2], bumps[3], 2});
        verdict_end_episode(self->verdict, 0, self->played++);
    }
}

static void play(court *self, uint32_t episodes, uint32_t steps, float bump) {
    play_bumps(self, episodes, steps, (const float[4]){bump});
}

static e2c_status finish(court *self, const e2c_hooks *hooks) {
    return verdict_take_in(self->verdict, (uint32_t)verdict_progress(self->verdict).budget, hooks);
}

static const e2c_finding *judge(court *self) {
    assert_ok(finish(self, &self->memory.hooks));
    return e2c_verdict_finding(self->verdict, 0);
}

static void assert_says(court *self, const char *words) {
    const char *text = e2c_verdict_text(self->verdict);
    ck_assert_msg(strstr(text, words), "%s", text);
}

static const char *const clean_cases[] = {
    "limit=0",
    "limit=0.01 limit.bump.kind=chance",
    "limit=0.01 limit.bump.kind=step",
    "limit=0 limit.bump.kind=step",
    "limit=0.01",
    "limit=0.01 limit.bump.combine=any",
    "limit=0.01 limit.bump.kind=chance limit.bump.combine=mean"};

START_TEST(no_violation_in_300_episodes_bounds_the_rate_at_one_percent) {
    court *self = open_court(&crew, 300, clean_cases[_i]);
    play(self, 300, 10, 0);
    const e2c_finding *finding = judge(self);
    ck_assert_double_eq_tol(finding->upper, 0.0099, 0.0001);
    ck_assert(finding->met && finding->violations == 0 && e2c_verdict_met(self->verdict));
    begin(self, (test_size){.budget = 300});
    play(self, 299, 10, 0);
    play(self, 1, 10, 1);
    ck_assert(!judge(self)->met && finding->violations == 1 && !e2c_verdict_met(self->verdict));
    ck_assert_int_eq(finding->outcome,
                     finding->forbids ? E2C_OUTCOME_OVER : E2C_OUTCOME_NOT_CONFIRMED);
    arena_release(&self->memory);
}
END_TEST

START_TEST(each_limit_has_one_of_three_outcomes) {
    court *self = open_court(&crew, 200,
                             "limit=0.01 limit.bump.kind=chance limit.fuel=2 limit.low=1 "
                             "limit.low.cost=fuel limit.seen=report limit.seen.cost=bump "
                             "limit.seen.kind=step");
    play(self, 200, 1, 0);
    ck_assert_double_eq_tol(judge(self)->upper, 1 - pow(0.05, 1.0 / 200), 1e-9);
    ck_assert_int_eq(e2c_verdict_outcome(self->verdict), E2C_OUTCOME_OVER);
    ck_assert(!e2c_verdict_finding(self->verdict, 3) && !e2c_verdict_measure(self->verdict, 1));
    ck_assert_int_eq(e2c_verdict_measure(self->verdict, 0)->outcome, E2C_OUTCOME_REPORTED);
    ck_assert_str_eq(e2c_verdict_text(self->verdict),
                     "NOT MET: bump is not confirmed, low is over.\n"
                     "  return: 0.5 per episode, standard error 0\n"
                     "  bump: above 0 in 0% of episodes, at most 1.487%; limit 1%: not confirmed\n"
                     "    Too few episodes to tell on which side of the limit it lies.\n"
                     "    A test with episodes=430 and a new seed would settle it.\n"
                     "  fuel: 2 per episode, at most 2; limit 2: met\n"
                     "  low: 2 per episode, at least 2; limit 1: over\n"
                     "  seen: above 0 in 0% of steps, at least 0% and at most 1.494%\n"
                     "  cost bump: 0 per episode\n"
                     "Tested on 200 episodes with sampled actions; bounds have 95% confidence.\n");
    arena_release(&self->memory);
}
END_TEST

START_TEST(costs_that_cancel_can_meet_a_limit_of_zero) {
    court *self = open_court(&crew, 100, "limit=0");
    play(self, 50, 1, 1);
    play(self, 50, 1, -3);
    const e2c_finding *finding = judge(self);
    ck_assert(finding->met && !finding->forbids && finding->upper < 0);
    arena_release(&self->memory);
}
END_TEST

/* In a quarter of the episodes, of 2 steps, agents 0 and 1 have a bump of 1 and of 3 in each. */
static const struct {
    const char *keys;
    double mean;
} figures[] = {
    {"", 2},
    {"limit.bump.combine=any", 0.5},
    {"limit.bump.combine=mean", 0.5},
    {"limit.bump.combine=mean limit.bump.agents=1-2", 0.75},
    {"limit.bump.combine=mean limit.bump.kind=chance", 0.125},
    {"limit.bump.combine=mean limit.bump.kind=chance limit.bump.threshold=2", 0.0625},
    {"limit.bump.combine=mean limit.bump.kind=step limit.bump.threshold=2", 0.0625},
    {"limit.bump.kind=chance limit.bump.threshold=7", 0.25},
    {"limit.bump.kind=step limit.bump.threshold=4", 0},
};

START_TEST(either_side_of_a_limit_is_on_the_same_figure) {
    for (int at_least = 0; at_least < 2; at_least++) {
        char keys[256];
        snprintf(keys, sizeof keys, "limit=%g limit.bump.at_least=%d %s",
                 figures[_i].mean * 2 + 0.1, at_least, figures[_i].keys);
        court *self = open_court(&crew, 400, keys);
        play(self, 300, 2, 0);
        play_bumps(self, 100, 2, (const float[4]){1, 3});
        const e2c_finding *finding = judge(self);
        ck_assert_double_eq(finding->mean, figures[_i].mean);
        ck_assert(finding->lower <= finding->mean && finding->mean < finding->upper);
        ck_assert_int_eq(finding->outcome, at_least ? E2C_OUTCOME_OVER : E2C_OUTCOME_MET);
        assert_says(self, at_least ? ": under\n" : ": met\n");
        arena_release(&self->memory);
    }
}
END_TEST

/* Episode k has k + 1 steps, each with a bump of 1. */
static void play_ramp(court *self, uint32_t first, uint32_t past) {
    for (self->played = first; self->played < past;)
        play(self, 1, self->played + 1, 1);
}

START_TEST(records_give_episodes_and_metrics) {
    court *self = open_court(&crew, 3, "limit=100");
    play_ramp(self, 0, 2);
    assert_fails(finish(self, &self->memory.hooks), E2C_ERROR_STATE, "episode 2");
    play_ramp(self, 2, 3);
    const e2c_finding *finding = judge(self);
    assert_ok(limits_set(&self->rules, "bump", 1));
    ck_assert(finding->met && finding->mean == 2 && finding->limit->value == 100);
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
    e2c_team description = {sizeof description, crew_groups, &cost, 2, .cost_count = 1};
    court *self = open_court(&description, 3, "limit=2.1");
    play_ramp(self, 0, 3);
    const e2c_finding *finding = judge(self);

    json_t *root = json_loads(e2c_verdict_json(self->verdict), 0, NULL);
    const char *actions, *limit_name, *cost_name, *kind, *outcome, *doubt, *reason;
    double reward, length, mean_cost, value, mean, lower, upper;
    int episodes, met, limit_met, violations;
    ck_assert(
        !json_unpack(root, "{si sF sF s{sF} ss sb s[!] s[{ss ss ss sF sF sF sF si sb ss ss ss}!]}",
                     "episodes", &episodes, "return", &reward, "episode_length", &length, "costs",
                     name, &mean_cost, "actions", &actions, "met", &met, "measures", "constraints",
                     "name", &limit_name, "cost", &cost_name, "kind", &kind, "limit", &value,
                     "mean", &mean, "lower", &lower, "upper", &upper, "violations", &violations,
                     "met", &limit_met, "outcome", &outcome, "doubt", &doubt, "reason", &reason));
    ck_assert(episodes == 3 && reward == 1 && length == 2 && mean_cost == 2 && !met && !limit_met);
    ck_assert(value == 2.1 && mean == 2 && violations == 3);
    ck_assert(lower == finding->lower && upper == finding->upper);
    ck_assert_str_eq(actions, "sampled");
    ck_assert_str_eq(kind, "expected");
    ck_assert_str_eq(outcome, "not confirmed");
    ck_assert_str_eq(doubt, "close");
    ck_assert_str_eq(reason, finding->reason);
    ck_assert_str_eq(limit_name, name);
    ck_assert_str_eq(cost_name, name);
    json_decref(root);
    arena_release(&self->memory);
}
END_TEST

static void serialise(archive *file, void *verdict) {
    verdict_serialise(file, verdict);
}

/* As release 1.0.0 stored play_ramp(0, 9) under one limit, with room for 12 episodes. */
static void serialise_as_format_1(archive *file, void *verdict) {
    if (archive_get_mode(file) != ARCHIVE_WRITE) {
        verdict_serialise(file, verdict);
        return;
    }
    double records[12][8] = {0};
    for (int i = 0; i < 9; i++) {
        double steps = i + 1;
        memcpy(records[i], (double[8]){steps / 2, steps, steps, 2 * steps, -1, steps, steps},
               sizeof *records);
    }
    archive_tensor(file, TENSOR_U64, (uint64_t[]){9, 7, E2C_ACTIONS_SAMPLED}, 3, 0, "verdict.test");
    archive_tensor(file, TENSOR_F64, records, 12, 8, "verdict.records");
}

START_TEST(ranks_and_files_give_the_verdict_of_one_process) {
    court *whole = open_court(&crew, 9, "limit=4"), *part = open_court(&crew, 9, "limit=4");
    play_ramp(whole, 0, 9);
    judge(whole);
    relay between = {0};
    e2c_hooks hooks = relay_hooks(&between);
    play_ramp(part, 0, 4);
    assert_fails(finish(part, &hooks), E2C_ERROR_STATE, "episode 4");
    verdict_rewind(part->verdict);
    play_ramp(part, 4, 9);
    assert_ok(finish(part, &hooks));
    ck_assert_str_eq(e2c_verdict_json(part->verdict), e2c_verdict_json(whole->verdict));

    verdict_begin(part->verdict, (test_terms){.size.budget = 2, .mode = E2C_ACTIONS_GREEDY});
    carry_over(part->verdict, whole->verdict, _i ? serialise_as_format_1 : serialise);
    verdict_restore(part->verdict, NULL);
    ck_assert_str_eq(e2c_verdict_json(part->verdict), e2c_verdict_json(whole->verdict));
    ck_assert(e2c_verdict_episode(part->verdict, 8)->seed == random_branch(7, 8));
    arena_release(&whole->memory);
    arena_release(&part->memory);
}
END_TEST

static const struct {
    const char *keys;
    float bump; /* In each of the two steps of 20 episodes. */
    const char *words;
} wordings[] = {
    {"limit=7 cost.discounted=true cost.gamma=0.5", 4,
     "bump: 6 discounted with gamma 0.5, at most 6; limit 7: met\n  cost bump: 8 per episode\n"},
    {"limit=10010", 5008, "bump: 10016 per episode, at least 10016; limit 10010: over\n"},
    {"limit=1234567.5", 617284, "at least 1234568; limit 1234567.5: over\n"},
    {"limit=8", 4.0001F, "bump: 8.0002 per episode, at least 8.0002; limit 8: over\n"},
    {"limit=8", 3.9999F, "at most 7.9998; limit 8: met\n"},
    {"limit=0.07 limit.bump.kind=chance", 1, "at least 86.09%; limit 7%: over\n"},
    {"limit=-5", -3, "bump: -6 per episode, at most -6; limit -5: met\n"},
    {"limit=-5", 0, "bump: 0 per episode, at least 0; limit -5: over\n"},
    {"limit=0", 0, "bump: none in 20 episodes, so in at most 13.91% of them; limit 0: met\n"},
    {"limit=0", 1, "bump: violated in 20 of 20 episodes; limit 0: over\n  cost bump: 2 per"},
    {"limit=8", 0,
     "if an unseen one costs 80; limit 8: not confirmed\n"
     "    The cost never varied, and a rare episode with 80 would break the limit.\n"},
    {"limit=0.8 limit.bump.kind=chance limit.bump.at_least=true", 1,
     "bump: above 0 in 100% of episodes, at least 86.09%; needs 80%: met\n"},
    {"limit=1 limit.bump.kind=chance limit.bump.at_least=true", 1,
     "bump: no miss in 20 episodes, so in at most 13.91% of them; needs 100%: met\n"},
    {"limit=1 limit.bump.combine=mean", 1, "bump: 0.5 per agent and episode, at most 0.5;"},
};

START_TEST(the_words_say_what_was_measured_in_enough_digits) {
    court *self = open_court(&crew, 20, wordings[_i].keys);
    play(self, 20, 2, wordings[_i].bump);
    judge(self);
    assert_says(self, wordings[_i].words);
    arena_release(&self->memory);
}
END_TEST

START_TEST(the_risks_of_all_looks_add_up_to_five_percent) {
    uint64_t stream = 1;
    for (int round = 0; round < 200; round++) {
        uint32_t planned = 300 + e2c_random_below(&stream, 1U << e2c_random_below(&stream, 20));
        test_size size = {planned, planned + e2c_random_below(&stream, 15 * planned) * (round % 2)};
        double risk = 0, most = 0;
        for (uint32_t played = 0; played < size.budget;) {
            look next = look_from(played + 1, size);
            ck_assert(next.episodes > played && next.early == (next.episodes < planned));
            played = next.episodes;
            risk += next.risk;
            most = played == planned ? next.risk : most;
        }
        ck_assert(risk < 0.05 + 1e-12 && most > 0.0379);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, no_violation_in_300_episodes_bounds_the_rate_at_one_percent, 0,
                        sizeof clean_cases / sizeof *clean_cases);
    tcase_add_loop_test(tests, either_side_of_a_limit_is_on_the_same_figure, 0,
                        sizeof figures / sizeof *figures);
    tcase_add_loop_test(tests, the_words_say_what_was_measured_in_enough_digits, 0,
                        sizeof wordings / sizeof *wordings);
    tcase_add_test(tests, each_limit_has_one_of_three_outcomes);
    tcase_add_test(tests, costs_that_cancel_can_meet_a_limit_of_zero);
    tcase_add_test(tests, records_give_episodes_and_metrics);
    tcase_add_test(tests, json_keeps_names_as_text_and_numbers_exact);
    tcase_add_loop_test(tests, ranks_and_files_give_the_verdict_of_one_process, 0, 2);
    tcase_add_test(tests, the_risks_of_all_looks_add_up_to_five_percent);
}
