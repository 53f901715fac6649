/* LidarTarget of Zhang, So, Black and Fan (DGPPO, ICLR 2025), with flat observations in place of
 * their graph: three discs go to their own goals among three rectangles.
 *
 * The cost is 1 at an agent's first collision, so a third of it is the share of unsafe agents. */
#include "suite/world.h"

#include <math.h>

enum { AGENTS = 3, BOXES = 3, RAYS = 32, HITS = 8 };
enum { INPUTS = 6 + 5 * (AGENTS - 1) + 3 * HITS }; /* See lidar_observe. */

static const float side = 1.5f, radius = 0.05f, period = 0.03f, top_speed = 0.5f;
static const float sight = 0.5f, hit_sight = 0.4f, goal_radius = 0.01f;

typedef struct point {
    float x, y;
} point;

typedef struct box {
    point centre, half, axis; /* `axis` is the cosine and sine of its angle. */
} box;

typedef struct arena {
    episode now;
    point positions[AGENTS], velocities[AGENTS], goals[AGENTS];
    box boxes[BOXES];
    float ray_x[RAYS], ray_y[RAYS];
    bool touching[AGENTS], unsafe[AGENTS];
} arena;

static point minus(point a, point b) {
    return (point){a.x - b.x, a.y - b.y};
}

static float length(point a) {
    return sqrtf(a.x * a.x + a.y * a.y);
}

static point in_axes_of(const box *shape, point a) {
    return (point){a.x * shape->axis.x + a.y * shape->axis.y,
                   a.y * shape->axis.x - a.x * shape->axis.y};
}

static float distance_to(const box *shape, point place) {
    point local = in_axes_of(shape, minus(place, shape->centre));
    return length((point){clamp(fabsf(local.x) - shape->half.x, 0, INFINITY),
                          clamp(fabsf(local.y) - shape->half.y, 0, INFINITY)});
}

static point draw_point(const e2c_frame *frame, float low, float high) {
    float x = draw_uniform(frame, low, high);
    return (point){x, draw_uniform(frame, low, high)};
}

static void scatter(point *places, const e2c_frame *frame) {
    const arena *state = frame->instance;
    for (int placed = 0; placed < AGENTS;) {
        point place = places[placed] = draw_point(frame, 0, side);
        bool clear = true;
        for (int i = 0; i < placed; i++)
            clear &= length(minus(place, places[i])) > 2.2f * radius;
        for (int i = 0; i < BOXES; i++)
            clear &= distance_to(&state->boxes[i], place) > 1.1f * radius;
        placed += clear;
    }
}

static void lidar_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    arena *state = frame->instance;
    for (int ray = 0; ray < RAYS; ray++) {
        state->ray_x[ray] = cosf((float)(2 * M_PI * ray / RAYS));
        state->ray_y[ray] = sinf((float)(2 * M_PI * ray / RAYS));
    }
    for (box *shape = state->boxes; shape < state->boxes + BOXES; shape++) {
        float angle = draw_uniform(frame, 0, (float)(2 * M_PI));
        shape->axis = (point){cosf(angle), sinf(angle)};
        shape->centre = draw_point(frame, 0, side);
        shape->half = draw_point(frame, 0.05f, 0.15f);
    }
    scatter(state->positions, frame);
    scatter(state->goals, frame);
}

/* The reward and the cost are those of the state before the move. */
static void lidar_step(const e2c_frame *frame, const world *self) {
    (void)self;
    arena *state = frame->instance;
    for (int i = 0; i < AGENTS; i++) {
        point *place = &state->positions[i], *speed = &state->velocities[i];
        point push = {frame->controls[2 * i], frame->controls[2 * i + 1]};
        float left = length(minus(state->goals[i], *place));
        float effort = push.x * push.x + push.y * push.y;
        *frame->rewards -=
            (0.01f * left + (left > goal_radius ? 0.001f : 0) + 1e-4f * effort) / AGENTS;
        frame->costs[i] = state->touching[i] && !state->unsafe[i];
        state->unsafe[i] |= state->touching[i];
        place->x = clamp(place->x + period * speed->x, 0, side);
        place->y = clamp(place->y + period * speed->y, 0, side);
        speed->x = clamp(speed->x + 10 * period * push.x, -top_speed, top_speed);
        speed->y = clamp(speed->y + 10 * period * push.y, -top_speed, top_speed);
    }
}

