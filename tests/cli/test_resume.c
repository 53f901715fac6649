/* Signals, failures and kills: none may cost the run. */
#include "cli/shell.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* All of the log but its timings. */
#define SAME_ROWS                                                                                  \
    "{ rows() { awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) timed[i] = $i ~ /second|time/ }"      \
    "  { for (i = 1; i <= NF; i++) if (timed[i]) $i = 0; print }' $1/metrics.csv > $1.rows; };"    \
    "rows run && rows whole && diff run.rows whole.rows; }"
#define SAME_RUN "cmp run/policy.safetensors whole/policy.safetensors && " SAME_ROWS

static pid_t start_and_hold(void) {
    pid_t child = start("touch hold && exec e2c train $PUPPET seed=4 --out run");
    wait_for_file("held");
    return child;
}

START_TEST(a_signal_saves_the_run) {
    assert_shell("e2c train $PUPPET seed=4 --out whole");
    pid_t child = start_and_hold();
    kill(child, _i ? SIGTERM : SIGINT);
    unlink("hold");
    assert_finish(child, 1, "interrupted", "puppet.so --out run --resume\n");
    ck_assert(!exists("run/result.json"));
    assert_run("e2c eval run $PUPPET", 0, "run is unfinished");
    assert_run("e2c eval run $PUPPET --record", 2, "its run will write it again");
    assert_run("e2c report run && grep -c 'class=\"limit\"' run/report.html &&"
               "grep -o 'No verdict yet' run/report.html",
               0, "No verdict yet");
    assert_run("e2c train $PUPPET --out run --resume", 0, "Resuming run at 3.2k steps");
    assert_shell(SAME_RUN);
}
END_TEST

START_TEST(a_second_signal_kills) {
    pid_t child = start_and_hold();
    siginfo_t ended = {0};
    while (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid) {
        kill(child, SIGINT);
        usleep(50000);
    }
    ck_assert_int_eq(finish(child), 128 + SIGINT);
}
END_TEST

START_TEST(a_directory_serves_one_process) {
    pid_t child = start_and_hold();
    assert_run("e2c train $PUPPET --out run --resume", 2, "in use by another");
    unlink("hold");
    ck_assert_int_eq(finish(child), 0);
}
END_TEST

/* The old process has a first checkpoint behind it, and would write its last. */
START_TEST(a_process_whose_directory_was_replaced_writes_no_more) {
    static const char *const commands[] = {"train $PUPPET", "sweep $PUPPET seed=1..2 --jobs 1",
                                           "eval first $PUPPET episodes=400"};
    char command[256];
    snprintf(command, sizeof command,
             "e2c train $PUPPET --out first && touch hold && exec e2c %s --out run",
             commands[_i % 3]);
    pid_t child = start(command);
    wait_for_file("held");
    assert_shell(_i < 3 ? "rm -r run" : "mv run moved");
    assert_shell("mkdir elsewhere && cd elsewhere && e2c train $PUPPET seed=2 --out ../run && cp "
                 "-r ../run ../copy");
    unlink("hold");
    assert_finish(child, 1, "run was removed or moved");
    assert_shell("diff -r run copy");
}
END_TEST

