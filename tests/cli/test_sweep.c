/* `e2c sweep`. */
#include "cli/shell.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(a_sweep_runs_every_combination_as_train_would) {
    assert_run("e2c sweep $PUPPET method=mappo,e2c seed=1..2 gamma=0.5 --out s", 0,
               "4 runs: 4 met every limit", "Report: s/report.html");
    assert_shell("ls s/method-mappo_seed-1/report.html s/method-mappo_seed-2/report.html"
                 "  s/method-e2c_seed-1/report.html && grep 'threads = 1' s/*/config.ini");
    assert_shell("e2c train $PUPPET method=e2c seed=2 gamma=0.5 threads=1 --out alone &&"
                 "cmp alone/policy.safetensors s/method-e2c_seed-2/policy.safetensors");
    assert_run("e2c train $PUPPET --out s", 2, "holds a sweep");
}
END_TEST

START_TEST(a_sweep_is_extended_but_not_contradicted) {
    assert_shell("e2c sweep $PUPPET method=mappo,e2c steps=4000 --out s");
    assert_run("e2c sweep $PUPPET steps=4e3 method=e2c,mappo --out s", 0, "0 to do");
    assert_run("e2c sweep $PUPPET seed=1,2 method=e2c steps=4000 log.every=2 --out s", 0, "1 to do",
               "s/method-e2c_seed-2");
    assert_run("e2c sweep $PUPPET method=e2c steps=5000 seed=3 --out s", 2,
               "steps is 4000 there and 5000 here");
    assert_run("e2c sweep $PUPPET method=e2c seed=3 --out s", 2, "steps is 4000 there");
    assert_run("echo gamma=0.5 > my.ini && e2c sweep $PUPPET method=e2c steps=4000 seed=3"
               "  --config my.ini --out s",
               2, "gamma");
    assert_run("e2c sweep $PUPPET steps=4000 --out s", 2, "method varies there");
    assert_run("e2c sweep $PUPPET method=e2c steps=4000,5000 --out s", 2, "steps does not vary");
    assert_run("e2c sweep rover method=e2c steps=4000 --out s", 2, "the task is puppet");
    ck_assert(!exists("s/method-e2c_seed-3"));
}
END_TEST

START_TEST(the_status_tells_of_limits_and_failures) {
    assert_run("e2c sweep $PUPPET method=mappo limit=1,100 --out limits", 3, "1 did not");
    assert_run("e2c sweep $PUPPET env.fault=1,0 --jobs 1 --out s", 1,
               "s/env.fault-1_seed-1 FAILED: Killed", "1 met every limit", "1 failed");
    ck_assert_ptr_nonnull(
        strstr(text_of("s/report.html"), "no verdict: 1 run (env.fault-1_seed-1"));
    assert_run("touch fail && e2c sweep $PUPPET --out retried", 1, "the string snapped");
    assert_run("rm fail && e2c sweep $PUPPET --out retried", 0, "0 failed");
}
END_TEST

START_TEST(the_tables_tell_over_from_not_confirmed) {
    assert_run("e2c sweep $PUPPET steps=320 learning_rate=0 actions=sampled episodes=200 "
               "limit=5,10,100 --out s",
               3, "1 met every limit, 2 did not (1 over, 1 not confirmed), 0 failed");
    const char *page = text_of("s/report.html");
    ck_assert(strstr(page, "0 of 1<small>1 over") && strstr(page, "0 of 1<small>1 not confirmed"));
    assert_shell("grep '\"risk\",5,.*,1,0$' s/report/table.csv && grep '\"risk\",10,.*,0,1$' "
                 "s/report/table.csv");
}
END_TEST

START_TEST(letter_case_counts_in_a_limits_name_alone) {
    assert_run("e2c sweep $PUPPET steps=1000 LIMIT.Heat=100,200 limit.Heat.COST=risk Seed=1..2"
               "  --out s",
               0, "4 runs");
    assert_shell("grep -l '^limit.Heat = 200' s/*seed-2/config.ini");
    assert_run("e2c sweep $PUPPET seed=1 SEED=2 --out t", 2, "seed is given twice");
}
END_TEST

