/* Teams, policies that look trained, and scripts of observations to play to them. */
#ifndef POLICY_SAMPLES_H
#define POLICY_SAMPLES_H

#include "policy/policy.h"
#include "support/test.h"

/* Two scouts with two choices, a carrier with three controls, and three pilots with both. */
extern const e2c_team unlike_team;

/* One group of `agents` with `inputs` observations, one choice of 4 and two controls. It lasts
 * until the next call. */
const e2c_team *plain_team(uint32_t agents, uint32_t inputs);

/* `keys` is as for config_of. */
e2c_policy *untrained_policy(const e2c_team *description, const char *keys);

/* With every weight moved at random, and normalisers fitted to the observations of `cue`s. */
e2c_policy *scrambled_policy(const e2c_team *description, const char *keys);

enum { MOST_INPUTS = 40, MOST_LOGITS = 40, MOST_ACTIONS = 4, MOST_AGENTS = 12 };

enum { CUE_ACT, CUE_WAIT, CUE_STOP };

/* One call to one agent. Observations mix values near 1,000, near 1e-6 and near 1. */
typedef struct cue {
    uint64_t seed; /* If not 0, reset the agent first. */
    uint32_t agent, group, masked, call;
    float observation[MOST_INPUTS];
    uint8_t mask[MOST_LOGITS];
} cue;

typedef struct action {
    int32_t choices[MOST_ACTIONS];
    float controls[MOST_ACTIONS];
} action;

enum { SCRIPT_LENGTH = 1000 };

/* Cue `index` of the script for the policy's team. */
cue cue_at(const e2c_policy *policy, uint32_t index);

/* Plays the script into `actions`, [SCRIPT_LENGTH]. Asserts nothing, so any thread may call it. */
e2c_status play(action *actions, const e2c_policy *policy, e2c_action_mode mode);

/* Whether two policies for one team play the script alike, bit for bit. */
bool act_alike(const e2c_policy *first, const e2c_policy *second);

#endif
