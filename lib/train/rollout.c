#include "train/rollout.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/random.h"
#include "base/tuning.h"
#include "system/ranks.h"
#include "train/equations.h"

#include <string.h>

static size_t memory_size(const learner *one) {
    return (size_t)one->rows * net_state_size(one->net);
}

static void list_learners(rollout_buffer *self) {
    const e2c_policy *policy = self->actors->policy;
    for (uint32_t a = 0; a < policy->actor_count; a++) {
        const actor *one = &policy->actors[a];
        const team_group *group = &policy->team.groups[one->group];
        self->records[a].precision = ROUND_NONE;
        self->data.learners[a] = (learner){.net = one->net,
                                           .first_agent = one->first_agent,
                                           .agent_count = one->agent_count,
                                           .rows = one->agent_count,
                                           .input_size = view_size(group),
                                           .output_size = action_output_count(&group->actions),
                                           .shape = one->group,
                                           .inputs = self->records[a].inputs,
                                           .fresh = self->records[a].fresh,
                                           .active = self->active + one->first_agent,
                                           .record = &self->records[a],
                                           .space = &group->actions};
    }
    for (uint32_t c = 0; c < self->critics->count; c++) {
        const critic *one = &self->critics->at[c];
        uint32_t index = policy->actor_count + c;
        bool stand_in = self->plan->chunk == 1 && critic_has_stand_in(one);
        self->data.learners[index] =
            (learner){.net = one->net,
                      .first_agent = one->first_agent,
                      .agent_count = one->agent_count,
                      .rows = one->rows,
                      .input_size = one->input_size,
                      .output_size = one->agent_count / one->rows * self->plan->head_count,
                      .shape = policy->team.group_count + c,
                      .inputs = self->valuation.inputs[c],
                      .fresh = self->valuation.fresh[c],
                      .active = stand_in ? self->active + one->first_agent : NULL,
                      .stand_in = stand_in};
    }
}

static void list_segments(rollout_buffer *self) {
    const plan *run = self->plan;
    uint32_t instances = self->driver->env->instance_count;
    for (uint32_t chunk = 0; chunk < run->chunk_count; chunk++) {
        uint32_t step = chunk * run->chunk;
        for (uint32_t i = 0; i < instances; i++) {
            const lane *part = &self->driver->lanes[i / self->driver->lane_size];
            uint32_t index = chunk * instances + i;
            self->data.segments[index] =
                (segment){.slot = (uint32_t)rollout_slot(self, part, step) + i - part->first,
                          .stride = part->count,
                          .length = MIN(run->chunk, run->rollout - step),
                          .memory = index};
        }
    }
}

e2c_status rollout_init(rollout_buffer *self, arena *memory) {
    const e2c_env *env = self->driver->env;
    const plan *run = self->plan;
    size_t slots = (size_t)env->instance_count * run->rollout;
    self->records = actors_create_records(self->actors, memory, slots);
    self->valuation = (valuation){
        .env = env, .critics = self->critics, .constraints = self->outcomes.constraints};
    valuation_init(&self->valuation, memory, self->driver, slots);
    outcomes_init(&self->outcomes, memory, self->driver, run, self->now);
    ALLOCATE(memory, self->entities, times(slots, env->team.size.entities));
    if (run->keys.teacher)
        advice_init(&self->advice, memory, self->driver->env, slots);
    ALLOCATE(memory, self->active, slots * run->agent_count);
    if (plan_is_endless(run, HEAD_TASK) || plan_is_endless(run, run->head_count - 1))
        ALLOCATE(memory, self->final_values, times(slots * run->agent_count, run->head_count));
    self->data =
        (dataset){.math = self->actors->policy->math,
                  .learner_count = self->actors->policy->actor_count + self->critics->count,
                  .segment_count = run->chunk_count * env->instance_count,
                  .chunk = run->chunk,
                  .agent_count = run->agent_count};
    ALLOCATE(memory, self->data.learners, self->data.learner_count);
    ALLOCATE(memory, self->data.segments, self->data.segment_count);
    TRY(memory->status);
    moments_init(&self->moments, memory, &self->outcomes, self->actors, &self->valuation);
    list_learners(self);
    list_segments(self);
    for (learner *one = self->data.learners; one < self->data.learners + self->data.learner_count;
         one++)
        ALLOCATE(memory, one->memories, times(self->data.segment_count, memory_size(one)));
    return memory->status;
}

/* A training sequence starts from the memory that the rollout had there. */
static void keep_memories(rollout_buffer *self, const lane *part) {
    uint32_t actors = self->actors->policy->actor_count, chunk = part->step / self->plan->chunk;
    size_t first = (size_t)chunk * self->driver->env->instance_count + part->first;
    for (uint32_t i = 0; i < self->data.learner_count; i++) {
        const float *now =
            i < actors ? self->actors->memories[i] : self->valuation.memories[i - actors];
        size_t size = memory_size(&self->data.learners[i]);
        if (size)
            memcpy(self->data.learners[i].memories + first * size, now + part->first * size,
                   part->count * size * sizeof *now);
    }
}

