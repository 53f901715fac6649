/* `e2c eval`: tests a saved policy, or replays one of its episodes. */
#include "memory.h"
#include "origin.h"
#include "ranks.h"
#include "replay/replay.h"
#include "report/markup.h"
#include "report/report.h"
#include "run.h"
#include "setup.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct evaluation {
    const arguments *given;
    const char *task, *out;
    uint64_t replay_seed;
    int lock;
    e2c_config *config;
    e2c_policy *policy;
    json_t *origin; /* Of the policy, taken before a run under way can replace its file. */
    e2c_env *env;
    e2c_evaluator *evaluator;
} evaluation;

static outcome read_inputs(evaluation *self) {
    const char *seed = self->given->flags[FLAG_REPLAY];
    const char *rest = seed ? parse_whole(&self->replay_seed, seed) : "";
    if (!rest || *rest)
        return fail(BAD_INPUT, "--replay takes the seed of an episode, a whole number, not %s",
                    seed);
    outcome result = config_from(&self->config, self->given, NULL);
    if (result != DONE)
        return result;
    result = policy_open(&self->policy, self->given->operands[0], self->config);
    if (result == DONE)
        self->origin = origin_of_policy(self->given->operands[0]);
    return result;
}

static bool was_trained_on(const evaluation *self, const char *name) {
    const char *trained = e2c_policy_task(self->policy);
    return trained && strcmp(trained, name) == 0;
}

static outcome reopen_task(evaluation *self, bool recall) {
    e2c_env_destroy(self->env);
    e2c_config_destroy(self->config);
    self->env = NULL;
    self->config = NULL;
    outcome result = config_from(&self->config, self->given, NULL);
    if (result == DONE && recall)
        result = from_input(e2c_policy_recall(self->config, self->policy));
    if (result == DONE)
        result = task_open(&self->env, self->task, self->config, self->given);
    return ranks_agree(result);
}

/* The keys of the policy's own test apply only to the task that it was trained on. A plug-in
 * tells its name only once it is open, and it may need those keys to open at all. */
static outcome open_task(evaluation *self) {
    if (!task_is_plugin(self->task))
        return reopen_task(self, was_trained_on(self, self->task));
    outcome recalled = reopen_task(self, true);
    if (recalled == DONE && was_trained_on(self, e2c_env_describe(self->env)->name))
        return DONE;
    path cause = path_of("%s", failure_message());
    outcome result = reopen_task(self, false);
    if (result == DONE && was_trained_on(self, e2c_env_describe(self->env)->name))
        return fail(BAD_INPUT, "with the keys that the policy was trained on: %s", cause.text);
    return result;
}

static outcome create_evaluator(evaluation *self) {
    if (self->given->flags[FLAG_REPLAY] && !e2c_env_describe(self->env)->render)
        return fail(BAD_INPUT, "%s has no render callback, so it cannot be replayed", self->task);
    return from_input(
        e2c_evaluator_create(&self->evaluator, self->policy, self->env, self->config));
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
        result = lock_directory(&self->lock, self->out, false);
    return result == DONE ? refuse_training_directory(self->out) : result;
}

static e2c_action_mode action_mode(const evaluation *self) {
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

/* The keys of training are left out: here they are defaults, not those of the policy. */
static outcome save_result(const evaluation *self, const e2c_verdict *verdict) {
    json_t *result = result_create(self->task, self->env, self->config, verdict);
    json_t *keys = json_object();
    const char *key;
    for (uint32_t i = 0; (key = e2c_config_key(self->config, i)); i++)
        if (defines_setting(key))
            json_object_set_new(keys, key, json_string(config_text(self->config, key)));
    json_object_set(result, "policy", self->origin);
    json_object_set_new(result, "config", keys);
    return result_save(result, self->out);
}

static outcome test(evaluation *self) {
    outcome result = from_work(e2c_evaluator_run(self->evaluator));
    if (result != DONE)
        return result;
    const e2c_verdict *verdict = e2c_evaluator_verdict(self->evaluator);
    say("%s", e2c_verdict_text(verdict));
    if (!self->out || !is_first_rank())
        return DONE;
    result = save_result(self, verdict);
    if (result == DONE)
        result = replays_save(self->out, self->policy, self->env, verdict, action_mode(self));
    return result == DONE ? report_write(self->out) : result;
}

static outcome test_or_replay(evaluation *self) {
    return self->given->flags[FLAG_REPLAY] ? replay_episode(self) : test(self);
}

static outcome run_eval(const arguments *given) {
    static outcome (*const steps[])(evaluation *) = {read_inputs, open_task, create_evaluator,
                                                     claim_directory, test_or_replay};
    evaluation self = {
        .given = given, .task = given->operands[1], .out = given->flags[FLAG_OUT], .lock = -1};
    outcome result = DONE;
    for (size_t i = 0; i < COUNT_OF(steps) && result == DONE; i++)
        result = ranks_agree(steps[i](&self));
    const e2c_verdict *verdict = e2c_evaluator_verdict(self.evaluator);
    if (result == DONE && verdict && !e2c_verdict_met(verdict))
        result = NOT_MET;
    e2c_evaluator_destroy(self.evaluator);
    e2c_env_destroy(self.env);
    e2c_policy_destroy(self.policy);
    e2c_config_destroy(self.config);
    json_decref(self.origin);
    if (self.lock >= 0)
        close(self.lock);
    return result;
}

const command eval_command = {
    .name = "eval",
    .run = run_eval,
    .operands = {"POLICY", "TASK"},
    .keys = "[key=value ...]",
    .flags = {[FLAG_CONFIG] = CONFIG_HELP,
              [FLAG_OUT] = "Write result.json and a report there.",
              [FLAG_REPLAY] = "In place of the test, write a page that animates one episode."},
    .shared_by_ranks = true,
    .summary = "Test a saved policy. On the task that it was trained on, the keys of its own "
               "test are the defaults.",
};
