/* Categorical choices with masks. */
#ifndef NN_CHOICES_SIMD_H
#define NN_CHOICES_SIMD_H

#include "nn/softmax_simd.h"
#include "nn/uniform_simd.h"

/* Leaves logit - the largest in `log_p` and its exponential, the weight, in `p`. Returns the sum
 * of the weights. Whatever the logits, some legal weight is not 0 and every masked one is. */
SIMD_INLINE floats weigh(const softmax *self, const distribution *batch) {
    floats largest = splat(MASKED), total = {0};
    for (size_t v = 0; v < self->vectors; v++) {
        floats logits = load_logits(self, batch, v);
        self->log_p[v] = logits;
        largest = larger(largest, logits);
    }
    largest = row_largest(self, largest);
    for (size_t v = 0; v < self->vectors; v++) {
        ints legal = self->log_p[v] != MASKED;
        floats shifted = self->log_p[v] - largest;
        floats weights = exponential(shifted);
        weights = zero_unless(legal & ~(weights < batch->cutoff), weights);
        self->log_p[v] = zero_unless(legal, shifted);
        self->p[v] = weights;
        total += weights;
    }
    /* The largest weight is 1, so this changes only a row with nothing legal. */
    return larger(splat(1), row_sum(self, total));
}

/* The inverse of the distribution function: the first alternative at which the running sum of the
 * weights exceeds `target`, or else the last that has any weight. */
SIMD_INLINE ints invert_narrow(const softmax *self, floats target) {
    ints chosen = {0}, passed = {0};
    floats running = {0};
    for (size_t v = 0; v < self->vectors; v++) {
        ints open = (self->p[v] != 0) & ~passed;
        chosen = (open & (int32_t)v) | (~open & chosen);
        running += self->p[v];
        passed |= running > target;
    }
    return chosen;
}

/* The same for one row: it finds the vector first, and then the lane. */
SIMD_INLINE ints invert_wide(const softmax *self, float target) {
    size_t found = 0;
    float before = 0, running = 0;
    for (size_t v = 0; v < self->vectors && !(running > target); v++) {
        float sum = sum_of_lanes(self->p[v])[0];
        if (sum != 0) {
            found = v;
            before = running;
        }
        running += sum;
    }
    size_t chosen = 0;
    for (size_t lane = 0; lane < LANES && !(before > target); lane++) {
        if (self->p[found][lane] != 0)
            chosen = found * LANES + lane;
        before += self->p[found][lane];
    }
    return (ints){0} + (int32_t)chosen;
}

/* The first alternative with the largest logit. After a NaN it is any that has a weight. */
SIMD_INLINE ints likeliest(const softmax *self) {
    floats best = splat(-(float)self->size); /* Negated, so that the largest is the first. */
    for (size_t v = 0; v < self->vectors; v++) {
        ints top = (self->p[v] != 0) & ~(self->log_p[v] < 0);
        floats negated = -__builtin_convertvector(alternatives(self, v), floats);
        best = choose(top, larger(best, negated), best);
    }
    ints chosen = __builtin_convertvector(-row_largest(self, best), ints);
    return chosen & (chosen < (int32_t)self->size);
}

SIMD_FUNCTION void choices_sample(const distribution *batch, int32_t *choices,
                                  float *log_probabilities, const uint64_t *streams) {
    size_t stride = batch->space->choice_count;
    EACH_SOFTMAX(each, batch) {
        softmax_use_scratch(&each, batch->scratch); /* Nothing is kept, so stay in the cache. */
        floats total = weigh(&each, batch);
        ints chosen;
        if (streams) {
            floats target = total * uniforms(streams + each.row, each.rows, each.choice);
            chosen = each.wide ? invert_wide(&each, target[0]) : invert_narrow(&each, target);
        } else {
            chosen = likeliest(&each);
        }
        for (size_t lane = 0; lane < each.rows; lane++)
            choices[(each.row + lane) * stride + each.choice] = chosen[lane];
        if (log_probabilities)
            add_to_rows(&each, log_probabilities, look_up(&each, chosen) - logarithm(total));
    }
}

/* H = -Σ p log p */
SIMD_INLINE floats entropy_of(const softmax *self) {
    floats entropy = {0};
    for (size_t v = 0; v < self->vectors; v++)
        entropy -= self->p[v] * self->log_p[v];
    return row_sum(self, entropy);
}

SIMD_FUNCTION void choices_evaluate(const distribution *batch, float *log_probabilities,
                                    float *entropies, const int32_t *choices) {
    EACH_SOFTMAX(each, batch) {
        floats total = weigh(&each, batch);
        floats log_total = logarithm(total), inverse = 1 / total;
        for (size_t v = 0; v < each.vectors; v++) {
            each.log_p[v] -= log_total;
            each.p[v] *= inverse;
        }
        ints chosen = load_chosen(&each, choices, batch->space->choice_count);
        add_to_rows(&each, log_probabilities, look_up(&each, chosen));
        add_to_rows(&each, entropies, entropy_of(&each));
    }
}

/* d log p[chosen] / d logit[j] = (j is chosen) - p[j]
 * dH / d logit[j] = -p[j] (log p[j] + H) */
SIMD_FUNCTION void choices_backward(const distribution *batch, float *output_gradients,
                                    const float *log_probability_gradients,
                                    const float *entropy_gradients, const int32_t *choices) {
    EACH_SOFTMAX(each, batch) {
        ints chosen = load_chosen(&each, choices, batch->space->choice_count);
        floats by_log_p = gather(log_probability_gradients + each.row, 1, each.rows);
        floats by_entropy = gather(entropy_gradients + each.row, 1, each.rows);
        floats entropy = entropy_of(&each);
        for (size_t v = 0; v < each.vectors; v++) {
            floats gradient = zero_unless(alternatives(&each, v) == chosen, by_log_p) -
                              each.p[v] * (by_log_p + by_entropy * (each.log_p[v] + entropy));
            store_logits(&each, output_gradients, v, gradient);
        }
    }
}

/* With s = max(least - log(n p), 0) for n legal alternatives, d (Σ s² / 2n) / d logit[j] is
 * (p[j] Σ s - s[j]) / n. */
SIMD_FUNCTION void choices_barrier(const distribution *batch, float *output_gradients,
                                   const float *weights, float least) {
    distribution gradients = {.outputs = output_gradients};
    EACH_SOFTMAX(each, batch) {
        floats count = {0}, total = {0};
        for (size_t v = 0; v < each.vectors; v++)
            count += zero_unless(each.p[v] != 0, splat(1));
        count = larger(splat(1), row_sum(&each, count));
        floats edge = least - logarithm(count);
        floats weight = gather(weights + each.row, 1, each.rows) / count;
        for (size_t v = 0; v < each.vectors; v++) {
            each.log_p[v] = zero_unless(each.p[v] != 0, larger(splat(0), edge - each.log_p[v]));
            total += each.log_p[v];
        }
        total = row_sum(&each, total);
        for (size_t v = 0; v < each.vectors; v++) {
            floats pull = weight * (each.p[v] * total - each.log_p[v]);
            store_logits(&each, output_gradients, v, load_logits(&each, &gradients, v) + pull);
        }
    }
}

#endif
