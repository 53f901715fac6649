#include "train/trust.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/tuning.h"
#include "system/ranks.h"
#include "train/equations.h"

#include <math.h>
#include <string.h>

/* The sample is a share of the rollout, up to so many tiles, with so many agents of a step. */
enum { SAMPLE_DIVISOR = 8, MOST_TILES = 8, MOST_AGENTS = 8, MOST_BACKTRACKS = 6 };

/* An actor's sums: on the sample after the update, and over the update's last epoch. */
enum { SUM_KL, SUM_ROWS, SUM_PATH_KL, SUM_PATH_ROWS, SUM_KINDS };

/* One tile of one actor's sample. */
struct probe {
    _Alignas(64) float *outputs; /* Before the update. */
    double kl, largest_kl, rows;
};

e2c_status trust_init(trust_region *self, arena *memory, sharded_optimiser *optimiser,
                      const rollout_buffer *rollout) {
    const dataset *data = optimiser->data;
    const e2c_policy *policy = rollout->actors->policy;
    uint32_t actors = policy->actor_count,
             size = MIN(tile_sequences(data->chunk), data->segment_count);
    uint32_t sequences = data->segment_count * actors_sharing(policy);
    *self = (trust_region){.optimiser = optimiser,
                           .rollout = rollout,
                           .actors = data->learners,
                           .actor_count = actors,
                           .tile_size = size};
    self->tiles = MIN(DIVIDE_UP(sequences, SAMPLE_DIVISOR * size), MOST_TILES);
    self->mean_kl = self->summed_kl = NAN;
    ALLOCATE(memory, self->sample, (size_t)self->tiles * size);
    ALLOCATE(memory, self->probes, (size_t)actors * self->tiles);
    ALLOCATE(memory, self->sums, SUM_KINDS * (size_t)actors);
    if (!ALLOCATE(memory, self->before, actors))
        return memory->status;
    /* Steps of a golden section spread any first part of the list, too. */
    for (uint32_t i = 0; i < self->tiles * size; i++)
        self->sample[i] = (uint32_t)(fmod(i * 0.618034, 1) * data->segment_count);
    for (uint32_t a = 0; a < actors; a++) {
        const learner *one = &data->learners[a];
        ALLOCATE(memory, self->before[a], net_parameter_count(one->net));
        for (uint32_t t = 0; t < self->tiles; t++)
            ALLOCATE(memory, self->probes[a * self->tiles + t].outputs,
                     times((size_t)size * data->chunk, one->output_size));
    }
    return memory->status;
}

static distribution run_probe(const trust_region *self, uint32_t index, uint32_t worker) {
    learner few = self->actors[index / self->tiles], *one = &few;
    few.most_rows = MOST_AGENTS;
    few.precision = ROUND_NONE;
    tile *work = &self->optimiser->tiles[worker];
    const float *outputs = tile_forward(work, one, self->sample,
                                        index % self->tiles * self->tile_size, self->tile_size);
    return tile_distribution(work, one, outputs);
}

static e2c_status mark_probe(void *context, uint32_t index, uint32_t worker) {
    trust_region *self = context;
    distribution now = run_probe(self, index, worker);
    memcpy(self->probes[index].outputs, now.outputs,
           (size_t)now.rows * action_output_count(now.space) * sizeof(float));
    return E2C_OK;
}

