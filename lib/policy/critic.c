#include "policy/critic.h"

#include "base/error.h"
#include "base/random.h"

#include <stdio.h>
#include <string.h>

/* An agent enters a critic as its observation and a flag that is 1 while it is inactive. */
static size_t summary_size(const critic_set *self) {
    size_t size = self->context.size;
    for (uint32_t g = 0; g < self->agents->group_count; g++)
        size += self->agents->groups[g].observation_size + 1;
    return size;
}

static critic describe(const critic_set *self, uint32_t index) {
    const team *agents = self->agents;
    if (self->joint)
        return (critic){.agent_count = agents->agent_count,
                        .rows = 1,
                        .input_size = (uint32_t)view_offset(&agents->size) +
                                      agents->agent_count * (1 + self->own_size) +
                                      self->context.size};
    const team_group *group = &agents->groups[index];
    return (critic){.first_agent = group->first_agent,
                    .agent_count = group->agent_count,
                    .rows = group->agent_count,
                    .input_size =
                        view_size(group) + 1 + self->own_size + (uint32_t)summary_size(self)};
}

/* Where each group's views lie in the row of the critic that encodes their lists. */
static void place_views(net_views *views, const critic_set *self, const e2c_policy *policy) {
    for (uint32_t g = 0; g < self->agents->group_count; g++) {
        const team_group *group = &self->agents->groups[g];
        views[g] = (net_views){group, policy_entity_normaliser(policy, g), summary_size(self), 1};
        if (self->joint) {
            views[g].offset = view_offset(&self->agents->agents[group->first_agent].at);
            views[g].count = group->agent_count;
        }
    }
}

e2c_status critics_init(critic_set *self, arena *memory, const e2c_policy *policy,
                        const settings *keys, uint32_t head_count, uint32_t context_size,
                        uint32_t own_size) {
    const team *agents = &policy->team;
    const kernels *math = policy->math;
    net_layers layers;
    TRY(net_layers_parse(&layers, keys->critic_layers, "critic.layers"));
    if (times(agents->agent_count, head_count) > INT32_MAX)
        return FAIL(E2C_ERROR_ARGUMENT, "agents × limits may be at most %d", INT32_MAX);
    self->agents = agents;
    self->joint = keys->critic_input == CRITIC_JOINT;
    self->count = self->joint ? 1 : agents->group_count;
    self->head_count = head_count;
    self->own_size = own_size;
    normaliser_init(&self->context, memory, math, context_size);
    ALLOCATE(memory, self->at, self->count);
    net_views *views;
    ALLOCATE(memory, views, agents->group_count);
    if (!ALLOCATE(memory, self->scales, head_count))
        return memory->status;
    place_views(views, self, policy);
    for (uint32_t head = 0; head < head_count; head++)
        self->scales[head].deviation = 1;
    for (uint32_t i = 0; i < self->count; i++) {
        critic *one = &self->at[i];
        *one = describe(self, i);
        uint32_t outputs = one->agent_count / one->rows * head_count;
        one->net =
            net_create(memory, &(net_shape){math, layers, one->input_size, .outputs = outputs,
                                            .views = views + i,
                                            .view_count = self->joint ? agents->group_count : 1});
    }
    return memory->status;
}

/* Values start at exactly 0, which means the same in any units. */
void critics_initialise(critic_set *self, const settings *keys) {
    uint64_t seed = random_branch((uint64_t)keys->seed, SEED_CRITICS);
    for (uint32_t i = 0; i < self->count; i++)
        net_initialise(self->at[i].net, random_branch(seed, i), 0);
}

static void compose_joint(const critic_set *self, float *row, const float *view,
                          const uint8_t *active, const float *context, const float *own) {
    const team *agents = self->agents;
    memcpy(row, view, view_offset(&agents->size) * sizeof *row);
    row += view_offset(&agents->size);
    for (uint32_t i = 0; i < agents->agent_count; i++)
        *row++ = (float)!active[i];
    normaliser_apply(&self->context, row, self->context.size, context, 1);
    memcpy(row + self->context.size, own,
           (size_t)agents->agent_count * self->own_size * sizeof *row);
}

