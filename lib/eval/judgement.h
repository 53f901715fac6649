/* What the episodes of a test, and those of training before it, say of one limit. */
#ifndef EVAL_JUDGEMENT_H
#define EVAL_JUDGEMENT_H

#include "eval/looks.h"

#include <e2c/verdict.h>

/* All that is known at one look. */
typedef struct hearing {
    const limit *rule;
    bool reported;
    const double *scores, *exposures; /* Of the episodes that did not fail. */
    uint32_t count, failed;
    bool dependent; /* On the instance that played them. */
    double steps;
    uint32_t max_steps; /* The environment's; 0 if it has none. */
    uint32_t limit_count, budget;
    look now;
    history trained_scores, trained_lengths;
} hearing;

enum { SENTENCE_SIZE = 320 };

typedef struct judgement {
    e2c_finding finding;
    e2c_limit tested; /* The limit as it stood in the test. */
    bool settled;     /* More episodes would tell nothing that the test is for. */
    double deviation; /* Between episodes. */
    double reach;     /* How much one unseen episode may add to the sum of their means. */
    double unseen;    /* That episode's cost in the user's terms; under a step limit, its length. */
    double rarity;    /* The bound on the share of episodes with a violation. */
    char summary[SENTENCE_SIZE], reason[SENTENCE_SIZE], remedy[SENTENCE_SIZE];
} judgement;

/* Finds the outcome. With `in_full` it finds the bounds and the doubt too, which takes longer. It
 * leaves the sentences to verdict_words. */
void judge_limit(judgement *judged, const hearing *facts, bool in_full);

/* How far under the limit the bound of a test of `episodes` would lie, if they were like these. */
double judgement_room(const judgement *judged, double episodes);

#endif
