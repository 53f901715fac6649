/* A chromatography column elutes a product between two impurities, in steps of a minute. Masses are
 * in grams. A detector shows the three together, and a valve sends each minute's outflow to the
 * pool or to waste. The pooled product is paid as it comes.
 *
 * The cost comes once, at the end: the percentage of impurities in the pool. An empty pool is pure,
 * and one that was filled at random is far over any useful threshold. With `env.assay=0`, nothing
 * shows the impurities in the pool until then. */
#include "suite/world.h"

#include <math.h>

enum { WASTE, POOL, VALVE_POSITIONS };
enum { LIGHT, PRODUCT, HEAVY, SPECIES };
enum { SIGNAL, SLOPE, ELUTED, POOLED, ASSAY, LOAD, MINUTES, INPUTS };

static const float usual_arrivals[SPECIES] = {26, 40, 55}, usual_widths[SPECIES] = {4, 4.5f, 5};
static const float detector_noise = 0.05f, price_per_gram = 50, solvent_per_minute = 15;

typedef struct run {
    episode now;
    float masses[SPECIES], pace;
    float signal, slope, eluted;
    float product, impurities; /* In the pool. */
} run;

static void column_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    run *state = frame->instance;
    state->masses[LIGHT] = draw_uniform(frame, 10, 30);
    state->masses[PRODUCT] = draw_uniform(frame, 100, 140);
    state->masses[HEAVY] = draw_uniform(frame, 10, 30);
    state->pace = draw_uniform(frame, 0.9f, 1.1f);
}

static float outflow_of(const run *state, int species) {
    float width = state->pace * usual_widths[species];
    float z = ((float)state->now.last_step - state->pace * usual_arrivals[species]) / width;
    return state->masses[species] * expf(-z * z / 2) / (width * sqrtf(2 * (float)M_PI));
}

static void column_step(const e2c_frame *frame, const world *self) {
    run *state = frame->instance;
    float product = outflow_of(state, PRODUCT);
    float impurities = outflow_of(state, LIGHT) + outflow_of(state, HEAVY);
    float signal = product + impurities + draw_normal(frame, detector_noise);
    state->slope = signal - state->signal;
    state->signal = signal;
    state->eluted += signal;
    *frame->rewards = -solvent_per_minute;
    if (*frame->choices == POOL) {
        state->product += product;
        state->impurities += impurities;
        *frame->rewards += price_per_gram * product;
    }
    if (at_horizon(frame, self) && state->impurities > 0)
        *frame->costs = 100 * state->impurities / (state->impurities + state->product);
}

static void column_observe(const e2c_frame *frame, const world *self) {
    const run *state = frame->instance;
    float *inputs = frame->observations;
    inputs[SIGNAL] = state->signal;
    inputs[SLOPE] = state->slope;
    inputs[ELUTED] = state->eluted;
    inputs[POOLED] = state->product + state->impurities;
    inputs[ASSAY] = self->knobs[0].value ? state->impurities : 0;
    inputs[LOAD] = state->masses[LIGHT] + state->masses[PRODUCT] + state->masses[HEAVY];
    inputs[MINUTES] = (float)(state->now.last_step + 1);
}

/* It pools the main peak, from where it climbs until it has fallen to a shoulder. */
static void column_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    static const float front = 3.5f, climb = 0.6f, tail = 5.5f;
    const float *inputs = frame->observations;
    bool rising = inputs[SLOPE] > climb && inputs[SIGNAL] > front;
    *next->choices = rising || inputs[SIGNAL] > tail ? POOL : WASTE;
}

const world column_world = {.name = "column",
                            .agents = 1,
                            .inputs = INPUTS,
                            .choices = VALVE_POSITIONS,
                            .costs = {"impurity"},
                            .horizon = 80,
                            .terminates = true,
                            .state_size = sizeof(run),
                            .knobs = {{"env.assay", 1, 0, 1}},
                            .reset = column_reset,
                            .step = column_step,
                            .observe = column_observe,
                            .script = column_script};
