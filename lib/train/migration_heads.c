/* In format 1, each limit had a value head of its own, and each chance limit an input of the
 * critics. Where limits now share one, this merges theirs. All else stays as it is. */
#include "base/error.h"
#include "train/migration.h"

#include <stdio.h>

/* The default of `cost.teammates` in release 1.0. */
#define FORMER_TEAMMATES 0.2

typedef struct merger {
    arena memory;
    const e2c_trainer *trainer;
    critic_set former, merged; /* Their nets also serve as room for the optimiser's moments. */
} merger;

/* The former inputs or outputs that became one. There are none for a new input. */
typedef struct sources {
    size_t first, count;
} sources;

/* Those of a place in a row that has, from `start` on, one for each head or each chance limit's. */
static sources sources_of(size_t place, size_t start, const limits *rules, bool only_chance) {
    size_t added = 0;
    for (uint32_t k = 0; k < rules->count && place >= start; k += rules->at[k].sharers) {
        if (only_chance && rules->at[k].stated.kind != E2C_LIMIT_CHANCE)
            continue;
        if (place == start++)
            return (sources){place + added, rules->at[k].sharers};
        added += rules->at[k].sharers - 1;
    }
    return (sources){place + added, 1};
}

static sources sources_of_head(const merger *self, size_t head) {
    const plan *run = &self->trainer->plan;
    return sources_of(head, run->first_limit_head, run->rules, false);
}

/* In a row whose context starts at `start`. The budgets follow the state and the time. */
static sources sources_of_input(const merger *self, size_t input, size_t start) {
    return sources_of(input, start + self->trainer->env->spec.state_size + 1,
                      self->trainer->plan.rules, true);
}

static size_t context_start(const critic_set *critics) {
    const team *agents = critics->agents;
    size_t start = critics->joint ? agents->size.observations + agents->agent_count : 0;
    for (uint32_t g = 0; !critics->joint && g < agents->group_count; g++)
        start += agents->groups[g].observation_size + 1;
    return start;
}

/* The input past the last stands for the bias. */
static size_t place_of(const affine *map, size_t input, size_t output) {
    size_t place = map->narrow ? output * map->inputs + input : input * map->outputs + output;
    return input == map->inputs ? map->bias + output : map->weights + place;
}

/* Weights add up over inputs, and outputs are averaged in the user's units. A moment is a mean. */
static float merge_weight(const merger *self, const affine *from, sources inputs, sources outputs,
                          bool moment) {
    double sum = 0, total = 0;
    for (size_t output = outputs.first; output < outputs.first + outputs.count; output++) {
        double share = moment || outputs.count == 1
                           ? 1
                           : self->former.scales[output % self->former.head_count].deviation;
        for (size_t input = inputs.first; input < inputs.first + inputs.count; input++)
            sum += share * from->parameters[place_of(from, input, output)];
        total += moment ? (double)inputs.count : share;
    }
    return total > 0 ? (float)(sum / total) : 0;
}

static void merge_map(const merger *self, uint32_t critic_index, uint32_t index, bool moment) {
    const net *network = self->merged.at[critic_index].net;
    const affine *to = network->maps[index], *from = self->former.at[critic_index].net->maps[index];
    float *weights = net_parameters(network);
    size_t heads = self->merged.head_count, start = context_start(&self->merged);
    for (size_t output = 0; output < to->outputs; output++) {
        sources outputs = {output, 1};
        if (index + 1 == network->map_count) {
            outputs = sources_of_head(self, output % heads);
            outputs.first += output / heads * self->former.head_count;
        }
        for (size_t input = 0; input < to->inputs; input++) {
            sources inputs =
                index == 0 ? sources_of_input(self, input, start) : (sources){input, 1};
            inputs.count = inputs.first < from->inputs ? inputs.count : 0;
            weights[place_of(to, input, output)] =
                merge_weight(self, from, inputs, outputs, moment);
        }
        weights[place_of(to, to->inputs, output)] =
            merge_weight(self, from, (sources){from->inputs, 1}, outputs, moment);
    }
}

