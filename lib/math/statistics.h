/* Quantiles and one-sided confidence bounds. A `risk` is the probability of the upper tail, above
 * 0 and at most one half. */
#ifndef MATH_STATISTICS_H
#define MATH_STATISTICS_H

#include <stdint.h>

/* How often a test may pass a policy that breaks a limit. */
#define TEST_RISK 0.05

/* The risk that each of `count` bounds may take, for all to hold together at TEST_RISK. */
static inline double bonferroni_risk(uint32_t count) {
    return TEST_RISK / (count ? count : 1);
}

double normal_quantile(double risk);
double student_quantile(double risk, double freedom);

/* The exact upper bound on a probability. The counts need not be whole. */
double clopper_pearson_upper(double events, double trials, double risk);

/* Sums over a sample's residuals, which are its values less their mean. All zero at first. */
typedef struct residuals {
    double count, squares, cubes, largest;
} residuals;

void residuals_add(residuals *self, double residual);

/* These need two residuals. */
double residuals_deviation(const residuals *self);

/* How far above the sample's mean its upper bound lies: Student's t, widened for a long right
 * tail. It is approximate, as no sample tells the size of an event that it does not hold. */
double residuals_allowance(const residuals *self, double risk);

#endif
