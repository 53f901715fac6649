/* The k-NN search for AVX2 with FMA. */
#ifdef __x86_64__
#define SIMD_AVX2
#include "entropy/distance_simd.h"
#endif
