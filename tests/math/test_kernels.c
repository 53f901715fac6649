/* The array kernels and the elementary functions, against libm and plain loops. */
#include "math/numeric.h"

#include <float.h>

#define SIMD_CODE "math/functions_simd.h"
#include "platform/simd_plain.h"

static arena memory;
static uint64_t stream;

static void start(void) {
    memory = unlimited_arena();
    stream = 1;
}

static void finish(void) {
    arena_release(&memory);
}

static float *values_of(size_t count, float reach) {
    return random_floats(&memory, count, reach, &stream);
}

START_TEST(elementary_functions_are_within_a_millionth) {
    for (int i = 0; i <= 20000; i++) {
        float unit = (float)i / 20000, x = 200 * unit * unit * unit * (i % 2 ? 1 : -1);
        assert_near(sigmoid(splat(x))[0], 1 / (1 + exp(-(double)x)), 1e-6);
        assert_near(hyperbolic_tangent(splat(x))[0], tanh((double)x), 1e-6);
        assert_near(cosine_of_turns(splat(unit))[0], cos(2 * M_PI * unit), 1e-6);
        float positive = expf(x / 4);
        double expected = log((double)positive);
        assert_near(logarithm(splat(positive))[0], expected, 1e-6 * fabs(expected));
    }
    floats nan = splat(NAN);
    ck_assert(isnan(sigmoid(nan)[0]) && isnan(hyperbolic_tangent(nan)[0]));
    ck_assert(isnan(logarithm(nan)[0]));
}
END_TEST

START_TEST(exp_is_accurate_and_saturates) {
    enum { COUNT = 10007 };
    const float *in = values_of(COUNT, 87);
    EACH_KERNELS(math) {
        float *out = copy_of(&memory, in, COUNT);
        kernels_exp(math, out, out, COUNT);
        for (size_t i = 0; i < COUNT; i++)
            assert_near(out[i] / exp((double)in[i]), 1, 1e-6);
        float edges[] = {0, -1e4f, -INFINITY, 1e4f, NAN};
        kernels_exp(math, edges, edges, 5);
        ck_assert(edges[0] == 1 && edges[1] == 0 && edges[2] == 0);
        ck_assert(edges[3] == INFINITY && isnan(edges[4]));
    }
}
END_TEST

START_TEST(standardising_clamps_and_leaves_the_gaps_between_rows) {
    EACH_KERNELS(math) for (size_t size = 1; size < 40; size++) {
        size_t rows = 3, stride = size + size % 3;
        float *in = values_of(rows * size, 4), *mean = values_of(size, 1);
        float *scale = values_of(size, 2), *before = values_of(rows * stride, 9);
        float *out = copy_of(&memory, before, rows * stride);
        kernels_standardise(math, out, stride, in, rows, size, mean, scale, size % 2, 2);
        for (size_t at = 0; at < rows * stride; at++) {
            size_t i = at % stride;
            double expected = before[at];
            if (i < size) {
                double scaled = (in[at / stride * size + i] - mean[i]) * scale[i];
                expected = fmin(2, fmax(-2, size % 2 ? asinh(scaled) : scaled));
            }
            assert_near(out[at], expected, 1e-6);
        }
    }
}
END_TEST

START_TEST(parts_are_summed_in_order) {
    EACH_KERNELS(math) for (size_t count = 1; count < 40; count++) {
        size_t parts = 1 + count % 5, stride = count + 3;
        float *in = values_of(parts * stride, 1), *out = values_of(count, 1);
        double norm = kernels_sum_parts(math, out, in, parts, stride, count);
        for (size_t i = 0; i < count; i++) {
            float sum = 0;
            for (size_t part = 0; part < parts; part++)
                sum += in[part * stride + i];
            assert_near(out[i], sum, 0);
            norm -= (double)sum * sum;
        }
        assert_near(norm, 0, 1e-12);
    }
}
END_TEST

START_TEST(rows_are_copied_and_the_gaps_left) {
    EACH_KERNELS(math) for (size_t size = 0; size < 40; size++) {
        size_t rows = 3, from = size % 2 ? size + 1 : 0, to = size + 2;
        float *in = values_of(rows * (size + 1), 1), *before = values_of(rows * to, 9);
        float *out = copy_of(&memory, before, rows * to);
        kernels_copy_rows(math, out, to, in, from, rows, size);
        for (size_t at = 0; at < rows * to; at++)
            assert_near(out[at], at % to < size ? in[at / to * from + at % to] : before[at], 0);
    }
}
END_TEST

START_TEST(rows_are_transposed) {
    EACH_KERNELS(math) for (size_t columns = 1; columns < 70; columns++) {
        size_t rows = random_between(&stream, 1, 50);
        float *in = values_of(rows * columns, 1), *out = values_of(rows * columns, 1);
        kernels_transpose(math, out, in, rows, columns);
        for (size_t j = 0; j < columns; j++)
            for (size_t i = 0; i < rows; i++)
                assert_near(out[j * rows + i], in[i * columns + j], 0);
    }
}
END_TEST

START_TEST(the_first_value_that_is_not_finite_is_found) {
    enum { COUNT = 37 };
    const float bad[] = {NAN, INFINITY, -INFINITY};
    EACH_KERNELS(math) {
        float *values = values_of(COUNT, 1);
        values[0] = FLT_MAX;
        for (size_t at = COUNT; at--;) {
            values[at] = bad[at % 3];
            ck_assert_uint_eq(kernels_find_nonfinite(math, values, COUNT), at);
            ck_assert_uint_eq(kernels_find_nonfinite(math, values, at / 2), at / 2);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, finish);
    tcase_add_test(tests, elementary_functions_are_within_a_millionth);
    tcase_add_test(tests, exp_is_accurate_and_saturates);
    tcase_add_test(tests, standardising_clamps_and_leaves_the_gaps_between_rows);
    tcase_add_test(tests, parts_are_summed_in_order);
    tcase_add_test(tests, rows_are_copied_and_the_gaps_left);
    tcase_add_test(tests, rows_are_transposed);
    tcase_add_test(tests, the_first_value_that_is_not_finite_is_found);
}
