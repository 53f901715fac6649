/* The k-NN search for SSE2 or NEON. */
#include "entropy/distance_simd.h"
