/* How much a run relies on the controller that it starts from. */
#ifndef TRAIN_GUIDANCE_H
#define TRAIN_GUIDANCE_H

#include "policy/policy.h"
#include "train/outcome.h"

/* Sums over episodes. */
typedef struct performance {
    double episodes, returns, squared_returns;
    double *scores; /* [limits] */
} performance;

typedef struct guidance {
    const plan *plan;
    e2c_constraints *constraints;
    uint64_t budget; /* The `steps` that it was planned for, so that extending a run does not bring
                        the teacher back. 0 if the run has no controller behind it. */
    uint8_t dismissed;            /* The run has no further regard for it. */
    performance teacher, learner; /* While the teacher acted alone, and the learner's latest. */
    performance advised;          /* The learner's since ADVICE_JUDGED. */
    double
        *debts; /* [limits] The learner's accidents beyond its aim, that it has not made up for. */
} guidance;

/* Failures stay in the arena's status. */
void guidance_init(guidance *self, arena *memory, const plan *run, e2c_constraints *constraints);

/* Before the first step of a run that starts from a controller. */
void guidance_begin(guidance *self, e2c_policy *policy);

/* Adapts the schedule of the iteration after `steps`. */
void guidance_schedule(schedule *now, const guidance *self, uint64_t steps);

/* After that iteration has moved the multipliers. `total` is its sums of outcomes. */
void guidance_review(guidance *self, uint64_t steps, const double *total);

void guidance_serialise(archive *file, guidance *self);

#endif
