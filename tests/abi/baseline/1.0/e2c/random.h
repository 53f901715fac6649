/* Random numbers for environments. A stream is one `uint64_t` that the caller keeps: set it to
 * the episode's seed, and the episode repeats. */
#ifndef E2C_RANDOM_H
#define E2C_RANDOM_H

#include "base.h"

/* Uniform between `low` and `high`. */
E2C_API float e2c_random_uniform(uint64_t *stream, float low, float high);

/* Uniform over 0 to `count` - 1. */
E2C_API uint32_t e2c_random_below(uint64_t *stream, uint32_t count);

/* Normal, with mean 0 and deviation 1. */
E2C_API float e2c_random_normal(uint64_t *stream);

#endif
