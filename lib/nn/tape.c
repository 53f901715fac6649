/* The passes through a list of operations. */
#include "base/integers.h"
#include "nn/operation.h"

#include <string.h>

struct net_tape {
    net_batch batch;
    const net *net;         /* That last ran. */
    affine_pass *maps;      /* [maps] */
    operation_pass *passes; /* [operations] */
    float *gradients[2];    /* Between operations; each reads one and writes the other. */

    /* The wanted rows of a batch, side by side; and the head's outputs, back in their places. */
    float *inputs, *state, *outputs;
    uint8_t *fresh;
};

void net_tape_copy_weights(net_tape *tape, arena *memory, const net *self) {
    for (uint32_t i = 0; tape && i < self->map_count; i++)
        affine_allocate(&tape->maps[i], memory, self->maps[i], tape->gradients[0]);
}

net_tape *net_tape_create(arena *memory, const net *self, uint32_t steps, uint32_t rows,
                          bool training) {
    net_tape *tape;
    if (!ALLOCATE(memory, tape, 1) || !ALLOCATE(memory, tape->passes, self->operation_count) ||
        !ALLOCATE(memory, tape->maps, self->map_count))
        return NULL;
    affine_pass *maps = tape->maps;
    size_t all = times(steps, rows), widest = 0;
    for (uint32_t i = training ? self->first_trained : 0; i < self->operation_count; i++) {
        const operation *each = &self->operations[i];
        operation_pass *pass = &tape->passes[i];
        *pass = (operation_pass){
            .batch = &tape->batch, .maps = maps, .memory_stride = self->state_size};
        maps += each->map_count;
        ALLOCATE(memory, pass->outputs, times(all, each->outputs));
        if (each->kind->create_tape)
            pass->tape = each->kind->create_tape(each, memory, steps, rows, training);
        if (i < self->head)
            widest = MAX(widest, each->outputs);
    }
    for (int i = 0; training && i < 2; i++)
        ALLOCATE(memory, tape->gradients[i], times(all, widest));
    if (training)
        net_tape_copy_weights(tape, memory, self);
    size_t gathered = training ? 0 : rows;
    ALLOCATE(memory, tape->inputs, times(gathered, self->shape.inputs));
    ALLOCATE(memory, tape->state, times(gathered, self->state_size));
    ALLOCATE(memory, tape->outputs, times(gathered, self->shape.outputs));
    ALLOCATE(memory, tape->fresh, gathered);
    return memory->status == E2C_OK ? tape : NULL;
}

/* Runs the tape's batch through some of the operations, from `values`. */
static const float *run(const net *self, net_tape *tape, uint32_t first, uint32_t end,
                        const float *values) {
    const net_batch *batch = &tape->batch;
    for (uint32_t i = first; i < end; i++) {
        const operation *each = &self->operations[i];
        operation_pass *pass = &tape->passes[i];
        pass->rows = batch->steps * batch->rows;
        pass->inputs = values;
        pass->memory = each->kind->memory ? batch->state + each->memory_offset : NULL;
        each->kind->forward(each, pass);
        values = pass->outputs;
    }
    return values;
}

static const float *run_to_head(const net *self, net_tape *tape) {
    return run(self, tape, tape->batch.raw ? 0 : self->first_trained, self->head + 1,
               tape->batch.inputs);
}

/* Copies the wanted rows, of `size` bytes, out of their places in the batch or back. */
static size_t move_wanted(void *to, const void *from, size_t size, const net_batch *batch,
                          bool back) {
    size_t count = 0;
    for (size_t row = 0; size && row < batch->rows; row++) {
        if (!batch->wanted[row])
            continue;
        memcpy((char *)to + (back ? row : count) * size,
               (const char *)from + (back ? count : row) * size, size);
        count++;
    }
    return count;
}

static const float *run_wanted_rows(const net *self, net_tape *tape, const net_batch *batch) {
    size_t state = self->state_size * sizeof(float), outputs = self->shape.outputs * sizeof(float);
    net_batch *few = &tape->batch;
    few->rows =
        move_wanted(tape->inputs, batch->inputs, self->shape.inputs * sizeof(float), batch, false);
    move_wanted(tape->state, batch->state, state, batch, false);
    move_wanted(tape->fresh, batch->fresh, state && batch->fresh, batch, false);
    few->inputs = tape->inputs;
    few->state = tape->state;
    few->fresh = batch->fresh ? tape->fresh : NULL;
    memset(tape->outputs, 0, batch->rows * outputs);
    if (few->rows > 0)
        move_wanted(tape->outputs, run_to_head(self, tape), outputs, batch, true);
    move_wanted(batch->state, tape->state, state, batch, true);
    tape->batch = *batch;
    return tape->outputs;
}

const float *net_evaluate(const net *self, net_tape *tape, const net_batch *batch) {
    bool same = batch->edition && batch->edition == tape->batch.edition && self == tape->net &&
                batch->precision == tape->batch.precision;
    for (uint32_t i = 0; !same && i < self->map_count; i++)
        affine_begin(&tape->maps[i], self->maps[i], batch->precision);
    tape->net = self;
    tape->batch = *batch;
    bool all = !batch->wanted || !memchr(batch->wanted, 0, batch->rows);
    return all ? run_to_head(self, tape) : run_wanted_rows(self, tape, batch);
}

void net_act(const net *self, net_tape *tape, const net_batch *batch) {
    run(self, tape, self->head + 1, self->operation_count, net_evaluate(self, tape, batch));
}

const float *net_forward(const net *self, net_tape *tape, const float *inputs, uint32_t steps,
                         uint32_t rows, float *state, const uint8_t *fresh) {
    return net_evaluate(self, tape,
                        &(net_batch){steps, rows, inputs, .state = state, .fresh = fresh});
}

/* Zeroes what no operation writes: the gaps between tensors, and all that follows the head. */
static void clear_unwritten(const net *self, float *gradient) {
    const affine *head = self->operations[self->head].maps, *map = NULL;
    for (uint32_t i = 0; map != head; i++) {
        map = self->maps[i];
        size_t gap = map->weights + (size_t)map->inputs * map->outputs;
        memset(gradient + gap, 0, (map->bias - gap) * sizeof(float));
        size_t end = map == head ? self->parameter_count : self->maps[i + 1]->weights;
        gap = map->bias + map->outputs;
        memset(gradient + gap, 0, (end - gap) * sizeof(float));
    }
}

void net_backward(const net *self, net_tape *tape, float *output_gradients, float *gradient,
                  bool accumulate) {
    if (!accumulate)
        clear_unwritten(self, gradient);
    for (uint32_t i = self->head + 1; output_gradients && i--;) {
        const operation *each = &self->operations[i];
        operation_pass *pass = &tape->passes[i];
        pass->output_gradients = output_gradients;
        pass->input_gradients = output_gradients = each->first ? NULL : tape->gradients[i % 2];
        pass->gradient = gradient;
        pass->accumulate = accumulate;
        each->kind->backward(each, pass);
    }
}
