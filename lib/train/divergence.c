#include "train/divergence.h"

#include "core/error.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

static const rollout *experience_of(const divergence *self) {
    return self->learning->goals->experience;
}

e2c_status divergence_init(divergence *self, arena *memory, update *learning) {
    self->learning = learning;
    const plan *run = experience_of(self)->plan;
    uint32_t actors = experience_of(self)->agents->policy->actor_count;
    self->sample_size = MIN(tile_sequences(run->chunk), learning->segment_count);
    ALLOCATE(memory, self->sample, self->sample_size);
    ALLOCATE(memory, self->largest, actors);
    if (!ALLOCATE(memory, self->before, actors))
        return memory->status;
    /* Steps of a golden section spread any first part of the list, too. */
    for (uint32_t i = 0; i < self->sample_size; i++)
        self->sample[i] = (uint32_t)(fmod(i * 0.618034, 1) * learning->segment_count);
    for (uint32_t a = 0; a < actors; a++)
        ALLOCATE(memory, self->before[a],
                 times((size_t)self->sample_size * run->chunk + 1,
                       action_output_count(learning->learners[a].space)));
    return memory->status;
}

static distribution run_sample(const divergence *self, uint32_t index, uint32_t worker) {
    const learner *one = &self->learning->learners[index];
    tile *work = &self->learning->tiles[worker];
    const float *outputs =
        tile_forward(work, one, experience_of(self)->plan->chunk, self->learning->segments,
                     self->sample, 0, self->sample_size);
    return tile_distribution(work, one, experience_of(self)->agents->policy->math, outputs);
}

static e2c_status mark_actor(void *context, uint32_t index, uint32_t worker) {
    divergence *self = context;
    distribution now = run_sample(self, index, worker);
    size_t controls = now.space->control_count;
    memcpy(self->before[index], now.log_std, controls * sizeof(float));
    memcpy(self->before[index] + controls, now.outputs,
           (size_t)now.rows * action_output_count(now.space) * sizeof(float));
    return E2C_OK;
}

static double categorical_kl(const float *before, const float *after, const uint8_t *mask,
                             uint32_t size) {
    float top_before = -INFINITY, top_after = -INFINITY;
    for (uint32_t i = 0; i < size; i++) {
        if (!mask || mask[i]) {
            top_before = MAX(top_before, before[i]);
            top_after = MAX(top_after, after[i]);
        }
    }
    double sum_before = 0, sum_after = 0, difference = 0;
    for (uint32_t i = 0; i < size; i++) {
        if (!mask || mask[i]) {
            double weight = expf(before[i] - top_before);
            sum_before += weight;
            sum_after += expf(after[i] - top_after);
            difference += weight * ((before[i] - top_before) - (after[i] - top_after));
        }
    }
    return difference / sum_before + log(sum_after / sum_before);
}

static double gaussian_kl(float mean_before, float log_std_before, float mean, float log_std) {
    double shift = (mean - mean_before) * expf(-log_std), widening = log_std - log_std_before;
    return widening + 0.5 * (exp(-2 * widening) + shift * shift - 1);
}

static e2c_status measure_actor(void *context, uint32_t index, uint32_t worker) {
    divergence *self = context;
    distribution now = run_sample(self, index, worker);
    const action_space *space = now.space;
    const float *log_std = self->before[index], *before = log_std + space->control_count;
    const float *after = now.outputs;
    const uint8_t *mask = now.masks;
    double largest = 0;
    for (uint32_t row = 0; row < now.rows; row++) {
        double kl = 0;
        for (uint32_t c = 0; c < space->choice_count; c++) {
            uint32_t size = space->choice_sizes[c];
            kl += categorical_kl(before, after, mask, size);
            before += size;
            after += size;
            mask = mask ? mask + size : NULL;
        }
        for (uint32_t c = 0; c < space->control_count; c++)
            kl += gaussian_kl(*before++, log_std[c], *after++, now.log_std[c]);
        largest = fmax(largest, kl);
    }
    self->largest[index] = largest;
    return E2C_OK;
}

e2c_status divergence_mark(divergence *self) {
    const rollout *seen = experience_of(self);
    return pool_run(seen->stage->pool, seen->agents->policy->actor_count, mark_actor, self);
}

e2c_status divergence_measure(double *summed_kl, divergence *self) {
    const rollout *seen = experience_of(self);
    const e2c_policy *policy = seen->agents->policy;
    TRY(pool_run(seen->stage->pool, policy->actor_count, measure_actor, self));
    *summed_kl = 0;
    for (uint32_t a = 0; a < policy->actor_count; a++)
        *summed_kl += policy->actors[a].agent_count * self->largest[a];
    return E2C_OK;
}
