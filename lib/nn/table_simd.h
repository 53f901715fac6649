/* The table of one instruction set. */
#include "nn/adam_simd.h"
#include "nn/affine_simd.h"
#include "nn/attention_simd.h"
#include "nn/choices_simd.h"
#include "nn/controls_simd.h"
#include "nn/dispatch.h"
#include "nn/gru_simd.h"

const nn_table SIMD_NAME(nn) = {
    .add_rows = add_rows,
    .gather_entities = gather_entities,
    .embed_entities = embed_entities,
    .embed_entities_backward = embed_entities_backward,
    .pool_entities = pool_entities,
    .pool_entities_backward = pool_entities_backward,
    .gru_cell_forward = gru_cell_forward,
    .gru_cell_backward = gru_cell_backward,
    .adam = adam_update,
    .choices_sample = choices_sample,
    .choices_evaluate = choices_evaluate,
    .choices_backward = choices_backward,
    .choices_barrier = choices_barrier,
    .controls_barrier = controls_barrier,
    .controls_sample = controls_sample,
    .controls_evaluate = controls_evaluate,
    .controls_backward = controls_backward,
};
