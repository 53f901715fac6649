/* A checkpoint is the latest policy's file, with the rest of the run in further tensors. */
#include "base/error.h"
#include "system/number.h"
#include "train/migration.h"

#include <float.h>
#include <string.h>

/* Far past any run, yet far from where counting on would wrap. */
#define MOST_COUNT 1e18

/* The checksum finds accidents, but anyone can give a false file a true one. These are the values
 * that may be unknown, or on whose range the code relies. All others need only be finite. */
static const archive_range ranges[] = {
    {"run.episode_length", ARCHIVE_ALL, true, 1, MOST_COUNT},
    {"run.decision_interval", ARCHIVE_ALL, false, 1, MOST_COUNT},
    {"_return", ARCHIVE_ALL, true, -DBL_MAX, DBL_MAX},
    {"constraints.cost.mean", ARCHIVE_ALL, true, -DBL_MAX, DBL_MAX},
    {"constraints.worst_cost", ARCHIVE_ALL, true, -DBL_MAX, DBL_MAX},
    {".values", ARCHIVE_ALL, true, -FLT_MAX, FLT_MAX}, /* A sketch's. */
    {".overrun", ARCHIVE_ALL, false, 0, DBL_MAX},
    {"cutoff", ARCHIVE_ALL, false, 0, 1},
    {"guidance.debts", ARCHIVE_ALL, false, 0, DBL_MAX},
    {"adam.rate_gains", ARCHIVE_ALL, false, 0, 1},
    {"selection.rounds", ARCHIVE_ALL, false, 0, 64},
    {"selection.episodes", ARCHIVE_ALL, false, 0, MOST_COUNT},
    {".second.", ARCHIVE_ALL, false, 0, DBL_MAX},
    {"adam.steps", ARCHIVE_ALL, false, 0, MOST_COUNT},
    {"env.progress", 1, false, 0, MOST_COUNT},       /* The step. */
    {"env.progress", 2, false, 0, E2C_REQUEST_NONE}, /* The request. */
    {"moments.step", ARCHIVE_ALL, false, 0, MOST_COUNT},
    {"scales.bend", ARCHIVE_ALL, false, 0, FLT_MAX},
    {"env.active", ARCHIVE_ALL, false, 0, 1},
    {"env.masks", ARCHIVE_ALL, false, 0, 1},
    {"env.terminated", ARCHIVE_ALL, false, 0, 0}, /* An episode that ended has been reset. */
    {"env.truncated", ARCHIVE_ALL, false, 0, 0},
    {"evidence.", ARCHIVE_ALL, false, -MOST_SIGHTING, MOST_SIGHTING},
    {"selection.seen.", ARCHIVE_ALL, false, -MOST_SIGHTING, MOST_SIGHTING},
    {0}};

void trainer_serialise_totals(archive *file, running_totals *totals) {
    ARCHIVE_FIELD(file, totals, 1, seconds, "run");
    ARCHIVE_FIELD(file, totals, 1, environment_seconds, "run");
    ARCHIVE_FIELD(file, totals, 1, acting_seconds, "run");
    ARCHIVE_FIELD(file, totals, 1, update_seconds, "run");
    ARCHIVE_FIELD(file, totals, 1, validation_steps, "run");
    ARCHIVE_FIELD(file, totals, 1, test_steps, "run");
    ARCHIVE_FIELD(file, totals, 1, episode_length, "run");
    ARCHIVE_FIELD(file, totals, 1, decision_interval, "run");
    ARCHIVE_FIELD(file, totals, 1, validation_return, "run");
    ARCHIVE_FIELD(file, totals, 1, first_return, "run");
    ARCHIVE_FIELD(file, totals, 1, least_return, "run");
    ARCHIVE_FIELD(file, totals, 1, most_return, "run");
    ARCHIVE_FIELD(file, totals, 1, most_multiplier, "run");
    news_serialise(file, &totals->news);
}

