/* The rules that move a Lagrange multiplier, and the cost that they aim at. */
#ifndef CONSTRAINT_MULTIPLIER_H
#define CONSTRAINT_MULTIPLIER_H

#include "constraint/limits.h"

typedef struct multiplier {
    double value;
    double integral, smoothed_error;
} multiplier;

/* The limit less its margin, for a test of `limit_count` limits on `test_episodes`.
 * `deviation` is that of the cost between episodes. */
double aim_under_limit(const e2c_limit *stated, double deviation, uint32_t limit_count,
                       uint32_t test_episodes, const settings *options);

/* How far a measured cost is over its aim: from -1 to 1 with `multiplier.scaled`. */
double constraint_error(double cost, double deviation, double aim, double limit_value,
                        const settings *options);

/* One step of `multiplier.rule`. */
void multiplier_update(multiplier *self, double error, const settings *options);

#endif
