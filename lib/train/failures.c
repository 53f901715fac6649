#include "train/failures.h"

#include "base/random.h"
#include "base/tuning.h"

void failures_init(failure_list *self, arena *memory, uint32_t instances) {
    self->instances = instances;
    ALLOCATE(memory, self->kept, (size_t)instances * KEPT_FAILURES);
    ALLOCATE(memory, self->newest, instances);
    ALLOCATE(memory, self->noise, instances);
}

int failures_choose(failure_list *self, uint32_t instance, uint64_t fresh, double share) {
    uint64_t stream = random_branch(fresh, SEED_REPLAY);
    int places[KEPT_FAILURES];
    size_t count = 0;
    for (int place = 0; place < KEPT_FAILURES; place++)
        if (failures_at(self, instance, place)->replays_left)
            places[count++] = place;
    bool replays = count && e2c_random_uniform(&stream, 0, 1) < share;
    self->noise[instance] = replays ? random_next(&stream) | 1 : 0;
    return replays ? places[random_next(&stream) % count] : NO_FAILURE;
}

/* A new failure takes the oldest one's place. A seed that always goes well, or always wrong, has
 * nothing to teach. */
void failures_note(failure_list *self, uint32_t instance, uint64_t seed, bool went_wrong) {
    size_t first = (size_t)instance * KEPT_FAILURES;
    if (went_wrong && !failures_replaying(self, instance)) {
        self->newest[instance] = (self->newest[instance] + 1) % KEPT_FAILURES;
        self->kept[first + self->newest[instance]] = (failure){seed, LONGEST_STREAK, true};
    }
    for (size_t i = first; failures_replaying(self, instance) && i < first + KEPT_FAILURES; i++) {
        failure *one = &self->kept[i];
        if (one->replays_left && one->seed == seed)
            *one = (failure){seed,
                             went_wrong == one->went_wrong ? one->replays_left - 1 : LONGEST_STREAK,
                             went_wrong};
    }
}

bool failure_is_hopeless(const failure *self) {
    return self->went_wrong && self->replays_left + HOPELESS_STREAK <= LONGEST_STREAK;
}

void failures_serialise(archive *file, failure_list *self) {
    size_t count = (size_t)self->instances * KEPT_FAILURES;
    ARCHIVE_FIELD(file, self->kept, count, seed, "failures");
    ARCHIVE_FIELD(file, self->kept, count, replays_left, "failures");
    ARCHIVE_FIELD(file, self->kept, count, went_wrong, "failures");
    archive_tensor(file, TENSOR_U8, self->newest, self->instances, 0, "failures.newest");
    archive_tensor(file, TENSOR_U64, self->noise, self->instances, 0, "failures.noise");
}