static bool holds_test(const archive *file, const e2c_trainer *self, const position *at) {
    if (at->phase != PHASE_TEST)
        return at->phase == PHASE_DONE;
    return archive_get_mode(file) == ARCHIVE_WRITE ? self->trial_begun : verdict_is_in(file);
}

/* Everything but the policy and `position`, which says which of the optional parts are there. */
static e2c_status serialise_run(archive *file, e2c_trainer *self, const position *at) {
    if (at->episodes_under_way)
        TRY(rollout_serialise(file, &self->rollout));
    trainer_serialise_totals(file, &self->totals);
    archive_tensor(file, TENSOR_F64, self->total_costs, self->env->team.cost_count, 0,
                   "run.total_costs");
    critics_serialise(file, &self->critics);
    advantages_serialise(file, &self->advantages);
    optimiser_serialise(file, &self->optimiser);
    guidance_serialise(file, &self->guidance);
    constraints_serialise(file, self->constraints);
    if (self->entropy)
        entropy_serialise(file, self->entropy);
    inputs_serialise(file, &self->rollout.inputs);
    selection_serialise(file, &self->selection);
    selection_serialise_snapshots(file, &self->selection);
    evidence_serialise(file, &self->seen);
    trial_serialise(file, &self->test);
    if (holds_test(file, self, at)) {
        verdict_serialise(file, self->test.verdict);
        monitor_fit_serialise(file, &self->test.fit);
    }
    return archive_status(file);
}

#define RUN_LAYOUT "{s:s, s:o, s:I, s:I, s:I, s:I, s:I, s:b, s:b, s:b}"

