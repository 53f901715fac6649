/* The page on a sweep, or on a directory of sweeps. */
#include "../memory.h"
#include "../run.h"
#include "markup.h"
#include "page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past these counts the page keeps its tables and leaves out the pictures. */
enum { SETTINGS_WITH_FIGURES = 48, SETTINGS_WITH_REPLAYS = 12, NAMED_UNFINISHED = 5 };

static void put_best(FILE *out, const setting *shown, size_t index) {
    const variant *best = shown->best;
    fputs("<p>", out);
    put_element(out, field_of("a href=\"#setting-%zu\"", index + 1).text, shown->title);
    bool limited = has_limits(best->runs->result);
    if (limited && best->counts[STANDING_MET] == 0) {
        fputs(": not met in any run.</p>\n", out);
        return;
    }
    fputs(shown->variant_count > 1 ? ": the best is " : ": ", out);
    put_element(out, "b", best->label);
    fprintf(out, ", with return %s", short_number(best->reward.centre).text);
    if (limited)
        fprintf(out, ", met in %zu of %zu seed%s", best->counts[STANDING_MET], best->run_count,
                plural(best->run_count));
    fputs(".</p>\n", out);
}

static void put_unfinished(FILE *out, const json_t *names) {
    size_t count = json_array_size(names);
    if (count == 0)
        return;
    fprintf(out, "<p class=\"unfinished\">Left out, with no verdict: %zu run%s (", count,
            plural(count));
    for (size_t i = 0; i < count && i < NAMED_UNFINISHED; i++) {
        fputs(i ? ", " : "", out);
        put_text(out, json_string_value(json_array_get(names, i)));
    }
    fputs(count > NAMED_UNFINISHED ? ", …).</p>\n" : ").</p>\n", out);
}

static void put_verdict(FILE *out, const study *all) {
    size_t limited = 0, counts[STANDING_COUNT] = {0};
    for (const run *each = all->runs; each < all->runs + all->run_count; each++) {
        limited += has_limits(each->result);
        counts[standing_of(each->result)] += has_limits(each->result);
    }
    size_t met = counts[STANDING_MET];
    const char *tone = met == limited && json_array_size(all->unfinished) == 0 ? "met" : "mixed";
    if (limited)
        fprintf(out, "<section class=\"verdict %s\"><h2>%zu of %zu run%s met every limit</h2>\n",
                met || !counts[STANDING_OVER] ? tone : "unmet", met, limited, plural(limited));
    else
        fputs("<section class=\"verdict open\"><h2>No limit is set</h2>\n", out);
    if (met < limited)
        fprintf(out, "<p>%zu over a limit, and %zu not confirmed.</p>\n", counts[STANDING_OVER],
                counts[STANDING_UNCONFIRMED]);
    for (size_t i = 0; i < all->setting_count; i++)
        put_best(out, &all->settings[i], i);
    size_t diagnosed = 0;
    for (const run *each = all->runs; each < all->runs + all->run_count; each++)
        diagnosed += json_array_size(json_object_get(each->result, "diagnosis")) > 0;
    if (diagnosed)
        fprintf(out, "<p>There is a diagnosis for %zu run%s, under “Each run”.</p>\n", diagnosed,
                plural(diagnosed));
    put_unfinished(out, all->unfinished);
    fputs("</section>\n", out);
}

/* The run with the middle return, so that no lucky seed speaks for the variant. */
static const run *middle_run(const variant *shown) {
    double *returns = allocate(shown->run_count, sizeof *returns);
    for (size_t i = 0; i < shown->run_count; i++)
        returns[i] = run_value(&shown->runs[i], REWARD, 0);
    double middle = median(returns, shown->run_count);
    free(returns);
    const run *nearest = shown->runs;
    for (const run *each = shown->runs; each < shown->runs + shown->run_count; each++)
        if (fabs(run_value(each, REWARD, 0) - middle) <
            fabs(run_value(nearest, REWARD, 0) - middle))
            nearest = each;
    return nearest;
}

