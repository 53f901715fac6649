/* `e2c train`: what it writes, and what it refuses to replace. */
#include "cli/shell.h"

START_TEST(a_run_leaves_its_files_and_its_result) {
    assert_run("e2c train " SMALL_ROVER " limit=400 seed=7 --out a/b", 0, "Every limit is met",
               "Report: a/b/report.html\n");
    assert_shell("cd a/b && ls policy.safetensors checkpoint.safetensors metrics.csv config.ini"
                 "  events.out.tfevents.* report.html && ! ls -AR | grep -e tmp -e partial");
    const char *result = "a/b/result.json";
    ck_assert_double_eq_tol(number_in(result, "steps"), 20000, 2000);
    ck_assert_double_gt(number_in(result, "train_seconds"), 0);
    ck_assert_double_eq(number_in(result, "episodes"), 20);
    ck_assert_double_eq(number_in(result, "seed"), 7);
    ck_assert_double_ge(number_in(result, "return"), 0);
    ck_assert_double_eq(number_in(result, "constraints/0/limit"), 400);
    ck_assert_double_eq(number_in(result, "constraints/0/mean"),
                        number_in(result, "costs/collision"));
    ck_assert_double_gt(number_in(result, "training_costs/collision"), 0);
    ck_assert(json_is_true(json_in(result, "met")));
    ck_assert_str_eq(json_string_value(json_in(result, "task")), "rover");
    ck_assert_str_eq(json_string_value(json_in(result, "method")), "e2c-team");
}
END_TEST

START_TEST(the_status_tells_whether_the_limits_are_met) {
    assert_run("e2c train $PUPPET method=mappo limit=1 --out over", 3, "NOT MET");
    ck_assert(json_is_false(json_in("over/result.json", "met")));
    assert_run("e2c eval over/policy.safetensors $PUPPET", 3, "NOT MET");
    assert_run("e2c eval over/policy.safetensors $PUPPET limit=100", 0, "is met");
    assert_run("e2c train $PUPPET limit=none --out free", 0, "No limit");
}
END_TEST

START_TEST(a_run_says_what_auto_chose_and_why_it_went_wrong) {
    assert_run(
        "export PUPPET_REWARD=0; e2c sweep $PUPPET --out s > log; e2c train s/seed-1 --resume", 0,
        "Diagnosis: No reward was ever seen");
    const char *result = "s/seed-1/result.json";
    ck_assert_ptr_nonnull(strstr(json_string_value(json_in(result, "diagnosis/0")), "No reward"));
    ck_assert_str_eq(json_string_value(json_in(result, "auto/chunk")), "1");
    ck_assert_ptr_null(json_object_get(json_in(result, "auto"), "envs"));
    ck_assert_double_eq(number_in(result, "test_steps"), 200);
    ck_assert_double_gt(number_in(result, "validation_steps"), 0);
    const char *page = text_of("s/seed-1/report.html");
    ck_assert(strstr(page, "No reward was") && strstr(page, "chunk=auto (1)") &&
              strstr(page, "Test steps"));
    ck_assert_ptr_nonnull(strstr(text_of("s/report.html"), "No reward was"));
    assert_shell("e2c train $PUPPET > printed && ! grep Diagnosis printed");
}
END_TEST

START_TEST(progress_is_plain_in_a_log_and_apart_from_the_verdict) {
    assert_shell("e2c train $PUPPET > verdict 2> progress");
    ck_assert_ptr_null(strstr(text_of("verdict"), "steps/s"));
    const char *progress = text_of("progress");
    ck_assert_ptr_null(strpbrk(progress, "\r\033"));
    ck_assert(strstr(progress, "100%") && strstr(progress, "/100") && strstr(progress, "steps/s"));
}
END_TEST

START_TEST(keys_on_the_command_line_beat_the_file) {
    assert_shell("printf 'seed = 5\\nepisodes = 30\\n' > my.ini &&"
                 "e2c train $PUPPET seed=6 --config my.ini --out=run");
    ck_assert_double_eq(number_in("run/result.json", "seed"), 6);
    ck_assert_double_eq(number_in("run/result.json", "episodes"), 30);
    assert_shell("e2c train $PUPPET --config run/config.ini --out again &&"
                 "cmp run/policy.safetensors again/policy.safetensors");
}
END_TEST

START_TEST(runs_are_numbered_and_resume_takes_the_latest) {
    assert_run("e2c train $PUPPET", 0, "runs/puppet-1/report.html");
    assert_run("mkdir runs/puppet-9 && e2c train $PUPPET seed=2", 0, "runs/puppet-10/report.html");
    assert_run("e2c train $PUPPET --resume", 0, "Resuming runs/puppet-10");
}
END_TEST

