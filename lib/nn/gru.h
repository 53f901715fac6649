/* A gated recurrent layer, as in torch.nn.GRU, over [steps][rows] sequences. */
#ifndef NN_GRU_H
#define NN_GRU_H

#include "nn/dense.h"

/* Each gives 3 × width values, for the gates r, z and n in that order. */
typedef struct gru {
    const dense *input, *memory;
} gru;

/* What the forward pass leaves for the backward pass, which uses it up. */
typedef struct gru_tape {
    float *from_input;  /* [steps][rows][3 × width]: x W_i + b_i, then r, z, n, then gradients. */
    float *from_memory; /* [steps][rows][3 × width]: h W_h + b_h, then its gradient. */
    float *before;      /* [steps][rows][width]: h, the memory that each step starts with. */
    float *carried;     /* [rows][width]: the gradient in h. */
} gru_tape;

typedef struct sequences {
    size_t steps, rows;
    const uint8_t *fresh; /* [steps][rows], or null: as for net_forward. */
} sequences;

/* One step of a tape. */
typedef struct gru_step {
    size_t rows, width;
    float *from_input, *from_memory, *before;
} gru_step;

/* `state` has rows of `width`, `state_stride` apart: the memory before, and then after. */
void gru_forward(gru self, const gru_tape *tape, float *outputs, const float *inputs,
                 const sequences *batch, float *state, size_t state_stride);

/* `input_gradients` may be null. No gradient reaches `state`. */
void gru_backward(gru self, const gru_tape *tape, float *input_gradients, float *gradient,
                  const float *output_gradients, const float *inputs, const sequences *batch,
                  bool accumulate);

#endif
