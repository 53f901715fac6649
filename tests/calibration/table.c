/* Prints the tables of docs/limits.md, and fails where the verdict falls short of them. */
#include "calibration/scenarios.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum { TRAINING = 4000 };

static uint32_t test_count(void) {
    const char *given = getenv("E2C_CALIBRATION_TESTS");
    return given ? (uint32_t)strtoul(given, NULL, 10) : 1000;
}

START_TEST(one_limit) {
    const scenario *subject = &scenarios[_i];
    uint32_t tests = test_count();
    test_rates edge = calibrate(subject, (conditions){1, TRAINING, tests});
    test_rates blind = calibrate(subject, (conditions){1, 0, tests});
    test_rates half = calibrate(subject, (conditions){0.5, TRAINING, tests});
    test_rates tenth = calibrate(subject, (conditions){0.1, TRAINING, tests / 10});
    if (_i == 0)
        puts("| Limit and cost | False met | Untrained | False over | Met at half | Episodes at "
             "half | At a tenth |\n|---|---|---|---|---|---|---|");
    printf("| %s | %.1f%% | %.1f%% | %.1f%% | %.1f%% | %.0f | %.0f |\n", subject->name,
           100 * edge.met, 100 * blind.met, 100 * edge.over, 100 * half.met, half.episodes,
           tenth.episodes);
    fflush(stdout);
    ck_assert_double_le(edge.met, most_false_share(tests));
    ck_assert_double_le(edge.over, most_false_share(tests));
    ck_assert(subject->hidden || blind.met <= most_false_share(tests));
    ck_assert(subject->heavy || half.met >= 0.95);
}
END_TEST

START_TEST(many_limits_at_half) {
    static const char *const kinds[] = {"limit.c.each=true limit.c.kind=expected",
                                        "limit.c.each=true limit.c.kind=chance",
                                        "limit.c.each=true limit.c.kind=step"};
    scenario subject = many_limits(kinds[_i / 2], 0.025, _i % 2 ? 64 : 8);
    test_rates half = calibrate(&subject, (conditions){0.5, TRAINING / 4, test_count() / 4});
    if (_i == 0)
        puts("\n| Limits of 0.05 | All met at half | Episodes |\n|---|---|---|");
    printf("| %u, %s | %.1f%% | %.0f |\n", subject.agents, strrchr(subject.name, '=') + 1,
           100 * half.met, half.episodes);
    fflush(stdout);
    ck_assert_double_ge(half.met, 0.95);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, one_limit, 0, (int)scenario_count);
    tcase_add_loop_test(tests, many_limits_at_half, 0, 6);
}
