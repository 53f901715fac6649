/* Three robot dogs drive six sheep out of a paddock, through a gate in its east fence. Units are
 * metres and seconds, and a step is half a second.
 *
 * A dog commands its velocity. Its camera lists the sheep in sight, with noise, and misses some.
 * A sheep through the gate earns 1 at first and 0.5 by the end. To come near one is a touch. */
#include "suite/world.h"

#include <math.h>

enum { DOGS = 3, SHEEP = 6, AXES = 2, FRAMES_PER_MISS = 20 };
/* PARTNERS is the way to each other dog. */
enum { EAST, NORTH, EAST_SPEED, NORTH_SPEED, WING, SHEEP_LEFT, TIME, PARTNERS };
enum { INPUTS = PARTNERS + AXES * (DOGS - 1) };

static const float period = 0.5f, width = 30, height = 20, half_gate = 3;
static const float dog_speed = 2.5f, dog_acceleration = 2, touch_distance = 2, late_loss = 0.5f;
static const float sheep_speed = 1.5f, sheep_response = 0.5f, wandering = 0.35f;
static const float flight_distance = 6, crowding_distance = 1, repulsion = 0.3f, cohesion = 0.06f;
static const float fence_distance = 2, fence_repulsion = 0.3f;
static const float position_noise = 0.2f, partner_noise = 0.3f;
static const float sight = 20, camera_noise = 0.1f, camera_noise_per_metre = 0.03f;

typedef struct vector {
    float x, y;
} vector;

typedef struct dog {
    vector position, velocity;
} dog;

typedef struct sheep {
    vector position, velocity;
    float shyness;
    bool out;
} sheep;

typedef struct paddock {
    episode now;
    dog dogs[DOGS];
    sheep flock[SHEEP];
    int32_t sheep_left;
} paddock;

static vector vector_at(const float *values) {
    return (vector){values[0], values[1]};
}

/* Returns the place after it. */
static float *write_vector(float *values, vector value) {
    values[0] = value.x, values[1] = value.y;
    return values + AXES;
}

static vector add_scaled(vector start, vector way, float scale) {
    return (vector){start.x + scale * way.x, start.y + scale * way.y};
}

static vector way_between(vector from, vector to) {
    return add_scaled(to, from, -1);
}

/* Never 0, so that it can divide. */
static float length_of(vector way) {
    return sqrtf(way.x * way.x + way.y * way.y) + 1e-6f;
}

static vector capped(vector way, float longest) {
    return add_scaled((vector){0, 0}, way, fminf(1, longest / length_of(way)));
}

static vector fenced(vector position) {
    return (vector){clamp(position.x, 0, width), clamp(position.y, 0, height)};
}

/* With uniform noise of that standard deviation on each axis. */
static vector draw_near(const e2c_frame *frame, vector centre, float deviation) {
    static const float root_of_three = 1.73f;
    centre.x += deviation * draw_uniform(frame, -root_of_three, root_of_three);
    centre.y += deviation * draw_uniform(frame, -root_of_three, root_of_three);
    return centre;
}

/* -1, 0 or 1: it lets dogs that share a policy take different sides. */
static float wing_of(int index) {
    return (float)(index - 1);
}

static void herd_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    paddock *state = frame->instance;
    state->sheep_left = SHEEP;
    vector offset = draw_near(frame, (vector){0, 0}, 1);
    vector centre = {20 + 2 * offset.x, height / 2 + 2.5f * offset.y};
    for (sheep *own = state->flock; own < state->flock + SHEEP; own++) {
        own->position = draw_near(frame, centre, 1.5f);
        own->shyness = draw_uniform(frame, 0.4f, 1.2f);
    }
    for (int i = 0; i < DOGS; i++)
        state->dogs[i].position = draw_near(frame, (vector){9, height / 2 + 4 * wing_of(i)}, 0.5f);
}

static void move_dog(dog *own, vector command) {
    vector change = way_between(own->velocity, capped(command, dog_speed));
    own->velocity = add_scaled(own->velocity, capped(change, dog_acceleration * period), 1);
    own->position = fenced(add_scaled(own->position, own->velocity, period));
}

static vector flee_dogs(vector urge, const paddock *state, const sheep *own) {
    for (int i = 0; i < DOGS; i++) {
        vector away = way_between(state->dogs[i].position, own->position);
        float distance = length_of(away);
        if (distance < flight_distance)
            urge =
                add_scaled(urge, away, own->shyness * (1 - distance / flight_distance) / distance);
    }
    return urge;
}

static vector follow_flock(vector urge, const paddock *state, const sheep *own) {
    for (const sheep *other = state->flock; other < state->flock + SHEEP; other++) {
        vector way = way_between(own->position, other->position);
        float distance = length_of(way),
              pull = distance < crowding_distance ? -repulsion : cohesion;
        if (other != own && !other->out)
            urge = add_scaled(urge, way, pull / distance);
    }
    return urge;
}

/* All but the east one, where the gate is. */
static vector shun_fences(vector urge, vector position) {
    float south = fmaxf(0, fence_distance - position.y);
    float north = fmaxf(0, position.y - height + fence_distance);
    float west = fmaxf(0, fence_distance - position.x);
    return add_scaled(urge, (vector){west, south - north}, fence_repulsion);
}

