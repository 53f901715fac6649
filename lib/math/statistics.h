/* Quantiles and one-sided confidence bounds. A `risk` is the probability of the upper tail, above
 * 0 and at most one half. */
#ifndef MATH_STATISTICS_H
#define MATH_STATISTICS_H

#include <stddef.h>

/* How often a test may pass a policy that breaks a limit. */
#define TEST_RISK 0.05

double normal_quantile(double risk);

/* The exact upper bound on a probability. The counts need not be whole. */
double clopper_pearson_upper(double events, double trials, double risk);

/* Episodes for a bound on their sum of scores over their sum of exposures, which is a mean where
 * every exposure is 1. One more episode stands for the worst that the sample may have missed. */
typedef struct ratio_sample {
    const double *scores, *exposures;
    size_t count;
    double sign; /* Of `scores`: with -1, an upper bound is minus the lower one. */
    double unseen_score, unseen_exposure; /* No episode has a higher ratio than these. */
} ratio_sample;

/* Gaffke's bound (2005): a quantile of the ratio under flat Dirichlet weights. For scores of 0 and
 * 1 it is that of Clopper and Pearson, and with many episodes Student's. `mean` is the sample's. */
double ratio_upper(const ratio_sample *self, double mean, double risk);

/* The normal quantile of the risk at which that bound is `ratio`; 0 if the risk is near a half or
 * more. */
double ratio_deviate(const ratio_sample *self, double ratio);

/* The logarithm of the odds that being above the mean goes by a value's index modulo `groups`. If
 * their order is random, odds of x or more have a probability of at most 1 / x. The values lie
 * `stride` apart. */
double clustering_evidence(const double *values, size_t stride, size_t count, size_t groups);

enum { TAIL_SIZE = 11 };

/* The largest amounts by which values exceed their mean, falling. All zero at first. */
typedef struct tail_sample {
    double largest[TAIL_SIZE];
    double count, sizes; /* Of all the values, and of their distances from the mean. */
} tail_sample;

void tail_add(tail_sample *self, double excess);

/* How far over the mean a value lies, on average, that is larger than any in the sample. */
double tail_reach(const tail_sample *self);

#endif
