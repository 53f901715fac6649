#include "optimise/optimiser.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/random.h"
#include "base/tuning.h"
#include "optimise/soap.h"
#include "system/ranks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Shards come in rounds, which divide evenly among 2, 4, 8 or 16 threads. A shard costs as much as
 * a few more rows would, so there is a second round only for shards that stay large. */
enum { ROUND_SHARDS = 16, MOST_ROUNDS = 8, LARGE_SHARD_ROWS = 288, LEAST_SHARD_ROWS = 80 };
enum { LEAST_SEQUENCES = 4 }; /* With fewer, a GRU waits for its weights to come from the cache. */
/* Gathering a row and taking its loss, in the parameters whose products would take as long. */
enum { ACTOR_ROW_COST = 3000, CRITIC_ROW_COST = 1500 };
enum { BLOCK_SIZE = 1024 };

/* One learner's state. Each array has the layout of its parameters. */
struct learner_state {
    size_t size;
    uint32_t shard_count;
    const struct job *shards;
    float *shard_gradients; /* [shards] */
    float *gradient, *first_moment, *second_moment;
    soap_state soap;
    adam_step step;
};

/* A piece of one learner's work: a shard, or a block of parameters or of SOAP. */
struct job {
    _Alignas(64) uint32_t learner;
    uint32_t index;
    double squared_norm; /* A block's. */
    double *sums;        /* A shard's. */
};

/* In the smallest minibatch. */
static uint32_t count_sequences(const sharded_optimiser *self, uint32_t index) {
    return self->data->segment_count / self->minibatches * self->data->learners[index].rows;
}

/* The time that each of a learner's shards takes, in any units; 0 if it can have no more. */
static double shard_cost(const sharded_optimiser *self, uint32_t index) {
    const struct learner_state *own = &self->states[index];
    double sequences = count_sequences(self, index), rows = sequences * self->data->chunk;
    double least = net_state_size(self->data->learners[index].net) ? LEAST_SEQUENCES : 1;
    bool divisible = fmin(rows / LEAST_SHARD_ROWS, sequences / least) >= own->shard_count + 1;
    size_t besides = self->data->learners[index].record ? ACTOR_ROW_COST : CRITIC_ROW_COST;
    return divisible ? rows * (double)(own->size + besides) / own->shard_count : 0;
}

/* Gives each further shard to the learner whose shards take longest. */
static void apportion_shards(sharded_optimiser *self) {
    uint32_t learners = self->data->learner_count;
    uint64_t rows = 0;
    for (uint32_t i = 0; i < learners; i++) {
        self->states[i].size = net_parameter_count(self->data->learners[i].net);
        self->states[i].shard_count = 1;
        rows += (uint64_t)count_sequences(self, i) * self->data->chunk;
    }
    uint64_t rounds = MIN(rows / ROUND_SHARDS / LARGE_SHARD_ROWS, MOST_ROUNDS);
    uint64_t wanted = ROUND_SHARDS * MAX(rounds, DIVIDE_UP(learners, ROUND_SHARDS));
    for (uint64_t count = learners; count < wanted; count++) {
        uint32_t slowest = 0;
        for (uint32_t i = 1; i < learners; i++)
            slowest = shard_cost(self, i) > shard_cost(self, slowest) ? i : slowest;
        self->states[slowest].shard_count += shard_cost(self, slowest) > 0;
    }
}

static uint32_t count_shards(const sharded_optimiser *self, uint32_t index) {
    return self->states[index].shard_count;
}

static uint32_t count_blocks(const sharded_optimiser *self, uint32_t index) {
    return (uint32_t)DIVIDE_UP(net_parameter_count(self->data->learners[index].net), BLOCK_SIZE);
}

static uint32_t count_soap_blocks(const sharded_optimiser *self, uint32_t index) {
    return self->states[index].soap.block_count;
}

