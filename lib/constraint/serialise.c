/* The constraints' part of a checkpoint. */
#include "constraint/constraints_state.h"

#define CONTROLLERS(field)                                                                         \
    ARCHIVE_FIELD(file, self->controllers, self->account_count, field, "constraints")
#define LEDGERS(field) ARCHIVE_FIELD(file, self->ledgers, count, field, "constraints.ledgers")

void constraints_serialise_additions(archive *file, e2c_constraints *self) {
    CONTROLLERS(noise);
    CONTROLLERS(worst_cost);
    CONTROLLERS(cost.overrun);
    CONTROLLERS(cost.overruns);
}

void constraints_serialise(archive *file, e2c_constraints *self) {
    if (self->rules.count == 0)
        return;
    CONTROLLERS(cost.mean);
    CONTROLLERS(cost.score);
    CONTROLLERS(cost.exposure);
    CONTROLLERS(cost.squares);
    CONTROLLERS(cost.freedom);
    CONTROLLERS(cost.negatives);
    CONTROLLERS(aim);
    CONTROLLERS(range);
    CONTROLLERS(first_cost);
    CONTROLLERS(progress);
    constraints_serialise_additions(file, self);
    CONTROLLERS(weight.value);
    CONTROLLERS(weight.integral);
    CONTROLLERS(weight.smoothed_error);
    for (uint32_t i = 0; i < self->rules.count; i++)
        archive_tensor(file, TENSOR_F64, &self->rules.at[i].stated.value, 1, 0,
                       "constraints.limit.%u", i);
}

void constraints_serialise_episode_additions(archive *file, e2c_constraints *self) {
    size_t count = self->instances * (self->account_count + 1);
    LEDGERS(ended.overrun);
    LEDGERS(ended.overruns);
    ARCHIVE_FIELD(file, self->sums, self->instances * self->sum_stride, cost, "constraints.sums");
    ARCHIVE_FIELD(file, self->sums, self->instances * self->sum_stride, size, "constraints.sums");
}

void constraints_serialise_episodes(archive *file, e2c_constraints *self) {
    size_t count = self->instances * (self->account_count + 1);
    LEDGERS(episode.cost);
    LEDGERS(episode.score);
    LEDGERS(episode.steps);
    LEDGERS(ended.episodes);
    LEDGERS(ended.score);
    LEDGERS(ended.exposure);
    LEDGERS(ended.score_squared);
    LEDGERS(ended.score_by_exposure);
    LEDGERS(ended.exposure_squared);
    LEDGERS(ended.negatives);
    constraints_serialise_episode_additions(file, self);
}

void constraints_list_arrays(instance_array *arrays, const e2c_constraints *self) {
    arrays[0] = (instance_array){"meters",
                                 TENSOR_F64,
                                 &self->ledgers->episode,
                                 .stride = (self->account_count + 1) * sizeof(ledger),
                                 .size = sizeof(meter),
                                 .pieces = self->account_count,
                                 .piece_stride = sizeof(ledger)};
    arrays[1] = whole_rows("sums", TENSOR_F64, self->sums, self->sum_stride * sizeof(running_sum),
                           self->first_sum[self->rules.count] * sizeof(running_sum));
}
