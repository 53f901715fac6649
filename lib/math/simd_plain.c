/* The vector code for SSE2 or NEON. */
#include "math/table_simd.h"
