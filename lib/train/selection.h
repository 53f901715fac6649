/* Which of the validated policies goes on to the test. */
#ifndef TRAIN_SELECTION_H
#define TRAIN_SELECTION_H

#include "eval/verdict.h"
#include "policy/policy.h"

typedef struct standing {
    double safety; /* Standard errors by which its tightest limit should clear the test;
                      if it should not, minus its excess as a share of the limit. */
    double total_reward;
} standing;

typedef struct selection {
    e2c_policy *best;
    standing best_standing;
    uint8_t has_best;
} selection;

/* Keeps `candidate` if its validation is the best so far. Policies that are safe enough compete
 * on return; until there is one, the safest leads. */
void selection_consider(selection *self, const e2c_policy *candidate, const e2c_verdict *validation,
                        uint32_t test_episodes);

void selection_exchange(archive *file, selection *self);

#endif
