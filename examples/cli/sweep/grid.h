/* The runs of a sweep: every combination of its keys' values. */
#ifndef CLI_SWEEP_GRID_H
#define CLI_SWEEP_GRID_H

#include "../command.h"
#include "../files.h"

typedef struct grid {
    const arguments *given;
    json_t *values; /* For each key, an array of texts. `seed` is the last key, and always there. */
    json_t *named;  /* An array of the keys that name a run's directory. */
    json_t *configs;   /* An array with grid_resolve's answer for each combination. */
    json_t *file_keys; /* An object with the keys that --config sets. */
    size_t run_count;
} grid;

/* Expands the lists and the ranges, and tries every combination on the task. The caller frees the
 * grid, also after a failure. */
outcome grid_create(grid *self, const arguments *given);
void grid_free(grid *self);

/* The keys of one run, as an object of texts. The seed changes slowest, so that a sweep that is
 * partly done covers every variant. */
json_t *grid_keys(const grid *self, size_t run);

/* The name of one run's directory. */
path grid_name(const grid *self, size_t run);

/* The keys that would be in force on the task, as config_as_json gives them, with the `task`,
 * its `plugin` and the `version`, and without the seed. */
outcome grid_resolve(json_t **resolved, const grid *self, json_t *keys);

/* Starts the directory's sweep.json or, if it has one, checks that the grid extends that sweep
 * and takes over its way of naming runs. */
outcome grid_join(grid *self, const char *directory);

#endif
