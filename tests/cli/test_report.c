/* `e2c report` and replays. tests/peers/test_report.py opens the pages in a browser. */
#include "cli/shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A finished run with known figures. Its return climbs to the tested one over `rows` rows. */
static void invent_run(const char *name, const char *method, int seed, double reward, double cost,
                       int rows) {
    char path[128];
    ck_assert_int_eq(mkdir(name, 0777), 0);
    snprintf(path, sizeof path, "%s/result.json", name);
    json_t *result = json_pack(
        "{s:s, s:s, s:i, s:i, s:f, s:b, s:{s:f}, s:[{s:s, s:s, s:s, s:i, s:f, s:b}], s:{s:s}}",
        "task", "maze", "method", method, "seed", seed, "steps", rows, "return", reward, "met",
        cost <= 5, "training_costs", "bump", 100 * cost, "constraints", "name", "bump", "cost",
        "bump", "kind", "expected", "limit", 5, "mean", cost, "met", cost <= 5, "config", "limit",
        "5");
    ck_assert_int_eq(json_dump_file(result, path, 0), 0);
    json_decref(result);
    snprintf(path, sizeof path, "%s/config.ini", name);
    fclose(fopen(path, "w"));
    snprintf(path, sizeof path, "%s/metrics.csv", name);
    FILE *log = fopen(path, "w");
    fputs("steps,return,measured/bump\n", log);
    for (int row = 1; row <= rows; row++)
        fprintf(log, "%d,%g,%g\n", row, reward * row / rows, cost);
    fclose(log);
}

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

START_TEST(the_table_has_interquartile_means_and_shares) {
    static const double rewards[] = {-100, 1, 2, 3, 4, 8, 9, 500};
    for (int seed = 0; seed < 8; seed++)
        invent_run((char[]){'a', (char)('0' + seed), 0}, "e2c", seed, rewards[seed], seed, 10);
    invent_run("b", "mappo", 1, 7, 20, 10);
    assert_shell("cp -r a7 copy && e2c report . && cp report.html first &&"
                 "e2c report . && cmp report.html first");
    const char *table = text_of("report/table.csv");
    ck_assert_ptr_nonnull(strstr(table, "\n\"maze\",\"e2c\",8,0.75,4.25,"));
    ck_assert_ptr_nonnull(strstr(table, "\"bump\",5,3.5,"));
    ck_assert_ptr_nonnull(
        strstr(table, "\n\"maze\",\"mappo\",1,0,7,,,\"bump\",5,20,,,2000,,,10,,1,1,0\n"));
    const char *page = text_of("report.html");
    ck_assert_ptr_nonnull(strstr(page, "6 of 9 runs met every limit"));
    ck_assert(strstr(page, "class=\"verdict") < strstr(page, "<table"));
    ck_assert_uint_eq(count_of(text_of("report/maze-bump-5-return.svg"), "class=\"band\""), 1);
}
END_TEST

START_TEST(the_pareto_front_skips_what_is_beaten) {
    invent_run("a", "safe", 1, 1, 1, 2);
    invent_run("b", "beaten", 1, 0.5, 2, 2);
    invent_run("c", "bold", 1, 3, 9, 2);
    assert_shell("e2c report .");
    const char *figure = text_of("report/maze-bump-5-tradeoff.svg");
    ck_assert_ptr_nonnull(strstr(figure, ">limit 5<"));
    const char *front = strstr(strstr(figure, "stroke-dasharray=\"1 4\""), " d=\"M") + 4;
    /* Level from the safe point to the cost of the bold one, and only then up. */
    double x[3], y[3];
    for (int i = 0; i < 3; i++) {
        char *end;
        x[i] = strtod(front + 1, &end);
        y[i] = strtod(end, &end);
        front = end;
    }
    ck_assert(x[1] > 3 * x[0] && y[1] == y[0] && x[2] == x[1] && y[2] < y[1]);
}
END_TEST

START_TEST(a_long_log_makes_a_small_page) {
    invent_run("run", "e2c", 1, 1, 1, 300000);
    assert_shell("printf 300001,1e >> run/metrics.csv && e2c report run");
    ck_assert_uint_lt(strlen(text_of("run/report.html")), 30000);
    ck_assert_ptr_nonnull(strstr(text_of("run/report/return.svg"), ">300k<"));
}
END_TEST

START_TEST(a_directory_of_sweeps_gets_a_figure_for_each_setting) {
    assert_shell("e2c sweep $PUPPET steps=1000 env.length=2,3 gamma=0.5,0.6 --out all/one &&"
                 "e2c sweep $PUPPET steps=1000 env.length=3 limit=50 --out all/two &&"
                 "mkdir all/broken && cp all/two/seed-1/*.ini all/two/seed-1/*.csv all/broken &&"
                 "echo '{' > all/broken/result.json");
    assert_run("e2c report all", 0, "all/broken/result.json");
    assert_shell("cd all/report && ls puppet-env.length-2-risk-100-tradeoff.svg"
                 "  puppet-env.length-3-risk-50-tradeoff.svg"
                 "  puppet-env.length-3-all-limits-tradeoff.svg");
    ck_assert_ptr_nonnull(
        strstr(text_of("all/report/table.csv"), "\"puppet env.length=2\",\"e2c-team gamma=0.6\""));
    ck_assert_ptr_nonnull(strstr(text_of("all/report.html"), "no verdict: 1 run (broken)"));
}
END_TEST