static void act(void *context, lane *part, uint32_t worker) {
    rollout_buffer *self = context;
    e2c_env *env = self->driver->env;
    const float *view = actors_observe(self->actors, part, worker);
    if (part->step == self->plan->rollout) {
        valuation_peek(&self->valuation, part, worker, view);
        part->done = true;
        return;
    }
    size_t slot = rollout_slot(self, part, part->step), agents = env->team.agent_count;
    if (part->step % self->plan->chunk == 0)
        keep_memories(self, part);
    actors_keep_entities(self->actors, part, worker,
                         self->entities + slot * env->team.size.entities);
    actor_set actors = *self->actors;
    actors.noise = self->outcomes.failures.noise;
    actors_act(&actors, part, worker, view, false, self->records, slot);
    const float *contexts = valuation_record(&self->valuation, part, worker, view, slot);
    memcpy(self->active + slot * agents, env->frames[part->first].active, part->count * agents);
    for (uint32_t i = 0; i < part->count; i++) {
        inputs_offer(&self->inputs, &env->frames[part->first + i],
                     view + i * view_offset(&env->team.size),
                     contexts + (size_t)i * self->critics->context.size, self->seed, part->step);
        if (env->teach)
            advice_take(&self->advice, &env->frames[part->first + i], slot + i,
                        self->now->teacher_share);
        env_request_step(env, part->first + i);
    }
    part->step++;
    part->waiting = true;
}

static void request_episode(rollout_buffer *self, lane *part, uint32_t instance) {
    uint64_t seed = random_branch(self->seed, self->driver->first_instance + instance);
    seed = random_branch(seed, part->step);
    int place = failures_choose(&self->outcomes.failures, instance, seed, self->plan->keys.replay);
    moments_begin_episode(&self->moments, instance);
    if (place != NO_FAILURE) {
        /* An update takes up a GRU's memory only where a chunk begins. */
        if (part->started && part->step % self->plan->chunk == 0 &&
            moments_return(&self->moments, instance, place)) {
            outcomes_begin_exploring(&self->outcomes, &self->driver->env->frames[instance]);
            return;
        }
        seed = failures_at(&self->outcomes.failures, instance, place)->seed;
    }
    env_request_reset(self->driver->env, instance, seed);
    part->waiting = true;
}

/* Where a discounted sum is endless, writes the `final_values` of a truncated step at `slot`. */
static void bootstrap(rollout_buffer *self, const lane *part, uint32_t worker, size_t slot) {
    const plan *run = self->plan;
    size_t heads = run->head_count, size = run->agent_count * heads;
    valuation_peek(&self->valuation, part, worker, actors_observe(self->actors, part, worker));
    for (size_t i = 0; i < part->count; i++) {
        uint64_t length = MAX(self->driver->env->frames[part->first + i].step, run->max_steps);
        const float *values = self->valuation.last_values + (part->first + i) * size;
        for (uint32_t head = 0; head < heads; head++) {
            if (!bootstraps(plan_is_endless(run, head), self->outcomes.endings[slot + i]))
                continue;
            float gamma = (float)plan_gamma_key(run, head),
                  trust = final_value_trust(gamma, (float)length);
            for (size_t j = head; j < size; j += heads)
                self->final_values[(slot + i) * size + j] = gamma * trust * values[j];
        }
    }
}

static e2c_status absorb_steps(rollout_buffer *self, lane *part, uint32_t worker) {
    e2c_env *env = self->driver->env;
    size_t slot = rollout_slot(self, part, part->step - 1);
    const uint8_t *endings = self->outcomes.endings + slot;
    for (uint32_t i = 0; i < part->count; i++) {
        const e2c_frame *frame = &env->frames[part->first + i];
        TRY(env_accept(env, frame->index));
        TRY(outcomes_record(&self->outcomes, part, worker, frame, slot + i));
        moments_note(&self->moments, frame);
    }
    if (self->final_values && memchr(endings, ENDING_TRUNCATED, part->count))
        bootstrap(self, part, worker, slot);
    for (uint32_t i = 0; i < part->count; i++)
        if (endings[i])
            request_episode(self, part, part->first + i);
    return E2C_OK;
}

static e2c_status absorb(void *context, lane *part, uint32_t worker) {
    rollout_buffer *self = context;
    e2c_env *env = self->driver->env;
    if (!part->started) {
        memset(self->outcomes.lane_sums[part->index], 0, self->outcomes.sum_count * sizeof(double));
        for (uint32_t i = 0; self->fresh_episodes && i < part->count; i++)
            request_episode(self, part, part->first + i);
        return E2C_OK;
    }
    if (env->frames[part->first].request == E2C_REQUEST_STEP)
        return absorb_steps(self, part, worker);
    for (uint32_t i = part->first; i < part->first + part->count; i++) {
        if (env->frames[i].request != E2C_REQUEST_RESET)
            continue;
        TRY(env_accept(env, i));
        outcomes_begin_episode(&self->outcomes, &env->frames[i]);
    }
    return E2C_OK;
}

