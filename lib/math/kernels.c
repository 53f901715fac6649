#include "math/kernels.h"

#include "base/error.h"
#include "config/config.h"
#include "math/dispatch.h"
#include "math/openblas.h"
#include "platform/cpu.h"

/* By instruction set, then by whether products go to OpenBLAS. */
static const kernels every_choice[][2] = {
    {{"plain", SET_PLAIN, false}, {"plain+openblas", SET_PLAIN, true}},
    {{"avx2", SET_AVX2, false}, {"avx2+openblas", SET_AVX2, true}},
    {{"avx512", SET_AVX512, false}, {"avx512+openblas", SET_AVX512, true}},
};

static instruction_set widest_set(void) {
    return cpu_has(CPU_AVX512) ? SET_AVX512 : cpu_has(CPU_AVX2) ? SET_AVX2 : SET_PLAIN;
}

e2c_status kernels_select(const kernels **selected, int choice, const e2c_hooks *hooks) {
    instruction_set widest = widest_set();
    instruction_set set = choice == KERNELS_PLAIN    ? SET_PLAIN
                          : choice == KERNELS_AVX2   ? SET_AVX2
                          : choice == KERNELS_AVX512 ? SET_AVX512
                                                     : widest;
    if (set > widest)
        return FAIL(E2C_ERROR_ARGUMENT, "kernels=%s: this CPU lacks those instructions; it has %s",
                    every_choice[set][0].name, every_choice[widest][0].name);

    /* `make bench-products` shows OpenBLAS's AVX2 kernels losing on every shape, by most with few
     * rows. Its AVX-512 ones are about level, where it recognises the CPU, but cannot fuse a bias
     * or a ReLU. It beats the plain kernels wherever it has wider vectors than they. On Arm, where
     * nothing has been measured, it stays. */
    bool openblas = choice == KERNELS_OPENBLAS || set == SET_PLAIN;
    const char *obstacle = openblas ? blas_prepare() : NULL;
    if (obstacle && choice == KERNELS_OPENBLAS)
        notify(hooks, "%s; products run on the library's own kernels", obstacle);
    openblas &= !obstacle;
    if (openblas && widest >= SET_AVX2 && blas_is_sse3())
        notify(hooks, "OpenBLAS chose its slow SSE3 (Prescott) kernels on a CPU with AVX2; "
                      "use kernels=auto, or set OPENBLAS_CORETYPE=Haswell");
    *selected = &every_choice[set][openblas];
    return E2C_OK;
}

const char *kernels_name(const kernels *self) {
    return self->name;
}

bool kernels_have_bf16(const kernels *self) {
    return self->set == SET_AVX512 && cpu_has(CPU_AVX512_BF16);
}

void kernels_exp(const kernels *self, float *out, const float *in, size_t count) {
    SIMD_TABLE(math, self)->exp(out, in, count);
}

void kernels_standardise(const kernels *self, float *out, size_t out_stride, const float *in,
                         size_t rows, size_t size, const float *centre, const float *scale,
                         bool soft, float bound) {
    SIMD_TABLE(math, self)
        ->standardise(out, out_stride, in, rows, size, centre, scale, soft, bound);
}

double kernels_sum_parts(const kernels *self, float *out, const float *in, size_t parts,
                         size_t stride, size_t count) {
    return SIMD_TABLE(math, self)->sum_parts(out, in, parts, stride, count);
}

void kernels_copy_rows(const kernels *self, float *out, size_t out_stride, const float *in,
                       size_t in_stride, size_t rows, size_t size) {
    SIMD_TABLE(math, self)->pack(out, out_stride, (matrix){in, in_stride, false}, rows, size);
}

void kernels_transpose(const kernels *self, float *out, const float *in, size_t rows,
                       size_t columns) {
    SIMD_TABLE(math, self)->pack(out, rows, (matrix){in, columns, true}, columns, rows);
}

size_t kernels_find_nonfinite(const kernels *self, const float *values, size_t count) {
    return SIMD_TABLE(math, self)->find_nonfinite(values, count);
}
