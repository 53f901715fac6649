/* `e2c train`: one run, from its keys or its checkpoint to its verdict and report. */
#include "memory.h"
#include "origin.h"
#include "ranks.h"
#include "replay/replay.h"
#include "report/report.h"
#include "run.h"
#include "setup.h"
#include "signals.h"

#include <math.h>
#include <unistd.h>

enum { LIMITS_IN_STATUS = 3 };

typedef struct training {
    const arguments *given;
    const char *task;
    run_place place;
    int lock;
    json_t *origin;
    e2c_config *config;
    e2c_env *env;
    e2c_trainer *trainer;
    e2c_policy *start; /* Of a warm start. */
    double checkpoint_seconds, next_checkpoint;
    double latest_return, latest_cost; /* Not every iteration sees an episode end. */
    outcome checkpoints;               /* Of those written during training. */
} training;

static path file_of(const training *self, const char *name) {
    return path_in(self->place.directory.text, name);
}

static outcome share_place(training *self, outcome own) {
    outcome result = ranks_agree(own);
    return result == DONE ? ranks_share(&self->place, sizeof self->place) : result;
}

static outcome find_place(training *self) {
    const char *const *flags = self->given->flags;
    if (!is_first_rank())
        return share_place(self, DONE);
    return share_place(self, run_find(&self->place, &self->lock, self->task, flags[FLAG_OUT],
                                      flags[FLAG_RESUME] != NULL));
}

static outcome find_origin(training *self) {
    return origin_of_run(&self->origin, &self->place, self->task, self->given->flags[FLAG_FROM]);
}

static outcome read_keys(training *self) {
    path saved = file_of(self, CONFIG_FILE);
    return config_from(&self->config, self->given, self->place.has_config ? saved.text : NULL);
}

/* A checkpoint has no use for the policy, but --from must still be true of it. */
static outcome open_start(training *self) {
    const char *from = self->given->flags[FLAG_FROM];
    if (from) {
        outcome result = policy_open(&self->start, from, self->config);
        if (result == DONE && !self->place.has_config)
            result =
                from_input(e2c_policy_recall_keys(self->config, self->start, E2C_RECALL_LIMITS));
        return result == DONE ? origin_check_start(self->origin, &self->place, from) : result;
    }
    if (!self->place.has_start || self->place.has_checkpoint)
        return DONE;
    return policy_open(&self->start, file_of(self, START_FILE).text, self->config);
}

static outcome open_task(training *self) {
    return task_open(&self->env, self->task, self->config, self->given);
}

static outcome create_trainer(training *self) {
    return from_input(e2c_trainer_create(&self->trainer, self->env, self->config));
}

static outcome restore(training *self) {
    if (self->place.has_checkpoint)
        return from_input(e2c_trainer_resume(self->trainer, file_of(self, CHECKPOINT_FILE).text));
    return self->start ? from_input(e2c_trainer_warm_start(self->trainer, self->start)) : DONE;
}

/* Writes what a resume needs if the run dies before its first checkpoint. */
static outcome record_start(const training *self) {
    outcome result = write_json(file_of(self, ORIGIN_FILE).text, self->origin);
    if (result == DONE && self->start)
        result = from_work(e2c_policy_save(self->start, file_of(self, START_FILE).text));
    if (result == DONE)
        result = from_work(e2c_config_write(self->config, file_of(self, CONFIG_FILE).text));
    return result;
}

/* The first step that writes anything, so bad input leaves nothing behind. */
static outcome claim_place(training *self) {
    if (!is_first_rank())
        return share_place(self, DONE);
    outcome result = run_claim(&self->place, &self->lock, self->task);
    if (result == DONE && !(self->place.has_checkpoint && self->place.has_config))
        result = record_start(self);
    return share_place(self, result);
}

static outcome open_csv_log(training *self) {
    path file = file_of(self, METRICS_FILE);
    return from_work(e2c_trainer_add_log(self->trainer, E2C_LOG_CSV, file.text));
}

