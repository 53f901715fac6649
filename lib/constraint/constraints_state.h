/* What constraints.c and the public calls in calls.c share. */
#ifndef CONSTRAINT_CONSTRAINTS_STATE_H
#define CONSTRAINT_CONSTRAINTS_STATE_H

#include "constraint/constraints.h"
#include "constraint/multiplier.h"

/* One instance's record of one account. */
typedef struct ledger {
    meter episode;
    tally ended; /* Since the last update. */
} ledger;

typedef struct controller {
    estimate cost;
    double aim;
    double range;      /* The widest cost_range so far. */
    double first_cost; /* The first mean measured; after a teacher, the highest since. */
    double worst_cost; /* The highest recent mean. */
    double progress;   /* When the last mean was measured. */
    double noise;      /* The moving mean of the error's, for the episodes of a usual update. */
    multiplier weight;
    double reach;    /* Of the unseen episode that the test will make room for. */
    double accident; /* The size of one, if most episodes have no cost. */
} controller;

/* An account is a limit that is measured and may have a multiplier. The team's limits are the first
 * accounts. Under an individual method, each member's share of each limit follows them: its `cost`
 * is the member's part of the limit's score. */
struct e2c_constraints {
    arena memory;
    settings options;
    team agents;
    limits rules;
    uint32_t instances;
    uint32_t test_episodes; /* By the config; a trainer brings its own count. */
    double teammates;       /* How much of their cost an agent answers for. */
    size_t account_count;
    size_t *first_share;     /* [limits] The account of the first member; 0 if it is not shared. */
    controller *controllers; /* [accounts] */
    tally *totals;           /* [accounts] */
    ledger *ledgers;         /* [instances][accounts + 1] The spare one parts the cache lines. */
    size_t
        *first_sum; /* [limits + 1] Each meter's place among an instance's sums, and their end. */
    running_sum *sums; /* [instances][sum_stride] */
    double *parts;     /* [instances][part_stride] Each member's part of one step's charge. */
    size_t sum_stride, part_stride;
    bool *under_way; /* [instances] For the checks of the public calls. */
};

/* The caller has set `memory` and `instances`. */
e2c_status constraints_init(e2c_constraints *self, const e2c_team *team_description,
                            const e2c_config *config);

/* After limits_set. A limit that the cost was over and is now within loses its multipliers, which
 * were wound up against the old value. */
void constraints_release(e2c_constraints *self);

#endif
