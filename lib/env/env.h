/* The environment as a learner drives it: request, serve, accept.
 * Calls on different instances may overlap. */
#ifndef ENV_ENV_H
#define ENV_ENV_H

#include "core/archive.h"
#include "core/team.h"
#include "math/kernels.h"

#include <e2c/env.h>

struct e2c_env {
    arena memory;
    e2c_env_spec spec;
    team team;
    const kernels *math;
    uint32_t instance_count; /* On this rank. */
    uint32_t reward_count;   /* For each instance. */
    uint64_t longest_episode;
    e2c_frame *frames;
    int32_t *choices;   /* The frames' actions, writable: [instances][team.size.choices]. */
    float *controls;    /* [instances][team.size.controls] */
    const void *driver; /* The last trainer or evaluator to leave requests; null after any other
                           use. It tells a learner whether its episodes are still under way. */
};

/* Each sets the request and gives the frame the values promised before that callback. */
void env_request_reset(e2c_env *env, uint32_t instance, uint64_t seed);
void env_request_step(e2c_env *env, uint32_t instance);

/* Fails unless the spec has the callbacks that env_serve needs. */
e2c_status env_require_callbacks(const e2c_env *env);

/* Runs the callbacks for the requests of a range of instances, in the floating-point mode in
 * force. With `step_batch` the range is all instances. An error names the instance and step. */
e2c_status env_serve(e2c_env *env, uint32_t first, uint32_t count);

/* Takes in a served request and clears it: checks all that was written, counts the step, and
 * truncates at `max_steps`. Afterwards flags are 0 or 1, `truncated` is 0 if `terminated` is set,
 * and an inactive agent's observation is zero. An error names instance, agent, index and step. */
e2c_status env_accept(e2c_env *env, uint32_t instance);

static inline bool env_episode_over(const e2c_frame *frame) {
    return *frame->terminated || *frame->truncated;
}

/* Whether env_exchange can hold the simulator's state. */
bool env_can_save(const e2c_env *env);

/* Exchanges every instance and its frame, under "env.". A failure is the archive's or that of a
 * `save` or `load` callback. */
e2c_status env_exchange(archive *file, e2c_env *env);

#endif
