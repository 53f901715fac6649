#include "nn/adam.h"

#include "nn/dispatch.h"

void adam_apply(const kernels *math, const adam_step *step, float *parameters, float *first,
                float *second, const float *gradient, size_t count) {
    SIMD_TABLE(nn, math)->adam(step, parameters, first, second, gradient, count);
}
