/* Finished runs and evaluations, grouped for comparison. A setting is a task with its `env.` keys
 * and its limits. Within one, a variant is the runs that differ only in their seed. */
#ifndef CLI_REPORT_STUDY_H
#define CLI_REPORT_STUDY_H

#include "../files.h"
#include "measure.h"
#include "statistics.h"

enum { BLUE = 0x1f6fd0, GREY = 0x9aa1ae };

typedef struct run {
    char *directory; /* Relative to the study's. */
    json_t *result;
    char *setting_keys, *variant_keys; /* As JSON. */
} run;

typedef struct variant {
    char *label;
    uint32_t colour; /* GREY for those past the palette, whose curves are not drawn. */
    const run *runs;
    size_t run_count, counts[STANDING_COUNT]; /* Of runs, by their verdict. */
    estimate reward, cost;                    /* In the test. The cost is the first measure. */
} variant;

typedef struct setting {
    char *task;  /* With the keys that tell it from the study's other settings of that task. */
    char *title; /* The same, and the limits. */
    variant *variants;
    size_t variant_count;
    const variant *best; /* By the share of seeds that meet the limits, and then by return. */
} setting;

typedef struct study {
    const char *directory;
    run *runs;
    size_t run_count;
    setting *settings;
    size_t setting_count;
    json_t *unfinished;   /* An array of the directories of runs with no verdict. */
    json_t *policy_names; /* For variant_keys_of. */
} study;

/* Finds the runs in and below `directory`. Copies of one run count once. */
void study_read(study *self, const char *directory);
void study_free(study *self);

typedef enum quantity { REWARD, COST, TRAINING_COST, TRAINING_SECONDS, TRAINING_STEPS } quantity;

/* `index` is that of a measure, for the two costs. */
double run_value(const run *self, quantity what, size_t index);
estimate variant_estimate(const variant *self, quantity what, size_t index);

#endif