START_TEST(shards_share_a_directory) {
    pid_t first = start("e2c sweep $PUPPET seed=1..5 --shard 1/2 --out s");
    pid_t second = start("e2c sweep $PUPPET seed=1..5 --shard 2/2 --out s");
    assert_finish(first, 0, "2 runs: 2 met");
    assert_finish(second, 0, "3 runs: 3 met", "e2c report s");
    assert_run("e2c sweep $PUPPET seed=1..5 --shard 0/2 --out s", 0, "3 runs in s: 0 to do");
    assert_run("e2c sweep $PUPPET seed=1..5 --out s", 0, "5 runs in s: 0 to do");
}
END_TEST

static pid_t start_and_hold(void) {
    pid_t sweep = start("touch hold && exec e2c sweep $PUPPET seed=1..2 --jobs 1 --out s 2> log");
    wait_for_file("held");
    return sweep;
}

static void assert_sweep_goes_on(void) {
    assert_run("cat s/seed-1/output.txt", 0, "The run is saved");
    ck_assert(!exists("s/seed-2"));
    assert_run("e2c sweep $PUPPET seed=1..2 --out s", 0, "2 met every limit");
    assert_shell("grep Resuming s/seed-1/output.txt && e2c train $PUPPET threads=1 --out alone &&"
                 "cmp alone/policy.safetensors s/seed-1/policy.safetensors");
}

/* The first run is held until the request to stop has reached it. */
START_TEST(an_interrupted_sweep_saves_its_runs_and_goes_on) {
    pid_t sweep = start_and_hold();
    kill(sweep, SIGINT);
    while (!strstr(text_of("log"), "Saving"))
        usleep(1000);
    unlink("hold");
    ck_assert_int_eq(finish(sweep), 1);
    assert_sweep_goes_on();
}
END_TEST

/* The run outlives its sweep, so the test adopts it to wait for its end. */
START_TEST(the_runs_of_a_killed_sweep_save_themselves) {
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    pid_t sweep = start_and_hold();
    kill(sweep, SIGKILL);
    ck_assert_int_eq(finish(sweep), 128 + SIGKILL);
    unlink("hold");
    int status;
    ck_assert_int_gt(wait(&status), 0);
    ck_assert_msg(status == W_EXITCODE(1, 0), "wait status %#x:\n%.1500s", status,
                  text_of("s/seed-1/output.txt"));
    assert_sweep_goes_on();
}
END_TEST

/* Whatever outlived the sweep would become this test's child. */
START_TEST(a_second_signal_ends_hung_runs_and_all_that_they_started) {
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    assert_shell("touch spawn");
    pid_t sweep = start_and_hold();
    int status = 0;
    while (waitpid(sweep, &status, WNOHANG) == 0) {
        kill(sweep, SIGTERM);
        usleep(50000);
    }
    ck_assert_int_eq(status, SIGTERM);
    ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
    assert_run("rm hold spawn && e2c sweep $PUPPET seed=1..2 --out s", 0, "2 met every limit");
}
END_TEST

START_TEST(a_hung_run_does_not_outlive_a_killed_sweep_for_long) {
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    pid_t sweep = start_and_hold();
    kill(sweep, SIGKILL);
    finish(sweep);
    int status;
    ck_assert_int_gt(wait(&status), 0);
    ck_assert_int_eq(status, SIGKILL);
}
END_TEST

START_TEST(two_builds_of_a_plug_in_never_share_a_row) {
    assert_run("cp $PUPPET maze.so && touch fail && e2c sweep maze.so --out all/s", 1, "snapped");
    assert_run("rm fail && echo mended >> maze.so && e2c sweep maze.so --out all/s", 0, "1 met");
    assert_run("echo more >> maze.so && e2c sweep maze.so --out all/s", 2, "another build");
    assert_run("e2c sweep maze.so seed=1..2 --out all/s", 2, "another build");
    assert_shell("e2c sweep maze.so seed=2 --out all/t && e2c report all");
    ck_assert_ptr_nonnull(strstr(text_of("all/report.html"), "2 runs in 2 settings"));
}
END_TEST

