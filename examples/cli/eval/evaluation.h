/* One `e2c eval`. eval.c sets it up, test.c tests each of its conditions, and results.c says what
 * they found. A condition is one combination of the keys' values. */
#ifndef CLI_EVAL_EVALUATION_H
#define CLI_EVAL_EVALUATION_H

#include "../pace.h"
#include "../run.h"
#include "../task.h"

typedef struct evaluation {
    const arguments *given;
    const char *policy_name, *task, *out;
    uint64_t replay_seed;
    e2c_policy *policy;
    json_t *origin; /* Of the policy, taken before a run under way can replace its file. */
    json_t *lists;  /* The values of each key. */
    size_t condition_count;
    uint64_t identity; /* A hash of all that the results depend on. */

    size_t condition; /* The one that these three are open for. */
    e2c_config *config;
    e2c_env *env;
    e2c_evaluator *evaluator;

    /* An array with a result for each condition tested, and of the worst its `result`, its
     * verdict's `text` and any `replays`. */
    json_t *results, *worst;
    test_pace pace;
    double next_checkpoint;
    outcome watching; /* Of what the progress callback did. */
} evaluation;

outcome open_condition(evaluation *self, size_t index);

/* The keys that tell the open condition from the others. */
json_t *varied_keys(const evaluation *self);

/* Passes on an outcome, and names the open condition in a failure. */
outcome in_condition(const evaluation *self, outcome result);

e2c_action_mode action_mode(const evaluation *self);

/* With --resume, takes up what an interrupted evaluation saved. Otherwise removes that. */
outcome resume_evaluation(evaluation *self);
void remove_unfinished(const evaluation *self);

outcome test_conditions(evaluation *self);

/* Adds the open condition's verdict to the results. */
void take_verdict(evaluation *self, const e2c_verdict *verdict);

/* Prints and writes the results, the worst first. */
outcome conclude(evaluation *self);

#endif
