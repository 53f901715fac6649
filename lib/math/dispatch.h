/* What a `kernels` holds. Only lib/math and lib/nn look inside.
 *
 * Vector code is written once, in headers named *_simd.h. A module's simd_plain.c, simd_avx2.c and
 * simd_avx512.c each compile those headers for one instruction set into a table of functions. */
#ifndef MATH_DISPATCH_H
#define MATH_DISPATCH_H

#include "math/kernels.h"
#include "math/product.h"
#include "platform/cpu.h"

typedef enum instruction_set { SET_PLAIN, SET_AVX2, SET_AVX512 } instruction_set;

struct kernels {
    const char *name;
    instruction_set set;
    bool openblas; /* Whether products go to OpenBLAS. */
};

/* The table among MODULE_plain, MODULE_avx2 and MODULE_avx512 that `math` has chosen. */
#define SIMD_TABLE(module, math)                                                                   \
    (CPU_IS_X86_64 && (math)->set == SET_AVX512 ? &module##_avx512                                 \
     : CPU_IS_X86_64 && (math)->set == SET_AVX2 ? &module##_avx2                                   \
                                                : &module##_plain)

/* Each is described where kernels.h or product.h declares its caller. */
typedef struct math_table {
    void (*multiply)(const product_job *job);
    void (*prepare)(const product_job *job, float *room, size_t stride);
    void (*exp)(float *out, const float *in, size_t count);
    void (*standardise)(float *out, size_t out_stride, const float *in, size_t rows, size_t size,
                        const float *centre, const float *scale, bool soft, float bound);
    double (*sum_parts)(float *out, const float *in, size_t parts, size_t stride, size_t count);
    void (*pack)(float *out, size_t out_stride, matrix from, size_t rows, size_t columns);
    size_t (*find_nonfinite)(const float *values, size_t count);
} math_table;

extern const math_table math_plain, math_avx2, math_avx512;

#endif
