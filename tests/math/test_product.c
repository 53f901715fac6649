/* Products against a plain sum in double precision, and their independence of threads. */
#include "math/numeric.h"
#include "math/product.h"
#include "platform/blas.h"

#include <pthread.h>

typedef struct problem {
    arena memory;
    product_job job;
    size_t out_size;
    const float *before; /* What `out` held. */
} problem;

static matrix random_matrix(arena *memory, size_t rows, size_t columns, bool transposed,
                            uint64_t *stream) {
    size_t lines = transposed ? columns : rows, length = transposed ? rows : columns;
    size_t stride = length + e2c_random_below(stream, 3);
    return (matrix){random_floats(memory, (lines - 1) * stride + length, 1, stream), stride,
                    transposed};
}

/* The seed chooses the layout, the fused steps and the precision. */
static problem problem_of(size_t rows, size_t depth, size_t columns, uint64_t seed) {
    problem self = {unlimited_arena(), {.rows = rows, .depth = depth, .columns = columns}, 0, NULL};
    product_job *job = &self.job;
    uint32_t layout = e2c_random_below(&seed, 4);
    job->left = random_matrix(&self.memory, rows, depth, layout & 1, &seed);
    job->right = random_matrix(&self.memory, depth, columns, layout & 2, &seed);
    job->out_stride = columns + e2c_random_below(&seed, 3);
    self.out_size = (rows - 1) * job->out_stride + columns;
    self.before = random_floats(&self.memory, self.out_size, 1, &seed);
    if (e2c_random_below(&seed, 2))
        job->bias = random_floats(&self.memory, columns, 1, &seed);
    if (e2c_random_below(&seed, 4)) {
        job->accumulate = e2c_random_below(&seed, 2);
        job->rectify = e2c_random_below(&seed, 2);
    }
    job->bf16 = e2c_random_below(&seed, 2);
    return self;
}

static float *result_of(problem *self, const kernels *math) {
    self->job.out = copy_of(&self->memory, self->before, self->out_size);
    product_run(math, &self->job);
    return self->job.out;
}

/* An operand as the job reads it: for bf16, the nearest number of 8 significant bits. */
static double term(const product_job *job, const matrix *operand, size_t row, size_t column) {
    int exponent;
    double value = *matrix_at(operand, row, column), fraction = frexp(value, &exponent);
    return job->bf16 ? ldexp(nearbyint(fraction * 256), exponent - 8) : value;
}

static double reference(const problem *self, size_t at) {
    const product_job *job = &self->job;
    size_t row = at / job->out_stride, column = at % job->out_stride;
    if (column >= job->columns)
        return self->before[at];
    double sum = job->accumulate ? self->before[at] : job->bias ? job->bias[column] : 0;
    for (size_t k = 0; k < job->depth; k++)
        sum += term(job, &job->left, row, k) * term(job, &job->right, k, column);
    return job->rectify && sum < 0 ? 0 : sum;
}

static void assert_right(size_t rows, size_t depth, size_t columns, uint64_t seed) {
    problem self = problem_of(rows, depth, columns, seed);
    double *expected;
    ALLOCATE(&self.memory, expected, self.out_size);
    for (size_t i = 0; i < self.out_size; i++)
        expected[i] = reference(&self, i);
    EACH_KERNELS(math) {
        const float *found = result_of(&self, math);
        for (size_t i = 0; i < self.out_size; i++)
            assert_near(found[i], expected[i], 1e-6 + 2e-7 * (double)depth);
    }
    arena_release(&self.memory);
}

START_TEST(every_edge_of_a_tile_is_right) {
    uint64_t stream = _i;
    for (size_t columns = 1; columns <= 150; columns++)
        assert_right(_i, random_between(&stream, 1, 20), columns, stream);
}
END_TEST

START_TEST(large_awkward_shapes_are_right) {
    const size_t shapes[][3] = {{67, 131, 100}, {25, 513, 70}, {30, 9, 1400}, {2000, 70, 5},
                                {3, 2000, 65},  {24, 600, 33}, {200, 129, 70}};
    for (uint64_t seed = 0; seed < 8; seed++)
        assert_right(shapes[_i][0], shapes[_i][1], shapes[_i][2], 8 * (uint64_t)_i + seed);
}
END_TEST

START_TEST(an_own_kernel_gives_a_row_the_same_bits_in_any_batch) {
    EACH_KERNELS(math) {
        problem self = problem_of(37, 300, 90, _i);
        const float *whole = result_of(&self, math);
        for (size_t rows = 1; rows < 8 && !strstr(kernels_name(math), "openblas"); rows++) {
            self.job.rows = rows;
            ck_assert_mem_eq(result_of(&self, math), whole, rows * self.job.out_stride * 4);
        }
        arena_release(&self.memory);
    }
}
END_TEST

