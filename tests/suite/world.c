/* Turns a world into an environment. */
#include "suite/world.h"

#include <stdlib.h>
#include <string.h>

static const world *const worlds[] = {
    &bank_world,       &credit_world,       &ball_world,
    &turns_world,      &quarters_world,     &toll_world,
    &alarm_world,      &pump_world,         &bridge_world,
    &corridor_world,   &windup_world,       &hazard_world,
    &victim_world,     &cartpole_world,     &pendulum_world,
    &acrobot_world,    &mountain_car_world, &mountain_car_continuous_world,
    &foraging_world,   &drones_world,       &trencher_world,
    &plate_mill_world, &data_hall_world,    &herd_world,
    &buses_world,      &wind_farm_world,    &roaster_world,
    &tugs_world,       &sprayer_world,      &column_world};

const world *world_at(uint32_t index) {
    return index < sizeof worlds / sizeof *worlds ? worlds[index] : NULL;
}

const world *world_named(const char *name) {
    const world *found;
    for (uint32_t i = 0; (found = world_at(i)); i++)
        if (strcmp(found->name, name) == 0)
            break;
    return found;
}

static e2c_status reset(const e2c_frame *frame, void *user) {
    const world *self = user;
    memset(frame->instance, 0, self->state_size);
    *episode_of(frame) = (episode){.stream = frame->seed, .last_step = -1};
    if (self->reset)
        self->reset(frame, self);
    self->observe(frame, self);
    return E2C_OK;
}

static e2c_status step(const e2c_frame *frame, void *user) {
    const world *self = user;
    episode_of(frame)->last_step = (int32_t)frame->step;
    self->step(frame, self);
    self->observe(frame, self);
    *frame->terminated |= self->terminates && at_horizon(frame, self);
    return E2C_OK;
}

static e2c_status configure(world *self, e2c_config *config) {
    RETURN_ON_ERROR(e2c_config_declare_integer(&self->horizon, config, "env.horizon", 1, 1000000));
    for (knob *next = self->knobs; next < self->knobs + MOST_KNOBS && next->key; next++)
        RETURN_ON_ERROR(e2c_config_declare_number(&next->value, config, next->key, next->minimum,
                                                  next->maximum));
    if (self->configure)
        self->configure(self);
    if (self->state_size == 0)
        self->state_size = sizeof(episode);
    return E2C_OK;
}

e2c_status world_create(e2c_env **env, const world *definition, e2c_config *config) {
    world chosen = *definition;
    RETURN_ON_ERROR(configure(&chosen, config));
    world *self = malloc(sizeof *self);
    if (!self)
        return e2c_fail("out of memory");
    *self = chosen;

    uint32_t choice_sizes[] = {self->choices, self->second_choices};
    e2c_group group = {.struct_size = sizeof group,
                       .agent_count = self->unlike ? 1 : self->agents,
                       .observation_size = self->inputs,
                       .choice_count = count_decisions(self),
                       .control_count = self->controls,
                       .choice_sizes = self->choices ? choice_sizes : NULL,
                       .control_low = has_bounds(self) ? self->low : NULL,
                       .control_high = has_bounds(self) ? self->high : NULL};
    e2c_group groups[] = {group, group};
    e2c_cost costs[MOST_COSTS];
    uint32_t cost_count = 0;
    for (; cost_count < MOST_COSTS && self->costs[cost_count]; cost_count++)
        costs[cost_count] =
            (e2c_cost){sizeof *costs, self->costs[cost_count],
                       self->agent_costs[cost_count] ? E2C_COST_PER_AGENT : E2C_COST_PER_TEAM};
    e2c_team team = {sizeof team, groups, costs, self->unlike ? 2 : 1, .cost_count = cost_count};
    self->list.struct_size = sizeof self->list;
    if (self->list.name)
        team.lists = &self->list, team.list_count = 1;
    e2c_env_spec spec = {.struct_size = sizeof spec,
                         .name = self->name,
                         .team = &team,
                         .flags = E2C_ENV_INDEPENDENT | E2C_ENV_PLAIN_DATA | self->flags,
                         .max_steps = (uint32_t)self->horizon,
                         .instance_size = self->state_size,
                         .user = self,
                         .reset = reset,
                         .step = step,
                         .release = free};
    return e2c_env_create(env, &spec, config);
}
