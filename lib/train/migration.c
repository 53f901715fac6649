#include "train/migration.h"

#include "base/error.h"
#include "config/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NAMES(...) (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))

/* Each struct's fields in their order; null for one that has gone. */
static void name_fields(archive *file, uint32_t cost_count) {
    char costs[E2C_MAX_COSTS][16];
    const char *account[3 + E2C_MAX_COSTS] = {"return", NULL, NULL};
    for (uint32_t c = 0; c < cost_count; c++) {
        snprintf(costs[c], sizeof costs[c], "cost.%u", c);
        account[3 + c] = costs[c];
    }
    archive_split(file, TENSOR_F64, "rollout.episodes", "rollout.episodes", account,
                  3 + cost_count);
    archive_split(file, TENSOR_F64, "run.totals", "run",
                  NAMES("seconds", "environment_seconds", "acting_seconds", "update_seconds",
                        "episode_length", "validation_return", NULL));
    archive_split(file, TENSOR_F32, "critics.scales", "critics.scales", NAMES("mean", "deviation"));
    archive_split(file, TENSOR_F64, "constraints.controllers", "constraints",
                  NAMES("cost.mean", "cost.score", "cost.exposure", "cost.squares", "cost.freedom",
                        "cost.negatives", "aim", "range", "first_cost", "progress", "weight.value",
                        "weight.integral", "weight.smoothed_error"));
    archive_split(file, TENSOR_F64, "constraints.ledgers", "constraints.ledgers",
                  NAMES("episode.cost", "episode.score", "episode.steps", "ended.episodes",
                        "ended.score", "ended.exposure", "ended.score_squared",
                        "ended.score_by_exposure", "ended.exposure_squared", "ended.negatives"));
    archive_split(file, TENSOR_U64, "entropy.episodes", "entropy.episodes",
                  NAMES("step", "begun", "keyed", NULL, NULL, NULL, NULL, NULL));
}

/* The scales of advantages start again from the next rollout. */
static void add_new_state(archive *file, e2c_trainer *self) {
    archive_set_mode(file, ARCHIVE_WRITE);
    advantages_serialise(file, &self->advantages);
    inputs_serialise(file, &self->rollout.inputs);
    selection_serialise(file, &self->selection);
    constraints_serialise_additions(file, self->constraints);
    constraints_serialise_episode_additions(file, self->constraints);
    evidence_serialise(file, &self->seen);
    trial_serialise(file, &self->test);
    archive_tensor(file, TENSOR_F64, self->optimiser.rate_gains, self->rollout.data.learner_count,
                   0, "adam.rate_gains");
    failures_serialise(file, &self->rollout.outcomes.failures);
    optimiser_serialise_bases(file, &self->optimiser);
    trainer_serialise_totals(file, &self->totals);
}

/* A host that left a key at its default then, and does now, has changed nothing. */
static bool renew_defaults(json_t *saved, const json_t *current) {
    static const char *const former[][2] = {
        {"validations", "6"},      {"actor.learn_deviation", "false"}, {"reward.teammates", "1"},
        {"cost.teammates", "0.2"}, {"multiplier.rate", "0.02"},        {"multiplier.max", "100"},
        {"multiplier.ease", "0.7"}};
    /* These had no value then or have no effect now, and `preset` bears on them. */
    static const char *const taken_over[] = {"actor.barrier", "actor.hold", "optimiser", "replay"};
    for (size_t i = 0; i < COUNT_OF(taken_over); i++)
        if (json_object_set(saved, taken_over[i], json_object_get(current, taken_over[i])) != 0)
            return !json_is_object(saved);
    for (size_t i = 0; i < COUNT_OF(former); i++) {
        const char *key = former[i][0], *initial;
        const char *was = json_string_value(json_object_get(saved, key));
        json_t *now = json_object_get(current, key);
        if (was && strcmp(was, former[i][1]) == 0 &&
            e2c_config_get(&initial, NULL, key) == E2C_OK &&
            strcmp(json_string_value(now), initial) == 0 && json_object_set(saved, key, now) != 0)
            return false;
    }
    return true;
}

static double read_count(archive *file, const char *name) {
    double count = 0;
    archive_tensor(file, TENSOR_F64, &count, 1, 0, "%s", name);
    return count >= 0 && count < 1e18 ? count : 0;
}

e2c_status migrate_checkpoint(archive *file, json_t *run, e2c_trainer *self) {
    if (archive_format(file) > 1)
        return E2C_OK;
    uint8_t has_best = 0;
    archive_set_mode(file, ARCHIVE_READ);
    archive_tensor(file, TENSOR_U8, &has_best, 1, 0, "best.present");
    /* Format 1 has no count of steps, but its critics' normaliser counted each one. Actors whose
     * normalisers have seen any go on as after a warm start. */
    json_int_t steps = (json_int_t)read_count(file, "critics.context_count");
    bool warm = read_count(file, "groups.0.observation_count") > 0;
    json_int_t phase = json_integer_value(json_object_get(run, "phase"));
    if (phase == PHASE_VALIDATION && steps < self->plan.keys.steps)
        phase = PHASE_ROLLOUT;
    if (has_best)
        archive_rename(file, "best.", phase == PHASE_TEST ? "" : "snapshots.0.");
    name_fields(file, self->env->team.cost_count);
    add_new_state(file, self);
    TRY(migrate_heads(file, self));
    archive_set_mode(file, ARCHIVE_VERIFY);
    TRY(archive_status(file));
    json_t *added = json_pack("{s:I, s:I, s:b}", "steps", steps, "phase", phase, "warm", warm);
    bool updated = json_object_update(run, added) == 0;
    json_decref(added);
    if (!updated || !renew_defaults(json_object_get(run, "settings"), self->keys))
        return FAIL(E2C_ERROR_MEMORY, "out of memory, reading the description of the run");
    return E2C_OK;
}
