/* Tests a policy against limits, and replays its episodes. */
#ifndef E2C_EVAL_H
#define E2C_EVAL_H

#include "env.h"
#include "policy.h"
#include "verdict.h"

typedef struct e2c_evaluator e2c_evaluator;

/* Reads `episodes`, `seed`, `actions`, `threads` and the limits. The episodes depend on the seed
 * alone, not on the number of instances. The policy and the environment must outlive the
 * evaluator; if their shapes differ, the error names both. */
E2C_API e2c_status e2c_evaluator_create(e2c_evaluator **evaluator, const e2c_policy *policy,
                                        e2c_env *env, const e2c_config *config);
E2C_API void e2c_evaluator_destroy(e2c_evaluator *evaluator);

/* Runs the whole test through the environment's callbacks. After a failure it starts over; once
 * there is a verdict it does nothing, so a policy that has changed needs a new evaluator. */
E2C_API e2c_status e2c_evaluator_run(e2c_evaluator *evaluator);

/* The same for a host that owns its loop: see e2c_trainer_advance. */
E2C_API e2c_status e2c_evaluator_advance(int *running, e2c_evaluator *evaluator);

/* Null until the test is complete. */
E2C_API const e2c_verdict *e2c_evaluator_verdict(const e2c_evaluator *evaluator);

/* Plays the episode of `seed` on instance 0, as a test played it, and calls `watch` after the
 * reset and after each step. `watch` may call e2c_env_render. */
E2C_API e2c_status e2c_replay(const e2c_policy *policy, e2c_env *env, uint64_t seed,
                              e2c_action_mode mode,
                              e2c_status (*watch)(const e2c_frame *frame, void *user), void *user);

#endif
