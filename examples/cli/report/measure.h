/* The limits and costs of a result.json. */
#ifndef CLI_REPORT_MEASURE_H
#define CLI_REPORT_MEASURE_H

#include "../files.h"

/* What a result says of one limit or, if it has none, of one cost. */
typedef struct measure {
    const char *name, *cost, *kind;
    double limit; /* NaN for a cost without one. */
    double mean, upper, threshold;
    double discount; /* 1 unless the limit is on the discounted sum. */
    bool met;
    bool forbids; /* It allows no violation, and `upper` is on the share of episodes with one. */
} measure;

size_t measure_count(const json_t *result);
measure measure_at(const json_t *result, size_t index);

/* What is measured, as in "collision per episode". */
field measure_title(measure what);

/* A mean or a bound, in enough digits to show on which side of the limit it lies. */
field measure_figure(double value, double limit);

#endif
