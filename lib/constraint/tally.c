#include "constraint/tally.h"

#include "base/tuning.h"

#include <math.h>

void tally_add_episode(tally *self, double score, double exposure) {
    tally_merge(self, &(tally){1, score, exposure, score * score, score * exposure,
                               exposure * exposure, score < 0, 0, 0});
}

void tally_merge(tally *self, const tally *other) {
    self->episodes += other->episodes;
    self->score += other->score;
    self->exposure += other->exposure;
    self->score_squared += other->score_squared;
    self->score_by_exposure += other->score_by_exposure;
    self->exposure_squared += other->exposure_squared;
    self->negatives += other->negatives;
    self->overrun += other->overrun;
    self->overruns += other->overruns;
}

/* The sum of ((score - mean × exposure) / mean exposure)²: the delta method for a ratio, and the
 * plain sum of squares where every exposure is 1. */
static double squared_residuals(const tally *sums, double mean) {
    double squares = sums->score_squared - 2 * mean * sums->score_by_exposure +
                     mean * mean * sums->exposure_squared;
    double mean_exposure = sums->exposure / sums->episodes;
    return fmax(squares, 0) / (mean_exposure * mean_exposure);
}

bool estimate_update(estimate *self, const tally *sums) {
    if (sums->exposure == 0)
        return false;
    double mean = sums->score / sums->exposure;
    double squares = squared_residuals(sums, mean), freedom = sums->episodes - 1;
    if (freedom == 0 && !isnan(self->mean)) {
        /* A lone episode shows its spread only against those before it. */
        squares = (mean - self->mean) * (mean - self->mean) / 2;
        freedom = 1;
    }
    *self = (estimate){mean,
                       ESTIMATE_FADING * self->score + sums->score,
                       ESTIMATE_FADING * self->exposure + sums->exposure,
                       ESTIMATE_FADING * self->squares + squares,
                       ESTIMATE_FADING * self->freedom + freedom,
                       self->negatives + sums->negatives,
                       ESTIMATE_FADING * self->overrun + sums->overrun,
                       ESTIMATE_FADING * self->overruns + sums->overruns};
    return true;
}

double estimate_recent_mean(const estimate *self) {
    return self->exposure > 0 ? self->score / self->exposure : 0;
}

double estimate_deviation(const estimate *self) {
    return self->freedom > 0 ? sqrt(self->squares / self->freedom) : 0;
}
