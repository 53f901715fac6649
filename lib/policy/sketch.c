#include "policy/sketch.h"

#include "core/ranks.h"
#include "core/tuning.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { SKETCH_VALUES = 128 };
enum { FIT_CENTRE, FIT_SCALE, FIT_SIZE };

void sketch_init(sketch *self, arena *memory, uint32_t size) {
    self->size = size;
    ALLOCATE(memory, self->fits, (size_t)size * FIT_SIZE);
    if (!ALLOCATE(memory, self->values, (size_t)size * SKETCH_VALUES))
        return;
    for (size_t i = 0; i < (size_t)size * SKETCH_VALUES; i++)
        self->values[i] = NAN;
}

/* One to one on numbers, and largest for NaN. The sum makes -0 the same as 0. */
static uint64_t hash(float value) {
    uint32_t bits;
    memcpy(&bits, &(float){value + 0.0f}, sizeof bits);
    bits = (bits ^ bits >> 16 ^ 0x5bd1e995) * 0x9e3779b1;
    bits = (bits ^ bits >> 15) * 0x85ebca6b;
    return isnan(value) ? UINT64_MAX : bits ^ bits >> 13;
}

static bool insert(float *kept, float value) {
    uint64_t key = hash(value);
    if (key >= hash(kept[SKETCH_VALUES - 1]))
        return false;
    size_t place = 0;
    for (size_t half = SKETCH_VALUES / 2; half > 0; half /= 2)
        place += hash(kept[place + half - 1]) < key ? half : 0;
    if (kept[place] == value)
        return false;
    memmove(kept + place + 1, kept + place, (SKETCH_VALUES - 1 - place) * sizeof *kept);
    kept[place] = value;
    return true;
}

/* The value with `rank` others under it. */
static double order_statistic(const double *values, size_t count, size_t rank) {
    double found = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        size_t under = 0;
        for (size_t j = 0; j < count; j++)
            under += values[j] < values[i];
        found = under <= rank ? MAX(found, values[i]) : found;
    }
    return found;
}

/* The centre is the median, and the scale comes from a quantile of the distances to it. An input
 * that has varied by no more than its own rounding has taught the network nothing: it is silenced.
 */
static void fit(float *fitted, const float *kept) {
    double values[SKETCH_VALUES];
    size_t count = 0;
    for (; count < SKETCH_VALUES && !isnan(kept[count]); count++)
        values[count] = kept[count];
    double centre = order_statistic(values, count, (count - 1) / 2);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - centre);
    double rank = INPUT_QUANTILE * (double)(count - 1) - INPUT_SENTINELS;
    double reach = order_statistic(values, count, MAX(count / 2, (size_t)fmax(rank, 0)));
    bool varies = reach > fmax(FLT_EPSILON / 2 * fabs(centre), FLT_MIN);
    fitted[FIT_CENTRE] = (float)centre;
    fitted[FIT_SCALE] = varies ? (float)fmax(INPUT_REACH / reach, FLT_MIN) : 0;
}

void sketch_add(sketch *self, const float *in, size_t rows, size_t stride, size_t members) {
    for (size_t i = 0; i < self->size; i++) {
        float *kept = self->values + i * SKETCH_VALUES;
        bool changed = false;
        for (size_t row = 0; row < rows; row++)
            for (size_t member = 0; member < members; member++)
                changed |= insert(kept, in[row * stride + member * self->size + i]);
        if (changed)
            fit(self->fits + i * FIT_SIZE, kept);
    }
}

e2c_status sketch_follow_first_rank(sketch *self, const e2c_hooks *hooks) {
    if (hooks->rank != 0)
        memset(self->fits, 0, (size_t)self->size * FIT_SIZE * sizeof *self->fits);
    return ranks_sum_floats(hooks, self->fits, (size_t)self->size * FIT_SIZE);
}

/* Both move on a logarithmic scale, so that a first fit which a sentinel spoiled is soon gone. */
void sketch_steer(const sketch *self, normaliser *target, double rate) {
    for (size_t i = 0; i < self->size; i++) {
        double centre = self->fits[i * FIT_SIZE + FIT_CENTRE];
        double scale = self->fits[i * FIT_SIZE + FIT_SCALE];
        if (rate == 1) {
            target->linear = false;
            target->centre[i] = (float)centre;
            target->scale[i] = (float)scale;
        } else if (target->scale[i] == 0) {
            target->scale[i] = (float)scale;
        } else if (scale > 0 && rate > 0) {
            double offset = sinh((1 - rate) * asinh((target->centre[i] - centre) * scale));
            target->centre[i] = (float)(centre + offset / scale);
            target->scale[i] = (float)(scale * pow(target->scale[i] / scale, 1 - rate));
        }
    }
}

void sketch_exchange(archive *file, sketch *self, const char *prefix) {
    archive_tensor(file, TENSOR_F32, self->values, self->size, SKETCH_VALUES, "%s.values", prefix);
    archive_tensor(file, TENSOR_F32, self->fits, self->size, FIT_SIZE, "%s.fits", prefix);
}
