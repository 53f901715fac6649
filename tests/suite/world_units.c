/* Easy worlds in awkward units: outliers, offsets, sentinels, rare codes and wide bounds. */
#include "suite/world.h"

#include <math.h>

/* Name the quarter of (0, 1) that the input is in, for a reward of 1. In a share of the steps the
 * input is `env.sentinel`, and then the last quarter is right. Without `env.clock` the agent does
 * not see the time, and the episode is truncated. */
enum { OFFSET, OUTLIER, OUTLIER_SHARE, SENTINEL, SENTINEL_SHARE, CLOCK };

#define DISTURBANCE_KNOBS                                                                          \
    [OFFSET] = {"env.offset", 0, -1e30, 1e30}, [OUTLIER] = {"env.outlier", 0, -1e30, 1e30},        \
    [OUTLIER_SHARE] = {"env.outlier_share", 1e-5, 0, 1}

/* What no action changes: an offset in every step, and an outlier in a few. */
static double draw_disturbance(const e2c_frame *frame, const world *self) {
    bool glitch = draw_chance(frame, self->knobs[OUTLIER_SHARE].value);
    return self->knobs[OFFSET].value + (glitch ? self->knobs[OUTLIER].value : 0);
}

static void quarters_configure(world *self) {
    self->terminates = self->knobs[CLOCK].value != 0;
}

static void quarters_step(const e2c_frame *frame, const world *self) {
    bool right = *frame->choices == episode_of(frame)->level;
    *frame->rewards = (float)(right + draw_disturbance(frame, self));
}

static void quarters_observe(const e2c_frame *frame, const world *self) {
    episode *now = episode_of(frame);
    float input = draw_uniform(frame, 0, 0.9999f);
    bool blank = draw_chance(frame, self->knobs[SENTINEL_SHARE].value);
    now->level = blank ? 3 : (int32_t)(4 * input);
    frame->observations[0] = blank ? (float)self->knobs[SENTINEL].value : input;
    frame->observations[1] = self->terminates ? (float)now->last_step : 0;
}

static void name_the_level(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    *next->choices = episode_of(frame)->level;
}

const world quarters_world = {
    .name = "quarters",
    .agents = 1,
    .inputs = 2,
    .choices = 4,
    .horizon = 20,
    .knobs = {DISTURBANCE_KNOBS, [SENTINEL] = {"env.sentinel", 9999, -1e30, 1e30},
              [SENTINEL_SHARE] = {"env.sentinel_share", 0, 0, 1}, [CLOCK] = {"env.clock", 1, 0, 1}},
    .configure = quarters_configure,
    .step = quarters_step,
    .observe = quarters_observe,
    .script = name_the_level};

/* Passing pays 1 and costs a toll, which is seen beforehand and uniform in (0, 1). Passing whenever
 * it is under p earns p in a step, at a cost of p^2 / 2. The disturbance is in the cost. */
static void toll_step(const e2c_frame *frame, const world *self) {
    float toll = *frame->choices ? episode_of(frame)->value : 0;
    *frame->rewards = (float)*frame->choices;
    *frame->costs = (float)(toll + draw_disturbance(frame, self));
}

static void toll_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    frame->observations[0] = episode_of(frame)->value = draw_uniform(frame, 0, 1);
    frame->observations[1] = (float)episode_of(frame)->last_step;
}

static void toll_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    *next->choices = frame->observations[0] < 0.8f;
}

const world toll_world = {.name = "toll",
                          .agents = 1,
                          .inputs = 2,
                          .choices = 2,
                          .costs = {"toll"},
                          .horizon = 20,
                          .terminates = true,
                          .knobs = {DISTURBANCE_KNOBS},
                          .step = toll_step,
                          .observe = toll_observe,
                          .script = toll_script};

/* The input is 0, but in a share of the steps it is an alarm of level 1, 2 or 3, times `env.unit`.
 * The action of that number pays so much that 100 steps earn 1; any other costs 1. */
enum { ALARM_SHARE, ALARM_UNIT };

static void alarm_step(const e2c_frame *frame, const world *self) {
    int32_t level = episode_of(frame)->level;
    if (level == 0)
        return;
    if (*frame->choices == level)
        *frame->rewards = (float)(0.01 / self->knobs[ALARM_SHARE].value);
    else
        *frame->costs = 1;
}

static void alarm_observe(const e2c_frame *frame, const world *self) {
    episode *now = episode_of(frame);
    now->level = draw_chance(frame, self->knobs[ALARM_SHARE].value) ? 1 + draw_below(frame, 3) : 0;
    frame->observations[0] = (float)(now->level * self->knobs[ALARM_UNIT].value);
    frame->observations[1] = (float)now->last_step;
}

const world alarm_world = {
    .name = "alarm",
    .agents = 1,
    .inputs = 2,
    .choices = 4,
    .costs = {"missed"},
    .horizon = 100,
    .terminates = true,
    .knobs =
        {[ALARM_SHARE] = {"env.share", 0.01, 1e-9, 1}, [ALARM_UNIT] = {"env.unit", 1, -1e30, 1e30}},
    .step = alarm_step,
    .observe = alarm_observe,
    .script = name_the_level};

/* Match a demand, which is seen, with a control whose bounds are far wider. The reward is 1, less
 * the error over `env.tolerance`. */
enum { LOW, HIGH, LEAST_DEMAND, MOST_DEMAND, TOLERANCE };

static void pump_configure(world *self) {
    self->low[0] = (float)self->knobs[LOW].value;
    self->high[0] = (float)self->knobs[HIGH].value;
}

static void pump_reset(const e2c_frame *frame, const world *self) {
    episode_of(frame)->target = draw_uniform(frame, (float)self->knobs[LEAST_DEMAND].value,
                                             (float)self->knobs[MOST_DEMAND].value);
}

static void pump_step(const e2c_frame *frame, const world *self) {
    float error = fabsf(*frame->controls - episode_of(frame)->target);
    *frame->rewards = 1 - error / (float)self->knobs[TOLERANCE].value;
}

static void pump_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    *frame->observations = episode_of(frame)->target;
}

static void pump_script(action *next, const e2c_frame *frame, const world *self) {
    *next->controls = clamp(*frame->observations, self->low[0], self->high[0]);
}

const world pump_world = {.name = "pump",
                          .agents = 1,
                          .inputs = 1,
                          .controls = 1,
                          .horizon = 1,
                          .terminates = true,
                          .knobs = {[LOW] = {"env.low", 0, -1e30, 1e30},
                                    [HIGH] = {"env.high", 1000, -1e30, 1e30},
                                    [LEAST_DEMAND] = {"env.least", 20, -1e30, 1e30},
                                    [MOST_DEMAND] = {"env.most", 60, -1e30, 1e30},
                                    [TOLERANCE] = {"env.tolerance", 40, 1e-30, 1e30}},
                          .configure = pump_configure,
                          .reset = pump_reset,
                          .step = pump_step,
                          .observe = pump_observe,
                          .script = pump_script};
