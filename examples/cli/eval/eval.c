/* `e2c eval`: tests a saved policy under one or more conditions, or replays one of its episodes. */
#include "../history.h"
#include "../lists.h"
#include "../memory.h"
#include "../origin.h"
#include "../ranks.h"
#include "../replay/replay.h"
#include "../report/markup.h"
#include "../report/measure.h"
#include "../report/report.h"
#include "evaluation.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static outcome read_flags(evaluation *self) {
    const char *const *flags = self->given->flags;
    const char *rest =
        flags[FLAG_REPLAY] ? parse_whole(&self->replay_seed, flags[FLAG_REPLAY]) : "";
    if (!rest || *rest)
        return fail(BAD_INPUT, "--replay takes the seed of an episode, a whole number, not %s",
                    flags[FLAG_REPLAY]);
    if (flags[FLAG_REPLAY] && flags[FLAG_RECORD])
        return fail(BAD_INPUT, "--replay runs no test, so there is nothing to --record");
    if (flags[FLAG_RESUME] && !self->out)
        return fail(BAD_INPUT, "--resume needs the --out of the evaluation to continue");
    outcome result = lists_expand(self->lists, self->given, false);
    if (result == DONE)
        result = lists_count(&self->condition_count, self->lists);
    if (result == DONE && flags[FLAG_REPLAY] && self->condition_count > 1)
        return fail(BAD_INPUT, "--replay shows one episode, so each key takes one value");
    return result;
}

static outcome open_policy(evaluation *self) {
    arguments first = arguments_of_combination(self->given, self->lists, 0);
    outcome result = config_from(&self->config, &first, NULL);
    arguments_free_keys(&first);
    if (result == DONE)
        result = policy_open(&self->policy, self->policy_name, self->config);
    if (result != DONE)
        return result;
    self->origin = origin_of_policy(self->policy_name);
    if (self->given->flags[FLAG_RECORD])
        return history_check_writable(self->policy_name);
    if (!e2c_policy_verdict_json(self->policy) && is_directory(self->policy_name))
        note("e2c: %s is unfinished, so this is its latest policy", self->policy_name);
    return DONE;
}

json_t *varied_keys(const evaluation *self) {
    json_t *keys = lists_combination(self->lists, self->condition), *values;
    const char *key;
    json_object_foreach(self->lists, key, values) {
        if (json_array_size(values) == 1)
            json_object_del(keys, key);
    }
    return keys;
}

outcome in_condition(const evaluation *self, outcome result) {
    if (result == DONE || self->condition_count == 1)
        return result;
    json_t *keys = varied_keys(self);
    fail(result, "with %s: %s", keys_text(keys).text, failure_message());
    json_decref(keys);
    return result;
}

outcome open_condition(evaluation *self, size_t index) {
    if (self->evaluator && self->condition == index)
        return DONE;
    e2c_evaluator_destroy(self->evaluator);
    self->evaluator = NULL;
    self->condition = index;
    arguments one = arguments_of_combination(self->given, self->lists, index);
    outcome result = task_open_for_policy(&self->env, &self->config, self->task, &one, self->policy,
                                          E2C_RECALL_TASK | E2C_RECALL_TEST);
    arguments_free_keys(&one);
    if (result == DONE)
        result = from_input(
            e2c_evaluator_create(&self->evaluator, self->policy, self->env, self->config));
    return ranks_agree(in_condition(self, hint_at_policy_limit(result, self->policy)));
}

static void add_to_identity(evaluation *self) {
    json_t *parts = json_pack(
        "[s, s, s, s, o]", e2c_version(), safe_name(task_file_name(self->task)).text,
        task_checksum(), text_at(self->origin, "weights_checksum"), config_as_json(self->config));
    char *text = required(json_dumps(parts, JSON_COMPACT));
    self->identity = hash_bytes(self->identity, text, strlen(text));
    free(text);
    json_decref(parts);
}

/* Finds a mistake in any condition before the first test. Backwards, to leave the first open. */
static outcome try_conditions(evaluation *self) {
    outcome result = DONE;
    for (size_t i = self->condition_count; i-- > 0 && result == DONE;) {
        result = open_condition(self, i);
        add_to_identity(self);
    }
    if (result == DONE && self->given->flags[FLAG_REPLAY] && !e2c_env_describe(self->env)->render)
        return fail(BAD_INPUT, "%s has no render callback, so it cannot be replayed", self->task);
    return result;
}

static outcome refuse_training_directory(const char *directory) {
    if (!holds_training(directory) && !holds(directory, SWEEP_FILE))
        return DONE;
    return fail(BAD_INPUT, "%s holds a training run or a sweep; choose another --out, such as %s",
                directory, path_in(directory, "eval").text);
}

static path replay_file(const evaluation *self) {
    path name = path_of("replay-%" PRIu64 ".html", self->replay_seed);
    return self->out ? path_in(self->out, name.text) : name;
}

