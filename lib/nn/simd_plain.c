/* The vector code for SSE2 or NEON. */
#include "nn/table_simd.h"
