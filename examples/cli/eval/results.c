/* What an evaluation prints and writes. */
#include "../history.h"
#include "../lists.h"
#include "../memory.h"
#include "../ranks.h"
#include "../replay/replay.h"
#include "../report/markup.h"
#include "../report/measure.h"
#include "../report/report.h"
#include "evaluation.h"

#include <stdlib.h>
#include <string.h>

/* Among equally severe verdicts, the lower return is the worse. */
static int compare_results(const json_t *a, const json_t *b) {
    double gap = number_at(b, "severity") - number_at(a, "severity");
    if (gap == 0)
        gap = number_at(a, "return") - number_at(b, "return");
    return (gap > 0) - (gap < 0);
}

/* The keys of training are left out: here they are defaults, not those of the policy. */
static json_t *result_of(const evaluation *self, const e2c_verdict *verdict) {
    json_t *result = result_create(self->task, self->env, self->config, verdict);
    json_t *keys = json_object();
    const char *key;
    for (uint32_t i = 0; (key = e2c_config_key(self->config, i)); i++)
        if (defines_setting(key))
            json_object_set_new(keys, key, json_string(config_text(self->config, key)));
    json_object_set(result, "policy", self->origin);
    json_object_set_new(result, "config", keys);
    json_object_set_new(result, "severity", json_real(e2c_verdict_severity(verdict)));
    if (self->condition_count > 1)
        json_object_set_new(result, "keys", varied_keys(self));
    return result;
}

void take_verdict(evaluation *self, const e2c_verdict *verdict) {
    json_t *result = result_of(self, verdict);
    json_array_append_new(self->results, result);
    if (self->worst && compare_results(result, json_object_get(self->worst, "result")) >= 0)
        return;
    json_t *replays = self->out && is_first_rank()
                          ? replays_record(self->policy, self->env, verdict, action_mode(self))
                          : NULL;
    json_decref(self->worst);
    self->worst = json_pack("{s:O, s:s, s:o*}", "result", result, "text", e2c_verdict_text(verdict),
                            "replays", replays);
}

/* Equals stay in the order of the command line. */
static int worse_first(const void *left, const void *right, void *results) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = compare_results(json_array_get(results, a), json_array_get(results, b));
    return order ? order : (a > b) - (a < b);
}

static json_t *sorted_results(json_t *results) {
    size_t count = json_array_size(results), *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, worse_first, results);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, json_array_get(results, order[i]));
    free(order);
    return sorted;
}

static void show_conditions(const json_t *sorted) {
    size_t i, missed = 0, width = 0, count = json_array_size(sorted);
    const json_t *each;
    json_array_foreach(sorted, i, each) {
        size_t length = strlen(keys_text(json_object_get(each, "keys")).text);
        width = length > width ? length : width;
        missed += standing_of(each) != STANDING_MET;
    }
    if (missed)
        say("NOT MET in %zu of %zu conditions. The worst first:\n", missed, count);
    else
        say("%zu conditions, the worst first:\n", count);
    json_array_foreach(sorted, i, each) {
        say("  %-*s  %-13s  %s\n", (int)width, keys_text(json_object_get(each, "keys")).text,
            verdict_word(each), verdict_figures(each).text);
    }
    say("With %s:\n", keys_text(json_object_get(json_array_get(sorted, 0), "keys")).text);
}

/* The result of a grid is that of its worst condition, so `met` speaks for them all. */
static outcome write_results(const evaluation *self, json_t *sorted, json_t *history) {
    json_t *result = json_copy(json_array_get(sorted, 0));
    json_object_set(result, "recorded", history);
    if (self->condition_count > 1)
        json_object_set(result, "conditions", sorted);
    outcome written = replays_save(self->out, json_object_get(self->worst, "replays"));
    if (written == DONE)
        written = write_json(path_in(self->out, RESULT_FILE).text, result);
    json_decref(result);
    if (written == DONE)
        remove_unfinished(self);
    return written == DONE ? report_write(self->out) : written;
}

outcome conclude(evaluation *self) {
    if (!is_first_rank())
        return DONE;
    bool recorded = self->given->flags[FLAG_RECORD] != NULL;
    json_t *sorted = sorted_results(self->results);
    json_t *history = recorded ? history_read(self->policy_name) : history_of(self->policy);
    if (self->condition_count > 1)
        show_conditions(sorted);
    say("%s", text_at(self->worst, "text"));
    if (recorded || json_array_size(history) > 1 || history_has_miss(history))
        history_show(history);
    outcome result = self->out ? write_results(self, sorted, history) : DONE;
    json_decref(sorted);
    json_decref(history);
    return result;
}
