#include "eval/looks.h"

#include "base/integers.h"
#include "math/statistics.h"

#include <math.h>

enum {
    FIRST_LOOK = 300,  /* So many show an event of 1 in 100 to the monitor, 95 times in 100. */
    USUAL_PLAN = 1000, /* Unless the run itself was shorter. */
    LATE_LOOKS = 4,    /* Each doubles the episodes. */
    MOST_USUAL_PLAN = 20000,    /* More only for a small share, or after a longer run. */
    MOST_USUAL_BUDGET = 100000, /* More only for a small share. */
    MOST_BUDGET = 10000000,
    MOST_RECORD_NUMBERS = 1 << 26,
    NUMBERS_PER_EPISODE = 11 /* Besides one for each cost and limit. */
};

/* The parts of TEST_RISK that go before and after the planned look. They widen its bound by 8%. */
static const double EARLY_RISK = 0.008, LATE_RISK = 0.004;

/* More episodes narrow the bound, which lets training aim closer to the limit. */
static const double SPARE_SHARE = 0.25;

/* A test that expects this many events sees none less than once in 100 times. */
static const double SURE_EVENTS = 5;

static double early_look(uint32_t index) {
    return 10 * round(FIRST_LOOK * pow(M_SQRT2, index) / 10);
}

look look_from(uint32_t episodes, test_size size) {
    if (size.planned == 0)
        return (look){size.budget, TEST_RISK, false};
    uint32_t count = 0;
    while (early_look(count) < size.planned)
        count++;
    for (uint32_t i = 0; i < count; i++)
        if (early_look(i) >= episodes)
            return (look){(uint32_t)early_look(i), EARLY_RISK / count, true};
    look found = {size.planned, TEST_RISK, false};
    found.risk -= (count > 0 ? EARLY_RISK : 0) + (size.planned < size.budget ? LATE_RISK : 0);
    while (found.episodes < episodes && found.episodes < size.budget)
        found = (look){MIN(2 * found.episodes, size.budget), LATE_RISK / LATE_LOOKS, false};
    return found;
}

/* How many events a test must expect at each limit, for a policy with half as many to pass all the
 * limits 99 times in 100. */
static double telling_events(const limits *rules) {
    return 50 + 9 * log(rules->count);
}

/* The episodes for a limit that allows one event in `spacing` of them. None if even a test with no
 * event could not confirm it. */
static double episodes_for(const limits *rules, double spacing, double most) {
    bool hopeless = -log(TEST_RISK - EARLY_RISK) * spacing > most;
    return hopeless ? 0 : fmin(round(telling_events(rules) * spacing), most);
}

uint32_t test_capacity(const team *agents, const limits *rules, int64_t episodes) {
    if (episodes != AUTO)
        return (uint32_t)episodes;
    double numbers = (double)agents->cost_count + rules->count + rules->measure_count;
    double most = fmin(MOST_BUDGET, MOST_RECORD_NUMBERS / (NUMBERS_PER_EPISODE + numbers));
    double capacity = rules->count ? fmin(MOST_USUAL_BUDGET, most) : USUAL_PLAN;
    for (uint32_t i = 0; i < rules->count; i++) {
        e2c_limit rule = limit_at_most(&rules->at[i]);
        if (rule.kind != E2C_LIMIT_EXPECTED && rule.value > 0)
            capacity = fmax(capacity, episodes_for(rules, 1 / rule.value, most));
    }
    return (uint32_t)capacity;
}

static double episodes_against(const sightings *seen) {
    return seen->positives > 0 ? ceil(SURE_EVENTS * seen->episodes / seen->positives) : 0;
}

double episodes_against_training(const history *scores) {
    const sightings *early = &scores->early, *late = &scores->late;
    sightings all = history_whole(scores);
    bool learned = early->positives > 0 && late->episodes > 0 &&
                   clopper_pearson_upper(late->positives, late->episodes, TEST_RISK) <
                       early->positives / early->episodes / 2;
    return fmax(learned ? 0 : episodes_against(&all), episodes_against(&scores->own));
}

/* The widest spread within a range is that of episodes at its two ends, so the limit allows one at
 * the top in so many. A cost that never varied is taken to count events. */
static double cost_spacing(const history *scores, double allowed) {
    sightings all = history_whole(scores), recent = history_recent(scores);
    if (allowed <= all.lowest)
        return 0;
    double highest = recent.episodes > 0 ? recent.highest : all.highest;
    if (all.highest == all.lowest)
        highest = all.lowest + (all.lowest == 0 ? 1 : fabs(all.lowest));
    return (highest - all.lowest) / (allowed - all.lowest);
}

static double longest_over_mean(const evidence *seen) {
    history all = evidence_of_length(seen);
    sightings lengths = history_recent(&all);
    return lengths.total > 0 ? lengths.highest * lengths.episodes / lengths.total : 1;
}

double unseen_reach(const evidence *seen, uint32_t index) {
    uint32_t kind = seen->rules->at[index].stated.kind;
    if (kind != E2C_LIMIT_EXPECTED)
        return kind == E2C_LIMIT_STEP ? longest_over_mean(seen) : 1;
    history scores = evidence_of_limit(seen, index);
    sightings recent = history_recent(&scores);
    return recent.episodes > 0 ? recent.highest - recent.total / recent.episodes : 0;
}

double accident_size(const evidence *seen, uint32_t index) {
    uint32_t kind = seen->rules->at[index].stated.kind;
    history scores = evidence_of_limit(seen, index);
    sightings costs = scores.late.positives > 0 ? scores.late : history_whole(&scores);
    if (kind != E2C_LIMIT_EXPECTED || costs.total <= 0 || costs.lowest < 0)
        return kind == E2C_LIMIT_CHANCE;
    return fmax(costs.squares / costs.total - costs.total / costs.episodes, 0);
}

static double episodes_needed(const limits *rules, uint32_t index, const evidence *seen,
                              double run_episodes, double capacity) {
    double most = fmin(fmax(run_episodes, MOST_USUAL_PLAN), capacity);
    e2c_limit rule = limit_at_most(&rules->at[index]);
    history scores = evidence_of_limit(seen, index);
    if (rule.value == 0 && history_whole(&scores).lowest >= 0)
        return fmin(episodes_against_training(&scores), most);
    if (rule.kind == E2C_LIMIT_EXPECTED)
        return fmin(episodes_for(rules, cost_spacing(&scores, rule.value), capacity), most);
    double weight = rule.kind == E2C_LIMIT_STEP ? longest_over_mean(seen) : 1;
    return episodes_for(rules, weight / rule.value, capacity);
}

test_size test_size_for(const limits *rules, const evidence *seen, double run_episodes,
                        uint32_t capacity) {
    double planned = fmax(fmin(run_episodes, USUAL_PLAN), FIRST_LOOK);
    if (rules->count == 0)
        return (test_size){(uint32_t)planned, (uint32_t)planned};
    planned = fmax(planned, fmin(SPARE_SHARE * run_episodes, MOST_USUAL_PLAN));
    for (uint32_t i = 0; i < rules->count; i++)
        planned = fmax(planned, episodes_needed(rules, i, seen, run_episodes, capacity));
    return (test_size){(uint32_t)planned, MIN((uint32_t)planned << LATE_LOOKS, capacity)};
}
