#include "train/rollout.h"

#include "core/error.h"
#include "core/random.h"
#include "core/ranks.h"

#include <string.h>
#include <sys/param.h>

struct rollout_scratch {
    net_tape **tapes;       /* [critics] */
    float **inputs;         /* [critics] For a lane's values that the update does not train on. */
    float *memory;          /* A copy of one critic's memory for a lane. */
    float *contexts;        /* [instances][context size] */
    float *entropy_rewards; /* [agents] */
    float *limit_signals;   /* [limits][agents] */
};

static size_t critic_memory_size(const critic *one) {
    return (size_t)one->rows * net_state_size(one->net);
}

static void init_tally(tally *sums, arena *memory, rollout *self) {
    const e2c_policy *policy = self->agents->policy;
    size_t costs = policy->team.cost_count, observations = 0;
    for (uint32_t g = 0; g < policy->team.group_count; g++)
        observations += normaliser_tally_size(&policy->normalisers[g]);
    self->tally_size =
        COUNT_KINDS + 2 * costs + observations + normaliser_tally_size(&self->judges->context);
    if (!ALLOCATE(memory, sums->all, self->tally_size))
        return;
    sums->counts = sums->all;
    sums->episode_costs = sums->counts + COUNT_KINDS;
    sums->spent = sums->episode_costs + costs;
    sums->observations = sums->spent + costs;
    sums->context = sums->observations + observations;
}

static void init_scratch(struct rollout_scratch *scratch, arena *memory, const rollout *self) {
    const critics *judges = self->judges;
    uint32_t instances = self->stage->lane_size, agents = judges->agents->agent_count;
    ALLOCATE(memory, scratch->tapes, judges->count);
    if (!ALLOCATE(memory, scratch->inputs, judges->count))
        return;
    size_t largest = 0;
    for (uint32_t c = 0; c < judges->count; c++) {
        const critic *one = &judges->at[c];
        scratch->tapes[c] = net_tape_create(memory, one->net, 1, instances * one->rows, false);
        ALLOCATE(memory, scratch->inputs[c], times((size_t)instances * one->rows, one->input_size));
        largest = MAX(largest, critic_memory_size(one));
    }
    ALLOCATE(memory, scratch->memory, times(instances, largest));
    ALLOCATE(memory, scratch->contexts, times(instances, judges->context.size));
    ALLOCATE(memory, scratch->entropy_rewards, agents);
    ALLOCATE(memory, scratch->limit_signals, times(agents, judges->head_count));
}

e2c_status rollout_init(rollout *self, arena *memory) {
    const e2c_policy *policy = self->agents->policy;
    const critics *judges = self->judges;
    size_t instances = self->stage->env->instance_count, agents = policy->team.agent_count;
    size_t slots = instances * self->plan->rollout, chunks = instances * self->plan->chunk_count;
    uint32_t workers = pool_workers(self->stage->pool);

    self->records = crew_create_records(self->agents, memory, slots);
    ALLOCATE(memory, self->signals, times(slots * agents, judges->head_count));
    ALLOCATE(memory, self->values, times(slots * agents, judges->head_count));
    ALLOCATE(memory, self->last_values, times(instances * agents, judges->head_count));
    ALLOCATE(memory, self->active, slots * agents);
    ALLOCATE(memory, self->ended, slots);
    ALLOCATE(memory, self->episodes, instances * (EPISODE_COSTS + policy->team.cost_count));
    ALLOCATE(memory, self->critic_inputs, judges->count);
    ALLOCATE(memory, self->critic_fresh, judges->count);
    ALLOCATE(memory, self->critic_memories, judges->count);
    ALLOCATE(memory, self->chunk_memories, policy->actor_count + judges->count);
    ALLOCATE(memory, self->tallies, self->stage->lane_count);
    if (!ALLOCATE(memory, self->scratch, workers))
        return memory->status;

    for (uint32_t a = 0; a < policy->actor_count; a++)
        ALLOCATE(memory, self->chunk_memories[a],
                 times(chunks, actor_memory_size(&policy->actors[a])));
    for (uint32_t c = 0; c < judges->count; c++) {
        const critic *one = &judges->at[c];
        ALLOCATE(memory, self->critic_inputs[c], times(slots * one->rows, one->input_size));
        ALLOCATE(memory, self->critic_fresh[c], slots * one->rows);
        ALLOCATE(memory, self->critic_memories[c], times(instances, critic_memory_size(one)));
        ALLOCATE(memory, self->chunk_memories[policy->actor_count + c],
                 times(chunks, critic_memory_size(one)));
    }
    init_tally(&self->total, memory, self);
    for (uint32_t i = 0; i < self->stage->lane_count; i++)
        init_tally(&self->tallies[i], memory, self);
    for (uint32_t i = 0; i < workers; i++)
        init_scratch(&self->scratch[i], memory, self);
    return memory->status;
}

