/* Compiles exported policies with the host's compilers, and holds them against the library. */
#include "env/env.h"
#include "policy/samples.h"
#include "policy/shifts.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define STRICT "-Wall -Wextra -Wpedantic -Wconversion -Wdouble-promotion -Wshadow -Werror"

/* Plays cues from its input to its output, as `play` does. Before each, it tries calls that must
 * be refused and change nothing. A cue's agent may be one of another team. */
static const char driver[] =
    "#define ROBOT_DECLARATIONS_ONLY\n"
    "#include \"robot.c\"\n"
    "#include <math.h>\n"
    "#include <stdio.h>\n"
    "#include <stdlib.h>\n"
    "int main(int count, char **arguments) {\n"
    "    static robot_agent agents[%d];\n"
    "    static const uint8_t nothing[ROBOT_MASK_SIZE];\n"
    "    static const float broken[ROBOT_OBSERVATION_SIZE] = {NAN};\n"
    "    struct { uint64_t seed; uint32_t agent, group, masked, call;\n"
    "             float in[%d]; uint8_t mask[%d]; } cue;\n"
    "    int mode = atoi(arguments[1]), resized = count > 2;\n"
    "    for (uint32_t i = 0; i < ROBOT_AGENTS; i++)\n"
    "        if (robot_init(agents + i, i, mode))\n"
    "            return 1;\n"
    "    if (!robot_init(agents, 5000, mode) || !robot_init_in_group(agents, 3, 0, mode))\n"
    "        return 1;\n"
    "    while (fread(&cue, sizeof cue, 1, stdin)) {\n"
    "        struct { int32_t choices[%d]; float controls[%d]; } out = {{0}, {0}};\n"
    "        robot_agent *agent = agents + cue.agent;\n"
    "        if (cue.seed && resized && robot_init_in_group(agent, cue.group, cue.agent, mode))\n"
    "            return 1;\n"
    "        if (cue.seed)\n"
    "            robot_reset(agent, cue.seed);\n"
    "        if (robot_act(out.choices, out.controls, agent, broken, 0) != ROBOT_BAD_OBSERVATION\n"
    "            || robot_act(0, 0, agent, cue.in, 0) != ROBOT_BAD_ARGUMENT\n"
    "            || (cue.agent == 0 && robot_act(out.choices, out.controls, agent, cue.in,\n"
    "                                            nothing) != ROBOT_BAD_MASK)\n"
    "            || (!cue.call && robot_act(out.choices, out.controls, agent, cue.in,\n"
    "                                       cue.masked ? cue.mask : 0)))\n"
    "            return 1;\n"
    "        if (cue.call)\n"
    "            robot_skip(agent, cue.call == %d);\n"
    "        fwrite(&out, sizeof out, 1, stdout);\n"
    "    }\n"
    "}\n";

/* Runs a command in the scratch directory. */
__attribute__((format(printf, 1, 2))) static void run(const char *format, ...) {
    char command[1024];
    int start = snprintf(command, sizeof command, "cd %s && ", scratch_path(""));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command + start, sizeof command - start, format, arguments);
    va_end(arguments);
    ck_assert_msg(system(command) == 0, "failed: %s", command);
}

static FILE *open_scratch(const char *name, const char *mode) {
    FILE *file = fopen(scratch_path(name), mode);
    ck_assert_ptr_nonnull(file);
    return file;
}

static void build_driver(const e2c_policy *policy, const char *compiler) {
    assert_ok(e2c_policy_export(policy, scratch_path("robot.c"), "robot"));
    FILE *file = open_scratch("driver.c", "w");
    fprintf(file, driver, MOST_AGENTS, MOST_INPUTS, MOST_LOGITS, MOST_ACTIONS, MOST_ACTIONS,
            CUE_WAIT);
    fclose(file);
    run("%s " STRICT " -c robot.c && cc driver.c robot.o -lm -o driver", compiler);
}

typedef struct script {
    size_t length;
    cue cues[SCRIPT_LENGTH];
    action actions[SCRIPT_LENGTH];
} script;

static void assert_driver_follows(const script *given, e2c_action_mode mode, bool resized) {
    static action found[SCRIPT_LENGTH];
    const action *expected = given->actions;
    FILE *file = open_scratch("cues", "w");
    fwrite(given->cues, sizeof *given->cues, given->length, file);
    fclose(file);
    run("./driver %d %s <cues >actions", (int)mode, resized ? "resized" : "");
    file = open_scratch("actions", "r");
    ck_assert_uint_eq(fread(found, sizeof *found, SCRIPT_LENGTH, file), given->length);
    fclose(file);
    for (int i = 0; i < (int)given->length; i++)
        for (int k = 0; k < MOST_ACTIONS; k++) {
            float gap = fabsf(found[i].controls[k] - expected[i].controls[k]);
            if (found[i].choices[k] != expected[i].choices[k] || !(gap <= 1e-5f))
                ck_abort_msg("mode %d, cue %d, part %d: %d and %g, not %d and %g", mode, i, k,
                             found[i].choices[k], found[i].controls[k], expected[i].choices[k],
                             expected[i].controls[k]);
        }
}

