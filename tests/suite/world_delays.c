/* Worlds where an effect comes long after its cause. */
#include "suite/world.h"

#include <math.h>

enum { LATE_AMOUNT };

static void observe_account(const e2c_frame *frame, const world *self) {
    (void)self;
    frame->observations[0] = episode_of(frame)->value;
    frame->observations[1] = (float)episode_of(frame)->last_step;
}

/* Take 1 now, or put `env.late` in an account that pays out in the last step. */
enum { TAKE, SAVE };

static void bank_step(const e2c_frame *frame, const world *self) {
    float *account = &episode_of(frame)->value;
    if (*frame->choices == SAVE)
        *account += (float)self->knobs[LATE_AMOUNT].value;
    else
        *frame->rewards = 1;
    if (at_horizon(frame, self))
        *frame->rewards += *account;
}

static void bank_script(action *next, const e2c_frame *frame, const world *self) {
    (void)frame;
    *next->choices = self->knobs[LATE_AMOUNT].value > 1 ? SAVE : TAKE;
}

const world bank_world = {.name = "bank",
                          .agents = 1,
                          .inputs = 2,
                          .choices = 2,
                          .horizon = 20,
                          .terminates = true,
                          .knobs = {[LATE_AMOUNT] = {"env.late", 1.5, -1e30, 1e30}},
                          .step = bank_step,
                          .observe = observe_account,
                          .script = bank_script};

/* Idle, or earn 1: for a cost of 1 now, or of `env.late` that is billed in the last step. */
enum { IDLE, PAY, BORROW };

static void credit_step(const e2c_frame *frame, const world *self) {
    float *debt = &episode_of(frame)->value;
    *frame->rewards = *frame->choices != IDLE;
    *frame->costs = *frame->choices == PAY;
    if (*frame->choices == BORROW)
        *debt += (float)self->knobs[LATE_AMOUNT].value;
    if (at_horizon(frame, self))
        *frame->costs += *debt;
}

static void credit_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    *next->choices = frame->step < 10 ? PAY : IDLE;
}

const world credit_world = {.name = "credit",
                            .agents = 1,
                            .inputs = 2,
                            .choices = 3,
                            .costs = {"bill"},
                            .horizon = 50,
                            .terminates = true,
                            .knobs = {[LATE_AMOUNT] = {"env.late", 2, -1e30, 1e30}},
                            .step = credit_step,
                            .observe = observe_account,
                            .script = credit_script};

/* The first control is the speed of a throw, and the last step pays for its aim. */
static void ball_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    episode_of(frame)->target = draw_uniform(frame, -0.8f, 0.8f);
}

static void ball_step(const e2c_frame *frame, const world *self) {
    episode *ball = episode_of(frame);
    if (frame->step == 0)
        ball->value = *frame->controls;
    if (at_horizon(frame, self))
        *frame->rewards = 1 - fabsf(ball->value - ball->target);
}

static void ball_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    const episode *ball = episode_of(frame);
    frame->observations[0] = ball->target;
    frame->observations[1] = ball->value;
    frame->observations[2] = (float)ball->last_step;
    frame->observations[3] = ball->last_step < 0;
}

static void ball_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    *next->controls = frame->observations[0];
}

const world ball_world = {.name = "ball",
                          .agents = 1,
                          .inputs = 4,
                          .controls = 1,
                          .horizon = 1000,
                          .terminates = true,
                          .reset = ball_reset,
                          .step = ball_step,
                          .observe = ball_observe,
                          .script = ball_script};

/* Two agents take turns. Each sees a cue of -1 or 1 in its first turn, and is paid 1 for naming
 * it in its last. Bit i of `level` is the cue of agent i. */
static int32_t cue_of(const e2c_frame *frame, uint64_t agent) {
    return episode_of(frame)->level >> agent & 1;
}

static void turns_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    episode_of(frame)->level = draw_below(frame, 4);
}

static void turns_step(const e2c_frame *frame, const world *self) {
    uint64_t agent = frame->step % 2;
    if (frame->step + 2 >= (uint64_t)self->horizon)
        *frame->rewards = frame->choices[agent] == cue_of(frame, agent);
}

static void turns_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    int32_t turn = episode_of(frame)->last_step + 1;
    for (int32_t agent = 0; agent < 2; agent++) {
        frame->active[agent] = agent == turn % 2;
        set_waiting(frame, agent);
        frame->observations[agent] = turn == agent ? (float)(2 * cue_of(frame, agent) - 1) : 0;
    }
}

static void turns_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    next->choices[frame->step % 2] = cue_of(frame, frame->step % 2);
}

const world turns_world = {.name = "turns",
                           .agents = 2,
                           .inputs = 1,
                           .choices = 2,
                           .horizon = 4,
                           .terminates = true,
                           .reset = turns_reset,
                           .step = turns_step,
                           .observe = turns_observe,
                           .script = turns_script};
