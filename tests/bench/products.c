/* Prints GFLOP/s on one thread for the products that training runs, on the library's own kernels
 * and on OpenBLAS. It is the evidence for the choice between them in lib/math/kernels.c.
 * Compare like with like by setting OPENBLAS_CORETYPE: Haswell is AVX2, SkylakeX is AVX-512. */
#include "math/product.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_FLOATS = 1 << 20, TRIALS = 25, FEW_ROWS = 4 };

typedef struct shape {
    const char *use;
    size_t rows, depth, columns;
    bool left_transposed, right_transposed;
} shape;

static const shape shapes[] = {
    {"first layer", 96, 10, 64, false, false},
    {"first layer", 96, 57, 64, false, false},
    {"first layer", 96, 500, 64, false, false},
    {"hidden layer", 1, 64, 64, false, false},
    {"hidden layer", 8, 64, 64, false, false},
    {"hidden layer", 96, 32, 32, false, false},
    {"hidden layer", 96, 64, 64, false, false},
    {"hidden layer", 96, 100, 100, false, false},
    {"hidden layer", 96, 128, 128, false, false},
    {"hidden layer", 96, 256, 256, false, false},
    {"hidden layer", 96, 512, 512, false, false},
    {"hidden, backward", 96, 64, 64, false, true},
    {"hidden, backward", 96, 256, 256, false, true},
    {"head", 96, 64, 2, false, true},
    {"head", 96, 64, 5, false, true},
    {"head", 96, 64, 1400, false, false},
    {"GRU step", 1, 64, 192, false, false},
    {"GRU step", 4, 128, 384, false, false},
    {"GRU step, backward", 4, 384, 128, false, false},
    {"GRU input", 512, 128, 384, false, false},
    {"GRU input, backward", 512, 384, 128, false, true},
    {"weight gradient", 2, 96, 64, true, false},
    {"weight gradient", 10, 96, 64, true, false},
    {"weight gradient", 64, 96, 64, true, false},
    {"weight gradient", 128, 96, 128, true, false},
    {"weight gradient", 128, 512, 384, true, false},
    {"weight gradient", 512, 96, 512, true, false},
};

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* One call, without the pieces or the fused steps. */
static void run_bare_openblas(const product_job *job) {
    cblas_sgemm(CblasRowMajor, job->left.transposed ? CblasTrans : CblasNoTrans,
                job->right.transposed ? CblasTrans : CblasNoTrans, (blasint)job->rows,
                (blasint)job->columns, (blasint)job->depth, 1, job->left.values,
                (blasint)job->left.stride, job->right.values, (blasint)job->right.stride, 0,
                job->out, (blasint)job->out_stride);
}

/* The best of several trials. A null `math` is bare OpenBLAS. */
static double gigaflops(const kernels *math, const product_job *given) {
    static _Alignas(64) float room[MOST_FLOATS];
    product_job prepared = *given, *job = &prepared;
    if (math && job->rows <= FEW_ROWS && !job->left.transposed)
        product_prepare(math, job, room, &(bool){false});
    double flops = 2.0 * (double)(job->rows * job->depth * job->columns), best = 0;
    int repeats = 1 + (int)(2e7 / (flops + 2e4));
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = thread_seconds();
        for (int i = 0; i < repeats; i++)
            math ? product_run(math, job) : run_bare_openblas(job);
        double rate = flops * repeats / (thread_seconds() - start) / 1e9;
        best = rate > best ? rate : best;
    }
    return best;
}

static void print_shape(const shape *size, float *values) {
    const float *left = values, *right = left + MOST_FLOATS;
    product_job job = {
        .rows = size->rows,
        .depth = size->depth,
        .columns = size->columns,
        .left = {left, size->left_transposed ? size->rows : size->depth, size->left_transposed},
        .right = {right, size->right_transposed ? size->depth : size->columns,
                  size->right_transposed},
        .out = values + 2 * (size_t)MOST_FLOATS,
        .out_stride = size->columns,
        .bias = size->left_transposed ? NULL : right,
    };
    printf("%-20s %5zu %5zu %7zu", size->use, size->rows, size->depth, size->columns);
    for (int choice = KERNELS_AVX2; choice <= KERNELS_OPENBLAS; choice++) {
        const kernels *math;
        if (kernels_select(&math, choice, &(e2c_hooks){0}) == E2C_OK)
            printf(" %9.1f", gigaflops(math, &job));
        else
            printf(" %9s", "-");
    }
    printf(" %9.1f", gigaflops(NULL, &job));
    const kernels *widest;
    job.bf16 = true;
    if (kernels_select(&widest, KERNELS_AUTO, &(e2c_hooks){0}) == E2C_OK &&
        kernels_have_bf16(widest))
        printf(" %9.1f\n", gigaflops(widest, &job));
    else
        printf(" %9s\n", "-");
}

int main(void) {
    float *values = aligned_alloc(64, sizeof(float) * 3 * MOST_FLOATS);
    if (!values)
        return EXIT_FAILURE;
    for (int i = 0; i < 3 * MOST_FLOATS; i++)
        values[i] = (float)(i % 101 - 50) / 50;
    openblas_set_num_threads(1);
    printf("GFLOP/s on one thread; OpenBLAS runs its %s kernels.\n", openblas_get_corename());
    printf("%-20s %5s %5s %7s %9s %9s %9s %9s %9s\n", "", "rows", "depth", "columns", "avx2",
           "avx512", "openblas", "one sgemm", "bf16");
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        print_shape(&shapes[i], values);
    free(values);
    return EXIT_SUCCESS;
}
