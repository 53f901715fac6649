/* The observation-entropy reward: an agent earns more for what it has seldom seen in this episode.
 * Usable with any learner. Arrays are by agent, as in e2c_frame.
 *
 * With keys, bins or a quantiser, the reward is 1 / visits. An agent's counts start afresh if it
 * meets more than 1,792 different keys in one episode, and stop at 65,535.
 * Otherwise it is log(1 + distance to the k-th nearest earlier observation), among at most 64 that
 * are spread evenly over the episode. Each feature is in units of its deviation, which is measured
 * over its first few hundred changes and then kept.
 *
 * Calls on different instances may overlap. */
#ifndef E2C_ENTROPY_H
#define E2C_ENTROPY_H

#include "config.h"
#include "team.h"

typedef struct e2c_entropy e2c_entropy;

/* Reads the `entropy` keys. `instances` is the number of episodes that run side by side. */
E2C_API e2c_status e2c_entropy_create(e2c_entropy **entropy, const e2c_team *team,
                                      uint32_t instances, const e2c_config *config);
E2C_API void e2c_entropy_destroy(e2c_entropy *entropy);

/* Starts an episode: clears the instance's history and counts its first observations.
 * `keys` may be null, for the whole episode; a null `active` means everyone. */
E2C_API e2c_status e2c_entropy_begin(e2c_entropy *entropy, uint32_t instance,
                                     const float *observations, const uint64_t *keys,
                                     const uint8_t *active);

/* Gives each agent's reward, [agents], for the observations after a step; 0 if it is inactive.
 * A saliency above 0 multiplies it; null means none. */
E2C_API e2c_status e2c_entropy_step(float *rewards, e2c_entropy *entropy, uint32_t instance,
                                    const float *observations, const uint64_t *keys,
                                    const uint8_t *active, const float *saliency);

/* Maps an observation to a key, in place of the environment's keys or the bins. */
typedef uint64_t (*e2c_quantiser)(uint32_t agent, const float *observation, void *user);

/* Gives an observation's reward, before saliency, in place of the library's estimators.
 * `step` is 0 for the first observation of an episode, whose reward is not used. Any later value
 * that is not finite fails the step with E2C_ERROR_CALLBACK. */
typedef float (*e2c_estimator)(uint32_t instance, uint32_t agent, uint64_t step,
                               const float *observation, void *user);

/* Null removes the callback. A trainer calls it from several threads, for different instances.
 * Set it before the first step, and before e2c_trainer_resume. */
E2C_API e2c_status e2c_entropy_set_quantiser(e2c_entropy *entropy, e2c_quantiser quantiser,
                                             void *user);
E2C_API e2c_status e2c_entropy_set_estimator(e2c_entropy *entropy, e2c_estimator estimator,
                                             void *user);

#endif
