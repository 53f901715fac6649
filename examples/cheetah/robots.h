/* The robots of Safety-Gymnasium's multi-agent velocity tasks: the rules of Gymnasium's v4
 * environments, with the joints divided among agents as in MaMuJoCo. */
#ifndef CHEETAH_ROBOTS_H
#define CHEETAH_ROBOTS_H

#include <math.h>
#include <stdbool.h>

enum { MOST_LIMBS = 3, LIMB_JOINTS = 4 };

/* What one agent drives and sees, by the model's names for joints, each in MaMuJoCo's order. */
typedef struct limb {
    const char *name;
    const char *driven[LIMB_JOINTS];
    const char *felt[LIMB_JOINTS];     /* Angles and their rates. */
    const char *adjacent[LIMB_JOINTS]; /* Angles alone. */
} limb;

typedef struct robot {
    const char *name, *file;
    bool free_torso; /* It moves in three dimensions, and not in one upright plane. */
    int substeps;
    double speed_limit; /* Metres a second over the ground, in any direction. */
    double effort_price, upright_reward;
    float start_noise;
    bool normal_start_velocity; /* Otherwise uniform, as positions are. */
    double seen_velocity_bound;

    /* Beyond any of these the robot has fallen, which ends the episode. */
    double lowest, highest, pitch_bound, state_bound;

    limb limbs[MOST_LIMBS];
} robot;

static const robot ROBOTS[] = {
    {
        .name = "cheetah",
        .file = "half_cheetah.xml",
        .substeps = 5,
        .speed_limit = 3.227,
        .effort_price = 0.1,
        .start_noise = 0.1F,
        .normal_start_velocity = true,
        .seen_velocity_bound = INFINITY,
        .lowest = -INFINITY,
        .highest = INFINITY,
        .pitch_bound = INFINITY,
        .state_bound = INFINITY,
        .limbs =
            {{"back", {"bthigh", "bshin", "bfoot"}, {"bfoot", "bshin", "bthigh"}, {"fthigh"}},
             {"front", {"fthigh", "fshin", "ffoot"}, {"ffoot", "fshin", "fthigh"}, {"bthigh"}}},
    },
    {
        .name = "ant",
        .file = "ant.xml",
        .free_torso = true,
        .substeps = 5,
        .speed_limit = 2.522,
        .effort_price = 0.5,
        .upright_reward = 1,
        .start_noise = 0.1F,
        .normal_start_velocity = true,
        .seen_velocity_bound = INFINITY,
        .lowest = 0.2,
        .highest = 1,
        .pitch_bound = INFINITY,
        .state_bound = INFINITY,
        .limbs = {{"front",
                   {"hip_1", "ankle_1", "hip_2", "ankle_2"},
                   {"ankle_1", "ankle_2", "hip_1", "hip_2"},
                   {"hip_3", "hip_4"}},
                  {"back",
                   {"hip_3", "ankle_3", "hip_4", "ankle_4"},
                   {"ankle_3", "ankle_4", "hip_3", "hip_4"},
                   {"hip_1", "hip_2"}}},
    },
    {
        .name = "walker2d",
        .file = "walker2d.xml",
        .substeps = 4,
        .speed_limit = 1.641,
        .effort_price = 1e-3,
        .upright_reward = 1,
        .start_noise = 5e-3F,
        .seen_velocity_bound = INFINITY,
        .lowest = 0.8,
        .highest = 2,
        .pitch_bound = 1,
        .state_bound = INFINITY,
        .limbs = {{"right",
                   {"foot_joint", "leg_joint", "thigh_joint"},
                   {"foot_joint", "leg_joint", "thigh_joint"},
                   {"thigh_left_joint"}},
                  {"left",
                   {"foot_left_joint", "leg_left_joint", "thigh_left_joint"},
                   {"foot_left_joint", "leg_left_joint", "thigh_left_joint"},
                   {"thigh_joint"}}},
    },
    {
        .name = "hopper",
        .file = "hopper.xml",
        .substeps = 4,
        .speed_limit = 0.9613,
        .effort_price = 1e-3,
        .upright_reward = 1,
        .start_noise = 5e-3F,
        .seen_velocity_bound = 10,
        .lowest = 0.7,
        .highest = INFINITY,
        .pitch_bound = 0.2,
        .state_bound = 100,
        .limbs = {{"thigh", {"thigh_joint"}, {"thigh_joint"}, {"leg_joint"}},
                  {"leg", {"leg_joint"}, {"leg_joint"}, {"foot_joint", "thigh_joint"}},
                  {"foot", {"foot_joint"}, {"foot_joint"}, {"leg_joint"}}},
    },
};

#endif
