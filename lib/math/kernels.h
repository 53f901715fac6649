/* The vector kernels of one instruction set, chosen at run time. */
#ifndef MATH_KERNELS_H
#define MATH_KERNELS_H

#include <e2c/hooks.h>
#include <stdbool.h>

typedef struct kernels kernels;

/* The values of the key `kernels`. Plain is what every CPU of its family has: SSE2 or NEON. */
enum { KERNELS_AUTO, KERNELS_PLAIN, KERNELS_AVX2, KERNELS_AVX512, KERNELS_OPENBLAS };

/* `choice` is the key `kernels`; one that this CPU lacks is an error. The result is constant. */
e2c_status kernels_select(const kernels **selected, int choice, const e2c_hooks *hooks);
const char *kernels_name(const kernels *self);

/* Whether bf16 products have instructions of their own. Without, they are emulated, and slow. */
bool kernels_have_bf16(const kernels *self);

/* out = exp(in), which may be the same array. */
void kernels_exp(const kernels *self, float *out, const float *in, size_t count);

/* out = clamp(z, ±bound), or with `soft` clamp(asinh(z), ±bound), where z = (in - centre) × scale.
 * Rows have `size` values, and lie `out_stride` apart in `out`. */
void kernels_standardise(const kernels *self, float *out, size_t out_stride, const float *in,
                         size_t rows, size_t size, const float *centre, const float *scale,
                         bool soft, float bound);

/* out = the sum, in order, of `parts` arrays that lie `stride` apart. Returns its squared norm. */
double kernels_sum_parts(const kernels *self, float *out, const float *in, size_t parts,
                         size_t stride, size_t count);

/* Copies `rows` rows of `size` values, which lie those strides apart. It suits short rows. */
void kernels_copy_rows(const kernels *self, float *out, size_t out_stride, const float *in,
                       size_t in_stride, size_t rows, size_t size);

/* out, [columns][rows], = the transpose of in, [rows][columns]. They must not overlap. */
void kernels_transpose(const kernels *self, float *out, const float *in, size_t rows,
                       size_t columns);

/* The index of the first value that is not finite, or `count`. */
size_t kernels_find_nonfinite(const kernels *self, const float *values, size_t count);

#endif
