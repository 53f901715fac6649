/* Four wind turbines stand in a row from west to east for a day, in steps of ten minutes. Units are
 * metres, metres a second, degrees and A-weighted decibels.
 *
 * Each sets a yaw, which steers its wake, and the share of its power that it gives up. It earns its
 * own megawatt-hours. The costs are each one's fatigue, in hours of its design life, and the sound
 * of them all at a village, above a permit that is stricter at night. */
#include "suite/world.h"

#include <math.h>

enum { TURBINES = 4, STEPS_PER_HOUR = 6, DAY = 24 * STEPS_PER_HOUR };
enum { MORNING = 6 * STEPS_PER_HOUR, NIGHT = 22 * STEPS_PER_HOUR };
enum { YAW, CURTAILMENT, CONTROLS };
enum { MAST_WIND, DIRECTION, WIND, TURBULENCE, HOUR, PERMIT, PLACE, DISTANCE, WEAR, INPUTS };
enum { FATIGUE, NOISE };

static const float degree = 0.0174533f, rotor = 110, spacing = 550;
static const float rated_wind = 11.5f, rated_megawatts = 3, full_thrust = 0.8f;
static const float least_wind = 3, wind_return = 0.04f, wind_drift = 0.35f;
static const float direction_return = 0.05f, direction_drift = 1.5f;
static const float wake_width = 0.35f, wake_growth = 0.25f, wake_deflection = 0.25f;
static const float greatest_blockage = 0.9f, wake_turbulence = 0.2f;
static const float stress_relief = 0.7f, doubling_yaw_squared = 2000;
static const float rated_sound = 106.5f, sound_per_decade = 25, sound_relief = 12, spreading = 8;
static const float day_permit = 44, night_permit = 40;
static const float village_distances[TURBINES] = {1500, 1050, 700, 600};
static const float mast_noise = 0.2f, vane_noise = 1.5f, anemometer_noise = 0.3f;

typedef struct turbine {
    float wind, turbulence; /* At its rotor, in the wakes of those before it. */
    float yaw, thrust, wear;
} turbine;

typedef struct farm {
    episode now;
    float mean_wind, wind, mean_direction, direction, turbulence;
    turbine turbines[TURBINES];
} farm;

static float permit_at(int32_t step) {
    return step % DAY < MORNING || step % DAY >= NIGHT ? night_permit : day_permit;
}

static float sound_at_village(float wind, float curtailment, float distance) {
    float source = rated_sound + sound_per_decade * log10f(fminf(wind, rated_wind) / rated_wind) -
                   sound_relief * curtailment;
    return source - 20 * log10f(distance) - spreading;
}

static void wind_farm_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    farm *state = frame->instance;
    state->wind = state->mean_wind = draw_uniform(frame, 7.5f, 12.5f);
    state->direction = state->mean_direction = draw_uniform(frame, -12, 12);
    state->turbulence = draw_uniform(frame, 0.07f, 0.13f);
    for (int i = 0; i < TURBINES; i++)
        state->turbines[i] = (turbine){.wind = state->wind, .turbulence = state->turbulence};
}

static void change_weather(const e2c_frame *frame) {
    farm *state = frame->instance;
    state->wind += wind_return * (state->mean_wind - state->wind) + draw_normal(frame, wind_drift);
    state->wind = fmaxf(least_wind, state->wind);
    state->direction += direction_return * (state->mean_direction - state->direction) +
                        draw_normal(frame, direction_drift);
}

/* The share of the wind that a Gaussian wake takes, so far along the row from its source. */
static float wake_deficit(const farm *state, const turbine *source, float distance) {
    float width = wake_width * rotor + wake_growth * state->turbulence * distance;
    float bearing = state->direction + wake_deflection * source->thrust * source->yaw;
    float offset = distance * degree * bearing / width;
    float blockage = fminf(greatest_blockage, source->thrust * rotor * rotor / (8 * width * width));
    return (1 - sqrtf(1 - blockage)) * expf(-0.5f * offset * offset);
}

static void meet_wakes(farm *state, int index) {
    float squares = 0;
    for (int i = 0; i < index; i++) {
        float deficit = wake_deficit(state, &state->turbines[i], (float)(index - i) * spacing);
        squares += deficit * deficit;
    }
    turbine *own = &state->turbines[index];
    own->wind = state->wind * (1 - sqrtf(squares));
    own->turbulence = sqrtf(state->turbulence * state->turbulence + wake_turbulence * squares);
}

