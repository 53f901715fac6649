#include "constraint/multiplier.h"

#include "math/statistics.h"

/* In standard errors of a test of one limit. Its bound takes 1.64; the rest is for the test's own
 * luck and for a policy that misses its aim. */
static const double MARGIN_ERRORS = 5.5;

/* A share of the limit. A cost that hardly varies between episodes still does between policies. */
static const double LEAST_MARGIN = 0.02;

/* The least size of a limit on a cost that has been negative, as a share of the cost's range. */
static const double SIGNED_SHARE = 0.025;

/* The length of run for which the gains are stated. */
static const double USUAL_UPDATES = 400;

/* The proportional term adds to a λ under this, and multiplies one above it. */
static const double KNEE = 0.15;

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

double cost_range(const estimate *cost, const e2c_limit *stated) {
    return 2 * (fabs(cost->mean - stated->value) + 2 * estimate_deviation(cost));
}

/* The size of a limit or an aim. Where costs cancel, one near 0 says nothing of their units. */
static double size_of(double value, const estimate *cost, double range) {
    return cost->negatives > 0 ? fmax(fabs(value), SIGNED_SHARE * range) : fabs(value);
}

double aim_under_limit(const e2c_limit *stated, const estimate *cost, double range,
                       uint32_t limit_count, uint32_t test_episodes, const settings *options) {
    double value = stated->value, size = size_of(value, cost, range);
    if (options->margin != AUTO)
        return value - options->margin * size;
    double deviation =
        stated->kind == E2C_LIMIT_CHANCE ? sqrt(value * (1 - value)) : estimate_deviation(cost);
    double errors =
        MARGIN_ERRORS + normal_quantile(bonferroni_risk(limit_count)) - normal_quantile(TEST_RISK);
    return value - clamp(errors * deviation / sqrt(test_episodes), LEAST_MARGIN * fmin(size, range),
                         size / 2);
}

/* A team that is held to a tight limit before it has any skill learns to avoid the task. */
double eased_excess(double first_excess, double progress, const settings *options) {
    if (progress >= options->multiplier_ease)
        return 0;
    return fmax(first_excess, 0) * pow(1 - progress / options->multiplier_ease, 3);
}

/* The scale is the aim, or less for a cost that varies little, and grows with a lasting distance
 * from the aim. Clipping the error instead would discount rare, large costs. */
double constraint_error(const estimate *cost, double aim, double range, const settings *options) {
    double excess = cost->mean - aim;
    if (!options->multiplier_scaled)
        return excess;
    double size = size_of(aim, cost, range);
    double scale = clamp(2 * estimate_deviation(cost), fmin(size, range) / 10, size);
    scale = fmax(scale, fabs(estimate_recent_mean(cost) - aim));
    return scale > 0 ? excess / scale : 0;
}

/* A run of few updates, as with long episodes, takes larger ones. */
double update_pace(double progress, const settings *options) {
    return options->multiplier_scaled && progress > 0 ? clamp(USUAL_UPDATES * progress, 0.25, 5)
                                                      : 1;
}

/* Equation 3 of both papers: the Lagrangian's slope in λ is the cost less its limit. */
static void lagrangian_gradient_step(multiplier *self, double error, const settings *options) {
    self->integral =
        clamp(self->integral + options->multiplier_rate * error, 0, options->multiplier_max);
    self->value = self->integral;
}

/* After Stooke, Achiam and Abbeel (2020). The gradient step is the integral term. Its ceiling is
 * the anti-windup: λ falls as soon as the cost does, however long the limit was out of reach.
 * With a scaled error, both terms move a large λ in proportion to its size, because the Lagrangian
 * is divided by about λ. */
static void pid_step(multiplier *self, double error, double pace, const settings *options) {
    bool scaled = options->multiplier_scaled;
    lagrangian_gradient_step(self, pace * error * (scaled ? hypot(1, self->integral) : 1), options);
    double change = options->multiplier_smoothing * (error - self->smoothed_error);
    self->smoothed_error += change;
    double push = options->multiplier_proportional * self->smoothed_error +
                  options->multiplier_derivative * fmax(change, 0);
    double value =
        scaled ? KNEE * sinh(asinh(self->integral / KNEE) + push / KNEE) : self->integral + push;
    self->value = clamp(value, 0, options->multiplier_max);
}

void multiplier_update(multiplier *self, double error, double pace, const settings *options) {
    if (options->multiplier_rule == RULE_GRADIENT)
        lagrangian_gradient_step(self, pace * error, options);
    else
        pid_step(self, error, pace, options);
}
