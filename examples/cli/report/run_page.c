/* The page on one run or one evaluation. */
#include "../run.h"
#include "curves.h"
#include "markup.h"
#include "page.h"

#include <math.h>
#include <string.h>

enum { LIMITS_IN_VERDICT = 4 };

static void put_finding(FILE *out, measure limit) {
    field mean = measure_figure(limit.mean, limit.limit);
    field measured = field_of("%s, and at most %s with 95%% confidence", mean.text,
                              measure_figure(limit.upper, limit.limit).text);
    /* A test that saw no cost has a bound of 0, which says nothing. */
    if (limit.forbids || (limit.mean == 0 && limit.upper == 0))
        measured = mean;
    bool close = !limit.met && limit.mean <= limit.limit && !limit.forbids;
    fputs("<p>", out);
    put_element(out, "b", measure_title(limit).text);
    fprintf(out, ": %s. The limit of %.15g is %s.</p>\n", measured.text, limit.limit,
            limit.met ? "met"
            : close   ? "not met: it is too close to confirm with this many episodes"
                      : "not met");
}

static void put_verdict(FILE *out, const json_t *result) {
    size_t count = json_array_size(json_object_get(result, "constraints")), unmet = 0, shown = 0;
    for (size_t i = 0; i < count; i++)
        unmet += !measure_at(result, i).met;
    field headline = field_of(count ? "Every limit is met" : "No limit is set");
    if (unmet)
        headline = count == 1 ? field_of("The limit is not met")
                              : field_of("Not met: %zu of %zu limits", unmet, count);
    fprintf(out, "<section class=\"verdict %s\"><h2>%s</h2>\n",
            unmet   ? "unmet"
            : count ? "met"
                    : "open",
            headline.text);
    for (size_t i = 0; i < count && shown < LIMITS_IN_VERDICT; i++) {
        if (unmet && measure_at(result, i).met)
            continue;
        put_finding(out, measure_at(result, i));
        shown++;
    }
    put_element(out, "p class=\"quiet\"",
                field_of("Tested on %.0f episodes with %s actions.", number_at(result, "episodes"),
                         text_at(result, "actions"))
                    .text);
    fputs("</section>\n", out);
}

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
        put_fact(out, "Training time", short_duration(number_at(result, "train_seconds")));
    }
    fputs("</dl>\n", out);
}

static void put_limits(FILE *out, const json_t *result) {
    size_t count = json_array_size(json_object_get(result, "constraints"));
    if (count < 2)
        return;
    fputs("<h2>Limits</h2>\n<div class=\"scroll\"><table>\n<tr><th>Measure</th><th>Mean</th>"
          "<th>95% bound</th><th>Limit</th><th>Verdict</th></tr>\n",
          out);
    for (size_t i = 0; i < count; i++) {
        measure limit = measure_at(result, i);
        fputs("<tr>", out);
        put_element(out, "td", measure_title(limit).text);
        fprintf(out, "<td>%s</td><td>%s%s</td><td>%.15g</td><td class=\"%s\">%s</td></tr>\n",
                measure_figure(limit.mean, limit.limit).text,
                measure_figure(limit.upper, limit.limit).text,
                limit.forbids ? "<small>share of episodes</small>" : "", limit.limit,
                limit.met ? "met" : "unmet", limit.met ? "met" : "not met");
    }
    fputs("</table></div>\n", out);
}

static void put_keys(FILE *out, const json_t *result) {
    fputs("<details><summary>Keys</summary><div class=\"scroll keys\">\n", out);
    const char *key;
    json_t *config = json_object_get(result, "config"), *value;
    json_object_foreach(config, key, value) {
        put_element(out, "div", path_of("%s=%s", key, text_at(config, key)).text);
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

void put_run_page(page *self, const study *one, const json_t *result) {
    if (!result) {
        put_unfinished(self);
        return;
    }
    FILE *out = self->out;
    page_begin(out, text_at(result, "task"), subtitle_of(result).text);
    put_verdict(out, result);
    put_facts(out, result);
    put_limits(out, result);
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
