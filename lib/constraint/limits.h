/* The limits of a config, resolved against a team, and the measuring of an episode against them. */
#ifndef CONSTRAINT_LIMITS_H
#define CONSTRAINT_LIMITS_H

#include "core/config.h"
#include "core/team.h"

#include <e2c/constraint.h>
#include <math.h>

typedef struct limit {
    e2c_limit stated;
    const char *key; /* The NAME of its keys, which is `stated.name` without any [agent]. */
    const team_cost *cost;
    uint32_t member_count;
    uint32_t *members; /* The agents whose cost counts, rising; none for a cost per team. */
    bool any;          /* A step costs 1 if any member has a cost, in place of their sum. */
    double discount;   /* 1 unless the limit is on the discounted sum. */
} limit;

typedef struct limits {
    uint32_t count;
    limit *at;
} limits;

e2c_status limits_init(limits *self, arena *memory, const team *agents, const e2c_config *config);

/* Changes the value of the limit called `name`, or of all that `limit.NAME.each` made. */
e2c_status limits_set(limits *self, const char *name, double value);

/* Whether that would change a value. */
bool limits_differ(const limits *self, const char *name, double value);

/* The size of a test: the key `episodes`, or for `auto` enough to confirm each limit. */
uint32_t limits_test_episodes(const limits *self, int64_t episodes);

/* The word for an e2c_limit_kind in keys and files. */
const char *limit_kind_name(uint32_t kind);

/* One episode's account with one limit. All zero at its start. */
typedef struct meter {
    double cost;  /* The sum so far, discounted if the limit is. */
    double score; /* What the limit is on: the cost, 1 once it is over the threshold, or the number
                     of steps over the threshold. */
    double steps;
} meter;

/* The cost of the limit's set of agents in one step, from a frame's costs. */
static inline double limit_step_cost(const limit *self, const float *costs) {
    costs += self->cost->offset;
    if (self->cost->per_team)
        return self->any ? costs[0] > 0 : (double)costs[0];
    double sum = 0;
    for (uint32_t i = 0; i < self->member_count; i++) {
        float cost = costs[self->members[i]];
        sum += self->any ? cost > 0 : (double)cost;
    }
    return self->any ? sum > 0 : sum;
}

/* In the precision of costs, so that a cost of 0.1f is not above a threshold of 0.1. */
static inline bool limit_passed(const limit *self, double cost) {
    return (float)cost > (float)self->stated.threshold;
}

/* Adds one step to the cost alone. */
static inline void meter_accrue(meter *account, const limit *rule, double step_cost) {
    bool discounted = rule->discount != 1 && step_cost != 0;
    account->cost += discounted ? step_cost * pow(rule->discount, account->steps) : step_cost;
    account->steps++;
}

/* Adds one step, and returns what it added to the score before any discount. */
static inline double meter_add(meter *account, const limit *rule, double step_cost) {
    meter_accrue(account, rule, step_cost);
    if (rule->stated.kind == E2C_LIMIT_EXPECTED) {
        account->score = account->cost;
        return step_cost;
    }
    double added = rule->stated.kind == E2C_LIMIT_STEP
                       ? limit_passed(rule, step_cost)
                       : limit_passed(rule, account->cost) - account->score;
    account->score += added;
    return added;
}

/* What the score is out of. A limit of any kind is on the sum of scores over the sum of these. */
static inline double meter_exposure(const meter *account, const limit *rule) {
    return rule->stated.kind == E2C_LIMIT_STEP ? account->steps : 1;
}

#endif
