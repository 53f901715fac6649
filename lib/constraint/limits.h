/* The limits of a config, resolved against a team. */
#ifndef CONSTRAINT_LIMITS_H
#define CONSTRAINT_LIMITS_H

#include "config/config.h"
#include "team/team.h"

#include <e2c/constraint.h>
#include <math.h>

typedef struct limit {
    e2c_limit stated;
    const char *key; /* The NAME of its keys, which is `stated.name` without any [agent]. */
    const team_cost *cost;
    uint32_t member_count;
    uint32_t *members;      /* The agents whose cost counts, rising; none for a cost per team. */
    const char *definition; /* All that decides an episode's score, in words that outlast a team. */
    double discount;        /* 1 unless the limit is on the discounted sum. */
    double loosened_by;     /* By limits_set, until its multiplier has answered. */
    uint32_t head;          /* Of the critics, counted among the limits' heads. */
    uint32_t sharers;       /* Limits in that head. If more than 1, each has a single member. */
} limit;

typedef struct limits {
    uint32_t count;
    uint32_t measure_count; /* Those that are only reported. They follow the `count` in `at`. */
    uint32_t head_count;
    limit *at;
} limits;

/* The index of the first limit in one of the limits' heads. */
static inline uint32_t limits_first_in_head(const limits *self, uint32_t head) {
    uint32_t index = 0;
    while (self->at[index].head != head)
        index += self->at[index].sharers;
    return index;
}

static inline bool limits_share_heads(const limits *self) {
    return self->head_count < self->count;
}

e2c_status limits_init(limits *self, arena *memory, const team *agents, const e2c_config *config);

/* Changes the value of the limit called `name`, or of all that `limit.NAME.each` made. */
e2c_status limits_set(limits *self, const char *name, double value);

/* Whether that would change a value. */
bool limits_differ(const limits *self, const char *name, double value);

/* The size of test that multipliers aim for without a trainer: the key `episodes`, or for `auto`
 * enough to confirm each limit. */
uint32_t limits_test_episodes(const limits *self, int64_t episodes);

/* The word for an e2c_limit_kind in keys and files. */
const char *limit_kind_name(uint32_t kind);

/* The same for an e2c_limit_combine. */
const char *limit_combine_name(uint32_t combine);

/* Scores are to be kept low. So an "at least" limit scores minus its cost, or the share that is
 * not above its threshold. This turns a figure in the user's terms into a score, and back. */
static inline double limit_turn(const e2c_limit *stated, double figure) {
    return stated->at_least ? (stated->kind != E2C_LIMIT_EXPECTED) - figure : figure;
}

/* The limit as a ceiling on the score. */
static inline e2c_limit limit_at_most(const limit *self) {
    e2c_limit turned = self->stated;
    turned.value = limit_turn(&self->stated, self->stated.value);
    return turned;
}

#endif
