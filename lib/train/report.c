/* The metrics of a run. One walk over them serves both to name and to fill them. */
#include "base/error.h"
#include "train/equations.h"
#include "train/trainer.h"

enum { FIXED_METRICS = 40, METRICS_PER_COST = 2, METRICS_PER_LIMIT = 7 };

typedef struct cursor {
    e2c_trainer *trainer;
    uint32_t index;
    bool learned; /* Whether this process has run an iteration. */
} cursor;

static void put(cursor *at, const char *name, const char *detail, double value) {
    e2c_metrics *metrics = &at->trainer->metrics;
    if (at->index == metrics->count)
        metrics_add(metrics, &at->trainer->memory, name, detail);
    if (at->index < metrics->count)
        metrics->values[at->index++] = value;
}

static double mean(double sum, double count) {
    return count > 0 ? sum / count : NAN;
}

static void put_totals(cursor *at) {
    const e2c_trainer *self = at->trainer;
    double steps = (double)self->at.steps;
    put(at, "steps", NULL, steps);
    put(at, "iteration", NULL, (double)self->at.iteration);
    put(at, "progress", NULL, plan_progress(&self->plan, self->at.steps));
    put(at, "seconds", NULL, self->totals.seconds);
    put(at, "steps_per_second", NULL, mean(steps, self->totals.seconds));
    put(at, "time/environment", NULL, self->totals.environment_seconds);
    put(at, "time/acting", NULL, self->totals.acting_seconds);
    put(at, "time/update", NULL, self->totals.update_seconds);
    put(at, "validation/return", NULL, self->totals.validation_return);
    put(at, "steps/validation", NULL, self->totals.validation_steps);
    put(at, "steps/test", NULL, self->totals.test_steps);
    put(at, "episodes", NULL, (double)self->at.episodes);
}

static void put_episodes(cursor *at) {
    const e2c_trainer *self = at->trainer;
    const double *total = self->rollout.outcomes.total;
    double episodes = total[COUNT_EPISODES];
    put(at, "return", NULL, mean(total[COUNT_RETURN], episodes));
    put(at, "episode_length", NULL, mean(total[COUNT_LENGTH], episodes));
    for (uint32_t c = 0; c < self->env->team.cost_count; c++) {
        const char *name = self->env->team.costs[c].name;
        put(at, "cost", name, mean(total[COUNT_COSTS + c], episodes));
        put(at, "total_cost", name, self->total_costs[c]);
    }
}

static void put_limit(cursor *at, uint32_t index) {
    const e2c_trainer *self = at->trainer;
    const e2c_limit *stated = e2c_constraints_limit(self->constraints, index);
    limit_reading reading = constraints_reading(self->constraints, index);
    double gamma = self->now.costs.gamma, surrogate = NAN, bound = NAN, value = NAN;
    const limit *rule = &self->plan.rules->at[index];
    if (self->plan.constrained && at->learned && rule->sharers == 1) {
        const head_summary *head =
            &self->advantages.summaries[self->plan.first_limit_head + rule->head];
        value = head->value_mean;
        /* The sum over agents, for each step, times the discounted number of steps. */
        if (gamma < 1) {
            double unit = constraints_unit(self->constraints, index);
            surrogate = unit * self->optimiser.sums[LOSS_KINDS + rule->head] /
                        (double)self->plan.batch / (1 - gamma);
            bound = lemma2_bound(surrogate, unit * head->largest_advantage, gamma,
                                 self->trust.summed_kl);
        }
    }
    put(at, "measured", stated->name, reading.mean);
    put(at, "limit", stated->name, stated->value);
    put(at, "aim", stated->name, reading.aim);
    put(at, "multiplier", stated->name, reading.multiplier);
    put(at, "cost_value", stated->name, value);
    put(at, "surrogate_cost", stated->name, surrogate);
    put(at, "cost_bound", stated->name, bound);
}

static double mean_deviation(const e2c_policy *policy) {
    double sum = 0, count = 0;
    for (const actor *one = policy->actors; one < policy->actors + policy->actor_count; one++)
        for (uint32_t i = 0; i < policy->team.groups[one->group].actions.control_count; i++) {
            sum += expf(actor_log_std(one)[i]);
            count++;
        }
    return mean(sum, count);
}

static void put_learning(cursor *at) {
    const e2c_trainer *self = at->trainer;
    const double *losses = self->optimiser.sums, actions = losses[LOSS_ACTIONS];
    const head_summary *task = &self->advantages.summaries[HEAD_TASK];
    double known = at->learned ? 1 : NAN;
    double entropy_reward = self->rollout.outcomes.total[COUNT_ENTROPY_REWARD];
    put(at, "losses/policy_loss", NULL, mean(losses[LOSS_POLICY], actions));
    put(at, "losses/value_loss", NULL, mean(losses[LOSS_VALUE], losses[LOSS_VALUES]));
    put(at, "losses/entropy", NULL,
        mean(losses[LOSS_CHOICE_ENTROPY] + losses[LOSS_CONTROL_ENTROPY], actions));
    put(at, "losses/approx_kl", NULL, mean(losses[LOSS_KL], actions));
    put(at, "losses/clipfrac", NULL, mean(losses[LOSS_CLIPPED], actions));
    put(at, "losses/explained_variance", NULL, known * task->explained_variance);
    put(at, "value", NULL, known * task->value_mean);
    put(at, "summed_kl", NULL, self->trust.summed_kl);
    put(at, "kl", NULL, self->trust.mean_kl);
    put(at, "deviation", NULL, mean_deviation(self->policy));
    put(at, "learning_rate", NULL, known * self->now.learning_rate);
    put(at, "actor_learning_rate", NULL,
        known * self->now.learning_rate * self->optimiser.rate_gains[0]);
    put(at, "replayed_episodes", NULL, known * self->rollout.outcomes.total[COUNT_REPLAYS]);
    put(at, "gae", NULL, known * self->now.rewards.lambda);
    if (self->plan.keys.teacher) {
        put(at, "losses/imitation", NULL, mean(losses[LOSS_IMITATION], losses[LOSS_IMITATED]));
        put(at, "reliance", NULL, known * self->now.reliance);
    }
    put(at, "gamma", NULL, known * self->now.rewards.gamma);
    put(at, "entropy_weight", NULL, known * self->now.entropy_weight);
    put(at, "entropy_reward", NULL,
        self->now.entropy_weight > 0 ? mean(entropy_reward, actions) : NAN);
}

static void put_all(cursor *at) {
    put_totals(at);
    put_episodes(at);
    for (uint32_t k = 0; k < e2c_constraints_count(at->trainer->constraints); k++)
        put_limit(at, k);
    put_learning(at);
}

void report_totals(e2c_trainer *self) {
    put_totals(&(cursor){self, 0, true});
}

void report_iteration(e2c_trainer *self) {
    put_all(&(cursor){self, 0, true});
}

void report_resumed(e2c_trainer *self) {
    put_all(&(cursor){self, 0, false});
}

e2c_status report_init(e2c_trainer *self) {
    uint32_t costs = self->env->team.cost_count;
    ALLOCATE(&self->memory, self->total_costs, costs);
    metrics_init(&self->metrics, &self->memory,
                 FIXED_METRICS + METRICS_PER_COST * costs +
                     METRICS_PER_LIMIT * e2c_constraints_count(self->constraints));
    TRY(self->memory.status);
    put_all(&(cursor){self, 0, false});
    return self->memory.status;
}
