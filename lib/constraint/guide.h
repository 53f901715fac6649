/* While most episodes break a chance limit, its score gives little to learn from. The guide adds to
 * it a signal of how far an episode is from the threshold, which fades as such episodes get rare.
 */
#ifndef CONSTRAINT_GUIDE_H
#define CONSTRAINT_GUIDE_H

#include "constraint/meter.h"
#include "constraint/tally.h"

/* For a step that meter_add has taken, and that `incurred` so much: adds the guide to each member's
 * part, and returns its sum. `seen` counts the step's overruns. */
double guide_add(double *parts, tally *seen, const estimate *recent, const running_sum *sums,
                 const limit *rule, const float *costs, double incurred);

#endif
