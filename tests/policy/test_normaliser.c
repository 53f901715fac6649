#include "policy/normaliser.h"

#include "core/config.h"
#include "support/test.h"

#include <float.h>
#include <math.h>

enum { ROWS = 2000 };

static arena *memory;
static normaliser fitted;

static void start(void) {
    const kernels *math;
    memory = config_object(NULL, sizeof *memory);
    assert_ok(kernels_select(&math, 0, &memory->hooks));
    normaliser_init(&fitted, memory, math, 1);
}

static void finish(void) {
    arena_release(memory);
}

static void absorb(const float *values, size_t rows) {
    double tally[3] = {0};
    normaliser_tally(&fitted, tally, values, rows / 3);
    normaliser_tally(&fitted, tally, values + rows / 3, rows - rows / 3);
    normaliser_absorb(&fitted, tally);
}

static float applied(float value) {
    float result;
    normaliser_apply(&fitted, &result, 1, &value, 1);
    return result;
}

START_TEST(matches_two_pass_moments_in_any_units) {
    static const float centres[] = {0, 1000, 1000, 0, 5e-6f, -1e12f, 0, 0};
    static const float spreads[] = {1, 1, 0.01f, 1e-6f, 1e-7f, 1e9f, 1e-25f, 1e30f};
    float values[ROWS];
    uint64_t stream = 1;
    double mean = 0, variance = 0;
    for (int i = 0; i < ROWS; i++) {
        float drift = 2.0f * i / ROWS;
        values[i] = centres[_i] + spreads[_i] * (e2c_random_normal(&stream) + drift);
        mean += (double)values[i] / ROWS;
    }
    for (int i = 0; i < ROWS; i++)
        variance += pow(values[i] - mean, 2) / ROWS;
    for (int done = 0; done < ROWS; done += ROWS / 4)
        absorb(values + done, ROWS / 4);

    double deviation = sqrt(variance);
    ck_assert_double_eq(fitted.count, ROWS);
    ck_assert_double_eq_tol((fitted.exact_mean[0] - mean) / deviation, 0, 1e-5);
    ck_assert_double_eq_tol(fitted.scale[0] * deviation, 1, 1e-4);
    ck_assert_float_eq_tol(applied((float)(mean + 2 * deviation)), 2, 0.01f);
    ck_assert_float_eq(applied((float)(mean - 100 * deviation)), -NORMALISER_BOUND);
}
END_TEST

START_TEST(silences_a_constant_until_it_varies) {
    static const float constants[] = {0, 1, 1000.1f, -3.3e-7f, FLT_MAX / 4};
    float values[ROWS], constant = constants[_i];
    for (int i = 0; i < ROWS; i++)
        values[i] = constant;
    for (int round = 0; round < 3; round++) {
        absorb(values, ROWS);
        ck_assert_float_eq(applied(constant), 0);
        ck_assert_float_eq(applied(2 * constant + 1), 0);
    }
    values[5] = constant ? 2 * constant : 1e-9f;
    absorb(values, ROWS);
    ck_assert_float_eq(applied(values[5]), copysignf(NORMALISER_BOUND, values[5]));
    ck_assert_float_eq_tol(applied(constant), 0, 0.1f);
}
END_TEST

START_TEST(passes_inputs_through_until_it_has_seen_some) {
    absorb((const float[]){0}, 0);
    ck_assert_float_eq(applied(0.25f), 0.25f);
    ck_assert_float_eq(applied(FLT_MAX), NORMALISER_BOUND);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, finish);
    tcase_add_loop_test(tests, matches_two_pass_moments_in_any_units, 0, 8);
    tcase_add_loop_test(tests, silences_a_constant_until_it_varies, 0, 5);
    tcase_add_test(tests, passes_inputs_through_until_it_has_seen_some);
}
