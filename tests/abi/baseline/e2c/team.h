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
#define E2C_MAX_LISTS 1024
#define E2C_MAX_ENTITIES 4096 /* In one list of one agent. */
#define E2C_MAX_SIZE 65536    /* Of one observation, list, kind of action, or the state. */
#define E2C_MAX_NAME 63       /* Bytes of UTF-8, without control characters. */

/* Agents with the same observations and actions. An action has choices, controls or both. */
typedef struct e2c_group {
    uint64_t struct_size;
    const char *name;             /* Default: "agents", or "group0", "group1", ... if several. */
    uint32_t agent_count;         /* At least 1. */
    uint32_t observation_size;    /* Floats per agent, in any units. With a list, it may be 0. */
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

/* A part of an observation whose length changes, such as the neighbours in range. Each agent of the
 * group has such a list. The order of its entities does not matter. Since 1.1. */
typedef struct e2c_entity_list {
    uint64_t struct_size;
    const char *name;     /* Unique within the group. */
    uint64_t group;       /* An index. A group's lists keep the order that they have in the team. */
    uint32_t entity_size; /* Floats per entity, in any units. */
    uint32_t max_count;   /* The room in a frame. A trained policy takes more entities too. */
} e2c_entity_list;

/* Every call that takes a team copies it. To add lists or names to a copy of a team that the
 * library returned, set `struct_size` again: without either, that team has the size that it had
 * in 1.0. */
typedef struct e2c_team {
    uint64_t struct_size;
    const e2c_group *groups;
    const e2c_cost *costs;
    uint32_t group_count;
    uint32_t cost_count;
    const e2c_entity_list *lists; /* Since 1.1. */
    uint64_t list_count;
    const char *const *agent_names; /* [agents] Unique, for limits and results. Default: none, and
                                       agents go by their indices. Since 1.1. */
} e2c_team;

#endif
