#include "math/statistics.h"
#include "support/test.h"

#include <math.h>

START_TEST(normal_quantiles_match_the_tables) {
    ck_assert_double_eq_tol(normal_quantile(0.05), 1.644853627, 1e-8);
    ck_assert_double_eq_tol(normal_quantile(1e-6), 4.753424309, 1e-8);
}
END_TEST

START_TEST(no_event_has_a_closed_form_bound) {
    ck_assert_double_eq_tol(clopper_pearson_upper(0, 300, 0.05), 0.0099, 0.00005);
    for (int digits = 0; digits <= 7; digits++) {
        double trials = pow(10, digits), expected = -expm1(log(0.05) / trials);
        ck_assert_double_eq_tol(clopper_pearson_upper(0, trials, 0.05) / expected, 1, 1e-7);
    }
    ck_assert_double_eq(clopper_pearson_upper(7, 7, 0.05), 1);
    ck_assert_double_eq_tol(clopper_pearson_upper(5e6, 1e7, 0.05), 0.5 + 1.644854 * 0.5 / sqrt(1e7),
                            1e-7);
}
END_TEST

START_TEST(clopper_pearson_leaves_the_risk_in_the_binomial_tail) {
    uint64_t stream = 1;
    for (int round = 0; round < 200; round++) {
        uint32_t trials = 1 + e2c_random_below(&stream, 2000);
        uint32_t events = e2c_random_below(&stream, trials);
        double risk = TEST_RISK / (1 + e2c_random_below(&stream, 100));
        double bound = clopper_pearson_upper(events, trials, risk);
        double tail = 0, log_term = trials * log1p(-bound);
        for (uint32_t k = 0; k <= events; k++) {
            tail += exp(log_term);
            log_term += log((trials - k) / (k + 1.0) * bound / (1 - bound));
        }
        ck_assert_double_eq_tol(tail / risk, 1, 1e-6);
    }
}
END_TEST

enum { COUNT = 1000 };

/* The mean of `scores`, with an unseen one of `worst`. */
static ratio_sample sample_of(const double *scores, double sign, double worst) {
    static double ones[COUNT];
    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    return (ratio_sample){scores, ones, COUNT, sign, worst, 1};
}

START_TEST(the_bound_on_a_mean_of_zeros_and_ones_is_the_exact_one) {
    double scores[COUNT], risk = _i ? 0.001 : 0.05;
    for (int ones = 0; ones < COUNT; ones += 1 + ones / 8) {
        for (int i = 0; i < COUNT; i++)
            scores[i] = i < ones;
        double mean = (double)ones / COUNT;
        ratio_sample above = sample_of(scores, 1, 1), below = sample_of(scores, -1, 0);
        double exact = clopper_pearson_upper(ones, COUNT, risk);
        ck_assert_double_eq_tol(ratio_upper(&above, mean, risk), exact, 0.01 * (exact - mean));
        ck_assert_double_eq_tol(ratio_deviate(&above, exact), normal_quantile(risk), 0.01);
        ck_assert_double_eq_tol(1 + ratio_upper(&below, -mean, risk),
                                clopper_pearson_upper(COUNT - ones, COUNT, risk), 5e-5);
    }
}
END_TEST

/* Draws the weights that the bound is defined by. */
START_TEST(the_bound_leaves_the_risk_among_dirichlet_weights) {
    enum { EPISODES = 30, DRAWS = 20000 };
    uint64_t stream = (uint64_t)_i;
    double scores[EPISODES + 1], exposures[EPISODES + 1], score = 0, exposure = 0;
    for (int i = 0; i < EPISODES; i++) {
        exposure += exposures[i] = 1 + e2c_random_below(&stream, 20);
        score += scores[i] = exposures[i] * pow(e2c_random_uniform(&stream, 0, 1), 1 + 4 * _i);
    }
    scores[EPISODES] = exposures[EPISODES] = 40;
    ratio_sample sample = {scores, exposures, EPISODES, 1, 40, 40};
    double upper = ratio_upper(&sample, score / exposure, 0.05), above = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        double sum = 0;
        for (int i = 0; i <= EPISODES; i++)
            sum -= logf(e2c_random_uniform(&stream, 1e-9F, 1)) * (scores[i] - upper * exposures[i]);
        above += sum > 0;
    }
    ck_assert_double_eq_tol(above / DRAWS, 0.05, 0.006);
}
END_TEST

START_TEST(a_heavier_tail_reaches_further) {
    double reach = 0;
    for (int power = 0; power < 4; power++) {
        tail_sample tail = {0};
        for (int rank = 50; rank > 0; rank--)
            tail_add(&tail, pow(rank, -0.2 * power));
        ck_assert(power == 0 ? tail_reach(&tail) == 1 : tail_reach(&tail) > reach);
        reach = tail_reach(&tail);
    }
    ck_assert_double_eq(tail_reach(&(tail_sample){0}), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, normal_quantiles_match_the_tables);
    tcase_add_test(tests, no_event_has_a_closed_form_bound);
    tcase_add_test(tests, clopper_pearson_leaves_the_risk_in_the_binomial_tail);
    tcase_add_loop_test(tests, the_bound_on_a_mean_of_zeros_and_ones_is_the_exact_one, 0, 2);
    tcase_add_loop_test(tests, the_bound_leaves_the_risk_among_dirichlet_weights, 0, 3);
    tcase_add_test(tests, a_heavier_tail_reaches_further);
}
