/* The keys by which results are grouped, as compact JSON. */
#ifndef REPORT_GROUPING_H
#define REPORT_GROUPING_H

#include "report/files.h"

/* The problem: the task, its plug-in, its `env.` keys, the discount, and the limits in one
 * spelling. The limits' values come last, so that settings which differ only in those sort
 * together. */
const char *setting_keys_of(workspace *work, const json_t *result);

/* All else but the seed. A policy goes by the first path that it was seen under, which `names`
 * remembers for each checksum. */
const char *variant_keys_of(workspace *work, const json_t *result, json_t *names);

/* The key of the value of a result's limit. */
field limit_key_at(const json_t *result, size_t index);

/* The release that wrote an origin or a result. Release 1.0 did not say. */
const char *version_of(const json_t *record);

/* Whether an evaluation is of the task's own controller. */
bool tests_teacher(const json_t *result);

#endif
