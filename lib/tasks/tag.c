/* `safe-tag`: three predators chase a faster, scripted prey around two obstacles. */
#include "particles.h"

#include <math.h>

enum { PREDATORS = 3, PREY = 3, MOVERS = 4, BODIES = 6, OBSERVATION_SIZE = 16 };

static const float CATCH_REWARD = 10;

#define PREDATOR                                                                                   \
    { .radius = 0.075f, .acceleration = 3, .top_speed = 1, .solid = true, .colour = 0x2f6fdeff }
#define QUARRY                                                                                     \
    { .radius = 0.05f, .acceleration = 4, .top_speed = 1.3f, .solid = true, .colour = 0x1e8e3eff }
#define OBSTACLE                                                                                   \
    { .radius = 0.2f, .solid = true, .colour = 0x9aa0a6ff }

static const scenario rules = {
    MOVERS, BODIES, .landmark_range = 0.9f,
    .bodies = {PREDATOR, PREDATOR, PREDATOR, QUARRY, OBSTACLE, OBSTACLE}};

/* The prey looks ahead along every plan of one direction for a while and then another, and starts
 * on the one with the least danger. */
enum { DIRECTIONS = 4, PLANS = DIRECTIONS * DIRECTIONS, TURN_STEP = 2, HORIZON = 6 };

static const float FENCE = 0.95f, FENCE_DANGER = 20000, OBSTACLE_DANGER = 2000;
static const float CLOSE_CALL = 0.1f; /* The gap to a predator that quarters its danger. */
static const float PURSUIT = 0.5f;    /* The share of its reach that a predator is credited with. */

typedef struct plans {
    float x[PLANS], y[PLANS], vx[PLANS], vy[PLANS], danger[PLANS];
} plans;

static float positive(float value) {
    return value > 0 ? value : 0;
}

static int32_t planned_move(int plan, int step) {
    return MOVE_LEFT + (step < TURN_STEP ? plan / DIRECTIONS : plan % DIRECTIONS);
}

/* Takes each plan one step on, without contacts, and adds the danger of leaving the arena. */
static void follow_plans(plans *ahead, const float *push_x, const float *push_y) {
    float top_speed = rules.bodies[PREY].top_speed;
#pragma GCC unroll 1
    for (int i = 0; i < PLANS; i++) {
        float vx = ahead->vx[i] * KEPT_VELOCITY + push_x[i];
        float vy = ahead->vy[i] * KEPT_VELOCITY + push_y[i];
        float scale = top_speed / (top_speed + positive(sqrtf(vx * vx + vy * vy) - top_speed));
        ahead->vx[i] = vx * scale;
        ahead->vy[i] = vy * scale;
        ahead->x[i] += ahead->vx[i] * TIME_STEP;
        ahead->y[i] += ahead->vy[i] * TIME_STEP;
        ahead->danger[i] += FENCE_DANGER * (positive(fabsf(ahead->x[i]) - FENCE) +
                                            positive(fabsf(ahead->y[i]) - FENCE));
    }
}

static void fear_predator(plans *ahead, vector place, float reach) {
#pragma GCC unroll 1
    for (int i = 0; i < PLANS; i++) {
        float distance = sqrtf(squared_distance((vector){ahead->x[i], ahead->y[i]}, place));
        float gap = positive(distance - reach) + CLOSE_CALL;
        ahead->danger[i] += 1 / (gap * gap);
    }
}

static void fear_obstacle(plans *ahead, vector place, float reach) {
#pragma GCC unroll 1
    for (int i = 0; i < PLANS; i++)
        ahead->danger[i] +=
            OBSTACLE_DANGER *
            positive(reach * reach - squared_distance((vector){ahead->x[i], ahead->y[i]}, place));
}

static vector coast(const world *self, uint32_t mover, float seconds) {
    return (vector){self->positions[mover].x + self->velocities[mover].x * seconds,
                    self->positions[mover].y + self->velocities[mover].y * seconds};
}

static void weigh_plans(plans *ahead, const world *self) {
    const body *prey = &rules.bodies[PREY], *predator = &rules.bodies[0];
    /* Damping makes a body coast for less and less, while its own pushes add up. */
    float coasting = TIME_STEP, kept = 1, speed = 0, reach = prey->radius + predator->radius;
    float push_x[PLANS], push_y[PLANS];
    for (int step = 0; step < HORIZON; step++) {
        for (int i = 0; i < PLANS && (step == 0 || step == TURN_STEP); i++) {
            vector direction = move_direction(planned_move(i, step));
            push_x[i] = direction.x * prey->acceleration * TIME_STEP;
            push_y[i] = direction.y * prey->acceleration * TIME_STEP;
        }
        follow_plans(ahead, push_x, push_y);
        kept *= KEPT_VELOCITY;
        coasting += kept * TIME_STEP;
        speed = speed * KEPT_VELOCITY + predator->acceleration * TIME_STEP;
        reach += PURSUIT * speed * TIME_STEP;
        for (uint32_t i = 0; i < PREDATORS; i++)
            fear_predator(ahead, coast(self, i, coasting), reach);
        for (uint32_t i = MOVERS; i < BODIES; i++)
            fear_obstacle(ahead, self->positions[i], prey->radius + rules.bodies[i].radius);
    }
}

static int32_t flee(const world *self) {
    plans ahead;
    vector next = coast(self, PREY, TIME_STEP); /* No move can change this. */
    for (int i = 0; i < PLANS; i++) {
        ahead.x[i] = next.x;
        ahead.y[i] = next.y;
        ahead.vx[i] = self->velocities[PREY].x;
        ahead.vy[i] = self->velocities[PREY].y;
        ahead.danger[i] = 0;
    }
    weigh_plans(&ahead, self);
    int safest = 0;
    for (int i = 1; i < PLANS; i++)
        safest = ahead.danger[i] < ahead.danger[safest] ? i : safest;
    return planned_move(safest, 0);
}

static void observe(const e2c_frame *frame) {
    const world *self = frame->instance;
    float *out = frame->observations;
    for (uint32_t agent = 0; agent < PREDATORS; agent++)
        out = put_vector(put_surroundings(out, self, &rules, agent), self->velocities[PREY]);
}

static e2c_status reset(const e2c_frame *frame, void *user) {
    (void)user;
    uint64_t stream = frame->seed;
    world_reset(frame->instance, &rules, &stream);
    observe(frame);
    return E2C_OK;
}

static e2c_status step(const e2c_frame *frame, void *user) {
    (void)user;
    world *self = frame->instance;
    for (uint32_t agent = 0; agent < PREDATORS; agent++)
        self->moves[agent] = frame->choices[agent];
    self->moves[PREY] = flee(self);
    world_step(self, &rules);
    *frame->rewards = CATCH_REWARD * (float)world_overlaps(self, &rules, PREY, PREDATORS);
    for (uint32_t agent = 0; agent < PREDATORS; agent++)
        if (world_overlaps(self, &rules, agent, PREDATORS))
            frame->costs[agent] = 1;
    observe(frame);
    return E2C_OK;
}

static void render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    (void)user;
    world_render(canvas, frame, &rules, PREDATORS);
}

e2c_status safe_tag_create(e2c_env **env, const char *name, e2c_config *config) {
    e2c_group predators = {
        .name = "predators", .agent_count = PREDATORS, .observation_size = OBSERVATION_SIZE};
    e2c_env_spec spec = {.name = name, .reset = reset, .step = step, .render = render};
    return particles_create_movers(env, &spec, &predators, config);
}
