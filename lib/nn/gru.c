/*   r  = σ(x W_ir + b_ir + h W_hr + b_hr)
 *   z  = σ(x W_iz + b_iz + h W_hz + b_hz)
 *   n  = tanh(x W_in + b_in + r (h W_hn + b_hn))
 *   h' = (1 - z) n + z h
 *
 * This file has the products and the order of time; gru_simd.h has the gates. Only the products
 * with W_h must go step by step. The others take the whole sequence at once. */
#include "nn/gru.h"

#include "nn/dispatch.h"
#include "nn/net.h"

#include <string.h>

static gru_step step_of(const gru_tape *tape, size_t step, size_t rows, size_t width) {
    size_t at = step * rows * width;
    return (gru_step){rows, width, tape->from_input + 3 * at, tape->from_memory + 3 * at,
                      tape->before + at};
}

static void copy_rows(float *to, size_t to_stride, const float *from, size_t from_stride,
                      size_t rows, size_t width) {
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * to_stride, from + row * from_stride, width * sizeof(float));
}

/* Zeroes the rows of `values`, [rows][width], whose sequences start afresh at `step`. */
static void clear_fresh(float *values, const sequences *batch, size_t step, size_t width) {
    for (size_t row = 0; batch->fresh && row < batch->rows; row++)
        if (batch->fresh[step * batch->rows + row] == MEMORY_CLEARED)
            memset(values + row * width, 0, width * sizeof(float));
}

/* Undoes the step for the rows whose memory is held. That is a step with z = 1, so with that on the
 * tape the backward pass gives the gates no gradient, and h all of it. */
static void hold(const gru_step *step, float *outputs, const uint8_t *fresh) {
    size_t width = step->width;
    for (size_t row = 0; row < step->rows; row++) {
        if (fresh[row] != MEMORY_HELD)
            continue;
        memcpy(outputs + row * width, step->before + row * width, width * sizeof(float));
        float *z = step->from_input + (3 * row + 1) * width;
        for (size_t i = 0; i < width; i++)
            z[i] = 1;
    }
}

void gru_forward(gru self, const gru_tape *tape, float *outputs, const float *inputs,
                 const sequences *batch, float *state, size_t state_stride) {
    const nn_table *simd = SIMD_TABLE(nn, self.memory->math);
    size_t rows = batch->rows, width = self.memory->inputs, size = rows * width;
    dense_forward(self.input, tape->from_input, inputs, batch->steps * rows);

    for (size_t t = 0; t < batch->steps; t++) {
        gru_step step = step_of(tape, t, rows, width);
        if (t == 0)
            copy_rows(step.before, width, state, state_stride, rows, width);
        else
            memcpy(step.before, outputs + (t - 1) * size, size * sizeof(float));
        clear_fresh(step.before, batch, t, width);
        dense_forward(self.memory, step.from_memory, step.before, rows);
        simd->gru_cell_forward(&step, outputs + t * size);
        if (batch->fresh)
            hold(&step, outputs + t * size, batch->fresh + t * rows);
    }
    if (batch->steps)
        copy_rows(state, state_stride, outputs + (batch->steps - 1) * size, width, rows, width);
}

void gru_backward(gru self, const gru_tape *tape, float *input_gradients, float *gradient,
                  const float *output_gradients, const float *inputs, const sequences *batch,
                  bool accumulate) {
    const nn_table *simd = SIMD_TABLE(nn, self.memory->math);
    size_t rows = batch->rows, width = self.memory->inputs, size = rows * width;
    memset(tape->carried, 0, size * sizeof(float));

    for (size_t t = batch->steps; t--;) {
        gru_step step = step_of(tape, t, rows, width);
        simd->gru_cell_backward(&step, tape->carried, output_gradients + t * size);
        if (t > 0) {
            dense_backward_inputs(self.memory, tape->carried, step.from_memory, step.before, rows,
                                  true);
            clear_fresh(tape->carried, batch, t, width);
        }
    }
    size_t all = batch->steps * rows;
    dense_backward_parameters(self.memory, gradient, tape->from_memory, tape->before, all,
                              accumulate);
    dense_backward_parameters(self.input, gradient, tape->from_input, inputs, all, accumulate);
    if (input_gradients)
        dense_backward_inputs(self.input, input_gradients, tape->from_input, inputs, all, false);
}
