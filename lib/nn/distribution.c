/* How an action is sampled. Exported policies repeat this, so it is part of the file format.
 *
 * A row starts from a copy of its stream. A uniform is u = (random_next(&stream) >> 40) × 2^-24.
 *
 * 1. Each choice, in order, takes one uniform, even if it has a single legal alternative. A legal
 *    alternative weighs exp(logit - the largest legal logit), or 0 if that is under the policy's
 *    cutoff; a masked one weighs 0. The result is the first alternative at which the running sum of
 *    weights exceeds u × the sum of all weights, or, if there is none, the last with any weight.
 * 2. Then each control, in order, takes two uniforms, u1 and then u2, as e2c_random_normal does:
 *    draw = mean + exp(log_std) × sqrt(-2 ln(1 - u1)) × cos(2π u2).
 *
 * The likeliest action takes no uniform: the first largest legal logit, and the mean.
 * A control's value is (low + high) / 2 + draw × (high - low) / 2, clamped to its bounds.
 *
 * The equations are in choices_simd.h and controls_simd.h. */
#include "nn/distribution.h"

#include "nn/dispatch.h"

#include <math.h>
#include <string.h>

/* Two floats for each logit, padded in the direction that the lanes run. */
size_t distribution_scratch_size(const action_space *space, uint32_t rows) {
    size_t narrow = 0, wide = 0;
    for (uint32_t i = 0; i < space->choice_count; i++) {
        if (space->choice_sizes[i] > NARROW_CHOICE)
            wide += whole_vectors(space->choice_sizes[i]);
        else
            narrow += space->choice_sizes[i];
    }
    return times(2 * (narrow + wide), narrow ? whole_vectors(rows) : rows);
}

void distribution_sample(const distribution *self, int32_t *choices, float *draws,
                         float *log_probabilities, const uint64_t *streams) {
    const nn_table *simd = SIMD_TABLE(nn, self->math);
    if (log_probabilities)
        memset(log_probabilities, 0, self->rows * sizeof(float));
    simd->choices_sample(self, choices, log_probabilities, streams);
    simd->controls_sample(self, draws, streams);
    if (log_probabilities)
        simd->controls_evaluate(self, log_probabilities, draws);
}

void distribution_evaluate(const distribution *self, float *log_probabilities,
                           float *choice_entropies, const int32_t *choices, const float *draws) {
    const nn_table *simd = SIMD_TABLE(nn, self->math);
    memset(log_probabilities, 0, self->rows * sizeof(float));
    memset(choice_entropies, 0, self->rows * sizeof(float));
    simd->choices_evaluate(self, log_probabilities, choice_entropies, choices);
    simd->controls_evaluate(self, log_probabilities, draws);
}

void distribution_backward(const distribution *self, float *output_gradients,
                           float *log_std_gradient, const float *log_probability_gradients,
                           const float *entropy_gradients, const int32_t *choices,
                           const float *draws) {
    const nn_table *simd = SIMD_TABLE(nn, self->math);
    simd->choices_backward(self, output_gradients, log_probability_gradients, entropy_gradients,
                           choices);
    simd->controls_backward(self, output_gradients, log_std_gradient, log_probability_gradients,
                            draws);
}

void distribution_add_barrier(const distribution *self, float *output_gradients,
                              const float *weights, float least) {
    const nn_table *simd = SIMD_TABLE(nn, self->math);
    simd->choices_barrier(self, output_gradients, weights, least);
    simd->controls_barrier(self, output_gradients, weights);
}

void distribution_bound(const action_space *space, float *controls, const float *draws,
                        uint32_t rows) {
    size_t count = space->control_count;
    for (size_t control = 0; control < count; control++) {
        float low = space->low[control], high = space->high[control];
        /* Halved first, so that the widest bounds do not overflow. */
        float middle = low / 2 + high / 2, reach = high / 2 - low / 2;
        for (size_t i = control; i < rows * count; i += count) {
            float value = middle + draws[i] * reach;
            value = isnan(value) ? middle : value;
            value = value > low ? value : low;
            controls[i] = value < high ? value : high;
        }
    }
}
