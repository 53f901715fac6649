/* Records the episodes of a test, and judges them against the limits. */
#ifndef EVAL_VERDICT_H
#define EVAL_VERDICT_H

#include "constraint/limits.h"
#include "core/archive.h"

#include <e2c/policy.h>
#include <e2c/verdict.h>

/* For tests of up to `capacity` episodes. It borrows the team and the limits, whose values may
 * change between tests. Null on failure, which stays in the arena's status. */
e2c_verdict *verdict_create(arena *memory, const team *agents, const limits *rules,
                            uint32_t capacity);

/* Clears the records. Episode k has the seed random_branch(seed, k). */
void verdict_begin(e2c_verdict *self, uint32_t episodes, uint64_t seed, e2c_action_mode mode);

/* Calls on different episodes may overlap. */
void verdict_add_step(e2c_verdict *self, uint32_t episode, double reward, const float *costs);

/* Sums the records over ranks, each episode having run on one of them, and judges them. */
e2c_status verdict_finish(e2c_verdict *self, const e2c_hooks *hooks);

/* Computes the findings, metrics, text and JSON from whole records. */
e2c_status verdict_judge(e2c_verdict *self);

uint32_t verdict_episodes(const e2c_verdict *self);
double verdict_return(const e2c_verdict *self);

/* The deviation between episodes of what a limit is on. */
double verdict_deviation(const e2c_verdict *self, uint32_t index);

/* The records, under "verdict.". After reading them, call verdict_judge. */
void verdict_exchange(archive *file, e2c_verdict *self);

#endif
