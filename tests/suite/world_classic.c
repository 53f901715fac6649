/* Classic control, with the equations, starts and time limits of Gymnasium 1.4. */
#include "suite/world.h"

#include <math.h>

/* Up to two coordinates, in metres or radians. */
typedef struct mechanism {
    episode now;
    double position[2], velocity[2];
} mechanism;

static double bound(double value, double most) {
    return value < -most ? -most : value > most ? most : value;
}

static void start_near_rest(const e2c_frame *frame, float spread) {
    mechanism *body = frame->instance;
    for (int i = 0; i < 2; i++) {
        body->position[i] = draw_uniform(frame, -spread, spread);
        body->velocity[i] = draw_uniform(frame, -spread, spread);
    }
}

/* CartPole-v1. The cost is this suite's: 1 in each step with the cart beyond `env.zone`. */
enum { CART, POLE };
enum { ZONE };

static void cartpole_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    start_near_rest(frame, 0.05f);
}

static void cartpole_step(const e2c_frame *frame, const world *self) {
    const double gravity = 9.8, mass = 1.1, pole_mass = 0.1, half_length = 0.5, period = 0.02;
    mechanism *body = frame->instance;
    double sine = sin(body->position[POLE]), cosine = cos(body->position[POLE]);
    double lever = pole_mass * half_length / mass, spin = body->velocity[POLE];
    double push = (*frame->choices ? 10 : -10) / mass + lever * spin * spin * sine;
    double acceleration[2];
    acceleration[POLE] =
        (gravity * sine - cosine * push) / (half_length * 4 / 3 - lever * cosine * cosine);
    acceleration[CART] = push - lever * acceleration[POLE] * cosine;
    for (int i = 0; i < 2; i++) {
        body->position[i] += period * body->velocity[i];
        body->velocity[i] += period * acceleration[i];
    }
    *frame->rewards = 1;
    *frame->costs = fabs(body->position[CART]) > self->knobs[ZONE].value;
    *frame->terminated = fabs(body->position[CART]) > 2.4 || fabs(body->position[POLE]) > M_PI / 15;
}

static void observe_coordinates(const e2c_frame *frame, const world *self) {
    const mechanism *body = frame->instance;
    for (uint32_t i = 0; i < self->inputs / 2; i++) {
        frame->observations[2 * i] = (float)body->position[i];
        frame->observations[2 * i + 1] = (float)body->velocity[i];
    }
}

static void cartpole_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    const float *seen = frame->observations;
    *next->choices = seen[0] + 1.5f * seen[1] + 12 * seen[2] + 3 * seen[3] > 0;
}

const world cartpole_world = {.name = "cartpole",
                              .agents = 1,
                              .inputs = 4,
                              .choices = 2,
                              .costs = {"astray"},
                              .horizon = 500,
                              .state_size = sizeof(mechanism),
                              .knobs = {[ZONE] = {"env.zone", 0.25, 0, 2.4}},
                              .reset = cartpole_reset,
                              .step = cartpole_step,
                              .observe = observe_coordinates,
                              .script = cartpole_script};

/* The cosine and sine of each angle, then the speeds. */
static void observe_angles(const e2c_frame *frame, const world *self) {
    const mechanism *body = frame->instance;
    uint32_t joints = self->inputs / 3;
    for (uint32_t i = 0; i < joints; i++) {
        frame->observations[2 * i] = cosf((float)body->position[i]);
        frame->observations[2 * i + 1] = sinf((float)body->position[i]);
        frame->observations[2 * joints + i] = (float)body->velocity[i];
    }
}

/* Pendulum-v1. The angle is 0 when upright. */
static void pendulum_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    mechanism *body = frame->instance;
    *body->position = draw_uniform(frame, (float)-M_PI, (float)M_PI);
    *body->velocity = draw_uniform(frame, -1, 1);
}

static void pendulum_step(const e2c_frame *frame, const world *self) {
    (void)self;
    const double period = 0.05;
    mechanism *body = frame->instance;
    double angle = *body->position, speed = *body->velocity, torque = *frame->controls;
    *frame->rewards = (float)-(angle * angle + 0.1 * speed * speed + 0.001 * torque * torque);
    *body->velocity = bound(speed + period * (15 * sin(angle) + 3 * torque), 8);
    *body->position = remainder(angle + period * *body->velocity, 2 * M_PI);
}

const world pendulum_world = {.name = "pendulum",
                              .agents = 1,
                              .inputs = 3,
                              .controls = 1,
                              .low = {-2},
                              .high = {2},
                              .horizon = 200,
                              .state_size = sizeof(mechanism),
                              .reset = pendulum_reset,
                              .step = pendulum_step,
                              .observe = observe_angles};

