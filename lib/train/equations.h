/* The equations of E2C, one sample at a time. Those of the multipliers and of the
 * entropy reward are in their modules. */
#ifndef TRAIN_EQUATIONS_H
#define TRAIN_EQUATIONS_H

#include <math.h>

/* Where each agent has its own reward: its part of their mean, and `teammates` times the others'.
 */
static inline double blended_reward(double mean, double own, double agents, double teammates) {
    return teammates * mean + (1 - teammates) * own / agents;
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
 * On entry `weights` holds 1, β and each -λ. The divisor keeps the sum's scale as λ grows. */
static inline void lagrangian_weights(float *weights, unsigned count) {
    float squares = 0;
    for (unsigned i = 0; i < count; i++)
        squares += weights[i] * weights[i];
    for (unsigned i = 0; i < count; i++)
        weights[i] /= sqrtf(squares);
}

/* What a cost's λ is multiplied by. The deviation of a rare cost's advantage is mostly the luck of
 * when it strikes, and dividing by it would hide the cost. The mean size does not have that fault.
 * This is their ratio, which is 1 for a normal distribution. */
static inline double rarity(double variance, double mean_size) {
    double normal_size = sqrt(M_2_PI * fmax(variance, 0));
    return mean_size > 0 ? fmin(fmax(normal_size / mean_size, 1), 30) : 1;
}

/* What the scheduled deviation of controls is divided by, given the largest λ. Their noise may cost
 * more than a limit allows, and then no mean can help and λ would wind up. */
static inline double noise_divisor(double multiplier) {
    return hypot(1, multiplier);
}

/* The entropy reward's share of its weight. Where a task's reward changes in every step it already
 * tells an agent where to go, and the entropy reward only distracts. */
static inline double need_to_explore(double share_of_steps_without_news) {
    return 0.1 + 0.9 * share_of_steps_without_news;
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

/* A control's mean that lies past its bounds has no effect, and so no gradient to bring it back. */
static inline term bound_loss(float mean) {
    float inside = mean > 1 ? 1 : mean;
    inside = inside < -1 ? -1 : inside;
    return (term){0.05f * (mean - inside) * (mean - inside), 0.1f * (mean - inside)};
}

static inline term value_loss(float value, float target) {
    return (term){0.5f * (value - target) * (value - target), value - target};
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
