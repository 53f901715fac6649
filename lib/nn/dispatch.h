/* This module's vector code, compiled once for each instruction set as math/dispatch.h tells. */
#ifndef NN_DISPATCH_H
#define NN_DISPATCH_H

#include "math/dispatch.h"
#include "nn/adam.h"
#include "nn/attention.h"
#include "nn/distribution.h"

enum {
    MOST_LANES = 16,
    /* A choice among more than this is vectorised along each row; any other, across rows. */
    NARROW_CHOICE = 64
};

/* One step of a GRU's tape. */
typedef struct gru_step {
    size_t rows, width;
    float *from_input, *from_memory, *before;
} gru_step;

typedef struct nn_table {
    /* sums += each row of `in`, which first becomes 0 wherever any `gate` is not positive. */
    void (*add_rows)(float *sums, float *in, const float *gate, size_t rows, size_t columns);
    void (*gather_entities)(const entity_block *block);
    void (*embed_entities)(const entity_block *block, const float *weights, const float *bias);
    void (*embed_entities_backward)(const entity_block *block);
    void (*pool_entities)(const entity_block *block);
    void (*pool_entities_backward)(const entity_block *block);
    void (*gru_cell_forward)(const gru_step *step, float *outputs);
    void (*gru_cell_backward)(const gru_step *step, float *carried, const float *output_gradients);
    void (*adam)(const adam_step *step, float *parameters, float *first, float *second,
                 const float *gradient, size_t count);
    /* The two halves of a distribution. Each adds its share to the log probabilities. */
    void (*choices_sample)(const distribution *self, int32_t *choices, float *log_probabilities,
                           const uint64_t *streams);
    void (*choices_evaluate)(const distribution *self, float *log_probabilities, float *entropies,
                             const int32_t *choices);
    void (*choices_backward)(const distribution *self, float *output_gradients,
                             const float *log_probability_gradients, const float *entropy_gradients,
                             const int32_t *choices);
    void (*choices_barrier)(const distribution *self, float *output_gradients, const float *weights,
                            float least);
    void (*controls_barrier)(const distribution *self, float *output_gradients,
                             const float *weights);
    void (*controls_sample)(const distribution *self, float *draws, const uint64_t *streams);
    void (*controls_evaluate)(const distribution *self, float *log_probabilities,
                              const float *draws);
    void (*controls_backward)(const distribution *self, float *output_gradients,
                              float *log_std_gradient, const float *log_probability_gradients,
                              const float *draws);
} nn_table;

extern const nn_table nn_plain, nn_avx2, nn_avx512;

/* `count`, rounded up to whole vectors of any instruction set. */
static inline size_t whole_vectors(size_t count) {
    return (count + MOST_LANES - 1) / MOST_LANES * MOST_LANES;
}

#endif
