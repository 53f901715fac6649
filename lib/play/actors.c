#include "play/actors.h"

#include "base/integers.h"
#include "base/random.h"
#include "nn/distribution.h"

#include <string.h>

struct actors_scratch {
    float *view;
    net_tape **tapes; /* [groups] */
    uint64_t *streams;
    uint8_t *active; /* Of one actor's rows. */
};

uint32_t actors_sharing(const e2c_policy *policy) {
    uint32_t fewest = UINT32_MAX;
    for (uint32_t i = 0; i < policy->actor_count; i++)
        fewest = MIN(fewest, policy->actors[i].agent_count);
    return fewest;
}

static void init_scratch(struct actors_scratch *scratch, arena *memory, const actor_set *self,
                         uint32_t lane_size) {
    const team *agents = &self->env->team;
    if (!ALLOCATE(memory, scratch->tapes, agents->group_count))
        return;
    for (uint32_t i = 0; i < self->policy->actor_count; i++) {
        const actor *one = &self->at[i];
        uint32_t rows = lane_size * one->agent_count;
        if (scratch->tapes[one->group])
            continue;
        scratch->tapes[one->group] = net_tape_create(memory, one->net, 1, rows, false);
        net_tape_copy_weights(scratch->tapes[one->group], memory, one->net);
    }
    ALLOCATE(memory, scratch->view, times(lane_size, view_offset(&agents->size)));
    ALLOCATE(memory, scratch->active, times(lane_size, agents->agent_count));
    ALLOCATE(memory, scratch->streams, times(lane_size, agents->agent_count));
}

e2c_status actors_init(actor_set *self, arena *memory, const e2c_policy *policy,
                       const episode_driver *driver) {
    uint32_t workers = pool_workers(driver->pool), instances = driver->env->instance_count;
    self->policy = policy;
    self->driver = driver;
    self->env = driver->env;
    ALLOCATE(memory, self->memories, policy->actor_count);
    ALLOCATE(memory, self->at, policy->actor_count);
    ALLOCATE(memory, self->remembers, times(instances, self->env->team.agent_count));
    ALLOCATE(memory, self->scratch, workers);
    TRY(memory->status);
    for (uint32_t i = 0; i < policy->actor_count; i++) {
        actor *one = &self->at[i];
        *one = policy->actors[i];
        if (policy->shared) {
            one->first_agent = self->env->team.groups[one->group].first_agent;
            one->agent_count = self->env->team.groups[one->group].agent_count;
        }
        ALLOCATE(memory, self->memories[i], times(instances, actor_memory_size(one)));
    }
    for (uint32_t i = 0; i < workers; i++)
        init_scratch(&self->scratch[i], memory, self, driver->lane_size);
    return memory->status;
}

decisions *actors_create_records(const actor_set *self, arena *memory, size_t slots) {
    const e2c_policy *policy = self->policy;
    decisions *records;
    if (!ALLOCATE(memory, records, policy->actor_count))
        return NULL;
    for (uint32_t i = 0; i < policy->actor_count; i++) {
        const team_group *group = &self->env->team.groups[self->at[i].group];
        size_t rows = times(slots, self->at[i].agent_count);
        records[i].precision = ROUND_ALIKE;
        ALLOCATE(memory, records[i].inputs, times(rows, view_size(group)));
        ALLOCATE(memory, records[i].fresh, rows);
        ALLOCATE(memory, records[i].choices, times(rows, group->actions.choice_count));
        ALLOCATE(memory, records[i].draws, times(rows, group->actions.control_count));
        ALLOCATE(memory, records[i].log_probabilities, rows);
        if (self->env->spec.flags & E2C_ENV_MASKS)
            ALLOCATE(memory, records[i].masks, times(rows, group->actions.logit_count));
    }
    return memory->status == E2C_OK ? records : NULL;
}

/* Adjacent agents of one group that are all active or all not. With a single group, a stretch runs
 * on from one instance into the next, so a lane is usually one stretch. */
typedef struct stretch {
    uint32_t group;
    bool active;
    size_t first, count; /* Agents, counted through the lane. */
    size_t offset, view; /* Of their observations, and of their views. */
} stretch;

