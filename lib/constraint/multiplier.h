/* The rules that move a Lagrange multiplier, and the cost that they aim at. */
#ifndef CONSTRAINT_MULTIPLIER_H
#define CONSTRAINT_MULTIPLIER_H

#include "constraint/limits.h"
#include "constraint/tally.h"

typedef struct multiplier {
    double value;
    double integral, smoothed_error;
} multiplier;

/* How widely a cost ranges around its limit. It stands in for the limit's size where it is less, as
 * when most of the cost is fixed. */
double cost_range(const estimate *cost, const e2c_limit *stated);

/* The limit less its margin, for a test of `test_episodes` and one unseen that adds `reach`.
 * `range` is the widest cost_range so far. */
double aim_under_limit(const e2c_limit *stated, const estimate *cost, double range, double reach,
                       uint32_t test_episodes, const settings *options);

/* How much of its first or worst excess over the aim a cost may still have, `progress` into a run.
 */
double eased_excess(double first_excess, double worst_excess, double progress, double lambda,
                    const settings *options);

/* How far a cost is over its aim, and the standard error of that. */
typedef struct cost_error {
    double value, noise;
} cost_error;

/* Of the latest `episodes`. With `multiplier.scaled` it is about -1 to 1. */
cost_error constraint_error(const estimate *cost, double episodes, double aim, double range,
                            const settings *options);

/* The same for a cost that is mostly 0, and now and then an `accident`. Its aim is above 0. */
cost_error accident_error(const estimate *cost, double episodes, double aim, double accident);

/* How many usual updates one is worth at `progress`, if the last came at `before`. */
double update_pace(double before, double progress, const settings *options);

/* One step of `multiplier.rule`. */
void multiplier_update(multiplier *self, cost_error error, double pace, const settings *options);

#endif
