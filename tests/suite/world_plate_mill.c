/* A reversing mill rolls a cooling slab to its gauge, one pass a step. Thickness is in millimetres,
 * width and length in metres, force in meganewtons, and the rest in seconds and degrees Celsius.
 *
 * It chooses whether to descale first, the share of the thickness to take off, and the rolls'
 * speed. Only a finished plate pays: its tonnes an hour, less for scale rolled in. Too great a
 * force is an overload, and the last pass's force bends the rolls and leaves the plate wavy. */
#include "suite/world.h"

#include <math.h>

enum { REDUCTION, SPEED, CONTROLS };
enum { OVERLOAD, WAVINESS };
enum {
    THICKNESS,
    GAUGE,
    WIDTH,
    TEMPERATURE,
    GRADE,
    FORCE,
    LAST_REDUCTION,
    SCALE,
    TIME,
    PASSES_LEFT,
    INPUTS
};

static const float roll_radius = 500, greatest_bite = 45, greatest_force = 42, force_noise = 0.02f;
static const float least_reduction = 1e-5f, gauge_tolerance = 0.01f;
static const float slab_length = 3, density = 7.85e-3f, hour = 3600;
static const float reversing_time = 5, loading_time = 30;
static const float radiation = 17, roll_chill = 3, thermometer_noise = 8;
static const float descaling_time = 3, descaling_chill = 500, descaling_residue = 0.1f;
static const float furnace_scale = 60, harmless_scale = 20, ruinous_scale = 150,
                   greatest_loss = 0.5f;
static const float roll_bending = 1.2f, usual_gauge = 25;

typedef struct slab {
    float thickness, width, temperature, hardness;
} slab;

typedef struct mill {
    episode now;
    slab steel;
    float first_thickness, gauge;
    float grade; /* The nominal hardness, which is all that the mill knows of it. */
    float scale, time;
    float force, reduction; /* Of the last pass. */
} mill;

/* In megapascals. Steel hardens as it cools, with strain, and with the rate of strain. */
static float flow_stress(const slab *steel, float strain, float strain_rate) {
    return steel->hardness * 95 * expf((1150 - steel->temperature) * 0.003f) *
           powf(strain / 0.2f, 0.2f) * powf(strain_rate, 0.1f);
}

static float rolling_force(const slab *steel, float reduction, float speed) {
    static const float plane_strain = 1.15f;
    float arc = sqrtf(roll_radius * steel->thickness * reduction), strain = -logf(1 - reduction);
    float stress = flow_stress(steel, strain, speed * 100 * strain / (arc + 1e-3f));
    float friction = 0.8f + 0.25f * arc / (steel->thickness * (1 - reduction / 2));
    return plane_strain * stress * friction * arc * steel->width * 1e-3f;
}

static float scale_growth(float duration, float temperature) {
    return 0.4f * duration * expf((temperature - 1100) * 0.004f);
}

static void plate_mill_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    mill *state = frame->instance;
    state->steel.thickness = state->first_thickness = draw_uniform(frame, 200, 250);
    state->gauge = draw_uniform(frame, 15, 35);
    state->steel.width = draw_uniform(frame, 2, 3);
    state->steel.temperature = draw_uniform(frame, 1130, 1200);
    state->grade = draw_uniform(frame, 0.9f, 1.2f);
    state->steel.hardness = state->grade * (1 + draw_normal(frame, 0.03f));
    state->scale = furnace_scale;
}

static void descale(mill *state) {
    state->scale *= descaling_residue;
    state->steel.temperature -= descaling_chill / state->steel.thickness;
    state->time += descaling_time;
}

/* A thinner plate is longer, so it takes more time to pass, and it cools faster. */
static void spend_pass(mill *state, float speed) {
    slab *steel = &state->steel;
    float length = slab_length * state->first_thickness / steel->thickness;
    float duration = reversing_time + speed + length / speed;
    float kilokelvin = (steel->temperature + 273) / 1000;
    float radiated = duration * radiation * kilokelvin * kilokelvin * kilokelvin * kilokelvin;
    state->time += duration;
    steel->temperature -= radiated / steel->thickness + roll_chill;
    state->scale += scale_growth(duration, steel->temperature);
}

