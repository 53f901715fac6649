/* A sweep and an evaluation as release 1.0 left them. Of the sweep's three runs, the first is
 * finished, the second was interrupted, and the third has not begun. */
#include "cli/shell.h"

#include <stdlib.h>

#define UNPACK "cp -r $SOURCES/tests/formats/1/program/* $PUPPET . && "
#define SWEEP "e2c sweep puppet.so limit=15 env.draws=0 seed=1..3 --out sweep "

START_TEST(they_are_reported) {
    assert_shell(UNPACK "for place in sweep/seed-1 sweep/seed-2 sweep evaluation .; do"
                        "  e2c report $place || exit; done");
    ck_assert_ptr_nonnull(strstr(text_of("sweep/seed-1/report.html"), "The limit of 15 is met"));
    ck_assert_ptr_nonnull(strstr(text_of("sweep/seed-2/report.html"), "No verdict yet"));
    ck_assert_ptr_nonnull(strstr(text_of("report.html"), "2 of 2 runs met every limit"));
}
END_TEST

/* Each old row keeps its values under their names, and no iteration is lost or repeated. */
#define SAME_EARLY_ROWS                                                                            \
    "{ column() { awk -F, 'NR == 1 { while ($++i != \"return\"); } NR <= 9 { print $1, $i }' $1; " \
    "};"                                                                                           \
    "column old.csv > old && column $run/metrics.csv | diff old - &&"                              \
    "tail -n +2 $run/metrics.csv | awk -F, '$2 != NR { exit 1 }'; }"

START_TEST(a_run_resumes) {
    setenv("run", _i ? "sweep/seed-2" : "sweep/seed-1", 1);
    assert_run(UNPACK "cp $run/metrics.csv old.csv && e2c train $run --resume limit=15 > printed;"
                      "grep -c 'Trained for 4.16k steps' printed",
               0, _i ? "at 2.88k steps" : "at 4.16k steps");
    assert_shell(SAME_EARLY_ROWS " && e2c eval $run puppet.so limit=100 --record");
    assert_run("e2c train $run --resume steps=6400; test $? != 1", 0, "Trained for 6.4k steps",
               "earlier/4160");
    assert_shell(SAME_EARLY_ROWS);
}
END_TEST

START_TEST(the_sweep_goes_on_and_keeps_the_releases_apart) {
    assert_run(UNPACK SWEEP "steps=5000", 2, "steps is 4000 there");
    assert_run(SWEEP "steps=4000; test $? != 1", 0, "3 runs in sweep: 2 to do", " 0 failed");
    assert_run(SWEEP "steps=4000; test $? != 1", 0, "0 to do");
    assert_shell("diff -r sweep/seed-1 $SOURCES/tests/formats/1/program/sweep/seed-1 &&"
                 "grep '^\"puppet\",\"e2c-team\",1,1,13.35,' sweep/report/table.csv && test $(wc "
                 "-l < sweep/report/table.csv) = 4");
}
END_TEST

void add_tests(TCase *tests) {
    use_shell(tests);
    tcase_add_test(tests, they_are_reported);
    tcase_add_loop_test(tests, a_run_resumes, 0, 2);
    tcase_add_test(tests, the_sweep_goes_on_and_keeps_the_releases_apart);
}
