/* How the logits of a choice lie in vectors, so that its equations are written once.
 *
 * A narrow choice takes one vector for each alternative, with a row in each lane. A wide choice
 * takes one row at a time, with an alternative in each lane. Either way, a value that belongs to a
 * row, such as its largest logit, is in all of that row's lanes. */
#ifndef NN_SOFTMAX_SIMD_H
#define NN_SOFTMAX_SIMD_H

#include "math/functions_simd.h"
#include "nn/dispatch.h"

#define MASKED (-INFINITY)

typedef floats loose_floats __attribute__((aligned(sizeof(float))));

/* One choice, for the rows that share its vectors. */
typedef struct softmax {
    size_t choice, size, first_logit;
    size_t row, rows;
    size_t logit_stride; /* From one row of outputs to the next. */
    bool wide;
    size_t vectors;
    loose_floats *log_p, *p; /* [vectors] each, in the scratch. */
} softmax;

SIMD_INLINE void softmax_use_scratch(softmax *self, void *scratch) {
    self->log_p = scratch;
    self->p = self->log_p + self->vectors;
}

/* Visits every choice of every row. `rows` is 0 at the end. */
SIMD_INLINE void softmax_advance(softmax *self, const distribution *batch) {
    self->row += self->rows;
    if (self->row == batch->rows) {
        self->row = 0;
        self->first_logit += self->size;
        self->choice++;
    }
    if (self->choice >= batch->space->choice_count) {
        self->rows = 0;
        return;
    }
    loose_floats *unused = self->p + self->vectors;
    self->size = batch->space->choice_sizes[self->choice];
    self->wide = self->size > NARROW_CHOICE;
    self->rows = at_most(batch->rows - self->row, self->wide ? 1 : LANES);
    self->vectors = self->wide ? (self->size + LANES - 1) / LANES : self->size;
    softmax_use_scratch(self, unused);
}

SIMD_INLINE softmax softmax_first(const distribution *batch) {
    softmax first = {
        .logit_stride = action_output_count(batch->space),
        .p = (loose_floats *)batch->scratch,
    };
    softmax_advance(&first, batch);
    return first;
}

#define EACH_SOFTMAX(name, batch)                                                                  \
    for (softmax name = softmax_first(batch); (name).rows; softmax_advance(&(name), batch))

/* Which alternative each lane of vector `v` holds. */
SIMD_INLINE ints alternatives(const softmax *self, size_t v) {
    return self->wide ? lane_numbers() + (int32_t)(v * LANES) : (ints){0} + (int32_t)v;
}

/* These finish a sum or a maximum that ran over the vectors. */
SIMD_INLINE floats row_sum(const softmax *self, floats partial) {
    return self->wide ? sum_of_lanes(partial) : partial;
}

SIMD_INLINE floats row_largest(const softmax *self, floats partial) {
    return self->wide ? largest_lane(partial) : partial;
}

/* `log_p` of each row's chosen alternative, or 0 if there is no such alternative. */
SIMD_INLINE floats look_up(const softmax *self, ints chosen) {
    if (self->wide) {
        size_t index = (uint32_t)chosen[0];
        return splat(index < self->size ? self->log_p[index / LANES][index % LANES] : 0);
    }
    floats found = {0};
    for (size_t v = 0; v < self->vectors; v++)
        found = choose(chosen == (int32_t)v, self->log_p[v], found);
    return found;
}

SIMD_INLINE ints gather_mask(const uint8_t *from, size_t stride, size_t count) {
    return count < LANES ? (ints){EACH_LANE(GATHERED)} : (ints){EACH_LANE(STRIDED)};
}

/* Vector `v` of the logits: MASKED where the mask says so or the row has ended, and only there. */
SIMD_INLINE floats load_logits(const softmax *self, const distribution *batch, size_t v) {
    size_t first = self->wide ? v * LANES : v, left = self->size - first;
    const float *from = batch->outputs + self->row * self->logit_stride + self->first_logit + first;
    floats logits = self->wide ? load(from, left) : gather(from, self->logit_stride, self->rows);
    logits = larger(splat(-1e30f), logits);
    if (batch->masks) {
        size_t stride = batch->space->logit_count;
        const uint8_t *mask = batch->masks + self->row * stride + self->first_logit + first;
        ints legal =
            self->wide ? gather_mask(mask, 1, left) : gather_mask(mask, stride, self->rows);
        logits = choose(legal != 0, logits, splat(MASKED));
    }
    if (self->wide && left < LANES)
        logits = choose(lane_numbers() < (int32_t)left, logits, splat(MASKED));
    return logits;
}

/* Writes vector `v` into an array laid out like the outputs. */
SIMD_INLINE void store_logits(const softmax *self, float *outputs, size_t v, floats values) {
    float *row = outputs + self->row * self->logit_stride + self->first_logit;
    if (self->wide)
        store(row + v * LANES, values, self->size - v * LANES);
    else
        scatter(row + v, self->logit_stride, values, self->rows);
}

SIMD_INLINE ints load_chosen(const softmax *self, const int32_t *choices, size_t stride) {
    const int32_t *from = choices + self->row * stride + self->choice;
    size_t count = self->rows;
    if (count == LANES && stride == 1) {
        ints chosen;
        memcpy(&chosen, from, sizeof chosen);
        return chosen;
    }
    return (ints){EACH_LANE(GATHERED)};
}

/* Adds each row's value to `totals`, [rows]. */
SIMD_INLINE void add_to_rows(const softmax *self, float *totals, floats values) {
    store(totals + self->row, load(totals + self->row, self->rows) + values, self->rows);
}

#endif
