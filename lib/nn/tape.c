/* The passes through a stack of layers. */
#include "nn/gru.h"
#include "nn/layout.h"

#include <string.h>

struct net_tape {
    const float *inputs;
    sequences batch;
    float *outputs[NET_MAX_LAYERS + 1]; /* Of each layer: [steps][rows][width]. */
    gru_tape recurrent[NET_MAX_LAYERS];
    float *gradients[2]; /* Between layers; each layer reads one and writes the other. */
};

net_tape *net_tape_create(arena *memory, const net *self, uint32_t steps, uint32_t rows,
                          bool training) {
    net_tape *tape;
    if (!ALLOCATE(memory, tape, 1))
        return NULL;
    size_t all = times(steps, rows), widest = 0;
    for (uint32_t i = 0; i < self->layer_count; i++) {
        size_t width = self->layers[i].width;
        ALLOCATE(memory, tape->outputs[i], times(all, width));
        if (i + 1 < self->layer_count && width > widest)
            widest = width;
        if (self->layers[i].kind == LAYER_GRU) {
            gru_tape *recurrent = &tape->recurrent[i];
            ALLOCATE(memory, recurrent->from_input, times(all, 3 * width));
            ALLOCATE(memory, recurrent->from_memory, times(all, 3 * width));
            ALLOCATE(memory, recurrent->before, times(all, width));
            ALLOCATE(memory, recurrent->carried, training ? rows * width : 0);
        }
    }
    for (int i = 0; training && i < 2; i++)
        ALLOCATE(memory, tape->gradients[i], times(all, widest));
    return memory->status == E2C_OK ? tape : NULL;
}

const float *net_forward(const net *self, net_tape *tape, const float *inputs, uint32_t steps,
                         uint32_t rows, float *state, const uint8_t *fresh) {
    tape->inputs = inputs;
    tape->batch = (sequences){steps, rows, fresh};
    for (uint32_t i = 0; i < self->layer_count; i++) {
        const net_layer *layer = &self->layers[i];
        const dense *part = &self->parts[layer->first_part];
        if (layer->kind == LAYER_GRU)
            gru_forward((gru){part, part + 1}, &tape->recurrent[i], tape->outputs[i], inputs,
                        &tape->batch, state + layer->state_offset, self->state_size);
        else
            dense_forward(part, tape->outputs[i], inputs, (size_t)steps * rows);
        inputs = tape->outputs[i];
    }
    return inputs;
}

static void clear(float *block, size_t first, size_t end) {
    if (first < end)
        memset(block + first, 0, (end - first) * sizeof(float));
}

/* Zeroes what no layer writes: the gaps between tensors, and the extras. */
static void clear_unwritten(const net *self, float *gradient) {
    size_t end = 0;
    for (const dense *part = self->parts; part < self->parts + self->part_count; part++) {
        clear(gradient, end, part->weights);
        clear(gradient, part->weights + (size_t)part->inputs * part->outputs, part->bias);
        end = part->bias + part->outputs;
    }
    clear(gradient, end, self->parameter_count);
}

void net_backward(const net *self, net_tape *tape, const float *output_gradients, float *gradient,
                  bool accumulate) {
    size_t all = tape->batch.steps * tape->batch.rows;
    if (!accumulate)
        clear_unwritten(self, gradient);
    for (uint32_t i = self->layer_count; i--;) {
        const dense *part = &self->parts[self->layers[i].first_part];
        const float *inputs = i ? tape->outputs[i - 1] : tape->inputs;
        float *input_gradients = i ? tape->gradients[i % 2] : NULL;
        if (self->layers[i].kind == LAYER_GRU) {
            gru_backward((gru){part, part + 1}, &tape->recurrent[i], input_gradients, gradient,
                         output_gradients, inputs, &tape->batch, accumulate);
        } else {
            dense_backward_parameters(part, gradient, output_gradients, inputs, all, accumulate);
            if (input_gradients)
                dense_backward_inputs(part, input_gradients, output_gradients, inputs, all, false);
        }
        output_gradients = input_gradients;
    }
}
