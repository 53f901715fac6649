/* A tiny run that fills every part of a checkpoint, for the tests and the fuzzer that falsify one.
 */
#ifndef HOST_SAMPLE_RUN_H
#define HOST_SAMPLE_RUN_H

#include <e2c/e2c.h>
#include <stdbool.h>

/* Saved with episodes under way, under each entropy estimator; and done, with SAMPLE_KNN's keys. */
enum { SAMPLE_KNN, SAMPLE_COUNTS, SAMPLE_DONE, SAMPLE_KINDS };

typedef struct sample_run {
    e2c_config *config;
    e2c_env *env;
    e2c_trainer *trainer;
} sample_run;

e2c_status sample_open(sample_run *self, int kind);
void sample_close(sample_run *self);

/* Writes the checkpoint of a kind. */
e2c_status sample_save(int kind, const char *path);

/* Runs to the end. True if that gives a verdict, a divergence or a fault in the frames, and no
 * action on the way was out of bounds. */
bool sample_ends_soundly(const sample_run *self);

#endif
