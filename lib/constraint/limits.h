/* The limits of a config, resolved against a team, and the measuring of an episode against them. */
#ifndef CONSTRAINT_LIMITS_H
#define CONSTRAINT_LIMITS_H

#include "core/config.h"
#include "core/team.h"

#include <e2c/constraint.h>

typedef struct limit {
    e2c_limit stated;
    const team_cost *cost;
    uint32_t member_count;
    uint32_t *members; /* The agents whose cost counts; none for a cost per team. */
    bool any;          /* A step costs 1 if any member has a cost, in place of their sum. */
    double discount;   /* 1 unless the limit is on the discounted sum. */
} limit;

typedef struct limits {
    uint32_t count;
    limit *at;
} limits;

e2c_status limits_init(limits *self, arena *memory, const team *agents, const e2c_config *config);

/* One episode's account with one limit. All zero at its start. */
typedef struct meter {
    double cost;  /* The sum so far, discounted if the limit is. */
    double score; /* What the limit is on: the cost, 1 once it is over the threshold, or the number
                     of steps over the threshold. */
    double steps;
} meter;

/* The cost of the limit's set of agents in one step, from a frame's costs. */
double limit_step_cost(const limit *self, const float *costs);

/* Adds one step, and returns what it added to the score before any discount. */
double meter_add(meter *account, const limit *rule, double step_cost);

#endif
