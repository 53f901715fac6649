/* The public calls of the constraints: their checks, and the host's floating-point mode. */
#include "base/error.h"
#include "constraint/constraints_state.h"
#include "system/fpmode.h"

#include <stdlib.h>

e2c_status e2c_constraints_create(e2c_constraints **constraints, const e2c_team *team_description,
                                  uint32_t instances, const e2c_config *config) {
    REQUIRE(constraints);
    *constraints = NULL;
    REQUIRE(team_description);
    if (instances == 0)
        return FAIL(E2C_ERROR_ARGUMENT, "%s: instances must be at least 1", __func__);
    e2c_constraints *self = config_object(config, sizeof *self);
    if (!self)
        return E2C_ERROR_MEMORY;
    self->instances = instances;
    fpmode host = fpmode_enter();
    e2c_status status = constraints_init(self, team_description, config);
    fpmode_restore(host);
    if (status == E2C_OK)
        *constraints = self;
    else
        e2c_constraints_destroy(self);
    return status;
}

void e2c_constraints_destroy(e2c_constraints *constraints) {
    if (constraints)
        arena_release(&constraints->memory);
}

uint32_t e2c_constraints_count(const e2c_constraints *constraints) {
    return constraints ? constraints->rules.count : 0;
}

const e2c_limit *e2c_constraints_limit(const e2c_constraints *constraints, uint32_t index) {
    return index < e2c_constraints_count(constraints) ? &constraints->rules.at[index].stated : NULL;
}

e2c_status e2c_constraints_set_limit(e2c_constraints *constraints, const char *name, double value) {
    REQUIRE(constraints);
    REQUIRE(name);
    fpmode host = fpmode_enter();
    e2c_status status = limits_set(&constraints->rules, name, value);
    constraints_release(constraints);
    fpmode_restore(host);
    return status;
}

static e2c_status check_instance(const e2c_constraints *self, uint32_t instance, bool begun) {
    if (instance >= self->instances)
        return FAIL(E2C_ERROR_ARGUMENT, "instance %u is past the last, %u", instance,
                    self->instances - 1);
    if (begun && !self->under_way[instance])
        return FAIL(E2C_ERROR_STATE, "instance %u has no episode: call e2c_constraints_begin first",
                    instance);
    return E2C_OK;
}

static e2c_status check_costs(const team *agents, uint32_t instance, const float *costs) {
    for (uint32_t i = 0; i < agents->cost_count; i++) {
        const team_cost *cost = &agents->costs[i];
        for (uint32_t agent = 0; agent < cost->size; agent++) {
            if (isfinite(costs[cost->offset + agent]))
                continue;
            error_set("the cost \"%s\" is not finite", cost->name);
            if (!cost->per_team)
                error_prefix("agent %u", agent);
            return FAIL_AT(E2C_ERROR_ARGUMENT, "instance %u", instance);
        }
    }
    return E2C_OK;
}

e2c_status e2c_constraints_begin(e2c_constraints *constraints, uint32_t instance) {
    REQUIRE(constraints);
    TRY(check_instance(constraints, instance, false));
    constraints_begin(constraints, instance);
    constraints->under_way[instance] = true;
    return E2C_OK;
}

e2c_status e2c_constraints_step(float *signals, e2c_constraints *constraints, uint32_t instance,
                                const float *costs) {
    REQUIRE(constraints);
    TRY(check_instance(constraints, instance, true));
    if (constraints->agents.cost_count == 0)
        return E2C_OK;
    REQUIRE(costs);
    fpmode host = fpmode_enter();
    e2c_status status = check_costs(&constraints->agents, instance, costs);
    if (status == E2C_OK)
        constraints_step(signals, constraints, instance, costs);
    fpmode_restore(host);
    return status;
}

e2c_status e2c_constraints_end(e2c_constraints *constraints, uint32_t instance) {
    REQUIRE(constraints);
    TRY(check_instance(constraints, instance, true));
    fpmode host = fpmode_enter();
    constraints_end(constraints, instance);
    fpmode_restore(host);
    constraints->under_way[instance] = false;
    return E2C_OK;
}

e2c_status e2c_constraints_update(e2c_constraints *constraints) {
    REQUIRE(constraints);
    fpmode host = fpmode_enter();
    e2c_status status = constraints_update(constraints, 1, constraints->test_episodes, false);
    fpmode_restore(host);
    return status;
}

static int compare_agents(const void *left, const void *right) {
    return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

double e2c_constraints_multiplier(const e2c_constraints *constraints, uint32_t index,
                                  uint32_t agent) {
    if (index >= e2c_constraints_count(constraints) || agent >= constraints->agents.agent_count)
        return 0;
    size_t first = constraints->first_share[index];
    if (!first)
        return constraints->controllers[index].weight.value;
    const limit *rule = &constraints->rules.at[index];
    const uint32_t *member =
        bsearch(&agent, rule->members, rule->member_count, sizeof agent, compare_agents);
    return member ? constraints->controllers[first + (size_t)(member - rule->members)].weight.value
                  : 0;
}