static void list_jobs(struct job_list *jobs, arena *memory, const sharded_optimiser *self,
                      uint32_t (*count)(const sharded_optimiser *self, uint32_t index)) {
    size_t total = 0;
    for (uint32_t i = 0; i < self->data->learner_count; i++)
        total += count(self, i);
    if (!ALLOCATE(memory, jobs->at, total))
        return;
    for (uint32_t i = 0; i < self->data->learner_count; i++)
        for (uint32_t j = 0; j < count(self, i); j++)
            jobs->at[jobs->count++] = (struct job){.learner = i, .index = j};
}

static void init_soap(sharded_optimiser *self, arena *memory) {
    size_t size = 0;
    for (uint32_t i = 0; i < self->data->learner_count; i++) {
        soap_init(&self->states[i].soap, memory, self->data->learners[i].net);
        size = MAX(size, soap_scratch_size(&self->states[i].soap));
    }
    list_jobs(&self->soap_blocks, memory, self, count_soap_blocks);
    if (!ALLOCATE(memory, self->soap_scratch, pool_workers(self->pool)))
        return;
    for (uint32_t i = 0; i < pool_workers(self->pool); i++)
        ALLOCATE(memory, self->soap_scratch[i], size);
}

e2c_status optimiser_init(sharded_optimiser *self, arena *memory) {
    uint32_t workers = pool_workers(self->pool);
    ALLOCATE(memory, self->row_counts, self->data->learner_count);
    ALLOCATE(memory, self->states, self->data->learner_count);
    ALLOCATE(memory, self->rate_gains, self->data->learner_count);
    ALLOCATE(memory, self->order, self->data->segment_count);
    ALLOCATE(memory, self->sums, self->sum_count);
    if (!ALLOCATE(memory, self->tiles, workers))
        return memory->status;
    apportion_shards(self);
    for (uint32_t i = 0; i < self->data->learner_count; i++) {
        struct learner_state *own = &self->states[i];
        self->rate_gains[i] = 1;
        ALLOCATE(memory, own->shard_gradients, times(own->shard_count, own->size));
        ALLOCATE(memory, own->first_moment, own->size);
        ALLOCATE(memory, own->second_moment, own->size);
        self->gradient_count += own->size;
    }
    ALLOCATE(memory, self->gradients, self->gradient_count);
    list_jobs(&self->shards, memory, self, count_shards);
    list_jobs(&self->blocks, memory, self, count_blocks);
    if (self->soap)
        init_soap(self, memory);
    for (uint32_t i = 0; i < self->shards.count; i++)
        ALLOCATE(memory, self->shards.at[i].sums, self->sum_count);
    for (uint32_t i = 0; i < workers; i++)
        tile_init(&self->tiles[i], memory, self->data);
    TRY(memory->status);

    float *gradient = self->gradients;
    const struct job *shards = self->shards.at;
    for (struct learner_state *own = self->states; own < self->states + self->data->learner_count;
         own++) {
        own->gradient = gradient;
        own->shards = shards;
        gradient += own->size;
        shards += own->shard_count;
    }
    return E2C_OK;
}

static e2c_status run_shard(void *context, uint32_t index, uint32_t worker) {
    sharded_optimiser *self = context;
    const struct job *shard = &self->shards.at[index];
    const learner *one = &self->data->learners[shard->learner];
    const struct learner_state *own = &self->states[shard->learner];
    uint64_t sequences = (uint64_t)self->minibatch_size * one->rows;
    /* A loss is the mean over the rows that an average minibatch has, on all ranks together. */
    backward_pass pass = {
        .work = &self->tiles[worker],
        .one = one,
        .worker = worker,
        .weight = (float)(self->minibatches / fmax(self->row_counts[shard->learner], 1)),
        .gradient = own->shard_gradients + shard->index * own->size,
        .sums = self->measuring ? shard->sums : NULL};
    uint32_t next = (uint32_t)(shard->index * sequences / own->shard_count);
    uint32_t end = (uint32_t)((shard->index + 1) * sequences / own->shard_count);
    pass.work->edition = self->edition;
    for (; next < end; next += pass.work->passed) {
        pass.outputs =
            tile_forward(pass.work, one, self->order + self->first_segment, next, end - next);
        if (pass.work->row_count == 0)
            continue;
        self->task.backward(self->task.loss, &pass);
        pass.accumulate = true;
    }
    pass.work->edition = 0;
    if (!pass.accumulate)
        memset(pass.gradient, 0, own->size * sizeof *pass.gradient);
    return E2C_OK;
}

