#include "train/diagnosis.h"

#include "base/tuning.h"
#include "platform/locale.h"
#include "system/number.h"
#include "train/trainer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SHORT(value) (number_format(value, 4).text)

__attribute__((format(printf, 2, 3))) static void say(diagnosis *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    locale_format(self->symptoms[self->symptom_count++], SYMPTOM_SIZE, format, arguments);
    va_end(arguments);
}

static bool saw_no_reward(const e2c_trainer *self) {
    const running_totals *sums = &self->totals;
    double tested = verdict_return(self->test.verdict);
    double range = fmax(sums->most_return, tested) - fmin(sums->least_return, tested);
    return range <= 1e-9 * fabs(tested) && !isnan(sums->least_return);
}

/* Under a tenth of the way from doing nothing to the best of training. Doing nothing is taken to
 * return 0, or what the untrained policy did if that is less. A run that starts from a policy or
 * a teacher has not seen that. */
static bool does_nothing(const e2c_trainer *self) {
    const running_totals *sums = &self->totals;
    double nothing = fmin(sums->first_return, 0);
    return sums->most_multiplier > 0 && e2c_verdict_met(self->test.verdict) &&
           !isnan(sums->first_return) && !self->plan.keys.teacher &&
           verdict_return(self->test.verdict) < nothing + 0.1 * (sums->most_return - nothing);
}

static void diagnose_return(e2c_trainer *self) {
    double tested = verdict_return(self->test.verdict);
    if (saw_no_reward(self))
        say(&self->diagnosis,
            "No reward was ever seen: every episode returned %s, so there was nothing to learn "
            "from. Check that the simulator writes `rewards`. If they are rare, reward progress "
            "too, or raise `entropy.weight` or `steps`.",
            SHORT(tested));
    else if (does_nothing(self))
        say(&self->diagnosis,
            "The limits are met by doing next to nothing: the policy returns %s, where training "
            "reached %s at a higher cost. Loosen a limit, raise `steps`, start from a controller, "
            "or put a limit on tasks left undone.",
            SHORT(tested), SHORT(self->totals.most_return));
}

static bool held_for_rare_successes(const e2c_trainer *self) {
    const running_totals *sums = &self->totals;
    return news_ceiling(&sums->news, &self->plan, 0, sums->episode_length, sums->most_return) <
           STRAIN;
}

static void diagnose_multipliers(e2c_trainer *self) {
    for (uint32_t k = 0; self->plan.constrained && k < self->plan.rules->count; k++) {
        const e2c_finding *found = e2c_verdict_finding(self->test.verdict, k);
        bool saturated = constraints_reading(self->constraints, k).saturated;
        if (!found->met && saturated) {
            say(&self->diagnosis,
                "The multiplier of %s is at or near its ceiling of %s, and the limit is still not "
                "met. It may be out of reach of any policy, or need more `steps`. Watch the "
                "costliest replay.",
                found->limit->name, SHORT(self->plan.keys.multiplier_max));
            return;
        }
        if (found->outcome == E2C_OUTCOME_OVER && held_for_rare_successes(self)) {
            say(&self->diagnosis,
                "The multiplier of %s was held low until late, because few episodes earn a reward. "
                "The limit may be out of reach of any policy, or need more `steps`. "
                "`multiplier.ease=0` enforces it from the start.",
                found->limit->name);
            return;
        }
    }
}

static void diagnose_agents(e2c_trainer *self) {
    const team *agents = &self->policy->team;
    for (uint32_t a = 1; self->policy->shared && a < agents->agent_count; a++) {
        uint32_t group = agents->agents[a].group;
        if (group != agents->agents[a - 1].group ||
            self->rollout.inputs.likeness[a] != LIKENESS_ALIKE)
            continue;
        say(&self->diagnosis,
            "Agents %u and %u of the group %s share their weights and always observed the same, so "
            "they cannot take different roles. If they should, add each one's index to its "
            "observation, or set actor.shared=false.",
            a - 1, a, agents->groups[group].name);
        return;
    }
}

/* Notes a value if its key is `auto`. One that moves over the run is given as "FIRST to LAST". */
static void note_text(e2c_trainer *self, const char *key, const char *first, const char *last) {
    const char *stated;
    if (e2c_config_get(&stated, self->config, key) != E2C_OK || strcmp(stated, "auto") != 0)
        return;
    diagnosis *own = &self->diagnosis;
    own->settings[own->setting_count].key = key;
    snprintf(own->settings[own->setting_count++].value, SETTING_SIZE,
             strcmp(first, last) ? "%.20s to %.20s" : "%.20s", first, last);
}

static void note_range(e2c_trainer *self, const char *key, double first, double last) {
    note_text(self, key, SHORT(first), SHORT(last));
}

static void note_count(e2c_trainer *self, const char *key, uint32_t count) {
    note_text(self, key, NUMBER_TEXT(count), NUMBER_TEXT(count));
}

static void note_settings(e2c_trainer *self) {
    const plan *run = &self->plan;
    double length = self->totals.episode_length, news = news_mean(&self->totals.news);
    schedule first = plan_schedule(run, 0), last = plan_schedule(run, (uint64_t)run->keys.steps);
    plan_discounts(&first, run, length, news, self->totals.decision_interval);
    plan_discounts(&last, run, length, news, self->totals.decision_interval);
    const char *mode = self->policy->mode == E2C_ACTIONS_GREEDY ? "greedy" : "sampled";
    note_count(self, "envs", self->driver.all_instances);
    note_count(self, "rollout", run->rollout);
    note_count(self, "chunk", run->chunk);
    note_count(self, "episodes",
               self->at.phase == PHASE_DONE ? verdict_episodes(self->test.verdict)
                                            : plan_test_episodes(run, length));
    note_count(self, "threads", pool_workers(self->driver.pool));
    note_text(self, "actions", mode, mode);
    note_text(self, "kernels", kernels_name(self->policy->math), kernels_name(self->policy->math));
    note_range(self, "gamma", first.rewards.gamma, last.rewards.gamma);
    note_range(self, "gae", first.rewards.lambda, last.rewards.lambda);
    note_range(self, "reward.teammates", first.reward_teammates, last.reward_teammates);
    note_range(self, "cost.gamma", first.costs.gamma, last.costs.gamma);
    note_range(self, "cost.gae", first.costs.lambda, last.costs.lambda);
    note_range(self, "cost.teammates", first.cost_teammates, last.cost_teammates);
    if (self->entropy) {
        const char *estimator = self->env->spec.flags & E2C_ENV_KEYS ? "count" : "knn";
        note_text(self, "entropy.estimator", estimator, estimator);
    }
}

void diagnose(e2c_trainer *self) {
    self->diagnosis.symptom_count = self->diagnosis.setting_count = 0;
    note_settings(self);
    if (self->at.phase != PHASE_DONE)
        return;
    diagnose_return(self);
    diagnose_multipliers(self);
    diagnose_agents(self);
}

const char *e2c_trainer_diagnosis(const e2c_trainer *trainer, uint32_t index) {
    return trainer && index < trainer->diagnosis.symptom_count ? trainer->diagnosis.symptoms[index]
                                                               : NULL;
}

const char *e2c_trainer_setting(const e2c_trainer *trainer, const char *key) {
    for (uint32_t i = 0; trainer && key && i < trainer->diagnosis.setting_count; i++)
        if (strcmp(trainer->diagnosis.settings[i].key, key) == 0)
            return trainer->diagnosis.settings[i].value;
    return NULL;
}
