#include "report/study.h"

#include "report/grouping.h"
#include "report/labels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_RUN = 4, LIMITS_IN_TITLE = 3 };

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

estimate variant_estimate(workspace *work, const variant *self, quantity what, size_t index) {
    double *values = work_array(work, self->run_count, sizeof *values);
    if (!values)
        return (estimate){NAN, NAN, NAN};
    for (size_t i = 0; i < self->run_count; i++)
        values[i] = run_value(&self->runs[i], what, index);
    return interquartile_mean(values, self->run_count);
}

/* The two texts by which runs are grouped take the place of the result's config. */
static void add_run(study *self, workspace *own, const char *directory, json_t *result) {
    workspace *work = self->work;
    run found = {work_format(work, "%s", directory), work_keep(work, json_incref(result)),
                 work_format(work, "%s", setting_keys_of(own, result)),
                 work_format(work, "%s", variant_keys_of(own, result, self->policy_names))};
    WORK_PUSH(work, self->runs, self->run_count, found);
    json_object_del(result, "config");
}

/* Other programs leave files called result.json too. */
static void read_evaluation(study *self, workspace *own, const char *relative,
                            const char *directory) {
    json_t *result = read_json(own, directory, RESULT_FILE);
    if (!*text_at(json_object_get(result, "policy"), "checksum") && !tests_teacher(result))
        return;
    /* The first of a grid's conditions is the result itself, which the replays belong to. */
    json_t *conditions = json_object_get(result, "conditions");
    for (size_t i = 1; i < json_array_size(conditions); i++)
        add_run(self, own, relative, json_array_get(conditions, i));
    add_run(self, own, relative, result);
}

static void read_run(study *self, workspace *own, const char *relative, const char *directory) {
    json_t *result = NULL;
    if (holds(own, directory, RESULT_FILE) && !(result = read_json(own, directory, RESULT_FILE)))
        notify(&own->memory.hooks, "%s", e2c_error_message());
    if (result)
        add_run(self, own, relative, result);
    else
        work_append(own, self->unfinished, json_string_nocheck(relative));
}

static void find_runs(study *self, const char *relative, int depth) {
    workspace own = workspace_begin(self->work->config);
    const char *directory = path_in(&own, self->directory, relative);
    if (holds(&own, directory, holds(&own, directory, METRICS_FILE) ? CONFIG_FILE : OUTPUT_FILE)) {
        read_run(self, &own, relative, directory);
    } else {
        read_evaluation(self, &own, relative, directory);
        const char *const *name = depth < DEEPEST_RUN ? list_directory(&own, directory) : NULL;
        for (; name && *name && own.status == E2C_OK; name++)
            find_runs(self, depth ? path_in(&own, relative, *name) : *name, depth + 1);
    }
    work_require(self->work, workspace_end(&own, E2C_OK));
}

