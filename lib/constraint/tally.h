/* Estimates what a limit is on from the episodes of training, a few or thousands at a time. */
#ifndef CONSTRAINT_TALLY_H
#define CONSTRAINT_TALLY_H

#include <stdbool.h>

/* Sums over episodes, so that those of instances and ranks add up. */
typedef struct tally {
    double episodes, score, exposure;
    double score_squared, score_by_exposure, exposure_squared;
    double negatives;         /* Episodes with a score under 0. */
    double overrun, overruns; /* Costs past a chance limit's threshold, and the steps with one. */
} tally;

void tally_add_episode(tally *self, double score, double exposure);
void tally_merge(tally *self, const tally *other);

typedef struct estimate {
    double mean;              /* Of the last tally. Starts as NaN. */
    double score, exposure;   /* Sums that fade, for the recent mean. */
    double squares, freedom;  /* Squared residuals and their degrees of freedom; both fade. */
    double negatives;         /* All so far. */
    double overrun, overruns; /* Both fade. */
} estimate;

/* False, with no change, if there is nothing in the tally. */
bool estimate_update(estimate *self, const tally *sums);

/* Over about the last ten updates; 0 before the first. */
double estimate_recent_mean(const estimate *self);

/* Between episodes; 0 until there have been two. */
double estimate_deviation(const estimate *self);

#endif
