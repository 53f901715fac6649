/* A verdict in words and in JSON, written into buffers that were sized beforehand. */
#ifndef EVAL_VERDICT_WORDS_H
#define EVAL_VERDICT_WORDS_H

#include "core/team.h"

#include <e2c/verdict.h>

typedef struct judgement {
    e2c_finding finding;
    e2c_limit tested; /* The limit as it stood in the test. */
    double deviation;
} judgement;

typedef struct verdict_facts {
    const team *agents;
    uint32_t episodes, limit_count;
    bool greedy, met;
    double mean_return, mean_length;
    double *mean_costs;    /* [cost_count] */
    judgement *judgements; /* [limit_count] */
} verdict_facts;

/* Enough bytes for either form, whatever the numbers. */
size_t verdict_words_size(const verdict_facts *facts);

void verdict_write_text(char *text, const verdict_facts *facts);
void verdict_write_json(char *json, const verdict_facts *facts);

#endif