START_TEST(a_run_is_never_overwritten) {
    assert_shell("e2c train $PUPPET --out run && cp -r run copy");
    assert_run("e2c train $PUPPET --out run", 2, "already holds a run", "--resume");
    assert_run("e2c train $PUPPET --out run --resume seed=2 gamma=0.5", 2, "seed", "gamma");
    assert_run("PUPPET_NAME=other e2c train $PUPPET --out run --resume", 2, "other");
    assert_run("e2c eval run $PUPPET --out run", 2, "holds a training run");
    assert_run("e2c sweep $PUPPET --out run", 2, "holds a single run");
    assert_run("e2c train $PUPPET --out run/config.ini", 2, "is a file");
    assert_shell("diff -r run copy && rm run/checkpoint.safetensors copy/checkpoint.safetensors");
    assert_run("e2c train $PUPPET --out run --resume", 2, "no checkpoint");
    assert_shell("diff -r run copy");
}
END_TEST

START_TEST(a_warm_start_takes_the_weights_and_survives_an_early_death) {
    assert_shell("e2c train $PUPPET method=mappo steps=30000 --out teacher");
    assert_shell("e2c train $PUPPET learning_rate=0 --out cold &&"
                 "e2c train $PUPPET learning_rate=0 --from teacher --out warm");
    ck_assert_double_gt(number_in("warm/result.json", "return"),
                        number_in("cold/result.json", "return") + 3);
    assert_shell("mkdir early && cp warm/config.ini warm/start.safetensors early &&"
                 "e2c train $PUPPET --out early --resume &&"
                 "cmp early/policy.safetensors warm/policy.safetensors");
    assert_shell(
        "e2c train $PUPPET --config warm/config.ini --from warm/start.safetensors --out again &&"
        "cmp again/policy.safetensors warm/policy.safetensors");
    assert_run("e2c train rover --from teacher --out unlike", 2, "e2c: ");
    ck_assert(!exists("unlike"));
}
END_TEST

START_TEST(a_warm_start_keeps_the_limits_and_the_task_unless_told_otherwise) {
    assert_shell("t() { e2c train rover steps=1000 episodes=5 threads=1 \"$@\"; test $? != 2; };"
                 "t limit=2 env.agents=12 actor.layers=dense4 seed=9 --out first &&"
                 "t --from first --out same && t --from first limit=3 env.agents=5 --out other &&"
                 "echo limit = none > my.ini && t --from first --config my.ini --out free &&"
                 "t --from other --out third && t --out other --resume");
    ck_assert_double_eq(number_in("same/result.json", "constraints/0/limit"), 2);
    ck_assert_str_eq(json_string_value(json_in("same/result.json", "config/limit")), "2");
    ck_assert_str_eq(json_string_value(json_in("same/result.json", "config/env.agents")), "12");
    ck_assert_double_eq(number_in("same/result.json", "seed"), 1);
    ck_assert_double_eq(number_in("third/result.json", "constraints/0/limit"), 3);
    ck_assert_str_eq(json_string_value(json_in("third/result.json", "config/env.agents")), "5");
    ck_assert_uint_eq(json_array_size(json_in("free/result.json", "constraints")), 0);
}
END_TEST

START_TEST(a_warm_start_on_another_simulator_brings_only_the_limits) {
    assert_shell(
        "e2c train $PUPPET env.length=4 limit=50 limit.extra=60 limit.extra.cost=risk --out run &&"
        "PUPPET_NAME=other e2c train $PUPPET --from run limit=70 --out a &&"
        "cp a/policy.safetensors before && rm a/policy.* a/checkpoint.* a/result.json &&"
        "PUPPET_NAME=other e2c train a --resume && cmp a/policy.safetensors before");
    ck_assert_double_eq(number_in("a/result.json", "episode_length"), 10);
    ck_assert_double_eq(number_in("a/result.json", "constraints/0/limit"), 70);
    ck_assert_double_eq(number_in("a/result.json", "constraints/1/limit"), 60);
    assert_run("PUPPET_COST=heat e2c train $PUPPET --from run limit.extra=none --out b", 2,
               "limit.risk=none");
    ck_assert(!exists("b"));
    assert_shell(
        "export PUPPET_PLAIN=1; e2c train $PUPPET --from run --out c && e2c train c --resume");
}
END_TEST

