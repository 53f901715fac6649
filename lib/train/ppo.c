#include "train/ppo.h"

#include "base/error.h"
#include "train/equations.h"

#include <string.h>

#define NORMAL_ENTROPY 1.4189385332046727 /* Of a standard normal: log(2πe) / 2. */

static void point_at_targets(learner *one, const advantage_buffer *advantages) {
    size_t size = one->record ? sizeof(actor_target) : advantages->plan->head_count * sizeof(float);
    const void *all = one->record ? (void *)advantages->actor_targets : advantages->targets;
    one->targets = (const char *)all + one->first_agent * size;
    one->target_size = one->agent_count / one->rows * size;
    one->slot_target_size = advantages->plan->agent_count * size;
}

e2c_status ppo_init(ppo_loss *self, sharded_optimiser *optimiser, arena *memory,
                    const advantage_buffer *advantages) {
    const rollout_buffer *rollout = advantages->rollout;
    const plan *run = rollout->plan;
    uint32_t workers = pool_workers(rollout->driver->pool),
             rows = tile_sequences(run->chunk) * run->chunk;
    *self = (ppo_loss){
        .plan = run, .now = rollout->now, .advantages = advantages, .advice = &rollout->advice};
    if (!ALLOCATE(memory, self->comparisons, workers))
        return memory->status;
    for (struct comparison *each = self->comparisons; each < self->comparisons + workers; each++) {
        ALLOCATE(memory, each->targets, rows);
        ALLOCATE(memory, each->log_ratios, rows);
        ALLOCATE(memory, each->ratios, rows);
    }
    for (uint32_t i = 0; i < rollout->data.learner_count; i++)
        point_at_targets(&rollout->data.learners[i], advantages);
    *optimiser =
        (sharded_optimiser){.data = &rollout->data,
                            .pool = rollout->driver->pool,
                            .soap = run->keys.optimiser == OPTIMISER_SOAP,
                            .minibatches = run->minibatches,
                            .sum_count = LOSS_KINDS + run->head_count - run->first_limit_head};
    return optimiser_init(optimiser, memory);
}

/* Each row's target, and the ratio of its action's probability now to that in the rollout. */
static void compare_with_rollout(const ppo_loss *self, const backward_pass *pass,
                                 const distribution *actions) {
    const tile *work = pass->work;
    const learner *one = pass->one;
    const struct comparison *rows = &self->comparisons[pass->worker];
    size_t agents = self->plan->agent_count;
    distribution_evaluate(actions, work->log_probabilities, work->entropies, work->choices,
                          work->draws);
    size_t row = 0;
    for (const span *at = work->spans; at < work->spans + work->span_count; at++) {
        const actor_target *from =
            self->advantages->actor_targets + at->slot * agents + one->first_agent + at->row;
        const float *old = one->record->log_probabilities + (size_t)at->slot * one->rows + at->row;
        for (uint32_t i = 0; i < at->count; i++, row++) {
            bool counts = at->live && from[i].weight > 0;
            rows->targets[row] = counts ? from[i] : (actor_target){0};
            rows->log_ratios[row] = counts ? work->log_probabilities[row] - old[i] : 0;
        }
    }
    kernels_exp(actions->math, rows->ratios, rows->log_ratios, work->row_count);
}

static void measure_surrogates(const ppo_loss *self, const backward_pass *pass) {
    const tile *work = pass->work;
    size_t agents = self->plan->agent_count, heads = self->plan->head_count;
    for (size_t head = self->plan->first_limit_head; head < heads; head++) {
        const float *ratio = self->comparisons[pass->worker].ratios;
        double sum = 0;
        for (const span *at = work->spans; at < work->spans + work->span_count; at++) {
            size_t first = at->slot * agents + pass->one->first_agent + at->row;
            for (size_t i = 0; i < at->count; i++)
                sum += surrogate_cost(*ratio++, self->advantages->raw[(first + i) * heads + head]);
        }
        pass->sums[LOSS_KINDS + head - self->plan->first_limit_head] += sum;
    }
}

static void measure_actor(const tile *work, const struct comparison *rows,
                          const distribution *actions, float clip, double *sums) {
    float objective = 0, entropy = 0, kl = 0, clipped = 0, count = 0;
    for (uint32_t row = 0; row < work->row_count; row++) {
        actor_target wanted = rows->targets[row];
        float ratio = rows->ratios[row];
        objective += clipped_objective(ratio, wanted.advantage, wanted.unclipped, clip).value;
        entropy += wanted.weight * work->entropies[row];
        kl += ratio - 1 - rows->log_ratios[row];
        clipped += (float)(fabsf(ratio - 1) > clip);
        count += wanted.weight;
    }
    for (uint32_t i = 0; i < actions->space->control_count; i++)
        sums[LOSS_CONTROL_ENTROPY] += count * (actions->log_std[i] + NORMAL_ENTROPY);
    sums[LOSS_POLICY] -= objective;
    sums[LOSS_CHOICE_ENTROPY] += entropy;
    sums[LOSS_KL] += kl;
    sums[LOSS_CLIPPED] += clipped;
    sums[LOSS_ACTIONS] += count;
}

/* A Gaussian's entropy grows as its log deviation. */
static void learn_deviations(const ppo_loss *self, const backward_pass *pass) {
    const tile *work = pass->work;
    const learner *one = pass->one;
    float entropy_slope = 0, *gradient = pass->gradient + net_extras_offset(one->net);
    for (uint32_t row = 0; row < work->row_count; row++)
        entropy_slope += work->entropy_slopes[row];
    for (size_t i = 0; i < one->space->control_count; i++)
        gradient[i] += work->log_std_gradient[i] + self->advantages->noise_bonus * entropy_slope;
}

