/* What a test found. It is evidence about the simulator, not a guarantee for any one step. */
#ifndef E2C_VERDICT_H
#define E2C_VERDICT_H

#include "constraint.h"
#include "metrics.h"

typedef struct e2c_verdict e2c_verdict;

/* How one limit fared. The bound is exact for a chance limit and approximate for the others. */
typedef struct e2c_finding {
    uint64_t struct_size;
    const e2c_limit *limit;
    double mean;         /* The measured cost, probability or share. */
    double upper;        /* Its one-sided 95% bound, corrected for the number of limits. If it
                            `forbids`, the exact bound on the share of episodes with a violation. */
    uint32_t violations; /* Episodes with any cost, or with one above the threshold. */
    uint32_t met;        /* 1 if `upper` is within the limit; if it `forbids`, if no violation. */
    double discount;     /* Per step, in `mean` and `upper`. 1 unless the limit is discounted. */
    uint64_t forbids;    /* 1 for a limit of 0 on a cost that was negative in no episode. */
} e2c_finding;

/* One episode of the test. */
typedef struct e2c_episode {
    uint64_t struct_size;
    uint64_t seed; /* For e2c_replay. */
    uint64_t steps;
    double total_reward;
    const double *costs; /* [cost_count] Summed over agents and steps. */
} e2c_episode;

/* 1 if every limit is met, or none is set. */
E2C_API int e2c_verdict_met(const e2c_verdict *verdict);

/* Null past the last. */
E2C_API const e2c_finding *e2c_verdict_finding(const e2c_verdict *verdict, uint32_t index);
E2C_API const e2c_episode *e2c_verdict_episode(const e2c_verdict *verdict, uint32_t index);

/* `episodes`, and for each episode on average `episode_length`, `return` and `cost/NAME`. */
E2C_API const e2c_metrics *e2c_verdict_metrics(const e2c_verdict *verdict);

/* The verdict for people: a few lines that each end in a newline. */
E2C_API const char *e2c_verdict_text(const e2c_verdict *verdict);

/* The verdict for programs: a JSON object with `episodes`, `return`, `episode_length`, `costs`,
 * `actions`, `met` and `constraints`. `costs` are plain sums, even where a limit is discounted. */
E2C_API const char *e2c_verdict_json(const e2c_verdict *verdict);

#endif
