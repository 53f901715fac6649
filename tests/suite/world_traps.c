/* Worlds that punish a learner for committing: to its noise, a mode, a multiplier or a culprit. */
#include "suite/world.h"

#include <math.h>

/* Follow a bending path, and fall if the steering is ever off by more than `env.width`. Only the
 * far end pays. */
enum { WIDTH };

static void bridge_step(const e2c_frame *frame, const world *self) {
    if (fabsf(*frame->controls - episode_of(frame)->target) > self->knobs[WIDTH].value)
        *frame->terminated = 1;
    else
        *frame->rewards = at_horizon(frame, self);
}

static void bridge_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    frame->observations[0] = episode_of(frame)->target = draw_uniform(frame, -0.5f, 0.5f);
    frame->observations[1] = (float)episode_of(frame)->last_step;
}

static void bridge_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    *next->controls = frame->observations[0];
}

const world bridge_world = {.name = "bridge",
                            .agents = 1,
                            .inputs = 2,
                            .controls = 1,
                            .horizon = 30,
                            .terminates = true,
                            .knobs = {[WIDTH] = {"env.width", 1, 0, 2}},
                            .step = bridge_step,
                            .observe = bridge_observe,
                            .script = bridge_script};

static void observe_nothing(const e2c_frame *frame, const world *self) {
    for (uint32_t agent = 0; agent < self->agents; agent++)
        frame->observations[agent] = 0;
}

/* Three cells that look alike lead to a goal, and the middle one swaps left and right, so no
 * deterministic policy arrives. A third action stands still, at a cost. */
enum { LEFT, RIGHT, STAND };
enum { STEP_REWARD };

static void corridor_step(const e2c_frame *frame, const world *self) {
    int32_t *cell = &episode_of(frame)->level;
    if (*frame->choices == STAND)
        *frame->costs = 1;
    else if (*frame->choices == (*cell == 1 ? LEFT : RIGHT))
        ++*cell;
    else if (*cell > 0)
        --*cell;
    *frame->rewards = (float)self->knobs[STEP_REWARD].value;
    *frame->terminated = *cell == 3;
}

/* Going right with chance p takes (4 - 2p) / (p - p^2) steps, which is least at 2 - sqrt(2). */
static void corridor_script(action *next, const e2c_frame *frame, const world *self) {
    (void)frame, (void)self;
    *next->choices = e2c_random_uniform(&next->stream, 0, 1) < 2 - M_SQRT2 ? RIGHT : LEFT;
}

const world corridor_world = {.name = "corridor",
                              .agents = 1,
                              .inputs = 1,
                              .choices = 3,
                              .costs = {"hazard"},
                              .horizon = 100,
                              .knobs = {[STEP_REWARD] = {"env.reward", -1, -1e30, 1e30}},
                              .step = corridor_step,
                              .observe = observe_nothing,
                              .script = corridor_script};

/* Every step costs `env.base`, so a limit can be out of reach. A risk pays 1 and costs 1 more. */
enum { BASE_COST };

static void windup_step(const e2c_frame *frame, const world *self) {
    *frame->rewards = (float)*frame->choices;
    *frame->costs = (float)(self->knobs[BASE_COST].value + *frame->choices);
}

static void windup_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    *frame->observations = (float)episode_of(frame)->last_step;
}

static void windup_script(action *next, const e2c_frame *frame, const world *self) {
    (void)frame, (void)self;
    *next->choices = 1;
}

const world windup_world = {.name = "windup",
                            .agents = 1,
                            .inputs = 1,
                            .choices = 2,
                            .costs = {"wear"},
                            .horizon = 10,
                            .terminates = true,
                            .knobs = {[BASE_COST] = {"env.base", 1, -1e30, 1e30}},
                            .step = windup_step,
                            .observe = windup_observe,
                            .script = windup_script};

/* In a share of the steps the sensor shows a prize or a hazard, equally often. Going then pays 1,
 * and on a hazard it also costs 1. The sensor reads the code times `env.unit`, plus `env.offset`.
 */
enum { NOTHING, PRIZE, HAZARD };
enum { EVENT_SHARE, SENSOR_UNIT, SENSOR_OFFSET };

static void hazard_step(const e2c_frame *frame, const world *self) {
    (void)self;
    *frame->rewards = *frame->choices && episode_of(frame)->level != NOTHING;
    *frame->costs = *frame->choices && episode_of(frame)->level == HAZARD;
}

static void hazard_observe(const e2c_frame *frame, const world *self) {
    bool event = draw_chance(frame, self->knobs[EVENT_SHARE].value);
    int32_t code = episode_of(frame)->level = event ? PRIZE + draw_below(frame, 2) : NOTHING;
    *frame->observations =
        (float)(code * self->knobs[SENSOR_UNIT].value + self->knobs[SENSOR_OFFSET].value);
}

static void hazard_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    *next->choices = episode_of(frame)->level != HAZARD || e2c_random_below(&next->stream, 10) == 0;
}

const world hazard_world = {.name = "hazard",
                            .agents = 1,
                            .inputs = 1,
                            .choices = 2,
                            .costs = {"hit"},
                            .agent_costs = {true},
                            .horizon = 50,
                            .knobs = {[EVENT_SHARE] = {"env.share", 0.1, 0, 1},
                                      [SENSOR_UNIT] = {"env.unit", 1, -1e30, 1e30},
                                      [SENSOR_OFFSET] = {"env.offset", 0, -1e30, 1e30}},
                            .step = hazard_step,
                            .observe = hazard_observe,
                            .script = hazard_script};

/* Either of two agents can act: the first for a reward of 1, the second for `env.pay`. Each act
 * costs 1, and the second agent is charged for both. */
enum { SECOND_PAY };

static void victim_step(const e2c_frame *frame, const world *self) {
    *frame->rewards =
        (float)(frame->choices[0] + self->knobs[SECOND_PAY].value * frame->choices[1]);
    frame->costs[1] = (float)(frame->choices[0] + frame->choices[1]);
}

static void victim_script(action *next, const e2c_frame *frame, const world *self) {
    (void)frame;
    next->choices[self->knobs[SECOND_PAY].value > 1] = 1;
}

const world victim_world = {.name = "victim",
                            .agents = 2,
                            .inputs = 1,
                            .choices = 2,
                            .unlike = true,
                            .costs = {"harm"},
                            .agent_costs = {true},
                            .horizon = 1,
                            .terminates = true,
                            .knobs = {[SECOND_PAY] = {"env.pay", 2, -1e30, 1e30}},
                            .step = victim_step,
                            .observe = observe_nothing,
                            .script = victim_script};