/* Sums `parts` arrays of a block into its gradient, and measures that. */
static void sum_block(sharded_optimiser *self, struct job *block, const float *source,
                      uint32_t parts) {
    const struct learner_state *own = &self->states[block->learner];
    size_t first = (size_t)block->index * BLOCK_SIZE;
    block->squared_norm = kernels_sum_parts(self->data->math, own->gradient + first, source + first,
                                            parts, own->size, MIN(BLOCK_SIZE, own->size - first));
}

static e2c_status sum_shards(void *context, uint32_t index, uint32_t worker) {
    (void)worker;
    sharded_optimiser *self = context;
    struct job *block = &self->blocks.at[index];
    const struct learner_state *own = &self->states[block->learner];
    sum_block(self, block, own->shard_gradients, own->shard_count);
    return E2C_OK;
}

static e2c_status apply_block(void *context, uint32_t index, uint32_t worker) {
    (void)worker;
    sharded_optimiser *self = context;
    const struct job *block = &self->blocks.at[index];
    const struct learner_state *own = &self->states[block->learner];
    size_t first = (size_t)block->index * BLOCK_SIZE;
    adam_apply(self->data->math, &own->step,
               net_parameters(self->data->learners[block->learner].net) + first,
               own->first_moment + first, own->second_moment + first, own->gradient + first,
               MIN(BLOCK_SIZE, own->size - first));
    return E2C_OK;
}

static soap_arrays soap_arrays_of(const sharded_optimiser *self, uint32_t index) {
    const struct learner_state *own = &self->states[index];
    return (soap_arrays){net_parameters(self->data->learners[index].net), own->first_moment,
                         own->second_moment, own->gradient};
}

/* Each block has two tasks. */
static e2c_status apply_soap_block(void *context, uint32_t index, uint32_t worker) {
    sharded_optimiser *self = context;
    const struct job *block = &self->soap_blocks.at[index / 2];
    const struct learner_state *own = &self->states[block->learner];
    (index % 2 ? soap_note : soap_step)(&own->soap.blocks[block->index], &own->step,
                                        soap_arrays_of(self, block->learner),
                                        self->soap_scratch[worker]);
    return E2C_OK;
}

static e2c_status turn_soap_block(void *context, uint32_t index, uint32_t worker) {
    sharded_optimiser *self = context;
    const struct job *block = &self->soap_blocks.at[index];
    soap_turn(&self->states[block->learner].soap.blocks[block->index],
              soap_arrays_of(self, block->learner), self->soap_scratch[worker]);
    return E2C_OK;
}

/* Sets each learner's step, with its gradient clipped by norm. */
static e2c_status plan_steps(sharded_optimiser *self) {
    const struct job *block = self->blocks.at;
    for (uint32_t i = 0; i < self->data->learner_count; i++) {
        double squared_norm = 0;
        for (uint32_t j = count_blocks(self, i); j > 0; j--)
            squared_norm += block++->squared_norm;
        if (!isfinite(squared_norm))
            return FAIL(E2C_ERROR_NUMERIC, "%s gradient is not finite: lower `learning_rate`",
                        self->data->learners[i].record ? "an actor's" : "a critic's");
        double scale = fmin(1, self->task.gradient_norm / (sqrt(squared_norm) + 1e-6));
        double rate = self->task.learning_rate * self->rate_gains[i];
        self->states[i].step = (adam_step){(float)rate, (float)scale, self->steps + 1,
                                           self->soap ? SOAP_BETA2 : ADAM_BETA2};
    }
    self->steps++;
    return E2C_OK;
}