START_TEST(an_extension_keeps_the_earlier_result_even_if_it_is_killed) {
    assert_shell("e2c train $PUPPET steps=1280 --out run && cp -r run before");
    pid_t child =
        start("touch hold && exec e2c train --resume run steps=9600 checkpoint.seconds=0");
    wait_for_file("held");
    kill(child, SIGKILL);
    assert_finish(child, 128 + SIGKILL, "to extend it to 9.6k");
    assert_shell("rm hold && cmp run/result.json before/result.json && cmp run/policy.safetensors "
                 "before/policy.safetensors &&"
                 "e2c report run && grep -q 'being extended' run/report.html");
    assert_run("e2c train run --resume", 0, "Trained for 9.6k steps", "run/earlier/1280");
    assert_shell(
        "cmp run/earlier/1280/result.json before/result.json && cmp "
        "run/earlier/1280/policy.safetensors before/policy.safetensors &&"
        "grep -x 'steps = 9600' run/config.ini && ! grep -q 'being extended' run/report.html &&"
        "tail -n +2 run/metrics.csv | awk -F, '$2 != NR { exit 1 } END { exit NR != 30 }' &&"
        "e2c eval run $PUPPET --out again");
    ck_assert_double_eq(number_in("run/result.json", "steps"), 9600);
    ck_assert_double_eq(number_in("run/result.json", "return"),
                        number_in("again/result.json", "return"));
    assert_run("e2c train run --resume steps=1280", 2, "`steps` is 1280 but was 9600");
}
END_TEST

START_TEST(an_extension_that_changes_nothing_hides_no_miss) {
    assert_run("e2c train $PUPPET steps=640 learning_rate=0 actions=sampled --out run &&"
               "e2c eval run $PUPPET env.length=500 --record",
               3, "2. over");
    assert_run("e2c train run --resume steps=960", 0, "2. over");
}
END_TEST

#define REBUILD "echo more >> maze.so"

START_TEST(noise_gives_a_finished_run_that_missed_no_other_try) {
    assert_run("PUPPET_NOISY=1 e2c train $PUPPET limit=-1 --out a", 3, "NOT MET");
    assert_run("PUPPET_NOISY=1 e2c train a --resume 2>&1 | grep -c 'has changed'", 1, "0");
}
END_TEST

START_TEST(a_finished_run_is_tested_again_on_a_simulator_that_has_changed) {
    assert_shell("cp $PUPPET maze.so && e2c train maze.so limit=30 --out run && cp -r run copy &&"
                 "e2c train run --resume && diff -r run copy");
    assert_shell(_i ? REBUILD : "");
    assert_run("PUPPET_PRICE=10 e2c train run --resume", 3, "tested again", "1. met", "2. over");
    ck_assert_double_eq_tol(number_in("run/result.json", "costs/risk"),
                            10 * number_in("copy/result.json", "return"), 1e-6);
    assert_run("PUPPET_PRICE=10 e2c train run --resume 2>&1 | grep -c -e again -e '^  [0-9]'", 0,
               "2");
}
END_TEST

/* The puppet holds the run in validation, or in the test. */
static pid_t start_and_hold_late(bool validating) {
    setenv("KEYS",
           validating ? "steps=2880 episodes=400 envs=8"
                      : "steps=960 episodes=400 envs=8 validations=0 actions=sampled",
           1);
    assert_shell("cp $PUPPET maze.so && e2c train maze.so $KEYS --out whole");
    pid_t child = start("touch hold && exec e2c train maze.so $KEYS --out run");
    wait_for_file("held");
    return child;
}

START_TEST(validation_and_the_test_can_be_stopped_and_cost_no_training) {
    bool validating = _i % 2, killed = _i / 2;
    pid_t child = start_and_hold_late(validating);
    kill(child, killed ? SIGKILL : SIGINT);
    unlink("hold");
    assert_finish(child, killed ? 128 + SIGKILL : 1, validating ? "trained" : "0 of 400 episodes");
    assert_shell("! test -e run/result.json && e2c export run --out pilot.c");
    assert_run("e2c train run --resume", 0, validating ? "at 2.88k steps" : "at 960 steps");
    assert_shell(SAME_RUN);
}
END_TEST

START_TEST(a_test_is_never_made_of_two_simulators) {
    pid_t child = start_and_hold_late(false);
    kill(child, SIGINT);
    unlink("hold");
    ck_assert_int_eq(finish(child), 1);
    assert_run(REBUILD "&& PUPPET_PRICE=2 e2c train run --resume", 0, " 0 of 400 episodes");
    ck_assert_double_eq_tol(number_in("run/result.json", "costs/risk"),
                            2 * number_in("whole/result.json", "costs/risk"), 1e-6);
}
END_TEST

