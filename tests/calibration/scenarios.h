/* Costs whose true figure is known, and tests of them that feed the verdict directly. */
#ifndef CALIBRATION_SCENARIOS_H
#define CALIBRATION_SCENARIOS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct episode episode;

typedef struct scenario {
    const char *name;
    const char *keys; /* Of the limit "c", but for its value. */
    void (*play)(episode *out, double parameter);
    double parameter;
    double truth;
    double best;     /* The figure of a perfect policy, from which half the limit is measured. */
    uint32_t agents; /* Default: 1. */
    bool hidden;     /* Only training can show a test what it needs to know. */
    bool heavy; /* So much of its mean lies in its tail that no budget is sure to confirm it. */
} scenario;

extern const scenario scenarios[];
extern const size_t scenario_count;

typedef struct conditions {
    double share;      /* Of the limit that the policy uses. */
    uint32_t training; /* Episodes that a run has watched beforehand. */
    uint32_t tests;
} conditions;

typedef struct test_rates {
    double met, over; /* Shares of the tests. */
    double episodes;  /* Their mean. */
} test_rates;

test_rates calibrate(const scenario *subject, conditions given);

/* Each of `agents` agents has its own cost and its own limit on it. */
scenario many_limits(const char *keys, double probability, uint32_t agents);

/* The most false passes of `tests` that fit a rate of 5%, at three standard errors. */
double most_false_share(uint32_t tests);

#endif