static e2c_status run_minibatch(sharded_optimiser *self, const e2c_hooks *hooks) {
    self->edition++;
    TRY(pool_run(self->pool, self->shards.count, run_shard, self));
    TRY(pool_run(self->pool, self->blocks.count, sum_shards, self));
    if (hooks->rank_count > 1) {
        TRY(ranks_sum_floats(hooks, self->gradients, self->gradient_count));
        for (struct job *block = self->blocks.at; block < self->blocks.at + self->blocks.count;
             block++)
            sum_block(self, block, self->states[block->learner].gradient, 1);
    }
    TRY(plan_steps(self));
    if (!self->soap)
        return pool_run(self->pool, self->blocks.count, apply_block, self);
    TRY(pool_run(self->pool, 2 * self->soap_blocks.count, apply_soap_block, self));
    return soap_turn_is_due(self->steps)
               ? pool_run(self->pool, self->soap_blocks.count, turn_soap_block, self)
               : E2C_OK;
}

static void shuffle(uint32_t *order, uint32_t count, uint64_t *stream) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = (uint32_t)(((random_next(stream) >> 32) * (i + 1)) >> 32);
        order[i] = order[other];
        order[other] = i;
    }
}

/* For all of the steps at once. The log standard deviations are no weights. */
static void decay_actors(const sharded_optimiser *self) {
    double steps = (double)self->task.epochs * self->minibatches;
    for (uint32_t i = 0; i < self->data->learner_count; i++) {
        const learner *one = &self->data->learners[i];
        double rate = self->task.learning_rate * self->rate_gains[i];
        float kept = (float)exp(-self->task.actor_decay * rate * steps);
        float *weights = net_parameters(one->net);
        for (size_t j = one->record ? net_extras_offset(one->net) : 0; j-- > 0;)
            weights[j] *= kept;
    }
}

e2c_status optimiser_run(sharded_optimiser *self, descent task, const e2c_hooks *hooks) {
    self->task = task;
    if (task.actor_decay > 0)
        decay_actors(self);
    for (uint32_t i = 0; i < self->shards.count; i++)
        memset(self->shards.at[i].sums, 0, self->sum_count * sizeof(double));
    for (int64_t epoch = 1; epoch <= task.epochs; epoch++) {
        shuffle(self->order, self->data->segment_count, &task.seed);
        self->measuring = epoch == task.epochs;
        self->first_segment = 0;
        for (uint64_t i = 1; i <= self->minibatches; i++) {
            uint32_t end = (uint32_t)(i * self->data->segment_count / self->minibatches);
            self->minibatch_size = end - self->first_segment;
            TRY(run_minibatch(self, hooks));
            self->first_segment = end;
        }
    }
    for (size_t j = 0; j < self->sum_count; j++) {
        self->sums[j] = 0;
        for (uint32_t i = 0; i < self->shards.count; i++)
            self->sums[j] += self->shards.at[i].sums[j];
    }
    return ranks_sum(hooks, self->sums, self->sum_count);
}

double optimiser_sum(const sharded_optimiser *self, uint32_t index, int kind) {
    double sum = 0;
    const struct job *shard = self->states[index].shards;
    for (uint32_t i = 0; i < self->states[index].shard_count; i++)
        sum += shard[i].sums[kind];
    return sum;
}

void optimiser_serialise_bases(archive *file, sharded_optimiser *self) {
    for (uint32_t i = 0; self->soap && i < self->data->learner_count; i++) {
        soap_state *own = &self->states[i].soap;
        archive_tensor(file, TENSOR_F32, own->bases, own->size, 0, "soap.%u.bases", i);
        archive_tensor(file, TENSOR_F32, own->statistics, own->size, 0, "soap.%u.statistics", i);
    }
}

void optimiser_serialise(archive *file, sharded_optimiser *self) {
    archive_tensor(file, TENSOR_U64, &self->steps, 1, 0, "adam.steps");
    archive_tensor(file, TENSOR_F64, self->rate_gains, self->data->learner_count, 0,
                   "adam.rate_gains");
    for (uint32_t i = 0; i < self->data->learner_count; i++) {
        char prefix[32];
        snprintf(prefix, sizeof prefix, "adam.%u.first", i);
        net_serialise(file, self->data->learners[i].net, self->states[i].first_moment, prefix);
        snprintf(prefix, sizeof prefix, "adam.%u.second", i);
        net_serialise(file, self->data->learners[i].net, self->states[i].second_moment, prefix);
    }
    optimiser_serialise_bases(file, self);
}