static const struct {
    bool unlike;
    const char *keys, *compiler;
    float cutoff;
} shapes[] = {
    {false, "actor.layers=dense64-gru64", "cc -std=c99 -O2", 0},
    {true, "actor.layers=dense64-dense64 actions=greedy", "cc -std=c99", 0.6f},
    {true, "actor.layers=gru7-dense33-gru18 actor.shared=false", "cc -std=c99", 0},
    {true, "actor.layers=dense8", "cc -std=c99 -O2 -ffast-math", 0},
    {true, "actor.layers=dense1-gru3", "c++ -x c++ -std=c++11", 1},
};

static void assert_export_agrees(const e2c_policy *policy, const char *compiler) {
    build_driver(policy, compiler);
    static script given = {.length = SCRIPT_LENGTH};
    for (uint32_t i = 0; i < SCRIPT_LENGTH; i++)
        given.cues[i] = cue_at(policy, i);
    for (int mode = E2C_ACTIONS_TESTED; mode <= E2C_ACTIONS_GREEDY; mode++) {
        assert_ok(play(given.actions, policy, (e2c_action_mode)mode));
        assert_driver_follows(&given, (e2c_action_mode)mode, false);
    }
}

START_TEST(exported_code_acts_as_the_library_does) {
    e2c_policy *policy =
        scrambled_policy(shapes[_i].unlike ? &unlike_team : plain_team(3, 18), shapes[_i].keys);
    policy->cutoff = shapes[_i].cutoff;
    assert_export_agrees(policy, shapes[_i].compiler);
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(a_policy_of_format_1_acts_alike_exported_and_saved_again) {
    e2c_policy *policy, *copy;
    assert_ok(e2c_policy_load(&policy, "tests/formats/1/safe-spread-policy.safetensors", NULL));
    assert_export_agrees(policy, "cc -std=c99");
    assert_ok(e2c_policy_save(policy, scratch_path("copy")));
    assert_ok(e2c_policy_load(&copy, scratch_path("copy"), NULL));
    ck_assert(act_alike(policy, copy));
    e2c_policy_destroy(policy);
    e2c_policy_destroy(copy);
}
END_TEST

typedef struct recorder {
    const team *agents;
    script seen;
} recorder;

/* Notes the actions that the last frame's agents took, and the cues for this one's. */
static e2c_status record(const e2c_frame *frame, void *user) {
    recorder *self = user;
    uint32_t count = self->agents->agent_count;
    size_t first = self->seen.length;
    for (uint32_t i = 0; i < count; i++) {
        const team_agent *agent = &self->agents->agents[i];
        const team_group *group = &self->agents->groups[agent->group];
        if (frame->step > 0 && self->seen.cues[first - count + i].call == CUE_ACT) {
            action *taken = &self->seen.actions[first - count + i];
            memcpy(taken->choices, frame->choices + agent->at.choices,
                   group->actions.choice_count * sizeof(int32_t));
            memcpy(taken->controls, frame->controls + agent->at.controls,
                   group->actions.control_count * sizeof(float));
        }
        if (*frame->truncated)
            continue;
        cue *next = &self->seen.cues[self->seen.length++];
        *next = (cue){.seed = frame->step ? 0 : frame->seed, i, agent->group, .masked = true};
        next->call = frame->active[i] ? CUE_ACT : frame->waiting[i] ? CUE_WAIT : CUE_STOP;
        memcpy(next->observation, frame->observations + agent->at.observations,
               group->observation_size * sizeof(float));
        memcpy(next->mask, frame->masks + agent->at.masks, group->actions.logit_count);
    }
    return E2C_OK;
}

START_TEST(exported_code_repeats_episodes_in_which_agents_wait_and_stop) {
    e2c_policy *policy = shifts_policy("");
    e2c_config *config = config_of("envs=2 env.scouts=%d", _i ? 5 : 2);
    e2c_env *env;
    assert_ok(shifts_create(&env, "shifts", config));
    static recorder self;
    self = (recorder){.agents = &env->team};
    for (uint64_t seed = 1; seed <= 4; seed++)
        assert_ok(e2c_replay(policy, env, seed, E2C_ACTIONS_TESTED, record, &self));
    build_driver(policy, "cc -std=c99");
    assert_driver_follows(&self.seen, E2C_ACTIONS_TESTED, _i);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
    e2c_policy_destroy(policy);
}
END_TEST

static const char *opening_comment(const e2c_policy *policy) {
    static char text[4096];
    assert_ok(e2c_policy_export(policy, scratch_path("policy.c"), NULL));
    FILE *file = open_scratch("policy.c", "r");
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    char *end = strstr(text, "*/");
    ck_assert_ptr_nonnull(end);
    *end = '\0';
    return text;
}

START_TEST(the_opening_comment_gives_the_verdict) {
    e2c_policy *policy = untrained_policy(&unlike_team, "actor.layers=dense2");
    ck_assert(strstr(opening_comment(policy), "NOT BEEN TESTED"));
    assert_ok(policy_record(policy, "harbour", NULL,
                            "{\"episodes\": 1000, \"return\": 0.5, \"met\": false, "
                            "\"constraints\": [{\"name\": \"énergie\", \"limit\": 8, "
                            "\"mean\": 7.9, \"upper\": 8.25, \"met\": false}, "
                            "{\"name\": \"wear\", \"limit\": 2000000, \"discount\": 0.99, "
                            "\"mean\": 1234567, \"upper\": 1999999.75, \"met\": true}]}"));
    const char *comment = opening_comment(policy);
    ck_assert(strstr(comment, "trained on \"harbour\""));
    ck_assert(strstr(comment, "return 0.5 over 1000 episodes; limits NOT MET"));
    ck_assert(strstr(comment, "\"énergie\" NOT MET: limit 8, mean 7.9, upper bound 8.25\n"));
    ck_assert(strstr(
        comment,
        "limit 2000000, mean 1234567, upper bound 1999999.8, all discounted with gamma 0.99\n"));
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(the_opening_comment_gives_each_verdict_with_its_conditions) {
    e2c_policy *policy = untrained_policy(&unlike_team, "actor.layers=dense2");
    json_t *keys = json_pack("{s:s, s:s}", "env.delay", "2", "steps", "9");
    conditions later = {"quay", "*/ build 7", &policy->team, E2C_ACTIONS_GREEDY, keys};
    assert_ok(policy_record(policy, "harbour", NULL, "{\"met\": true, \"constraints\": [{}]}"));
    assert_ok(
        policy_add_retest(policy,
                          "{\"met\": false, \"constraints\": [{\"outcome\": \"not confirmed\", "
                          "\"summary\": \"none in 10 episodes\", \"reason\": \"too few\"}]}",
                          &later));
    const char *comment = opening_comment(policy);
    const char *const texts[] = {"NOT MET in 1 of 2 tests",
                                 "Test 1",
                                 "limits met",
                                 "\"harbour\", agents 2 + 1 + 3, actions \"sampled\"",
                                 "Test 2",
                                 "limits NOT MET",
                                 "NOT MET (not confirmed): \"none in 10 episodes\"",
                                 "too few",
                                 "\"quay\", agents 2 + 1 + 3, actions \"greedy\"",
                                 "\"env.delay\" = \"2\"",
                                 "build 7"};
    ck_assert(!strstr(comment, "\"steps\""));
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        comment = strstr(comment, texts[i]);
        ck_assert_msg(comment, "%s is missing, or out of order", texts[i]);
    }
    json_decref(keys);
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(names_stay_text) {
    static const char name[] = "*/ x /* \" %s $@ \xe2\x80\xae *\\/ ?\?/";
    e2c_group group = plain_team(1, 2)->groups[0];
    group.name = name;
    e2c_policy *policy = untrained_policy(
        &(e2c_team){.struct_size = sizeof(e2c_team), .groups = &group, .group_count = 1},
        "actor.layers=dense2");
    assert_ok(policy_record(policy, name, NULL,
                            "{\"constraints\": [{\"name\": \"*\\\\\\n/\\n#error\"}, 3]}"));
    const char *comment = opening_comment(policy);
    ck_assert(strstr(comment, "policy_reset(&agent, seed)"));
    ck_assert(strstr(comment, " %s $@ "));
    run("cc -std=c99 " STRICT " -fsyntax-only policy.c");
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(two_policies_fit_in_one_source_file) {
    e2c_policy *policy = untrained_policy(&unlike_team, "actor.layers=gru2");
    assert_ok(e2c_policy_export(policy, scratch_path("one.c"), "A"));
    assert_ok(e2c_policy_export(policy, scratch_path("two.c"), "the_longest_prefix_of_all"));
    run("cc -std=c99 " STRICT " -fsyntax-only -include one.c two.c");
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(a_bad_prefix_or_path_is_refused) {
    static const char *const prefixes[] = {"", "9lives", "a-b", "_a", "the_longest_prefix_of_all2"};
    e2c_policy *policy = untrained_policy(&unlike_team, "actor.layers=dense2");
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        assert_fails(e2c_policy_export(policy, scratch_path("bad.c"), prefixes[i]),
                     E2C_ERROR_ARGUMENT, "prefix", prefixes[i]);
    ck_assert_ptr_null(fopen(scratch_path("bad.c"), "r"));
    assert_fails(e2c_policy_export(policy, scratch_path("absent/a.c"), NULL), E2C_ERROR_IO,
                 "absent/a.c");
    e2c_policy_destroy(policy);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, exported_code_acts_as_the_library_does, 0,
                        sizeof shapes / sizeof *shapes);
    tcase_add_loop_test(tests, exported_code_repeats_episodes_in_which_agents_wait_and_stop, 0, 2);
    tcase_add_test(tests, a_policy_of_format_1_acts_alike_exported_and_saved_again);
    tcase_add_test(tests, the_opening_comment_gives_the_verdict);
    tcase_add_test(tests, the_opening_comment_gives_each_verdict_with_its_conditions);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, two_policies_fit_in_one_source_file);
    tcase_add_test(tests, a_bad_prefix_or_path_is_refused);
}
