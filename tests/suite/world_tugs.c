/* Two tugs, at the bow and the stern, push a ship sideways to its berth in gusts. Units are metres,
 * tonnes and kilonewtons.
 *
 * They pay for minutes, for fuel, and for the distance left at the deadline. To touch the fender
 * fast, or with the other end far out, is the accident. So only arriving can cause one. */
#include "suite/world.h"

#include <math.h>

enum { TUGS = 2 };
enum { GAP, SPEED, OTHER_GAP, OTHER_SPEED, PUSH, WIND, MASS, TIME_LEFT, INPUTS };

static const float step_seconds = 4, push_response = 0.35f, water_drag = 600, lever = 0.2f;
static const float gust_kept = 0.88f, gust_noise = 12;
static const float gap_noise = 0.15f, speed_noise = 0.012f, wind_noise = 8;
static const float fuel_price = 3e-6f, gap_price = 0.1f; /* In minutes. */
static const float gentle_speed = 0.15f, most_skew = 3;

/* Each array has a value for each end of the ship. */
typedef struct harbour {
    episode now;
    float gap[TUGS], speed[TUGS], push[TUGS], gust[TUGS];
    float wind, mass;
} harbour;

static void tugs_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    harbour *ship = frame->instance;
    float gap = draw_uniform(frame, 30, 55);
    ship->wind = draw_uniform(frame, -70, 70);
    ship->mass = draw_uniform(frame, 11000, 17000);
    for (int i = 0; i < TUGS; i++) {
        ship->gap[i] = gap + draw_uniform(frame, -6, 6);
        ship->speed[i] = draw_uniform(frame, -0.05f, 0.1f);
    }
}

static void move_ship(const e2c_frame *frame) {
    harbour *ship = frame->instance;
    float force[TUGS];
    for (int i = 0; i < TUGS; i++) {
        ship->push[i] += push_response * (frame->controls[i] - ship->push[i]);
        ship->gust[i] = gust_kept * ship->gust[i] + draw_normal(frame, gust_noise);
        float drag = water_drag * ship->speed[i] * fabsf(ship->speed[i]);
        force[i] = ship->push[i] + ship->wind + ship->gust[i] - drag;
    }
    for (int i = 0; i < TUGS; i++) {
        ship->speed[i] += step_seconds * (force[i] + lever * (force[i] - force[!i])) / ship->mass;
        ship->gap[i] -= step_seconds * ship->speed[i];
    }
}

static void tugs_step(const e2c_frame *frame, const world *self) {
    const harbour *ship = frame->instance;
    move_ship(frame);
    *frame->rewards = -step_seconds / 60;
    for (int i = 0; i < TUGS; i++) {
        bool touches = ship->gap[i] <= 0;
        *frame->rewards -= fuel_price * powf(fabsf(ship->push[i]), 1.5f);
        *frame->terminated |= touches;
        frame->costs[i] = touches && (ship->speed[i] > gentle_speed || ship->gap[!i] > most_skew);
    }
    if (at_horizon(frame, self) && !*frame->terminated)
        *frame->rewards -= gap_price * (ship->gap[0] + ship->gap[1]);
}

static void tugs_observe(const e2c_frame *frame, const world *self) {
    const harbour *ship = frame->instance;
    float wind = ship->wind + (ship->gust[0] + ship->gust[1]) / 2 + draw_normal(frame, wind_noise);
    for (size_t i = 0; i < TUGS; i++) {
        float *own = frame->observations + i * INPUTS,
              *other = frame->observations + (1 - i) * INPUTS;
        own[GAP] = other[OTHER_GAP] = ship->gap[i] + draw_normal(frame, gap_noise);
        own[SPEED] = other[OTHER_SPEED] = ship->speed[i] + draw_normal(frame, speed_noise);
        own[PUSH] = ship->push[i];
        own[WIND] = wind;
        own[MASS] = ship->mass;
        own[TIME_LEFT] = step_seconds * (float)(self->horizon - 1 - ship->now.last_step);
    }
}

const world tugs_world = {.name = "tugs",
                          .agents = TUGS,
                          .inputs = INPUTS,
                          .controls = 1,
                          .low = {-250},
                          .high = {250},
                          .costs = {"fender"},
                          .agent_costs = {true},
                          .horizon = 150,
                          .terminates = true,
                          .state_size = sizeof(harbour),
                          .reset = tugs_reset,
                          .step = tugs_step,
                          .observe = tugs_observe};
