/* Training, from the first step to the verdict.
 *
 * A run trains for `steps`, rounded up to whole iterations, and tests one policy on fresh seeds.
 * Under limits, that is the late policy that did best on validation episodes; otherwise the last.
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
 * complete; the next call goes on from fresh episodes. It serves any requests that
 * e2c_trainer_advance has left, so the host must not have served them. */
E2C_API e2c_status e2c_trainer_run(e2c_trainer *trainer);

/* The same run, for a host that owns its loop. Each call takes in what the host wrote in the
 * frames and leaves new requests there. While `*running` is 1, serve them all and call again.
 * Training, validation and the test look alike to the host. 0 means done if there is a verdict,
 * and paused if e2c_trainer_verdict is null. See also e2c_env_report_failure. */
E2C_API e2c_status e2c_trainer_advance(int *running, e2c_trainer *trainer);

typedef enum e2c_progress {
    E2C_CONTINUE = 0,
    E2C_PAUSE = 1, /* Return to the caller with no verdict; a later call continues bit for bit. */
    E2C_FINISH = 2 /* End training here, and go on to the test. */
} e2c_progress;

/* Calls `progress` after each iteration, on the calling thread. It may read metrics, save and
 * change limits. Null removes it. */
E2C_API e2c_status e2c_trainer_on_progress(
    e2c_trainer *trainer, e2c_progress (*progress)(e2c_trainer *trainer, void *user), void *user);

/* The last iteration's measurements. `return`, `episode_length` and `cost/NAME` are means over the
 * episodes that ended in it, so they are NaN if none did, as is common with long episodes. */
E2C_API const e2c_metrics *e2c_trainer_metrics(const e2c_trainer *trainer);

/* The tested policy once there is a verdict; until then the latest, which training changes. */
E2C_API const e2c_policy *e2c_trainer_policy(const e2c_trainer *trainer);

/* Null until the run is complete. */
E2C_API const e2c_verdict *e2c_trainer_verdict(const e2c_trainer *trainer);

/* The limits that the run trains and tests against; null past the last. */
E2C_API const e2c_limit *e2c_trainer_limit(const e2c_trainer *trainer, uint32_t index);

/* Changes a limit between iterations: before the first, in the progress callback or in a pause.
 * Policies validated under the old value are forgotten. All ranks must make the same change.
 * NAME sets all the limits of `limit.NAME.each`, and NAME[agent] one; e2c_policy_recall then gives
 * them all the tightest value. An automatic test grows to suit the new value only as far as 20,000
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
 * the error; those under "Machine and files", such as `threads`, are free. */
E2C_API e2c_status e2c_trainer_resume(e2c_trainer *trainer, const char *path);

/* Before the first step: takes the actors' weights and normalisers from a policy with the same
 * networks, observations and actions. Its groups may have other numbers of agents. */
E2C_API e2c_status e2c_trainer_warm_start(e2c_trainer *trainer, const e2c_policy *policy);

#endif
