/* The directory of a run: what it holds, how it is chosen, and who may write in it. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "files.h"

#include <e2c/e2c.h>

#define CONFIG_FILE "config.ini"
#define ORIGIN_FILE "origin.json"
#define CHECKPOINT_FILE "checkpoint.safetensors"
#define START_FILE "start.safetensors"
#define POLICY_FILE "policy.safetensors"
#define METRICS_FILE "metrics.csv"
#define EVENTS_FILE "events.out.tfevents.e2c"
#define RESULT_FILE "result.json"
#define REPLAYS_FILE "replays.json"
#define REPORT_FILE "report.html"
#define ASSETS_DIRECTORY "report"         /* The pictures and the table of the report. */
#define EARLIER_DIRECTORY "earlier"       /* The results that extensions have replaced. */
#define OUTPUT_FILE "output.txt"          /* What a run of a sweep printed. */
#define UNFINISHED_FILE "unfinished.json" /* With the next, an evaluation so far. */
#define UNFINISHED_TEST_FILE "unfinished.safetensors"
#define SWEEP_FILE "sweep.json"

/* Where a run goes, and what it finds there. Plain data, so that ranks can share it. */
typedef struct run_place {
    path directory; /* Empty until a fresh one is picked. */
    bool has_origin, has_config, has_checkpoint, has_start;
    bool is_locked;
} run_place;

/* Whether training has written in the directory. An evaluation's result alone does not count. */
bool holds_training(const char *directory);

/* Fails if a file of the user's has the name of one that a run writes. */
outcome refuse_foreign_files(const char *directory);

/* Decides where `train` works, and makes nothing new. `out` may be null. If there is a run to
 * resume, it takes the directory's lock. */
outcome run_find(run_place *place, const char *task, const char *out, bool resume);

/* Once the run is known to be valid: makes and locks the directory, and clears what a killed
 * process left half done. */
outcome run_claim(run_place *place, const char *task);

/* What result.json holds for a training run and an evaluation alike. */
json_t *result_create(const char *task, const e2c_env *env, const e2c_config *config,
                      const e2c_verdict *verdict);

/* The key `steps` in a run's config.ini, or NaN. */
double run_steps(const char *directory);

/* When the checkpoint after one that is written now falls due, on the monotonic clock. */
double next_checkpoint_time(const e2c_config *config);

#endif
