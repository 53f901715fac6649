/* Limits on costs, and the Lagrange multipliers that enforce them. Usable with any learner:
 * report each step's costs, update once per iteration, and subtract from each agent's advantage
 * its multiplier times the advantage of its signal.
 *
 * Calls on different instances may overlap. */
#ifndef E2C_CONSTRAINT_H
#define E2C_CONSTRAINT_H

#include "config.h"
#include "team.h"

typedef struct e2c_constraints e2c_constraints;

typedef enum e2c_limit_kind {
    E2C_LIMIT_EXPECTED = 0, /* The mean of an episode's cost. */
    E2C_LIMIT_CHANCE = 1,   /* The probability that an episode's cost is above the threshold. */
    E2C_LIMIT_STEP = 2      /* The share of steps whose cost is above the threshold. */
} e2c_limit_kind;

typedef struct e2c_limit {
    uint64_t struct_size;
    const char *name;
    uint32_t kind; /* An e2c_limit_kind. */
    uint32_t cost; /* An index into the team's costs. */
    double value;  /* The most that is allowed. */
    double threshold;
} e2c_limit;

/* Reads `method` and the `limit`, `multiplier`, `margin` and `cost` keys. `instances` is the
 * number of episodes that run side by side. */
E2C_API e2c_status e2c_constraints_create(e2c_constraints **constraints, const e2c_team *team,
                                          uint32_t instances, const e2c_config *config);
E2C_API void e2c_constraints_destroy(e2c_constraints *constraints);

E2C_API uint32_t e2c_constraints_count(const e2c_constraints *constraints);
E2C_API const e2c_limit *e2c_constraints_limit(const e2c_constraints *constraints, uint32_t index);

/* Changes a limit's value, from the next update on. */
E2C_API e2c_status e2c_constraints_set_limit(e2c_constraints *constraints, const char *name,
                                             double value);

/* Starts an episode, and forgets one that was under way. */
E2C_API e2c_status e2c_constraints_begin(e2c_constraints *constraints, uint32_t instance);

/* Adds one step's costs, laid out as in e2c_frame. `signals`, [limits][agents] or null, receives
 * what each agent should learn to keep low. It may be negative. */
E2C_API e2c_status e2c_constraints_step(float *signals, e2c_constraints *constraints,
                                        uint32_t instance, const float *costs);

/* Counts the instance's episode toward the next update. */
E2C_API e2c_status e2c_constraints_end(e2c_constraints *constraints, uint32_t instance);

/* Moves the multipliers by the episodes that ended since the last update; with none, they hold.
 * It aims under each limit from the first update: `multiplier.ease` is for a trainer alone. */
E2C_API e2c_status e2c_constraints_update(e2c_constraints *constraints);

/* The multiplier that an agent applies to a limit: the team's, or its own, by `method`. */
E2C_API double e2c_constraints_multiplier(const e2c_constraints *constraints, uint32_t limit,
                                          uint32_t agent);

#endif
