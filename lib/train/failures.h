/* Episodes that went wrong, to be played again. Near a tight limit, almost no fresh episode teaches
 * anything about it. A replay has the seed of the failure, and new noise in its actions.
 *
 * Each instance keeps its own, so that neither threads nor ranks need to agree on them. */
#ifndef TRAIN_FAILURES_H
#define TRAIN_FAILURES_H

#include "storage/archive.h"

enum { KEPT_FAILURES = 4, NO_FAILURE = -1 };

typedef struct failure {
    uint64_t seed;
    uint8_t replays_left; /* While they all end as the last did; 0 for a free place. */
    uint8_t went_wrong;   /* In the last. */
} failure;

typedef struct failure_list {
    failure *kept;   /* [instances][KEPT_FAILURES] */
    uint8_t *newest; /* [instances] The place that was filled last. */
    uint64_t *noise; /* [instances] Joins the seed of a replay's actions; else 0. */
    uint32_t instances;
} failure_list;

/* Failures stay in the arena's status. */
void failures_init(failure_list *self, arena *memory, uint32_t instances);

/* With the chance `share`, the place of a failure for the instance's next episode to replay.
 * `fresh` is the seed that it would otherwise have. */
int failures_choose(failure_list *self, uint32_t instance, uint64_t fresh, double share);

static inline const failure *failures_at(const failure_list *self, uint32_t instance, int place) {
    return &self->kept[(size_t)instance * KEPT_FAILURES + (size_t)place];
}

/* Whether its last few replays have all gone wrong. */
bool failure_is_hopeless(const failure *self);

static inline bool failures_replaying(const failure_list *self, uint32_t instance) {
    return self->noise[instance] != 0;
}

/* At the end of each episode. */
void failures_note(failure_list *self, uint32_t instance, uint64_t seed, bool went_wrong);

void failures_serialise(archive *file, failure_list *self);

#endif
