/* The equations of E2C, one sample at a time. Those of the multipliers and of the
 * entropy reward are in their modules. */
#ifndef TRAIN_EQUATIONS_H
#define TRAIN_EQUATIONS_H

#include "base/tuning.h"

#include <math.h>
#include <stdbool.h>

/* An agent answers for a mean of all agents' advantages, in which each teammate's weighs
 * `teammates` times its own. This is the share of its own departure from their mean that stays. */
static inline double own_share(double agents, double teammates) {
    return (1 - teammates) / (1 + teammates * (agents - 1));
}

static inline float with_teammates(float own, float mean, float share) {
    return share * own + (1 - share) * mean;
}

/* The discounted number of `steps` steps, which may be infinite. */
static inline double discounted_steps(double gamma, double steps) {
    return steps <= 0 ? 0 : gamma == 1 ? steps : (1 - pow(gamma, steps)) / (1 - gamma);
}

/* Generalised advantage estimation (Schulman et al., 2016), from the following step back.
 * `gamma` is 0 where the episode ended. With `lambda` 0 it is Eq. 2 of the 2024 paper. */
static inline float generalised_advantage(float reward, float value, float next_value,
                                          float next_advantage, float gamma, float lambda) {
    return reward + gamma * next_value - value + gamma * lambda * next_advantage;
}

/* How much of the value of a truncated episode's final observation counts. Where observations show
 * the time, no critic ever trains on a final one. If a discount near 1 leaves much of an episode's
 * worth past its end, the critic's guess there would feed on itself. */
static inline float final_value_trust(float gamma, float episode_length) {
    return 1 - 0.5f * fmaxf(powf(gamma, fmaxf(episode_length, 12)) - 0.3f, 0);
}

/* The weights of the Lagrangian, Eq. 3 of the 2025 paper, on standardised advantages:
 * (A_task + β A_entropy - Σ λ A_cost) / sqrt(1 + β² + Σ λ²).
 * On entry `weights` holds 1, β and each -λ. The divisor keeps the sum's scale as λ grows. Returns
 * its inverse. */
static inline float lagrangian_weights(float *weights, unsigned count) {
    float squares = 0;
    for (unsigned i = 0; i < count; i++)
        squares += weights[i] * weights[i];
    for (unsigned i = 0; i < count; i++)
        weights[i] /= sqrtf(squares);
    return 1 / sqrtf(squares);
}

/* A larger bonus keeps a deviation wide wherever narrowing it gains little. It gives way to the
 * largest λ: if the noise itself breaks a limit, the mean would else retreat from the task. A λ
 * that still rises has found no gradient, and only more noise can; but that would also wash out
 * the skill that a teacher has left. */
static inline double noise_bonus(double multiplier, bool keeps_skill) {
    double stuck = keeps_skill ? 0 : fmin(multiplier / STUCK_MULTIPLIER, 1);
    return 1 + NOISE_BONUS / (1 + multiplier * multiplier) + STUCK_BONUS * stuck * stuck;
}

/* How far a log deviation may fall under its ceiling while a limit is broken. A policy that settled
 * on the task before the multiplier arrived could no longer find the way back. */
static inline double allowed_narrowing(double progress, double multiplier) {
    return NARROWING_BY_PROGRESS * progress + NARROWING_BY_MULTIPLIER * multiplier;
}

/* The cubic term of a cost's value, from its targets' deviation over their mean distance from the
 * centre. That ratio is sqrt(π / 2) for a normal spread, and grows with the tails. */
static inline double value_bend(double deviation, double distance) {
    double excess = distance > 0 ? fmax(deviation / distance - sqrt(M_PI / 2), 0) : 0;
    return BEND_FACTOR * excess * excess;
}

/* A term of an objective, and its derivative. */
typedef struct term {
    float value, slope;
} term;

/* Eq. 4 of the 2025 paper: min(q A, clip(q) A) + q C, for a probability ratio q. C is the cost
 * term where it stays outside the clip, and otherwise 0. The slope is in log q. */
static inline term clipped_objective(float ratio, float advantage, float unclipped, float clip) {
    float high = 1 + clip, low = 1 - clip;
    float bounded = ratio > high ? high : ratio;
    bounded = bounded < low ? low : bounded;
    float moving = ratio * advantage, held = bounded * advantage, cost = ratio * unclipped;
    return (term){(moving <= held ? moving : held) + cost, (moving <= held ? moving : 0) + cost};
}

static inline term value_loss(float value, float target) {
    return (term){0.5f * (value - target) * (value - target), value - target};
}

/* How far a control's mean is from the teacher's, in half-widths of its range (Charbonnier et al.,
 * 1994). Like an absolute error it follows the median, so where the teacher turns either left or
 * right it takes one side, and not the way between them. */
static inline term control_loss(float mean, float taught) {
    float error = mean - taught,
          length = sqrtf(error * error + (float)(IMITATION_KNEE * IMITATION_KNEE));
    return (term){length - (float)IMITATION_KNEE, error / length};
}

/* Lemma 1 of the 2025 paper, for one sample of the old policy: its part of the cost advantage
 * that the new policy expects. The old policy expects 0, and subtracting that removes noise. */
static inline double surrogate_cost(double ratio, double cost_advantage) {
    return (ratio - 1) * cost_advantage;
}

/* Lemma 2 of the 2025 paper: the most that the discounted cost can have risen. `summed_kl` is the
 * sum over agents of their largest KL divergence in any state. */
static inline double lemma2_bound(double surrogate, double largest_advantage, double gamma,
                                  double summed_kl) {
    double nu = 4 * gamma * largest_advantage / ((1 - gamma) * (1 - gamma));
    return surrogate + nu * summed_kl;
}

#endif