static outcome claim_replay_file(const evaluation *self) {
    outcome result = refuse_foreign_file(replay_file(self).text, PAGE_OPENING);
    return result == DONE && self->out ? make_directory(self->out) : result;
}

static outcome claim_directory(evaluation *self) {
    if (!is_first_rank())
        return DONE;
    if (self->given->flags[FLAG_REPLAY])
        return claim_replay_file(self);
    if (!self->out)
        return DONE;
    outcome result = refuse_foreign_files(self->out);
    if (result == DONE)
        result = refuse_training_directory(self->out);
    if (result == DONE)
        result = make_directory(self->out);
    if (result == DONE)
        result = lock_directory(self->out, false);
    return result == DONE ? refuse_training_directory(self->out) : result;
}

e2c_action_mode action_mode(const evaluation *self) {
    const char *chosen = config_text(self->config, "actions");
    if (strcmp(chosen, "auto") == 0)
        return E2C_ACTIONS_TESTED;
    return strcmp(chosen, "greedy") == 0 ? E2C_ACTIONS_GREEDY : E2C_ACTIONS_SAMPLED;
}

static outcome write_replay(const evaluation *self, const json_t *replay) {
    path name = replay_file(self);
    draft html;
    FILE *out = draft_open(&html);
    page_begin(out, e2c_env_describe(self->env)->name, replay_caption(replay).text);
    fputs("<figure style=\"max-width:min(100%,80vh)\">", out);
    replay_animate(out, replay);
    fputs("</figure>\n", out);
    page_end(out);
    outcome result = draft_save(&html, name.text);
    if (result == DONE)
        say("%s\nReplay: %s\n", replay_caption(replay).text, name.text);
    return result;
}

static outcome replay_episode(evaluation *self) {
    if (!is_first_rank())
        return DONE;
    json_t *recorded = NULL;
    outcome result = replay_record(&recorded, "One episode", self->policy, self->env,
                                   self->replay_seed, action_mode(self));
    if (result == DONE)
        result = write_replay(self, recorded);
    json_decref(recorded);
    return result;
}

/* The page of the policy's own run lists its verdicts. */
static outcome refresh_run_report(evaluation *self) {
    path file = policy_file(self->policy_name);
    const char *directory = dirname(file.text);
    bool of_run = holds(directory, ORIGIN_FILE) && holds(directory, REPORT_FILE);
    if (self->given->flags[FLAG_RECORD] && of_run && is_first_rank() &&
        report_write(directory) != DONE)
        note("e2c: %s", failure_message());
    return DONE;
}

static outcome take_steps(evaluation *self, outcome (*const *steps)(evaluation *)) {
    outcome result = DONE;
    for (; *steps && result == DONE; steps++)
        result = ranks_agree((*steps)(self));
    return result;
}

static outcome run_eval(const arguments *given) {
    static outcome (*const setting_up[])(evaluation *) = {read_flags, open_policy, try_conditions,
                                                          claim_directory, NULL};
    static outcome (*const testing[])(evaluation *) = {resume_evaluation, test_conditions, conclude,
                                                       refresh_run_report, NULL};
    evaluation self = {.given = given,
                       .policy_name = given->operands[0],
                       .task = given->operands[1],
                       .out = given->flags[FLAG_OUT],
                       .identity = EMPTY_HASH,
                       .lists = json_object(),
                       .results = json_array()};
    outcome result = take_steps(&self, setting_up);
    if (result == DONE)
        result = given->flags[FLAG_REPLAY] ? ranks_agree(replay_episode(&self))
                                           : take_steps(&self, testing);
    if (result == DONE && self.worst &&
        standing_of(json_object_get(self.worst, "result")) != STANDING_MET)
        result = NOT_MET;
    e2c_evaluator_destroy(self.evaluator);
    e2c_env_destroy(self.env);
    e2c_policy_destroy(self.policy);
    e2c_config_destroy(self.config);
    json_decref(self.origin);
    json_decref(self.lists);
    json_decref(self.results);
    json_decref(self.worst);
    return result;
}

const command eval_command = {
    .name = "eval",
    .run = run_eval,
    .operands = {"POLICY", "TASK"},
    .keys = "[key=a,b,c ...]",
    .flags = {[FLAG_CONFIG] = CONFIG_HELP,
              [FLAG_OUT] = "Write result.json and a report there.",
              [FLAG_RESUME] = "Continue the evaluation that was interrupted there.",
              [FLAG_REPLAY] = "In place of the test, write a page that animates one episode.",
              [FLAG_RECORD] = "Add each verdict to the policy's file, beside its earlier ones."},
    .shared_by_ranks = true,
    .summary = "Test a saved policy against its limits, for each combination of the keys' values. "
               "On the task that it was trained on, the keys of its own test are the defaults.",
};
