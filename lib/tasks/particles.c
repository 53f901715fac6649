#include "particles.h"

#include <e2c/random.h>
#include <float.h>
#include <math.h>

enum { EPISODE_STEPS = 25 };

static const float CONTACT_FORCE = 100, CONTACT_MARGIN = 0.001f;

/* A contact is a softplus of the depth, in margins. This many margins deep, it equals the depth
 * to the last bit; this many apart, it changes a velocity by under 1e-15. */
static const float SOFT_MARGINS = 30;

vector move_direction(int32_t move) {
    static const vector directions[MOVE_COUNT] = {
        [MOVE_LEFT] = {-1, 0}, [MOVE_RIGHT] = {1, 0}, [MOVE_DOWN] = {0, -1}, [MOVE_UP] = {0, 1}};
    return directions[(uint32_t)move < MOVE_COUNT ? move : MOVE_NONE];
}

void world_reset(world *self, const scenario *rules, uint64_t *stream) {
    *self = (world){0};
    for (uint32_t i = 0; i < rules->body_count; i++) {
        float range = i < rules->mover_count ? 1 : rules->landmark_range;
        self->positions[i].x = e2c_random_uniform(stream, -range, range);
        self->positions[i].y = e2c_random_uniform(stream, -range, range);
    }
}

static void add_contact(vector *forces, const world *self, const scenario *rules, uint32_t a,
                        uint32_t b) {
    vector from = self->positions[b], to = self->positions[a];
    float touching = rules->bodies[a].radius + rules->bodies[b].radius;
    float range = touching + SOFT_MARGINS * CONTACT_MARGIN, squared = squared_distance(from, to);
    if (squared > range * range || squared == 0)
        return;
    float distance = sqrtf(squared), depth = touching - distance;
    if (depth < SOFT_MARGINS * CONTACT_MARGIN)
        depth = CONTACT_MARGIN * log1pf(expf(depth / CONTACT_MARGIN));
    float scale = CONTACT_FORCE * depth / distance;
    vector push = {(to.x - from.x) * scale, (to.y - from.y) * scale};
    forces[a] = (vector){forces[a].x + push.x, forces[a].y + push.y};
    forces[b] = (vector){forces[b].x - push.x, forces[b].y - push.y};
}

/* The position moves first, so a move shows in it only a step later. Every mass is 1. */
static void integrate(vector *position, vector *velocity, vector force, float top_speed) {
    position->x += velocity->x * TIME_STEP;
    position->y += velocity->y * TIME_STEP;
    vector next = {velocity->x * KEPT_VELOCITY + force.x * TIME_STEP,
                   velocity->y * KEPT_VELOCITY + force.y * TIME_STEP};
    /* The compiler may divide before it compares. FLT_MIN keeps that from trapping at rest. */
    float squared = next.x * next.x + next.y * next.y + FLT_MIN;
    float scale = top_speed > 0 && squared > top_speed * top_speed ? top_speed / sqrtf(squared) : 1;
    *velocity = (vector){next.x * scale, next.y * scale};
}

void world_step(world *self, const scenario *rules) {
    vector forces[MOST_BODIES] = {{0}};
    for (uint32_t a = 0; a < rules->mover_count; a++) {
        const body *own = &rules->bodies[a];
        vector direction = move_direction(self->moves[a]);
        forces[a].x += direction.x * own->acceleration;
        forces[a].y += direction.y * own->acceleration;
        for (uint32_t b = a + 1; own->solid && b < rules->body_count; b++)
            if (rules->bodies[b].solid)
                add_contact(forces, self, rules, a, b);
    }
    for (uint32_t i = 0; i < rules->mover_count; i++)
        integrate(&self->positions[i], &self->velocities[i], forces[i], rules->bodies[i].top_speed);
}

void world_render(e2c_canvas *canvas, const e2c_frame *frame, const scenario *rules,
                  uint32_t marked) {
    const vector *positions = ((const world *)frame->instance)->positions;
    e2c_canvas_box(canvas, -1, -1, 1, 1, 0x9aa0a618);
    for (uint32_t i = rules->body_count; i-- > 0;)
        e2c_canvas_circle(canvas, positions[i].x, positions[i].y, rules->bodies[i].radius,
                          rules->bodies[i].colour);
    for (uint32_t i = 0; i < marked; i++)
        if (frame->costs[i] > 0)
            e2c_canvas_mark(canvas, positions[i].x, positions[i].y, 1.3f * rules->bodies[i].radius);
}

e2c_status particles_create(e2c_env **env, e2c_env_spec *spec, const e2c_config *config) {
    spec->struct_size = sizeof *spec;
    spec->flags |= E2C_ENV_INDEPENDENT | E2C_ENV_PLAIN_DATA;
    spec->max_steps = EPISODE_STEPS;
    spec->instance_size = sizeof(world);
    return e2c_env_create(env, spec, config);
}

e2c_status particles_create_movers(e2c_env **env, e2c_env_spec *spec, e2c_group *movers,
                                   const e2c_config *config) {
    static const uint32_t moves = MOVE_COUNT;
    movers->struct_size = sizeof *movers;
    movers->choice_count = 1;
    movers->choice_sizes = &moves;
    e2c_cost collision = {sizeof collision, "collision", E2C_COST_PER_AGENT};
    e2c_team team = {sizeof team, movers, &collision, .group_count = 1, .cost_count = 1};
    e2c_env_spec whole = *spec;
    whole.team = &team;
    return particles_create(env, &whole, config);
}
