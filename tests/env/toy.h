/* A small environment that uses every feature, and that a test can make misbehave. */
#ifndef TESTS_ENV_TOY_H
#define TESTS_ENV_TOY_H

#include "support/test.h"

#include <stdbool.h>

enum { WALKERS = 2, AGENTS = 3, OBSERVATIONS = 10, STATE_SIZE = 3, MASKS = 10, COSTS = 4 };

typedef struct toy_state {
    uint64_t stream;
    float places[AGENTS];
    uint32_t length; /* Of the episode: 20 to 27 steps. */
} toy_state;

typedef struct toy toy;
struct toy {
    /* Runs after each reset and step. */
    e2c_status (*tamper)(const e2c_frame *frame, toy *self);
    int variant;
    bool on_heap; /* Whether `instance` holds only a pointer to the state. */
    unsigned opened, closed, released;
};

/* Plain data, stepped one instance at a time. */
e2c_env_spec toy_spec(toy *self);

/* These change how the spec runs the same simulator. */
void toy_use_batches(e2c_env_spec *spec);
void toy_use_heap(e2c_env_spec *spec);

toy_state *toy_state_of(const e2c_frame *frame, const toy *self);

/* `settings` are as for config_of. */
e2c_status toy_try_create(e2c_env **env, const e2c_env_spec *spec, const char *settings);
e2c_env *toy_create(const e2c_env_spec *spec, const char *settings);

/* Steps an instance with actions that are always legal. */
e2c_status toy_step(e2c_env *env, uint32_t instance);

#endif
