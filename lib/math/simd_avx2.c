/* The vector code for AVX2 with FMA. */
#ifdef __x86_64__
#define SIMD_AVX2
#include "math/table_simd.h"
#endif