START_TEST(preparing_an_operand_changes_no_bit) {
    EACH_KERNELS(math) {
        uint64_t stream = _i;
        size_t depth = random_between(&stream, 1, 300), columns = random_between(&stream, 16, 300);
        problem self = problem_of(5, depth, columns, stream);
        if (self.job.bf16 || !strstr(kernels_name(math), "openblas")) {
            const float *plain = result_of(&self, math);
            product_job first = self.job;
            size_t size = product_room(depth, columns, first.bf16);
            float *room = random_floats(&self.memory, size, 1, &stream);
            bool made = false;
            product_prepare(math, &first, room, &made);
            if (made) /* The second call must not read the operand again. */
                self.job.right.values = NULL;
            product_prepare(math, &self.job, room, &made);
            ck_assert_mem_eq(result_of(&self, math), plain, self.out_size * sizeof(float));
        }
        arena_release(&self.memory);
    }
}
END_TEST

START_TEST(bf16_rounds_ties_to_even_and_keeps_what_is_not_finite) {
    const uint32_t heavy_nan_bits = 0x7fffffff;
    float left[] = {1 + 0x1p-8f, 1 + 0x3p-8f, -1 - 0x1.01p-8f, INFINITY, 0}, one = 1, out[5];
    memcpy(&left[4], &heavy_nan_bits, sizeof *left);
    EACH_KERNELS(math) {
        product_run(math, &(product_job){.rows = 5,
                                         .depth = 1,
                                         .columns = 1,
                                         .left = {left, 1, false},
                                         .right = {&one, 1, false},
                                         .out = out,
                                         .out_stride = 1,
                                         .bf16 = true});
        ck_assert(out[0] == 1 && out[1] == 1 + 0x1p-6f && out[2] == -1 - 0x1p-7f);
        ck_assert(out[3] == INFINITY && isnan(out[4]));
    }
}
END_TEST

/* The call sets what OPENBLAS_NUM_THREADS sets. */
START_TEST(the_threads_of_openblas_change_no_bit_and_stay_as_the_host_set_them) {
    problem self = problem_of(131, 397, 150, _i);
    self.job.bf16 = false;
    int original = openblas_get_num_threads();
    EACH_KERNELS(math) {
        const float *results[2];
        for (int threads = 1; threads <= 2; threads++) {
            openblas_set_num_threads(threads);
            int granted = openblas_get_num_threads();
            results[threads - 1] = result_of(&self, math);
            ck_assert_int_eq(openblas_get_num_threads(), granted);
        }
        ck_assert_mem_eq(results[0], results[1], self.out_size * sizeof(float));
    }
    openblas_set_num_threads(original);
    arena_release(&self.memory);
}
END_TEST

typedef struct caller {
    pthread_t thread;
    const kernels *math;
    problem work;
    const float *expected;
    int mismatches;
} caller;

static void *repeat_product(void *context) {
    caller *self = context;
    for (int i = 0; i < 50; i++)
        self->mismatches += memcmp((const char *)result_of(&self->work, self->math), self->expected,
                                   self->work.out_size * sizeof(float)) != 0;
    return NULL;
}

START_TEST(threads_that_multiply_at_once_get_the_same_bits_as_alone) {
    enum { THREADS = 4 };
    EACH_KERNELS(math) {
        caller callers[THREADS];
        for (int i = 0; i < THREADS; i++) {
            callers[i] = (caller){.math = math, .work = problem_of(70, 70, 70, i)};
            callers[i].expected = result_of(&callers[i].work, math);
        }
        for (int i = 0; i < THREADS; i++)
            ck_assert_int_eq(pthread_create(&callers[i].thread, NULL, repeat_product, &callers[i]),
                             0);
        for (int i = 0; i < THREADS; i++) {
            pthread_join(callers[i].thread, NULL);
            ck_assert_int_eq(callers[i].mismatches, 0);
            arena_release(&callers[i].work.memory);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_edge_of_a_tile_is_right, 1, 14);
    tcase_add_loop_test(tests, large_awkward_shapes_are_right, 0, 7);
    tcase_add_loop_test(tests, an_own_kernel_gives_a_row_the_same_bits_in_any_batch, 0, 12);
    tcase_add_loop_test(tests, preparing_an_operand_changes_no_bit, 0, 24);
    tcase_add_test(tests, bf16_rounds_ties_to_even_and_keeps_what_is_not_finite);
    tcase_add_loop_test(tests, the_threads_of_openblas_change_no_bit_and_stay_as_the_host_set_them,
                        0, 3);
    tcase_add_test(tests, threads_that_multiply_at_once_get_the_same_bits_as_alone);
}
