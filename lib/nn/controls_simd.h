/* Gaussian controls, one row in each lane. */
#ifndef NN_CONTROLS_SIMD_H
#define NN_CONTROLS_SIMD_H

#include "base/tuning.h"
#include "math/functions_simd.h"
#include "nn/distribution.h"
#include "nn/uniform_simd.h"

/* The place in the outputs of a control's mean. */
static inline size_t mean_at(const action_space *space, size_t row, size_t control) {
    return row * action_output_count(space) + space->logit_count + control;
}

SIMD_INLINE floats means_of(const distribution *self, size_t row, size_t control) {
    return gather(self->outputs + mean_at(self->space, row, control),
                  action_output_count(self->space), self->rows - row);
}

/* draw - mean */
SIMD_INLINE floats offsets_of(const distribution *self, const float *draws, size_t row,
                              size_t control) {
    size_t count = self->space->control_count;
    return gather(draws + row * count + control, count, self->rows - row) -
           means_of(self, row, control);
}

SIMD_INLINE floats box_muller(floats first, floats second) {
    return square_root(-2 * logarithm(1 - first)) * cosine_of_turns(second);
}

SIMD_FUNCTION void controls_sample(const distribution *self, float *draws,
                                   const uint64_t *streams) {
    size_t count = self->space->control_count;
    for (size_t control = 0; control < count; control++) {
        floats deviation = exponential(splat(self->log_std[control]));
        uint64_t taken = self->space->choice_count + 2 * control;
        for (size_t row = 0; row < self->rows; row += LANES) {
            size_t left = self->rows - row;
            floats draw = means_of(self, row, control);
            if (streams)
                draw += deviation * box_muller(uniforms(streams + row, left, taken),
                                               uniforms(streams + row, left, taken + 1));
            scatter(draws + row * count + control, count, draw, left);
        }
    }
}

/* log p = -z² / 2 - log σ - log √(2π), where z = (draw - mean) / σ. */
SIMD_FUNCTION void controls_evaluate(const distribution *self, float *log_probabilities,
                                     const float *draws) {
    for (size_t control = 0; control < self->space->control_count; control++) {
        floats inverse = exponential(splat(-self->log_std[control]));
        float log_normaliser = self->log_std[control] + (float)(log(2 * M_PI) / 2);
        for (size_t row = 0; row < self->rows; row += LANES) {
            size_t left = self->rows - row;
            floats z = offsets_of(self, draws, row, control) * inverse;
            floats log_p = -0.5f * z * z - log_normaliser;
            store(log_probabilities + row, load(log_probabilities + row, left) + log_p, left);
        }
    }
}

/* d log p / d mean = z / σ, and d log p / d log σ = z² - 1. */
SIMD_FUNCTION void controls_backward(const distribution *self, float *output_gradients,
                                     float *log_std_gradient,
                                     const float *log_probability_gradients, const float *draws) {
    const action_space *space = self->space;
    for (size_t control = 0; control < space->control_count; control++) {
        floats inverse = exponential(splat(-self->log_std[control])), sum = {0};
        for (size_t row = 0; row < self->rows; row += LANES) {
            size_t left = self->rows - row;
            floats z = offsets_of(self, draws, row, control) * inverse;
            floats gradient = load(log_probability_gradients + row, left);
            scatter(output_gradients + mean_at(space, row, control), action_output_count(space),
                    gradient * z * inverse, left);
            sum += gradient * (z * z - 1);
        }
        log_std_gradient[control] += sum_of_lanes(sum)[0];
    }
}

/* A mean that lies past its bounds has no effect, and so no other gradient to bring it back. */
SIMD_FUNCTION void controls_barrier(const distribution *self, float *output_gradients,
                                    const float *weights) {
    size_t stride = action_output_count(self->space);
    for (size_t control = 0; control < self->space->control_count; control++) {
        floats precision = exponential(splat(-2 * self->log_std[control])) * (float)BOUND_STIFFNESS;
        for (size_t row = 0; row < self->rows; row += LANES) {
            size_t left = self->rows - row;
            floats mean = means_of(self, row, control);
            floats excess = mean - clamp(mean, -1, 1);
            if (sum_of_lanes(excess * excess)[0] == 0)
                continue;
            floats pull = load(weights + row, left) * excess * precision;
            float *to = output_gradients + mean_at(self->space, row, control);
            scatter(to, stride, gather(to, stride, left) + pull, left);
        }
    }
}

#endif
