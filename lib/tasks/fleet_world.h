/* The state of the `fleet` task, which its sensors see and its controller does not. */
#ifndef TASKS_FLEET_WORLD_H
#define TASKS_FLEET_WORLD_H

#include "discs.h"
#include "fleet.h"

enum { LONGEST_DELAY = 3 };

typedef struct options {
    int32_t robots, steps, delay, randomise, controller;
    double noise, mass, clutter;
    float side;
    grid_shape obstacle_grid, robot_grid;
    fleet_rays rays;
} options;

typedef enum robot_state { DRIVING, ARRIVED, CRASHED } robot_state;

/* A robot's position is that of its disc in `bodies`. */
typedef struct robot {
    float heading, heading_cos, heading_sin, goal_distance, mass;
    fleet_motion motion, commands[LONGEST_DELAY + 1]; /* The newest first. */
    fleet_motion advice; /* The classical controller's answer to the last observation. */
    robot_state state;
} robot;

/* An instance's bytes: this, then the three grids. */
typedef struct mission {
    uint64_t noise_stream;
    float noise;
    uint32_t delay;
    robot robots[];
} mission;

typedef struct world {
    const options *chosen;
    mission *state;
    grid obstacles, bodies, goals;
} world;

/* What robot `index`, which is still driving, observes. Advances the stream of noise. */
void fleet_sense(fleet_observation *seen, const world *self, int32_t index);

#endif
