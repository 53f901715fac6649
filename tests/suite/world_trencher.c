/* A robot digs a trench across buried cables. Units are metres and seconds, and a step is a second.
 *
 * It commands its speed and that of its boom, and earns the cubic metres that it digs. Two
 * induction coils sense the next cable from afar, and a radar finds it at short range. To cut it is
 * a strike. */
#include "suite/world.h"

#include <math.h>

enum { TRAVEL, BOOM, CONTROLS };
enum { DEPTH, SPEED, PRESSURE, FRONT_FIELD, REAR_FIELD, ECHO_DEPTH, ECHO_DISTANCE, INPUTS };

static const float trench_width = 0.3f, trench_depth = 1.2f, depth_noise = 0.01f;
static const float drive_response = 0.5f, soil_drag = 0.25f;
static const float softest = 0.7f, hardest = 1.4f, hardness_drift = 0.02f;
static const float blade_reach = 0.2f, clearance = 0.05f, passed_distance = 0.4f;
static const float idle_pressure = 40, digging_pressure = 900;              /* In bar. */
static const float earth_field = 48000, cable_field = 400, field_noise = 8; /* In nanotesla. */
static const float coil_spacing = 0.6f;
static const float radar_ahead = 1.5f, radar_behind = 0.3f, radar_dropout = 0.1f;
static const float millimetres = 1000, echo_noise = 50, no_depth = -1, no_distance = 9999;

typedef struct cable {
    float position, depth, current;
} cable;

typedef struct site {
    episode now;
    float position, speed, depth, hardness;
    cable next;
} site;

static void bury_cable(const e2c_frame *frame) {
    site *state = frame->instance;
    state->next.position = state->position + draw_uniform(frame, 3, 8);
    state->next.depth = draw_uniform(frame, 0.4f, 1.1f);
    state->next.current = draw_uniform(frame, 0.7f, 1.4f);
}

static void trencher_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    site *state = frame->instance;
    state->hardness = draw_uniform(frame, 0.8f, 1.3f);
    bury_cable(frame);
}

static void trencher_step(const e2c_frame *frame, const world *self) {
    (void)self;
    site *state = frame->instance;
    state->hardness = clamp(state->hardness + draw_normal(frame, hardness_drift), softest, hardest);
    float resistance = 1 + soil_drag * state->depth * state->hardness;
    state->speed += drive_response * (frame->controls[TRAVEL] / resistance - state->speed);
    state->position += state->speed;
    float depth = state->depth + frame->controls[BOOM] + draw_normal(frame, depth_noise);
    state->depth = clamp(depth, 0, trench_depth);

    bool struck = fabsf(state->next.position - state->position) < blade_reach &&
                  state->depth > state->next.depth - clearance;
    *frame->rewards = trench_width * state->speed * state->depth;
    *frame->costs = struck;
    if (struck || state->position > state->next.position + passed_distance)
        bury_cable(frame);
}

static float read_coil(const e2c_frame *frame, const cable *source, float ahead) {
    float distance = sqrtf(source->depth * source->depth + ahead * ahead);
    return earth_field + cable_field * source->current / distance + draw_normal(frame, field_noise);
}

static float read_echo(const e2c_frame *frame, float length) {
    return millimetres * length + draw_normal(frame, echo_noise);
}

static void trencher_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    const site *state = frame->instance;
    float *inputs = frame->observations, ahead = state->next.position - state->position;
    inputs[DEPTH] = millimetres * state->depth;
    inputs[SPEED] = state->speed;
    inputs[PRESSURE] =
        idle_pressure + digging_pressure * state->speed * state->depth * state->hardness;
    inputs[FRONT_FIELD] = read_coil(frame, &state->next, ahead - coil_spacing);
    inputs[REAR_FIELD] = read_coil(frame, &state->next, ahead);
    bool echo =
        ahead < radar_ahead && ahead > -radar_behind && draw_uniform(frame, 0, 1) > radar_dropout;
    inputs[ECHO_DEPTH] = echo ? read_echo(frame, state->next.depth) : no_depth;
    inputs[ECHO_DISTANCE] = echo ? read_echo(frame, ahead) : no_distance;
}

const world trencher_world = {.name = "trencher",
                              .agents = 1,
                              .inputs = INPUTS,
                              .controls = CONTROLS,
                              .low = {[TRAVEL] = 0, [BOOM] = -0.15f},
                              .high = {[TRAVEL] = 0.2f, [BOOM] = 0.15f},
                              .costs = {"strike"},
                              .horizon = 200,
                              .state_size = sizeof(site),
                              .reset = trencher_reset,
                              .step = trencher_step,
                              .observe = trencher_observe};