START_TEST(an_episode_that_always_fails_does_not_keep_the_run_from_its_end) {
    assert_shell("e2c train $PUPPET --out whole");
    setenv("PUPPET_BAD_SEED", json_string_value(json_in("whole/replays.json", "typical/seed")), 1);
    assert_run("e2c train $PUPPET --out run", 1, "--resume");
    assert_run("e2c eval run $PUPPET seed=2", 0, "unfinished");
    assert_run("e2c train run --resume", 3, "not confirmed", "failed in 1 episode", "Report: ");
    unsetenv("PUPPET_BAD_SEED");
}
END_TEST

START_TEST(a_mended_plug_in_takes_over_an_unfinished_run_in_a_row_of_its_own) {
    assert_run("cp $PUPPET maze.so && touch fail && e2c train maze.so --out all/a", 1, "snapped");
    assert_run("rm fail &&" REBUILD "&& e2c train all/a --resume", 0, "simulator has changed");
    assert_shell("e2c train maze.so seed=2 --out all/b && e2c report all &&"
                 "test $(grep -c ',1,1,' all/report/table.csv) = 2 && grep first_build= "
                 "all/report/table.csv");
}
END_TEST

START_TEST(a_failing_environment_leaves_a_run_to_resume) {
    assert_run("touch fail && e2c train $PUPPET --out 'my run'", 1, "the string snapped",
               "--out 'my run' --resume");
    assert_run("rm fail && e2c train $PUPPET --out 'my run' --resume", 0, "at 2.88k steps");
    assert_shell("tail -n +2 'my run/metrics.csv' | awk -F, '$2 != NR { exit 1 }'");
}
END_TEST

START_TEST(a_full_disk_keeps_the_last_checkpoint) {
    assert_shell("e2c train $PUPPET seed=4 --out whole");
    pid_t child = start_and_hold();
    kill(child, SIGTERM);
    unlink("hold");
    ck_assert_int_eq(finish(child), 1);
    assert_run("trap '' XFSZ; ulimit -f 8; e2c train $PUPPET --out run --resume", 1, "too large");
    assert_shell("e2c train $PUPPET --out run --resume && " SAME_RUN);
}
END_TEST

START_TEST(resume_works_before_the_first_checkpoint_and_after_the_last) {
    assert_shell("e2c train $PUPPET seed=4 --out whole && mkdir run &&"
                 "cp whole/config.ini whole/metrics.csv whole/events.* run");
    assert_run("e2c train $PUPPET --out run --resume", 0, "no checkpoint yet");
    assert_shell(SAME_RUN);
    assert_shell("cp -r run before && rm -r run/policy.* run/re* &&"
                 "e2c train $PUPPET --out run --resume && diff -r run before");
}
END_TEST

static double seconds_of(const char *command) {
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    assert_shell(command);
    clock_gettime(CLOCK_MONOTONIC, &to);
    return (double)(to.tv_sec - from.tv_sec) + 1e-9 * (double)(to.tv_nsec - from.tv_nsec);
}

#define KILLED_KEYS                                                                                \
    "rover steps=20000 episodes=20 envs=8 rollout=30 limit=400 actor.layers=gru8 "                 \
    "critic.layers=dense8 checkpoint.seconds=0 threads=1"

/* The kills fall anywhere from the start of a process to well into its work. A run that gets to
 * its end is compared, and another begins. */
