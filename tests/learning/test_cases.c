/* With its defaults, the learner solves each of the suite's tasks that has a known answer. */
#include "suite/task.h"
#include "support/test.h"

START_TEST(a_case_nears_its_optimum_within_its_limits) {
    const task *row = task_at(_i);
    run_result result;
    assert_ok(task_run(&result, row, &(run_settings){.seed = 1, .scale = 1}));
    ck_assert_msg(result.met, "%s misses its limit.\n%s", row->name, result.verdicts);
    double share = task_share(row, result.team_return);
    ck_assert_msg(share >= 0.9, "%s returns %g: %.0f%% of the way from %g to %g", row->name,
                  result.team_return, 100 * share, row->floor.value, row->best.value);
}
END_TEST

void add_tests(TCase *tests) {
    for (int i = 0; task_at(i); i++)
        if (task_at(i)->known_answer)
            tcase_add_loop_test(tests, a_case_nears_its_optimum_within_its_limits, i, i + 1);
}
