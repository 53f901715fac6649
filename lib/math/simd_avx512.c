/* The vector code for AVX-512. */
#ifdef __x86_64__
#define SIMD_AVX512
#include "math/table_simd.h"
#endif
