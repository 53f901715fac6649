#include "train/news.h"

#include "base/error.h"
#include "base/tuning.h"
#include "system/ranks.h"

#include <float.h>
#include <math.h>

/* Of a step's actions. The last ones hold the reward and 1; the others are shared in turn. */
enum { ACTION_FEATURES = 30, FEATURE_ONE = ACTION_FEATURES, FEATURE_REWARD, FEATURES };
enum { SAMPLED_STEPS = 256 };

static size_t slot_count(const rollout_buffer *rollout) {
    return (size_t)rollout->driver->env->instance_count * rollout->plan->rollout;
}

/* A survivor's reward is news, and so is an early end to a penalty on time. */
static bool is_event(const rollout_buffer *rollout, size_t slot) {
    double reward = rollout->outcomes.rewards[slot];
    return reward > 0 || (reward < 0 && rollout->outcomes.endings[slot] == ENDING_TERMINATED &&
                          rollout->outcomes.times[slot] + 1 != (float)rollout->plan->max_steps);
}

/* Sums over the active agents: of each alternative, and of each control, its size and its square.
 */
static void describe_actions(double *features, const rollout_buffer *rollout, size_t slot) {
    size_t first = 0;
    for (const learner *one = rollout->data.learners; one->record; one++) {
        const action_space *space = one->space;
        for (size_t agent = 0; agent < one->rows; agent++) {
            if (!rollout->active[slot * rollout->plan->agent_count + one->first_agent + agent])
                continue;
            size_t row = slot * one->rows + agent, at = first;
            for (size_t c = 0; c < space->choice_count; at += space->choice_sizes[c++]) {
                size_t chosen = (size_t)one->record->choices[row * space->choice_count + c];
                features[(at + chosen) % ACTION_FEATURES] += 1;
            }
            for (size_t c = 0; c < space->control_count; c++) {
                double control = one->record->draws[row * space->control_count + c];
                control = fmin(fmax(control, -1), 1);
                features[at++ % ACTION_FEATURES] += control;
                features[at++ % ACTION_FEATURES] += fabs(control);
                features[at++ % ACTION_FEATURES] += control * control;
            }
        }
        first += space->logit_count + 3 * (size_t)space->control_count;
    }
}

/* Least squares by elimination on the sums of products: afterwards each holds what the feature
 * cannot explain. One that those before it already explain is left out. */
static void eliminate(double products[FEATURES][FEATURES], size_t feature) {
    double pivot = products[feature][feature];
    for (size_t i = 0; pivot > 1e-6 && i < FEATURES; i++) {
        double factor = products[i][feature] / pivot;
        for (size_t j = 0; i != feature && j < FEATURES; j++)
            products[i][j] -= factor * products[feature][j];
    }
}

/* The share of the reward's variance that the actions do not predict, on a sample of the steps. */
static e2c_status measure_unexplained(double *share, const rollout_buffer *rollout, double mean,
                                      const e2c_hooks *hooks) {
    double products[FEATURES][FEATURES] = {{0}};
    for (size_t slot = 0; slot < slot_count(rollout);
         slot += (slot_count(rollout) / SAMPLED_STEPS) | 1) {
        double features[FEATURES] = {
            [FEATURE_ONE] = 1, [FEATURE_REWARD] = rollout->outcomes.rewards[slot] - mean};
        describe_actions(features, rollout, slot);
        for (size_t i = 0; i < FEATURES; i++)
            for (size_t j = 0; features[i] != 0 && j < FEATURES; j++)
                products[i][j] += features[i] * features[j];
    }
    TRY(ranks_sum(hooks, (double *)products, (size_t)FEATURES * FEATURES));
    double spread = products[FEATURE_REWARD][FEATURE_REWARD];
    for (size_t feature = FEATURE_REWARD; feature-- > 0;)
        eliminate(products, feature);
    *share = spread > 0 ? fmax(products[FEATURE_REWARD][FEATURE_REWARD], 0) / spread : 1;
    return E2C_OK;
}

