/* The trainer composes the four modules. trainer.c builds it, run.c takes it through its phases,
 * testing.c plays validation and the test, report.c names what it measures, and checkpoint.c stores
 * it. */
#ifndef TRAIN_TRAINER_H
#define TRAIN_TRAINER_H

#include "base/metrics.h"
#include "base/random.h"
#include "eval/trial.h"
#include "io/log.h"
#include "train/diagnosis.h"
#include "train/guidance.h"
#include "train/news.h"
#include "train/selection.h"
#include "train/trust.h"

#include <e2c/trainer.h>

enum { PHASE_ROLLOUT, PHASE_VALIDATION, PHASE_TEST, PHASE_DONE };
enum { MOST_LOGS = 8 };

/* Where a run stands. With the seed, these counts are all its random streams. */
typedef struct position {
    unsigned long long phase, iteration; /* The width of Jansson's integers. */
    unsigned long long restarts;         /* How often every instance has begun a fresh episode. */
    unsigned long long episodes;         /* Ended in training. */
    unsigned long long steps;            /* Of training. */
    bool warm;               /* Whether it began from a policy, whose normalisers are trained. */
    bool episodes_under_way; /* Whether the instances are where the last rollout left them. */
} position;

/* What the metrics keep from one iteration to the next. */
typedef struct running_totals {
    double seconds, environment_seconds, acting_seconds, update_seconds;
    double validation_steps, test_steps;
    double episode_length, validation_return;
    double first_return, least_return, most_return; /* Of an iteration; NaN until one has any. */
    double most_multiplier;
    double decision_interval; /* Of the last rollout. */
    news_history news;
} running_totals;

/* What keeps a run in its directory. The public calls that play go through it. */
typedef struct trainer_supervisor {
    e2c_status (*play)(bool *running, void *self); /* It calls trainer_play in turn. */
    e2c_progress (*progress)(const e2c_test_progress *test, void *self); /* Null in training. */
    void (*destroy)(void *self); /* Null unless the trainer owns it. */
    void *self;
} trainer_supervisor;

struct e2c_trainer {
    arena memory;
    e2c_env *env;
    json_t *keys;         /* The config, which a checkpoint must agree with. */
    e2c_config *config;   /* A copy, which tells the user's limits from the task's. */
    double *first_limits; /* [limits] Their values in the config. */
    evidence seen;
    plan plan;

    e2c_policy *policy;
    critic_set critics;
    e2c_constraints *constraints;
    e2c_entropy *entropy;

    episode_driver driver;
    actor_set actors;
    rollout_buffer rollout;
    advantage_buffer advantages;
    ppo_loss ppo;
    sharded_optimiser optimiser;
    trust_region trust;
    guidance guidance;
    trial test;
    selection_state selection;

    position at;
    schedule now;
    bool resumed;              /* From a checkpoint, so it may take over that run's logs. */
    bool trial_begun;          /* The test, or a turn of validation, has records to go on from. */
    bool playing;              /* The phase's episodes have started. */
    bool busy;                 /* Inside e2c_trainer_run or e2c_trainer_advance. */
    double phase_start, clock; /* When the phase began, and when `seconds` was last brought up. */

    running_totals totals;
    double *total_costs; /* [costs] */
    e2c_metrics metrics;
    diagnosis diagnosis;
    metric_log *logs[MOST_LOGS];
    uint32_t log_count;
    e2c_progress (*progress)(e2c_trainer *trainer, void *user);
    void *progress_user;
    test_watcher watcher;
    trainer_supervisor supervisor;
};

static inline bool trainer_budget_spent(const e2c_trainer *self) {
    return self->at.steps >= (uint64_t)self->plan.keys.steps;
}

static inline uint64_t seed_for(const e2c_trainer *self, uint64_t purpose) {
    return random_branch((uint64_t)self->plan.keys.seed, purpose);
}

/* The running totals, in a checkpoint. */
void trainer_serialise_totals(archive *file, running_totals *totals);

/* Plays to the verdict or a pause; with `running`, only until there are requests for the host. */
e2c_status trainer_play(bool *running, e2c_trainer *self);

/* Calls the host's progress callback and the supervisor's. `test` is null after an iteration. */
e2c_progress trainer_ask(e2c_trainer *self, const e2c_test_progress *test);

/* Adds the time since the last call to that of training, of which the test is no part. */
void trainer_count_time(e2c_trainer *self);

/* Ends training, and enters its policies for validation. */
void trainer_start_selection(e2c_trainer *self);

/* One call's worth of validation or the test: as trial_play, and then on to the next turn or phase.
 */
e2c_status trainer_play_trial(bool *running, bool *paused, e2c_trainer *self);

/* Names the metrics. */
e2c_status report_init(e2c_trainer *self);

/* Brings the metrics up to date with the iteration that has just been learned from. */
void report_iteration(e2c_trainer *self);

/* Brings up to date those that validation changes. */
void report_totals(e2c_trainer *self);

/* After a resume: brings up to date what a checkpoint holds. The rest stays unknown. */
void report_resumed(e2c_trainer *self);

/* How the latest policy acts, until validation has chosen. */
e2c_action_mode trainer_action_mode(const e2c_trainer *self);

/* Notes in the policy where it comes from, with the verdict if there is one. */
e2c_status trainer_record(e2c_trainer *self);

/* The part of that which changes with each iteration: what training has seen. */
e2c_status trainer_record_evidence(e2c_trainer *self);

/* Fails unless the trainer has not yet taken a step. */
e2c_status trainer_require_unused(const e2c_trainer *self, const char *call);

#endif
