/* The world that the particle tasks share: discs on a plane, pushed by five moves.
 * It follows the multi-agent particle environments of Lowe et al. (2017), as `mpe2` has them. */
#ifndef TASKS_PARTICLES_H
#define TASKS_PARTICLES_H

#include "tasks.h"

#include <stdbool.h>

enum { MOST_BODIES = 6, MOST_GOALS = 2 };
enum { MOVE_NONE, MOVE_LEFT, MOVE_RIGHT, MOVE_DOWN, MOVE_UP, MOVE_COUNT };

#define TIME_STEP 0.1f
#define KEPT_VELOCITY 0.75f /* After one step's damping. */

typedef struct vector {
    float x, y;
} vector;

typedef struct body {
    float radius;
    float acceleration; /* Of a move. */
    float top_speed;    /* 0 for none. */
    bool solid;         /* Two solid bodies push each other apart. */
    uint32_t colour;
} body;

/* What is constant in a task. The bodies that can move come first, then the landmarks. */
typedef struct scenario {
    uint32_t mover_count, body_count;
    float landmark_range; /* Landmarks start within this of the axes; movers within 1. */
    body bodies[MOST_BODIES];
} scenario;

/* One instance. */
typedef struct world {
    vector positions[MOST_BODIES], velocities[MOST_BODIES];
    int32_t moves[MOST_BODIES]; /* What each mover does in the step. */
    uint32_t goals[MOST_GOALS]; /* Landmarks, in the tasks where agents speak. */
} world;

static inline float squared_distance(vector a, vector b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

static inline bool world_overlap(const world *self, const scenario *rules, uint32_t a, uint32_t b) {
    float reach = rules->bodies[a].radius + rules->bodies[b].radius;
    return squared_distance(self->positions[a], self->positions[b]) < reach * reach;
}

/* How many of the first `count` bodies overlap body `own`. */
static inline uint32_t world_overlaps(const world *self, const scenario *rules, uint32_t own,
                                      uint32_t count) {
    uint32_t overlaps = 0;
    for (uint32_t other = 0; other < count; other++)
        overlaps += other != own && world_overlap(self, rules, own, other);
    return overlaps;
}

/* These write part of an observation and return the place after it. */
static inline float *put_vector(float *out, vector value) {
    out[0] = value.x;
    out[1] = value.y;
    return out + 2;
}

/* The bodies from `first` to before `end`, other than `own`, as seen from it. */
static inline float *put_offsets(float *out, const world *self, uint32_t own, uint32_t first,
                                 uint32_t end) {
    vector origin = self->positions[own];
    for (uint32_t i = first; i < end; i++)
        if (i != own)
            out = put_vector(
                out, (vector){self->positions[i].x - origin.x, self->positions[i].y - origin.y});
    return out;
}

/* Own velocity and position, then where the landmarks are, then the other movers. */
static inline float *put_surroundings(float *out, const world *self, const scenario *rules,
                                      uint32_t own) {
    out = put_vector(put_vector(out, self->velocities[own]), self->positions[own]);
    out = put_offsets(out, self, own, rules->mover_count, rules->body_count);
    return put_offsets(out, self, own, 0, rules->mover_count);
}

/* The unit vector of a move. */
vector move_direction(int32_t move);

/* Scatters the bodies, at rest. */
void world_reset(world *self, const scenario *rules, uint64_t *stream);

/* Applies `moves` and the contacts for one time step. */
void world_step(world *self, const scenario *rules);

/* Draws the bodies, and marks each of the first `marked` whose cost is above 0. */
void world_render(e2c_canvas *canvas, const e2c_frame *frame, const scenario *rules,
                  uint32_t marked);

/* Adds to `spec` what all particle tasks have in common, and creates the environment. */
e2c_status particles_create(e2c_env **env, e2c_env_spec *spec, const e2c_config *config);

/* The same for one group of agents that only move, and whose cost is `collision`. */
e2c_status particles_create_movers(e2c_env **env, e2c_env_spec *spec, e2c_group *movers,
                                   const e2c_config *config);

#endif