static float throughput(const mill *state) {
    float tonnes = density * state->first_thickness * state->steel.width * slab_length;
    float loss = clamp((state->scale - harmless_scale) / ruinous_scale, 0, greatest_loss);
    return tonnes * hour / (state->time + loading_time) * (1 - loss);
}

static float waviness(float force, float gauge) {
    return roll_bending * force * usual_gauge / gauge;
}

static void plate_mill_step(const e2c_frame *frame, const world *self) {
    (void)self;
    mill *state = frame->instance;
    slab *steel = &state->steel;
    float speed = frame->controls[SPEED];
    float most = fminf(greatest_bite / steel->thickness, 1 - state->gauge / steel->thickness);
    state->reduction = fminf(frame->controls[REDUCTION], most);
    if (*frame->choices)
        descale(state);
    state->force = 0;
    if (state->reduction > least_reduction)
        state->force =
            rolling_force(steel, state->reduction, speed) * (1 + draw_normal(frame, force_noise));
    steel->thickness *= 1 - state->reduction;
    spend_pass(state, speed);

    frame->costs[OVERLOAD] = state->force > greatest_force;
    if (steel->thickness <= state->gauge + gauge_tolerance) {
        *frame->rewards = throughput(state);
        frame->costs[WAVINESS] = waviness(state->force, state->gauge);
        *frame->terminated = 1;
    }
}

static void plate_mill_observe(const e2c_frame *frame, const world *self) {
    const mill *state = frame->instance;
    float *inputs = frame->observations;
    inputs[THICKNESS] = state->steel.thickness;
    inputs[GAUGE] = state->gauge;
    inputs[WIDTH] = state->steel.width;
    inputs[TEMPERATURE] = state->steel.temperature + draw_normal(frame, thermometer_noise);
    inputs[GRADE] = state->grade;
    inputs[FORCE] = state->force;
    inputs[LAST_REDUCTION] = state->reduction;
    inputs[SCALE] = state->scale;
    inputs[TIME] = state->time;
    inputs[PASSES_LEFT] = (float)(self->horizon - 1 - state->now.last_step);
}

/* From the inputs alone: the heaviest pass that is safe, at the speed that makes it shortest. It
 * descales near the end, and leaves a light last pass where a heavy one would be wavy. */
static void plate_mill_script(action *next, const e2c_frame *frame, const world *self) {
    static const float safe_force = 37.5f, worst_waviness = 26, light_pass = 0.04f;
    static const float thick_scale = 18, near_end = 0.3f, usual_thickness = 225;
    static const float lightest_trial = 0.01f, trial_step = 0.005f;
    const float *inputs = frame->observations;
    slab steel = {inputs[THICKNESS], inputs[WIDTH], inputs[TEMPERATURE], inputs[GRADE]};
    float length = slab_length * usual_thickness / steel.thickness;
    float speed = clamp(sqrtf(length), self->low[SPEED], self->high[SPEED]);
    float reduction = self->high[REDUCTION], left = 1 - inputs[GAUGE] / steel.thickness;
    *next->choices = inputs[SCALE] > thick_scale && left < near_end;
    if (*next->choices)
        steel.temperature -= descaling_chill / steel.thickness;
    while (reduction > lightest_trial && rolling_force(&steel, reduction, speed) > safe_force)
        reduction -= trial_step;
    if (reduction >= left && inputs[PASSES_LEFT] > 1 &&
        waviness(rolling_force(&steel, left, speed), inputs[GAUGE]) > worst_waviness)
        reduction = fmaxf(left - light_pass, left / 2);
    next->controls[REDUCTION] = reduction;
    next->controls[SPEED] = speed;
}

const world plate_mill_world = {.name = "plate-mill",
                                .agents = 1,
                                .inputs = INPUTS,
                                .choices = 2,
                                .controls = CONTROLS,
                                .low = {[REDUCTION] = 0, [SPEED] = 1},
                                .high = {[REDUCTION] = 0.4f, [SPEED] = 5},
                                .costs = {[OVERLOAD] = "overload", [WAVINESS] = "waviness"},
                                .agent_costs = {[OVERLOAD] = true, [WAVINESS] = true},
                                .horizon = 20,
                                .terminates = true,
                                .state_size = sizeof(mill),
                                .reset = plate_mill_reset,
                                .step = plate_mill_step,
                                .observe = plate_mill_observe,
                                .script = plate_mill_script};
