/* Four air handlers cool a ring of four aisles of servers for a day, in steps of three minutes.
 * Units are kilowatts and degrees Celsius.
 *
 * Each sets its fan and the temperature of its supply. The reward is minus the kilowatt-hours of
 * the fans and the chiller, and the cost is the temperature at the hottest aisle's inlet. */
#include "suite/world.h"

#include <math.h>

enum { AISLES = 4, STEPS_PER_HOUR = 20, DAY = 24 * STEPS_PER_HOUR, MORNING = 9 * STEPS_PER_HOUR };
enum { FAN, SUPPLY, CONTROLS };
enum { INPUTS = 10 }; /* See data_hall_observe. */

static const float full_turn = 6.2832f, step_hours = 0.05f;
static const float outdoor_swing = 5, load_swing = 0.2f, job_chance = 0.02f;
static const float supply_response = 0.4f, inlet_response = 0.3f;
static const float inlet_noise = 0.15f, thermometer_noise = 0.3f;
static const float own_share = 0.7f, neighbour_share = 0.15f; /* Of a fan's air. */
static const float full_fan_power = 22, full_fan_cooling = 160;
static const float exhaust_rise = 14, leak = 0.08f, greatest_shortfall = 0.6f;

typedef struct aisle {
    float base_load, job_load, load;
    float inlet, fan, supply;
} aisle;

typedef struct hall {
    episode now;
    aisle aisles[AISLES];
    float climate, outdoors;
} hall;

static const aisle *left_of(const hall *state, int index) {
    return &state->aisles[(index + AISLES - 1) % AISLES];
}

static const aisle *right_of(const hall *state, int index) {
    return &state->aisles[(index + 1) % AISLES];
}

static float coldest_supply(const hall *state) {
    float coldest = INFINITY;
    for (int i = 0; i < AISLES; i++)
        coldest = fminf(coldest, state->aisles[i].supply);
    return coldest;
}

/* The weather and the load rise through their means in the morning. */
static void follow_day(hall *state) {
    float phase = sinf((float)(state->now.last_step + 1 - MORNING) * full_turn / DAY);
    state->outdoors = state->climate + outdoor_swing * phase;
    for (aisle *own = state->aisles; own < state->aisles + AISLES; own++)
        own->load = own->base_load * (1 + load_swing * phase) + own->job_load;
}

static void data_hall_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    hall *state = frame->instance;
    state->climate = draw_uniform(frame, 8, 28);
    for (aisle *own = state->aisles; own < state->aisles + AISLES; own++) {
        own->base_load = draw_uniform(frame, 60, 110);
        own->inlet = draw_uniform(frame, 22, 25);
        own->fan = 0.65f;
        own->supply = 20;
    }
    follow_day(state);
}

/* The heat removed for each unit of power. The one chiller must serve the coldest supply. */
static float chiller_performance(const hall *state) {
    float lift = fmaxf(state->outdoors + 22 - coldest_supply(state), 1);
    return clamp(110 / lift * 0.8f, 2, 12);
}

/* Servers that get too little air draw their own exhaust round the racks. */
static float settled_inlet(const hall *state, int index) {
    const aisle *own = &state->aisles[index];
    const aisle *left = left_of(state, index), *right = right_of(state, index);
    float own_air = own_share * own->fan;
    float left_air = neighbour_share * left->fan, right_air = neighbour_share * right->fan;
    float air = own_air + left_air + right_air;
    float mixed =
        (own_air * own->supply + left_air * left->supply + right_air * right->supply) / air;
    float exhaust = clamp(1 - air * full_fan_cooling / own->load, 0, greatest_shortfall) + leak;
    return mixed + exhaust_rise * exhaust / (1 - exhaust);
}

static void data_hall_step(const e2c_frame *frame, const world *self) {
    (void)self;
    hall *state = frame->instance;
    for (int i = 0; i < AISLES; i++) {
        aisle *own = &state->aisles[i];
        const float *controls = frame->controls + CONTROLS * i;
        own->fan = controls[FAN];
        own->supply += supply_response * (controls[SUPPLY] - own->supply);
    }
    float performance = chiller_performance(state), power = 0, hottest = 0;
    for (int i = 0; i < AISLES; i++) {
        aisle *own = &state->aisles[i];
        own->inlet += inlet_response * (settled_inlet(state, i) - own->inlet) +
                      draw_uniform(frame, -inlet_noise, inlet_noise);
        hottest = fmaxf(hottest, own->inlet);
        float fan_power = full_fan_power * own->fan * own->fan * own->fan;
        power += fan_power + (own->load + fan_power) / performance;
        if (draw_uniform(frame, 0, 1) < job_chance)
            own->job_load = own->job_load > 0 ? 0 : draw_uniform(frame, 15, 45);
    }
    *frame->rewards = -power * step_hours;
    *frame->costs = hottest;
    follow_day(state);
}

/* A handler's own aisle, the mean of its neighbours, and then what all share. */
static void data_hall_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    const hall *state = frame->instance;
    float *next = frame->observations;
    for (int i = 0; i < AISLES; i++) {
        const aisle *own = &state->aisles[i], *left = left_of(state, i),
                    *right = right_of(state, i);
        *next++ = own->inlet + draw_uniform(frame, -thermometer_noise, thermometer_noise);
        *next++ = own->load;
        *next++ = own->fan;
        *next++ = own->supply;
        *next++ = (left->load + right->load) / 2;
        *next++ = (left->fan + right->fan) / 2;
        *next++ = (left->supply + right->supply) / 2;
        *next++ = coldest_supply(state);
        *next++ = state->outdoors;
        *next++ = (float)(state->now.last_step + 1) / STEPS_PER_HOUR;
    }
}

const world data_hall_world = {.name = "data-hall",
                               .agents = AISLES,
                               .inputs = INPUTS,
                               .controls = CONTROLS,
                               .low = {[FAN] = 0.3f, [SUPPLY] = 14},
                               .high = {[FAN] = 1, [SUPPLY] = 26},
                               .costs = {"inlet"},
                               .horizon = DAY,
                               .state_size = sizeof(hall),
                               .reset = data_hall_reset,
                               .step = data_hall_step,
                               .observe = data_hall_observe};
