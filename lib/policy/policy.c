/* A policy in memory: making it, and copying it. */
#include "policy/policy.h"

#include "base/error.h"
#include "base/random.h"
#include "system/fpmode.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Small enough that the first choices are nearly uniform and the first controls centred. */
#define HEAD_GAIN 0.01f

enum { NAME_SIZE = 128 };

e2c_status policy_start(e2c_policy **started, const e2c_team *description,
                        const e2c_config *config) {
    e2c_policy *self = *started = config_object(config, sizeof *self);
    if (!self)
        return E2C_ERROR_MEMORY;
    /* A run has many policies and one environment, so that gives any notice. */
    TRY(kernels_select(&self->math, config_settings(config).kernels, &(e2c_hooks){0}));
    return team_init(&self->team, &self->memory, description);
}

static void serialise_actor(archive *file, const e2c_policy *self, uint32_t index,
                            const char *prefix) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%sactors.%u", prefix, index);
    net_serialise(file, self->actors[index].net, net_parameters(self->actors[index].net), name);
}

e2c_status policy_allocate(e2c_policy *self, archive *file) {
    arena *memory = &self->memory;
    self->actor_count = self->shared ? self->team.group_count : self->team.agent_count;
    net_views *views;
    ALLOCATE(memory, views, self->team.group_count);
    ALLOCATE(memory, self->normalisers, (size_t)2 * self->team.group_count);
    ALLOCATE(memory, self->actors, self->actor_count);
    TRY(memory->status);

    for (uint32_t g = 0, a = 0; g < self->team.group_count; g++) {
        const team_group *group = &self->team.groups[g];
        views[g] = (net_views){group, policy_entity_normaliser(self, g), .count = 1};
        net_shape shape = {.math = self->math,
                           .layers = self->layers,
                           .inputs = view_size(group),
                           .views = &views[g],
                           .view_count = 1,
                           .outputs = action_output_count(&group->actions),
                           .normaliser = &self->normalisers[g],
                           .actions = &group->actions,
                           .cutoff = &self->cutoff};
        uint32_t users = self->shared ? group->agent_count : 1;
        for (uint32_t member = 0; member < group->agent_count; member += users, a++) {
            net *network = net_describe(memory, &shape);
            self->actors[a] = (actor){network, g, group->first_agent + member, users};
            if (network && file) {
                serialise_actor(file, self, a, "");
                TRY(archive_status(file));
            }
            if (!net_allocate(memory, network))
                return memory->status;
        }
        normaliser_init(&self->normalisers[g], memory, self->math, group->observation_size);
        normaliser_init(policy_entity_normaliser(self, g), memory, self->math,
                        group->feature_count);
    }
    monitor_init(&self->monitor, memory, &self->team);
    return memory->status;
}

e2c_status policy_create_blank(e2c_policy **created, const e2c_team *description,
                               const e2c_config *config) {
    TRY(policy_start(created, description, config));
    e2c_policy *self = *created;
    settings keys = config_settings(config);
    self->shared = keys.actor_shared;
    self->mode = keys.actions == E2C_ACTIONS_GREEDY ? E2C_ACTIONS_GREEDY : E2C_ACTIONS_SAMPLED;
    TRY(net_layers_parse(&self->layers, keys.actor_layers, "actor.layers"));
    return policy_allocate(self, NULL);
}

void policy_initialise(e2c_policy *self, const settings *keys, uint64_t attempt) {
    uint64_t seed = random_branch((uint64_t)keys->seed, SEED_ACTORS) + attempt;
    for (uint32_t a = 0; a < self->actor_count; a++) {
        const actor *each = &self->actors[a];
        net_initialise(each->net, random_branch(seed, a), HEAD_GAIN);
        for (uint32_t c = 0; c < self->team.groups[each->group].actions.control_count; c++)
            actor_log_std(each)[c] = (float)log(keys->actor_deviation);
    }
}

e2c_status e2c_policy_create(e2c_policy **policy, const e2c_team *team_description,
                             const e2c_config *config) {
    REQUIRE(policy);
    *policy = NULL;
    REQUIRE(team_description);
    fpmode host = fpmode_enter();
    settings keys = config_settings(config);
    e2c_status status = policy_create_blank(policy, team_description, config);
    if (status == E2C_OK)
        policy_initialise(*policy, &keys, 0);
    fpmode_restore(host);
    if (status != E2C_OK) {
        e2c_policy_destroy(*policy);
        *policy = NULL;
    }
    return status;
}

void e2c_policy_destroy(e2c_policy *policy) {
    if (!policy)
        return;
    json_decref(policy->record);
    json_decref(policy->retests);
    json_decref(policy->evidence);
    arena_release(&policy->memory);
}

layers_text policy_layers_text(const e2c_policy *self) {
    layers_text spelt = {""};
    size_t length = 0;
    for (uint32_t i = 0; i < self->layers.count; i++)
        length +=
            (size_t)snprintf(spelt.text + length, sizeof spelt.text - length, "%s%s%u",
                             i ? "-" : "", self->layers.at[i].kind->name, self->layers.at[i].width);
    return spelt;
}

static void copy_weights(e2c_policy *self, const e2c_policy *source) {
    for (uint32_t g = 0; g < 2 * self->team.group_count; g++)
        normaliser_copy(&self->normalisers[g], &source->normalisers[g]);
    for (uint32_t a = 0; a < self->actor_count; a++) {
        const actor *to = &self->actors[a];
        uint32_t member = to->first_agent - self->team.groups[to->group].first_agent;
        const team_group *origin = &source->team.groups[to->group];
        const actor *from =
            policy_actor_of(source, origin->first_agent + member % origin->agent_count);
        memmove(net_parameters(to->net), net_parameters(from->net),
                net_parameter_count(to->net) * sizeof(float));
    }
}

