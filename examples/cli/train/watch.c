/* A run under way: its progress line, its checkpoints, and stopping it. */
#include "../ranks.h"
#include "../signals.h"
#include "training.h"

#include <math.h>

enum { LIMITS_IN_STATUS = 3 };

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
        share < 1 ? field_of("%s left", short_duration(left).text) : field_of("trained");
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

static outcome write_checkpoint(const training *self) {
    outcome result = check_directory();
    if (result == DONE)
        result = from_work(e2c_trainer_save(self->trainer, file_of(self, CHECKPOINT_FILE).text));
    if (result != DONE || !is_first_rank() || holds(self->place.directory.text, RESULT_FILE))
        return result;
    return from_work(
        e2c_policy_save(e2c_trainer_policy(self->trainer), file_of(self, POLICY_FILE).text));
}

outcome save_checkpoint(training *self) {
    outcome result = write_checkpoint(self);
    self->next_checkpoint = next_checkpoint_time(self->config);
    return ranks_agree(result);
}

static e2c_progress save_if_due(training *self) {
    /* The first rank decides, as all must save together. Saving reports a lost directory. */
    bool due = monotonic_seconds() >= self->next_checkpoint || check_directory() != DONE;
    self->watching = ranks_share(&due, sizeof due);
    if (self->watching == DONE && due)
        self->watching = save_checkpoint(self);
    return self->watching != DONE || stop_requested() ? E2C_PAUSE : E2C_CONTINUE;
}

static e2c_progress on_iteration(e2c_trainer *trainer, void *user) {
    training *self = user;
    remember_episodes(self);
    if (status_due() || metric(e2c_trainer_metrics(trainer), "", "progress") >= 1)
        show_status(self);
    return save_if_due(self);
}

/* A checkpoint opens both validation and the test, so that neither can cost what came before. */
static e2c_progress on_test_progress(const e2c_test_progress *test, void *user) {
    training *self = user;
    if (test->validating ? !self->validating : self->pace.time == 0)
        self->next_checkpoint = 0;
    self->validating = test->validating;
    show_test_status(&self->pace, test, 0, 1);
    return save_if_due(self);
}

/* Saves a run that stopped short of its verdict, and says how to go on. */
static outcome save_for_later(training *self, const char *cause) {
    path reason = path_of("%s", cause);
    if (save_checkpoint(self) != DONE)
        return fail(FAILED, "%s\nThe run could not be saved: %s", reason.text, failure_message());
    return fail(FAILED, "%s\nThe run is saved. Continue it with:\n  %s train %s --out %s --resume",
                reason.text, shell_word(self->given->program).text,
                shell_word(self->task.text).text, shell_word(self->place.directory.text).text);
}

static void announce(const training *self) {
    const char *directory = self->place.directory.text;
    field budget = short_number(config_number(self->config, "steps"));
    if (self->place.has_checkpoint) {
        double steps = metric(e2c_trainer_metrics(self->trainer), "", "steps");
        note("Resuming %s at %s steps%s.", directory, short_number(steps).text,
             self->extended ? field_of(", to extend it to %s", budget.text).text : "");
        return;
    }
    if (self->given->flags[FLAG_RESUME])
        note("%s has no checkpoint yet, so the run starts from its first step.", directory);
    note("Training %s with %s for %s steps, in %s.", e2c_env_describe(self->env)->name,
         config_text(self->config, "method"), budget.text, directory);
}

/* The first checkpoint follows the first iteration, which fixes the run's keys and shows early
 * whether the disk can take one. */
outcome train_and_test(training *self) {
    announce(self);
    e2c_trainer_on_progress(self->trainer, on_iteration, self);
    e2c_trainer_on_test_progress(self->trainer, on_test_progress, self);
    e2c_status status = e2c_trainer_run(self->trainer);
    if (simulator_failed(status))
        return save_for_later(self, e2c_error_message());
    if (status != E2C_OK)
        return from_work(status);
    if (self->watching != DONE)
        return self->watching;
    return e2c_trainer_verdict(self->trainer) ? save_checkpoint(self)
                                              : save_for_later(self, "interrupted");
}
