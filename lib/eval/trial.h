/* Plays a fixed list of episodes into a verdict.
 *
 * Episode k runs on instance k modulo their number, to its end, so short episodes cannot crowd out
 * long ones and the result does not depend on how many instances there are. */
#ifndef EVAL_TRIAL_H
#define EVAL_TRIAL_H

#include "eval/crew.h"
#include "eval/verdict.h"

typedef struct trial {
    driver *stage;
    const crew *agents;
    decisions *records;
    e2c_verdict *verdict;
    uint32_t *current; /* [instances] The episode of each; `episodes` or more once it is idle. */
    uint32_t episodes;
    uint64_t seed;
    bool greedy;
} trial;

e2c_status trial_init(trial *self, arena *memory, driver *stage, const crew *agents,
                      const limits *rules, uint32_t most_episodes);

/* Starts the driver on it. When the driver is done, verdict_finish completes the verdict. */
void trial_start(trial *self, uint32_t episodes, uint64_t seed, e2c_action_mode mode);

#endif
