/* A small task with a teacher, which may be good, poor or faulty. */
#ifndef TRAIN_LESSON_H
#define TRAIN_LESSON_H

#include "support/toy.h"

#include <math.h>

enum { STEPS = 4, AGENTS = 3 };
enum { GOOD, POOR, NOT_FINITE, OUT_OF_BOUNDS, MASKED, SILENT };

static const uint32_t three[] = {3};
static const float low[] = {10}, high[] = {30};

/* Each agent sees a cue from -1 to 1, and earns up to 1 in a step for the action that suits it. The
 * first two have a choice, whose last alternative is masked in odd steps; the third has a control,
 * and sits out step 2. With `cost` set, the cue shows only at the start. */
static inline e2c_status play(const e2c_frame *frame, toy_state *state, const toy *self) {
    float *cues = state->memo;
    uint64_t next = resetting(frame) ? 0 : frame->step + 1;
    for (int i = 0; next > 0 && i < 2; i++)
        *frame->rewards += (float)(frame->choices[i] == (cues[i] > 0));
    if (next > 0 && frame->active[2])
        *frame->rewards += 1 - fabsf(*frame->controls - (20 + 8 * cues[2])) / 10;
    for (int i = 0; i < AGENTS; i++) {
        bool shown = next == 0 || self->cost == 0;
        cues[i] = shown ? e2c_random_uniform(&state->random, -1, 1) : cues[i];
        frame->observations[i] = shown ? 100 * cues[i] : 0;
    }
    frame->masks[2] = frame->masks[5] = next % 2 == 0;
    frame->active[2] = next != 2;
    frame->waiting[2] = 1;
    int kind = (int)self->reward[0];
    if (!frame->teach || kind == SILENT)
        return E2C_OK;
    for (int i = 0; i < 2; i++)
        frame->teacher_choices[i] = kind == MASKED ? 2 : (cues[i] > 0) != (kind == POOR);
    if (frame->active[2])
        *frame->teacher_controls = kind == NOT_FINITE      ? INFINITY
                                   : kind == OUT_OF_BOUNDS ? 31
                                                           : 20 + (kind == POOR ? -8 : 8) * cues[2];
    return E2C_OK;
}

static const double BEST_RETURN = AGENTS * STEPS - 1;

static inline toy lesson(int kind) {
    return (toy){.play = play,
                 .groups = {{.name = "choosers",
                             .agent_count = 2,
                             .observation_size = 1,
                             .choice_count = 1,
                             .choice_sizes = three},
                            {.name = "drivers",
                             .agent_count = 1,
                             .observation_size = 1,
                             .control_count = 1,
                             .control_low = low,
                             .control_high = high}},
                 .cost_count = 1,
                 .max_steps = STEPS,
                 .flags = E2C_ENV_MASKS | E2C_ENV_TEACHER,
                 .reward = {(float)kind}};
}

#define SMALL "threads=1 envs=8 rollout=16 episodes=100 critic.layers=dense16 "

#endif
