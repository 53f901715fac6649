/* The table of one instruction set. */
#include "math/arrays_simd.h"
#include "math/dispatch.h"
#include "math/product_simd.h"

const math_table SIMD_NAME(math) = {
    .multiply = multiply,
    .prepare = prepare,
    .exp = array_exp,
    .standardise = array_standardise,
    .sum_parts = array_sum_parts,
    .pack = pack_floats,
    .find_nonfinite = array_find_nonfinite,
};
