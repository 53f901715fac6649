/* Plays episodes on an environment, for training and for evaluation alike.
 *
 * The instances are divided into lanes by the size of the problem, never by the number of threads.
 * A lane is one batch for the networks and shares nothing with the others, so it makes the same
 * bits whether it runs ahead on its own or in step with the rest under a host's loop. */
#ifndef PLAY_DRIVER_H
#define PLAY_DRIVER_H

#include "env/env.h"
#include "system/pool.h"

typedef struct lane {
    _Alignas(64) uint32_t index;
    uint32_t first, count; /* Its instances. */
    uint32_t step;         /* The player's own count, 0 at the start. */
    bool started;          /* False during its first `absorb`. */
    bool waiting;          /* It has requests that are not yet accepted. */
    bool done;
    double environment_seconds, player_seconds;
} lane;

/* What is played. Each half sets `waiting` if it leaves requests. */
typedef struct player {
    /* Takes in the requests that were served, and asks for resets. */
    e2c_status (*absorb)(void *self, lane *part, uint32_t worker);
    /* Once no reset is due: asks for steps, or sets `done`. */
    void (*act)(void *self, lane *part, uint32_t worker);
    void *self;
} player;

typedef struct episode_driver {
    e2c_env *env;
    pool *pool;
    lane *lanes;
    uint32_t lane_count, lane_size;
    uint32_t first_instance, all_instances; /* This rank's place among all ranks. */
    player playing;
    uint64_t plays;           /* Calls of driver_start. No weight changes during one. */
    double lock_step_seconds; /* Spent in the player by driver_advance. */
    double step_seconds;      /* The simulator's, lately. It decides no bit. */
} episode_driver;

/* `sharing` is the fewest agents that use one network. */
e2c_status driver_init(episode_driver *self, arena *memory, e2c_env *env, uint32_t sharing,
                       int64_t threads);
void driver_start(episode_driver *self, player playing);

/* One turn of a host's loop: leaves requests and sets `*running`, until every lane is done. */
e2c_status driver_advance(bool *running, episode_driver *self);

/* Plays until every lane is done, serving the requests through the callbacks. */
e2c_status driver_run(episode_driver *self);

/* The player's part of the `seconds` that have passed since driver_start. */
double driver_player_seconds(const episode_driver *self, double seconds);

#endif