/* Runs that are level here are copies of each other. */
static int compare_results(const run *a, const run *b) {
    int order = compare_naturally(a->setting_keys, b->setting_keys);
    if (order == 0)
        order = compare_naturally(a->variant_keys, b->variant_keys);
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

static void sort_runs(study *self) {
    qsort(self->runs, self->run_count, sizeof *self->runs, compare_runs);
    size_t kept = 1;
    for (size_t i = 1; i < self->run_count; i++)
        if (compare_results(&self->runs[kept - 1], &self->runs[i]) != 0)
            self->runs[kept++] = self->runs[i];
    self->run_count = kept;
}

/* There is room for each run to be a setting and a variant of its own. */
static void group_runs(study *self, variant *next) {
    for (const run *each = self->runs; each < self->runs + self->run_count; each++) {
        bool new_setting = each == self->runs || strcmp(each->setting_keys, each[-1].setting_keys);
        if (new_setting)
            self->settings[self->setting_count++] = (setting){.variants = next};
        if (new_setting || strcmp(each->variant_keys, each[-1].variant_keys) != 0) {
            self->settings[self->setting_count - 1].variant_count++;
            *next++ = (variant){.runs = each, .colour = GREY};
        }
        next[-1].run_count++;
        next[-1].counts[standing_of(each->result)]++;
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
static void rank_and_colour(workspace *work, setting *self, json_t *colours_by_label) {
    variant **ranked = work_array(work, self->variant_count, sizeof *ranked);
    if (!ranked)
        return;
    for (size_t i = 0; i < self->variant_count; i++)
        ranked[i] = &self->variants[i];
    qsort((void *)ranked, self->variant_count, sizeof *ranked, better_first);
    self->best = ranked[0];
    bool taken[COUNT_OF(PALETTE)] = {false};
    for (size_t i = 0; i < self->variant_count && i < COUNT_OF(PALETTE); i++) {
        const char *label = ranked[i]->label;
        if (!json_object_get(colours_by_label, label))
            work_set(work, colours_by_label, label,
                     json_integer((json_int_t)json_object_size(colours_by_label)));
        size_t colour = (size_t)json_integer_value(json_object_get(colours_by_label, label)) %
                        COUNT_OF(PALETTE);
        while (taken[colour])
            colour = (colour + 1) % COUNT_OF(PALETTE);
        taken[colour] = true;
        ranked[i]->colour = PALETTE[colour];
    }
}

static void describe_variants(workspace *work, setting *self, json_t *colours_by_label) {
    json_t *sets = work_keep(work, json_array());
    for (size_t i = 0; i < self->variant_count; i++)
        work_append(work, sets,
                    json_incref(work_reread(work, self->variants[i].runs->variant_keys)));
    const char **labels = label_sets(work, sets, "method");
    if (work->status != E2C_OK)
        return;
    for (size_t i = 0; i < self->variant_count; i++) {
        variant *each = &self->variants[i];
        each->label = labels[i];
        each->reward = variant_estimate(work, each, REWARD, 0);
        each->cost = variant_estimate(work, each, COST, 0);
    }
    rank_and_colour(work, self, colours_by_label);
}

/* The values of limits are left out, because the title states them in any case. */
static json_t *keys_to_name(workspace *work, const run *sample) {
    json_t *keys = work_reread(work, sample->setting_keys);
    for (size_t i = 0; i < measure_count(sample->result); i++)
        json_object_del(keys, limit_key_at(sample->result, i).text);
    return keys;
}

static const char *title_with_limits(workspace *work, const char *title, const json_t *result) {
    size_t count = json_array_size(json_object_get(result, "constraints"));
    for (size_t i = 0; i < count && i < LIMITS_IN_TITLE; i++) {
        measure limit = measure_at(result, i);
        title =
            work_format(work, "%s, %s%s %s %.15g", title, limit.discount != 1 ? "discounted " : "",
                        limit.name, limit.at_least ? "≥" : "≤", limit.limit);
    }
    return count > LIMITS_IN_TITLE ? work_format(work, "%s, …", title) : title;
}

static void describe_settings(workspace *work, study *self) {
    json_t *sets = work_keep(work, json_array()),
           *colours_by_label = work_keep(work, json_object());
    for (size_t i = 0; i < self->setting_count; i++)
        work_append(work, sets, json_incref(keys_to_name(work, self->settings[i].variants->runs)));
    const char **labels = label_sets(work, sets, "task");
    for (size_t i = 0; work->status == E2C_OK && i < self->setting_count; i++) {
        setting *each = &self->settings[i];
        each->task = labels[i];
        each->title = title_with_limits(work, each->task, each->variants->runs->result);
        describe_variants(work, each, colours_by_label);
    }
}

e2c_status study_read(workspace *work, study *self, const char *directory) {
    *self = (study){.work = work,
                    .directory = directory,
                    .unfinished = work_keep(work, json_array()),
                    .policy_names = work_keep(work, json_object())};
    find_runs(self, "", 0);
    self->settings = work_array(work, self->run_count, sizeof *self->settings);
    variant *variants = work_array(work, self->run_count, sizeof *variants);
    if (work->status == E2C_OK && self->run_count > 0) {
        sort_runs(self);
        group_runs(self, variants);
        describe_settings(work, self);
    }
    return work_status(work);
}
