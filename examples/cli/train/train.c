/* `e2c train`: one run, from its keys or its checkpoint to its verdict and report. */
#include "../memory.h"
#include "../origin.h"
#include "../ranks.h"
#include "../replay/replay.h"
#include "../signals.h"
#include "training.h"

#include <math.h>

/* With --resume, the directory of a run may stand for both its TASK and --out. */
static outcome find_task(training *self) {
    const char *operand = self->given->operands[0];
    self->task = path_of("%s", operand);
    self->out = self->given->flags[FLAG_OUT];
    if (!self->given->flags[FLAG_RESUME] || self->out || task_is_bundled(operand) ||
        !is_directory(operand))
        return DONE;
    self->out = operand;
    if (holds(operand, SWEEP_FILE))
        return fail(BAD_INPUT, "%s holds a sweep, which its own command resumes", operand);
    return origin_find_task(&self->task, operand);
}

static outcome share_place(training *self, outcome own) {
    outcome result = ranks_agree(own);
    return result == DONE ? ranks_share(&self->place, sizeof self->place) : result;
}

static outcome find_place(training *self) {
    if (!is_first_rank())
        return share_place(self, DONE);
    return share_place(self, run_find(&self->place, self->task.text, self->out,
                                      self->given->flags[FLAG_RESUME] != NULL));
}

static outcome find_origin(training *self) {
    return origin_of_run(&self->origin, &self->place, self->task.text,
                         self->given->flags[FLAG_FROM]);
}

static outcome read_keys(training *self) {
    path saved = file_of(self, CONFIG_FILE);
    outcome result =
        config_from(&self->config, self->given, self->place.has_config ? saved.text : NULL);
    self->extended = result == DONE && self->place.has_config &&
                     config_number(self->config, "steps") > run_steps(self->place.directory.text);
    return result;
}

/* A checkpoint has no use for the policy, but --from must still be true of it. */
static outcome open_start(training *self) {
    const char *from = self->given->flags[FLAG_FROM];
    if (from) {
        outcome result = policy_open(&self->start, from, self->config);
        return result == DONE ? origin_check_start(self->origin, &self->place, from) : result;
    }
    if (!self->place.has_start || self->place.has_checkpoint)
        return DONE;
    return policy_open(&self->start, file_of(self, START_FILE).text, self->config);
}

/* Once there is a config.ini, it has the keys that came from the policy. */
static outcome open_task(training *self) {
    if (!self->start || self->place.has_config)
        return task_open(&self->env, self->task.text, self->config, self->given);
    return task_open_for_policy(&self->env, &self->config, self->task.text, self->given,
                                self->start, E2C_RECALL_TASK | E2C_RECALL_ACTOR);
}

static outcome create_trainer(training *self) {
    e2c_status status = e2c_trainer_create(&self->trainer, self->env, self->config);
    return hint_at_policy_limit(from_input(status), self->start);
}

static outcome restore(training *self) {
    if (self->place.has_checkpoint)
        return from_input(e2c_trainer_resume(self->trainer, file_of(self, CHECKPOINT_FILE).text));
    return self->start ? from_input(e2c_trainer_warm_start(self->trainer, self->start)) : DONE;
}

/* A verdict speaks only for the simulator that it was reached on. A plug-in's checksum does not
 * cover the files that it reads, so some episodes of a finished test are played again too. */
static outcome check_simulator(training *self) {
    const e2c_verdict *verdict = e2c_trainer_verdict(self->trainer);
    bool changed = origin_note_plugin(self->origin, self->task.text);
    if (!changed && verdict && is_first_rank())
        changed = !replays_match_test(e2c_trainer_policy(self->trainer), self->env, verdict);
    outcome result = ranks_share(&changed, sizeof changed);
    if (result != DONE || !changed || !self->place.has_checkpoint)
        return result;
    note("e2c: the simulator has changed since this run was saved%s",
         verdict ? ", so its policy is tested again" : "");
    result = ranks_agree(from_work(e2c_trainer_retest(self->trainer)));
    /* Before origin.json names the new build, so that no kill can pair that with an old test. */
    return result == DONE ? save_checkpoint(self) : result;
}

/* Writes what a resume needs if the run dies before its next checkpoint. */
static outcome record_start(const training *self) {
    bool begun = self->place.has_checkpoint && self->place.has_config;
    outcome result = write_json(file_of(self, ORIGIN_FILE).text, self->origin);
    if (result == DONE && self->start && !begun)
        result = from_work(e2c_policy_save(self->start, file_of(self, START_FILE).text));
    if (result == DONE && (!begun || self->extended))
        result = from_work(e2c_config_write(self->config, file_of(self, CONFIG_FILE).text));
    return result;
}

/* The first step that writes anything, so bad input leaves nothing behind. */
static outcome claim_place(training *self) {
    if (!is_first_rank())
        return share_place(self, DONE);
    outcome result = run_claim(&self->place, self->task.text);
    return share_place(self, result == DONE ? record_start(self) : result);
}

static outcome open_csv_log(training *self) {
    path file = file_of(self, METRICS_FILE);
    return from_work(e2c_trainer_add_log(self->trainer, E2C_LOG_CSV, file.text));
}

static outcome open_tensorboard_log(training *self) {
    const char *directory = self->place.directory.text;
    return from_work(e2c_trainer_add_log(self->trainer, E2C_LOG_TENSORBOARD, directory));
}

static outcome run_train(const arguments *given) {
    /* The ranks agree after each step, so that none waits for one that has failed. */
    static outcome (*const steps[])(training *) = {
        find_task,    find_place,           find_origin,    read_keys,       open_start,
        open_task,    create_trainer,       restore,        check_simulator, claim_place,
        open_csv_log, open_tensorboard_log, train_and_test, write_results,   write_report};
    training self = {.given = given, .latest_return = NAN, .latest_cost = NAN};
    catch_stop_signals();
    outcome result = DONE;
    for (size_t i = 0; i < COUNT_OF(steps) && result == DONE; i++)
        result = ranks_agree(steps[i](&self));
    if (result == DONE && !e2c_verdict_met(e2c_trainer_verdict(self.trainer)))
        result = NOT_MET;
    e2c_trainer_destroy(self.trainer);
    e2c_policy_destroy(self.start);
    e2c_env_destroy(self.env);
    e2c_config_destroy(self.config);
    json_decref(self.origin);
    return result;
}

const command train_command = {
    .name = "train",
    .run = run_train,
    .operands = {"TASK"},
    .keys = "[key=value ...]",
    .flags = {[FLAG_CONFIG] = CONFIG_HELP,
              [FLAG_OUT] = "Where the run goes. Default: a fresh one, such as runs/rover-1.",
              [FLAG_RESUME] =
                  "Continue the run in DIR, which may stand in place of TASK, or the task's latest "
                  "under runs/. Its keys need not be repeated, and more `steps` extend it.",
              [FLAG_FROM] = "Start from another policy: its weights, its limits and, on its own "
                            "task, its `env.` keys."},
    .shared_by_ranks = true,
    .summary = "Train a policy, test it against its limits, and write a report.",
};
