/* A cache-sized piece of a minibatch: whole sequences of one network, gathered from the data. */
#ifndef OPTIMISE_TILE_H
#define OPTIMISE_TILE_H

#include "nn/distribution.h"
#include "play/actors.h"

/* What minibatches are drawn from: one chunk of one instance's steps, for all its agents. */
typedef struct segment {
    uint32_t slot, stride; /* Its first slot, and the distance to the next. */
    uint32_t length;
    uint32_t memory; /* Its place in each learner's `memories`. */
} segment;

/* A network under training, and its part of the data. */
typedef struct learner {
    net *net;
    uint32_t first_agent, agent_count;
    uint32_t rows; /* In each slot. */
    uint32_t input_size, output_size;
    uint32_t most_rows; /* That a tile takes from one segment; 0 for all. */
    uint32_t shape;     /* Learners of one shape share a tape. */
    const float *inputs;
    float *memories; /* [segments][rows][state size] At the start of each. */
    const uint8_t *fresh;
    const uint8_t *active; /* [slots][the dataset's agents], from its first row; null if all are.
                              Tiles leave out a sequence that is never active. */
    bool stand_in; /* A slot's inactive rows are all alike, and tiles keep the first of them. */
    const void *targets; /* What else its loss reads for each row, to fetch early; may be null. */
    size_t target_size, slot_target_size; /* In bytes. */
    rounding precision;
    const decisions *record;   /* Null for a critic. */
    const action_space *space; /* Likewise. */
} learner;

/* Recorded steps, and the networks that learn from them. */
typedef struct dataset {
    const kernels *math;
    learner *learners; /* The actors, then the critics. */
    segment *segments;
    uint32_t learner_count, segment_count;
    uint32_t chunk;       /* Steps of a whole segment. */
    uint32_t agent_count; /* Needed only with a learner's `active`. */
    bool all_active;      /* Saves looking at that. */
} dataset;

/* Adjacent rows of one slot. Steps past the end of a short segment repeat its last and are dead. */
typedef struct span {
    uint32_t slot, row, count;
    bool live;
} span;

/* One thread's room for a tile. Each array is [steps][sequences][...]. */
typedef struct tile {
    const dataset *data;
    net_tape **tapes; /* [shapes] */
    struct sequence_range *ranges;
    span *spans;
    uint32_t span_count, row_count;
    uint64_t edition; /* Of the weights, as in a net_batch. */
    uint32_t passed;  /* Sequences that it took or left out. */
    float *inputs, *memory;
    uint8_t *fresh, *masks;
    int32_t *choices;
    float *draws, *scratch, *output_gradients, *log_std_gradient;
    float *log_probabilities, *entropies, *slopes, *entropy_slopes;
} tile;

/* Of a learner's rows in one slot. */
static inline const uint8_t *active_rows(const dataset *data, const learner *one, size_t slot) {
    return one->active + slot * data->agent_count;
}

/* How many sequences of `chunk` steps make a tile. */
uint32_t tile_sequences(uint32_t chunk);

/* Failures stay in the arena's status. */
void tile_init(tile *self, arena *memory, const dataset *data);

/* Gathers sequences `first` to `first + count`, or as many of them as fit, and runs the network on
 * them. They are counted row after row through the segments that `order` lists. Returns the
 * outputs, of which there may be none. */
const float *tile_forward(tile *self, const learner *one, const uint32_t *order, uint32_t first,
                          uint32_t count);

/* After an actor's tile_forward: gathers its masks and actions, and describes its outputs. */
distribution tile_distribution(tile *self, const learner *one, const float *outputs);

#endif
