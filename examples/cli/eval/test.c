/* The tests of an evaluation, one condition after another, and stopping and resuming them. */
#include "../history.h"
#include "../ranks.h"
#include "../report/markup.h"
#include "../signals.h"
#include "evaluation.h"

#include <string.h>

/* The conditions that are done, and the test under way. */
static outcome save_unfinished(evaluation *self) {
    json_t *state = json_pack("{s:s, s:O, s:O*}", "identity", hash_digits(self->identity).text,
                              "results", self->results, "worst", self->worst);
    outcome result =
        is_first_rank() ? write_json(path_in(self->out, UNFINISHED_FILE).text, state) : DONE;
    json_decref(state);
    if (result == DONE)
        result = from_work(
            e2c_evaluator_save(self->evaluator, path_in(self->out, UNFINISHED_TEST_FILE).text));
    self->next_checkpoint = next_checkpoint_time(self->config);
    return ranks_agree(result);
}

void remove_unfinished(const evaluation *self) {
    if (!self->out || !is_first_rank() || !holds(self->out, UNFINISHED_FILE))
        return;
    remove_matching(self->out, UNFINISHED_TEST_FILE "*");
    remove_matching(self->out, UNFINISHED_FILE "*");
}

outcome resume_evaluation(evaluation *self) {
    json_t *state = NULL;
    if (self->given->flags[FLAG_RESUME])
        read_json(&state, path_in(self->out, UNFINISHED_FILE).text);
    json_t *results = json_object_get(state, "results");
    size_t done = json_array_size(results);
    outcome result = DONE;
    if (strcmp(text_at(state, "identity"), hash_digits(self->identity).text) == 0 &&
        done < self->condition_count) {
        json_array_extend(self->results, results);
        self->worst = json_incref(json_object_get(state, "worst"));
        result = open_condition(self, done);
        /* After a kill between the two files, the test is that of an earlier condition. */
        if (result == DONE)
            e2c_evaluator_resume(self->evaluator, path_in(self->out, UNFINISHED_TEST_FILE).text);
        note("Resuming the evaluation in %s.", self->out);
    } else {
        if (state)
            note("e2c: the unfinished evaluation in %s had another policy, simulator or keys, so "
                 "this one starts over",
                 self->out);
        remove_unfinished(self);
    }
    json_decref(state);
    return result;
}

static e2c_progress on_progress(const e2c_test_progress *test, void *user) {
    evaluation *self = user;
    show_test_status(&self->pace, test, self->condition, self->condition_count);
    bool due = self->out && monotonic_seconds() >= self->next_checkpoint;
    self->watching = ranks_share(&due, sizeof due);
    if (self->watching == DONE && due)
        self->watching = save_unfinished(self);
    return self->watching != DONE || stop_requested() ? E2C_PAUSE : E2C_CONTINUE;
}

static outcome save_for_later(evaluation *self, const char *cause) {
    path reason = path_of("%s", cause);
    if (!self->out)
        return fail(FAILED,
                    "%s\nWith --out, an evaluation is saved, and --resume goes on from there.",
                    reason.text);
    if (save_unfinished(self) != DONE)
        return fail(FAILED, "%s\nThe evaluation could not be saved: %s", reason.text,
                    failure_message());
    return fail(FAILED, "%s\nThe evaluation is saved. The same command with --resume continues it.",
                reason.text);
}

/* Each verdict is recorded at once, so that stopping a grid hides no miss. */
static outcome record(const evaluation *self, const e2c_verdict *verdict) {
    if (!self->given->flags[FLAG_RECORD] || !is_first_rank())
        return DONE;
    return history_record(self->policy_name, self->origin,
                          (finished_test){self->task, self->env, self->config, verdict});
}

static outcome test_condition(evaluation *self) {
    self->pace = (test_pace){0};
    e2c_evaluator_on_progress(self->evaluator, on_progress, self);
    e2c_status status = e2c_evaluator_run(self->evaluator);
    if (simulator_failed(status))
        return save_for_later(self, e2c_error_message());
    if (status != E2C_OK)
        return from_work(status);
    if (self->watching != DONE)
        return self->watching;
    const e2c_verdict *verdict = e2c_evaluator_verdict(self->evaluator);
    if (!verdict)
        return save_for_later(self, "interrupted");
    take_verdict(self, verdict);
    return record(self, verdict);
}

outcome test_conditions(evaluation *self) {
    catch_stop_signals();
    self->next_checkpoint = next_checkpoint_time(self->config);
    outcome result = DONE;
    for (size_t i = json_array_size(self->results); i < self->condition_count && result == DONE;
         i++) {
        result = open_condition(self, i);
        if (result == DONE)
            result = ranks_agree(in_condition(self, test_condition(self)));
    }
    return result;
}
