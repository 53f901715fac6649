/* One `e2c train`. train.c sets it up, watch.c runs it, and results.c writes what it found. */
#ifndef CLI_TRAIN_TRAINING_H
#define CLI_TRAIN_TRAINING_H

#include "../pace.h"
#include "../run.h"
#include "../task.h"

typedef struct training {
    const arguments *given;
    path task;
    const char *out; /* Null for a fresh directory. */
    run_place place;
    json_t *origin;
    e2c_config *config;
    e2c_env *env;
    e2c_trainer *trainer;
    e2c_policy *start; /* Of a warm start. */
    bool extended;     /* Its `steps` are more than config.ini says. */
    bool validating;   /* Whether this process has seen validation begin. */
    test_pace pace;
    double next_checkpoint;
    double latest_return, latest_cost; /* Not every iteration sees an episode end. */
    outcome watching;                  /* Of what the progress callbacks did. */
} training;

static inline path file_of(const training *self, const char *name) {
    return path_in(self->place.directory.text, name);
}

/* Writes the checkpoint and, until the run has a tested policy, an untested one. */
outcome save_checkpoint(training *self);

/* Trains and tests, with progress and checkpoints. Any other end is a failure. */
outcome train_and_test(training *self);

outcome write_results(training *self);
outcome write_report(training *self);

#endif
