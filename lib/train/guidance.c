#include "train/guidance.h"

#include "base/tuning.h"

#include <math.h>
#include <string.h>

void guidance_init(guidance *self, arena *memory, const plan *run, e2c_constraints *constraints) {
    *self = (guidance){.plan = run, .constraints = constraints, .dismissed = !run->keys.teacher};
    ALLOCATE(memory, self->teacher.scores, run->rules->count);
    ALLOCATE(memory, self->learner.scores, run->rules->count);
    ALLOCATE(memory, self->advised.scores, run->rules->count);
    ALLOCATE(memory, self->debts, run->rules->count);
}

static double taught_log_std(const settings *keys) {
    return log(TAUGHT_DEVIATION * keys->actor_deviation);
}

void guidance_begin(guidance *self, e2c_policy *policy) {
    const settings *keys = &self->plan->keys;
    self->budget = (uint64_t)keys->steps;
    self->dismissed = false;
    for (uint32_t a = 0; keys->actor_learn_deviation && a < policy->actor_count; a++) {
        const actor *one = &policy->actors[a];
        for (uint32_t i = 0; i < policy->team.groups[one->group].actions.control_count; i++)
            actor_log_std(one)[i] = (float)taught_log_std(keys);
    }
}

/* 1 until `from`, and 0 from `to` on. */
static double ramp_down(double done, double from, double to) {
    return fmin(fmax((to - done) / (to - from), 0), 1);
}

static bool keeps(const performance *of, const guidance *self, uint32_t index) {
    return of->episodes > 0 &&
           of->scores[index] / of->episodes <= limit_at_most(&self->plan->rules->at[index]).value;
}

/* An accident is too rare to learn much from, but the teacher shows in every step how to avoid one.
 * This nears 1 as accidents mount up, unless the cost is common. */
static double need_of_advice(const guidance *self, uint32_t index) {
    limit_reading cost = constraints_reading(self->constraints, index);
    double mean = limit_turn(&self->plan->rules->at[index].stated, cost.recent);
    double commonness = mean == 0 ? 0 : pow(RARE_SPREAD * mean / cost.deviation, RARITY_POWER);
    return tanh(self->debts[index] / RELIANT_DEBT) / (1 + commonness);
}

/* The greatest need under the limits that the teacher keeps; NaN if it keeps none. */
static double greatest_need(const guidance *self) {
    double greatest = NAN;
    for (uint32_t k = 0; self->plan->constrained && k < self->plan->rules->count; k++)
        if (keeps(&self->teacher, self, k))
            greatest = fmax(greatest, need_of_advice(self, k));
    return greatest;
}

void guidance_schedule(schedule *now, const guidance *self, uint64_t steps) {
    const settings *keys = &self->plan->keys;
    if (self->dismissed)
        return;
    double done = (double)steps / (double)self->budget;
    if (keys->actor_learn_deviation)
        now->most_log_std += (float)log(TAUGHT_DEVIATION);
    /* Nothing draws the clone of a recording back, so noise must not carry it off. It hardly moves
     * at all until the critics know what it is worth. */
    if (!keys->teacher) {
        double opened =
            fmin((double)(steps + self->plan->batch) / (double)self->budget / CRITICS_END, 1);
        now->radius *= (float)(CLONE_RADIUS * opened * opened);
        return;
    }
    double share = fmax(ramp_down(done, IMITATION_END, ADVICE_END), greatest_need(self));
    now->asks_teacher = true;
    now->teacher_share = (float)ramp_down(done, TEACHER_ALONE, HANDOVER_END);
    now->reliance = (float)share;
    now->radius *= (float)pow(IMITATION_RADIUS, share);
    now->epochs += lround(IMITATION_EPOCHS * share);
}

static void add_episodes(performance *to, const guidance *self, const double *total) {
    to->episodes += total[COUNT_EPISODES];
    to->returns += total[COUNT_RETURN];
    to->squared_returns += total[COUNT_RETURN_SQUARED];
    for (uint32_t k = 0; total[COUNT_EPISODES] > 0 && k < self->plan->rules->count; k++) {
        double mean = constraints_reading(self->constraints, k).mean;
        to->scores[k] += total[COUNT_EPISODES] * limit_turn(&self->plan->rules->at[k].stated, mean);
    }
}

/* A virtual queue (Neely, 2010), in units of the cost of one accident, which is E[x²] / E[x].
 * An aim that is eased past the limit would end the advice just when it is needed. */