/* The loss is barrier weight × barrier - (clipped objective + bonus × entropy). Imitation takes the
 * place of a share of that. */
static void actor_backward(const ppo_loss *self, const backward_pass *pass) {
    tile *work = pass->work;
    const learner *one = pass->one;
    const struct comparison *rows = &self->comparisons[pass->worker];
    float clip = (float)self->plan->keys.clip, bonus = self->now->bonus;
    float weight = pass->weight * (1 - self->now->reliance);
    distribution actions = tile_distribution(work, one, pass->outputs);
    compare_with_rollout(self, pass, &actions);
    const actor_target *restrict wanted = rows->targets;
    for (size_t row = 0; row < actions.rows; row++) {
        term gain = clipped_objective(rows->ratios[row], wanted[row].advantage,
                                      wanted[row].unclipped, clip);
        work->slopes[row] = -weight * gain.slope;
        work->entropy_slopes[row] = -weight * bonus * wanted[row].weight;
    }
    if (pass->sums) {
        measure_actor(work, rows, &actions, clip, pass->sums);
        measure_surrogates(self, pass);
    }

    memset(work->log_std_gradient, 0, one->space->control_count * sizeof(float));
    distribution_backward(&actions, work->output_gradients, work->log_std_gradient, work->slopes,
                          work->entropy_slopes, work->choices, work->draws);
    for (size_t row = 0; row < actions.rows; row++)
        work->slopes[row] = weight * self->now->barrier * wanted[row].weight;
    distribution_add_barrier(&actions, work->output_gradients, work->slopes,
                             self->now->least_log_odds);
    if (self->now->asks_teacher)
        imitation_add_gradient(self->advice, pass, &actions,
                               (float)IMITATION_WEIGHT * self->now->reliance);
    net_backward(one->net, work->tapes[one->shape], work->output_gradients, pass->gradient,
                 pass->accumulate);
    if (self->plan->keys.actor_learn_deviation)
        learn_deviations(self, pass);
}

typedef struct value_sums {
    const rollout_buffer *rollout;
    float loss, count;
} value_sums;

/* Holds `count` of the tile's outputs, from `first` on, against their targets. The slope leaves out
 * that of the bend, as logistic regression does that of its link, so the fit is still the mean. */
static void fit_values(value_sums *sums, const backward_pass *pass, size_t first,
                       const float *targets, size_t count) {
    const float *outputs = pass->outputs + first;
    float *slopes = pass->work->output_gradients + first;
    for (uint32_t head = 0; head < sums->rollout->plan->head_count; head++) {
        float weight = pass->weight * head_importance(sums->rollout, head), loss = 0;
        float bend = sums->rollout->critics->scales[head].bend;
        for (size_t i = head; weight > 0 && i < count; i += sums->rollout->plan->head_count) {
            term error = value_loss(bent_output(outputs[i], bend), targets[i]);
            slopes[i] += weight * error.slope;
            loss += error.value;
            sums->count++;
        }
        sums->loss += loss;
    }
}

/* A span's inactive row, if it has one, also answers for the targets of those left out. */
static void fit_stand_in(value_sums *sums, const backward_pass *pass, const span *at, size_t first,
                         const float *targets) {
    const uint8_t *active = active_rows(pass->work->data, pass->one, at->slot);
    size_t size = pass->one->output_size, row = at->row;
    for (; active[row]; first += size)
        if (++row == at->row + at->count)
            return;
    while (++row < pass->one->rows)
        if (!active[row])
            fit_values(sums, pass, first, targets + row * size, size);
}

static void critic_backward(const ppo_loss *self, const backward_pass *pass) {
    const tile *work = pass->work;
    const learner *one = pass->one;
    const plan *run = self->plan;
    size_t agents = run->agent_count, heads = run->head_count, size = one->output_size, done = 0;
    float *slopes = work->output_gradients;
    value_sums sums = {.rollout = self->advantages->rollout};
    memset(slopes, 0, work->row_count * size * sizeof *slopes);
    for (const span *at = work->spans; at < work->spans + work->span_count; at++) {
        const float *targets =
            self->advantages->targets + (at->slot * agents + one->first_agent) * heads;
        if (at->live)
            fit_values(&sums, pass, done, targets + at->row * size, at->count * size);
        if (one->stand_in && !work->data->all_active)
            fit_stand_in(&sums, pass, at, done, targets);
        done += at->count * size;
    }
    if (pass->sums) {
        pass->sums[LOSS_VALUE] += sums.loss;
        pass->sums[LOSS_VALUES] += sums.count;
    }
    net_backward(one->net, work->tapes[one->shape], slopes, pass->gradient, pass->accumulate);
}

static void backward(const void *self, const backward_pass *pass) {
    (pass->one->record ? actor_backward : critic_backward)(self, pass);
}

e2c_status ppo_update(const ppo_loss *self, sharded_optimiser *optimiser, uint64_t seed,
                      const e2c_hooks *hooks) {
    const settings *keys = &self->plan->keys;
    for (uint32_t i = 0; i < optimiser->data->learner_count; i++) {
        const learner *one = &optimiser->data->learners[i];
        double *rows = &optimiser->row_counts[i];
        *rows = 0;
        for (uint32_t a = one->first_agent; a < one->first_agent + one->agent_count; a++)
            *rows += one->record ? self->advantages->active_steps[a] : (double)self->plan->batch;
    }
    descent task = {.backward = backward,
                    .loss = self,
                    .epochs = self->now->epochs,
                    .learning_rate = self->now->learning_rate,
                    .gradient_norm = keys->gradient_norm,
                    .seed = seed,
                    .actor_decay = IMITATION_DECAY * self->now->reliance};
    return optimiser_run(optimiser, task, hooks);
}