/* Rounding is noise in the ratio of probabilities, which a narrow policy magnifies. */
static bool bears_rounding(const rollout_buffer *self, const learner *one) {
    const float *log_std = net_parameters(one->net) + net_extras_offset(one->net);
    double sensitivity = BF16_LOGIT_FACTOR * BF16_LOGIT_FACTOR * (double)one->space->choice_count;
    for (uint32_t i = 0; i < one->space->control_count; i++)
        sensitivity += exp(-2.0 * log_std[i]);
    double kl = sensitivity * BF16_MEAN_ERROR * BF16_MEAN_ERROR / 2, clip = self->plan->keys.clip;
    return kl < BF16_KL_SHARE * fmin(self->now->radius, clip * clip / 2);
}

/* An actor acts as the update will run it, so that the ratio starts at exactly 1. A narrow policy
 * has small advantages, and needs exact critics too. A rollout's own values are never rounded. */
static void choose_precisions(rollout_buffer *self) {
    int key = self->plan->keys.precision;
    bool bf16 = key == PRECISION_AUTO ? kernels_have_bf16(self->data.math) : key == PRECISION_BF16;
    rounding of_critics = ROUND_ALL;
    for (uint32_t i = 0; bf16 && i < self->data.learner_count; i++) {
        learner *one = &self->data.learners[i];
        if (!one->record) {
            one->precision = of_critics;
            continue;
        }
        bool bears = bears_rounding(self, one);
        one->precision = self->records[i].precision = bears ? ROUND_HIDDEN : ROUND_BACKWARD;
        of_critics = bears ? of_critics : ROUND_BACKWARD;
    }
}

void rollout_start(rollout_buffer *self, uint64_t seed, bool fresh_episodes,
                   double episode_length) {
    self->seed = seed;
    self->fresh_episodes = fresh_episodes;
    if (fresh_episodes)
        constraints_forget_ended(
            self->outcomes.constraints); /* Those of a rollout that was dropped. */
    constraints_share_blame(self->outcomes.constraints, self->now->cost_teammates);
    moments_prepare(&self->moments, self->plan->max_steps ? self->plan->max_steps : episode_length);
    choose_precisions(self);
    env_take_over(self->driver->env);
    self->driver->env->teach = self->now->asks_teacher;
    driver_start(self->driver, (player){absorb, act, self});
}

enum { PAIRS, STEPS_APART, DECISIONS, INTERVAL_SUMS };

static void add_intervals(double *sums, const rollout_buffer *self, const lane *part,
                          size_t instance, size_t agent) {
    uint32_t decided = 0, pairs = 0, apart = 0;
    uint32_t since = 0; /* 0 until its first decision in an episode. */
    for (uint32_t step = 0; step < self->plan->rollout; step++) {
        size_t slot = rollout_slot(self, part, step) + instance;
        bool acts = self->active[slot * self->plan->agent_count + agent];
        decided += acts;
        pairs += acts && since;
        apart += acts ? since : 0;
        since = self->outcomes.endings[slot] ? 0 : acts ? 1 : since + (since > 0);
    }
    sums[PAIRS] += pairs;
    sums[STEPS_APART] += apart;
    sums[DECISIONS] += decided;
}

e2c_status rollout_decision_interval(double *interval, const rollout_buffer *self,
                                     const e2c_hooks *hooks) {
    const episode_driver *driver = self->driver;
    double sums[INTERVAL_SUMS] = {0};
    for (const lane *part = driver->lanes; part < driver->lanes + driver->lane_count; part++)
        for (size_t i = 0; i < part->count; i++)
            for (size_t agent = 0; agent < self->plan->agent_count; agent++)
                add_intervals(sums, self, part, i, agent);
    TRY(ranks_sum(hooks, sums, INTERVAL_SUMS));
    double steps = (double)self->plan->batch * self->plan->agent_count;
    *interval =
        sums[PAIRS] > 0 ? sums[STEPS_APART] / sums[PAIRS] : steps / fmax(sums[DECISIONS], 1);
    return E2C_OK;
}

e2c_status rollout_serialise(archive *file, rollout_buffer *self) {
    e2c_env *env = self->driver->env;
    TRY(env_serialise(file, env));
    if (self->plan->keys.teacher)
        env_serialise_teacher(file, env);
    outcomes_serialise(file, &self->outcomes);
    moments_serialise(file, &self->moments);
    valuation_serialise(file, &self->valuation);
    actors_serialise(file, self->actors);
    constraints_serialise_episodes(file, self->outcomes.constraints);
    if (self->outcomes.entropy)
        entropy_serialise_episodes(file, self->outcomes.entropy);
    return archive_status(file);
}