static outcome open_tensorboard_log(training *self) {
    const char *directory = self->place.directory.text;
    return from_work(e2c_trainer_add_log(self->trainer, E2C_LOG_TENSORBOARD, directory));
}

static void remember_episodes(training *self) {
    const e2c_metrics *metrics = e2c_trainer_metrics(self->trainer);
    const e2c_team *team = e2c_env_describe(self->env)->team;
    if (isnan(metric(metrics, "", "return")))
        return;
    self->latest_return = metric(metrics, "", "return");
    if (team->cost_count > 0)
        self->latest_cost = metric(metrics, "cost/", team->costs[0].name);
}

static void show_status(const training *self) {
    const e2c_metrics *metrics = e2c_trainer_metrics(self->trainer);
    double share = metric(metrics, "", "progress");
    double left = metric(metrics, "", "seconds") * (1 - share) / share;
    field fields[3 + 2 * LIMITS_IN_STATUS];
    size_t count = 0;
    fields[count++] =
        share < 1 ? field_of("%s left", short_duration(left).text) : field_of("testing");
    fields[count++] = field_of("return %s", short_number(self->latest_return).text);
    const e2c_limit *limit;
    uint32_t i = 0;
    for (; i < LIMITS_IN_STATUS && (limit = e2c_trainer_limit(self->trainer, i)); i++) {
        fields[count++] = field_of("%s %s/%s", limit->name,
                                   short_number(metric(metrics, "measured/", limit->name)).text,
                                   short_number(limit->value).text);
        double multiplier = metric(metrics, "multiplier/", limit->name);
        if (!isnan(multiplier))
            fields[count++] = field_of("multiplier %.2f", multiplier);
    }
    const e2c_team *team = e2c_env_describe(self->env)->team;
    if (i == 0 && team->cost_count > 0)
        fields[count++] =
            field_of("%s %s", team->costs[0].name, short_number(self->latest_cost).text);
    fields[count++] =
        field_of("%s steps/s", short_number(metric(metrics, "", "steps_per_second")).text);
    status_show(share, fields, count);
}

static outcome save_checkpoint(training *self) {
    e2c_status status = e2c_trainer_save(self->trainer, file_of(self, CHECKPOINT_FILE).text);
    self->next_checkpoint = monotonic_seconds() + self->checkpoint_seconds;
    return ranks_agree(from_work(status));
}

static e2c_progress on_iteration(e2c_trainer *trainer, void *user) {
    training *self = user;
    remember_episodes(self);
    if (status_due() || metric(e2c_trainer_metrics(trainer), "", "progress") >= 1)
        show_status(self);
    /* The first rank's clock decides, since all must save together. */
    bool due = monotonic_seconds() >= self->next_checkpoint;
    self->checkpoints = ranks_share(&due, sizeof due);
    if (self->checkpoints == DONE && due)
        self->checkpoints = save_checkpoint(self);
    return self->checkpoints != DONE || stop_requested() ? E2C_PAUSE : E2C_CONTINUE;
}

/* Saves a run that stopped short of its verdict, and says how to go on. */
static outcome save_for_later(training *self, const char *cause) {
    path reason = path_of("%s", cause);
    if (save_checkpoint(self) != DONE)
        return fail(FAILED, "%s\nThe run could not be saved: %s", reason.text, failure_message());
    return fail(FAILED, "%s\nThe run is saved. Continue it with:\n  %s train %s --out %s --resume",
                reason.text, shell_word(self->given->program).text, shell_word(self->task).text,
                shell_word(self->place.directory.text).text);
}

static void announce(const training *self) {
    const char *directory = self->place.directory.text;
    if (self->place.has_checkpoint) {
        double steps = metric(e2c_trainer_metrics(self->trainer), "", "steps");
        note("Resuming %s at %s steps.", directory, short_number(steps).text);
        return;
    }
    double steps = 0;
    e2c_config_get_number(&steps, self->config, "steps");
    if (self->given->flags[FLAG_RESUME])
        note("%s has no checkpoint yet, so the run starts from its first step.", directory);
    note("Training %s with %s for %s steps, in %s.", e2c_env_describe(self->env)->name,
         config_text(self->config, "method"), short_number(steps).text, directory);
}

