/* Training, from the first step to the verdict.
 *
 * A run trains for `steps`, rounded up to whole iterations, and tests one policy on fresh seeds.
 * That is the one, of snapshots from the whole run, that did best on validation episodes.
 * One seed gives the same bits with any number of threads. */
#ifndef E2C_TRAINER_H
#define E2C_TRAINER_H

#include "entropy.h"
#include "env.h"
#include "policy.h"
#include "verdict.h"

typedef struct e2c_trainer e2c_trainer;

/* Allocates all that the run needs. The environment must outlive the trainer. */
E2C_API e2c_status e2c_trainer_create(e2c_trainer **trainer, e2c_env *env,
                                      const e2c_config *config);
E2C_API void e2c_trainer_destroy(e2c_trainer *trainer);

/* Runs through the environment's callbacks, to the verdict or until the progress callback pauses.
 * A failure drops the unfinished iteration and keeps the weights, with any gradient steps that were
 * complete; the next call goes on from fresh episodes. In validation and the test, a seed that
 * fails a second time is no error: its episode counts as failed, and never as safe. A checkpoint
 * taken after the first failure remembers it. This serves any requests that e2c_trainer_advance has
 * left, so the host must not have served them. */
E2C_API e2c_status e2c_trainer_run(e2c_trainer *trainer);

/* The same run, for a host that owns its loop. Each call takes in what the host wrote in the
 * frames and leaves new requests there. While `*running` is 1, serve them all and call again.
 * Training, validation and the test look alike to the host. 0 means done if there is a verdict,
 * and paused if e2c_trainer_verdict is null. See also e2c_env_report_failure. */
E2C_API e2c_status e2c_trainer_advance(int *running, e2c_trainer *trainer);

/* Calls `progress` after each iteration, on the calling thread. It may read metrics, save and
 * change limits. Null removes it. */
E2C_API e2c_status e2c_trainer_on_progress(
    e2c_trainer *trainer, e2c_progress (*progress)(e2c_trainer *trainer, void *user), void *user);

/* Calls `progress` on the calling thread, as each turn of validation and the test begin, and then
 * about every 1,000 steps. It may save and pause. Once it is not `validating`, e2c_trainer_policy
 * is the policy under test. Null removes it. Since 1.1. */
E2C_API e2c_status e2c_trainer_on_test_progress(
    e2c_trainer *trainer, e2c_progress (*progress)(const e2c_test_progress *test, void *user),
    void *user);

/* Forgets the verdict, or as much of a test or of validation as has been played, as when the
 * simulator has changed. A policy that has been chosen stays, and the next run tests it afresh.
 * Since 1.1. */
E2C_API e2c_status e2c_trainer_retest(e2c_trainer *trainer);

/* The last iteration's measurements. `return`, `episode_length` and `cost/NAME` are means over the
 * episodes that ended in it, so they are NaN if none did, as is common with long episodes. */
E2C_API const e2c_metrics *e2c_trainer_metrics(const e2c_trainer *trainer);

/* The chosen policy once the test has begun; until then the latest, which training changes. */
E2C_API const e2c_policy *e2c_trainer_policy(const e2c_trainer *trainer);

/* Null until the run is complete. */
E2C_API const e2c_verdict *e2c_trainer_verdict(const e2c_trainer *trainer);

/* Sentences on why the run went wrong, and what to try; null past the last. A run that is not
 * complete, or that shows no known symptom, has none. Since 1.1. */
E2C_API const char *e2c_trainer_diagnosis(const e2c_trainer *trainer, uint32_t index);

/* What the run makes of a key that is `auto`, such as "64", or "0.9 to 1" for one that moves over
 * the run. Null for any other key, and for `margin`: see the metric `aim/NAME`. Values that follow
 * the episodes or the validation are final once there is a verdict. Since 1.1. */
E2C_API const char *e2c_trainer_setting(const e2c_trainer *trainer, const char *key);

/* The limits that the run trains and tests against; null past the last. */
E2C_API const e2c_limit *e2c_trainer_limit(const e2c_trainer *trainer, uint32_t index);

/* Changes a limit between iterations: before the first, in the progress callback or in a pause.
 * Validation judges every snapshot by the latest value. All ranks must make the same change.
 * NAME sets all the limits of `limit.NAME.each`, and NAME[agent] one; e2c_policy_recall then gives
 * them all the tightest value. An automatic test grows to suit the new value only as far as 100,000
 * episodes: for more, set `episodes`. */
E2C_API e2c_status e2c_trainer_set_limit(e2c_trainer *trainer, const char *name, double value);

/* The entropy reward, to give it a callback; null if the method has none. */
E2C_API e2c_entropy *e2c_trainer_entropy(e2c_trainer *trainer);

typedef enum e2c_log_format {
    E2C_LOG_CSV = 0,        /* `path` is a file. */
    E2C_LOG_TENSORBOARD = 1 /* `path` is a directory. */
} e2c_log_format;

/* Writes the metrics there every `log.every` iterations. After e2c_trainer_resume, it continues
 * the run's log from the checkpoint on; a new run refuses a log that holds rows. */
E2C_API e2c_status e2c_trainer_add_log(e2c_trainer *trainer, e2c_log_format format,
                                       const char *path);

/* Writes a checkpoint, atomically and durably. One taken between iterations resumes bit for bit
 * if the environment can save its state; any other resumes from fresh episodes, with a notice.
 * Among several ranks, rank 0 alone writes checkpoints and logs, and episodes resume afresh. */
E2C_API e2c_status e2c_trainer_save(e2c_trainer *trainer, const char *path);

/* Before the first step: continues from a checkpoint. Settings that conflict with it are named in
 * the error; those under "Machine and files", such as `threads`, are free. A larger `steps`
 * extends the run, even a complete one, whose policy is then replaced only by a better. */
E2C_API e2c_status e2c_trainer_resume(e2c_trainer *trainer, const char *path);

/* Before the first step: takes the actors' weights and normalisers from a policy with the same
 * networks, observations and actions. Its groups may have other numbers of agents.
 * It refuses a policy with a limit that the run's config neither sets nor drops with `none`: see
 * e2c_policy_recall_keys. */
E2C_API e2c_status e2c_trainer_warm_start(e2c_trainer *trainer, const e2c_policy *policy);

/* What a team observed and what it then did. Each array holds `steps` rows, and a row is laid out
 * like the frame's array of that name. An array that the team has no use for may be null.
 * Since 1.1. */
typedef struct e2c_recording {
    uint64_t struct_size;
    uint64_t steps;
    const float *observations;
    const int32_t *choices;
    const float *controls;
    const uint8_t *starts; /* [steps] 1 where an episode begins. Default: there is one episode. */
    const uint8_t *active; /* This and the next two default to their values before a reset. */
    const uint8_t *waiting;
    const uint8_t *masks;
    const float *entities;
    const uint32_t *entity_counts;
} e2c_recording;

/* Before the first step: fits the actors to the recording, which takes about as long as training on
 * twenty times its steps, and runs no callback. The run then starts from that clone, as after a
 * warm start. An illegal action or a value that is not finite is an error that names its step, and
 * leaves the actors as they were. Each rank gives a recording of its own. Since 1.1. */
E2C_API e2c_status e2c_trainer_imitate(e2c_trainer *trainer, const e2c_recording *recording);

#endif