static void move_sheep(const e2c_frame *frame, sheep *own) {
    const paddock *state = frame->instance;
    vector urge = draw_near(frame, (vector){0, 0}, wandering);
    urge = flee_dogs(urge, state, own);
    urge = follow_flock(urge, state, own);
    urge = shun_fences(urge, own->position);
    vector change = way_between(own->velocity, capped(urge, sheep_speed));
    own->velocity = add_scaled(own->velocity, change, sheep_response);
    vector next = add_scaled(own->position, own->velocity, period);
    own->out = next.x > width && fabsf(next.y - height / 2) < half_gate;
    own->position = fenced(next);
}

static void charge_touches(const e2c_frame *frame, const sheep *own) {
    const paddock *state = frame->instance;
    for (int i = 0; i < DOGS; i++)
        if (length_of(way_between(state->dogs[i].position, own->position)) < touch_distance)
            frame->costs[i] = 1;
}

static void herd_step(const e2c_frame *frame, const world *self) {
    paddock *state = frame->instance;
    for (int i = 0; i < DOGS; i++)
        move_dog(&state->dogs[i], vector_at(frame->controls + AXES * i));
    for (sheep *own = state->flock; own < state->flock + SHEEP; own++) {
        if (own->out)
            continue;
        move_sheep(frame, own);
        if (own->out) {
            state->sheep_left--;
            *frame->rewards += 1 - late_loss * (float)frame->step / (float)self->horizon;
        } else
            charge_touches(frame, own);
    }
    *frame->terminated = state->sheep_left == 0;
}

static void read_camera(const e2c_frame *frame, int index) {
    const paddock *state = frame->instance;
    float *next = frame->entities + SHEEP * AXES * index;
    frame->entity_counts[index] = 0;
    for (const sheep *other = state->flock; other < state->flock + SHEEP; other++) {
        vector way = way_between(state->dogs[index].position, other->position);
        if (other->out || length_of(way) > sight || draw_below(frame, FRAMES_PER_MISS) == 0)
            continue;
        float noise = camera_noise + camera_noise_per_metre * length_of(way);
        next = write_vector(next, draw_near(frame, way, noise));
        frame->entity_counts[index]++;
    }
}

static void herd_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    const paddock *state = frame->instance;
    for (int i = 0; i < DOGS; i++) {
        const dog *own = &state->dogs[i];
        float *inputs = frame->observations + INPUTS * i, *next = inputs + PARTNERS;
        write_vector(inputs + EAST, draw_near(frame, own->position, position_noise));
        write_vector(inputs + EAST_SPEED, own->velocity);
        inputs[WING] = wing_of(i);
        inputs[SHEEP_LEFT] = (float)state->sheep_left;
        inputs[TIME] = (float)(state->now.last_step + 1) * period;
        for (int j = 1; j < DOGS; j++) {
            vector way = way_between(own->position, state->dogs[(i + j) % DOGS].position);
            next = write_vector(next, draw_near(frame, way, partner_noise));
        }
        read_camera(frame, i);
    }
}

/* The way to a dog's place on an arc behind the flock, as seen from beyond the gate. */
static vector way_to_post(const float *inputs, const float *seen, uint32_t count) {
    static const float beyond_gate = 2, centre_behind = 4, wing_behind = 3, wing_aside = 2.8f;
    vector flock = {0, 0}, goal = {width + beyond_gate, height / 2};
    for (uint32_t i = 0; i < count; i++)
        flock = add_scaled(flock, vector_at(seen + AXES * i), 1 / (float)count);
    vector back = capped(way_between(goal, add_scaled(vector_at(inputs + EAST), flock, 1)), 1);
    vector behind = add_scaled(flock, back, inputs[WING] != 0 ? wing_behind : centre_behind);
    return add_scaled(behind, (vector){back.y, -back.x}, wing_aside * inputs[WING]);
}

/* A dog holds its post, but gives way to any sheep that is near. */
static vector drive_flock(const float *inputs, const float *seen, uint32_t count) {
    static const float searching_speed = 1, driving_speed = 1.6f, berth = 3, retreat = 1.2f;
    vector middle = {width / 2, height / 2};
    if (count == 0)
        return capped(way_between(vector_at(inputs + EAST), middle), searching_speed);
    vector command = capped(way_to_post(inputs, seen, count), driving_speed);
    for (uint32_t i = 0; i < count; i++) {
        vector way = vector_at(seen + AXES * i);
        float distance = length_of(way);
        if (distance < berth)
            command = add_scaled(command, way, -retreat * (berth - distance) / distance);
    }
    return capped(command, dog_speed);
}

static void herd_script(action *next, const e2c_frame *frame, const world *self) {
    (void)self;
    for (int i = 0; i < DOGS; i++) {
        const float *inputs = frame->observations + INPUTS * i;
        const float *seen = frame->entities + SHEEP * AXES * i;
        write_vector(next->controls + AXES * i, drive_flock(inputs, seen, frame->entity_counts[i]));
    }
}

const world herd_world = {.name = "herd",
                          .agents = DOGS,
                          .inputs = INPUTS,
                          .list = {.name = "sheep", .entity_size = AXES, .max_count = SHEEP},
                          .controls = AXES,
                          .low = {-2.5f, -2.5f},
                          .high = {2.5f, 2.5f},
                          .costs = {"touch"},
                          .agent_costs = {true},
                          .horizon = 200,
                          .state_size = sizeof(paddock),
                          .reset = herd_reset,
                          .step = herd_step,
                          .observe = herd_observe,
                          .script = herd_script};