/* What only the critics see. A final observation keeps the time of the step before, because no
 * later time is ever trained on. */
static void write_context(const rollout *self, float *context, const e2c_frame *frame) {
    uint32_t state_size = self->stage->env->spec.state_size;
    if (state_size)
        memcpy(context, frame->state, state_size * sizeof *context);
    context += state_size;
    *context++ = (float)(frame->step - *frame->truncated);
    const limits *rules = constraints_limits(self->constraints);
    for (uint32_t k = 0; k < rules->count; k++)
        if (rules->at[k].stated.kind == E2C_LIMIT_CHANCE)
            *context++ = constraints_spent(self->constraints, frame->index, k);
}

static void compose_critic_inputs(const rollout *self, const lane *part, uint32_t worker,
                                  const float *view, float *const *inputs, size_t slot) {
    const e2c_env *env = self->stage->env;
    for (size_t i = 0; i < part->count; i++) {
        const e2c_frame *frame = &env->frames[part->first + i];
        float *context = self->scratch[worker].contexts + i * self->judges->context.size;
        write_context(self, context, frame);
        critics_compose(self->judges, inputs, slot + i, view + i * env->team.size.observations,
                        frame->active, context);
    }
}

static void mark_fresh(const rollout *self, const lane *part, const critic *one, uint8_t *fresh) {
    for (size_t i = 0; i < part->count; i++)
        memset(fresh + i * one->rows, self->stage->env->frames[part->first + i].step == 0,
               one->rows);
}

/* The values of the lane's frames as they stand, recorded at `slot` for the update. */
static void record_values(rollout *self, const lane *part, uint32_t worker, const float *view,
                          size_t slot) {
    const critics *judges = self->judges;
    const struct rollout_scratch *scratch = &self->scratch[worker];
    compose_critic_inputs(self, part, worker, view, self->critic_inputs, slot);
    normaliser_tally(&judges->context, self->tallies[part->index].context, scratch->contexts,
                     part->count);
    float *values = self->values + slot * judges->agents->agent_count * judges->head_count;
    for (uint32_t c = 0; c < judges->count; c++) {
        const critic *one = &judges->at[c];
        uint8_t *fresh = self->critic_fresh[c] + slot * one->rows;
        if (critic_memory_size(one))
            mark_fresh(self, part, one, fresh);
        const float *outputs = net_forward(
            one->net, scratch->tapes[c],
            self->critic_inputs[c] + slot * one->rows * one->input_size, 1, part->count * one->rows,
            self->critic_memories[c] + part->first * critic_memory_size(one), fresh);
        critics_read_values(judges, one, values, outputs, part->count);
    }
}

/* The values to bootstrap from, into `last_values`, leaving the critics' memory as it is. Those of
 * an instance that has just reset are never used. */
static void peek_values(rollout *self, const lane *part, uint32_t worker) {
    const critics *judges = self->judges;
    const struct rollout_scratch *scratch = &self->scratch[worker];
    const float *view = crew_observe(self->agents, part, worker);
    compose_critic_inputs(self, part, worker, view, scratch->inputs, 0);
    float *values =
        self->last_values + (size_t)part->first * judges->agents->agent_count * judges->head_count;
    for (uint32_t c = 0; c < judges->count; c++) {
        const critic *one = &judges->at[c];
        size_t size = critic_memory_size(one);
        memcpy(scratch->memory, self->critic_memories[c] + part->first * size,
               part->count * size * sizeof(float));
        const float *outputs = net_forward(one->net, scratch->tapes[c], scratch->inputs[c], 1,
                                           part->count * one->rows, scratch->memory, NULL);
        critics_read_values(judges, one, values, outputs, part->count);
    }
}

static void keep_memory(const rollout *self, const lane *part, float *kept, const float *memory,
                        size_t size) {
    size_t chunk = part->step / self->plan->chunk;
    if (size)
        memcpy(kept + (chunk * self->stage->env->instance_count + part->first) * size,
               memory + part->first * size, part->count * size * sizeof *kept);
}

/* A training sequence starts from the memory that the rollout had there. */
static void keep_memories(rollout *self, const lane *part) {
    const e2c_policy *policy = self->agents->policy;
    for (uint32_t a = 0; a < policy->actor_count; a++)
        keep_memory(self, part, self->chunk_memories[a], self->agents->memories[a],
                    actor_memory_size(&policy->actors[a]));
    for (uint32_t c = 0; c < self->judges->count; c++)
        keep_memory(self, part, self->chunk_memories[policy->actor_count + c],
                    self->critic_memories[c], critic_memory_size(&self->judges->at[c]));
}