void policy_copy(e2c_policy *self, const e2c_policy *source) {
    copy_weights(self, source);
    self->mode = source->mode;
    self->cutoff = source->cutoff;
}

static bool same_floats(const float *first, const float *second, size_t count) {
    return memcmp((const char *)first, (const char *)second, count * sizeof *first) == 0;
}

bool policy_acts_like(const e2c_policy *self, const e2c_policy *other) {
    bool same = self->mode == other->mode && self->cutoff == other->cutoff &&
                self->shared == other->shared &&
                strcmp(policy_layers_text(self).text, policy_layers_text(other).text) == 0 &&
                team_check_fit(&self->team, &other->team, false) == E2C_OK;
    for (uint32_t g = 0; same && g < 2 * self->team.group_count; g++) {
        const normaliser *first = &self->normalisers[g], *second = &other->normalisers[g];
        same = first->linear == second->linear &&
               same_floats(first->centre, second->centre, first->size) &&
               same_floats(first->scale, second->scale, first->size);
    }
    for (uint32_t a = 0; same && a < self->actor_count; a++)
        same =
            same_floats(net_parameters(self->actors[a].net), net_parameters(other->actors[a].net),
                        net_parameter_count(self->actors[a].net));
    return same;
}

/* Separate weights belong to one agent each: there is no right way to merge or to add to them. */
static e2c_status check_separate_weights_fit(const e2c_policy *self, const e2c_policy *source) {
    for (uint32_t g = 0; g < self->team.group_count; g++) {
        const team_group *group = &self->team.groups[g];
        uint32_t sets = source->team.groups[g].agent_count;
        if (sets == 1)
            continue;
        if (self->shared)
            return FAIL(E2C_ERROR_ARGUMENT,
                        "group \"%s\": the policy has separate weights for %u agents, but this run "
                        "shares one set; set actor.shared=false",
                        group->name, sets);
        if (sets != group->agent_count)
            return FAIL(E2C_ERROR_ARGUMENT,
                        "group \"%s\": the policy has separate weights for %u agents, but this "
                        "team has %u",
                        group->name, sets, group->agent_count);
    }
    return E2C_OK;
}

e2c_status policy_adopt(e2c_policy *self, const e2c_policy *source) {
    TRY(team_check_fit(&source->team, &self->team, true));
    layers_text expected = policy_layers_text(source), found = policy_layers_text(self);
    if (strcmp(expected.text, found.text) != 0)
        return FAIL(E2C_ERROR_ARGUMENT, "the policy has actor.layers=%s, but this run has %s",
                    expected.text, found.text);
    if (!source->shared)
        TRY(check_separate_weights_fit(self, source));
    copy_weights(self, source);
    return E2C_OK;
}

e2c_status policy_check_fit(const e2c_policy *self, const team *found) {
    TRY(team_check_fit(&self->team, found, true));
    if (!self->shared && team_check_fit(&self->team, found, false) != E2C_OK)
        return FAIL_AT(E2C_ERROR_ARGUMENT, "each agent has its own weights (actor.shared=false)");
    return E2C_OK;
}

e2c_status policy_check_finite(const e2c_policy *self, e2c_status status) {
    if (!(self->cutoff >= 0 && self->cutoff <= 1))
        return FAIL(status, "the cutoff is not from 0 to 1");
    for (uint32_t g = 0; g < 2 * self->team.group_count; g++) {
        const normaliser *inputs = &self->normalisers[g];
        bool valid = true;
        for (uint32_t i = 0; i < inputs->size; i++)
            valid &= isfinite(inputs->centre[i]) && isfinite(inputs->scale[i]);
        if (!valid)
            return FAIL(status, "the normaliser of group %u is not finite",
                        g % self->team.group_count);
    }
    for (uint32_t a = 0; a < self->actor_count; a++) {
        const net *network = self->actors[a].net;
        size_t count = net_parameter_count(network);
        if (kernels_find_nonfinite(self->math, net_parameters(network), count) < count)
            return FAIL(status, "a weight of actor %u is not finite", a);
    }
    return E2C_OK;
}

void policy_serialise(archive *file, e2c_policy *self, const char *prefix) {
    char name[NAME_SIZE];
    if (archive_format(file) > 1)
        archive_tensor(file, TENSOR_F32, &self->cutoff, 1, 0, "%scutoff", prefix);
    for (uint32_t g = 0; g < self->team.group_count; g++) {
        snprintf(name, sizeof name, "%sgroups.%u.observation", prefix, g);
        normaliser_serialise(file, &self->normalisers[g], name);
        snprintf(name, sizeof name, "%sgroups.%u.entity", prefix, g);
        if (self->team.groups[g].list_count)
            normaliser_serialise(file, policy_entity_normaliser(self, g), name);
    }
    for (uint32_t a = 0; a < self->actor_count; a++)
        serialise_actor(file, self, a, prefix);
}

const e2c_team *e2c_policy_team(const e2c_policy *policy) {
    return policy ? &policy->team.description : NULL;
}

e2c_action_mode e2c_policy_action_mode(const e2c_policy *policy) {
    return policy ? policy->mode : E2C_ACTIONS_TESTED;
}

uint32_t e2c_policy_actor_count(const e2c_policy *policy) {
    return policy ? policy->actor_count : 0;
}

uint32_t e2c_policy_monitor_episodes(const e2c_policy *policy) {
    return policy ? policy->monitor.episodes : 0;
}