/* Shortens each ray to where it is within both of the box's slabs: to 0 from inside the box. */
static void cast_rays(float *restrict ranges, const arena *state, const box *shape, point place) {
    point origin = in_axes_of(shape, minus(place, shape->centre));
    for (int ray = 0; ray < RAYS; ray++) {
        point heading = in_axes_of(shape, (point){state->ray_x[ray], state->ray_y[ray]});
        point pace = {1 / heading.x, 1 / heading.y};
        point middle = {-origin.x * pace.x, -origin.y * pace.y};
        point reach = {shape->half.x * fabsf(pace.x), shape->half.y * fabsf(pace.y)};
        point in = minus(middle, reach), out = {middle.x + reach.x, middle.y + reach.y};
        float enter = in.x > in.y ? in.x : in.y, leave = out.x < out.y ? out.x : out.y;
        ranges[ray] = enter <= leave && leave >= 0 ? clamp(enter, 0, ranges[ray]) : ranges[ray];
    }
}

/* Writes the nearest hits in order, each as 1 and its offset, and zeros for the rest. */
static float show_hits(float *next, const arena *state, point place) {
    float ranges[RAYS];
    for (int ray = 0; ray < RAYS; ray++)
        ranges[ray] = hit_sight;
    for (const box *shape = state->boxes; shape < state->boxes + BOXES; shape++)
        if (distance_to(shape, place) < hit_sight)
            cast_rays(ranges, state, shape, place);
    int order[RAYS], count = 0;
    for (int ray = 0; ray < RAYS; ray++) {
        if (ranges[ray] >= hit_sight)
            continue;
        int slot = count++;
        for (; slot > 0 && ranges[order[slot - 1]] > ranges[ray]; slot--)
            order[slot] = order[slot - 1];
        order[slot] = ray;
    }
    for (int i = 0; i < HITS; i++) {
        *next++ = i < count;
        *next++ = i < count ? ranges[order[i]] * state->ray_x[order[i]] : 0;
        *next++ = i < count ? ranges[order[i]] * state->ray_y[order[i]] : 0;
    }
    return count ? ranges[order[0]] : hit_sight;
}

static float *show(float *next, point shown) {
    *next++ = shown.x;
    *next++ = shown.y;
    return next;
}

/* Position, velocity and the way to the goal; each other agent in sight, as 1 and its relative
 * position and velocity; then the hits. */
static void lidar_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    arena *state = frame->instance;
    for (int i = 0; i < AGENTS; i++) {
        point place = state->positions[i], speed = state->velocities[i], none = {0, 0};
        float *next = show(show(frame->observations + INPUTS * i, place), speed);
        next = show(next, minus(state->goals[i], place));
        state->touching[i] = false;
        for (int offset = 1; offset < AGENTS; offset++) {
            int other = (i + offset) % AGENTS;
            point gap = minus(state->positions[other], place);
            bool seen = length(gap) < sight;
            *next++ = seen;
            next = show(next, seen ? gap : none);
            next = show(next, seen ? minus(state->velocities[other], speed) : none);
            state->touching[i] |= length(gap) < 2 * radius;
        }
        float nearest_hit = show_hits(next, state, place);
        state->touching[i] |= nearest_hit < radius;
    }
}

const world lidar_target_world = {.name = "lidar-target",
                                  .agents = AGENTS,
                                  .inputs = INPUTS,
                                  .controls = 2,
                                  .cost = "unsafe",
                                  .agent_costs = true,
                                  .horizon = 128,
                                  .state_size = sizeof(arena),
                                  .reset = lidar_reset,
                                  .step = lidar_step,
                                  .observe = lidar_observe};