static void act(void *context, lane *part, uint32_t worker) {
    rollout *self = context;
    e2c_env *env = self->stage->env;
    if (part->step == self->plan->rollout) {
        peek_values(self, part, worker);
        part->done = true;
        return;
    }
    size_t slot = rollout_slot(self, part, part->step), agents = env->team.agent_count;
    if (part->step % self->plan->chunk == 0)
        keep_memories(self, part);
    const float *view = crew_observe(self->agents, part, worker);
    crew_tally(self->agents, part, self->tallies[part->index].observations);
    crew_act(self->agents, part, worker, view, false, self->records, slot);
    record_values(self, part, worker, view, slot);
    memcpy(self->active + slot * agents, env->frames[part->first].active, part->count * agents);
    for (uint32_t i = part->first; i < part->first + part->count; i++)
        env_request_step(env, i);
    part->step++;
    part->waiting = true;
}

static void request_episode(rollout *self, lane *part, uint32_t instance) {
    uint64_t seed = random_branch(self->seed, self->stage->first_instance + instance);
    env_request_reset(self->stage->env, instance, random_branch(seed, part->step));
    part->waiting = true;
}

static double *episode_account(const rollout *self, uint32_t instance) {
    return self->episodes + (size_t)instance * (EPISODE_COSTS + self->stage->env->team.cost_count);
}

/* Instances that all start together and outlast a rollout would show each batch only one part of
 * an episode. So their first episodes are cut to lengths that spread them out. */
static uint64_t first_cut(const rollout *self, uint32_t instance) {
    uint64_t length = self->stage->env->spec.max_steps;
    if (length <= self->plan->rollout)
        return 0;
    return length * (self->stage->first_instance + instance) / self->stage->all_instances;
}

static void begin_episode(rollout *self, const lane *part, const e2c_frame *frame) {
    double *account = episode_account(self, frame->index);
    memset(account, 0, (EPISODE_COSTS + self->stage->env->team.cost_count) * sizeof *account);
    if (part->step == 0)
        account[EPISODE_CUT] = (double)first_cut(self, frame->index);
    constraints_begin(self->constraints, frame->index);
    if (self->now->entropy_weight > 0)
        entropy_begin(self->entropy, frame->index, frame->observations, frame->keys, frame->active);
}

/* Adds a step to its episode's account, and an episode that is over to the lane's. One that
 * was due to be cut counts nowhere, even if it ends first: that would favour short episodes. */
static void account_step(rollout *self, tally *sums, const e2c_frame *frame, double reward) {
    const team *agents = &self->stage->env->team;
    double *account = episode_account(self, frame->index);
    sums->counts[COUNT_QUIET_STEPS] += reward == account[EPISODE_LAST_REWARD];
    account[EPISODE_LAST_REWARD] = reward;
    account[EPISODE_RETURN] += reward;
    for (uint32_t c = 0; c < agents->cost_count; c++) {
        double cost = team_cost_sum(&agents->costs[c], frame->costs);
        account[EPISODE_COSTS + c] += cost;
        sums->spent[c] += cost;
    }
    if (!env_episode_over(frame))
        *frame->truncated = (double)frame->step == account[EPISODE_CUT];
    if (!env_episode_over(frame) || account[EPISODE_CUT] > 0)
        return;
    constraints_end(self->constraints, frame->index);
    sums->counts[COUNT_EPISODES] += 1;
    sums->counts[COUNT_LENGTH] += (double)frame->step;
    sums->counts[COUNT_RETURN] += account[EPISODE_RETURN];
    for (uint32_t c = 0; c < agents->cost_count; c++)
        sums->episode_costs[c] += account[EPISODE_COSTS + c];
}

static e2c_status add_entropy_reward(rollout *self, tally *sums, float *rewards, float *signals,
                                     const e2c_frame *frame) {
    const plan *run = self->plan;
    TRY(entropy_step(rewards, self->entropy, frame->index, frame->observations, frame->keys,
                     frame->active, frame->saliency));
    float sum = 0;
    for (size_t a = 0; a < self->stage->env->team.agent_count; a++) {
        float *own = signals + a * run->head_count;
        if (run->keys.entropy_mix == MIX_REWARD)
            own[HEAD_TASK] += self->now->entropy_weight * rewards[a];
        else
            own[HEAD_ENTROPY] = rewards[a];
        sum += rewards[a];
    }
    sums->counts[COUNT_ENTROPY_REWARD] += sum;
    return E2C_OK;
}

