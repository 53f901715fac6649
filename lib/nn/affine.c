#include "nn/affine.h"

#include "math/product.h"
#include "nn/dispatch.h"

#include <string.h>

/* Rounding an operand would take longer than it saves, if the other has fewer lines than this. */
enum { LEAST_ROUNDED_SIDE = 16 };

static bool repays_rounding(const affine *self) {
    return !self->narrow && at_most(self->inputs, self->outputs) >= LEAST_ROUNDED_SIDE;
}

static matrix weights_of(const affine *self) {
    return (matrix){self->parameters + self->weights, self->narrow ? self->inputs : self->outputs,
                    self->narrow};
}

void affine_allocate(affine_pass *self, arena *memory, const affine *map, bool training) {
    if (repays_rounding(map))
        ALLOCATE(memory, self->forward.room, product_room(map->inputs, map->outputs, true));
    if (training && !map->narrow)
        ALLOCATE(memory, self->backward.room, product_room(map->outputs, map->inputs, false));
}

static void run_on_copy(const kernels *math, product_job *job, affine_copy *copy) {
    if (copy->room)
        product_prepare(math, job, copy->room, &copy->made);
    product_run(math, job);
}

/* Multiplies the observations exactly, and leaves the job to add the rounded encodings. */
static void take_observations(const affine *map, product_job *job) {
    product_job exact = *job;
    exact.depth -= map->encoded;
    exact.rectify = false;
    product_run(map->math, &exact);
    job->depth = map->encoded;
    job->left.values += exact.depth;
    job->right.values += exact.depth * job->right.stride;
    job->accumulate = job->bf16 = true;
}

/* Y = X W + b */
void affine_forward(affine_pass *self, float *outputs, const float *inputs, size_t rows) {
    const affine *map = self->map;
    product_job job = {
        .rows = rows,
        .depth = map->inputs,
        .columns = map->outputs,
        .left = {inputs, map->inputs, false},
        .right = weights_of(map),
        .out = outputs,
        .out_stride = map->outputs,
        .bias = map->parameters + map->bias,
        .rectify = map->rectified,
        .bf16 = self->precision >= (map->first ? ROUND_ALL : ROUND_HIDDEN) && repays_rounding(map),
        .rows_alike = self->precision == ROUND_ALIKE,
    };
    if (self->precision == ROUND_HIDDEN && map->encoded && repays_rounding(map))
        take_observations(map, &job);
    run_on_copy(map->math, &job, &self->forward);
}

/* dX = dY Wᵀ */
void affine_backward_inputs(affine_pass *self, float *input_gradients,
                            const float *output_gradients, size_t rows, bool accumulate) {
    const affine *map = self->map;
    matrix weights = weights_of(map);
    product_job job = {
        .rows = rows,
        .depth = map->outputs,
        .columns = map->inputs,
        .left = {output_gradients, map->outputs, false},
        .right = {weights.values, weights.stride, !weights.transposed},
        .out = input_gradients,
        .out_stride = map->inputs,
        .accumulate = accumulate,
        .bf16 = self->precision != ROUND_NONE && repays_rounding(map),
    };
    run_on_copy(map->math, &job, &self->backward);
}

/* db = the sum of dY's rows; dW = Xᵀ dY, or its transpose dYᵀ X for a narrow map. */
void affine_backward_parameters(const affine_pass *self, float *gradient, float *output_gradients,
                                const float *inputs, const float *outputs, size_t rows,
                                bool accumulate) {
    const affine *map = self->map;
    if (!accumulate)
        memset(gradient + map->bias, 0, map->outputs * sizeof(float));
    SIMD_TABLE(nn, map->math)
        ->add_rows(gradient + map->bias, output_gradients, map->rectified ? outputs : NULL, rows,
                   map->outputs);

    matrix x = {inputs, map->inputs, !map->narrow};
    matrix dy = {output_gradients, map->outputs, map->narrow};
    matrix left = map->narrow ? dy : x, right = map->narrow ? x : dy;
    product_job job = {
        .rows = left.stride,
        .depth = rows,
        .columns = right.stride,
        .left = left,
        .right = right,
        .out = gradient + map->weights,
        .out_stride = right.stride,
        .accumulate = accumulate,
        .bf16 = self->precision != ROUND_NONE && repays_rounding(map),
    };
    product_run(map->math, &job);
}
