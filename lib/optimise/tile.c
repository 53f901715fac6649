#include "optimise/tile.h"

#include "base/integers.h"

#include <string.h>

enum { TILE_ROWS = 96, SEQUENCE_GROUP = 4 };

/* Adjacent sequences of one segment. */
struct sequence_range {
    const segment *from;
    uint32_t row, count;
};

uint32_t tile_sequences(uint32_t chunk) {
    return chunk == 1 ? TILE_ROWS : ROUND_UP(DIVIDE_UP(2 * TILE_ROWS, chunk), SEQUENCE_GROUP);
}

void tile_init(tile *self, arena *memory, const dataset *data) {
    uint32_t sequences = tile_sequences(data->chunk), rows = sequences * data->chunk;
    const learner *end = data->learners + data->learner_count;
    self->data = data;
    if (!ALLOCATE(memory, self->tapes, end[-1].shape + 1))
        return;
    size_t inputs = 0, outputs = 0, state = 0, scratch = 0;
    for (const learner *one = data->learners; one < end; one++) {
        if (!self->tapes[one->shape])
            self->tapes[one->shape] =
                net_tape_create(memory, one->net, data->chunk, sequences, true);
        size_t own_scratch = one->space ? distribution_scratch_size(one->space, rows) : 0;
        inputs = MAX(inputs, one->input_size);
        outputs = MAX(outputs, one->output_size);
        state = MAX(state, net_state_size(one->net));
        scratch = MAX(scratch, own_scratch);
    }
    ALLOCATE(memory, self->ranges, sequences);
    ALLOCATE(memory, self->spans, rows);
    ALLOCATE(memory, self->inputs, times(rows, inputs));
    ALLOCATE(memory, self->memory, times(sequences, state));
    ALLOCATE(memory, self->fresh, rows);
    ALLOCATE(memory, self->masks, times(rows, outputs));
    ALLOCATE(memory, self->choices, times(rows, outputs));
    ALLOCATE(memory, self->draws, times(rows, outputs));
    ALLOCATE(memory, self->output_gradients, times(rows, outputs));
    ALLOCATE(memory, self->log_std_gradient, outputs);
    ALLOCATE(memory, self->scratch, scratch);
    ALLOCATE(memory, self->log_probabilities, rows);
    ALLOCATE(memory, self->entropies, rows);
    ALLOCATE(memory, self->slopes, rows);
    ALLOCATE(memory, self->entropy_slopes, rows);
}

/* Copies the tile's rows out of `from`, which has `stride` rows of `size` bytes in each slot. */
static void tile_gather(const tile *self, void *to, const void *from, size_t stride, size_t size) {
    char *next = to;
    for (const span *at = self->spans; size && at < self->spans + self->span_count; at++) {
        memcpy(next, (const char *)from + (at->slot * stride + at->row) * size, at->count * size);
        next += at->count * size;
    }
}

static bool is_choosy(const dataset *data, const learner *one) {
    return one->active && !data->all_active;
}

/* A minibatch's rows are scattered, so each would wait for memory in turn. */
static void prefetch(const void *from, size_t size) {
    enum { CACHE_LINE = 64, MOST_BYTES = 16 * CACHE_LINE }; /* The CPU follows a longer stretch. */
    const char *at = from, *last = at + MIN(size, MOST_BYTES) - 1;
    for (; at < last; at += CACHE_LINE)
        __builtin_prefetch(at, 0, 2);
    __builtin_prefetch(last, 0, 2);
}

static void prefetch_rows(const tile *self, const void *from, size_t slot_size, size_t size) {
    for (const span *at = self->spans; from && size && at < self->spans + self->span_count; at++)
        prefetch((const char *)from + at->slot * slot_size + at->row * size, at->count * size);
}

/* What the loss will read comes in while the network runs. */
static void prefetch_for_loss(const tile *self, const learner *one) {
    prefetch_rows(self, one->targets, one->slot_target_size, one->target_size);
    if (!one->record)
        return;
    size_t word = sizeof(float), choices = one->space->choice_count * word;
    size_t draws = one->space->control_count * word;
    prefetch_rows(self, one->record->log_probabilities, one->rows * word, word);
    prefetch_rows(self, one->record->choices, one->rows * choices, choices);
    prefetch_rows(self, one->record->draws, one->rows * draws, draws);
}

/* So do the first inputs of the sequences from `first` to `end`; or, if only some of those will be
 * wanted, what decides that. */