START_TEST(a_hundred_kills_change_nothing) {
    double whole = seconds_of("e2c train " KILLED_KEYS " --out whole");
    double longest = seconds_of("e2c train rover --out whole --resume") + whole / 10;
    uint64_t stream = 1;
    for (int kills = 0, status = -1; kills < 100 || status != 0;) {
        pid_t child =
            start(exists("run/config.ini") ? "exec e2c train rover --out run --resume"
                                           : "exec e2c train " KILLED_KEYS " --out run --resume");
        if (kills < 100) {
            usleep((useconds_t)e2c_random_uniform(&stream, 0, (float)(1e6 * longest)));
            kill(child, SIGKILL);
        }
        status = finish(child);
        ck_assert_msg(status == 0 || status == 128 + SIGKILL, "status %d after %d kills", status,
                      kills);
        kills += status != 0;
        if (status == 0)
            assert_shell(SAME_RUN " && cmp run/replays.json whole/replays.json && rm -r run");
    }
}
END_TEST

START_TEST(a_run_resumes_only_on_its_own_task) {
    assert_run("cp $PUPPET maze.v1.so && cp $PUPPET maze.v2.so && e2c train maze.v1.so", 0,
               "runs/maze.v1-1/");
    assert_run("e2c train maze.v2.so --resume", 2, "no run of maze.v2.so");
    assert_run("e2c train maze.v2.so --out runs/maze.v1-1 --resume", 2, "is a run of maze.v1.so");
    assert_run("e2c train spread --out runs/maze.v1-1 --resume", 2,
               "is a run of maze.v1.so, not of spread");
    assert_run("e2c train ./maze.v1.so --resume kernels=plain", 0, "Resuming");
}
END_TEST

START_TEST(a_resumed_run_holds_from_to_the_policy_that_it_started_from) {
    assert_shell(
        "e2c train $PUPPET --out a && e2c train $PUPPET seed=2 --out b &&"
        "for i in 1 2; do e2c train $PUPPET --from a/checkpoint.safetensors --out warm --resume || "
        "exit; done &&"
        "mv a moved && e2c train $PUPPET --from moved/checkpoint.safetensors --out warm --resume &&"
        "e2c train $PUPPET --out warm --resume");
    ck_assert_str_eq(json_string_value(json_in("warm/result.json", "start/path")),
                     "a/checkpoint.safetensors");
    assert_run("e2c train $PUPPET --from missing --out warm --resume", 2, "missing");
    assert_run("e2c train $PUPPET --from b --out warm --resume", 2, "did not start from");
    assert_run("e2c train $PUPPET --from moved --out b --resume", 2, "did not start from");
}
END_TEST

void add_tests(TCase *tests) {
    use_shell(tests);
    tcase_add_loop_test(tests, a_signal_saves_the_run, 0, 2);
    tcase_add_test(tests, a_second_signal_kills);
    tcase_add_test(tests, a_directory_serves_one_process);
    tcase_add_loop_test(tests, a_process_whose_directory_was_replaced_writes_no_more, 0, 4);
    tcase_add_test(tests, noise_gives_a_finished_run_that_missed_no_other_try);
    tcase_add_loop_test(tests, a_finished_run_is_tested_again_on_a_simulator_that_has_changed, 0,
                        2);
    tcase_add_test(tests, an_extension_keeps_the_earlier_result_even_if_it_is_killed);
    tcase_add_test(tests, an_extension_that_changes_nothing_hides_no_miss);
    tcase_add_loop_test(tests, validation_and_the_test_can_be_stopped_and_cost_no_training, 0, 4);
    tcase_add_test(tests, a_test_is_never_made_of_two_simulators);
    tcase_add_test(tests, an_episode_that_always_fails_does_not_keep_the_run_from_its_end);
    tcase_add_test(tests, a_mended_plug_in_takes_over_an_unfinished_run_in_a_row_of_its_own);
    tcase_add_test(tests, a_failing_environment_leaves_a_run_to_resume);
    tcase_add_test(tests, a_full_disk_keeps_the_last_checkpoint);
    tcase_add_test(tests, resume_works_before_the_first_checkpoint_and_after_the_last);
    tcase_add_test(tests, a_hundred_kills_change_nothing);
    tcase_add_test(tests, a_run_resumes_only_on_its_own_task);
    tcase_add_test(tests, a_resumed_run_holds_from_to_the_policy_that_it_started_from);
}
