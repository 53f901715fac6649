#include "constraint/multiplier.h"

#include "base/tuning.h"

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

double aim_under_limit(const e2c_limit *stated, const estimate *cost, double range, double reach,
                       uint32_t test_episodes, const settings *options) {
    double value = stated->value, size = size_of(value, cost, range);
    if (options->margin != AUTO)
        return value - options->margin * size;
    bool counted = stated->kind == E2C_LIMIT_CHANCE && stated->combine != E2C_COMBINE_MEAN;
    double deviation = counted ? sqrt(value * (1 - value))
                               : hypot(estimate_deviation(cost), reach / sqrt(test_episodes));
    return value - clamp(MARGIN_ERRORS * deviation / sqrt(test_episodes),
                         LEAST_MARGIN * fmin(size, range), size / 2);
}

/* A team that is held to a tight limit before it has any skill learns to avoid the task. A large λ
 * shows that it lacks the skill, or that its noise breaks the limit, and so earns it more time.
 * It also brings in the worst cost so far, for a danger that comes only with the first skill. */
double eased_excess(double first_excess, double worst_excess, double progress, double lambda,
                    const settings *options) {
    double strain = lambda * lambda / (lambda * lambda + STRAIN * STRAIN);
    double ease = options->multiplier_ease;
    double end = ease > 0 ? ease + (1 - ease) * strain : 0;
    double excess = fmax(first_excess, strain * worst_excess);
    return progress < end ? fmax(excess, 0) * pow(1 - progress / end, EASE_POWER) : 0;
}

/* The scale is the aim, or less for a cost that varies little, and grows with a lasting distance
 * from the aim. Clipping the error instead would discount rare, large costs. */
cost_error constraint_error(const estimate *cost, double episodes, double aim, double range,
                            const settings *options) {
    double excess = cost->mean - aim, deviation = estimate_deviation(cost);
    if (!options->multiplier_scaled)
        return (cost_error){excess, 0};
    double size = size_of(aim, cost, range);
    double scale = clamp(2 * deviation, LEAST_ERROR_SCALE * fmin(size, range), size);
    scale = fmax(scale, fabs(estimate_recent_mean(cost) - aim));
    if (scale == 0)
        return (cost_error){0, 0};
    return (cost_error){excess / scale, deviation / sqrt(episodes) / scale};
}

/* Where most updates see no failure, the measured spread jumps with each one, and would discount
 * exactly those. The variance is taken to be the mean times one accident. */
cost_error accident_error(const estimate *cost, double episodes, double aim, double accident) {
    double lasting =
        estimate_recent_mean(cost) - aim - LASTING_FAILURES * accident / cost->exposure;
    double scale = fmax(aim, lasting);
    return (cost_error){(cost->mean - aim) / scale, sqrt(accident) / sqrt(episodes * scale)};
}

/* A run of few updates, as with long episodes, takes larger ones. So does a run's start, when the
 * policy changes fastest. */
double update_pace(double before, double progress, const settings *options) {
    if (!options->multiplier_scaled || progress <= before)
        return 1;
    double haste = 1 + EARLY_SHARE / (progress + EARLY_SHARE / EARLY_PACE);
    return haste * clamp(USUAL_UPDATES * (progress - before), LEAST_PACE, MOST_PACE);
}

/* Equation 3 of both papers: the Lagrangian's slope in λ is the cost less its limit. */
static void lagrangian_gradient_step(multiplier *self, double error, const settings *options) {
    self->integral =
        clamp(self->integral + options->multiplier_rate * error, 0, options->multiplier_max);
    self->value = self->integral;
}

/* With a scaled error, a push adds to a small λ and multiplies a large one, because the Lagrangian
 * is divided by about λ. */
static double pushed(double value, double push, const settings *options) {
    return options->multiplier_scaled
               ? MULTIPLIER_KNEE * sinh(asinh(value / MULTIPLIER_KNEE) + push / MULTIPLIER_KNEE)
               : value + push;
}

/* Past STRAIN, a cost falls only as fast as the team learns, and an integral that ran ahead would
 * drown the task's gradient in the cost's noise. So it then rises only linearly. */
static double integrated(double value, double step, const settings *options) {
    return fmin(pushed(value, step, options), value + fmax(step, 0) * STRAIN / MULTIPLIER_KNEE);
}

/* After Stooke, Achiam and Abbeel (2020). A scaled error is smoothed the more, the noisier it is,
 * and bounded, so no one rollout can make λ spike. The integral stops at λ's ceiling, so λ falls as
 * soon as the cost does, however long the limit was out of reach. */
static void pid_step(multiplier *self, cost_error error, double pace, const settings *options) {
    bool scaled = options->multiplier_scaled;
    double rate = options->multiplier_smoothing / (1 + error.noise * error.noise);
    double before = self->smoothed_error, now = before + rate * (error.value - before);
    self->smoothed_error = now = scaled ? clamp(now, -LARGEST_ERROR, LARGEST_ERROR) : now;
    double step = options->multiplier_rate * pace * (scaled ? now : error.value);
    double push = options->multiplier_proportional * now +
                  options->multiplier_derivative * fmax(now - before, 0);
    self->integral = clamp(integrated(self->integral, step, options), 0, options->multiplier_max);
    self->value = clamp(pushed(self->integral, push, options), 0, options->multiplier_max);
}

void multiplier_update(multiplier *self, cost_error error, double pace, const settings *options) {
    if (options->multiplier_rule == RULE_GRADIENT)
        lagrangian_gradient_step(self, pace * error.value, options);
    else
        pid_step(self, error, pace, options);
}