START_TEST(a_library_that_the_plug_in_links_is_part_of_its_build) {
    assert_shell("echo 'int physics;' | cc -shared -fPIC -xc - -o libphysics.so &&"
                 "cc -shared -o maze.so -Wl,--no-as-needed $PUPPET -L. -lphysics -Wl,-rpath,$PWD &&"
                 "e2c sweep maze.so --out s && echo more >> libphysics.so");
    assert_run("e2c sweep maze.so --out s", 2, "another build");
}
END_TEST

START_TEST(any_value_makes_a_safe_name_of_its_own) {
    assert_run("long=$(printf %0300d 0); e2c sweep $PUPPET steps=1000"
               "  \"env.note=../../up,a b,a+20b,x$long,x${long}1\" --out s",
               0, "5 runs: 5 met", "s/env.note-..+2F..+2Fup_seed-1");
    assert_shell("test \"$(ls)\" = s && test $(ls s/*/result.json | wc -l) = 5");
}
END_TEST

START_TEST(editing_the_config_changes_no_run_of_a_sweep_under_way) {
    pid_t child = start("echo gamma=0.5 > my.ini && touch hold &&"
                        "exec e2c sweep $PUPPET seed=1..2 --config my.ini --jobs 1 --out s");
    wait_for_file("held");
    assert_shell("echo gamma=0.25 > my.ini && rm hold");
    ck_assert_int_eq(finish(child), 0);
    assert_shell("grep -x 'gamma = 0.5' s/seed-2/config.ini");
    assert_run("cat my.ini | e2c sweep $PUPPET --config /dev/stdin --out piped", 2, "is a pipe");
}
END_TEST

START_TEST(a_fixed_key_is_held_in_every_combination) {
    assert_shell("e2c sweep $PUPPET steps=1000 preset=default,paper --out s");
    assert_run("e2c sweep $PUPPET steps=1000 preset=default seed=2 cost.discounted=false --out s",
               2, "cost.discounted is true there and false here");
    assert_run("e2c sweep $PUPPET steps=1000 preset=default gamma=auto --out s", 0, "0 to do");
    assert_run("e2c sweep $PUPPET steps=1000 preset=default cost.discounted=false --out s", 2,
               "there");
    assert_run("cp $PUPPET v2.so && e2c sweep v2.so steps=1000 preset=default --out s", 2,
               "plugin is puppet.so there and v2.so here");
}
END_TEST

START_TEST(a_run_without_a_limit_has_met_none) {
    assert_run("e2c sweep $PUPPET steps=1000 limit=none,100 --out s", 0,
               "2 runs: 1 met every limit, 0 did not, 1 had no limit, 0 failed.");
    assert_run("e2c sweep $PUPPET steps=1000 limit=none --out s", 0,
               "1 run: 1 had no limit, 0 failed.");
}
END_TEST

void add_tests(TCase *tests) {
    use_shell(tests);
    tcase_add_test(tests, a_sweep_runs_every_combination_as_train_would);
    tcase_add_test(tests, a_sweep_is_extended_but_not_contradicted);
    tcase_add_test(tests, editing_the_config_changes_no_run_of_a_sweep_under_way);
    tcase_add_test(tests, the_status_tells_of_limits_and_failures);
    tcase_add_test(tests, the_tables_tell_over_from_not_confirmed);
    tcase_add_test(tests, letter_case_counts_in_a_limits_name_alone);
    tcase_add_test(tests, shards_share_a_directory);
    tcase_add_test(tests, an_interrupted_sweep_saves_its_runs_and_goes_on);
    tcase_add_test(tests, the_runs_of_a_killed_sweep_save_themselves);
    tcase_add_test(tests, a_second_signal_ends_hung_runs_and_all_that_they_started);
    tcase_add_test(tests, a_hung_run_does_not_outlive_a_killed_sweep_for_long);
    tcase_add_test(tests, two_builds_of_a_plug_in_never_share_a_row);
    tcase_add_test(tests, a_library_that_the_plug_in_links_is_part_of_its_build);
    tcase_add_test(tests, any_value_makes_a_safe_name_of_its_own);
    tcase_add_test(tests, a_fixed_key_is_held_in_every_combination);
    tcase_add_test(tests, a_run_without_a_limit_has_met_none);
}