static void add_debts(guidance *self, double episodes) {
    for (uint32_t k = 0; episodes > 0 && k < self->plan->rules->count; k++) {
        const e2c_limit *stated = &self->plan->rules->at[k].stated;
        limit_reading cost = constraints_reading(self->constraints, k);
        double usual = limit_turn(stated, cost.recent);
        double allowed = fmin(limit_turn(stated, cost.aim), limit_turn(stated, stated->value));
        double excess = limit_turn(stated, cost.mean) - allowed;
        double accident = usual + cost.deviation * cost.deviation / usual;
        double debt = accident > 0 ? self->debts[k] + episodes * excess / accident : 0;
        self->debts[k] = fmin(fmax(debt, 0), LARGEST_DEBT);
    }
}

/* Whether the learner keeps each limit that the teacher keeps, and earns clearly more. */
static bool outgrown(const guidance *self) {
    const performance *teacher = &self->teacher, *learner = &self->learner;
    for (uint32_t k = 0; self->plan->constrained && k < self->plan->rules->count; k++)
        if (keeps(teacher, self, k) && !keeps(learner, self, k))
            return false;
    double mean = teacher->returns / teacher->episodes;
    double deviation = sqrt(fmax(teacher->squared_returns / teacher->episodes - mean * mean, 0));
    return learner->returns / learner->episodes > mean + OUTGROWN_DEVIATIONS * deviation;
}

/* A few episodes can flatter a teacher. Its advice has failed if the learner is still clearly over
 * a limit that the teacher seemed to keep. */
static bool advice_failed(const guidance *self) {
    const performance *advised = &self->advised;
    for (uint32_t k = 0; advised->episodes >= REVIEWED_EPISODES && k < self->plan->rules->count;
         k++) {
        double mean = advised->scores[k] / advised->episodes;
        double excess = mean - limit_at_most(&self->plan->rules->at[k]).value;
        double deviation = constraints_reading(self->constraints, k).deviation;
        if (self->plan->rules->at[k].stated.kind == E2C_LIMIT_CHANCE)
            deviation = sqrt(mean * (1 - mean));
        if (keeps(&self->teacher, self, k) && need_of_advice(self, k) > 0.5 &&
            excess > ADVICE_ERRORS * deviation / sqrt(advised->episodes))
            return true;
    }
    return false;
}

void guidance_review(guidance *self, uint64_t steps, const double *total) {
    /* A learner on its own meets dangers that the teacher kept it from, and needs time for them. */
    if (self->dismissed && self->budget)
        constraints_ease_from_worst(self->constraints);
    if (self->dismissed)
        return;
    double done = (double)steps / (double)self->budget;
    if (done <= TEACHER_ALONE)
        add_episodes(&self->teacher, self, total);
    else if (done >= HANDOVER_END)
        add_episodes(&self->learner, self, total);
    if (done >= ADVICE_JUDGED)
        add_episodes(&self->advised, self, total);
    add_debts(self, total[COUNT_EPISODES]);
    self->dismissed = self->plan->keys.teacher && done >= ADVICE_END &&
                      (isnan(greatest_need(self)) || advice_failed(self));
    if (self->dismissed)
        constraints_cap(self->constraints, UNWOUND_MULTIPLIER);
    if (self->learner.episodes < REVIEWED_EPISODES)
        return;
    self->dismissed |= outgrown(self);
    memset(self->learner.scores, 0, self->plan->rules->count * sizeof(double));
    self->learner = (performance){.scores = self->learner.scores};
}

static void serialise_performance(archive *file, performance *own, uint32_t limit_count,
                                  const char *prefix) {
    ARCHIVE_FIELD(file, own, 1, episodes, prefix);
    ARCHIVE_FIELD(file, own, 1, returns, prefix);
    ARCHIVE_FIELD(file, own, 1, squared_returns, prefix);
    archive_tensor(file, TENSOR_F64, own->scores, limit_count, 0, "%s.scores", prefix);
}

void guidance_serialise(archive *file, guidance *self) {
    archive_mode mode = archive_get_mode(file);
    if (mode == ARCHIVE_READ) {
        self->budget = 0;
        self->dismissed = true;
    }
    if (!self->plan->keys.teacher &&
        (mode == ARCHIVE_WRITE ? !self->budget : !archive_has(file, "guidance.budget")))
        return;
    ARCHIVE_FIELD(file, self, 1, budget, "guidance");
    ARCHIVE_FIELD(file, self, 1, dismissed, "guidance");
    archive_tensor(file, TENSOR_F64, self->debts, self->plan->rules->count, 0, "guidance.debts");
    serialise_performance(file, &self->teacher, self->plan->rules->count, "guidance.teacher");
    serialise_performance(file, &self->learner, self->plan->rules->count, "guidance.learner");
    serialise_performance(file, &self->advised, self->plan->rules->count, "guidance.advised");
}
