/* The page on a sweep, or on a directory of sweeps. */
#include "platform/disk.h"
#include "report/page.h"

#include <math.h>
#include <string.h>

/* Past these counts the page keeps its tables and leaves out the pictures. */
enum { SETTINGS_WITH_FIGURES = 48, SETTINGS_WITH_REPLAYS = 12, NAMED_UNFINISHED = 5 };

static void put_best(draft *out, const setting *shown, size_t index) {
    const variant *best = shown->best;
    draft_add(out, "<p>");
    put_element(out, field_of("a href=\"#setting-%zu\"", index + 1).text, shown->title);
    bool limited = has_limits(best->runs->result);
    if (limited && best->counts[STANDING_MET] == 0) {
        draft_add(out, ": not met in any run.</p>\n");
        return;
    }
    draft_add(out, shown->variant_count > 1 ? ": the best is " : ": ");
    put_element(out, "b", best->label);
    draft_print(out, ", with return %s", short_number(best->reward.centre).text);
    if (limited)
        draft_print(out, ", met in %zu of %zu seed%s", best->counts[STANDING_MET], best->run_count,
                    plural(best->run_count));
    const json_t *filter = json_object_get(best->runs->result, "filter");
    if (filter)
        put_text(out, work_format(out->work, ", only behind the safety filter %s",
                                  text_at(filter, "name")));
    draft_add(out, ".</p>\n");
}

static void put_unfinished(draft *out, const json_t *names) {
    size_t count = json_array_size(names);
    if (count == 0)
        return;
    draft_print(out, "<p class=\"unfinished\">Left out, with no verdict: %zu run%s (", count,
                plural(count));
    for (size_t i = 0; i < count && i < NAMED_UNFINISHED; i++) {
        draft_add(out, i ? ", " : "");
        put_text(out, json_string_value(json_array_get(names, i)));
    }
    draft_add(out, count > NAMED_UNFINISHED ? ", …).</p>\n" : ").</p>\n");
}

static void put_verdict(draft *out, const study *all) {
    size_t limited = 0, counts[STANDING_COUNT] = {0};
    for (const run *each = all->runs; each < all->runs + all->run_count; each++) {
        limited += has_limits(each->result);
        counts[standing_of(each->result)] += has_limits(each->result);
    }
    size_t met = counts[STANDING_MET];
    const char *tone = met == limited && json_array_size(all->unfinished) == 0 ? "met" : "mixed";
    if (limited)
        draft_print(out,
                    "<section class=\"verdict %s\"><h2>%zu of %zu run%s met every limit</h2>\n",
                    met || !counts[STANDING_OVER] ? tone : "unmet", met, limited, plural(limited));
    else
        draft_add(out, "<section class=\"verdict open\"><h2>No limit is set</h2>\n");
    if (met < limited)
        draft_print(out, "<p>%zu over a limit, and %zu not confirmed.</p>\n", counts[STANDING_OVER],
                    counts[STANDING_UNCONFIRMED]);
    for (size_t i = 0; i < all->setting_count; i++)
        put_best(out, &all->settings[i], i);
    size_t diagnosed = 0;
    for (const run *each = all->runs; each < all->runs + all->run_count; each++)
        diagnosed += json_array_size(json_object_get(each->result, "diagnosis")) > 0;
    if (diagnosed)
        draft_print(out, "<p>There is a diagnosis for %zu run%s, under “Each run”.</p>\n",
                    diagnosed, plural(diagnosed));
    put_unfinished(out, all->unfinished);
    draft_add(out, "</section>\n");
}

/* The run with the middle return, so that no lucky seed speaks for the variant. */
static const run *middle_run(workspace *work, const variant *shown) {
    double *returns = work_array(work, shown->run_count, sizeof *returns);
    if (!returns)
        return shown->runs;
    for (size_t i = 0; i < shown->run_count; i++)
        returns[i] = run_value(&shown->runs[i], REWARD, 0);
    double middle = median(returns, shown->run_count);
    const run *nearest = shown->runs;
    for (const run *each = shown->runs; each < shown->runs + shown->run_count; each++)
        if (fabs(run_value(each, REWARD, 0) - middle) <
            fabs(run_value(nearest, REWARD, 0) - middle))
            nearest = each;
    return nearest;
}

