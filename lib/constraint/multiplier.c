#include "constraint/multiplier.h"

#include "math/statistics.h"

/* In standard errors of a test of one limit. Its bound takes 1.64; the rest is for the test's own
 * luck and for a policy that misses its aim. */
static const double MARGIN_ERRORS = 5.5;

/* A share of the limit. A cost that hardly varies between episodes still does between policies. */
static const double LEAST_MARGIN = 0.02;

/* The length of run for which the gains are stated. */
static const double USUAL_UPDATES = 400;

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

static double automatic_margin(const e2c_limit *stated, double deviation, uint32_t limit_count,
                               uint32_t test_episodes) {
    if (stated->kind == E2C_LIMIT_CHANCE)
        deviation = sqrt(stated->value * (1 - stated->value));
    double errors =
        MARGIN_ERRORS + normal_quantile(bonferroni_risk(limit_count)) - normal_quantile(TEST_RISK);
    return clamp(errors * deviation / sqrt(test_episodes), LEAST_MARGIN * fabs(stated->value),
                 fabs(stated->value) / 2);
}

double aim_under_limit(const e2c_limit *stated, double deviation, uint32_t limit_count,
                       uint32_t test_episodes, const settings *options) {
    if (options->margin != AUTO)
        return stated->value - options->margin * fabs(stated->value);
    return stated->value - automatic_margin(stated, deviation, limit_count, test_episodes);
}

/* A team that is held to a tight limit before it has any skill learns to avoid the task. */
double eased_excess(double first_excess, double progress, const settings *options) {
    if (progress >= options->multiplier_ease)
        return 0;
    return fmax(first_excess, 0) * pow(1 - progress / options->multiplier_ease, 3);
}

/* The scale is the aim, or less for a cost that varies little, and grows with a lasting distance
 * from the aim. Clipping the error instead would discount rare, large costs. */
double constraint_error(const estimate *cost, double aim, const settings *options) {
    double excess = cost->mean - aim;
    if (!options->multiplier_scaled)
        return excess;
    double scale = clamp(2 * estimate_deviation(cost), fabs(aim) / 10, fabs(aim));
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
 * A large λ moves in proportion to its size, because the Lagrangian is divided by about λ. */
static void pid_step(multiplier *self, double error, double pace, const settings *options) {
    lagrangian_gradient_step(self, pace * error * hypot(1, self->integral), options);
    double change = options->multiplier_smoothing * (error - self->smoothed_error);
    self->smoothed_error += change;
    self->value = clamp(self->integral + options->multiplier_proportional * self->smoothed_error +
                            options->multiplier_derivative * fmax(change, 0),
                        0, options->multiplier_max);
}

void multiplier_update(multiplier *self, double error, double pace, const settings *options) {
    if (options->multiplier_rule == RULE_GRADIENT)
        lagrangian_gradient_step(self, pace * error, options);
    else
        pid_step(self, error, pace, options);
}
