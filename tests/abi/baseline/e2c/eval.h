/* Tests a policy against limits, and replays its episodes. */
#ifndef E2C_EVAL_H
#define E2C_EVAL_H

#include "env.h"
#include "policy.h"
#include "verdict.h"

typedef struct e2c_evaluator e2c_evaluator;

/* Reads `episodes`, `seed`, `actions`, `threads` and the limits. The policy's own limits apply too,
 * by the names of their costs, unless the config gives them another value or `none`; one whose
 * cost is missing is an error. The verdict depends on the seed, not on the number of instances.
 * Where weights are shared, the team may be of any size. The policy and the environment must
 * outlive the evaluator; if their shapes differ, the error names both.
 *
 * With `actions=teacher` it tests the environment's own controller, on the same seeds. The policy
 * then gives only its limits and what its training saw, and may be null. */
E2C_API e2c_status e2c_evaluator_create(e2c_evaluator **evaluator, const e2c_policy *policy,
                                        e2c_env *env, const e2c_config *config);
E2C_API void e2c_evaluator_destroy(e2c_evaluator *evaluator);

/* Runs the test through the environment's callbacks, to the verdict or until the progress callback
 * pauses. After a pause or a failure, the next call goes on. An episode that fails a second time is
 * no error: it counts as failed, and never as safe. Once there is a verdict it does nothing. A
 * policy that has changed needs a new evaluator. */
E2C_API e2c_status e2c_evaluator_run(e2c_evaluator *evaluator);

/* The same for a host that owns its loop: see e2c_trainer_advance. */
E2C_API e2c_status e2c_evaluator_advance(int *running, e2c_evaluator *evaluator);

/* Calls `progress` on the calling thread before the first episode, and then about every 1,000
 * steps. It may save. Any one rank can pause for all. Null removes it. Since 1.1. */
E2C_API e2c_status e2c_evaluator_on_progress(e2c_evaluator *evaluator,
                                             e2c_progress (*progress)(const e2c_test_progress *test,
                                                                      void *user),
                                             void *user);

/* Writes the test so far, atomically. Among several ranks, rank 0 alone writes. Since 1.1. */
E2C_API e2c_status e2c_evaluator_save(e2c_evaluator *evaluator, const char *path);

/* Before the first step: continues a saved test, to the verdict that it would have had. It refuses
 * the test of another policy or task, and names the settings that conflict. Since 1.1. */
E2C_API e2c_status e2c_evaluator_resume(e2c_evaluator *evaluator, const char *path);

/* Null until the test is complete. */
E2C_API const e2c_verdict *e2c_evaluator_verdict(const e2c_evaluator *evaluator);

/* Plays the episode of `seed` on instance 0, as a test played it, and calls `watch` after the
 * reset and after each step. `watch` may call e2c_env_render. E2C_ACTIONS_TEACHER needs no policy.
 */
E2C_API e2c_status e2c_replay(const e2c_policy *policy, e2c_env *env, uint64_t seed,
                              e2c_action_mode mode,
                              e2c_status (*watch)(const e2c_frame *frame, void *user), void *user);

#endif
