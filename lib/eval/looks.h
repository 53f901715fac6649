/* When a test looks at its episodes, what each look may risk, and how many it may play.
 *
 * The risks of all looks add up to TEST_RISK, so a bound holds wherever the test stops. They are
 * not divided among limits: a false "all are met" needs a false pass of one that is broken. */
#ifndef EVAL_LOOKS_H
#define EVAL_LOOKS_H

#include "eval/evidence.h"

/* A sequential test is planned for a number of episodes, at which it spends most of its risk. It
 * ends sooner if the answer is clear, and later only for a policy whose costs are so rare or large
 * that it may yet be at half of its limits. */
typedef struct test_size {
    uint32_t planned; /* 0 for a test that plays just its budget. */
    uint32_t budget;
} test_size;

typedef struct look {
    uint32_t episodes;
    double risk;
    bool early; /* Before the planned one. */
} look;

/* The first look at `episodes` or more; the last if there is none. */
look look_from(uint32_t episodes, test_size size);

/* The most episodes that a test under these limits may need room for: the key `episodes`, or for
 * `auto` a number that no budget passes. */
uint32_t test_capacity(const team *agents, const limits *rules, int64_t episodes);

/* Of a sequential test after training on `run_episodes`. It is enough to confirm a policy at half
 * of each limit. `seen` may be null. */
test_size test_size_for(const limits *rules, const evidence *seen, double run_episodes,
                        uint32_t capacity);

/* About how much the one unseen episode that a bound makes room for would add to a sum of scores.
 */
double unseen_reach(const evidence *seen, uint32_t index);

/* The variance of a limit's score over its mean, in late training if that had any. For a cost that
 * most episodes lack, it is the size of one accident. */
double accident_size(const evidence *seen, uint32_t index);

/* How many episodes without a violation rule out the rate at which training had them. 0 if it had
 * none, or learned to avoid them. */
double episodes_against_training(const history *scores);

#endif