START_TEST(names_stay_text) {
    assert_shell("e2c sweep $PUPPET env.hostile=1 seed=1..2 --out s &&"
                 "mv s/seed-2 \"s/<img src=x>$(printf '\\377')\" && e2c report s &&"
                 "e2c eval s/seed-1 $PUPPET --replay 1");
    assert_shell("! grep -r --include='*.html' --include='*.svg' -e '<img' -e '</script>.' .");
    assert_shell(
        "iconv -f utf-8 -t utf-8 s/report.html > checked && grep -q 'onerror' s/report/*cost*.svg");
    ck_assert_ptr_nonnull(strstr(text_of("s/report/table.csv"),
                                 "\n\"'=<img src=x onerror=alert(1)>\"\"&',</script>é\","));
}
END_TEST

START_TEST(replays_are_episodes_of_the_test) {
    assert_shell("e2c train " SMALL_ROVER " method=mappo limit=400 --out run");
    double worst = number_in("run/replays.json", "costliest/costs/collision");
    ck_assert_double_gt(worst, number_in("run/result.json", "costs/collision"));
    ck_assert_double_gt(worst, number_in("run/replays.json", "typical/costs/collision"));
    const char *picture = text_of("run/report/replay-costliest.svg");
    ck_assert(strstr(picture, "<animate") && strstr(picture, "class=\"mark\""));
    ck_assert_uint_lt(strlen(picture), 60000);

    char command[128], cost[32];
    snprintf(command, sizeof command, "e2c eval run rover --out run --replay %s",
             json_string_value(json_in("run/replays.json", "costliest/seed")));
    snprintf(cost, sizeof cost, "collision %g.", worst);
    assert_run(command, 0, cost, "Replay: run/replay-");
    assert_shell("grep -q '<animate' run/replay-*.html");
}
END_TEST

START_TEST(a_long_episode_is_thinned_and_keeps_its_marks) {
    assert_shell("e2c train $PUPPET --out run &&"
                 "e2c eval run $PUPPET env.length=30001 episodes=2 limit=none --out long");
    ck_assert_double_eq(number_in("long/replays.json", "typical/steps"), 30001);
    ck_assert_double_le(number_in("long/replays.json", "typical/frames"), 161);
    ck_assert_double_ge(number_in("long/replays.json", "typical/frames"), 80);
    const char *picture = text_of("long/report/replay-typical.svg");
    ck_assert_uint_gt(count_of(picture, "v26"), 80);
    ck_assert_uint_lt(strlen(picture), 100000);
}
END_TEST

START_TEST(a_task_that_cannot_draw_still_gets_its_report) {
    assert_shell("e2c train $PUPPET env.draws=0 --out run");
    ck_assert(!exists("run/replays.json"));
    ck_assert_uint_eq(count_of(text_of("run/report.html"), "<figure>"), 4);
}
END_TEST

START_TEST(a_discounted_limit_is_labelled_and_a_setting_of_its_own) {
    assert_shell("e2c sweep $PUPPET steps=1000 cost.discounted=false,true cost.gamma=0.5 --out s");
    const char *page = text_of("s/report.html");
    ck_assert(strstr(page, "2 runs in 2 settings") && strstr(page, "discounted risk ≤ 100") &&
              strstr(page, "risk, discounted with gamma 0.5") && !strstr(page, "across limits"));
    assert_shell("grep -q ',0.5,0,0$' s/report/table.csv && mv s/cost.discounted-true_seed-1 run");
    ck_assert_double_eq(number_in("run/result.json", "constraints/0/discount"), 0.5);
    assert_run("e2c eval run $PUPPET", 0, "discounted with gamma 0.5, at most", "cost risk: ");
    assert_shell("e2c export run --out a.c && grep -q 'discounted with gamma 0.5' a.c");
}
END_TEST

START_TEST(runs_are_seeds_of_one_variant_only_if_all_else_is_alike) {
    assert_shell("t() { e2c train \"$@\" steps=1000; }; cp $PUPPET v2.so &&"
                 "t $PUPPET seed=8 --out a && t $PUPPET seed=9 --out b && cp -r a moved &&"
                 "t $PUPPET --from a --out all/1 && t $PUPPET --from b --out all/2 &&"
                 "t $PUPPET --from moved seed=2 --out all/3 && t v2.so limit=50 --out all/4 &&"
                 "t v2.so limit.risk=50 limit.risk.kind=expected seed=2 --out all/5 &&"
                 "t $PUPPET limit=50 --out all/6 && e2c report all");
    ck_assert_ptr_nonnull(strstr(text_of("all/report.html"), "6 runs in 3 settings"));
    assert_shell("cd all/report && grep 'start=a (.*)\",2,' table.csv && grep 'start=b (.*)\",1,' "
                 "table.csv &&"
                 "grep '^\"puppet plugin=v2.so\",\"e2c-team\",2,' table.csv");
}
END_TEST

