/* A checkpoint is the latest policy's file, with the rest of the run in further tensors. */
#include "core/error.h"
#include "train/trainer.h"

#include <float.h>
#include <string.h>

/* Far past any run, yet far from where counting on would wrap. */
#define MOST_COUNT 1e18
#define MOST_SUM (MOST_COUNT * FLT_MAX)

/* The checksum finds accidents, but anyone can give a false file a true one. These are the values
 * that may be unknown, or on whose range the code relies. All others need only be finite. */
static const archive_range ranges[] = {
    {"run.totals", offsetof(running_totals, episode_length) / sizeof(double), true, 1, MOST_COUNT},
    {"run.totals", ARCHIVE_ALL, true, -DBL_MAX, DBL_MAX},
    {"constraints.controllers", ARCHIVE_ALL, true, -DBL_MAX, DBL_MAX},
    {"_count", ARCHIVE_ALL, false, 0, DBL_MAX},
    {"_variance", ARCHIVE_ALL, false, 0, DBL_MAX},
    {".second.", ARCHIVE_ALL, false, 0, DBL_MAX},
    {"adam.steps", ARCHIVE_ALL, false, 0, MOST_COUNT},
    {"env.progress", 1, false, 0, MOST_COUNT},       /* The step. */
    {"env.progress", 2, false, 0, E2C_REQUEST_NONE}, /* The request. */
    {"env.active", ARCHIVE_ALL, false, 0, 1},
    {"env.masks", ARCHIVE_ALL, false, 0, 1},
    {"env.terminated", ARCHIVE_ALL, false, 0, 0}, /* An episode that ended has been reset. */
    {"env.truncated", ARCHIVE_ALL, false, 0, 0},
    {"verdict.test", 2, false, E2C_ACTIONS_SAMPLED, E2C_ACTIONS_GREEDY},
    {"verdict.records", 1, false, 0, MOST_COUNT}, /* An episode's steps. */
    {"verdict.records", ARCHIVE_ALL, false, -MOST_SUM, MOST_SUM},
    {0}};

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
static void describe_run(archive *file, const e2c_trainer *self, position at, bool lost) {
    json_t *run =
        json_pack(RUN_LAYOUT, "task", self->env->spec.name, "settings", json_incref(self->keys),
                  "phase", at.phase, "iteration", at.iteration, "restarts", at.restarts, "episodes",
                  at.episodes, "episodes_unbroken", at.episodes_unbroken, "episodes_under_way",
                  at.episodes_under_way, "episodes_lost", lost);
    archive_set_json(file, "run", run);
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
    describe_run(file, self, at, had_episodes && !at.episodes_under_way);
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
    env_enter(trainer->env);
    e2c_status status = write_run(file, trainer);
    if (status == E2C_OK)
        status = archive_save(file, path);
    env_leave(trainer->env);
    archive_destroy(file);
    return status;
}

static bool counts_fit(const position *at, uint64_t iterations) {
    return at->phase <= PHASE_DONE && at->iteration <= iterations &&
           at->iteration != (at->phase == PHASE_ROLLOUT ? iterations : 0) &&
           (double)(at->restarts | at->episodes | at->episodes_unbroken) <= MOST_COUNT;
}

static e2c_status read_position(position *at, int *lost, json_t *run, const e2c_trainer *self) {
    const char *task;
    json_t *keys;
    int under_way;
    json_error_t error;
    if (json_unpack_ex(run, &error, 0, RUN_LAYOUT, "task", &task, "settings", &keys, "phase",
                       &at->phase, "iteration", &at->iteration, "restarts", &at->restarts,
                       "episodes", &at->episodes, "episodes_unbroken", &at->episodes_unbroken,
                       "episodes_under_way", &under_way, "episodes_lost", lost))
        return json_error_code(&error) == json_error_out_of_memory
                   ? FAIL(E2C_ERROR_MEMORY, "out of memory, reading the description of the run")
                   : FAIL(E2C_ERROR_FORMAT, "the description of the run is damaged");
    if (strcmp(task, self->env->spec.name) != 0)
        return FAIL(E2C_ERROR_ARGUMENT, "the task is \"%s\" but was \"%s\"", self->env->spec.name,
                    task);
    TRY(config_check_conflicts(self->keys, keys, team_first_cost(&self->env->team)));
    if (!counts_fit(at, self->plan.iterations))
        return FAIL(E2C_ERROR_FORMAT, "its counts do not fit this run");
    at->episodes_under_way = under_way && can_hold_episodes(self);
    *lost |= under_way && !at->episodes_under_way;
    return E2C_OK;
}

/* Verifies the whole file before it changes anything. The environment comes first, because its
 * `load` callback may still fail. After that, only a lack of memory or a false verdict can. */
static e2c_status read_run(archive *file, e2c_trainer *self) {
    const char *text = archive_text(file, "run");
    if (!text)
        return FAIL(E2C_ERROR_FORMAT, "this is a policy, not a checkpoint: warm-start from it");
    position at;
    int lost;
    json_t *run;
    TRY(archive_parse(&run, text, strlen(text), "the description of the run"));
    e2c_status status = read_position(&at, &lost, run, self);
    json_decref(run);
    TRY(status);

    archive_check_values(file, ranges);
    policy_exchange(file, self->policy, "");
    TRY(exchange_run(file, self, &at));
    archive_start_reading(file);
    TRY(exchange_run(file, self, &at));
    policy_exchange(file, self->policy, "");
    verdict_restore(self->test.verdict, NULL);
    self->at = at;
    status = trainer_record(self);
    if (status != E2C_OK) {
        self->at = (position){0}; /* So that the host can try again. */
        return status;
    }
    self->resumed = true;
    self->env->driver = self;
    report_resumed(self);
    if (lost)
        notify(&self->memory.hooks, "the checkpoint does not hold the environment's state, so "
                                    "training resumes from fresh episodes");
    return E2C_OK;
}

e2c_status e2c_trainer_resume(e2c_trainer *trainer, const char *path) {
    REQUIRE(trainer);
    REQUIRE(path);
    TRY(trainer_require_unused(trainer, __func__));
    if (trainer->log_count > 0)
        return FAIL(E2C_ERROR_STATE, "e2c_trainer_resume must come before e2c_trainer_add_log");
    archive *file;
    TRY(archive_load(&file, &trainer->memory, path));
    env_enter(trainer->env);
    e2c_status status = read_run(file, trainer);
    env_leave(trainer->env);
    archive_destroy(file);
    return status == E2C_OK ? E2C_OK : FAIL_AT(status, "cannot resume from %s", path);
}
