/* Six buses run a loop of twelve stops for two hours, in steps of 20 seconds. Left alone they
 * bunch, since a late bus finds more passengers and falls further behind.
 *
 * A driver acts only when boarding is done, and either leaves or holds the bus. The reward is minus
 * the passenger-minutes waited at stops. The costs are the passenger-minutes held on each bus, and
 * the most minutes for which any stop has now gone unserved. */
#include "suite/world.h"

#include <math.h>

enum { BUSES = 6, STOPS = 12 };
enum { LEAVE, SHORT_HOLD, MIDDLE_HOLD, LONG_HOLD, CHOICES };
enum { STOPS_AHEAD, STOPS_BEHIND, LOAD, DEMAND, NEXT_DEMAND, MINUTES, INPUTS };
enum { HELD, GAP };

static const float period = 20, minute = 60, boarding_time = 3.5f; /* In seconds. */
static const float hold_times[CHOICES] = {0, 20, 40, 80};
static const float link_time = 110, link_time_spread = 0.22f; /* Log-normal. */
static const float capacity = 80, staying_share = 0.7f;
/* Passengers a minute. */
static const float demands[STOPS] = {2.6f, 1.2f, 1.6f, 0.8f, 2.2f, 1.4f,
                                     3.0f, 1.0f, 1.4f, 2.0f, 0.8f, 1.2f};

typedef enum bus_phase { DRIVING, BOARDING, READY, HOLDING } bus_phase;

typedef struct bus {
    bus_phase phase;
    int32_t stop;          /* Where it is, or has last been. */
    float progress, speed; /* In links between stops, and links a second. */
    float load, hold_left;
} bus;

typedef struct route {
    episode now;
    bus buses[BUSES];
    float queues[STOPS], gaps[STOPS];
    float rush; /* Multiplies every demand. */
} route;

static void depart(const e2c_frame *frame, bus *own) {
    own->phase = DRIVING;
    own->speed = 1 / (link_time * expf(draw_normal(frame, link_time_spread)));
}

/* A bus has just left every second stop, so those have the shorter gaps. */
static void buses_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    route *state = frame->instance;
    state->rush = draw_uniform(frame, 1.1f, 1.6f);
    for (int i = 0; i < BUSES; i++) {
        bus *own = &state->buses[i];
        own->stop = 2 * i;
        own->load = draw_uniform(frame, 20, 40);
        own->progress = draw_uniform(frame, 0, 0.9f);
        depart(frame, own);
    }
    for (int i = 0; i < STOPS; i++) {
        state->gaps[i] = i % 2 ? 3 : 1;
        state->queues[i] = state->gaps[i] * demands[i] * state->rush;
    }
}

static void drive_on(bus *own) {
    own->progress += own->speed * period;
    if (own->progress < 1)
        return;
    own->progress = 0;
    own->stop = (own->stop + 1) % STOPS;
    own->load *= staying_share;
    own->phase = BOARDING;
}

static void board(route *state, bus *own) {
    float *queue = &state->queues[own->stop];
    float boarders = fminf(fminf(*queue, period / boarding_time), capacity - own->load);
    *queue -= boarders;
    own->load += boarders;
    state->gaps[own->stop] = 0;
}

static void run_bus(const e2c_frame *frame, int index) {
    route *state = frame->instance;
    bus *own = &state->buses[index];
    if (own->phase == READY) {
        own->hold_left = hold_times[frame->choices[index]];
        own->phase = HOLDING;
    }
    if (own->phase == HOLDING && own->hold_left <= 0)
        depart(frame, own);
    if (own->phase == DRIVING) {
        drive_on(own);
        return;
    }
    board(state, own);
    if (own->phase == HOLDING) {
        own->hold_left -= period;
        frame->costs[index] = own->load * period / minute;
    } else if (state->queues[own->stop] < 1 || own->load > capacity - 1)
        own->phase = READY;
}

static void buses_step(const e2c_frame *frame, const world *self) {
    (void)self;
    route *state = frame->instance;
    for (int i = 0; i < STOPS; i++) {
        state->queues[i] += demands[i] * state->rush * period / minute * draw_uniform(frame, 0, 2);
        state->gaps[i] += period / minute;
    }
    for (int i = 0; i < BUSES; i++)
        run_bus(frame, i);
    float *longest_gap = frame->costs + BUSES;
    for (int i = 0; i < STOPS; i++) {
        *frame->rewards -= state->queues[i] * period / minute;
        *longest_gap = fmaxf(*longest_gap, state->gaps[i]);
    }
}

/* Of two buses at one stop, the later in the array counts as just ahead, so that they can part. */
static float stops_between(const bus *own, const bus *other) {
    float lead = (float)other->stop + other->progress - (float)own->stop - own->progress;
    return lead < 0 || (lead == 0 && other < own) ? lead + STOPS : lead;
}

static void measure_headways(float *inputs, const route *state, const bus *own) {
    inputs[STOPS_AHEAD] = inputs[STOPS_BEHIND] = STOPS;
    for (const bus *other = state->buses; other < state->buses + BUSES; other++) {
        if (other == own)
            continue;
        float lead = stops_between(own, other);
        inputs[STOPS_AHEAD] = fminf(inputs[STOPS_AHEAD], lead);
        inputs[STOPS_BEHIND] = fminf(inputs[STOPS_BEHIND], STOPS - lead);
    }
}

static void buses_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    const route *state = frame->instance;
    for (int i = 0; i < BUSES; i++) {
        const bus *own = &state->buses[i];
        float *inputs = frame->observations + INPUTS * i;
        measure_headways(inputs, state, own);
        inputs[LOAD] = own->load;
        inputs[DEMAND] = demands[own->stop];
        inputs[NEXT_DEMAND] = demands[(own->stop + 1) % STOPS];
        inputs[MINUTES] = (float)(state->now.last_step + 1) * period / minute;
        frame->active[i] = own->phase == READY;
        set_waiting(frame, i);
    }
}

/* The nearer a bus is to the one ahead than to the one behind, the longer it holds. */
static void buses_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    static const float tolerance = 0.35f, early = 0.4f, very_early = 1; /* In stops. */
    for (int i = 0; i < BUSES; i++) {
        const float *inputs = frame->observations + INPUTS * i;
        float lead = inputs[STOPS_BEHIND] - inputs[STOPS_AHEAD] - tolerance;
        next->choices[i] = lead > very_early ? LONG_HOLD
                           : lead > early    ? MIDDLE_HOLD
                           : lead > 0        ? SHORT_HOLD
                                             : LEAVE;
    }
}

const world buses_world = {.name = "buses",
                           .agents = BUSES,
                           .inputs = INPUTS,
                           .choices = CHOICES,
                           .costs = {[HELD] = "held", [GAP] = "gap"},
                           .agent_costs = {[HELD] = true},
                           .horizon = 360,
                           .state_size = sizeof(route),
                           .reset = buses_reset,
                           .step = buses_step,
                           .observe = buses_observe,
                           .script = buses_script};
