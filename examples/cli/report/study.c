#include "study.h"

#include "../memory.h"
#include "../run.h"
#include "grouping.h"
#include "labels.h"
#include "markup.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_RUN = 4, RESAMPLES = 4000, LIMITS_IN_TITLE = 3 };

/* They stay distinct under the common kinds of colour blindness, and from the red of limits. */
static const uint32_t PALETTE[] = {BLUE,     0xe08a00, 0x009e73, 0xb455a8, 0x3b4252,
                                   0x56b4e9, 0x8c5a2b, 0x9cab1a, 0x6a4fd8, 0xf07fa0};

double run_value(const run *self, quantity what, size_t index) {
    switch (what) {
    case REWARD:
        return number_at(self->result, "return");
    case COST:
        return measure_at(self->result, index).mean;
    case TRAINING_COST:
        return number_at(json_object_get(self->result, "training_costs"),
                         measure_at(self->result, index).cost);
    default:
        return number_at(self->result, what == TRAINING_STEPS ? "steps" : "train_seconds");
    }
}

estimate variant_estimate(const variant *self, quantity what, size_t index) {
    double *values = allocate(self->run_count, sizeof *values);
    for (size_t i = 0; i < self->run_count; i++)
        values[i] = run_value(&self->runs[i], what, index);
    estimate result = interquartile_mean(values, self->run_count, RESAMPLES);
    free(values);
    return result;
}

/* The two texts by which runs are grouped take the place of the result's config. */
static void add_run(study *self, const char *directory, json_t *result) {
    self->runs = grow(self->runs, self->run_count, sizeof *self->runs);
    self->runs[self->run_count++] =
        (run){required(strdup(directory)), result, setting_keys_of(result),
              variant_keys_of(result, self->policy_names)};
    json_object_del(result, "config");
}

/* Other programs leave files called result.json too. */
static void read_evaluation(study *self, const char *relative, const char *directory) {
    json_t *result = NULL;
    if (read_json(&result, path_in(directory, RESULT_FILE).text) == DONE &&
        *text_at(json_object_get(result, "policy"), "checksum")) {
        /* The first of a grid's conditions is the result itself, which the replays belong to. */
        json_t *conditions = json_object_get(result, "conditions");
        for (size_t i = 1; i < json_array_size(conditions); i++)
            add_run(self, relative, json_incref(json_array_get(conditions, i)));
        add_run(self, relative, json_incref(result));
    }
    json_decref(result);
}

