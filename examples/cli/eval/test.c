/* The tests of an evaluation, one condition after another. */
#include "../history.h"
#include "../ranks.h"
#include "evaluation.h"

/* Each verdict is recorded at once, so that stopping a grid hides no miss. */
static outcome record(const evaluation *self, const e2c_verdict *verdict) {
    if (!self->given->flags[FLAG_RECORD] || !is_first_rank())
        return DONE;
    return history_record(self->policy_name, self->origin,
                          (finished_test){self->task, self->env, self->config, verdict});
}

static outcome test_condition(evaluation *self) {
    outcome result = from_work(e2c_evaluator_run(self->evaluator));
    if (result != DONE)
        return result;
    const e2c_verdict *verdict = e2c_evaluator_verdict(self->evaluator);
    take_verdict(self, verdict);
    return record(self, verdict);
}

outcome test_conditions(evaluation *self) {
    outcome result = DONE;
    for (size_t i = json_array_size(self->results); i < self->condition_count && result == DONE;
         i++) {
        result = open_condition(self, i);
        if (result == DONE)
            result = ranks_agree(in_condition(self, test_condition(self)));
    }
    return result;
}