START_TEST(the_users_own_files_are_kept) {
    assert_shell("e2c train $PUPPET --out run");
    assert_shell("for name in config.ini origin.json metrics.csv result.json replays.json"
                 "  report.html; do"
                 "  rm -rf mine && mkdir mine && echo '# mine' > mine/$name &&"
                 "  for command in train 'train --resume' 'eval run' sweep; do"
                 "    e2c $command $PUPPET --out mine 2> log;"
                 "    test $? = 2 && grep -q \"$name was not written by e2c\" log &&"
                 "    test $(ls -A mine) = $name && grep -q mine mine/$name || exit 1;"
                 "  done; "
                 "done");
    assert_run("echo mine > replay-1.html && e2c eval run $PUPPET --replay 1", 2,
               "not written by e2c");
    assert_run("echo 'int x;' > mine.c && e2c export run --out mine.c", 2, "not written by e2c");
    assert_shell("grep -x 'int x;' mine.c && e2c export run --out a.c && e2c export run --out a.c");
    assert_run("cp -r run mine && e2c report mine", 2, "report.html was not written by e2c");
    assert_shell("mkdir -p early/report && cp run/config.ini early &&"
                 "touch early/events.out.tfevents.1.host early/report/draft.tmp &&"
                 "e2c train $PUPPET --out early --resume &&"
                 "ls early/events.out.tfevents.1.host early/report/draft.tmp");
}
END_TEST

START_TEST(a_key_below_the_limit_section_is_no_limit) {
    assert_run("printf '[limit]\\nrisk = 100\\n\\nseed = 300\\n' > my.ini &&"
               "e2c train $PUPPET --config my.ini",
               2, "limit.seed", "above `[limit]`");
    assert_run("e2c train $PUPPET --config my.ini limit.seed.cost=risk", 0, "limit 300: met");
}
END_TEST

START_TEST(a_run_too_short_for_an_episode_says_so) {
    assert_run("e2c train $PUPPET env.length=500 steps=320 envs=2 episodes=2 limit=none", 0,
               "no episode ended");
    assert_shell("e2c train $PUPPET 2> log && ! grep 'no episode' log");
}
END_TEST

START_TEST(the_command_line_overrides_either_spelling_of_the_first_limit) {
    assert_shell("printf 'steps = 1000\\n[limit]\\nrisk = 80\\n' > my.ini");
    assert_run("e2c train $PUPPET --config my.ini limit=40 --out a", 0, "limit 40: met");
    assert_run("e2c train $PUPPET --config my.ini limit=40 --out a --resume", 0, "limit 40: met");
    assert_run("e2c eval a $PUPPET", 0, "limit 40: met");
    assert_run("e2c train $PUPPET --config my.ini limit=none", 0, "No limit");
    assert_run("e2c train $PUPPET --config a/config.ini limit.risk=0.5 limit.risk.kind=chance", 3,
               "limit 50%");
    assert_shell("e2c sweep $PUPPET --config my.ini limit=30,50 --out s");
    ck_assert_double_eq(number_in("s/limit-30_seed-1/result.json", "constraints/0/limit"), 30);
    assert_run("e2c train $PUPPET --config my.ini limit=40 limit.risk=30", 2, "set only one");
    assert_run(
        "printf 'limit = 1\\nlimit.risk = 2\\n' > both.ini && e2c train $PUPPET --config both.ini",
        2, "set only one");
}
END_TEST

START_TEST(a_preset_takes_effect_over_a_runs_own_config) {
    assert_shell("e2c train $PUPPET steps=1000 --out a && e2c train $PUPPET steps=1000 "
                 "preset=paper --out b &&"
                 "e2c train $PUPPET --config a/config.ini preset=paper --out c && diff "
                 "b/config.ini c/config.ini &&"
                 "e2c train $PUPPET --config b/config.ini preset=default --out d && diff "
                 "a/config.ini d/config.ini");
}
END_TEST

void add_tests(TCase *tests) {
    use_shell(tests);
    tcase_add_test(tests, a_run_leaves_its_files_and_its_result);
    tcase_add_test(tests, the_status_tells_whether_the_limits_are_met);
    tcase_add_test(tests, a_run_too_short_for_an_episode_says_so);
    tcase_add_test(tests, a_run_says_what_auto_chose_and_why_it_went_wrong);
    tcase_add_test(tests, progress_is_plain_in_a_log_and_apart_from_the_verdict);
    tcase_add_test(tests, keys_on_the_command_line_beat_the_file);
    tcase_add_test(tests, a_key_below_the_limit_section_is_no_limit);
    tcase_add_test(tests, runs_are_numbered_and_resume_takes_the_latest);
    tcase_add_test(tests, a_run_is_never_overwritten);
    tcase_add_test(tests, the_users_own_files_are_kept);
    tcase_add_test(tests, a_warm_start_takes_the_weights_and_survives_an_early_death);
    tcase_add_test(tests, a_warm_start_keeps_the_limits_and_the_task_unless_told_otherwise);
    tcase_add_test(tests, a_warm_start_on_another_simulator_brings_only_the_limits);
    tcase_add_test(tests, the_command_line_overrides_either_spelling_of_the_first_limit);
    tcase_add_test(tests, a_preset_takes_effect_over_a_runs_own_config);
}
