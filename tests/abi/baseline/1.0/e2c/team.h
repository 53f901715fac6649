/* Who acts and what it can cost: the description that all four modules share.
 *
 * Agents are numbered from 0, group after group. A flat array "by agent" holds each agent's
 * values in that order, with no padding, however the groups differ. */
#ifndef E2C_TEAM_H
#define E2C_TEAM_H

#include "base.h"

/* Stated limits. A description past one of them is refused. */
#define E2C_MAX_AGENTS 4096
#define E2C_MAX_GROUPS 256
#define E2C_MAX_COSTS 64
#define E2C_MAX_SIZE 65536 /* Of one agent's observation, choices or controls, or of the state. */
#define E2C_MAX_NAME 63    /* Bytes of UTF-8, without control characters. */

/* Agents with the same observations and actions. An action has choices, controls or both. */
typedef struct e2c_group {
    uint64_t struct_size;
    const char *name;             /* Default: "agents", or "group0", "group1", ... if several. */
    uint32_t agent_count;         /* At least 1. */
    uint32_t observation_size;    /* Floats per agent, in any units. */
    uint32_t choice_count;        /* Discrete decisions per step: 1 is discrete, more is multi. */
    uint32_t control_count;       /* Continuous values per step. */
    const uint32_t *choice_sizes; /* [choice_count] Alternatives in each decision. */
    const float *control_low;     /* [control_count] Finite bounds. Default: -1. */
    const float *control_high;    /* [control_count] Default: 1. */
} e2c_group;

typedef enum e2c_cost_scope {
    E2C_COST_PER_AGENT = 0, /* One value for each agent, which tells learning who was involved. */
    E2C_COST_PER_TEAM = 1   /* One value. */
} e2c_cost_scope;

/* Something that a limit can be put on, in the user's own units. */
typedef struct e2c_cost {
    uint64_t struct_size;
    const char *name;
    uint64_t scope; /* An e2c_cost_scope. */
} e2c_cost;

/* Every call that takes a team copies it. */
typedef struct e2c_team {
    uint64_t struct_size;
    const e2c_group *groups;
    const e2c_cost *costs;
    uint32_t group_count;
    uint32_t cost_count;
} e2c_team;

#endif
