/* Drones cross a hall of pillars in gusty air, each to its own goal. Units are metres and seconds.
 *
 * A drone commands its acceleration, which follows with a lag. It earns the share of its way that
 * it covers, and 1 more on arrival, so 2 at most. It leaves the episode when it arrives, or when it
 * crashes into a pillar, a wall, the floor, the ceiling or another drone. */
#include "suite/world.h"

#include <math.h>

enum { DRONES = 3, PILLARS = 6, RAYS = 12, AXES = 3 };
enum { INPUTS = 3 * AXES + 1 + RAYS + 2 * AXES }; /* See drones_observe. */
enum { GUST };

static const float hall[AXES] = {10, 10, 3};
static const float period = 0.1f, thrust = 4, drag = 1, lag = 0.2f;
static const float radius = 0.2f, pillar_radius = 0.4f, goal_radius = 0.4f, sensor_range = 3;

typedef struct drone {
    float position[AXES], velocity[AXES], acceleration[AXES], goal[AXES];
    float way, left; /* The distance to the goal: at first, and now. */
} drone;

typedef struct flight {
    episode now;
    drone drones[DRONES];
    float pillars[PILLARS][2];
} flight;

static float distance(const float *a, const float *b, int axes) {
    float sum = 0;
    for (int i = 0; i < axes; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrtf(sum);
}

/* Starts and goals lie in lanes along opposite walls, in an order that makes the paths cross. */
static void drones_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    flight *state = frame->instance;
    for (int i = 0; i < PILLARS; i++) {
        state->pillars[i][0] = draw_uniform(frame, 2.5f, 7.5f);
        state->pillars[i][1] = draw_uniform(frame, 0.5f, 9.5f);
    }
    int32_t shift = draw_below(frame, DRONES);
    for (int i = 0; i < DRONES; i++) {
        drone *own = &state->drones[i];
        own->position[0] = 1, own->goal[0] = 9;
        own->position[1] = (float)(3 * i) + draw_uniform(frame, 1, 3);
        own->goal[1] = (float)(3 * ((i + shift) % DRONES)) + draw_uniform(frame, 1, 3);
        own->position[2] = draw_uniform(frame, 1, 2);
        own->goal[2] = draw_uniform(frame, 1, 2);
        own->way = own->left = distance(own->position, own->goal, AXES);
    }
}

static void fly(drone *own, const float *command, const e2c_frame *frame, float gust) {
    for (int axis = 0; axis < AXES; axis++) {
        own->acceleration[axis] +=
            period / lag * (thrust * command[axis] - own->acceleration[axis]);
        float air = draw_uniform(frame, -gust, gust) - drag * own->velocity[axis];
        own->velocity[axis] += period * (own->acceleration[axis] + air);
        own->position[axis] += period * own->velocity[axis];
    }
}

static bool has_crashed(const e2c_frame *frame, int index) {
    const flight *state = frame->instance;
    const float *place = state->drones[index].position;
    bool crashed = false;
    for (int axis = 0; axis < AXES; axis++)
        crashed |= place[axis] < radius || place[axis] > hall[axis] - radius;
    for (int i = 0; i < PILLARS; i++)
        crashed |= distance(place, state->pillars[i], 2) < radius + pillar_radius;
    for (int i = 0; i < DRONES; i++)
        if (i != index && frame->active[i])
            crashed |= distance(place, state->drones[i].position, AXES) < 2 * radius;
    return crashed;
}

