#include "math/statistics.h"

#include <math.h>
#include <stddef.h>

/* The continued fraction needs about the root of the number of trials. */
enum { MOST_TERMS = 100000 };

/* lgamma itself writes a global. */
static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

/* Term `index` of the continued fraction in DLMF 8.17.22. */
static double beta_term(int index, double x, double a, double b) {
    double half = floor(index / 2.0);
    double numerator = index % 2 ? -(a + half) * (a + b + half) : half * (b - half);
    return x * numerator / ((a + index - 1) * (a + index));
}

static double away_from_zero(double value) {
    return fabs(value) < 1e-300 ? 1e-300 : value;
}

/* By Lentz's method, which converges quickly for an x below the distribution's mean. */
static double beta_lower_tail(double x, double a, double b) {
    double fraction = 1, numerators = 1, denominators = 0;
    for (int index = 1; index <= MOST_TERMS; index++) {
        double term = beta_term(index, x, a, b);
        numerators = away_from_zero(1 + term / numerators);
        denominators = 1 / away_from_zero(1 + term * denominators);
        fraction *= numerators * denominators;
        if (index % 2 && fabs(numerators * denominators - 1) < 1e-14)
            break;
    }
    double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

/* The regularised incomplete beta function. */
static double incomplete_beta(double x, double a, double b) {
    if (x <= 0 || x >= 1)
        return x >= 1;
    if (x < (a + 1) / (a + b + 2))
        return beta_lower_tail(x, a, b);
    return 1 - beta_lower_tail(1 - x, b, a);
}

typedef double falling_tail(double x, const double *parameters);

/* Where a tail falls to `risk`, by bisection; rounded up, which is the safe side of a bound. */
static double solve_tail(falling_tail *tail, const double *parameters, double risk) {
    double low = 0, high = 1;
    while (tail(high, parameters) > risk)
        high *= 2;
    while (high - low > 1e-13 * high + 1e-20) {
        double middle = (low + high) / 2;
        if (tail(middle, parameters) > risk)
            low = middle;
        else
            high = middle;
    }
    return high;
}

static double normal_tail(double z, const double *parameters) {
    (void)parameters;
    return erfc(z / sqrt(2)) / 2;
}

static double student_tail(double t, const double *freedom) {
    return incomplete_beta(*freedom / (*freedom + t * t), *freedom / 2, 0.5) / 2;
}

/* The probability of at most `counts[0]` events in `counts[1]` trials. */
static double binomial_tail(double probability, const double *counts) {
    return incomplete_beta(1 - probability, counts[1] - counts[0], counts[0] + 1);
}

double normal_quantile(double risk) {
    return solve_tail(normal_tail, NULL, risk);
}

double student_quantile(double risk, double freedom) {
    return solve_tail(student_tail, &freedom, risk);
}

double clopper_pearson_upper(double events, double trials, double risk) {
    return events >= trials ? 1 : solve_tail(binomial_tail, (double[]){events, trials}, risk);
}

void residuals_add(residuals *self, double residual) {
    self->count++;
    self->squares += residual * residual;
    self->cubes += residual * residual * residual;
    self->largest = fmax(self->largest, residual);
}

double residuals_deviation(const residuals *self) {
    return sqrt(self->squares / (self->count - 1));
}

/* Johnson's correction to t for skew (1978), kept only where it widens the bound. */
static double johnson_correction(const residuals *self, double t) {
    return fmax(self->cubes, 0) / self->squares * (2 * t * t + 1) / (6 * self->count);
}

double residuals_allowance(const residuals *self, double risk) {
    if (self->squares == 0)
        return 0;
    double t = student_quantile(risk, self->count - 1);
    /* The samples that mislead are those short of their share of bursts, and they understate the
     * skew too. So the correction counts twice, and there is room for one more of the largest. */
    return t * residuals_deviation(self) / sqrt(self->count) + 2 * johnson_correction(self, t) +
           self->largest / self->count;
}
