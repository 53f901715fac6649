/* libe2c: safe cooperative multi-agent reinforcement learning. Includes the whole C API. */
#ifndef E2C_H
#define E2C_H

#include "base.h"
#include "check.h"
#include "config.h"
#include "constraint.h"
#include "entropy.h"
#include "env.h"
#include "eval.h"
#include "hooks.h"
#include "metrics.h"
#include "policy.h"
#include "random.h"
#include "render.h"
#include "run.h"
#include "task.h"
#include "team.h"
#include "trainer.h"
#include "verdict.h"

#endif