static void merge_net(const merger *self, uint32_t index, bool moment) {
    for (uint32_t map = 0; map < self->merged.at[index].net->map_count; map++)
        merge_map(self, index, map, moment);
}

/* An agent's former heads held its own cost once and each teammate's in part, so their sum over
 * that many costs is about the value of its own. */
static void merge_scales(merger *self) {
    double blame = self->trainer->plan.keys.cost_teammates;
    blame = blame == AUTO ? FORMER_TEAMMATES : blame;
    for (size_t head = 0; head < self->merged.head_count; head++) {
        sources heads = sources_of_head(self, head);
        double mean = 0, deviation = 0, costs = 1 + blame * (double)(heads.count - 1);
        for (size_t i = heads.first; i < heads.first + heads.count; i++) {
            mean += self->former.scales[i].mean;
            deviation += self->former.scales[i].deviation;
        }
        self->merged.scales[head] =
            (value_scale){(float)(mean / costs), (float)(deviation / costs), 0};
    }
}

static void merge_context(merger *self) {
    for (size_t input = 0; input < self->merged.context.size; input++) {
        sources inputs = sources_of_input(self, input, 0);
        double centre = 0, scale = 0;
        for (size_t i = inputs.first; i < inputs.first + inputs.count; i++) {
            centre += self->former.context.centre[i];
            scale += self->former.context.scale[i];
        }
        self->merged.context.centre[input] = (float)(centre / (double)inputs.count);
        self->merged.context.scale[input] = (float)(scale / (double)inputs.count);
    }
}

static void merge_moment(const merger *self, archive *file, uint32_t index, const char *name) {
    const net *former = self->former.at[index].net, *merged = self->merged.at[index].net;
    char prefix[32];
    snprintf(prefix, sizeof prefix, "adam.%u.%s", self->trainer->policy->actor_count + index, name);
    archive_set_mode(file, ARCHIVE_READ);
    net_serialise(file, former, net_parameters(former), prefix);
    merge_net(self, index, true);
    archive_drop(file, prefix);
    archive_set_mode(file, ARCHIVE_WRITE);
    net_serialise(file, merged, net_parameters(merged), prefix);
}

static e2c_status merge(merger *self, archive *file) {
    const e2c_trainer *trainer = self->trainer;
    const critic_set *own = &trainer->critics;
    uint32_t context = (uint32_t)sources_of_input(self, own->context.size, 0).first;
    const plan *run = &trainer->plan;
    uint32_t heads = run->first_limit_head + (run->constrained ? run->rules->count : 0);
    TRY(critics_init(&self->former, &self->memory, trainer->policy, &run->keys, heads, context, 0));
    TRY(critics_init(&self->merged, &self->memory, trainer->policy, &run->keys, own->head_count,
                     own->context.size, own->own_size));
    archive_set_mode(file, ARCHIVE_WRITE);
    critics_serialise_bends(file, &self->former);
    archive_set_mode(file, ARCHIVE_READ);
    critics_serialise(file, &self->former);
    TRY(archive_status(file));
    merge_scales(self);
    merge_context(self);
    for (uint32_t i = 0; i < own->count; i++)
        merge_net(self, i, false);
    archive_drop(file, "critics.");
    archive_set_mode(file, ARCHIVE_WRITE);
    critics_serialise(file, &self->merged);
    for (uint32_t i = 0; i < own->count; i++) {
        merge_moment(self, file, i, "first");
        merge_moment(self, file, i, "second");
    }
    return archive_status(file);
}

e2c_status migrate_heads(archive *file, const e2c_trainer *trainer) {
    merger self = {{.hooks = trainer->memory.hooks, .limit = trainer->memory.limit},
                   .trainer = trainer};
    e2c_status status = merge(&self, file);
    arena_release(&self.memory);
    return status;
}