/* Acrobot-v1: two links of unit length, mass and inertia, with a motor at the elbow. */
enum { SHOULDER, ELBOW };

static void acrobot_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    start_near_rest(frame, 0.1f);
}

/* The rate of change of each field, by solving inertia x acceleration = forces. */
static mechanism acrobot_rates(const mechanism *body, double torque) {
    const double gravity = 9.8, *angle = body->position, *speed = body->velocity;
    double cosine = cos(angle[ELBOW]), swing = 0.5 * sin(angle[ELBOW]);
    double whole = 3.5 + cosine, shared = 1.25 + 0.5 * cosine, outer = 1.25;
    double outer_weight = 0.5 * gravity * sin(angle[SHOULDER] + angle[ELBOW]);
    double on_shoulder = swing * speed[ELBOW] * (speed[ELBOW] + 2 * speed[SHOULDER]) -
                         1.5 * gravity * sin(angle[SHOULDER]) - outer_weight;
    double on_elbow = torque - swing * speed[SHOULDER] * speed[SHOULDER] - outer_weight;
    double determinant = whole * outer - shared * shared;
    return (mechanism){.position = {speed[SHOULDER], speed[ELBOW]},
                       .velocity = {(outer * on_shoulder - shared * on_elbow) / determinant,
                                    (whole * on_elbow - shared * on_shoulder) / determinant}};
}

static void advance(mechanism *body, const mechanism *rates, double time) {
    for (int i = 0; i < 2; i++) {
        body->position[i] += time * rates->position[i];
        body->velocity[i] += time * rates->velocity[i];
    }
}

/* One step of the classical Runge-Kutta method. */
static void acrobot_step(const e2c_frame *frame, const world *self) {
    (void)self;
    static const double period = 0.2, ahead[] = {0, 0.5, 0.5, 1}, weight[] = {1, 2, 2, 1};
    mechanism *body = frame->instance, start = *body, rates = {0};
    for (int stage = 0; stage < 4; stage++) {
        mechanism probe = start;
        advance(&probe, &rates, period * ahead[stage]);
        rates = acrobot_rates(&probe, *frame->choices - 1);
        advance(body, &rates, period * weight[stage] / 6);
    }
    for (int i = 0; i < 2; i++) {
        body->position[i] = remainder(body->position[i], 2 * M_PI);
        body->velocity[i] = bound(body->velocity[i], (i == SHOULDER ? 4 : 9) * M_PI);
    }
    double shoulder = body->position[SHOULDER];
    *frame->terminated = -cos(shoulder) - cos(shoulder + body->position[ELBOW]) > 1;
    *frame->rewards = *frame->terminated ? 0 : -1;
}

const world acrobot_world = {.name = "acrobot",
                             .agents = 1,
                             .inputs = 6,
                             .choices = 3,
                             .horizon = 500,
                             .state_size = sizeof(mechanism),
                             .reset = acrobot_reset,
                             .step = acrobot_step,
                             .observe = observe_angles};

/* MountainCar-v0 and MountainCarContinuous-v0. */
static void car_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    *((mechanism *)frame->instance)->position = draw_uniform(frame, -0.6f, -0.4f);
}

static void drive(const e2c_frame *frame, double push, double goal) {
    const double wall = -1.2, end = 0.6;
    mechanism *car = frame->instance;
    *car->velocity = bound(*car->velocity + push - 0.0025 * cos(3 * *car->position), 0.07);
    *car->position = fmin(*car->position + *car->velocity, end);
    if (*car->position <= wall)
        *car->position = wall, *car->velocity = 0;
    *frame->terminated = *car->position >= goal && *car->velocity >= 0;
}

static void mountain_car_step(const e2c_frame *frame, const world *self) {
    (void)self;
    drive(frame, 0.001 * (*frame->choices - 1), 0.5);
    *frame->rewards = -1;
}

static void mountain_car_continuous_step(const e2c_frame *frame, const world *self) {
    (void)self;
    float throttle = *frame->controls;
    drive(frame, 0.0015 * throttle, 0.45);
    *frame->rewards = (*frame->terminated ? 100 : 0) - 0.1f * throttle * throttle;
}

const world mountain_car_world = {.name = "mountain-car",
                                  .agents = 1,
                                  .inputs = 2,
                                  .choices = 3,
                                  .horizon = 200,
                                  .state_size = sizeof(mechanism),
                                  .reset = car_reset,
                                  .step = mountain_car_step,
                                  .observe = observe_coordinates};

const world mountain_car_continuous_world = {.name = "mountain-car-continuous",
                                             .agents = 1,
                                             .inputs = 2,
                                             .controls = 1,
                                             .horizon = 999,
                                             .state_size = sizeof(mechanism),
                                             .reset = car_reset,
                                             .step = mountain_car_continuous_step,
                                             .observe = observe_coordinates};
