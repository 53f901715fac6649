/* A field robot holds the two wings of its spray boom just over an uneven crop. Units are metres
 * and seconds.
 *
 * It commands its speed and each wing's lift, and earns the hectares that it sprays from a good
 * height. A wing that strikes the crop ends the pass. A cautious controller is its teacher. */
#include "suite/world.h"

#include <math.h>
#include <string.h>

enum { WINGS = 2, RAYS = 5, LONGEST_DELAY = 7 };
enum { DRIVE, FIRST_LIFT, CONTROLS = FIRST_LIFT + WINGS };
enum { SPEED, FIRST_RATE, FIRST_RANGE = FIRST_RATE + WINGS, INPUTS = FIRST_RANGE + WINGS * RAYS };
enum { NOISE, DELAY, MASS, RANDOMISE };

static const float step_seconds = 0.1f, most_acceleration = 1.5f, lift_seconds = 0.22f;
static const float rut_size = 0.018f, sway_kept = 0.7f, roughness = 0.07f, least_noise = 0.02f;
static const float wing_width = 12, best_height = 0.3f, height_tolerance = 0.25f, hectare = 1e4f;

typedef struct wing {
    float crop[RAYS + 1]; /* Its height at each whole metre, from the last one passed. */
    float slope, tip, rate, sway;
} wing;

typedef struct field {
    episode now;
    wing wings[WINGS];
    float ranges[LONGEST_DELAY + 1][WINGS][RAYS]; /* A ring of the latest readings. */
    float position, speed;                        /* The position is within its metre. */
    float noise, mass;
    int32_t delay;
} field;

static void pass_a_metre(wing *side, const e2c_frame *frame) {
    float last = side->crop[RAYS];
    memmove(side->crop, side->crop + 1, RAYS * sizeof *side->crop);
    side->slope += draw_uniform(frame, -roughness, roughness) - 0.15f * side->slope - 0.02f * last;
    side->crop[RAYS] = last + side->slope;
}

static float clearance(const wing *side, float position, int ahead) {
    const float *crop = side->crop + ahead;
    return side->tip - crop[0] - position * (crop[1] - crop[0]);
}

static void sprayer_reset(const e2c_frame *frame, const world *self) {
    field *robot = frame->instance;
    robot->speed = 2;
    robot->noise = (float)self->knobs[NOISE].value;
    robot->delay = (int32_t)self->knobs[DELAY].value;
    robot->mass = (float)self->knobs[MASS].value;
    if (self->knobs[RANDOMISE].value > 0) {
        robot->noise = draw_uniform(frame, least_noise, robot->noise);
        robot->delay = draw_below(frame, (uint32_t)robot->delay + 1);
        robot->mass = draw_uniform(frame, 1, robot->mass);
    }
    for (wing *side = robot->wings; side < robot->wings + WINGS; side++) {
        for (int metre = 0; metre < RAYS; metre++)
            pass_a_metre(side, frame);
        side->tip = draw_uniform(frame, 0.55f, 0.8f);
    }
}

/* A rut rolls the chassis, so one wing rises as the other dips. */
static void sprayer_step(const e2c_frame *frame, const world *self) {
    (void)self;
    field *robot = frame->instance;
    float wanted =
        clamp(frame->controls[DRIVE] - robot->speed, -most_acceleration, most_acceleration);
    robot->speed += step_seconds * wanted / robot->mass;
    float distance = step_seconds * robot->speed, rut = draw_normal(frame, rut_size * robot->speed);
    bool next_metre = robot->position + distance >= 1;
    robot->position += distance - (float)next_metre;
    for (int i = 0; i < WINGS; i++) {
        wing *side = &robot->wings[i];
        if (next_metre)
            pass_a_metre(side, frame);
        float lift = frame->controls[FIRST_LIFT + i] - side->rate;
        side->rate += step_seconds * lift / (lift_seconds * robot->mass);
        side->sway = sway_kept * side->sway + (i ? rut : -rut);
        side->tip += step_seconds * (side->rate + side->sway);
        float height = clearance(side, robot->position, 0);
        float error = (height - best_height) / height_tolerance;
        *frame->rewards += wing_width * distance / hectare / (1 + error * error);
        *frame->terminated |= height <= 0;
    }
    *frame->costs = *frame->terminated;
}

/* It levels each wing on the crop just ahead, and slows down when either is low. */
static void control(float *controls, const float *inputs) {
    float lowest = 1;
    for (size_t i = 0; i < WINGS; i++) {
        const float *ranges = inputs + FIRST_RANGE + i * RAYS;
        float height = fminf(ranges[0] + ranges[1], ranges[1] + ranges[2] + 0.2f) / 2;
        float lift = 3 * (0.32f - height) - 0.3f * inputs[FIRST_RATE + i];
        controls[FIRST_LIFT + i] = clamp(lift, -0.6f, 0.6f);
        lowest = fminf(lowest, height);
    }
    controls[DRIVE] = clamp(2.2f + 5 * lowest, 1, 3.5f);
}

static void sprayer_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    field *robot = frame->instance;
    int32_t now = robot->now.last_step + 1, shown = now > robot->delay ? now - robot->delay : 0;
    frame->observations[SPEED] = robot->speed;
    for (int i = 0; i < WINGS; i++) {
        frame->observations[FIRST_RATE + i] = robot->wings[i].rate;
        for (int ray = 0; ray < RAYS; ray++)
            robot->ranges[now % (LONGEST_DELAY + 1)][i][ray] =
                clearance(&robot->wings[i], robot->position, ray) +
                draw_normal(frame, robot->noise);
    }
    memcpy(frame->observations + FIRST_RANGE, robot->ranges[shown % (LONGEST_DELAY + 1)],
           sizeof *robot->ranges);
    if (frame->teach)
        control(frame->teacher_controls, frame->observations);
}

const world sprayer_world = {.name = "sprayer",
                             .agents = 1,
                             .inputs = INPUTS,
                             .controls = CONTROLS,
                             .low = {0, -0.6f, -0.6f},
                             .high = {6, 0.6f, 0.6f},
                             .costs = {"strike"},
                             .flags = E2C_ENV_TEACHER,
                             .horizon = 200,
                             .state_size = sizeof(field),
                             .knobs = {[NOISE] = {"env.noise", 0.02, 0.02, 0.5},
                                       [DELAY] = {"env.delay", 0, 0, LONGEST_DELAY},
                                       [MASS] = {"env.mass", 1, 1, 3},
                                       [RANDOMISE] = {"env.randomise", 0, 0, 1}},
                             .reset = sprayer_reset,
                             .step = sprayer_step,
                             .observe = sprayer_observe};