/* Turns a step's outcome into each agent's signal for each head. */
static e2c_status record_outcome(rollout *self, const lane *part, uint32_t worker,
                                 const e2c_frame *frame, size_t slot) {
    const plan *run = self->plan;
    const e2c_env *env = self->stage->env;
    const struct rollout_scratch *scratch = &self->scratch[worker];
    size_t agents = env->team.agent_count, heads = run->head_count;
    float *signals = self->signals + slot * agents * heads;
    double reward = env_team_reward(env, frame), teammates = run->keys.reward_teammates;

    constraints_step(run->constrained ? scratch->limit_signals : NULL, self->constraints,
                     frame->index, frame->costs);
    for (size_t a = 0; a < agents; a++) {
        float *own = signals + a * heads;
        own[run->first_limit_head - 1] = 0;
        own[HEAD_TASK] = (float)reward;
        if (env->reward_count > 1)
            own[HEAD_TASK] =
                (float)(teammates * reward + (1 - teammates) * frame->rewards[a] / (double)agents);
        for (size_t head = run->first_limit_head; head < heads; head++)
            own[head] = scratch->limit_signals[(head - run->first_limit_head) * agents + a];
    }
    tally *sums = &self->tallies[part->index];
    account_step(self, sums, frame, reward);
    self->ended[slot] = env_episode_over(frame);
    if (self->now->entropy_weight == 0)
        return E2C_OK;
    return add_entropy_reward(self, sums, scratch->entropy_rewards, signals, frame);
}

/* A truncated task would have gone on, so it is worth the value of its final observation. */
static void bootstrap_truncations(rollout *self, const lane *part, uint32_t worker, size_t slot) {
    const e2c_env *env = self->stage->env;
    size_t heads = self->plan->head_count, size = env->team.agent_count * heads;
    peek_values(self, part, worker);
    for (size_t i = 0; i < part->count; i++) {
        if (!*env->frames[part->first + i].truncated)
            continue;
        float *signals = self->signals + (slot + i) * size;
        const float *values = self->last_values + (part->first + i) * size;
        for (size_t j = 0; j < size; j += heads)
            for (uint32_t head = 0; head < heads; head++)
                signals[j + head] += head_discount(self, head).gamma * values[j + head];
    }
}

static e2c_status absorb_steps(rollout *self, lane *part, uint32_t worker) {
    e2c_env *env = self->stage->env;
    size_t slot = rollout_slot(self, part, part->step - 1);
    bool truncated = false;
    for (uint32_t i = 0; i < part->count; i++) {
        const e2c_frame *frame = &env->frames[part->first + i];
        TRY(env_accept(env, frame->index));
        TRY(record_outcome(self, part, worker, frame, slot + i));
        truncated |= *frame->truncated;
    }
    if (truncated)
        bootstrap_truncations(self, part, worker, slot);
    for (uint32_t i = 0; i < part->count; i++)
        if (self->ended[slot + i])
            request_episode(self, part, part->first + i);
    return E2C_OK;
}

static e2c_status absorb(void *context, lane *part, uint32_t worker) {
    rollout *self = context;
    e2c_env *env = self->stage->env;
    if (!part->started) {
        memset(self->tallies[part->index].all, 0, self->tally_size * sizeof(double));
        self->tallies[part->index].counts[COUNT_FRESH_LANES] = self->fresh_episodes;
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
        begin_episode(self, part, &env->frames[i]);
    }
    return E2C_OK;
}

void rollout_start(rollout *self, uint64_t seed, bool fresh_episodes) {
    self->seed = seed;
    self->fresh_episodes = fresh_episodes;
    if (fresh_episodes)
        constraints_forget_ended(self->constraints); /* Those of a rollout that was dropped. */
    env_take_over(self->stage->env);
    driver_start(self->stage, (player){absorb, act, self});
}

e2c_status rollout_finish(rollout *self, const e2c_hooks *hooks) {
    memset(self->total.all, 0, self->tally_size * sizeof(double));
    for (uint32_t i = 0; i < self->stage->lane_count; i++)
        for (size_t j = 0; j < self->tally_size; j++)
            self->total.all[j] += self->tallies[i].all[j];
    return ranks_sum(hooks, self->total.all, self->tally_size);
}

e2c_status rollout_exchange(archive *file, rollout *self) {
    e2c_env *env = self->stage->env;
    TRY(env_exchange(file, env));
    archive_tensor(file, TENSOR_F64, self->episodes, env->instance_count,
                   EPISODE_COSTS + env->team.cost_count, "rollout.episodes");
    for (uint32_t c = 0; c < self->judges->count; c++)
        if (critic_memory_size(&self->judges->at[c]))
            archive_tensor(file, TENSOR_F32, self->critic_memories[c], env->instance_count,
                           critic_memory_size(&self->judges->at[c]), "rollout.critic_memory.%u", c);
    crew_exchange(file, self->agents);
    constraints_exchange_episodes(file, self->constraints);
    if (self->entropy)
        entropy_exchange_episodes(file, self->entropy);
    return archive_status(file);
}
