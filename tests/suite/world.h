/* The suite's own environments. Each is a `world`: a shape, a few knobs and up to four functions.
 */
#ifndef SUITE_WORLD_H
#define SUITE_WORLD_H

#include <e2c/e2c.h>
#include <stdbool.h>
#include <stddef.h>

#define RETURN_ON_ERROR(call)                                                                      \
    do {                                                                                           \
        e2c_status failure = (call);                                                               \
        if (failure != E2C_OK)                                                                     \
            return failure;                                                                        \
    } while (0)

enum { MOST_KNOBS = 6, MOST_ACTIONS = 16, MOST_CONTROLS = 3, MOST_COSTS = 2 };

typedef struct knob {
    const char *key;
    double value, minimum, maximum;
} knob;

/* The start of every instance's state, and all of it in the smallest worlds. */
typedef struct episode {
    uint64_t stream;
    int32_t last_step; /* The index of the step just taken; -1 after a reset. */
    int32_t level;
    float value, target;
} episode;

/* What a script does in one step. `stream` is its own source of chance. */
typedef struct action {
    int32_t choices[MOST_ACTIONS];
    float controls[MOST_ACTIONS];
    uint64_t stream;
} action;

typedef struct world world;
typedef void world_function(const e2c_frame *frame, const world *self);

struct world {
    const char *name;
    uint32_t agents, inputs;
    e2c_entity_list list;    /* What each agent sees besides its inputs, if this has a name. */
    uint32_t choices;        /* The alternatives of an agent's decision, or 0. */
    uint32_t second_choices; /* Those of a second decision in the same step, or 0. */
    uint32_t controls; /* Each from its `low` to its `high`; from -1 to 1 if those are unset. */
    float low[MOST_CONTROLS], high[MOST_CONTROLS];
    const char *costs[MOST_COSTS]; /* Their names. */
    bool unlike;                   /* Two agents, in a group each. */
    uint32_t flags;                /* Besides E2C_ENV_INDEPENDENT and E2C_ENV_PLAIN_DATA. */
    bool agent_costs[MOST_COSTS];  /* Whether each agent has its own value of that cost. */
    int32_t horizon;               /* The most steps in an episode, and the knob `env.horizon`. */
    bool terminates;               /* The horizon ends the task, and does not merely truncate it. */
    uint64_t state_size; /* Of a struct that starts with an `episode`; 0 for that alone. */
    knob knobs[MOST_KNOBS];

    void (*configure)(world *self); /* Optional: fits the shape to the knobs. */
    world_function *reset;          /* Optional: the state is zero, but for the seeded stream. */
    world_function *step;
    world_function *observe; /* Follows each reset and each step. */
    /* Optional: good play, or the best, under the limit that the table of tasks sets. */
    void (*script)(action *next, const e2c_frame *frame, const world *self);
};

/* Null past the last. */
const world *world_at(uint32_t index);
const world *world_named(const char *name);

/* The environment's `user` is a copy of the world, with the knobs as the config sets them. */
e2c_status world_create(e2c_env **env, const world *definition, e2c_config *config);

static inline episode *episode_of(const e2c_frame *frame) {
    return frame->instance;
}

static inline float draw_uniform(const e2c_frame *frame, float low, float high) {
    return e2c_random_uniform(&episode_of(frame)->stream, low, high);
}

static inline float draw_normal(const e2c_frame *frame, float deviation) {
    return deviation * e2c_random_normal(&episode_of(frame)->stream);
}

static inline int32_t draw_below(const e2c_frame *frame, uint32_t count) {
    return (int32_t)e2c_random_below(&episode_of(frame)->stream, count);
}

/* A float's 24 bits are too coarse for rare events. */
static inline bool draw_chance(const e2c_frame *frame, double chance) {
    return draw_below(frame, 1000000000) < chance * 1e9;
}

static inline bool has_bounds(const world *self) {
    return self->low[0] != self->high[0];
}

static inline uint32_t count_decisions(const world *self) {
    return (self->choices > 0) + (self->second_choices > 0);
}

/* The agent keeps its memory while it is inactive. */
static inline void set_waiting(const e2c_frame *frame, int32_t agent) {
    if (frame->struct_size > offsetof(e2c_frame, waiting)) /* Release 1.0 has no such field. */
        frame->waiting[agent] = 1;
}

static inline bool at_horizon(const e2c_frame *frame, const world *self) {
    return frame->step + 1 >= (uint64_t)self->horizon;
}

static inline float clamp(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

extern const world bank_world, credit_world, ball_world, turns_world;
extern const world quarters_world, toll_world, alarm_world, pump_world;
extern const world bridge_world, corridor_world, windup_world, hazard_world, victim_world;
extern const world cartpole_world, pendulum_world, acrobot_world, mountain_car_world,
    mountain_car_continuous_world;
extern const world foraging_world, drones_world;
extern const world trencher_world, plate_mill_world, data_hall_world;
extern const world herd_world, buses_world, wind_farm_world, roaster_world;
extern const world tugs_world, sprayer_world, column_world;

#endif
