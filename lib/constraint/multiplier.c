#include "constraint/multiplier.h"

#include "math/statistics.h"

/* In standard errors of a test of one limit. Its bound takes 1.64; the rest is for the test's own
 * luck and for a policy that misses its aim. */
static const double MARGIN_ERRORS = 4.5;

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

static double automatic_margin(const e2c_limit *stated, double deviation, uint32_t limit_count,
                               uint32_t test_episodes) {
    if (stated->kind == E2C_LIMIT_CHANCE)
        deviation = sqrt(stated->value * (1 - stated->value));
    double errors =
        MARGIN_ERRORS + normal_quantile(bonferroni_risk(limit_count)) - normal_quantile(TEST_RISK);
    return fmin(errors * deviation / sqrt(test_episodes), fabs(stated->value) / 2);
}

double aim_under_limit(const e2c_limit *stated, double deviation, uint32_t limit_count,
                       uint32_t test_episodes, const settings *options) {
    if (options->margin != AUTO)
        return stated->value - options->margin * fabs(stated->value);
    return stated->value - automatic_margin(stated, deviation, limit_count, test_episodes);
}

double constraint_error(double cost, double deviation, double aim, double limit_value,
                        const settings *options) {
    double excess = cost - aim;
    if (!options->multiplier_scaled)
        return excess;
    /* A limit at or under 0 says little of the cost's units, so the episodes' root mean square
     * distance from the aim stands in. */
    double scale = limit_value > 0 ? limit_value : fmax(-limit_value, hypot(excess, deviation));
    return scale > 0 ? clamp(excess / scale, -1, 1) : 0;
}

/* Equation 3 of both papers: the Lagrangian's slope in λ is the cost less its limit. */
static void lagrangian_gradient_step(multiplier *self, double error, const settings *options) {
    self->integral =
        clamp(self->integral + options->multiplier_rate * error, 0, options->multiplier_max);
    self->value = self->integral;
}

/* After Stooke, Achiam and Abbeel (2020). The gradient step is the integral term. Its ceiling is
 * the anti-windup: λ falls as soon as the cost does, however long the limit was out of reach. */
static void pid_step(multiplier *self, double error, const settings *options) {
    lagrangian_gradient_step(self, error, options);
    double change = options->multiplier_smoothing * (error - self->smoothed_error);
    self->smoothed_error += change;
    self->value = clamp(self->integral + options->multiplier_proportional * self->smoothed_error +
                            options->multiplier_derivative * fmax(change, 0),
                        0, options->multiplier_max);
}

void multiplier_update(multiplier *self, double error, const settings *options) {
    if (options->multiplier_rule == RULE_GRADIENT)
        lagrangian_gradient_step(self, error, options);
    else
        pid_step(self, error, options);
}
