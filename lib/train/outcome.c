#include "train/outcome.h"

#include "system/ranks.h"
#include "train/equations.h"

#include <stdio.h>
#include <string.h>

/* An episode's account: its return, and then each cost so far. */
enum { EPISODE_RETURN, EPISODE_COSTS };

struct outcome_scratch {
    float *entropy_rewards; /* [agents] */
    float *limit_signals;   /* [limits' heads][agents] */
};

static size_t account_size(const outcome_record *self) {
    return EPISODE_COSTS + self->env->team.cost_count;
}

void outcomes_init(outcome_record *self, arena *memory, const episode_driver *driver,
                   const plan *run, const schedule *now) {
    self->env = driver->env;
    self->plan = run;
    self->now = now;
    self->lane_count = driver->lane_count;
    size_t instances = self->env->instance_count, slots = instances * self->plan->rollout;
    size_t agents = self->env->team.agent_count, heads = self->plan->head_count;
    uint32_t workers = pool_workers(driver->pool);
    ALLOCATE(memory, self->signals, times(slots * agents, heads));
    failures_init(&self->failures, memory, self->env->instance_count);
    ALLOCATE(memory, self->rewards, slots);
    ALLOCATE(memory, self->endings, slots);
    ALLOCATE(memory, self->times, slots);
    ALLOCATE(memory, self->episodes, instances * account_size(self));
    ALLOCATE(memory, self->lane_sums, self->lane_count);
    if (!ALLOCATE(memory, self->scratch, workers))
        return;
    self->sum_count = COUNT_COSTS + 2 * (size_t)self->env->team.cost_count;
    ALLOCATE(memory, self->total, self->sum_count);
    for (size_t i = 0; i < self->lane_count; i++)
        ALLOCATE(memory, self->lane_sums[i], self->sum_count);
    for (uint32_t i = 0; i < workers; i++) {
        ALLOCATE(memory, self->scratch[i].entropy_rewards, agents);
        ALLOCATE(memory, self->scratch[i].limit_signals, times(agents, heads));
    }
}

e2c_status outcomes_total(outcome_record *self, const e2c_hooks *hooks) {
    memset(self->total, 0, self->sum_count * sizeof(double));
    for (uint32_t i = 0; i < self->lane_count; i++)
        for (size_t j = 0; j < self->sum_count; j++)
            self->total[j] += self->lane_sums[i][j];
    return ranks_sum(hooks, self->total, self->sum_count);
}

static double *episode_account(const outcome_record *self, uint32_t instance) {
    return self->episodes + (size_t)instance * account_size(self);
}

static const float *explored(e2c_entropy *entropy, const e2c_frame *frame) {
    return entropy_view(entropy, frame->index, frame->observations, frame->entities,
                        frame->entity_counts, frame->active);
}

void outcomes_begin_exploring(outcome_record *self, const e2c_frame *frame) {
    if (self->entropy)
        entropy_begin(self->entropy, frame->index, explored(self->entropy, frame), frame->keys,
                      frame->active);
}

void outcomes_begin_episode(outcome_record *self, const e2c_frame *frame) {
    double *account = episode_account(self, frame->index);
    memset(account, 0, account_size(self) * sizeof *account);
    constraints_begin(self->constraints, frame->index);
    outcomes_begin_exploring(self, frame);
}

static void note_evidence(outcome_record *self, const e2c_frame *frame) {
    const double *costs = episode_account(self, frame->index) + EPISODE_COSTS;
    evidence_note(self->seen, frame->index, EVIDENCE_LENGTH, (double)frame->step);
    for (size_t c = 0; c < self->env->team.cost_count; c++)
        evidence_note(self->seen, frame->index, EVIDENCE_COSTS + c, costs[c]);
    for (uint32_t k = 0; k < self->plan->rules->count; k++)
        evidence_note(self->seen, frame->index, evidence_limit_row(self->seen, k),
                      constraints_score(self->constraints, frame->index, k));
}

