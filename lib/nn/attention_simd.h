/* The encoder's work on each entity, apart from its matrix products. */
#ifndef NN_ATTENTION_SIMD_H
#define NN_ATTENTION_SIMD_H

#include "math/functions_simd.h"
#include "nn/attention.h"

enum { WIDTH_VECTORS = ENCODER_WIDTH / LANES };

#define EACH_PART(v) UNROLLED for (size_t v = 0; (v) < WIDTH_VECTORS; (v)++)
#define EACH_LIST(block)                                                                           \
    for (const list_state *list = (block)->lists; list < (block)->lists + (block)->list_count;     \
         list++)

typedef floats feature_vectors[WIDTH_VECTORS];

SIMD_INLINE void load_features(feature_vectors to, const float *from) {
    EACH_PART(v) {
        to[v] = load(from + v * LANES, LANES);
    }
}

SIMD_INLINE void store_features(float *to, const feature_vectors from) {
    EACH_PART(v) {
        store(to + v * LANES, from[v], LANES);
    }
}

/* Each lane gets the dot product over the features of its own head. */
SIMD_INLINE floats head_dots(const feature_vectors first, const feature_vectors second) {
    floats sum = first[0] * second[0];
    UNROLLED for (size_t v = 1; v < WIDTH_VECTORS; v++) {
        sum += first[v] * second[v];
    }
#define NEXT_OF_HEAD(lane) (((lane) + ENCODER_HEADS) % LANES)
#define OPPOSITE(lane) (((lane) + LANES / 2) % LANES)
    if (LANES / ENCODER_HEADS > 2)
        sum += SHUFFLE(ints, sum, sum, EACH_LANE(OPPOSITE));
    if (LANES / ENCODER_HEADS > 1)
        sum += SHUFFLE(ints, sum, sum, EACH_LANE(NEXT_OF_HEAD));
    return sum;
}

SIMD_INLINE floats attention_weights(floats scores) {
    return exponential(smaller(splat(LARGEST_SCORE), scores));
}

/* Lays the raw entities end to end. Most lists are too short to repay a call of memcpy. */
SIMD_FUNCTION void gather_entities(const entity_block *block) {
    float *next = block->entities;
    EACH_LIST(block) {
        size_t size = list->count * block->entity_size;
        for (size_t i = 0; i < size; i += LANES)
            store(next + i, load(list->raw + i, size - i), size - i);
        next += size;
    }
}

/* hidden = max(entity × W + b + shift, 0) */
SIMD_FUNCTION void embed_entities(const entity_block *block, const float *weights,
                                  const float *bias) {
    const float *entity = block->entities;
    float *hidden = block->hidden;
    size_t size = block->entity_size;
    EACH_LIST(block) {
        feature_vectors start, sums;
        EACH_PART(v) {
            start[v] = load(list->context + v * LANES, LANES) + load(bias + v * LANES, LANES);
        }
        for (uint32_t left = list->count; left; left--, entity += size, hidden += ENCODER_WIDTH) {
            EACH_PART(v) {
                sums[v] = start[v];
            }
            for (size_t k = 0; k < size; k++)
                EACH_PART(v) {
                    sums[v] += entity[k] * load(weights + k * ENCODER_WIDTH + v * LANES, LANES);
                }
            EACH_PART(v) {
                store(hidden + v * LANES, larger(splat(0), sums[v]), LANES);
            }
        }
    }
}

/* A shift's gradient is the sum of its entities', which have passed the ReLU. */
SIMD_FUNCTION void embed_entities_backward(const entity_block *block) {
    const float *gradients = block->hidden_gradients;
    EACH_LIST(block) {
        feature_vectors sums;
        load_features(sums, list->context_gradient);
        for (uint32_t left = list->count; left; left--, gradients += ENCODER_WIDTH)
            EACH_PART(v) {
                sums[v] += load(gradients + v * LANES, LANES);
            }
        store_features(list->context_gradient, sums);
    }
}

/* The total starts at 1, the weight of attending to nothing. */
SIMD_FUNCTION void pool_entities(const entity_block *block) {
    const float *next = block->features;
    EACH_LIST(block) {
        feature_vectors query, features, peaks = {0}, sums = {0};
        floats total = splat(1);
        load_features(query, list->context + ENCODER_WIDTH);
        if (!list->first) {
            load_features(peaks, list->encoding);
            load_features(sums, list->encoding + ENCODER_WIDTH);
            total = load(list->totals, LANES);
        }
        for (uint32_t left = list->count; left; left--, next += ENCODER_WIDTH) {
            load_features(features, next);
            floats weight = attention_weights(head_dots(query, features));
            total += weight;
            EACH_PART(v) {
                peaks[v] = larger(peaks[v], features[v]);
                sums[v] += weight * features[v];
            }
        }
        floats share = list->last ? 1 / total : splat(1);
        EACH_PART(v) {
            sums[v] *= share;
        }
        store_features(list->encoding, peaks);
        store_features(list->encoding + ENCODER_WIDTH, sums);
        store(list->totals, total, LANES);
    }
}

/* A peak's gradient goes to the first entity that reaches it, and is then spent. */
SIMD_FUNCTION void pool_entities_backward(const entity_block *block) {
    const float *next = block->features;
    float *gradients = block->feature_gradients;
    EACH_LIST(block) {
        feature_vectors query, features, peaks, means, to_peaks, to_means, to_query;
        load_features(query, list->context + ENCODER_WIDTH);
        load_features(peaks, list->encoding);
        load_features(means, list->encoding + ENCODER_WIDTH);
        load_features(to_peaks, list->encoding_gradient);
        load_features(to_means, list->encoding_gradient + ENCODER_WIDTH);
        load_features(to_query, list->context_gradient + ENCODER_WIDTH);
        floats share = 1 / load(list->totals, LANES), usual = head_dots(to_means, means);
        for (uint32_t left = list->count; left; left--) {
            load_features(features, next);
            floats score = head_dots(query, features), weight = share * attention_weights(score);
            floats to_score = zero_unless(score < (float)LARGEST_SCORE,
                                          weight * (head_dots(to_means, features) - usual));
            EACH_PART(v) {
                floats to_peak = zero_unless(features[v] == peaks[v], to_peaks[v]);
                to_peaks[v] -= to_peak;
                to_query[v] += to_score * features[v];
                store(gradients + v * LANES, to_peak + weight * to_means[v] + to_score * query[v],
                      LANES);
            }
            next += ENCODER_WIDTH;
            gradients += ENCODER_WIDTH;
        }
        store_features(list->encoding_gradient, to_peaks);
        store_features(list->context_gradient + ENCODER_WIDTH, to_query);
    }
}

#endif