static void read_run(study *self, const char *relative, const char *directory) {
    json_t *result = NULL;
    if (holds(directory, RESULT_FILE) &&
        read_json(&result, path_in(directory, RESULT_FILE).text) != DONE)
        note("e2c: %s", failure_message());
    if (result)
        add_run(self, relative, result);
    else
        json_array_append_new(self->unfinished, json_string_nocheck(relative));
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static void find_runs(study *self, const char *relative, int depth) {
    path directory = path_in(self->directory, relative);
    if (holds(directory.text, METRICS_FILE) ? holds(directory.text, CONFIG_FILE)
                                            : holds(directory.text, OUTPUT_FILE)) {
        read_run(self, relative, directory.text);
        return;
    }
    if (holds(directory.text, RESULT_FILE))
        read_evaluation(self, relative, directory.text);
    struct dirent **entries = NULL;
    int count =
        depth < DEEPEST_RUN ? scandir(directory.text, &entries, is_visible, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        find_runs(self, depth ? path_in(relative, name).text : name, depth + 1);
        free(entries[i]);
    }
    free((void *)entries);
}

/* Runs that are level here are copies of each other. */
static int compare_results(const run *a, const run *b) {
    int order = strverscmp(a->setting_keys, b->setting_keys);
    if (order == 0)
        order = strverscmp(a->variant_keys, b->variant_keys);
    static const char *const numbers[] = {"seed", "return"};
    for (size_t i = 0; i < COUNT_OF(numbers) && order == 0; i++) {
        double gap = number_at(a->result, numbers[i]) - number_at(b->result, numbers[i]);
        order = (gap > 0) - (gap < 0);
    }
    return order;
}

static int compare_runs(const void *left, const void *right) {
    const run *a = left, *b = right;
    int order = compare_results(a, b);
    return order ? order : strcmp(a->directory, b->directory);
}

static void run_free(run *self) {
    free(self->directory);
    free(self->setting_keys);
    free(self->variant_keys);
    json_decref(self->result);
}

static void sort_runs(study *self) {
    qsort(self->runs, self->run_count, sizeof *self->runs, compare_runs);
    size_t kept = 1;
    for (size_t i = 1; i < self->run_count; i++) {
        if (compare_results(&self->runs[kept - 1], &self->runs[i]) == 0)
            run_free(&self->runs[i]);
        else
            self->runs[kept++] = self->runs[i];
    }
    self->run_count = kept;
}

static void group_runs(study *self) {
    for (const run *each = self->runs; each < self->runs + self->run_count; each++) {
        bool new_setting = each == self->runs || strcmp(each->setting_keys, each[-1].setting_keys);
        if (new_setting) {
            self->settings = grow(self->settings, self->setting_count, sizeof *self->settings);
            self->settings[self->setting_count++] = (setting){0};
        }
        setting *home = &self->settings[self->setting_count - 1];
        if (new_setting || strcmp(each->variant_keys, each[-1].variant_keys) != 0) {
            home->variants = grow(home->variants, home->variant_count, sizeof *home->variants);
            home->variants[home->variant_count++] = (variant){.runs = each, .colour = GREY};
        }
        variant *group = &home->variants[home->variant_count - 1];
        group->run_count++;
        group->counts[standing_of(each->result)]++;
    }
}

static int better_first(const void *left, const void *right) {
    const variant *a = *(variant *const *)left, *b = *(variant *const *)right;
    double gap = (double)b->counts[STANDING_MET] / (double)b->run_count -
                 (double)a->counts[STANDING_MET] / (double)a->run_count;
    if (gap == 0)
        gap = b->reward.centre - a->reward.centre;
    return gap > 0 ? 1 : gap < 0 ? -1 : (a > b) - (a < b);
}

/* The best variants get colours. A label keeps the colour that it had in an earlier setting,
 * unless that is taken. */
static void rank_and_colour(setting *self, json_t *colours_by_label) {
    variant **ranked = allocate(self->variant_count, sizeof *ranked);
    for (size_t i = 0; i < self->variant_count; i++)
        ranked[i] = &self->variants[i];
    qsort((void *)ranked, self->variant_count, sizeof *ranked, better_first);
    self->best = ranked[0];
    bool taken[COUNT_OF(PALETTE)] = {false};
    for (size_t i = 0; i < self->variant_count && i < COUNT_OF(PALETTE); i++) {
        const char *label = ranked[i]->label;
        if (!json_object_get(colours_by_label, label))
            json_object_set_new_nocheck(
                colours_by_label, label,
                json_integer((json_int_t)json_object_size(colours_by_label)));
        size_t colour = (size_t)number_at(colours_by_label, label) % COUNT_OF(PALETTE);
        while (taken[colour])
            colour = (colour + 1) % COUNT_OF(PALETTE);
        taken[colour] = true;
        ranked[i]->colour = PALETTE[colour];
    }
    free((void *)ranked);
}

static void describe_variants(setting *self, json_t *colours_by_label) {
    json_t *sets = json_array();
    for (size_t i = 0; i < self->variant_count; i++)
        json_array_append_new(sets, json_loads(self->variants[i].runs->variant_keys, 0, NULL));
    char **labels = label_sets(sets, "method");
    for (size_t i = 0; i < self->variant_count; i++) {
        variant *each = &self->variants[i];
        each->label = labels[i];
        each->reward = variant_estimate(each, REWARD, 0);
        each->cost = variant_estimate(each, COST, 0);
    }
    free((void *)labels);
    json_decref(sets);
    rank_and_colour(self, colours_by_label);
}

/* The values of limits are left out, because the title states them in any case. */
static json_t *keys_to_name(const run *sample) {
    json_t *keys = json_loads(sample->setting_keys, 0, NULL);
    for (size_t i = 0; i < measure_count(sample->result); i++)
        json_object_del(keys, limit_key_at(sample->result, i).text);
    return keys;
}

static char *title_with_limits(const char *task, const json_t *result) {
    path title = path_of("%s", task);
    size_t count = json_array_size(json_object_get(result, "constraints"));
    for (size_t i = 0; i < count && i < LIMITS_IN_TITLE; i++) {
        measure limit = measure_at(result, i);
        title = path_of("%s, %s%s %s %.15g", title.text, limit.discount != 1 ? "discounted " : "",
                        limit.name, limit.at_least ? "≥" : "≤", limit.limit);
    }
    return required(strdup(path_of("%s%s", title.text, count > LIMITS_IN_TITLE ? ", …" : "").text));
}

static void describe_settings(study *self) {
    json_t *sets = json_array(), *colours_by_label = json_object();
    for (size_t i = 0; i < self->setting_count; i++)
        json_array_append_new(sets, keys_to_name(self->settings[i].variants->runs));
    char **labels = label_sets(sets, "task");
    for (size_t i = 0; i < self->setting_count; i++) {
        setting *each = &self->settings[i];
        each->task = labels[i];
        each->title = title_with_limits(each->task, each->variants->runs->result);
        describe_variants(each, colours_by_label);
    }
    free((void *)labels);
    json_decref(sets);
    json_decref(colours_by_label);
}

void study_read(study *self, const char *directory) {
    *self =
        (study){.directory = directory, .unfinished = json_array(), .policy_names = json_object()};
    find_runs(self, "", 0);
    if (self->run_count == 0)
        return;
    sort_runs(self);
    group_runs(self);
    describe_settings(self);
}

void study_free(study *self) {
    for (setting *each = self->settings; each < self->settings + self->setting_count; each++) {
        for (size_t i = 0; i < each->variant_count; i++)
            free(each->variants[i].label);
        free(each->variants);
        free(each->task);
        free(each->title);
    }
    for (size_t i = 0; i < self->run_count; i++)
        run_free(&self->runs[i]);
    free(self->settings);
    free(self->runs);
    json_decref(self->unfinished);
    json_decref(self->policy_names);
}
