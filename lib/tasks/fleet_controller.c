/* The baseline of `fleet`: head for the best gap, no faster than still allows a stop. */
#include "fleet.h"

#include <float.h>
#include <math.h>

enum { HEADINGS = 32, FORECASTS = 3, MOST_HAZARDS = FLEET_RAYS + FORECASTS * FLEET_NEIGHBOURS };

/* Of the angle between two candidate headings, a turn over HEADINGS. */
static const float HEADING_STEP_COS = 0.98078528f, HEADING_STEP_SIN = 0.19509032f;

static const float HAZARD_RANGE = 2.2f, LOOKAHEAD = 1.5f, FORECAST_SECONDS = 0.3f;

/* Steering keeps the wider berth, so that the chosen heading does not set off the brakes. */
static const float BRAKING_MARGIN = 0.1f, STEERING_MARGIN = 0.16f;

/* A heading's score, where pointing at the goal is worth 1. Keeping right lets two robots pass. */
static const float FREE_PATH_WEIGHT = 3, KEEP_RIGHT_WEIGHT = 0.1f, KEEP_COURSE_WEIGHT = 0.45f;

static const float TURN_GAIN = 2.5f, TURN_DAMPING = 0.2f;
static const float ARRIVAL_SPEED = 0.2f, APPROACH_GAIN = 1.3f, DECELERATION = 0.8f;

typedef struct direction {
    float x, y;
} direction;

/* Discs that the robot's centre must stay out of. */
typedef struct hazards {
    float x[MOST_HAZARDS], y[MOST_HAZARDS], radius[MOST_HAZARDS];
    int count;
} hazards;

static void add_hazard(hazards *self, float x, float y, float radius) {
    self->x[self->count] = x;
    self->y[self->count] = y;
    self->radius[self->count++] = radius;
}

/* The near lidar hits, and each neighbour where it is now and where it soon will be. */
static void find_hazards(hazards *self, const fleet_observation *seen, const fleet_rays *rays) {
    self->count = 0;
    for (int ray = 0; ray < FLEET_RAYS; ray++) {
        float range = seen->ranges[ray];
        if (range < HAZARD_RANGE)
            add_hazard(self, range * rays->x[ray], range * rays->y[ray], ROBOT_RADIUS);
    }
    for (int i = 0; i < FLEET_NEIGHBOURS; i++) {
        const fleet_neighbour *other = &seen->neighbours[i];
        for (int ahead = 0; other->closeness > 0 && ahead < FORECASTS; ahead++)
            add_hazard(self, other->x + other->velocity_x * FORECAST_SECONDS * ahead,
                       other->y + other->velocity_y * FORECAST_SECONDS * ahead, 2 * ROBOT_RADIUS);
    }
}

/* How far the robot can drive along `heading` before it is within `margin` of hazard `index`. */
static float path_to(const hazards *self, int index, direction heading, float margin) {
    float along = self->x[index] * heading.x + self->y[index] * heading.y;
    float across = self->x[index] * heading.y - self->y[index] * heading.x;
    float radius = self->radius[index] + margin, depth = radius * radius - across * across;
    float entry = greatest(along - sqrtf(fabsf(depth)), 0);
    return ((depth > 0) & (along > 0)) ? entry : SENSOR_RANGE;
}

static direction next_heading(direction from) {
    return (direction){from.x * HEADING_STEP_COS - from.y * HEADING_STEP_SIN,
                       from.y * HEADING_STEP_COS + from.x * HEADING_STEP_SIN};
}

static direction best_heading(const hazards *around, const fleet_observation *seen) {
    float lookahead = least(seen->goal_distance, LOOKAHEAD);
    float x[HEADINGS], y[HEADINGS], free_paths[HEADINGS];
    direction heading = {seen->goal_cos, seen->goal_sin};
    for (int i = 0; i < HEADINGS; i++, heading = next_heading(heading)) {
        x[i] = heading.x;
        y[i] = heading.y;
        free_paths[i] = lookahead;
    }
    for (int hazard = 0; hazard < around->count; hazard++)
        for (int i = 0; i < HEADINGS; i++)
            free_paths[i] = least(
                free_paths[i], path_to(around, hazard, (direction){x[i], y[i]}, STEERING_MARGIN));

    int best = 0;
    float best_score = -FLT_MAX;
    direction from_goal = {1, 0};
    for (int i = 0; i < HEADINGS; i++, from_goal = next_heading(from_goal)) {
        float score = FREE_PATH_WEIGHT * free_paths[i] / lookahead + from_goal.x -
                      KEEP_RIGHT_WEIGHT * from_goal.y + KEEP_COURSE_WEIGHT * x[i];
        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    return (direction){x[best], y[best]};
}

static float stoppable_speed(const hazards *around) {
    float path = SENSOR_RANGE;
    for (int hazard = 0; hazard < around->count; hazard++)
        path = least(path, path_to(around, hazard, (direction){1, 0}, BRAKING_MARGIN));
    return least(APPROACH_GAIN * path, sqrtf(2 * DECELERATION * path));
}

fleet_motion fleet_control(const fleet_observation *seen, const fleet_rays *rays) {
    hazards around;
    find_hazards(&around, seen, rays);
    direction heading = best_heading(&around, seen);
    float alignment = within(greatest(heading.x, 0), 1);
    float wanted = least(TOP_SPEED * alignment * alignment, ARRIVAL_SPEED + seen->goal_distance);
    float turn = TURN_GAIN * atan2f(heading.y, heading.x) - TURN_DAMPING * seen->motion.turn_rate;
    return (fleet_motion){least(wanted, stoppable_speed(&around)), within(turn, TOP_TURN_RATE)};
}
