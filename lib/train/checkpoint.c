/* A checkpoint is the latest policy's file, with the rest of the run in further tensors. */
#include "core/error.h"
#include "train/trainer.h"

#include <stdlib.h>
#include <string.h>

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

#define RUN_LAYOUT "{s:s, s:o, s:I, s:I, s:I, s:I, s:I, s:b, s:b}"

/* `lost` says that episodes were under way which the file does not hold. */
static e2c_status describe_run(archive *file, const e2c_trainer *self, position at, bool lost) {
    json_t *run =
        json_pack(RUN_LAYOUT, "task", self->env->spec.name, "settings", json_incref(self->keys),
                  "phase", at.phase, "iteration", at.iteration, "restarts", at.restarts, "episodes",
                  at.episodes, "episodes_unbroken", at.episodes_unbroken, "episodes_under_way",
                  at.episodes_under_way, "episodes_lost", lost);
    char *text = json_dumps(run, JSON_COMPACT);
    json_decref(run);
    if (!text)
        return FAIL(E2C_ERROR_MEMORY, "out of memory, describing the run");
    archive_set_text(file, "run", text);
    free(text);
    return E2C_OK;
}

/* Other ranks' instances are out of reach, so a run on several holds none. */
static bool can_hold_episodes(const e2c_trainer *self) {
    return env_can_save(self->env) && self->memory.hooks.rank_count == 1;
}

static e2c_status write_run(archive *file, e2c_trainer *self) {
    position at = self->at;
    bool had_episodes = at.phase == PHASE_ROLLOUT && (at.episodes_under_way || self->playing);
    at.episodes_under_way &=
        at.phase == PHASE_ROLLOUT && self->env->driver == self && can_hold_episodes(self);
    TRY(describe_run(file, self, at, had_episodes && !at.episodes_under_way));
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

static e2c_status read_position(position *at, int *lost, json_t *run, const e2c_trainer *self) {
    const char *task;
    json_t *keys;
    int under_way;
    if (json_unpack(run, RUN_LAYOUT, "task", &task, "settings", &keys, "phase", &at->phase,
                    "iteration", &at->iteration, "restarts", &at->restarts, "episodes",
                    &at->episodes, "episodes_unbroken", &at->episodes_unbroken,
                    "episodes_under_way", &under_way, "episodes_lost", lost))
        return FAIL(E2C_ERROR_FORMAT, "the description of the run is damaged");
    if (strcmp(task, self->env->spec.name) != 0)
        return FAIL(E2C_ERROR_ARGUMENT, "the task is \"%s\" but was \"%s\"", self->env->spec.name,
                    task);
    TRY(config_check_conflicts(self->keys, keys));
    if (at->phase > PHASE_DONE || at->iteration > self->plan.iterations ||
        (at->phase == PHASE_ROLLOUT && at->iteration == self->plan.iterations))
        return FAIL(E2C_ERROR_FORMAT, "its counts do not fit this run");
    at->episodes_under_way = under_way && can_hold_episodes(self);
    *lost |= under_way && !at->episodes_under_way;
    return E2C_OK;
}

/* Verifies the whole file before it changes anything. The environment comes first, because its
 * `load` callback is all that can fail after that. */
static e2c_status read_run(archive *file, e2c_trainer *self) {
    const char *text = archive_text(file, "run");
    if (!text)
        return FAIL(E2C_ERROR_FORMAT, "this is a policy, not a checkpoint: warm-start from it");
    position at;
    int lost;
    json_t *run = json_loads(text, 0, NULL);
    e2c_status status = read_position(&at, &lost, run, self);
    json_decref(run);
    TRY(status);

    policy_exchange(file, self->policy, "");
    TRY(exchange_run(file, self, &at));
    archive_start_reading(file);
    TRY(exchange_run(file, self, &at));
    policy_exchange(file, self->policy, "");
    if (at.phase == PHASE_DONE)
        TRY(verdict_judge(self->test.verdict));
    self->at = at;
    self->env->driver = self;
    report_resumed(self);
    if (lost)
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
