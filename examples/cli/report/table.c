/* The table of results over seeds, on the page and as CSV. */
#include "markup.h"
#include "page.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_MEASURES = 4 };

static void put_estimate(FILE *out, estimate value) {
    fprintf(out, "<td>%s", short_number(value.centre).text);
    if (!isnan(value.low))
        fprintf(out, "<small>%s to %s</small>", short_number(value.low).text,
                short_number(value.high).text);
    fputs("</td>", out);
}

static void put_heading(FILE *out, const json_t *sample, size_t measures, bool limited) {
    fprintf(out, "<tr><th>Variant</th><th>%s</th><th>Return</th>", limited ? "Seeds met" : "Seeds");
    for (size_t i = 0; i < measures; i++)
        put_element(out, "th", measure_title(measure_at(sample, i)).text);
    if (measures)
        put_element(out, "th", field_of("%s in training", measure_at(sample, 0).cost).text);
    fputs("<th>Steps</th><th>Time</th></tr>\n", out);
}

static void put_counts(FILE *out, const variant *shown) {
    standing worst = STANDING_OVER;
    while (worst > STANDING_MET && shown->counts[worst] == 0)
        worst--;
    fprintf(out, "<td class=\"%s\">%zu of %zu", standing_class(worst), shown->counts[STANDING_MET],
            shown->run_count);
    for (standing level = worst; level > STANDING_MET; level--)
        if (shown->counts[level])
            fprintf(out, "<small>%zu %s</small>", shown->counts[level], standing_word(level));
    fputs("</td>", out);
}

static void put_row(FILE *out, const variant *shown, size_t measures, bool limited) {
    fprintf(out, "<tr><td><i style=\"background:#%06x\"></i>", shown->colour);
    put_text(out, shown->label);
    fputs("</td>", out);
    if (limited)
        put_counts(out, shown);
    else
        fprintf(out, "<td>%zu</td>", shown->run_count);
    put_estimate(out, shown->reward);
    for (size_t i = 0; i < measures; i++)
        put_estimate(out, i ? variant_estimate(shown, COST, i) : shown->cost);
    if (measures)
        put_estimate(out, variant_estimate(shown, TRAINING_COST, 0));
    fprintf(out, "<td>%s</td><td>%s</td></tr>\n",
            short_number(run_value(shown->runs, TRAINING_STEPS, 0)).text,
            short_duration(variant_estimate(shown, TRAINING_SECONDS, 0).centre).text);
}

void put_table(page *self, const setting *shown) {
    const json_t *sample = shown->variants->runs->result;
    size_t measures = measure_count(sample);
    if (measures > SHOWN_MEASURES)
        measures = SHOWN_MEASURES;
    bool limited = !isnan(measure_at(sample, 0).limit);
    fputs("<div class=\"scroll\"><table>\n", self->out);
    put_heading(self->out, sample, measures, limited);
    for (size_t i = 0; i < shown->variant_count; i++)
        put_row(self->out, &shown->variants[i], measures, limited);
    fputs("</table></div>\n", self->out);
}

static void put_csv_number(FILE *out, double value) {
    if (isfinite(value))
        fprintf(out, ",%.9g", value);
    else
        fputc(',', out);
}

static void put_csv_estimate(FILE *out, estimate value) {
    put_csv_number(out, value.centre);
    put_csv_number(out, value.low);
    put_csv_number(out, value.high);
}

static double share_of(const variant *shown, standing which) {
    return (double)shown->counts[which] / (double)shown->run_count;
}

/* One row for each measure, or a single row if there is none. */
static void put_csv_rows(FILE *out, const setting *home, const variant *shown) {
    const json_t *sample = shown->runs->result;
    double seconds = variant_estimate(shown, TRAINING_SECONDS, 0).centre;
    for (size_t i = 0; i == 0 || i < measure_count(sample); i++) {
        measure what = measure_at(sample, i);
        put_csv_text(out, home->task);
        fputc(',', out);
        put_csv_text(out, shown->label);
        put_csv_number(out, (double)shown->run_count);
        put_csv_number(out, share_of(shown, STANDING_MET));
        put_csv_estimate(out, shown->reward);
        fputc(',', out);
        put_csv_text(out, what.name);
        put_csv_number(out, what.limit);
        put_csv_estimate(out, variant_estimate(shown, COST, i));
        put_csv_estimate(out, variant_estimate(shown, TRAINING_COST, i));
        put_csv_number(out, run_value(shown->runs, TRAINING_STEPS, 0));
        put_csv_number(out, seconds);
        put_csv_number(out, what.discount);
        put_csv_number(out, share_of(shown, STANDING_OVER));
        put_csv_number(out, share_of(shown, STANDING_UNCONFIRMED));
        fputc('\n', out);
    }
}

void put_table_file(page *self, const study *all) {
    draft table;
    fputs(TABLE_OPENING "return,return_low,return_high,name,limit,cost,cost_low,cost_high,"
                        "training_cost,training_cost_low,training_cost_high,"
                        "steps,train_seconds,discount,over_share,not_confirmed_share\n",
          draft_open(&table));
    for (const setting *each = all->settings; each < all->settings + all->setting_count; each++)
        for (size_t i = 0; i < each->variant_count; i++)
            put_csv_rows(table.stream, each, &each->variants[i]);
    char *text = draft_close(&table);
    put_link(self->out, page_asset(self, "table", "csv", text).text, "The results as CSV");
    free(text);
}
