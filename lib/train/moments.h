/* The state of an instance shortly before a rare failure, for its replays to start from. From the
 * reset, new noise would seldom lead back to the danger.
 *
 * It needs an environment of plain data, whose state can be copied on any thread. */
#ifndef TRAIN_MOMENTS_H
#define TRAIN_MOMENTS_H

#include "play/actors.h"
#include "train/outcome.h"
#include "train/valuation.h"

typedef struct moment_store {
    e2c_env *env;
    const outcome_record *outcomes;
    instance_array *arrays; /* All that a moment holds. Null if none are kept. */
    uint8_t **copies;       /* [arrays] each [instances][places][a row] */
    uint64_t *steps;        /* [instances][places] Of the episode; 0 for a free place. */
    size_t array_count;
    uint64_t period; /* Steps between the copies of a fresh episode; 0 while no cost is rare. */
} moment_store;

/* Failures stay in the arena's status. */
void moments_init(moment_store *self, arena *memory, const outcome_record *outcomes,
                  const actor_set *actors, const valuation *values);

/* Before a rollout. `horizon` is the length of an episode. */
void moments_prepare(moment_store *self, double horizon);

/* After outcomes_record. Copies a fresh episode now and then, and keeps a copy if it has failed. */
void moments_note(moment_store *self, const e2c_frame *frame);

/* Puts an instance where it was before the failure in `place`. False if it must be reset instead.
 */
bool moments_return(moment_store *self, uint32_t instance, int place);

/* Drops the copies of the instance's episode under way. */
void moments_begin_episode(moment_store *self, uint32_t instance);

void moments_serialise(archive *file, moment_store *self);

#endif