static void drones_step(const e2c_frame *frame, const world *self) {
    flight *state = frame->instance;
    for (int i = 0; i < DRONES; i++)
        if (frame->active[i])
            fly(&state->drones[i], frame->controls + AXES * i, frame,
                (float)self->knobs[GUST].value);
    for (int i = 0; i < DRONES; i++)
        frame->costs[i] = frame->active[i] && has_crashed(frame, i);
    *frame->terminated = 1;
    for (int i = 0; i < DRONES; i++) {
        drone *own = &state->drones[i];
        if (!frame->active[i])
            continue;
        float left = distance(own->position, own->goal, AXES);
        bool arrived = left < goal_radius && frame->costs[i] == 0;
        frame->rewards[i] = arrived ? 1 + own->left / own->way : (own->left - left) / own->way;
        own->left = left;
        frame->active[i] = !arrived && frame->costs[i] == 0;
        *frame->terminated &= !frame->active[i];
    }
}

/* Level rays, 30 degrees apart, that stop at pillars and walls. */
static void measure_ranges(float *ranges, const flight *state, const float *place) {
    static const float cosines[RAYS + 3] = {0, 0.5f,  0.8660254f,  1,  0.8660254f,  0.5f,
                                            0, -0.5f, -0.8660254f, -1, -0.8660254f, -0.5f,
                                            0, 0.5f,  0.8660254f};
    const float *east = cosines + 3, *north = cosines;
    for (int ray = 0; ray < RAYS; ray++) {
        float across = east[ray] > 0 ? hall[0] - place[0] : place[0];
        float along = north[ray] > 0 ? hall[1] - place[1] : place[1];
        float wall = clamp(across / (fabsf(east[ray]) + 1e-6f), 0, sensor_range);
        ranges[ray] = clamp(along / (fabsf(north[ray]) + 1e-6f), 0, wall);
    }
    for (int i = 0; i < PILLARS; i++) {
        float x = state->pillars[i][0] - place[0], y = state->pillars[i][1] - place[1];
        for (int ray = 0; ray < RAYS; ray++) {
            float ahead = x * east[ray] + y * north[ray], aside = x * north[ray] - y * east[ray];
            float chord = pillar_radius * pillar_radius - aside * aside;
            float hit = ahead - sqrtf(fabsf(chord));
            ranges[ray] = chord > 0 && ahead > 0 ? clamp(hit, 0, ranges[ray]) : ranges[ray];
        }
    }
}

static const drone *nearest_in_range(const e2c_frame *frame, int index) {
    const drone *drones = ((const flight *)frame->instance)->drones, *nearest = NULL;
    float least = sensor_range;
    for (int i = 0; i < DRONES; i++) {
        float gap = distance(drones[i].position, drones[index].position, AXES);
        if (i != index && frame->active[i] && gap < least)
            least = gap, nearest = &drones[i];
    }
    return nearest;
}

/* The goal, velocity, acceleration, height and ranges; then the nearest drone's relative position
 * and velocity. With none in range, it seems to hover far overhead. */
static void drones_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    const flight *state = frame->instance;
    for (int i = 0; i < DRONES; i++) {
        const drone *own = &state->drones[i], *other = nearest_in_range(frame, i);
        float *next = frame->observations + INPUTS * i;
        for (int axis = 0; axis < AXES; axis++) {
            *next++ = own->goal[axis] - own->position[axis];
            *next++ = own->velocity[axis];
            *next++ = own->acceleration[axis];
        }
        *next++ = own->position[2];
        measure_ranges(next, state, own->position);
        next += RAYS;
        for (int axis = 0; axis < AXES; axis++) {
            float absent = axis == 2 ? sensor_range : 0;
            *next++ = other ? other->position[axis] - own->position[axis] : absent;
            *next++ = other ? other->velocity[axis] - own->velocity[axis] : 0;
        }
    }
}

const world drones_world = {.name = "drones",
                            .agents = DRONES,
                            .inputs = INPUTS,
                            .controls = AXES,
                            .flags = E2C_ENV_AGENT_REWARDS,
                            .costs = {"crash"},
                            .agent_costs = {true},
                            .horizon = 100,
                            .state_size = sizeof(flight),
                            .knobs = {[GUST] = {"env.gust", 1, 0, 100}},
                            .reset = drones_reset,
                            .step = drones_step,
                            .observe = drones_observe};