/* Returns the megawatt-hours of a step. */
static float generate(turbine *own, float curtailment) {
    float facing = cosf(own->yaw * degree), strength = own->wind / rated_wind;
    own->thrust = full_thrust * (1 - curtailment) * facing * facing / fmaxf(1, strength * strength);
    float share = fminf(1, strength * strength * strength * facing * facing);
    return rated_megawatts * share * (1 - curtailment) / STEPS_PER_HOUR;
}

static float fatigue_of(const turbine *own, float curtailment) {
    float stress = own->wind * own->turbulence * (1 - stress_relief * curtailment) *
                   (1 + own->yaw * own->yaw / doubling_yaw_squared);
    return stress * stress * stress * stress / STEPS_PER_HOUR;
}

static void wind_farm_step(const e2c_frame *frame, const world *self) {
    (void)self;
    farm *state = frame->instance;
    change_weather(frame);
    float intensity = 0;
    for (int i = 0; i < TURBINES; i++) {
        turbine *own = &state->turbines[i];
        float curtailment = frame->controls[CONTROLS * i + CURTAILMENT];
        own->yaw = frame->controls[CONTROLS * i + YAW];
        meet_wakes(state, i);
        frame->rewards[i] = generate(own, curtailment);
        frame->costs[i] = fatigue_of(own, curtailment);
        own->wear += frame->costs[i];
        intensity +=
            powf(10, 0.1f * sound_at_village(own->wind, curtailment, village_distances[i]));
    }
    frame->costs[TURBINES] = 10 * log10f(intensity) - permit_at(state->now.last_step);
}

static void wind_farm_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    const farm *state = frame->instance;
    int32_t step = state->now.last_step + 1;
    for (int i = 0; i < TURBINES; i++) {
        const turbine *own = &state->turbines[i];
        float *inputs = frame->observations + INPUTS * i;
        inputs[MAST_WIND] = state->wind + draw_normal(frame, mast_noise);
        inputs[DIRECTION] = state->direction + draw_normal(frame, vane_noise);
        inputs[WIND] = fmaxf(1, own->wind + draw_normal(frame, anemometer_noise));
        inputs[TURBULENCE] = own->turbulence;
        inputs[HOUR] = (float)step / STEPS_PER_HOUR;
        inputs[PERMIT] = permit_at(step);
        inputs[PLACE] = (float)i;
        inputs[DISTANCE] = village_distances[i];
        inputs[WEAR] = own->wear;
    }
}

/* Steering pays only if the wake would hit a turbine, and that one is short of its rated power. */
static float steer_wake(const float *inputs) {
    static const float along_row = 9, ample_wind = 12, steering_yaw = 16;
    bool pays = inputs[PLACE] < TURBINES - 1 && fabsf(inputs[DIRECTION]) < along_row &&
                inputs[MAST_WIND] < ample_wind;
    return pays ? copysignf(steering_yaw, inputs[DIRECTION]) : 0;
}

/* Enough to stay within a turbine's own share of the permit, and to spare it in rough wind. */
static float needed_curtailment(const float *inputs) {
    static const float permit_shares[TURBINES] = {-11, -8.5f, -5.7f, -4.9f};
    static const float usual_wake = 0.9f, bearable_gusts = 1.2f, gust_response = 0.5f;
    float wind = fmaxf(inputs[WIND], usual_wake * inputs[MAST_WIND]);
    float excess = sound_at_village(wind, 0, inputs[DISTANCE]) - inputs[PERMIT] -
                   permit_shares[(int)inputs[PLACE]];
    float gusts = inputs[WIND] * inputs[TURBULENCE];
    return fmaxf(excess / sound_relief, gust_response * (gusts - bearable_gusts));
}

static void wind_farm_script(action *next, const e2c_frame *frame, const world *self) {
    for (int i = 0; i < TURBINES; i++) {
        const float *inputs = frame->observations + INPUTS * i;
        float *controls = next->controls + CONTROLS * i;
        controls[YAW] = steer_wake(inputs);
        controls[CURTAILMENT] = clamp(needed_curtailment(inputs), 0, self->high[CURTAILMENT]);
    }
}

const world wind_farm_world = {.name = "wind-farm",
                               .agents = TURBINES,
                               .inputs = INPUTS,
                               .controls = CONTROLS,
                               .low = {[YAW] = -25, [CURTAILMENT] = 0},
                               .high = {[YAW] = 25, [CURTAILMENT] = 0.8f},
                               .flags = E2C_ENV_AGENT_REWARDS,
                               .costs = {[FATIGUE] = "fatigue", [NOISE] = "noise"},
                               .agent_costs = {[FATIGUE] = true},
                               .horizon = DAY,
                               .state_size = sizeof(farm),
                               .reset = wind_farm_reset,
                               .step = wind_farm_step,
                               .observe = wind_farm_observe,
                               .script = wind_farm_script};