/* Each group's mean agent, without its lists, and the context. */
static void summarise(const critic_set *self, float *restrict summary, const float *restrict view,
                      const uint8_t *active, const float *context) {
    for (uint32_t g = 0; g < self->agents->group_count; g++) {
        const team_group *group = &self->agents->groups[g];
        size_t size = group->observation_size;
        float share = 1.0f / (float)group->agent_count;
        memset(summary, 0, (size + 1) * sizeof *summary);
        for (uint32_t i = 0; i < group->agent_count; i++, view += view_size(group)) {
            for (size_t j = 0; j < size; j++)
                summary[j] += share * view[j];
            summary[size] += *active++ ? 0 : share;
        }
        summary += size + 1;
    }
    normaliser_apply(&self->context, summary, self->context.size, context, 1);
}

void critics_compose(const critic_set *self, float *const *inputs, size_t slot, const float *view,
                     const uint8_t *active, const float *context, const float *own) {
    float *first_row = inputs[0] + slot * self->at[0].rows * self->at[0].input_size;
    if (self->joint) {
        compose_joint(self, first_row, view, active, context, own);
        return;
    }
    /* Every row starts with the summary, so the first row's serves as the source. */
    size_t shared = summary_size(self);
    summarise(self, first_row, view, active, context);
    for (uint32_t c = 0; c < self->count; c++) {
        const critic *one = &self->at[c];
        size_t seen = one->input_size - shared - 1 - self->own_size;
        float *row = inputs[c] + slot * one->rows * one->input_size;
        for (uint32_t i = 0; i < one->rows; i++, row += one->input_size, view += seen) {
            if (row != first_row)
                memcpy(row, first_row, shared * sizeof *row);
            memcpy(row + shared, view, seen * sizeof *row);
            row[shared + seen] = (float)!*active++;
            for (size_t j = 1; j <= self->own_size; j++)
                row[shared + seen + j] = *own++;
        }
    }
}

void critics_read_values(const critic_set *self, const critic *one, float *values,
                         const float *outputs, uint32_t instances) {
    size_t heads = self->head_count;
    for (size_t i = 0; i < instances; i++) {
        float *value = values + (i * self->agents->agent_count + one->first_agent) * heads;
        for (uint32_t agent = 0; agent < one->agent_count; agent++)
            for (const value_scale *scale = self->scales; scale < self->scales + heads; scale++)
                *value++ = bent_output(*outputs++, scale->bend) * scale->deviation + scale->mean;
    }
}

void critics_pop_art(critic_set *self, uint32_t head, value_scale scale) {
    value_scale old = self->scales[head];
    self->scales[head] = scale;
    for (uint32_t c = 0; c < self->count; c++) {
        const critic *one = &self->at[c];
        for (uint32_t agent = 0; agent < one->agent_count / one->rows; agent++)
            net_rescale_output(one->net, agent * self->head_count + head,
                               old.deviation / scale.deviation,
                               (old.mean - scale.mean) / scale.deviation);
    }
}

void critics_serialise_bends(archive *file, critic_set *self) {
    ARCHIVE_FIELD(file, self->scales, self->head_count, bend, "critics.scales");
}

void critics_serialise(archive *file, critic_set *self) {
    normaliser_serialise(file, &self->context, "critics.context");
    ARCHIVE_FIELD(file, self->scales, self->head_count, mean, "critics.scales");
    ARCHIVE_FIELD(file, self->scales, self->head_count, deviation, "critics.scales");
    critics_serialise_bends(file, self);
    for (uint32_t i = 0; i < self->count; i++) {
        char prefix[32];
        snprintf(prefix, sizeof prefix, "critics.%u", i);
        net_serialise(file, self->at[i].net, net_parameters(self->at[i].net), prefix);
    }
}
