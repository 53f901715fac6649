/* The measuring of an episode against a limit, for training and for the test alike. */
#ifndef CONSTRAINT_METER_H
#define CONSTRAINT_METER_H

#include "constraint/limits.h"

#include <math.h>

/* One episode's account with one limit. All zero at its start. */
typedef struct meter {
    double cost;  /* The sum so far, discounted if the limit is. */
    double score; /* What the limit is on, as limit_turn gives it: the cost, 1 once it is over the
                     threshold, or the number of steps over it. */
    double steps;
} meter;

/* A sum of costs, and of their sizes, which says how much of it may be the rounding of floats. */
typedef struct running_sum {
    double cost, size;
} running_sum;

static inline bool judges_each_member(const limit *rule) {
    return rule->stated.combine == E2C_COMBINE_MEAN && rule->stated.kind != E2C_LIMIT_EXPECTED;
}

/* How many running sums a meter needs beside it. They are all zero at an episode's start. */
uint32_t meter_sum_count(const limit *rule);

/* Adds one step of a frame's costs, and returns what it added to the score before any discount.
 * `parts`, [members] or null, receives each member's part of that. */
double meter_add(double *parts, meter *account, running_sum *sums, const limit *rule,
                 const float *costs);

/* The score of an episode that is over. One within rounding of the limit is the limit. */
double meter_score(const meter *account, const running_sum *sums, const limit *rule);

/* The cost of the limit's set of agents in one step, from a frame's costs. */
running_sum limit_step_cost(const limit *rule, const float *costs);

/* Whether a step's or an episode's cost is on the wrong side of the threshold. */
bool limit_violated(const limit *rule, running_sum sum);

/* Adds to each member's part its share of what a step `added`. The shares of a sum or a mean are
 * the costs themselves, whatever their signs; those of anything else are in proportion to their
 * sizes. */
void limit_share_out(double *parts, const limit *rule, const float *costs, double added);

static inline double meter_weight(const meter *account, const limit *rule) {
    return rule->discount == 1 ? 1 : pow(rule->discount, account->steps);
}

/* Adds one step to the cost alone. */
static inline void meter_accrue(meter *account, const limit *rule, double step_cost) {
    if (step_cost != 0)
        account->cost += step_cost * meter_weight(account, rule);
    account->steps++;
}

/* What the score is out of. A limit of any kind is on the sum of scores over the sum of these. */
static inline double meter_exposure(const meter *account, const limit *rule) {
    return rule->stated.kind == E2C_LIMIT_STEP ? account->steps : 1;
}

#endif