static void prefetch_next(const dataset *data, const learner *one, const uint32_t *order,
                          uint32_t first, uint32_t end) {
    size_t size = (size_t)one->rows * one->input_size * sizeof(float);
    for (uint32_t i = first / one->rows; size && i < end / one->rows; i++) {
        size_t slot = data->segments[order[i]].slot;
        if (is_choosy(data, one))
            prefetch(active_rows(data, one, slot), one->rows);
        else
            prefetch((const char *)one->inputs + slot * size, size);
    }
}

/* Of a row that is inactive in its segment's first step. */
static bool is_wanted(const dataset *data, const learner *one, const segment *from, uint32_t row) {
    const uint8_t *active = active_rows(data, one, from->slot);
    if (one->stand_in)
        return (row == 0 || active[row - 1]) && !memchr(active, 0, row);
    for (size_t step = 1; step < from->length; step++)
        if (active[step * from->stride * data->agent_count + row])
            return true;
    return false;
}

/* The end of the rows from `row` on that are all `wanted`, or all not. */
static uint32_t end_of_like_rows(const dataset *data, const learner *one, const segment *from,
                                 uint32_t row, uint32_t end, bool wanted) {
    for (const uint8_t *active = active_rows(data, one, from->slot); row < end; row++)
        if ((active[row] || is_wanted(data, one, from, row)) != wanted)
            break;
    return row;
}

/* Returns the end of the ranges. */
static struct sequence_range *select_sequences(tile *self, const learner *one,
                                               const uint32_t *order, uint32_t first,
                                               uint32_t count) {
    const dataset *data = self->data;
    uint32_t width = one->most_rows ? MIN(one->most_rows, one->rows) : one->rows;
    uint32_t room = tile_sequences(data->chunk), row = first % width;
    struct sequence_range *next = self->ranges;
    bool choosy = is_choosy(data, one);
    order += first / width;
    for (self->passed = 0; self->passed < count && room > 0;) {
        const segment *from = &data->segments[*order];
        uint32_t end = MIN(width, row + (count - self->passed));
        uint32_t start = choosy ? end_of_like_rows(data, one, from, row, end, false) : row;
        end = MIN(end, start + room);
        end = choosy ? end_of_like_rows(data, one, from, start, end, true) : end;
        if (end > start)
            *next++ = (struct sequence_range){from, start, end - start};
        room -= end - start;
        self->passed += end - row;
        order += end == width;
        row = end == width ? 0 : end;
    }
    return next;
}

const float *tile_forward(tile *self, const learner *one, const uint32_t *order, uint32_t first,
                          uint32_t count) {
    const struct sequence_range *end = select_sequences(self, one, order, first, count);
    size_t state = net_state_size(one->net);
    uint32_t chunk = self->data->chunk, taken = 0;
    for (const struct sequence_range *at = self->ranges; at < end; taken += at++->count)
        if (state)
            memcpy(self->memory + taken * state,
                   one->memories + ((size_t)at->from->memory * one->rows + at->row) * state,
                   at->count * state * sizeof(float));
    span *next = self->spans;
    for (uint32_t step = 0; step < chunk; step++)
        for (const struct sequence_range *at = self->ranges; at < end; at++)
            *next++ = (span){at->from->slot + MIN(step, at->from->length - 1) * at->from->stride,
                             at->row, at->count, step < at->from->length};
    self->span_count = (uint32_t)(next - self->spans);
    self->row_count = chunk * taken;
    size_t size = one->input_size * sizeof(float);
    prefetch_rows(self, one->inputs, one->rows * size, size);
    tile_gather(self, self->inputs, one->inputs, one->rows, size);
    if (state)
        tile_gather(self, self->fresh, one->fresh, one->rows, 1);
    prefetch_for_loss(self, one);
    prefetch_next(self->data, one, order, first + self->passed,
                  first + MIN(count, 2 * self->passed));
    return net_evaluate(one->net, self->tapes[one->shape],
                        &(net_batch){chunk, taken, self->inputs, .state = self->memory,
                                     .fresh = state ? self->fresh : NULL,
                                     .precision = one->precision, .edition = self->edition});
}

distribution tile_distribution(tile *self, const learner *one, const float *outputs) {
    const decisions *record = one->record;
    const action_space *space = one->space;
    tile_gather(self, self->choices, record->choices, one->rows,
                space->choice_count * sizeof *self->choices);
    tile_gather(self, self->draws, record->draws, one->rows,
                space->control_count * sizeof *self->draws);
    if (record->masks)
        tile_gather(self, self->masks, record->masks, one->rows, space->logit_count);
    return (distribution){.math = self->data->math,
                          .space = space,
                          .rows = self->row_count,
                          .outputs = outputs,
                          .log_std = net_parameters(one->net) + net_extras_offset(one->net),
                          .masks = record->masks ? self->masks : NULL,
                          .scratch = self->scratch};
}
