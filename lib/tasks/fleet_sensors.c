/* What a robot of `fleet` observes: its goal, its motion, its lidar and its neighbours. */
#include "fleet_world.h"

#include <math.h>

static const float CLOSENESS_FLOOR = 0.3f;

/* The sum of three uniform numbers, which is close to normal. They come from one step of Knuth's
 * linear congruential generator, as e2c_random_normal would take longer than all the rest. */
static float sensor_error(mission *state) {
    state->noise_stream = state->noise_stream * 6364136223846793005u + 1442695040888963407u;
    uint64_t bits = state->noise_stream ^ state->noise_stream >> 29;
    int32_t sum = (uint16_t)(bits >> 16) + (uint16_t)(bits >> 32) + (uint16_t)(bits >> 48);
    return state->noise * ((float)sum * (2.0f / UINT16_MAX) - 3);
}

/* Turns a vector from the world's frame to a robot's. */
static void to_own_frame(float *ahead, float *left, const robot *own, float x, float y) {
    *ahead = x * own->heading_cos + y * own->heading_sin;
    *left = y * own->heading_cos - x * own->heading_sin;
}

/* Along a ray, on one axis. The small term spares a division by zero. */
static float range_to_wall(float position, float direction, float side) {
    return (direction > 0 ? side - position : position) / (fabsf(direction) + 1e-9f);
}

/* The loops over rays have no branches and are not unrolled, so that they become vector code. */
static void cast_rays(float *restrict ranges, const world *self, int32_t index) {
    const robot *own = &self->state->robots[index];
    const fleet_rays *mounted = &self->chosen->rays;
    float x = self->bodies.discs[index].x, y = self->bodies.discs[index].y;
    float side = self->chosen->side;
    fleet_rays rays;
#pragma GCC unroll 1
    for (int ray = 0; ray < FLEET_RAYS; ray++) {
        rays.x[ray] = mounted->x[ray] * own->heading_cos - mounted->y[ray] * own->heading_sin;
        rays.y[ray] = mounted->y[ray] * own->heading_cos + mounted->x[ray] * own->heading_sin;
        float wall =
            least(range_to_wall(x, rays.x[ray], side), range_to_wall(y, rays.y[ray], side));
        ranges[ray] = least(wall, SENSOR_RANGE);
    }
    grid_search search =
        grid_near(self->obstacles, x, y, SENSOR_RANGE + self->obstacles.shape->largest_radius);
    for (const disc *obstacle; (obstacle = grid_next(&search));) {
        float dx = obstacle->x - x, dy = obstacle->y - y, reach = SENSOR_RANGE + obstacle->radius;
        if (squared_length(dx, dy) > reach * reach)
            continue;
        float squared_tangent = squared_length(dx, dy) - obstacle->radius * obstacle->radius;
#pragma GCC unroll 1
        for (int ray = 0; ray < FLEET_RAYS; ray++) {
            float along = dx * rays.x[ray] + dy * rays.y[ray];
            float depth = along * along - squared_tangent;
            float entry = along - sqrtf(fabsf(depth));
            ranges[ray] = least(((depth > 0) & (along > 0)) ? entry : SENSOR_RANGE, ranges[ray]);
        }
    }
}

/* Lists the nearest other robots in range, the nearest first, and gives their number. */
static int find_neighbours(int32_t *nearest, const world *self, int32_t index) {
    const disc *body = &self->bodies.discs[index];
    float distances[FLEET_NEIGHBOURS], farthest = SENSOR_RANGE * SENSOR_RANGE; /* Squared. */
    int count = 0;
    grid_search search = grid_near(self->bodies, body->x, body->y, SENSOR_RANGE);
    for (const disc *other; (other = grid_next(&search));) {
        float distance = squared_length(other->x - body->x, other->y - body->y);
        if (distance > farthest || other == body)
            continue;
        count += count < FLEET_NEIGHBOURS;
        int place = count - 1;
        for (; place > 0 && distances[place - 1] > distance; place--) {
            distances[place] = distances[place - 1];
            nearest[place] = nearest[place - 1];
        }
        distances[place] = distance;
        nearest[place] = (int32_t)(other - self->bodies.discs);
        if (count == FLEET_NEIGHBOURS)
            farthest = distances[count - 1];
    }
    return count;
}

static fleet_neighbour sense_neighbour(const world *self, int32_t index, int32_t neighbour) {
    const robot *own = &self->state->robots[index], *other = &self->state->robots[neighbour];
    const disc *from = &self->bodies.discs[index], *to = &self->bodies.discs[neighbour];
    fleet_neighbour seen;
    to_own_frame(&seen.x, &seen.y, own, to->x - from->x, to->y - from->y);
    to_own_frame(&seen.velocity_x, &seen.velocity_y, own, other->motion.speed * other->heading_cos,
                 other->motion.speed * other->heading_sin);
    if (self->state->noise > 0) {
        seen.x += sensor_error(self->state);
        seen.y += sensor_error(self->state);
        seen.velocity_x += sensor_error(self->state);
        seen.velocity_y += sensor_error(self->state);
    }
    seen.closeness = 1 / greatest(sqrtf(squared_length(seen.x, seen.y)), CLOSENESS_FLOOR);
    return seen;
}

void fleet_sense(fleet_observation *seen, const world *self, int32_t index) {
    const robot *own = &self->state->robots[index];
    const disc *body = &self->bodies.discs[index], *goal = &self->goals.discs[index];
    to_own_frame(&seen->goal_cos, &seen->goal_sin, own, goal->x - body->x, goal->y - body->y);
    seen->goal_distance = own->goal_distance;
    seen->goal_cos /= seen->goal_distance;
    seen->goal_sin /= seen->goal_distance;
    seen->motion = own->motion;
    seen->last_command = own->commands[0];

    cast_rays(seen->ranges, self, index);
    if (self->state->noise > 0)
        for (int ray = 0; ray < FLEET_RAYS; ray++)
            seen->ranges[ray] += sensor_error(self->state);

    int32_t nearest[FLEET_NEIGHBOURS];
    int count = find_neighbours(nearest, self, index);
    memset(seen->neighbours, 0, sizeof seen->neighbours);
    for (int i = 0; i < count; i++)
        seen->neighbours[i] = sense_neighbour(self, index, nearest[i]);
}