/* Adds a step to its episode's account, and an episode that is over to the lane's. */
static void account_step(outcome_record *self, double *sums, const e2c_frame *frame,
                         double reward) {
    const team *agents = &self->env->team;
    double *account = episode_account(self, frame->index);
    sums[COUNT_REWARD] += (float)reward;
    account[EPISODE_RETURN] += reward;
    for (uint32_t c = 0; c < agents->cost_count; c++) {
        double cost = team_cost_sum(&agents->costs[c], frame->costs);
        account[EPISODE_COSTS + c] += cost;
        sums[COUNT_COSTS + agents->cost_count + c] += cost;
    }
    if (!env_episode_over(frame))
        return;
    failures_note(&self->failures, frame->index, frame->seed,
                  constraints_went_wrong(self->constraints, frame->index));
    if (failures_replaying(&self->failures, frame->index)) {
        sums[COUNT_REPLAYS] += 1;
        return;
    }
    constraints_end(self->constraints, frame->index);
    note_evidence(self, frame);
    sums[COUNT_EPISODES] += 1;
    sums[COUNT_LENGTH] += (double)frame->step;
    sums[COUNT_RETURN] += account[EPISODE_RETURN];
    sums[COUNT_RETURN_SQUARED] += account[EPISODE_RETURN] * account[EPISODE_RETURN];
    for (uint32_t c = 0; c < agents->cost_count; c++)
        sums[COUNT_COSTS + c] += account[EPISODE_COSTS + c];
}

static e2c_status add_entropy_reward(outcome_record *self, double *sums, float *rewards,
                                     float *signals, const e2c_frame *frame) {
    const plan *run = self->plan;
    TRY(entropy_step(rewards, self->entropy, frame->index, explored(self->entropy, frame),
                     frame->keys, frame->active, frame->saliency));
    float sum = 0;
    for (size_t a = 0; a < self->env->team.agent_count; a++) {
        float *own = signals + a * run->head_count;
        if (run->keys.entropy_mix == MIX_REWARD)
            own[HEAD_TASK] += self->now->entropy_weight * rewards[a];
        else
            own[HEAD_ENTROPY] = rewards[a];
        sum += rewards[a];
    }
    sums[COUNT_ENTROPY_REWARD] += sum;
    return E2C_OK;
}

e2c_status outcomes_record(outcome_record *self, const lane *part, uint32_t worker,
                           const e2c_frame *frame, size_t slot) {
    const plan *run = self->plan;
    const e2c_env *env = self->env;
    const struct outcome_scratch *scratch = &self->scratch[worker];
    size_t agents = env->team.agent_count, heads = run->head_count;
    float *signals = self->signals + slot * agents * heads;
    double reward = env_team_reward(env, frame);

    /* An entropy reward that joins the task's stays its own, so the teammates' share comes first.
     */
    float share = (float)own_share((double)agents, self->now->reward_teammates);

    constraints_step_parts(run->constrained ? scratch->limit_signals : NULL, self->constraints,
                           frame->index, frame->costs);
    for (size_t a = 0; a < agents; a++) {
        float *own = signals + a * heads;
        own[HEAD_TASK] = frame->rewards[env->reward_count > 1 ? a : 0];
        if (env->reward_count > 1 && run->keys.entropy_mix == MIX_REWARD)
            own[HEAD_TASK] = with_teammates(own[HEAD_TASK], (float)reward, share);
        if (plan_has_entropy_head(run))
            own[HEAD_ENTROPY] = 0;
        for (size_t head = run->first_limit_head; head < heads; head++)
            own[head] = scratch->limit_signals[(head - run->first_limit_head) * agents + a];
    }
    double *sums = self->lane_sums[part->index];
    account_step(self, sums, frame, reward);
    self->endings[slot] =
        *frame->terminated ? ENDING_TERMINATED : *frame->truncated * ENDING_TRUNCATED;
    self->rewards[slot] = (float)reward;
    self->times[slot] = (float)(frame->step - 1);
    if (self->now->entropy_weight == 0)
        return E2C_OK;
    return add_entropy_reward(self, sums, scratch->entropy_rewards, signals, frame);
}

void outcomes_serialise(archive *file, outcome_record *self) {
    failures_serialise(file, &self->failures);
    for (size_t i = 0; i < account_size(self); i++) {
        char cost[32];
        snprintf(cost, sizeof cost, "cost.%zu", i - EPISODE_COSTS);
        const char *name = i == EPISODE_RETURN ? "return" : cost;
        archive_strided(file, TENSOR_F64, self->episodes + i, self->env->instance_count,
                        account_size(self) * sizeof(double), "rollout.episodes", name);
    }
}
