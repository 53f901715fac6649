/* One agent acting on a constant policy. Everything that changes is the agent's own. */
#include "policy/policy.h"

#include "core/error.h"
#include "core/fpmode.h"
#include "core/random.h"
#include "nn/distribution.h"

#include <string.h>

struct e2c_agent {
    arena memory;
    const net *net;
    const normaliser *normaliser;
    distribution actions;
    net_tape *tape;
    float *inputs, *state, *draws;
    uint32_t index;
    bool sampled;
    uint64_t seed, step;
};

e2c_status e2c_agent_create(e2c_agent **agent, const e2c_policy *policy, uint32_t index,
                            e2c_action_mode mode) {
    REQUIRE(agent);
    *agent = NULL;
    REQUIRE(policy);
    if (index >= policy->team.agent_count)
        return FAIL(E2C_ERROR_ARGUMENT, "there is no agent %u: the policy's team has %u", index,
                    policy->team.agent_count);
    if ((unsigned)mode > E2C_ACTIONS_GREEDY)
        return FAIL(E2C_ERROR_ARGUMENT, "%d is not an e2c_action_mode", (int)mode);
    e2c_agent *self = arena_object(sizeof *self, &policy->memory.hooks, policy->memory.limit);
    if (!self)
        return E2C_ERROR_MEMORY;

    const actor *own = policy_actor_of(policy, index);
    const action_space *space = &policy->team.groups[own->group].actions;
    self->net = own->net;
    self->normaliser = &policy->normalisers[own->group];
    self->actions = (distribution){
        .math = policy->math, .space = space, .rows = 1, .log_std = actor_log_std(own)};
    self->index = index;
    self->sampled = (mode == E2C_ACTIONS_TESTED ? policy->mode : mode) == E2C_ACTIONS_SAMPLED;

    arena *memory = &self->memory;
    self->tape = net_tape_create(memory, own->net, 1, 1, false);
    ALLOCATE(memory, self->inputs, self->normaliser->size);
    ALLOCATE(memory, self->state, net_state_size(own->net));
    ALLOCATE(memory, self->draws, space->control_count);
    ALLOCATE(memory, self->actions.scratch, distribution_scratch_size(space, 1));
    e2c_status status = memory->status;
    if (status == E2C_OK)
        *agent = self;
    else
        e2c_agent_destroy(self);
    return status;
}

void e2c_agent_destroy(e2c_agent *agent) {
    if (agent)
        arena_release(&agent->memory);
}

void e2c_agent_reset(e2c_agent *agent, uint64_t seed) {
    if (!agent)
        return;
    memset(agent->state, 0, net_state_size(agent->net) * sizeof(float));
    agent->seed = seed;
    agent->step = 0;
}

static e2c_status check_inputs(const e2c_agent *self, const float *observation,
                               const uint8_t *mask) {
    size_t size = self->normaliser->size;
    size_t wrong = kernels_find_nonfinite(self->actions.math, observation, size);
    if (wrong < size)
        return FAIL(E2C_ERROR_ARGUMENT, "agent %u: observation %zu is not finite", self->index,
                    wrong);
    const action_space *space = self->actions.space;
    for (uint32_t choice = 0; mask && choice < space->choice_count; choice++) {
        uint8_t any = 0;
        for (uint32_t i = 0; i < space->choice_sizes[choice]; i++)
            any |= *mask++;
        if (!any)
            return FAIL(E2C_ERROR_ARGUMENT, "agent %u: the mask allows nothing for choice %u",
                        self->index, choice);
    }
    return E2C_OK;
}

static e2c_status act(e2c_agent *self, int32_t *choices, float *controls, const float *observation,
                      const uint8_t *mask) {
    TRY(check_inputs(self, observation, mask));
    normaliser_apply(self->normaliser, self->inputs, self->normaliser->size, observation, 1);
    self->actions.outputs =
        net_forward(self->net, self->tape, self->inputs, 1, 1, self->state, NULL);
    self->actions.masks = mask;
    uint64_t stream = random_action_stream(self->seed, self->step++, self->index);
    distribution_sample(&self->actions, choices, self->draws, NULL, self->sampled ? &stream : NULL);
    if (self->actions.space->control_count)
        distribution_bound(self->actions.space, controls, self->draws, 1);
    return E2C_OK;
}

e2c_status e2c_agent_act(int32_t *choices, float *controls, e2c_agent *agent,
                         const float *observation, const uint8_t *mask) {
    REQUIRE(agent);
    REQUIRE(observation);
    if (agent->actions.space->choice_count)
        REQUIRE(choices);
    if (agent->actions.space->control_count)
        REQUIRE(controls);
    fpmode host = fpmode_enter();
    e2c_status status = act(agent, choices, controls, observation, mask);
    fpmode_restore(host);
    return status;
}
