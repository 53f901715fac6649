#include "math/statistics.h"
#include "support/test.h"

#include <math.h>

START_TEST(quantiles_match_tables_and_closed_forms) {
    ck_assert_double_eq_tol(normal_quantile(0.05), 1.644853627, 1e-8);
    ck_assert_double_eq_tol(normal_quantile(1e-6), 4.753424309, 1e-8);
    ck_assert_double_eq_tol(student_quantile(0.025, 10), 2.228138852, 1e-8);
    ck_assert_double_eq_tol(student_quantile(0.05, 1e7), 1.644853779, 1e-6);
    for (int digits = 1; digits <= 7; digits++) {
        double risk = pow(10, -digits);
        ck_assert_double_eq_tol(student_quantile(risk, 1) * tan(M_PI * risk), 1, 1e-9);
        double two = (1 - 2 * risk) / sqrt(2 * risk * (1 - risk));
        ck_assert_double_eq_tol(student_quantile(risk, 2) / two, 1, 1e-9);
    }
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
        double risk = bonferroni_risk(1 + e2c_random_below(&stream, 100));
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

/* A sample of 1,000 with `ones` ones among zeros. */
static residuals events_among_zeros(int ones) {
    residuals spread = {0};
    for (int i = 0; i < 1000; i++)
        residuals_add(&spread, (i < ones) - ones / 1000.0);
    return spread;
}

START_TEST(bound_on_a_mean_is_near_the_exact_one_and_never_under_t) {
    ck_assert_double_eq(residuals_allowance(&(residuals){.count = 9}, 0.05), 0);
    for (int ones = 1; ones < 1000; ones += 1 + ones / 8) {
        residuals spread = events_among_zeros(ones);
        double allowance = residuals_allowance(&spread, 0.05);
        double exact = clopper_pearson_upper(ones, 1000, 0.05);
        ck_assert_double_ge(ones / 1000.0 + allowance, exact * 0.995);
        ck_assert_double_le(ones / 1000.0 + allowance, exact + 0.002);
        ck_assert_double_ge(allowance, student_quantile(0.05, 999) * residuals_deviation(&spread) /
                                           sqrt(1000));
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, quantiles_match_tables_and_closed_forms);
    tcase_add_test(tests, no_event_has_a_closed_form_bound);
    tcase_add_test(tests, clopper_pearson_leaves_the_risk_in_the_binomial_tail);
    tcase_add_test(tests, bound_on_a_mean_is_near_the_exact_one_and_never_under_t);
}
