/* The page on one run or one evaluation. */
#include "../history.h"
#include "../run.h"
#include "curves.h"
#include "markup.h"
#include "page.h"

#include <math.h>

static void put_fact(FILE *out, const char *name, field value) {
    fputs("<div>", out);
    put_element(out, "dt class=\"quiet\"", name);
    put_element(out, "dd", value.text);
    fputs("</div>\n", out);
}

static void put_facts(FILE *out, const json_t *result) {
    fputs("<dl class=\"facts\">\n", out);
    put_fact(out, "Return per episode", measure_figure(number_at(result, "return"), NAN));
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(result, "costs"), name, value) {
        put_fact(out, field_of("%s per episode", name).text,
                 short_number(json_number_value(value)));
    }
    json_object_foreach(json_object_get(result, "training_costs"), name, value) {
        put_fact(out, field_of("%s in training", name).text,
                 short_number(json_number_value(value)));
    }
    if (number_at(result, "steps") > 0) {
        put_fact(out, "Training steps", short_number(number_at(result, "steps")));
        if (json_object_get(result, "test_steps")) {
            put_fact(out, "Validation steps", short_number(number_at(result, "validation_steps")));
            put_fact(out, "Test steps", short_number(number_at(result, "test_steps")));
        }
        put_fact(out, "Training time", short_duration(number_at(result, "train_seconds")));
    }
    fputs("</dl>\n", out);
}

static void put_keys(FILE *out, const json_t *result) {
    fputs("<details><summary>Keys</summary><div class=\"scroll keys\">\n", out);
    const char *key;
    json_t *config = json_object_get(result, "config"), *value;
    json_object_foreach(config, key, value) {
        const char *chosen = text_at(json_object_get(result, "auto"), key);
        put_element(
            out, "div",
            path_of(*chosen ? "%s=%s (%s)" : "%s=%s", key, text_at(config, key), chosen).text);
    }
    fputs("</div></details>\n", out);
}

/* With no result to name the limits, the curves are those that the log's header offers. */
static void put_unfinished(page *self) {
    page_begin(self->out, "An unfinished run", self->directory);
    fputs("<section class=\"verdict open\"><h2>No verdict yet</h2><p>The run is still going, or "
          "it stopped early and can be resumed.</p></section>\n<div class=\"cards\">\n",
          self->out);
    json_t *limits = curves_limits(path_in(self->directory, METRICS_FILE).text);
    run so_far = {.directory = "", .result = json_pack("{s:o}", "constraints", limits)};
    variant only = {.colour = BLUE, .runs = &so_far, .run_count = 1};
    put_learning_figures(self, &(setting){.variants = &only, .variant_count = 1}, "");
    json_decref(so_far.result);
    fputs("</div>\n", self->out);
}

static path subtitle_of(const json_t *result) {
    const json_t *tested = json_object_get(result, "policy"),
                 *start = json_object_get(result, "start");
    const char *plugin = text_at(result, "plugin");
    path action = tested ? path_of("An evaluation of %s", text_at(tested, "path"))
                         : path_of("Trained with %s%s%s", text_at(result, "method"),
                                   start ? " from " : "", text_at(start, "path"));
    return path_of("%s%s%s, seed %.0f", action.text, *plugin ? " on " : "", plugin,
                   number_at(result, "seed"));
}

static void put_diagnosis(FILE *out, const json_t *result) {
    const json_t *sentences = json_object_get(result, "diagnosis");
    if (json_array_size(sentences) == 0)
        return;
    fputs("<section class=\"verdict mixed\"><h2>Diagnosis</h2>\n", out);
    put_texts(out, "p", sentences);
    fputs("</section>\n", out);
}

static void put_extension(FILE *out, const char *directory, const json_t *result) {
    double budget = run_steps(directory);
    if (budget > number_at(result, "steps"))
        fprintf(out,
                "<p>The run is being extended to %s steps, and the curves include that. The "
                "verdict is that of its first %s.</p>\n",
                short_number(budget).text, short_number(number_at(result, "steps")).text);
}

void put_run_page(page *self, const study *one, const json_t *result) {
    if (!result) {
        put_unfinished(self);
        return;
    }
    FILE *out = self->out;
    page_begin(out, text_at(result, "task"), subtitle_of(result).text);
    json_t *history = json_object_get(result, "policy")
                          ? json_incref(json_object_get(result, "recorded"))
                          : history_read(self->directory);
    put_verdict_banner(out, result, history);
    put_diagnosis(out, result);
    put_extension(out, self->directory, result);
    put_conditions(out, result);
    put_facts(out, result);
    put_limits(out, result);
    if (json_array_size(history) > 1 ||
        (json_object_get(result, "policy") && history_has_miss(history)))
        put_history(out, history);
    json_decref(history);
    bool trained = *text_at(result, "method") && one->run_count;
    if (trained) {
        fputs("<h2>Training</h2>\n<div class=\"cards\">\n", out);
        put_learning_figures(self, one->settings, "");
        put_path_figure(self, one->runs);
        fputs("</div>\n", out);
    }
    if (holds(self->directory, REPLAYS_FILE)) {
        fputs("<h2>Test episodes</h2>\n<div class=\"cards\">\n", out);
        put_replay_figures(self, self->directory, "");
        fputs("</div>\n", out);
    }
    put_keys(out, result);
    if (trained)
        put_table_file(self, one);
}