static bool next_stretch(stretch *at, const actor_set *self, const lane *part) {
    const team *agents = &self->env->team;
    const uint8_t *active = self->env->frames[part->first].active;
    at->first += at->count;
    at->offset += at->count * agents->groups[at->group].observation_size;
    at->view += at->count * view_size(&agents->groups[at->group]);
    size_t room = (size_t)part->count * agents->agent_count - at->first;
    if (room == 0)
        return false;
    if (agents->group_count > 1) {
        size_t agent = at->first % agents->agent_count;
        at->group = agents->agents[agent].group;
        room =
            agents->groups[at->group].first_agent + agents->groups[at->group].agent_count - agent;
    }
    at->active = active[at->first];
    const uint8_t *change = memchr(active + at->first, !at->active, room);
    at->count = change ? (size_t)(change - active) - at->first : room;
    return true;
}

/* A count is clamped, because a frame that sits out, or comes from a file, has passed no check. */
static void write_spans(float *view, const team *agents, const e2c_frame *frame) {
    for (list_place at = {0}; team_next_list(agents, &at);)
        span_write(view + span_offset(agents, at), frame->entities + at.entities,
                   MIN(frame->entity_counts[at.count], at.list->max_count));
}

const float *actors_observe(const actor_set *self, const lane *part, uint32_t worker) {
    const float *raw = self->env->frames[part->first].observations;
    const team *agents = &self->env->team;
    float *view = self->scratch[worker].view;
    for (stretch at = {0}; next_stretch(&at, self, part);) {
        const normaliser *scaling = &self->policy->normalisers[at.group];
        size_t size = view_size(&agents->groups[at.group]);
        if (at.active)
            normaliser_apply(scaling, view + at.view, size, raw + at.offset, at.count);
        else
            memset(view + at.view, 0, at.count * size * sizeof *view);
    }
    for (size_t i = 0; agents->list_count && i < part->count; i++)
        write_spans(view + i * view_offset(&agents->size), agents,
                    &self->env->frames[part->first + i]);
    return view;
}

void actors_keep_entities(const actor_set *self, const lane *part, uint32_t worker, float *kept) {
    const team *agents = &self->env->team;
    for (size_t i = 0; agents->list_count && i < part->count; i++)
        for (list_place at = {0}; team_next_list(agents, &at);) {
            float *place = self->scratch[worker].view + i * view_offset(&agents->size) +
                           span_offset(agents, at);
            entity_span span = span_read(place);
            memcpy(kept, span.values, span.count * at.list->entity_size * sizeof *kept);
            span_write(place, kept, (uint32_t)span.count);
            kept += span.count * at.list->entity_size;
        }
}

/* The part of an actor's record that starts at `row`. */
static decisions record_at(const decisions *record, const team_group *group, size_t row) {
    const action_space *space = &group->actions;
    return (decisions){.inputs = record->inputs + row * view_size(group),
                       .fresh = record->fresh + row,
                       .masks = record->masks ? record->masks + row * space->logit_count : NULL,
                       .choices = record->choices + row * space->choice_count,
                       .draws = record->draws + row * space->control_count,
                       .log_probabilities = record->log_probabilities + row};
}

/* What this step does with an agent's memory. Notes whether the next can go on from it. */
static uint8_t follow_memory(const actor_set *self, const e2c_frame *frame, uint32_t agent) {
    uint8_t *remembers =
        self->remembers + (size_t)frame->index * self->env->team.agent_count + agent;
    bool remembered = frame->step > 0 && *remembers;
    bool held = remembered && !frame->active[agent] && frame->waiting[agent];
    *remembers = frame->active[agent] || held;
    return held ? MEMORY_HELD : remembered ? MEMORY_CARRIED : MEMORY_CLEARED;
}

