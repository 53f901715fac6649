/* The k-NN search for AVX-512. */
#ifdef __x86_64__
#define SIMD_AVX512
#include "entropy/distance_simd.h"
#endif