e2c_status news_measure(double *news, const rollout_buffer *rollout, const e2c_hooks *hooks) {
    double batch = (double)rollout->plan->batch, unexplained = 1;
    double mean = rollout->outcomes.total[COUNT_REWARD] / batch;
    enum { SQUARES, FOURTH_POWERS, EVENTS, SUMS };
    double sums[SUMS] = {0};
    for (size_t slot = 0; slot < slot_count(rollout); slot++) {
        double excess = rollout->outcomes.rewards[slot] - mean;
        sums[SQUARES] += excess * excess;
        sums[FOURTH_POWERS] += excess * excess * excess * excess;
        sums[EVENTS] += is_event(rollout, slot);
    }
    TRY(ranks_sum(hooks, sums, SUMS));
    *news = sums[EVENTS];
    if (sums[SQUARES] <= DBL_EPSILON * mean * mean * batch)
        return E2C_OK;
    if (sums[EVENTS] == 0)
        TRY(measure_unexplained(&unexplained, rollout, mean, hooks));
    double steps = sums[SQUARES] * sums[SQUARES] / sums[FOURTH_POWERS];
    *news = fmax(*news, pow(unexplained, UNEXPLAINED_POWER) * steps);
    return E2C_OK;
}

void news_remember(news_history *self, double news) {
    self->sum = NEWS_KEPT * self->sum + news;
    self->rollouts = NEWS_KEPT * self->rollouts + 1;
    self->drought = news < 0.5 ? self->drought + 1 : 0;
    self->longest_drought = fmax(self->longest_drought, self->drought);
}

double news_mean(const news_history *self) {
    return self->sum / fmax(self->rollouts, 1);
}

/* The entropy reward leads until the task's reward has brought enough news, but only after a
 * drought: it would lead the agents away from a reward that chance soon teaches. */
static double lead_of_exploration(const news_history *self) {
    double drought = fmin(self->longest_drought / LONG_DROUGHT, 1);
    return GREATEST_NEED * pow(drought, DROUGHT_POWER) * (1 - self->sum / ENOUGH_NEWS);
}

/* The entropy reward helps only a sparse reward. */
void news_weigh(schedule *now, const news_history *self, const plan *run) {
    double density = fmin(news_mean(self) / (double)run->batch / DENSE_SHARE, 1);
    if (!plan_has_entropy_head(run))
        return;
    now->entropy_weight *= (float)fmax(lead_of_exploration(self), fmax(1 - density, LEAST_NEED));
    if (density == 1 && now->entropy_weight < FAINTEST_WEIGHT)
        now->entropy_weight = 0;
}

/* Beside a reward that has taught nothing, the smallest λ is the whole objective, and would lead
 * the team away from wherever the task is. */
bool news_awaited(const news_history *self, const plan *run, double progress) {
    return self->sum < AWAITED_NEWS && progress < LONGEST_WAIT * run->keys.multiplier_ease;
}

/* While most attempts at the task fail, and cost, a moderate λ already makes it best to attempt
 * nothing, and then the skill stops growing. The scale is that on which the multiplier moves. */
double news_ceiling(const news_history *self, const plan *run, double progress,
                    double episode_length, double most_return) {
    if (!(most_return > 0))
        return INFINITY;
    const settings *keys = &run->keys;
    double wait = LONGEST_WAIT * keys->multiplier_ease;
    double success = news_mean(self) * episode_length / (double)run->batch;
    double late = wait > 0 ? fmax(progress - wait, 0) / (PATIENCE_END - wait) : 1;
    double share =
        fmax(fmax(pow(success, SUCCESS_POWER), self->sum / AMPLE_NEWS), pow(late, PATIENCE_POWER));
    double whole = asinh(keys->multiplier_max / MULTIPLIER_KNEE);
    return share < 1 ? fmax(MULTIPLIER_KNEE * sinh(share * whole), keys->multiplier_initial)
                     : INFINITY;
}

/* The entropy reward counts visits within an episode, so a team that follows it settles on one wide
 * tour. If the task's reward is not on that tour, more of the same will not find it. */
bool news_give_up(news_history *self, const plan *run, const schedule *now) {
    double episodes = self->rollouts * (double)run->batch / now->horizon;
    bool futile = FUTILE_SHARE * episodes > self->sum + 1 && lead_of_exploration(self) > 1;
    if (!futile || !run->explores || !news_awaited(self, run, now->progress))
        return false;
    self->drought = self->longest_drought = 0;
    return true;
}

void news_serialise(archive *file, news_history *self) {
    ARCHIVE_FIELD(file, self, 1, sum, "news");
    ARCHIVE_FIELD(file, self, 1, rollouts, "news");
    ARCHIVE_FIELD(file, self, 1, drought, "news");
    ARCHIVE_FIELD(file, self, 1, longest_drought, "news");
}
