/* outputs = inputs × W + b, with or without a ReLU: a hidden layer, a head, or half a GRU. */
#ifndef NN_DENSE_H
#define NN_DENSE_H

#include "math/kernels.h"

#include <stdbool.h>

typedef struct dense {
    const kernels *math;
    uint32_t inputs, outputs;
    bool rectified;  /* A ReLU follows. */
    bool after_relu; /* The inputs come from one. */
    bool narrow;     /* It has few outputs and no ReLU, and keeps W as [outputs][inputs]. */

    const float *parameters; /* The net's block. */
    size_t weights, bias;    /* In such a block: W, [inputs][outputs], and b, [outputs]. */
    float *transposed;       /* A copy of W as [outputs][inputs]; null if nothing needs it. */
} dense;

/* `inputs` is [rows][inputs] and `outputs` is [rows][outputs]. */
void dense_forward(const dense *self, float *outputs, const float *inputs, size_t rows);

/* Gradients between layers are taken before the ReLU: whoever writes one applies the ReLU's mask,
 * which it reads from its own `inputs`. Both calls add to their result or overwrite it. */
void dense_backward_inputs(const dense *self, float *input_gradients, const float *output_gradients,
                           const float *inputs, size_t rows, bool accumulate);
void dense_backward_parameters(const dense *self, float *gradient, const float *output_gradients,
                               const float *inputs, size_t rows, bool accumulate);

/* Brings `transposed` up to date. */
void dense_refresh(const dense *self);

#endif
