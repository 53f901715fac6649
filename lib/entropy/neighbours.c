#include "entropy/neighbours.h"

#include "core/error.h"
#include "entropy/rows.h"

#include <float.h>
#include <math.h>

/* A history is in blocks of LANES observations, feature by feature, so that the compiler can give
 * each observation a lane of a vector. A block's row is one cache line. */
enum { LANES = 16, LONGEST_HISTORY = 64 };

e2c_status neighbours_init(neighbours *self, arena *memory, const team *agents, uint32_t instances,
                           uint32_t max_steps, uint32_t rank) {
    bool bounded = max_steps > 0 && max_steps < LONGEST_HISTORY;
    *self = (neighbours){.agents = agents,
                         .instances = instances,
                         .rank = rank,
                         .capacity = bounded ? (max_steps / LANES + 1) * LANES : LONGEST_HISTORY,
                         .stride = row_stride(agents->agent_count, sizeof(uint64_t))};
    ALLOCATE(memory, self->seen, times(instances, self->stride));
    ALLOCATE(memory, self->histories,
             times(times(instances, agents->size.observations), self->capacity));
    return scales_init(&self->units, memory, agents, instances);
}

void neighbours_clear(neighbours *self, uint32_t instance, uint32_t agent) {
    self->seen[instance * self->stride + agent] = 0;
}

/* The first feature of an observation in a history; the others follow LANES apart. */
static float *entry(float *history, size_t size, uint32_t slot) {
    return history + slot / LANES * size * LANES + slot % LANES;
}

static void copy_entry(float *to, const float *from, size_t from_stride, size_t size) {
    for (size_t feature = 0; feature < size; feature++)
        to[feature * LANES] = from[feature * from_stride];
}

/* A history keeps every 2^shift-th observation, with the least shift at which they all fit. */
static unsigned thinning_shift(uint64_t seen, uint32_t capacity) {
    unsigned shift = 0;
    while (seen > 0 && (seen - 1) >> shift >= capacity)
        shift++;
    return shift;
}

static void remember(float *history, size_t size, uint32_t capacity, uint64_t seen, unsigned shift,
                     const float *observation) {
    if (seen & ((UINT64_C(1) << shift) - 1))
        return;
    uint32_t slot = (uint32_t)(seen >> shift);
    if (slot == capacity) {
        for (slot = 1; slot < capacity / 2; slot++)
            copy_entry(entry(history, size, slot), entry(history, size, 2 * slot), LANES, size);
    }
    copy_entry(entry(history, size, slot), observation, 1, size);
}

static void squared_distances(float *restrict distances, const float *restrict block, size_t size,
                              const float *restrict observation, const float *restrict factors) {
    float sums[LANES] = {0};
    for (size_t feature = 0; feature < size; feature++) {
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            float gap = (block[feature * LANES + lane] - observation[feature]) * factors[feature];
            sums[lane] += gap * gap;
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        distances[lane] = sums[lane] < FLT_MAX ? sums[lane] : FLT_MAX;
}

/* The largest of those with fewer than `rank` below them. Comparing all pairs has no branch to
 * mispredict. `values` is readable to the end of its last block. */
static float kth_smallest(const float *values, uint32_t count, uint32_t rank) {
    float found = 0;
    for (uint32_t first = 0; first < count; first += LANES) {
        uint32_t below[LANES] = {0};
        for (uint32_t other = 0; other < count; other++)
            for (uint32_t lane = 0; lane < LANES; lane++)
                below[lane] += values[other] < values[first + lane];
        for (uint32_t lane = 0; lane < LANES && first + lane < count; lane++) {
            float candidate = below[lane] < rank ? values[first + lane] : 0;
            found = candidate > found ? candidate : found;
        }
    }
    return found;
}

float neighbours_visit(neighbours *self, uint32_t instance, uint32_t agent,
                       const float *observation) {
    const team_agent *who = &self->agents->agents[agent];
    size_t size = self->agents->groups[who->group].observation_size;
    float *history =
        self->histories +
        (instance * self->agents->size.observations + who->at.observations) * self->capacity;
    uint64_t seen = self->seen[instance * self->stride + agent]++;
    unsigned shift = thinning_shift(seen, self->capacity);
    float squared = 0;
    if (seen > 0) {
        uint32_t stored = (uint32_t)((seen - 1) >> shift) + 1;
        const float *factors = scales_measure(&self->units, instance, who->group, observation,
                                              entry(history, size, stored / 2), LANES);
        float distances[LONGEST_HISTORY];
        for (uint32_t first = 0; first < stored; first += LANES)
            squared_distances(distances + first, entry(history, size, first), size, observation,
                              factors);
        squared = kth_smallest(distances, stored, self->rank);
    }
    remember(history, size, self->capacity, seen, shift, observation);
    return sqrtf(squared);
}

void neighbours_exchange(archive *file, neighbours *self) {
    archive_tensor(file, TENSOR_U64, self->seen, self->instances, self->stride, "entropy.knn.seen");
    archive_tensor(file, TENSOR_F32, self->histories, self->instances,
                   self->agents->size.observations * self->capacity, "entropy.knn.histories");
    scales_exchange_instances(file, &self->units);
}
