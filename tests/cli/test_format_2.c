/* Runs as release 1.1 left them, which every later release must open whole. Never rewrite them.
 * `rover` has a GRU, SOAP and saved moments, and `fleet` a teacher; both paused after iteration 39
 * of 40. The sweep has lists of entities, a monitor and a later verdict, and one run to go. */
#include "cli/shell.h"

#include <math.h>
#include <stdlib.h>

#define UNPACK "cp -r $SOURCES/tests/formats/2/* . && "

static const struct {
    const char *run, *task;
    double earned; /* In 20 episodes, when they were written. */
} runs[] = {{"rover", "rover actions=sampled env.agents=24", 0.152381},
            {"fleet", "fleet actions=greedy", 1.79928},
            {"sweep/seed-1", "lidar-target", -0.0876561}};

START_TEST(a_policy_acts_as_it_did) {
    setenv("run", runs[_i].run, 1);
    setenv("task", runs[_i].task, 1);
    assert_run(UNPACK "e2c eval $run $task episodes=20 seed=9 --out again", 3, "return");
    ck_assert_double_eq_tol(number_in("again/result.json", "return"), runs[_i].earned,
                            1e-3 * fabs(runs[_i].earned));
}
END_TEST

START_TEST(a_run_resumes_and_extends) {
    setenv("run", runs[_i].run, 1);
    assert_run(UNPACK "e2c train ./$run --resume", 3, _i < 2 ? "at 3.9k steps" : "at 4k steps",
               "Trained for 4k steps");
    assert_run("e2c train ./$run --resume steps=5000", 3, "Trained for 5k steps");
}
END_TEST

START_TEST(a_policy_keeps_its_monitor_and_verdicts) {
    assert_run(UNPACK "e2c export sweep/seed-1 --out policy.c --prefix lidar && cat policy.c", 0,
               "lidar_monitor", "200 episodes", "50 episodes");
}
END_TEST

START_TEST(the_sweep_goes_on_and_all_are_reported) {
    assert_run(UNPACK "e2c sweep lidar-target steps=4000 envs=2 rollout=50 validations=0 "
                      "critic.layers=dense4 log.every=8 precision=single actor.layers=dense4 "
                      "env.steps=10 episodes=200 actions=greedy optimiser=adam replay=0 "
                      "seed=1..2 --out sweep",
               3, "1 to do", " 0 failed");
    assert_shell("for place in rover fleet sweep evaluation .; do e2c report $place || exit; done");
}
END_TEST

void add_tests(TCase *tests) {
    use_shell(tests);
    tcase_add_loop_test(tests, a_policy_acts_as_it_did, 0, 3);
    tcase_add_loop_test(tests, a_run_resumes_and_extends, 0, 3);
    tcase_add_test(tests, a_policy_keeps_its_monitor_and_verdicts);
    tcase_add_test(tests, the_sweep_goes_on_and_all_are_reported);
}