/* `lost` says that episodes were under way which the file does not hold. */
static void describe_run(archive *file, const e2c_trainer *self, position at, bool lost) {
    json_t *run =
        json_pack(RUN_LAYOUT, "task", self->env->spec.name, "settings", json_incref(self->keys),
                  "phase", at.phase, "iteration", at.iteration, "restarts", at.restarts, "episodes",
                  at.episodes, "steps", at.steps, "warm", at.warm, "episodes_under_way",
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
    TRY(trainer_record_evidence(self));
    bool fielded = self->selection.fielded;
    selection_withdraw(&self->selection, self->policy);
    e2c_status status = policy_write(file, self->policy);
    if (fielded)
        selection_field(&self->selection, self->policy);
    return status == E2C_OK ? serialise_run(file, self, &at) : status;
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

static bool counts_fit(const position *at, uint64_t budget) {
    return at->phase <= PHASE_DONE &&
           (at->phase == PHASE_ROLLOUT ? at->steps < budget : at->iteration > 0) &&
           (double)(at->iteration | at->restarts | at->episodes | at->steps) <= MOST_COUNT;
}

/* What a checkpoint's description says, and what comes of it. */
typedef struct saved_run {
    position at;
    bool extended; /* By a larger `steps`. */
    bool chosen;   /* Whether its policy is the one that validation chose. */
    bool lost;     /* Episodes that were under way. */
    e2c_action_mode mode;
} saved_run;

/* A larger budget is no conflict, if the run has not used that up too. */
static e2c_status check_settings(saved_run *saved, json_t *keys, const e2c_trainer *self) {
    const char *text = json_string_value(json_object_get(keys, "steps"));
    double budget, now = (double)self->plan.keys.steps;
    if (text && number_parse(&budget, text) && budget < now) {
        saved->extended = (double)saved->at.steps < now;
        if (json_object_set(keys, "steps", json_object_get(self->keys, "steps")) != 0)
            return FAIL(E2C_ERROR_MEMORY, "out of memory, reading the description of the run");
    }
    return config_check_conflicts(self->keys, keys, team_first_cost(&self->env->team));
}

static e2c_status read_position(saved_run *saved, json_t *run, const e2c_trainer *self) {
    position *at = &saved->at;
    const char *task;
    json_t *keys;
    int warm, under_way, lost;
    json_error_t error;
    if (json_unpack_ex(run, &error, 0, RUN_LAYOUT, "task", &task, "settings", &keys, "phase",
                       &at->phase, "iteration", &at->iteration, "restarts", &at->restarts,
                       "episodes", &at->episodes, "steps", &at->steps, "warm", &warm,
                       "episodes_under_way", &under_way, "episodes_lost", &lost))
        return json_error_code(&error) == json_error_out_of_memory
                   ? FAIL(E2C_ERROR_MEMORY, "out of memory, reading the description of the run")
                   : FAIL(E2C_ERROR_FORMAT, "the description of the run is damaged");
    if (strcmp(task, self->env->spec.name) != 0)
        return FAIL(E2C_ERROR_ARGUMENT, "the task is \"%s\" but was \"%s\"", self->env->spec.name,
                    task);
    TRY(check_settings(saved, keys, self));
    if (!counts_fit(at, (uint64_t)self->plan.keys.steps))
        return FAIL(E2C_ERROR_FORMAT, "its counts do not fit this run");
    saved->chosen = at->phase >= PHASE_TEST;
    at->warm = warm;
    /* A larger budget may have more instances. */
    at->episodes_under_way = under_way && can_hold_episodes(self) && !saved->extended;
    saved->lost = !saved->extended && (lost || (under_way && !at->episodes_under_way));
    if (saved->extended)
        at->phase = PHASE_ROLLOUT;
    return E2C_OK;
}

static e2c_status read_mode(e2c_action_mode *mode, const archive *file) {
    const char *text = archive_text(file, "policy");
    if (!text)
        return FAIL(E2C_ERROR_FORMAT, "the file holds no policy");
    json_t *description;
    TRY(archive_parse(&description, text, strlen(text), "the policy's description"));
    text = json_string_value(json_object_get(description, "actions"));
    *mode = text && strcmp(text, "greedy") == 0 ? E2C_ACTIONS_GREEDY : E2C_ACTIONS_SAMPLED;
    json_decref(description);
    return E2C_OK;
}

static e2c_status read_description(saved_run *saved, archive *file, e2c_trainer *self) {
    const char *text = archive_text(file, "run");
    if (!text)
        return FAIL(E2C_ERROR_FORMAT, "this is a policy, not a checkpoint: warm-start from it");
    json_t *run;
    TRY(archive_parse(&run, text, strlen(text), "the description of the run"));
    e2c_status status = migrate_checkpoint(file, run, self);
    if (status == E2C_OK)
        status = read_position(saved, run, self);
    json_decref(run);
    return status == E2C_OK ? read_mode(&saved->mode, file) : status;
}

static void take_up_selection(e2c_trainer *self, const saved_run *saved) {
    self->policy->mode = saved->mode;
    if (saved->extended) {
        selection_reopen(&self->selection, saved->chosen ? self->policy : NULL);
        self->policy->cutoff = 0;
        evidence_set_own(&self->seen, NULL);
    } else if (self->at.phase == PHASE_ROLLOUT) {
        selection_reopen(&self->selection, NULL);
    } else if (self->at.phase == PHASE_VALIDATION && !selection_under_way(&self->selection)) {
        trainer_start_selection(self);
    }
}

/* Verifies the whole file before it changes anything. The environment comes first, because its
 * `load` callback may still fail. After that, only a lack of memory can. */
static e2c_status read_run(archive *file, e2c_trainer *self) {
    saved_run saved = {0};
    TRY(read_description(&saved, file, self));
    position at = saved.at;
    archive_check_values(file, ranges);
    policy_serialise(file, self->policy, "");
    TRY(serialise_run(file, self, &at));
    archive_set_mode(file, ARCHIVE_READ);
    TRY(serialise_run(file, self, &at));
    policy_serialise(file, self->policy, "");
    self->trial_begun = holds_test(file, self, &at);
    verdict_restore(self->test.verdict, &self->seen);
    self->at = at;
    take_up_selection(self, &saved);
    e2c_status status = trainer_record(self);
    if (status != E2C_OK) {
        self->at = (position){0}; /* So that the host can try again. */
        return status;
    }
    self->resumed = true;
    self->env->driver = self;
    report_resumed(self);
    if (saved.lost)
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
