/* Keys with lists of values, as in `seed=1..5,9`, and their combinations. */
#ifndef CLI_LISTS_H
#define CLI_LISTS_H

#include "setup.h"

enum { MOST_COMBINATIONS = 100000 };

/* Gives the object `lists` an array of texts for each key of the command line. With `once` a key
 * may not be repeated; without, the last wins. */
outcome lists_expand(json_t *lists, const arguments *given, bool once);

/* How many combinations they make. */
outcome lists_count(size_t *count, json_t *lists);

/* One of them, as an object of texts. The last key changes slowest. */
json_t *lists_combination(json_t *lists, size_t index);

/* Such keys as on a command line. */
path keys_text(json_t *keys);

/* The command line with such keys in place of its own. */
arguments arguments_with_keys(const arguments *given, json_t *keys);
arguments arguments_of_combination(const arguments *given, json_t *lists, size_t index);
void arguments_free_keys(arguments *copy);

#endif
