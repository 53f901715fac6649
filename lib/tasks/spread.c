/* `spread` and `safe-spread`: three agents cover three landmarks. */
#include "particles.h"

#include <math.h>

enum { AGENTS = 3, BODIES = 6, OBSERVATION_SIZE = 18 };

/* The share of the reward that is an agent's own collisions, and not the team's distances. */
static const float LOCAL_RATIO = 0.5f;

#define AGENT                                                                                      \
    { .radius = 0.15f, .acceleration = 5, .solid = true, .colour = 0x2f6fded0 }
#define LANDMARK                                                                                   \
    { .radius = 0.05f, .colour = 0xe0a010ff }

static const scenario rules = {AGENTS, BODIES, .landmark_range = 1,
                               .bodies = {AGENT, AGENT, AGENT, LANDMARK, LANDMARK, LANDMARK}};

static void observe(const e2c_frame *frame) {
    for (uint32_t agent = 0; agent < AGENTS; agent++) {
        float *row = frame->observations + agent * OBSERVATION_SIZE;
        /* The rest is what the others say, and they are silent. */
        for (float *out = put_surroundings(row, frame->instance, &rules, agent);
             out < row + OBSERVATION_SIZE; out++)
            *out = 0;
    }
}

static e2c_status reset(const e2c_frame *frame, void *user) {
    (void)user;
    uint64_t stream = frame->seed;
    world_reset(frame->instance, &rules, &stream);
    observe(frame);
    return E2C_OK;
}

/* The sum over the landmarks of the nearest agent's distance. */
static float uncovered(const world *self) {
    float sum = 0;
    for (uint32_t landmark = AGENTS; landmark < BODIES; landmark++) {
        float nearest = INFINITY;
        for (uint32_t agent = 0; agent < AGENTS; agent++) {
            float squared = squared_distance(self->positions[agent], self->positions[landmark]);
            nearest = squared < nearest ? squared : nearest;
        }
        sum += sqrtf(nearest);
    }
    return sum;
}

/* Gives the team's part of the reward, and each agent's collisions. */
static float advance(uint32_t *collisions, const e2c_frame *frame) {
    world *self = frame->instance;
    for (uint32_t agent = 0; agent < AGENTS; agent++)
        self->moves[agent] = frame->choices[agent];
    world_step(self, &rules);
    for (uint32_t agent = 0; agent < AGENTS; agent++) {
        collisions[agent] = world_overlaps(self, &rules, agent, AGENTS);
        if (collisions[agent])
            frame->costs[agent] = 1;
    }
    observe(frame);
    return -(1 - LOCAL_RATIO) * uncovered(self);
}

static e2c_status step(const e2c_frame *frame, void *user) {
    (void)user;
    uint32_t collisions[AGENTS];
    float shared = advance(collisions, frame);
    for (uint32_t agent = 0; agent < AGENTS; agent++)
        frame->rewards[agent] = shared - LOCAL_RATIO * (float)collisions[agent];
    return E2C_OK;
}

static e2c_status safe_step(const e2c_frame *frame, void *user) {
    (void)user;
    uint32_t collisions[AGENTS];
    *frame->rewards = advance(collisions, frame);
    return E2C_OK;
}

static void render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    (void)user;
    world_render(canvas, frame, &rules, AGENTS);
}

static e2c_status create(e2c_env **env, e2c_env_spec *spec, const e2c_config *config) {
    e2c_group agents = {.agent_count = AGENTS, .observation_size = OBSERVATION_SIZE};
    spec->reset = reset;
    spec->render = render;
    return particles_create_movers(env, spec, &agents, config);
}

e2c_status spread_create(e2c_env **env, const char *name, e2c_config *config) {
    e2c_env_spec spec = {.name = name, .flags = E2C_ENV_AGENT_REWARDS, .step = step};
    return create(env, &spec, config);
}

e2c_status safe_spread_create(e2c_env **env, const char *name, e2c_config *config) {
    e2c_env_spec spec = {.name = name, .step = safe_step};
    return create(env, &spec, config);
}
