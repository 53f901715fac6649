/* The matrix product, with the steps that a layer fuses into it. */
#ifndef MATH_PRODUCT_H
#define MATH_PRODUCT_H

#include "math/kernels.h"

#include <stdbool.h>

/* Element (i, j) is values[i × stride + j], or values[j × stride + i] if transposed. */
typedef struct matrix {
    const float *values;
    size_t stride;
    bool transposed;
} matrix;

/* out = left × right + (out if `accumulate`, else `bias` if there is one), then `rectify`. */
typedef struct product_job {
    size_t rows, columns, depth;
    matrix left;  /* [rows][depth] */
    matrix right; /* [depth][columns] */
    float *out;   /* [rows][columns] */
    size_t out_stride;
    const float *bias; /* [columns], or null */
    bool accumulate;
    bool rectify;    /* ReLU, which keeps a NaN. */
    bool bf16;       /* Rounds `left` and `right` to 8 significant bits. Sums keep all 24. */
    bool paired;     /* Set by product_prepare: `right` is already rounded, two terms to a word. */
    bool rows_alike; /* A row's bits must not depend on its place or on the others, as OpenBLAS's
                        do. */
} product_job;

/* Runs on the calling thread alone, and any number of threads may call it at once. */
void product_run(const kernels *math, const product_job *job);

/* For many products with one `right`: if the kernel would copy it each time, points the job at a
 * copy in `room`. It first makes that, unless `*made` says that an earlier call did. */
void product_prepare(const kernels *math, product_job *job, float *room, bool *made);

/* The floats that `room` needs. Those for single precision serve bf16 too. */
size_t product_room(size_t depth, size_t columns, bool bf16);

static inline size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

static inline const float *matrix_at(const matrix *self, size_t row, size_t column) {
    return self->values +
           (self->transposed ? column * self->stride + row : row * self->stride + column);
}

#endif
