/* What a finished run prints and writes. */
#include "../history.h"
#include "../origin.h"
#include "../ranks.h"
#include "../replay/replay.h"
#include "../report/markup.h"
#include "../report/report.h"
#include "training.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *steps_at(const e2c_metrics *metrics, const char *name) {
    return json_integer(llround(metric(metrics, "", name)));
}

/* Why the run went wrong, what `auto` chose, and the steps that were spent besides training. */
static void add_account(json_t *result, const training *self) {
    const e2c_metrics *metrics = e2c_trainer_metrics(self->trainer);
    json_t *diagnosis = json_array(), *chosen = json_object();
    const char *text;
    for (uint32_t i = 0; (text = e2c_trainer_diagnosis(self->trainer, i)); i++)
        json_array_append_new(diagnosis, json_string(text));
    if (metric(metrics, "", "episodes") == 0)
        json_array_append_new(diagnosis,
                              json_string("The run is too short: no episode ended during training. "
                                          "Raise `steps`, or lower `envs`."));
    for (uint32_t i = 0; (text = e2c_config_key(self->config, i)); i++)
        if (e2c_trainer_setting(self->trainer, text))
            json_object_set_new(chosen, text,
                                json_string(e2c_trainer_setting(self->trainer, text)));
    json_object_update_new(result, json_pack("{s:o, s:o, s:o, s:o}", "validation_steps",
                                             steps_at(metrics, "steps/validation"), "test_steps",
                                             steps_at(metrics, "steps/test"), "diagnosis",
                                             diagnosis, "auto", chosen));
}

static json_t *result_of(const training *self) {
    const e2c_metrics *metrics = e2c_trainer_metrics(self->trainer);
    const e2c_team *team = e2c_env_describe(self->env)->team;
    json_t *result =
        result_create(self->task.text, self->env, self->config, e2c_trainer_verdict(self->trainer));
    json_t *spent = json_object();
    for (uint32_t i = 0; i < team->cost_count; i++) {
        const char *name = team->costs[i].name;
        json_object_set_new(spent, name, number_or_null(metric(metrics, "total_cost/", name)));
    }
    json_object_update_new(
        result, json_pack("{s:s, s:o, s:o, s:o, s:o, s:O*, s:O*}", "method",
                          config_text(self->config, "method"), "steps", steps_at(metrics, "steps"),
                          "train_seconds", number_or_null(metric(metrics, "", "seconds")),
                          "training_costs", spent, "config", config_as_json(self->config), "start",
                          json_object_get(self->origin, "start"), "first_plugin_checksum",
                          json_object_get(self->origin, "first_plugin_checksum")));
    add_account(result, self);
    if (strcmp(origin_version(self->origin), e2c_version()) != 0)
        json_object_set_new(result, "first_version", json_string(origin_version(self->origin)));
    return result;
}

/* Keeps the policy and the result that an extension replaces. The result marks a whole copy. */
static outcome keep_earlier(const training *self, const json_t *earlier) {
    path place =
        file_of(self, field_of(EARLIER_DIRECTORY "/%.0f", number_at(earlier, "steps")).text);
    say("The result of the earlier %s steps is kept in %s.\n",
        short_number(number_at(earlier, "steps")).text, place.text);
    if (holds(place.text, RESULT_FILE))
        return DONE;
    e2c_policy *policy = NULL;
    outcome result = make_directory(place.text);
    if (result == DONE &&
        e2c_policy_load(&policy, file_of(self, POLICY_FILE).text, self->config) == E2C_OK)
        result = from_work(e2c_policy_save(policy, path_in(place.text, POLICY_FILE).text));
    e2c_policy_destroy(policy);
    return result == DONE ? write_json(path_in(place.text, RESULT_FILE).text, earlier) : result;
}

/* The file has these very weights, and may hold verdicts that the checkpoint knows nothing of. */
static outcome add_to_policy(const training *self) {
    const char *directory = self->place.directory.text;
    json_t *origin = origin_of_policy(directory);
    outcome result = history_record(directory, origin,
                                    (finished_test){self->task.text, self->env, self->config,
                                                    e2c_trainer_verdict(self->trainer)});
    json_decref(origin);
    json_t *history = history_read(directory);
    if (json_array_size(history) > 1)
        history_show(history);
    json_decref(history);
    return result;
}

/* An extension that found nothing better ends in the policy that it began with. */
static bool file_has_same_policy(const training *self) {
    const e2c_policy *policy = e2c_trainer_policy(self->trainer);
    path trial = file_of(self, POLICY_FILE ".tmp");
    e2c_policy *earlier = NULL;
    bool same =
        e2c_policy_load(&earlier, file_of(self, POLICY_FILE).text, self->config) == E2C_OK &&
        e2c_policy_action_mode(earlier) == e2c_policy_action_mode(policy) &&
        e2c_policy_save(policy, trial.text) == E2C_OK;
    json_t *origin = origin_of_policy(trial.text);
    same = same && origin_is_policy(origin, self->place.directory.text);
    json_decref(origin);
    e2c_policy_destroy(earlier);
    unlink(trial.text);
    return same;
}

static outcome write_policy(const training *self, const json_t *result) {
    json_t *earlier = NULL, *history = history_read(self->place.directory.text);
    read_json(&earlier, file_of(self, RESULT_FILE).text);
    bool was_extended = number_at(earlier, "steps") < number_at(result, "steps");
    outcome written = check_directory();
    bool is_written = written == DONE && earlier && json_array_size(history) > 0 &&
                      (!was_extended || file_has_same_policy(self));
    if (written == DONE && was_extended)
        written = keep_earlier(self, earlier);
    if (written == DONE)
        written = is_written ? add_to_policy(self)
                             : from_work(e2c_policy_save(e2c_trainer_policy(self->trainer),
                                                         file_of(self, POLICY_FILE).text));
    json_decref(earlier);
    json_decref(history);
    return written;
}

outcome write_results(training *self) {
    if (!is_first_rank())
        return DONE;
    const e2c_metrics *metrics = e2c_trainer_metrics(self->trainer);
    say("Trained for %s steps in %.1f s.\n%s", short_number(metric(metrics, "", "steps")).text,
        metric(metrics, "", "seconds"), e2c_verdict_text(e2c_trainer_verdict(self->trainer)));
    json_t *result = result_of(self), *sentence;
    size_t i;
    json_array_foreach(json_object_get(result, "diagnosis"), i, sentence) {
        say("Diagnosis: %s\n", json_string_value(sentence));
    }
    outcome written = write_policy(self, result);
    if (written == DONE)
        written = write_json(file_of(self, RESULT_FILE).text, result);
    if (written == DONE)
        say("Policy: %s\n", file_of(self, POLICY_FILE).text);
    json_decref(result);
    return written;
}

outcome write_report(training *self) {
    const char *directory = self->place.directory.text;
    if (!is_first_rank())
        return DONE;
    json_t *replays = replays_record(e2c_trainer_policy(self->trainer), self->env,
                                     e2c_trainer_verdict(self->trainer), E2C_ACTIONS_TESTED);
    outcome result = replays_save(directory, replays);
    json_decref(replays);
    return result == DONE ? report_write(directory) : result;
}
