/* The keys by which results are grouped, as compact JSON that the caller frees. */
#ifndef CLI_REPORT_GROUPING_H
#define CLI_REPORT_GROUPING_H

#include "../files.h"

/* The problem: the task, its plug-in, its `env.` keys, the discount, and the limits in one
 * spelling. The limits' values come last, so that settings which differ only in those sort
 * together. */
char *setting_keys_of(const json_t *result);

/* All else but the seed. A policy goes by the first path that it was seen under, which `names`
 * remembers for each checksum. */
char *variant_keys_of(const json_t *result, json_t *names);

/* The key of the value of a result's limit. */
field limit_key_at(const json_t *result, size_t index);

#endif