e2c_status trust_mark(trust_region *self) {
    for (uint32_t a = 0; a < self->actor_count; a++) {
        const net *network = self->actors[a].net;
        memcpy(self->before[a], net_parameters(network),
               net_parameter_count(network) * sizeof(float));
    }
    return pool_run(self->optimiser->pool, self->actor_count * self->tiles, mark_probe, self);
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

static double row_kl(const distribution *now, const float *outputs_before,
                     const float *log_std_before, size_t row) {
    const action_space *space = now->space;
    const float *before = outputs_before + row * action_output_count(space);
    const float *after = now->outputs + row * action_output_count(space);
    const uint8_t *mask = now->masks ? now->masks + row * space->logit_count : NULL;
    double kl = 0;
    for (uint32_t c = 0; c < space->choice_count; c++) {
        uint32_t size = space->choice_sizes[c];
        kl += categorical_kl(before, after, mask, size);
        before += size;
        after += size;
        mask = mask ? mask + size : NULL;
    }
    for (uint32_t c = 0; c < space->control_count; c++)
        kl += gaussian_kl(before[c], log_std_before[c], after[c], now->log_std[c]);
    return kl;
}

static e2c_status measure_probe(void *context, uint32_t index, uint32_t worker) {
    trust_region *self = context;
    const rollout_buffer *rollout = self->rollout;
    const learner *one = &self->actors[index / self->tiles];
    const float *log_std = self->before[index / self->tiles] + net_extras_offset(one->net);
    const tile *work = &self->optimiser->tiles[worker];
    distribution now = run_probe(self, index, worker);
    struct probe *own = &self->probes[index];
    *own = (struct probe){.outputs = own->outputs};
    size_t row = 0, agents = rollout->plan->agent_count;
    for (const span *at = work->spans; at < work->spans + work->span_count; at++) {
        const uint8_t *active = rollout->active + at->slot * agents + one->first_agent + at->row;
        for (uint32_t i = 0; i < at->count; i++, row++) {
            if (!at->live || !active[i])
                continue;
            double kl = row_kl(&now, own->outputs, log_std, row);
            own->kl += kl;
            own->largest_kl = fmax(own->largest_kl, kl);
            own->rows++;
        }
    }
    return E2C_OK;
}

static e2c_status measure(trust_region *self, const e2c_hooks *hooks) {
    TRY(pool_run(self->optimiser->pool, self->actor_count * self->tiles, measure_probe, self));
    self->summed_kl = 0;
    const struct probe *next = self->probes;
    for (size_t a = 0; a < self->actor_count; a++) {
        double *sums = self->sums + SUM_KINDS * a, largest = 0;
        sums[SUM_KL] = sums[SUM_ROWS] = 0;
        sums[SUM_PATH_KL] = optimiser_sum(self->optimiser, (uint32_t)a, LOSS_KL);
        sums[SUM_PATH_ROWS] = optimiser_sum(self->optimiser, (uint32_t)a, LOSS_ACTIONS);
        for (uint32_t t = 0; t < self->tiles; t++, next++) {
            sums[SUM_KL] += next->kl;
            sums[SUM_ROWS] += next->rows;
            largest = fmax(largest, next->largest_kl);
        }
        self->summed_kl += self->actors[a].agent_count * largest;
    }
    return ranks_sum(hooks, self->sums, SUM_KINDS * (size_t)self->actor_count);
}

static double mean_kl(const trust_region *self, size_t index) {
    const double *sums = self->sums + SUM_KINDS * index;
    return fmax(sums[SUM_KL], 0) / fmax(sums[SUM_ROWS], 1);
}

/* At too high a rate an actor swings to and fro within the update, and may end near its start. */
static double furthest_kl(const trust_region *self, size_t index) {
    const double *sums = self->sums + SUM_KINDS * index;
    return fmax(mean_kl(self, index), sums[SUM_PATH_KL] / fmax(sums[SUM_PATH_ROWS], 1));
}

static void shorten_step(trust_region *self, uint32_t index, float share) {
    const net *network = self->actors[index].net;
    float *parameters = net_parameters(network);
    const float *before = self->before[index];
    for (size_t i = 0, count = net_parameter_count(network); i < count; i++)
        parameters[i] = before[i] + share * (parameters[i] - before[i]);
}

/* KL grows as the square of a step. Steps aim at half of the radius. */
static double share_that_fits(double kl, double radius) {
    return sqrt(radius / 2 / kl);
}

/* A narrow policy needs a small learning rate, which would leave its deviations no way to move.
 * Their KL does not depend on their size, so they take the whole rate, and at most a quarter of the
 * radius. */
static void hasten_deviations(trust_region *self, double radius) {
    for (uint32_t a = 0; a < self->actor_count; a++) {
        const learner *one = &self->actors[a];
        size_t first = net_extras_offset(one->net), count = one->space->control_count;
        const float *before = self->before[a] + first;
        float *log_std = net_parameters(one->net) + first;
        for (size_t i = 0; i < count; i++) {
            double most = sqrt(radius / 4 / (double)count);
            double step = (log_std[i] - before[i]) / self->optimiser->rate_gains[a];
            log_std[i] = before[i] + (float)fmin(fmax(step, -most), most);
        }
    }
}

static void bound_deviations(trust_region *self) {
    const rollout_buffer *rollout = self->rollout;
    const e2c_constraints *constraints = rollout->outcomes.constraints;
    float most = rollout->now->most_log_std;
    float least = rollout->plan->keys.actor_learn_deviation ? (float)log(LEAST_DEVIATION) : most;
    float held = least;
    if (rollout->plan->constrained && constraints_any_broken(constraints))
        held = most -
               (float)allowed_narrowing(rollout->now->progress, constraints_steepest(constraints));
    for (uint32_t a = 0; a < self->actor_count; a++) {
        const learner *one = &self->actors[a];
        float *log_std = net_parameters(one->net) + net_extras_offset(one->net);
        const float *before = self->before[a] + net_extras_offset(one->net);
        for (uint32_t i = 0; i < one->space->control_count; i++) {
            float lowest = fmaxf(least, fminf(held, before[i]));
            log_std[i] = fminf(fmaxf(log_std[i], lowest), most);
        }
    }
}

e2c_status trust_enforce(trust_region *self, const e2c_hooks *hooks) {
    double radius = self->rollout->now->radius;
    hasten_deviations(self, radius);
    TRY(measure(self, hooks));
    for (uint32_t a = 0; a < self->actor_count; a++) {
        double *gain = &self->optimiser->rate_gains[a];
        double change = share_that_fits(furthest_kl(self, a), radius);
        *gain = fmin(*gain * fmin(fmax(change, RATE_CUT), RATE_RISE), 1);
    }
    for (int tries = 1;; tries++) {
        self->mean_kl = 0;
        for (uint32_t a = 0; a < self->actor_count; a++) {
            double kl = mean_kl(self, a);
            self->mean_kl = fmax(self->mean_kl, kl);
            if (kl > radius)
                shorten_step(self, a,
                             tries < MOST_BACKTRACKS ? (float)share_that_fits(kl, radius) : 0);
        }
        if (self->mean_kl <= radius || tries > MOST_BACKTRACKS)
            break;
        TRY(measure(self, hooks));
    }
    bound_deviations(self);
    return E2C_OK;
}
