/* A checkpoint is the latest policy's file, with the rest of the run in further tensors. */
#include "core/error.h"
#include "train/trainer.h"

#include <stdlib.h>

static void exchange_metrics(archive *file, e2c_trainer *self) {
    archive_tensor(file, TENSOR_F64, &self->totals, sizeof self->totals / sizeof(double), 0,
                   "run.totals");
    archive_tensor(file, TENSOR_F64, self->total_costs, self->env->team.cost_count, 0,
                   "run.total_costs");
}

/* Everything but the policy and `position`, which says which of the optional parts are there. */
static e2c_status exchange_run(archive *file, e2c_trainer *self, const position *at) {
    if (at->episodes_under_way)
        TRY(rollout_exchange(file, &self->experience));
    exchange_metrics(file, self);
    critics_exchange(file, &self->judges);
    advantages_exchange(file, &self->goals);
    update_exchange(file, &self->learning);
    constraints_exchange(file, self->constraints);
    if (self->entropy)
        entropy_exchange(file, self->entropy);
    selection_exchange(file, &self->choice);
    if (at->phase == PHASE_DONE)
        verdict_exchange(file, self->test.verdict);
    return archive_status(file);
}

static void exchange_position(archive *file, position *at) {
    archive_tensor(file, TENSOR_U64, at, sizeof *at / sizeof(uint64_t), 0, "run.position");
}

static e2c_status write_run(archive *file, e2c_trainer *self) {
    position at = self->at;
    at.episodes_under_way = at.episodes_under_way && self->env->driver == self &&
                            env_can_save(self->env) && self->memory.hooks.rank_count == 1;
    bool loses_episodes = at.phase == PHASE_ROLLOUT && !at.episodes_under_way &&
                          (self->playing || self->at.episodes_under_way);
    char *keys = json_dumps(self->first_keys, JSON_COMPACT | JSON_SORT_KEYS);
    if (!keys)
        return FAIL(E2C_ERROR_MEMORY, "out of memory");
    archive_set_text(file, "run", keys);
    free(keys);
    if (loses_episodes)
        archive_set_text(file, "episodes", "lost");
    exchange_position(file, &at);
    TRY(policy_write(file, self->policy));
    return exchange_run(file, self, &at);
}

e2c_status e2c_trainer_save(e2c_trainer *trainer, const char *path) {
    REQUIRE(trainer);
    REQUIRE(path);
    if (trainer->memory.hooks.rank != 0)
        return E2C_OK;
    /* No checkpoint may outlive the rows that lead up to it. */
    for (uint32_t i = 0; i < trainer->log_count; i++)
        TRY(log_sync(trainer->logs[i]));
    archive *file;
    TRY(archive_create(&file, &trainer->memory));
    fpmode host = fpmode_enter();
    e2c_status status = write_run(file, trainer);
    if (status == E2C_OK)
        status = archive_save(file, path);
    fpmode_restore(host);
    archive_destroy(file);
    return status;
}

static e2c_status check_same_run(const archive *file, const e2c_trainer *self) {
    const char *text = archive_text(file, "run");
    if (!text)
        return FAIL(E2C_ERROR_FORMAT, "this is a policy, not a checkpoint: warm-start from it");
    TRY(policy_check_file(file, self->policy));
    json_t *saved = json_loads(text, 0, NULL);
    e2c_status status = json_is_object(saved)
                            ? config_check_conflicts(self->first_keys, saved)
                            : FAIL(E2C_ERROR_FORMAT, "its settings cannot be read");
    json_decref(saved);
    return status;
}

/* Verifies the whole file before it changes anything. */
static e2c_status read_run(archive *file, e2c_trainer *self) {
    TRY(check_same_run(file, self));
    position at = {0};
    archive_set_mode(file, ARCHIVE_READ);
    exchange_position(file, &at);
    if (at.phase > PHASE_DONE || at.iteration > self->plan.iterations)
        return FAIL(E2C_ERROR_FORMAT, "its counts do not fit this run");
    bool loses_episodes = archive_text(file, "episodes") != NULL;
    if (at.episodes_under_way && (!env_can_save(self->env) || self->memory.hooks.rank_count > 1)) {
        at.episodes_under_way = false;
        loses_episodes = true;
    }
    for (archive_mode mode = ARCHIVE_VERIFY; mode <= ARCHIVE_READ; mode++) {
        archive_set_mode(file, mode);
        policy_exchange(file, self->policy, "");
        TRY(exchange_run(file, self, &at));
    }
    if (at.phase == PHASE_DONE)
        TRY(verdict_judge(self->test.verdict));
    self->at = at;
    self->env->driver = self;
    report_totals(self);
    if (loses_episodes)
        notify(&self->memory.hooks, "the checkpoint does not hold the environment's state, so "
                                    "training resumes from fresh episodes");
    return trainer_record(self);
}

e2c_status e2c_trainer_resume(e2c_trainer *trainer, const char *path) {
    REQUIRE(trainer);
    REQUIRE(path);
    TRY(trainer_require_unused(trainer, __func__));
    if (trainer->log_count > 0)
        return FAIL(E2C_ERROR_STATE, "e2c_trainer_resume must come before e2c_trainer_add_log");
    archive *file;
    TRY(archive_load(&file, &trainer->memory, path));
    fpmode host = fpmode_enter();
    e2c_status status = read_run(file, trainer);
    fpmode_restore(host);
    archive_destroy(file);
    return status == E2C_OK ? E2C_OK : FAIL_AT(status, "cannot resume from %s", path);
}
