#include "nn/dense.h"

#include "math/product.h"

#include <string.h>

/* Y = X W + b */
void dense_forward(const dense *self, float *outputs, const float *inputs, size_t rows) {
    const float *weights = self->parameters + self->weights;
    product_job job = {
        .rows = rows,
        .depth = self->inputs,
        .columns = self->outputs,
        .left = {inputs, self->inputs, false},
        .right = {weights, self->narrow ? self->inputs : self->outputs, self->narrow},
        .out = outputs,
        .out_stride = self->outputs,
        .bias = self->parameters + self->bias,
        .rectify = self->rectified,
    };
    product_run(self->math, &job);
}

/* dX = dY Wᵀ */
void dense_backward_inputs(const dense *self, float *input_gradients, const float *output_gradients,
                           const float *inputs, size_t rows, bool accumulate) {
    const float *transposed = self->narrow ? self->parameters + self->weights : self->transposed;
    product_job job = {
        .rows = rows,
        .depth = self->outputs,
        .columns = self->inputs,
        .left = {output_gradients, self->outputs, false},
        .right = {transposed, self->inputs, false},
        .out = input_gradients,
        .out_stride = self->inputs,
        .gate = self->after_relu ? inputs : NULL,
        .accumulate = accumulate,
    };
    product_run(self->math, &job);
}

/* dW = Xᵀ dY, or its transpose dYᵀ X for a narrow layer; db = the sum of dY's rows. */
void dense_backward_parameters(const dense *self, float *gradient, const float *output_gradients,
                               const float *inputs, size_t rows, bool accumulate) {
    matrix x = {inputs, self->inputs, !self->narrow};
    matrix dy = {output_gradients, self->outputs, self->narrow};
    matrix left = self->narrow ? dy : x, right = self->narrow ? x : dy;
    product_job job = {
        .rows = left.stride,
        .depth = rows,
        .columns = right.stride,
        .left = left,
        .right = right,
        .out = gradient + self->weights,
        .out_stride = right.stride,
        .accumulate = accumulate,
    };
    product_run(self->math, &job);

    if (!accumulate)
        memset(gradient + self->bias, 0, self->outputs * sizeof(float));
    kernels_add_rows(self->math, gradient + self->bias, output_gradients, rows, self->outputs);
}

void dense_refresh(const dense *self) {
    if (self->transposed)
        kernels_transpose(self->math, self->transposed, self->parameters + self->weights,
                          self->inputs, self->outputs);
}