START_TEST(evaluations_say_what_they_tested_and_make_a_report) {
    assert_shell(
        "e2c train $PUPPET --out run && e2c eval run $PUPPET env.length=3 --out ev/a &&"
        "e2c eval run $PUPPET env.length=3 seed=2 --out ev/b && e2c eval run $PUPPET --out ev/c &&"
        "mkdir ev/other && echo '{}' > ev/other/result.json && e2c report ev");
    ck_assert_str_eq(json_string_value(json_in("ev/a/result.json", "policy/path")), "run");
    ck_assert_str_eq(json_string_value(json_in("ev/a/result.json", "config/env.length")), "3");
    const char *page = text_of("ev/a/report.html");
    ck_assert(strstr(page, "An evaluation of run on puppet.so") && strstr(page, "env.length=3"));
    ck_assert_ptr_nonnull(strstr(text_of("ev/report.html"), "3 runs in 2 settings"));
    assert_shell(
        "grep '^\"puppet env.length=3\",\"run ([0-9a-f]\\{8\\})\",2,' ev/report/table.csv");
}
END_TEST

START_TEST(the_teachers_tests_are_one_variant_whatever_their_lengths) {
    assert_shell("for seed in 1 2; do e2c eval teacher $E2C_BUILD/examples/lander.so env.guard=1 "
                 "limit=0.5 seed=$seed --out ev/$seed || exit; done &&"
                 "sed -i 's/\"episodes\": 300,/\"episodes\": 424,/' ev/2/result.json &&"
                 "grep 424, ev/2/result.json && e2c report ev &&"
                 "grep '^\"lander\",\"the teacher\",2,' ev/report/table.csv");
    ck_assert_ptr_nonnull(
        strstr(text_of("ev/report.html"), "2 seeds, only behind the safety filter sink_guard."));
}
END_TEST

START_TEST(a_report_removes_its_old_pictures_and_keeps_the_users_files) {
    assert_shell(
        "mkdir -p run/report && echo mine | tee run/report/table.csv > run/report/return.svg &&"
        "e2c train $PUPPET --out run && e2c report run && cd run/report && grep -x mine table.csv "
        "&&"
        "grep -x mine return.svg && ls table-2.csv return-2.svg && ! ls table-3.csv");
    assert_shell(
        "e2c eval run $PUPPET --out ev && cp ev/report/replay-typical.svg ev/report/kept.svg &&"
        "e2c eval run $PUPPET env.draws=0 --out ev && test \"$(ls ev/report)\" = kept.svg");
}
END_TEST

START_TEST(a_limit_below_zero_is_shown_in_full_and_within_the_plot) {
    invent_run("run", "e2c", 1, 1, -10010.25, 10);
    assert_shell(
        "sed -i 's/\"limit\": 5,/\"limit\": -10010, \"upper\": -10010.125,/' run/result.json &&"
        "e2c report run");
    ck_assert_ptr_nonnull(
        strstr(text_of("run/report.html"),
               "-10010.2, and at most -10010.1 with 95% confidence. The limit of -10010 is met"));
    const char *figure = text_of("run/report/cost-bump.svg");
    ck_assert(strstr(figure, ">limit -10010<") && strstr(figure, ">-4k<"));
    double height = strtod(strchr(strstr(strstr(figure, "class=\"limit\""), "\"M"), ' '), NULL);
    ck_assert(height > 200 && height < 236);
}
END_TEST

void add_tests(TCase *tests) {
    use_shell(tests);
    tcase_add_test(tests, the_table_has_interquartile_means_and_shares);
    tcase_add_test(tests, the_pareto_front_skips_what_is_beaten);
    tcase_add_test(tests, a_long_log_makes_a_small_page);
    tcase_add_test(tests, a_directory_of_sweeps_gets_a_figure_for_each_setting);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, replays_are_episodes_of_the_test);
    tcase_add_test(tests, a_long_episode_is_thinned_and_keeps_its_marks);
    tcase_add_test(tests, a_task_that_cannot_draw_still_gets_its_report);
    tcase_add_test(tests, a_discounted_limit_is_labelled_and_a_setting_of_its_own);
    tcase_add_test(tests, runs_are_seeds_of_one_variant_only_if_all_else_is_alike);
    tcase_add_test(tests, evaluations_say_what_they_tested_and_make_a_report);
    tcase_add_test(tests, the_teachers_tests_are_one_variant_whatever_their_lengths);
    tcase_add_test(tests, a_report_removes_its_old_pictures_and_keeps_the_users_files);
    tcase_add_test(tests, a_limit_below_zero_is_shown_in_full_and_within_the_plot);
}