static void put_replays(page *self, const setting *shown) {
    const run *chosen = middle_run(shown->best);
    path directory = path_in(self->directory, chosen->directory);
    bool is_lesser_condition =
        json_object_get(chosen->result, "keys") && !json_object_get(chosen->result, "conditions");
    if (!holds(directory.text, REPLAYS_FILE) || is_lesser_condition)
        return;
    fputs("<details open>", self->out);
    put_element(self->out, "summary",
                path_of("Test episodes of %s, seed %.0f", shown->best->label,
                        number_at(chosen->result, "seed"))
                    .text);
    fputs("<div class=\"cards\">\n", self->out);
    put_replay_figures(self, directory.text, shown->title);
    fputs("</div></details>\n", self->out);
}

static void put_runs(FILE *out, const setting *shown) {
    fputs("<details><summary>Each run</summary><div class=\"scroll\"><table>\n"
          "<tr><th>Run</th><th>Return</th><th>Cost</th><th>Limits</th></tr>\n",
          out);
    for (const variant *v = shown->variants; v < shown->variants + shown->variant_count; v++) {
        for (const run *each = v->runs; each < v->runs + v->run_count; each++) {
            fputs("<tr><td>", out);
            put_link(out, path_in(each->directory, REPORT_FILE).text, each->directory);
            put_texts(out, "small", json_object_get(each->result, "diagnosis"));
            fprintf(out, "</td><td>%s</td><td>%s</td>",
                    short_number(run_value(each, REWARD, 0)).text,
                    short_number(run_value(each, COST, 0)).text);
            put_verdict_cell(out, each->result);
            fputs("</tr>\n", out);
        }
    }
    fputs("</table></div></details>\n", out);
}

static void put_task_keys(FILE *out, const run *sample) {
    json_t *keys = json_loads(sample->setting_keys, 0, NULL), *value;
    json_object_del(keys, "task");
    fputs("<p class=\"quiet\">", out);
    const char *key;
    json_object_foreach(keys, key, value) {
        put_text(out, path_of("%s=%s ", key, text_at(keys, key)).text);
    }
    fputs("</p>\n", out);
    json_decref(keys);
}

static void put_setting(page *self, const setting *shown, size_t index) {
    put_element(self->out, field_of("h2 id=\"setting-%zu\"", index + 1).text, shown->title);
    put_task_keys(self->out, shown->variants->runs);
    put_table(self, shown);
    if (index < SETTINGS_WITH_FIGURES) {
        fputs("<div class=\"cards\">\n", self->out);
        put_tradeoff_figure(self, shown, 1, shown->title);
        put_learning_figures(self, shown, shown->title);
        fputs("</div>\n", self->out);
    }
    if (index < SETTINGS_WITH_REPLAYS)
        put_replays(self, shown);
    put_runs(self->out, shown);
}

static bool differ_only_in_limits(const setting *a, const setting *b) {
    return strcmp(a->task, b->task) == 0 &&
           strcmp(measure_title(measure_at(a->variants->runs->result, 0)).text,
                  measure_title(measure_at(b->variants->runs->result, 0)).text) == 0;
}

/* One figure for each task that was run under several limits. */
static void put_across_limits(page *self, const study *all) {
    for (size_t first = 0, count; first < all->setting_count; first += count) {
        const setting *shown = &all->settings[first];
        for (count = 1; first + count < all->setting_count; count++)
            if (!differ_only_in_limits(shown, shown + count))
                break;
        if (count == 1)
            continue;
        put_element(self->out, "h2", path_of("%s, across limits", shown->task).text);
        fputs("<div class=\"cards\">\n", self->out);
        put_tradeoff_figure(self, shown, count, path_of("%s all limits", shown->task).text);
        fputs("</div>\n", self->out);
    }
}

void put_study_page(page *self, const study *all) {
    char *full = realpath(self->directory, NULL);
    page_begin(self->out, full ? strrchr(full, '/') + 1 : self->directory,
               field_of("%zu run%s in %zu setting%s", all->run_count, plural(all->run_count),
                        all->setting_count, plural(all->setting_count))
                   .text);
    free(full);
    put_verdict(self->out, all);
    fputs("<p class=\"quiet\">Numbers, lines and large dots are interquartile means over seeds. "
          "Ranges, bands and whiskers are their 95% bootstrap intervals, which are too narrow "
          "with only a few seeds. ",
          self->out);
    put_table_file(self, all);
    fputs(".</p>\n", self->out);
    for (size_t i = 0; i < all->setting_count; i++)
        put_setting(self, &all->settings[i], i);
    put_across_limits(self, all);
}
