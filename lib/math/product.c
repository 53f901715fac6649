#include "math/product.h"

#include "base/integers.h"
#include "math/dispatch.h"
#include "math/openblas.h"

/* The AVX-512 kernel takes the bf16 instructions for granted. The others emulate them. */
static const math_table *table_for(const kernels *math, const product_job *job) {
    static const kernels emulating = {.set = SET_AVX2};
    if (job->bf16 && math->set == SET_AVX512 && !kernels_have_bf16(math))
        math = &emulating;
    return SIMD_TABLE(math, math);
}

/* Rows start on cache lines. Were they a multiple of 16 lines apart, a column would crowd into a
 * few of the cache's sets. */
static size_t copy_stride(size_t columns) {
    enum { LINE_FLOATS = 16, CROWDING_LINES = 16 };
    size_t lines = DIVIDE_UP(columns, LINE_FLOATS);
    return LINE_FLOATS * (lines + (lines % CROWDING_LINES == 0));
}

size_t product_room(size_t depth, size_t columns, bool bf16) {
    return (bf16 ? DIVIDE_UP(depth, 2) : depth) * copy_stride(columns);
}

void product_prepare(const kernels *math, product_job *job, float *room, bool *made) {
    if (!job->bf16 && !job->right.transposed)
        return;
    matrix copy = {room, copy_stride(job->columns), false};
    if (!*made)
        table_for(math, job)->prepare(job, room, copy.stride);
    *made = true;
    job->right = copy;
    job->paired = job->bf16;
}

void product_run(const kernels *math, const product_job *job) {
    const math_table *own = table_for(math, job);
    if (!math->openblas || !blas_suits(job)) {
        own->multiply(job);
        return;
    }
    /* With no depth, the own kernel does just the fused steps. */
    product_job fused = *job;
    fused.depth = 0;
    fused.right.transposed = false;
    if (job->bias && !job->accumulate) {
        product_job start = fused;
        start.rectify = false;
        own->multiply(&start);
    }
    blas_multiply(job, job->bias || job->accumulate ? 1 : 0);
    if (job->rectify) {
        fused.accumulate = true;
        own->multiply(&fused);
    }
}