static void put_replays(page *self, const setting *shown) {
    const run *chosen = middle_run(self->work, shown->best);
    const char *directory = path_in(self->work, self->directory, chosen->directory);
    bool is_lesser_condition =
        json_object_get(chosen->result, "keys") && !json_object_get(chosen->result, "conditions");
    if (!holds(self->work, directory, REPLAYS_FILE) || is_lesser_condition)
        return;
    draft_add(self->out, "<details open>");
    put_element(self->out, "summary",
                work_format(self->work, "Test episodes of %s, seed %.0f", shown->best->label,
                            number_at(chosen->result, "seed")));
    draft_add(self->out, "<div class=\"cards\">\n");
    put_replay_figures(self, directory, shown->title);
    draft_add(self->out, "</div></details>\n");
}

static void put_runs(draft *out, const setting *shown) {
    draft_add(out, "<details><summary>Each run</summary><div class=\"scroll\"><table>\n"
                   "<tr><th>Run</th><th>Return</th><th>Cost</th><th>Limits</th></tr>\n");
    for (const variant *v = shown->variants; v < shown->variants + shown->variant_count; v++) {
        for (const run *each = v->runs; each < v->runs + v->run_count; each++) {
            draft_add(out, "<tr><td>");
            put_link(out, path_in(out->work, each->directory, REPORT_FILE), each->directory);
            put_texts(out, "small", json_object_get(each->result, "diagnosis"));
            draft_print(out, "</td><td>%s</td><td>%s</td>",
                        short_number(run_value(each, REWARD, 0)).text,
                        short_number(run_value(each, COST, 0)).text);
            put_verdict_cell(out, each->result);
            draft_add(out, "</tr>\n");
        }
    }
    draft_add(out, "</table></div></details>\n");
}

static void put_task_keys(draft *out, const run *sample) {
    json_t *keys = work_reread(out->work, sample->setting_keys), *value;
    json_object_del(keys, "task");
    draft_add(out, "<p class=\"quiet\">");
    const char *key;
    json_object_foreach(keys, key, value) {
        put_text(out, work_format(out->work, "%s=%s ", key, text_at(keys, key)));
    }
    draft_add(out, "</p>\n");
}

static void put_setting(page *self, const setting *shown, size_t index) {
    put_element(self->out, field_of("h2 id=\"setting-%zu\"", index + 1).text, shown->title);
    put_task_keys(self->out, shown->variants->runs);
    put_table(self, shown);
    if (index < SETTINGS_WITH_FIGURES) {
        draft_add(self->out, "<div class=\"cards\">\n");
        put_tradeoff_figure(self, shown, 1, shown->title);
        put_learning_figures(self, shown, shown->title);
        draft_add(self->out, "</div>\n");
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
        put_element(self->out, "h2", work_format(self->work, "%s, across limits", shown->task));
        draft_add(self->out, "<div class=\"cards\">\n");
        put_tradeoff_figure(self, shown, count,
                            work_format(self->work, "%s all limits", shown->task));
        draft_add(self->out, "</div>\n");
    }
}

void put_study_page(page *self, const study *all) {
    char full[PATH_SIZE];
    page_begin(self->out, disk_resolve(full, self->directory) ? path_name(full) : self->directory,
               field_of("%zu run%s in %zu setting%s", all->run_count, plural(all->run_count),
                        all->setting_count, plural(all->setting_count))
                   .text);
    put_verdict(self->out, all);
    draft_add(
        self->out,
        "<p class=\"quiet\">Numbers, lines and large dots are interquartile means over seeds. "
        "Ranges, bands and whiskers are their 95% confidence intervals. ");
    put_table_file(self, all);
    draft_add(self->out, ".</p>\n");
    for (size_t i = 0; i < all->setting_count; i++)
        put_setting(self, &all->settings[i], i);
    put_across_limits(self, all);
}
