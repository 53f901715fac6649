/* The constraints as the trainer uses them: without argument checks, and in the caller's
 * floating-point mode. */
#ifndef CONSTRAINT_CONSTRAINTS_H
#define CONSTRAINT_CONSTRAINTS_H

#include "constraint/meter.h"
#include "storage/archive.h"
#include "storage/instance_array.h"

const limits *constraints_limits(const e2c_constraints *self);

/* Sets the value in force of `cost.teammates`, whose `auto` is otherwise 1. */
void constraints_share_blame(e2c_constraints *self, double teammates);

/* How much of its teammates' cost under a limit an agent now answers for. */
double constraints_blame(const e2c_constraints *self, uint32_t index);

/* What an advantage of the parts, with that blame, is multiplied by for its own to count once. */
double constraints_unit(const e2c_constraints *self, uint32_t index);

/* Sets how much an unseen episode will add to the test's sum of scores, for the automatic margin,
 * and the size of an accident, for a cost that most episodes lack. */
void constraints_expect(e2c_constraints *self, uint32_t index, double reach, double accident);

void constraints_begin(e2c_constraints *self, uint32_t instance);

/* `signals` is [limits][agents], or null. */
void constraints_step(float *signals, e2c_constraints *self, uint32_t instance, const float *costs);

/* The same with `signals` as [heads][agents], each an agent's own part with no blame for others'. A
 * shared head has each agent's own limit's. */
void constraints_step_parts(float *signals, e2c_constraints *self, uint32_t instance,
                            const float *costs);
void constraints_end(e2c_constraints *self, uint32_t instance);

/* Of the instance's episode so far. */
double constraints_score(const e2c_constraints *self, uint32_t instance, uint32_t index);

/* Whether a limit binds whose cost is rare, and whether the episode so far is a failure of one. */
bool constraints_any_rare(const e2c_constraints *self);
bool constraints_went_wrong(const e2c_constraints *self, uint32_t instance);

/* For the critic. Of a chance limit, the share of the threshold that the episode has used, from
 * 0 to 1, and once it is passed, 1 more than the share of agents that have. Of other limits, 0. */
float constraints_spent(const e2c_constraints *self, uint32_t instance, uint32_t index);

/* Drops the episodes that await an update. */
void constraints_forget_ended(e2c_constraints *self);

/* Sums the ended episodes over ranks and moves the multipliers. `progress` is the share of the run
 * that is done; the automatic margin suits a test of `test_episodes`. An update that `waits`
 * measures the costs, and only lets multipliers fall. */
e2c_status constraints_update(e2c_constraints *self, double progress, uint32_t test_episodes,
                              bool waits);

typedef struct limit_reading {
    double mean;       /* Of the last update that had episodes; NaN before it. */
    double deviation;  /* Between episodes, smoothed over updates. */
    double recent;     /* The mean, smoothed likewise. */
    double aim;        /* The limit less its margin. */
    double multiplier; /* The mean, if each agent has its own. */
    bool saturated;    /* A multiplier's steady part is near its ceiling. */
    bool forbids;      /* The limit is 0, and the cost has never been negative. */
} limit_reading;

limit_reading constraints_reading(const e2c_constraints *self, uint32_t index);

/* Whether a multiplier is very large, and yet its cost is a standard deviation above both the
 * aim and the untrained policy's. */
bool constraints_any_stuck(const e2c_constraints *self);

/* Takes back what any multiplier, or its integral, has over `most`. */
void constraints_cap(e2c_constraints *self, double most);

/* For a run whose first cost was a teacher's: aims ease from the recent cost, if that is higher. */
void constraints_ease_from_worst(e2c_constraints *self);

/* Whether recent episodes are over a limit. */
bool constraints_any_broken(const e2c_constraints *self);

/* The largest of the limits' multipliers. */
double constraints_steepest(const e2c_constraints *self);

/* The multipliers, the readings and the limits' values, under "constraints.". */
void constraints_serialise(archive *file, e2c_constraints *self);

/* What belongs to the instances: episodes under way, and those that await an update. */
void constraints_serialise_episodes(archive *file, e2c_constraints *self);

/* Where the episodes under way lie. */
enum { CONSTRAINT_ARRAYS = 2 };
void constraints_list_arrays(instance_array *arrays, const e2c_constraints *self);

/* The part of that which format 1 lacks. */
void constraints_serialise_additions(archive *file, e2c_constraints *self);
void constraints_serialise_episode_additions(archive *file, e2c_constraints *self);

#endif
