/* Finds out whether an instance keeps something from its first episode, such as a layout.
 *
 * A test then sees only as many worlds as there are instances, and all of them may be harmless, so
 * its own episodes cannot show this. Plain data can be copied, which gives many more worlds. */
#ifndef ENV_PAST_H
#define ENV_PAST_H

#include "env/env.h"

typedef struct past_probe {
    e2c_env *env;
    uint8_t *kept;   /* The first instance, while it is borrowed. Null if there can be no probe. */
    uint8_t *usual;  /* That instance after one past, with which the others are compared. */
    uint8_t *traced; /* For each byte, whether a past has changed it. */
    uint8_t *worlds[2];
    uint64_t seed, steps;
} past_probe;

void past_probe_init(past_probe *self, arena *memory, e2c_env *env);

/* Tries `pasts` first episodes, at two resets each. It plays on only after those that leave a
 * trace, and starts on no more once it has spent `steps`. Noise does not count, nor does a trace
 * that changes nothing. No instance may have a request, and each keeps its bytes. */
bool past_matters(past_probe *self, uint64_t seed, uint32_t pasts, double steps);

#endif
