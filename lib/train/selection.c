#include "train/selection.h"

#include <math.h>

/* A policy this far clear fails its test less than once in 100 times. */
#define SAFE_ENOUGH 2.5

/* Validation and test both have sampling error, and the test adds its bound to its own mean.
 * A policy that would not pass ranks by how far it is over, whatever its spread. */
static double limit_safety(const e2c_verdict *validation, uint32_t index, double test_episodes) {
    const e2c_finding *found = e2c_verdict_finding(validation, index);
    double value = found->limit->value, deviation = verdict_deviation(validation, index);
    double validation_episodes = verdict_episodes(validation);
    if (found->forbids)
        return found->met ? SAFE_ENOUGH : -(double)found->violations;
    double allowance = (found->upper - found->mean) * sqrt(validation_episodes / test_episodes);
    double room = value - found->mean - allowance;
    if (room < 0)
        return room / (value != 0 ? fabs(value) : 1);
    if (found->limit->kind == E2C_LIMIT_CHANCE)
        deviation = sqrt(value * (1 - value)); /* A few clean episodes show no spread at all. */
    double error = deviation * sqrt(1 / validation_episodes + 1 / test_episodes);
    return room >= SAFE_ENOUGH * error ? SAFE_ENOUGH : room / error;
}

void selection_consider(selection *self, const e2c_policy *candidate, const e2c_verdict *validation,
                        uint32_t test_episodes) {
    standing own = {SAFE_ENOUGH, verdict_return(validation)};
    for (uint32_t k = 0; e2c_verdict_finding(validation, k); k++)
        own.safety = fmin(own.safety, limit_safety(validation, k, test_episodes));
    standing best = self->best_standing;
    if (self->has_best && (own.safety == best.safety ? own.total_reward < best.total_reward
                                                     : own.safety < best.safety))
        return;
    policy_copy(self->best, candidate);
    self->best_standing = own;
    self->has_best = true;
}

void selection_exchange(archive *file, selection *self) {
    archive_tensor(file, TENSOR_U8, &self->has_best, 1, 0, "best.present");
    archive_tensor(file, TENSOR_F64, &self->best_standing, 2, 0, "best.standing");
    policy_exchange(file, self->best, "best.");
}