/* The first checkpoint follows the first iteration, which fixes the run's keys and shows early
 * whether the disk can take one. */
static outcome train(training *self) {
    announce(self);
    e2c_config_get_number(&self->checkpoint_seconds, self->config, "checkpoint.seconds");
    e2c_trainer_on_progress(self->trainer, on_iteration, self);
    e2c_status status = e2c_trainer_run(self->trainer);
    if (status == E2C_ERROR_ENVIRONMENT || status == E2C_ERROR_CALLBACK)
        return save_for_later(self, e2c_error_message());
    if (status != E2C_OK)
        return from_work(status);
    if (self->checkpoints != DONE)
        return self->checkpoints;
    return e2c_trainer_verdict(self->trainer) ? save_checkpoint(self)
                                              : save_for_later(self, "interrupted");
}

static outcome save_result(const training *self) {
    json_t *result =
        result_create(self->task, self->env, self->config, e2c_trainer_verdict(self->trainer));
    result_add_training(result, self->env, self->config, e2c_trainer_metrics(self->trainer));
    json_t *start = json_object_get(self->origin, "start");
    if (start)
        json_object_set(result, "start", start);
    return result_save(result, self->place.directory.text);
}

static outcome write_results(training *self) {
    if (!is_first_rank())
        return DONE;
    const e2c_verdict *verdict = e2c_trainer_verdict(self->trainer);
    const e2c_metrics *metrics = e2c_trainer_metrics(self->trainer);
    path policy = file_of(self, POLICY_FILE);
    say("Trained for %s steps in %.1f s.\n%s", short_number(metric(metrics, "", "steps")).text,
        metric(metrics, "", "seconds"), e2c_verdict_text(verdict));
    if (metric(metrics, "", "episodes") == 0)
        note("e2c: no episode ended during training; raise `steps`, or lower `envs`");
    outcome result = from_work(e2c_policy_save(e2c_trainer_policy(self->trainer), policy.text));
    if (result == DONE)
        result = save_result(self);
    if (result == DONE)
        say("Policy: %s\n", policy.text);
    return result;
}

static outcome write_report(training *self) {
    const char *directory = self->place.directory.text;
    if (!is_first_rank())
        return DONE;
    outcome result = replays_save(directory, e2c_trainer_policy(self->trainer), self->env,
                                  e2c_trainer_verdict(self->trainer), E2C_ACTIONS_TESTED);
    return result == DONE ? report_write(directory) : result;
}

static outcome run_train(const arguments *given) {
    /* The ranks agree after each step, so that none waits for one that has failed. */
    static outcome (*const steps[])(training *) = {
        find_place,     find_origin,   read_keys,   open_start,   open_task,
        create_trainer, restore,       claim_place, open_csv_log, open_tensorboard_log,
        train,          write_results, write_report};
    training self = {.given = given,
                     .task = given->operands[0],
                     .lock = -1,
                     .latest_return = NAN,
                     .latest_cost = NAN};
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
    if (self.lock >= 0)
        close(self.lock);
    return result;
}

const command train_command = {
    .name = "train",
    .run = run_train,
    .operands = {"TASK"},
    .keys = "[key=value ...]",
    .flags = {[FLAG_CONFIG] = CONFIG_HELP,
              [FLAG_OUT] = "Where the run goes. Default: a fresh one, such as runs/rover-1.",
              [FLAG_RESUME] = "Continue the run in DIR, or the task's latest under runs/. Its "
                              "keys need not be repeated.",
              [FLAG_FROM] = "Start from the weights of another policy."},
    .shared_by_ranks = true,
    .summary = "Train a policy, test it against its limits, and write a report.",
};