/* Fills an actor's rows for one instance: its inputs, masks, memory flags and random streams. */
static void gather(const actor_set *self, const actor *one, const e2c_frame *frame,
                   const float *view, const decisions *rows, uint64_t *streams) {
    const team *agents = &self->env->team;
    const team_group *group = &agents->groups[one->group];
    const team_offsets *at = &agents->agents[one->first_agent].at;
    size_t logits = group->actions.logit_count;
    uint64_t seed = frame->seed ^ (self->noise ? self->noise[frame->index] : 0), step = frame->step;
    const uint8_t *active = frame->active + one->first_agent;

    memcpy(rows->inputs, view + view_offset(at),
           (size_t)one->agent_count * view_size(group) * sizeof *view);
    for (uint32_t i = 0, count = one->agent_count, first = one->first_agent; i < count; i++) {
        streams[i] = random_action_stream(seed, step, first + i);
        rows->fresh[i] = follow_memory(self, frame, first + i);
    }
    if (!rows->masks)
        return;
    memcpy(rows->masks, frame->masks + at->masks, one->agent_count * logits);
    for (uint32_t i = 0; i < one->agent_count; i++)
        if (!active[i])
            memset(rows->masks + i * logits, 1, logits);
}

/* Hands an actor's actions for one instance to the environment. */
static void deliver(const actor_set *self, const actor *one, const e2c_frame *frame,
                    const decisions *rows) {
    const team *agents = &self->env->team;
    const action_space *space = &agents->groups[one->group].actions;
    const team_offsets *at = &agents->agents[one->first_agent].at;
    size_t choices = space->choice_count, controls = space->control_count;
    for (uint32_t i = 0; i < one->agent_count; i++) {
        if (frame->active[one->first_agent + i])
            continue;
        memset(rows->choices + i * choices, 0, choices * sizeof *rows->choices);
        memset(rows->draws + i * controls, 0, controls * sizeof *rows->draws);
    }
    if (choices)
        memcpy(self->env->choices + frame->index * agents->size.choices + at->choices,
               rows->choices, one->agent_count * choices * sizeof *rows->choices);
    if (controls)
        distribution_bound(
            space, self->env->controls + frame->index * agents->size.controls + at->controls,
            rows->draws, one->agent_count);
}

void actors_act(const actor_set *self, const lane *part, uint32_t worker, const float *view,
                bool greedy, const decisions *records, size_t slot) {
    const team *agents = &self->env->team;
    const e2c_frame *frames = self->env->frames + part->first;
    const struct actors_scratch *scratch = &self->scratch[worker];
    for (uint32_t a = 0; a < self->policy->actor_count; a++) {
        const actor *one = &self->at[a];
        const team_group *group = &agents->groups[one->group];
        for (size_t i = 0; i < part->count; i++) {
            decisions rows = record_at(&records[a], group, (slot + i) * one->agent_count);
            gather(self, one, &frames[i], view + i * view_offset(&agents->size), &rows,
                   scratch->streams + i * one->agent_count);
            memcpy(scratch->active + i * one->agent_count, frames[i].active + one->first_agent,
                   one->agent_count);
        }

        decisions all = record_at(&records[a], group, slot * one->agent_count);
        net_act(one->net, scratch->tapes[one->group],
                &(net_batch){.steps = 1,
                             .rows = part->count * one->agent_count,
                             .inputs = all.inputs,
                             .state = self->memories[a] + part->first * actor_memory_size(one),
                             .fresh = all.fresh,
                             .precision = records[a].precision,
                             .edition = self->driver->plays,
                             .wanted = scratch->active,
                             .masks = all.masks,
                             .streams = greedy ? NULL : scratch->streams,
                             .choices = all.choices,
                             .draws = all.draws,
                             .log_probabilities = all.log_probabilities});

        for (size_t i = 0; i < part->count; i++) {
            decisions rows = record_at(&records[a], group, (slot + i) * one->agent_count);
            deliver(self, one, &frames[i], &rows);
        }
    }
}

void actors_serialise(archive *file, actor_set *self) {
    size_t instances = self->env->instance_count;
    archive_tensor(file, TENSOR_U8, self->remembers, instances, self->env->team.agent_count,
                   "rollout.were_active");
    for (uint32_t i = 0; i < self->policy->actor_count; i++)
        if (actor_memory_size(&self->at[i]))
            archive_tensor(file, TENSOR_F32, self->memories[i], instances,
                           actor_memory_size(&self->at[i]), "rollout.actor_memory.%u", i);
}
