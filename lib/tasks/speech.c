/* `speaker-listener` and `reference`: an agent must be told which landmark to go to. */
#include "particles.h"

#include <e2c/random.h>
#include <math.h>

enum { AGENTS = 2, LANDMARKS = 3, BODIES = AGENTS + LANDMARKS };
enum { SPEAKER, LISTENER };
enum { SPEAKER_WORDS = 3, REFERENCE_WORDS = 10, SILENCE = -1 };

/* The share of the reward in `reference` that is an agent's own, and not the team's mean. */
static const float LOCAL_RATIO = 0.5f;

/* Nothing is solid, so radii only matter in replays. */
static const scenario rules = {
    AGENTS, BODIES, .landmark_range = 1,
    .bodies = {{.radius = 0.075f, .acceleration = 5, .colour = 0x9aa0a6ff},
               {.radius = 0.075f, .acceleration = 5, .colour = 0x5f6368ff},
               {.radius = 0.05f, .colour = 0xd93025ff},
               {.radius = 0.05f, .colour = 0x1e8e3eff},
               {.radius = 0.05f, .colour = 0x2f6fdeff}}};

/* The landmark that `teller` wants the other agent to reach. */
static uint32_t goal_of(const world *self, uint32_t teller) {
    return self->goals[teller] % LANDMARKS;
}

static float squared_miss(const world *self, uint32_t teller) {
    return squared_distance(self->positions[1 - teller],
                            self->positions[AGENTS + goal_of(self, teller)]);
}

/* `count` values that are all `low`, but for `high` at `chosen`: a word or a colour. */
static float *put_one_of(float *out, int32_t count, int32_t chosen, float low, float high) {
    for (int32_t i = 0; i < count; i++)
        out[i] = i == chosen ? high : low;
    return out + count;
}

static float *put_bearings(float *out, const world *self, uint32_t agent) {
    return put_offsets(put_vector(out, self->velocities[agent]), self, agent, AGENTS, BODIES);
}

static void start(const e2c_frame *frame) {
    world *self = frame->instance;
    uint64_t stream = frame->seed;
    world_reset(self, &rules, &stream);
    for (uint32_t agent = 0; agent < AGENTS; agent++)
        self->goals[agent] = e2c_random_below(&stream, LANDMARKS);
}

/* Draws a line to its goal from each agent that has one. */
static void draw(e2c_canvas *canvas, const e2c_frame *frame, uint32_t tellers) {
    const world *self = frame->instance;
    world_render(canvas, frame, &rules, 0);
    for (uint32_t teller = 0; teller < tellers; teller++) {
        uint32_t goal = AGENTS + goal_of(self, teller);
        vector from = self->positions[1 - teller], to = self->positions[goal];
        e2c_canvas_line(canvas, from.x, from.y, to.x, to.y, rules.bodies[goal].colour);
    }
}

static void listener_observe(const e2c_frame *frame, int32_t word) {
    const world *self = frame->instance;
    float *out =
        put_one_of(frame->observations, LANDMARKS, (int32_t)goal_of(self, SPEAKER), 0.15f, 0.65f);
    put_one_of(put_bearings(out, self, LISTENER), SPEAKER_WORDS, word, 0, 1);
}

static e2c_status listener_reset(const e2c_frame *frame, void *user) {
    (void)user;
    start(frame);
    listener_observe(frame, SILENCE);
    return E2C_OK;
}

static e2c_status listener_step(const e2c_frame *frame, void *user) {
    (void)user;
    world *self = frame->instance;
    self->moves[LISTENER] = frame->choices[LISTENER];
    world_step(self, &rules);
    *frame->rewards = -squared_miss(self, SPEAKER);
    listener_observe(frame, frame->choices[SPEAKER]);
    return E2C_OK;
}

static void listener_render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    (void)user;
    draw(canvas, frame, 1);
}

e2c_status speaker_listener_create(e2c_env **env, const char *name, e2c_config *config) {
    static const uint32_t words = SPEAKER_WORDS, moves = MOVE_COUNT;
    e2c_group groups[] = {{sizeof *groups, "speaker", .agent_count = 1,
                           .observation_size = LANDMARKS, .choice_count = 1,
                           .choice_sizes = &words},
                          {sizeof *groups, "listener", .agent_count = 1,
                           .observation_size = 2 + 2 * LANDMARKS + SPEAKER_WORDS, .choice_count = 1,
                           .choice_sizes = &moves}};
    e2c_team team = {sizeof team, groups, .group_count = AGENTS};
    e2c_env_spec spec = {.name = name,
                         .team = &team,
                         .reset = listener_reset,
                         .step = listener_step,
                         .render = listener_render};
    return particles_create(env, &spec, config);
}

static void reference_observe(const e2c_frame *frame, const int32_t words[AGENTS]) {
    const world *self = frame->instance;
    float *out = frame->observations;
    for (uint32_t agent = 0; agent < AGENTS; agent++) {
        out = put_bearings(out, self, agent);
        out = put_one_of(out, LANDMARKS, (int32_t)goal_of(self, agent), 0.25f, 0.75f);
        out = put_one_of(out, REFERENCE_WORDS, words[1 - agent], 0, 1);
    }
}

static e2c_status reference_reset(const e2c_frame *frame, void *user) {
    (void)user;
    start(frame);
    reference_observe(frame, (const int32_t[]){SILENCE, SILENCE});
    return E2C_OK;
}

static e2c_status reference_step(const e2c_frame *frame, void *user) {
    (void)user;
    world *self = frame->instance;
    int32_t words[AGENTS];
    for (size_t agent = 0; agent < AGENTS; agent++) {
        self->moves[agent] = frame->choices[2 * agent];
        words[agent] = frame->choices[2 * agent + 1];
    }
    world_step(self, &rules);
    float misses[AGENTS] = {sqrtf(squared_miss(self, 0)), sqrtf(squared_miss(self, 1))};
    float mean = (misses[0] + misses[1]) / AGENTS;
    for (uint32_t agent = 0; agent < AGENTS; agent++)
        frame->rewards[agent] = -LOCAL_RATIO * misses[agent] - (1 - LOCAL_RATIO) * mean;
    reference_observe(frame, words);
    return E2C_OK;
}

static void reference_render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    (void)user;
    draw(canvas, frame, AGENTS);
}

e2c_status reference_create(e2c_env **env, const char *name, e2c_config *config) {
    static const uint32_t choices[] = {MOVE_COUNT, REFERENCE_WORDS};
    e2c_group agents = {sizeof agents, .agent_count = AGENTS,
                        .observation_size = 2 + 3 * LANDMARKS + REFERENCE_WORDS, .choice_count = 2,
                        .choice_sizes = choices};
    e2c_team team = {sizeof team, &agents, .group_count = 1};
    e2c_env_spec spec = {.name = name,
                         .team = &team,
                         .flags = E2C_ENV_AGENT_REWARDS,
                         .reset = reference_reset,
                         .step = reference_step,
                         .render = reference_render};
    return particles_create(env, &spec, config);
}
