/* An environment whose costs are drawn at the reset, whatever the agents do. */
#ifndef TESTS_EVAL_FATE_H
#define TESTS_EVAL_FATE_H

#include "support/toy.h"

typedef struct fate {
    /* An episode is `usual`, or with this probability `rare`. */
    double probability;
    struct fated_episode {
        float cost;      /* Of each agent in each step. */
        uint32_t length; /* Default: 1. */
        bool fails;      /* Its first step gives a reward that is no number. */
    } usual, rare;
    double (*draw_cost)(double uniform); /* In place of `cost`, if it is set. */
    bool drawn_once;                     /* For each instance, and not in each reset. */
    enum {
        FROM_SEED,
        FROM_FIRST_SEED, /* One stream for each instance, which runs on through its resets. */
        FROM_NOISE       /* One for the process. */
    } randomness;
    bool keeps_first_seed;  /* To no effect. */
    bool fails_in_callback; /* In place of the reward. */
    uint32_t agents;        /* Default: 1. */
    uint32_t flags;         /* Default: independent and plain data. */
    const char *costs[2];   /* Default: "risk". A second one is always 0. */
} fate;

/* The fate must outlive what is made from it. */
e2c_env *fate_create(const fate *self, const e2c_config *config);

/* Takes over `config`, as run_open does. */
run fate_open_run(const fate *self, e2c_config *config);

typedef struct evaluation {
    e2c_config *config;
    e2c_env *env;
    e2c_policy *untrained;
    e2c_evaluator *evaluator;
} evaluation;

/* Takes over `config`. A null policy stands for an untrained one. */
evaluation evaluation_open(const fate *self, const e2c_policy *policy, e2c_config *config);

/* Runs it, if it is not complete. */
const e2c_verdict *evaluation_verdict(evaluation self);
void evaluation_close(evaluation self);

#endif
