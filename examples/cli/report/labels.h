/* Short names for sets of keys. */
#ifndef CLI_REPORT_LABELS_H
#define CLI_REPORT_LABELS_H

#include <jansson.h>

/* Names each object in the array `sets` by its value of `lead`, followed by only those of its keys
 * that tell it from the others. The caller frees the labels and their array. */
char **label_sets(const json_t *sets, const char *lead);

#endif
