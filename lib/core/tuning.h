/* Every constant that shapes learning and is not the default of a key, by the rule that it belongs
 * to. docs/algorithm.md has the formulas. Judge a change on `make suite`, never on one task. */
#ifndef CORE_TUNING_H
#define CORE_TUNING_H

/* Sizes. A batch is this times the root of the budget, in team steps, within these bounds. */
#define BATCH_FACTOR 1.25
#define SMALLEST_BATCH 512
#define LARGEST_BATCH 8192
#define GAE_LAMBDA 0.85

/* The trust region: the least and the most that an iteration multiplies an actor's rate by. */
#define RATE_CUT 0.3
#define RATE_RISE 1.2

/* The fading bias. The first discounts reach over these shares of an episode, and at least
 * SHORTEST_REACH steps. An agent first answers for FIRST_TEAMMATES of its teammates' signals. */
#define REWARD_REACH 0.67
#define COST_REACH 0.2
#define SHORTEST_REACH 10
#define FIRST_TEAMMATES 0.1
#define UNBIASED_FROM 0.9 /* A share of the run. */
#define BIAS_POWER 4      /* The larger, the later the bias goes. */

/* The barrier. An alternative should keep this share of an even chance at first, falling with the
 * square of the run that is left. A control's mean is held to its bounds this much more firmly. */
#define LEAST_ODDS 0.2
#define BOUND_STIFFNESS 100

/* How far under its schedule a learned log deviation may be by the end of the run. */
#define DEVIATION_ROOM 6

/* Inputs: the share of the way that a normaliser moves toward its fit in a first iteration. */
#define NORMALISER_RATE 0.1

/* Signals: the weight of a rollout in moving means, and the most that it may differ from one, in
 * units of its size. Advantages are scaled to this mean size, about that of a standard normal. */
#define SCALE_RATE 0.1
#define OUTLIER_SIZES 10
#define ADVANTAGE_SIZE 0.7

/* Multipliers. Gains add to a λ under the knee and multiply one above it. They are stated for a run
 * of USUAL_UPDATES. Their relative error is at most LARGEST_ERROR, and noise slows its smoothing.
 */
#define MULTIPLIER_KNEE 0.15
#define USUAL_UPDATES 400
#define LARGEST_ERROR 1.5
#define NOISE_SMOOTHING 1
#define ESTIMATE_FADING 0.9 /* The weight that earlier episodes keep in each update. */

/* The margin, in standard errors of the test. Its bound takes about 2; the rest is for the test's
 * own luck and for a policy that misses its aim. It is at least LEAST_MARGIN of the limit, whose
 * size on a cost that has been negative is at least SIGNED_SHARE of the cost's range. */
#define MARGIN_ERRORS 5.5
#define LEAST_MARGIN 0.02
#define SIGNED_SHARE 0.025

/* Validation takes this share of `steps`. A failed test counts as losing the run's whole gain in
 * return so many times. An entrant stays in the race on the hope of so many standard errors. */
#define VALIDATION_SHARE 0.2
#define FAILURE_PRICE 4
#define HOPE_ERRORS 2
#define FORBIDDEN_CUTOFF 0.05 /* Under a limit of 0: see nn/distribution.h. */

#define LATER 1
#define NEED 1
#define CUT 1
#endif
