/* The constants of the learner's rules, apart from the defaults of keys. docs/algorithm.md has the
 * formulas. Judge a change on the whole suite, with `make suite TUNING='NAME=VALUE'`. */
#ifndef BASE_TUNING_H
#define BASE_TUNING_H

/* A batch is this times the root of the budget, in team steps, within these bounds. */
#define BATCH_FACTOR 1.25
#define SMALLEST_BATCH 512
#define LARGEST_BATCH 8192

/* GAE's trace, 1 / (1 - λ), covers so many of an agent's decisions. A reward's also covers the
 * steps between two that bring news, up to a share of an episode. */
#define SHORTEST_TRACE 10
#define LONGEST_TRACE 0.05

/* The share of its second moment that Adam keeps in each step. SOAP's must follow its bases. It
 * turns them every so many steps, and then keeps a share of the statistics that they come from. */
#define ADAM_BETA2 0.999
#define SOAP_BETA2 0.99
#define TURN_PERIOD 32
#define STATISTICS_KEPT 0.7
#define STATISTICS_PERIOD 2 /* Steps between two gradients that join them. */

/* The trust region: the least and the most that an iteration multiplies an actor's rate by. */
#define RATE_CUT 0.3
#define RATE_RISE 1.2

/* bf16 in an actor's forward pass moves a mean by about this much, and a logit by so many times
 * more. The KL divergence of that may be this share of the trust region's radius, or of clip² / 2.
 */
#define BF16_MEAN_ERROR (1.0 / 256)
#define BF16_LOGIT_FACTOR 4
#define BF16_KL_SHARE 0.05

/* The fading bias. The first discounts reach over these shares of an episode, and at least so many
 * decisions. An agent first answers for a part of its teammates' signals. */
#define REWARD_REACH 0.67
#define COST_REACH 0.2
#define SHORTEST_REACH 10
#define FIRST_TEAMMATES 0.1
#define BLAME_ERRORS 2    /* Standard errors of a cost that count against a larger share of it. */
#define UNBIASED_FROM 0.7 /* A share of the run. */

/* The barrier. An alternative should keep this share of an even chance at first. A control's mean
 * is held to its bounds this much more firmly. */
#define LEAST_ODDS 0.2
#define BOUND_STIFFNESS 20

/* A learned deviation. Its ceiling falls with this power of the run's progress. Its entropy bonus
 * counts so many times more while multipliers are small, and again once one has reached a size at
 * which it is stuck. */
#define CEILING_POWER 3
#define NOISE_BONUS 2
#define STUCK_BONUS 10
#define STUCK_MULTIPLIER 50

/* While a limit is broken, its logarithm may be only so far under the ceiling's: for the whole run,
 * and for each unit of the largest λ. */
#define NARROWING_BY_PROGRESS 3
#define NARROWING_BY_MULTIPLIER 0.2
#define LEAST_DEVIATION 1e-5 /* Well above the rounding of a mean. */

/* Robust inputs. This share of an input's distinct values, less a few, lies within INPUT_REACH
 * units of their median, as it would for a standard normal. */
#define INPUT_QUANTILE 0.875
#define INPUT_SENTINELS 2
#define INPUT_REACH 1.5
#define COMMON_SHARE 0.01   /* Of an input's readings, for a value to be common. */
#define DISCRETE_SHARE 0.95 /* Of them, that common values make up in a discrete input. */
#define FAR_OFF 10          /* The ratio at which one scale is not to be trusted beside another. */
#define NORMALISER_RATE 0.1 /* The share of the way to its fit that a normaliser first moves. */

/* Robust signals. */
#define CENTRING 1         /* The share of a signal's mean that critics are spared. */
#define SCALE_RATE 0.1     /* The weight of a rollout in moving means. */
#define OUTLIER_SIZES 10   /* The most that a rollout may differ from one, in units of its size. */
#define IGNORED_OUTLIERS 2 /* Rollouts in a row that differ more, before the scale follows. */
#define ADVANTAGE_SIZE 0.7 /* The mean |advantage| after scaling. */
#define BEND_FACTOR 1.5    /* Of the cubic term in a cost's value whose targets have heavy tails. */

/* The relative multiplier. Gains add to a λ under the knee and multiply one above it. They are
 * stated for a run of USUAL_UPDATES, and one update counts for from LEAST_PACE to MOST_PACE of
 * those. */
#define MULTIPLIER_KNEE 0.15
#define STRAIN 2 /* Past this λ its integral rises only linearly, and the aim waits. */
#define USUAL_UPDATES 400
#define LEAST_PACE 0.25
#define MOST_PACE 5
#define EARLY_SHARE 0.05      /* Of the run, at which an update counts about twice. */
#define EARLY_PACE 10         /* How many times more the first counts. */
#define LEAST_ERROR_SCALE 0.1 /* A share of the aim, or of the cost's range if that is less. */
#define LARGEST_ERROR 1.5
#define ESTIMATE_FADING 0.9 /* The weight that earlier episodes keep in each update. */

/* A cost is steered as rare if the aim allows fewer accidents than this among the recent episodes.
 */
#define LASTING_FAILURES 3

/* The aim. Its margin is in standard errors of the test, whose bound takes about 2; the rest is for
 * the luck of validation and test, and for a policy that misses its aim. */
#define MARGIN_ERRORS 7
#define LEAST_MARGIN 0.03 /* A share of the limit's size. */
#define SIGNED_SHARE                                                                               \
    0.025 /* The least size on a cost that has been negative: a share of its range. */
#define EASE_POWER 3

/* The weight of the signal that guides toward a chance limit which most episodes break. */
#define GUIDE_WEIGHT 1

/* A reward is dense if this share of the steps bring news. The entropy reward then keeps a share of
 * its weight, and is not computed if that leaves it fainter than this. */
#define DENSE_SHARE 0.2
#define LEAST_NEED 0.1
#define FAINTEST_WEIGHT 0.01

/* It counts so many times while the task's reward brings no news, and no more than usual once a
 * fading sum of the news is enough. That needs a drought of so many iterations first; a shorter one
 * counts by a power of its share. A reward with a small part that the actions do not predict counts
 * by a power of that part. */
#define LONG_DROUGHT 20
#define DROUGHT_POWER 4
#define GREATEST_NEED 20
#define ENOUGH_NEWS 30
#define NEWS_KEPT 0.98
#define UNEXPLAINED_POWER 3

/* Actors may start again at this iteration and at each double of it, up to a share of the run. A
 * search for the reward is futile if under this share of episodes bring news. */
#define FIRST_RESTART 64
#define LAST_RESTART 0.5
#define FUTILE_SHARE 0.05

/* The multipliers wait until that sum is so large, for at most this share of `multiplier.ease`. */
#define AWAITED_NEWS 300
#define LONGEST_WAIT 0.5

/* While only a share of episodes bring news, λ's ceiling rises with this power of that share, or
 * toward an ample sum of news. From the end of the longest wait it also rises with a power of the
 * time, and then it is gone. */
#define SUCCESS_POWER 4
#define AMPLE_NEWS 2000
#define PATIENCE_POWER 3
#define PATIENCE_END 0.8

/* A cost is rare if its deviation is so many times its mean or its aim. An episode went wrong if it
 * was so many deviations over the mean. It is forgotten once so many replays in a row end alike. */
#define RARE_SPREAD 3
#define FAILURE_SPREAD 2
#define LONGEST_STREAK 16

/* A replay starts from one to two such shares of an episode before its failure, or from the reset
 * once so many in a row have failed. */
#define MOMENT_LEAD 0.05
#define HOPELESS_STREAK 8

/* The teacher. These shares of the run end its acting alone, its handing over, pure imitation, and
 * the fading of its advice. */
#define TEACHER_ALONE 0.02
#define HANDOVER_END 0.1
#define IMITATION_END 0.2
#define ADVICE_END 0.3
#define TAUGHT_DEVIATION 0.25 /* A share of a control's usual deviation. */

/* The advice returns once the learner is so many rare accidents over its aim. It ends once the
 * learner's return is so many of the teacher's deviations above the teacher's. */
#define RELIANT_DEBT 1.5
#define LARGEST_DEBT 6
#define RARITY_POWER 8
#define OUTGROWN_DEVIATIONS 1
#define REVIEWED_EPISODES 64

/* The advice ends too if, from this share of the run on, the learner is so many standard errors
 * over a limit in spite of it. PPO learns little from fewer accidents than that takes. */
#define ADVICE_JUDGED 0.4
#define ADVICE_ERRORS 7
#define UNWOUND_MULTIPLIER 0.3 /* The most that a λ keeps when a teacher that is unsafe leaves. */

/* Imitation, at full reliance: its weight, the factor on the trust region, the added epochs, and
 * the actors' weight decay. */
#define IMITATION_WEIGHT 2
#define IMITATION_RADIUS 1000
#define IMITATION_EPOCHS 2
#define IMITATION_DECAY 0.05
#define IMITATION_KNEE 0.1 /* The error, in half-widths, past which a control's loss is linear. */

/* A recording. Until its clone is outgrown, the trust region is this share of the usual. It opens
 * that far over a share of the run, while the critics learn. */
#define CLONE_RADIUS 0.01
#define RECORDING_PASSES 20
#define RECORDING_ITERATIONS 100 /* The fewest. */
#define CRITICS_END 0.05

/* The race. */
#define VALIDATION_SHARE 0.2 /* Of `steps`. */
#define PEAK_RISE 0.1        /* Shares of the run's gain in return: a clear high, and a collapse. */
#define PEAK_FALL 0.5
#define RISK_AVERSION 4    /* The power of the chance of passing the test that a gain counts by. */
#define FAILURE_PRICE 0.01 /* Of a failed test, in units of the run's whole gain in return. */
#define HOPE_ERRORS 2      /* Standard errors of doubt that keep an entrant in the race. */
#define FORBIDDEN_CUTOFF 0.05 /* Under a limit of 0: see nn/distribution.h. */

/* The play-off ends once the leader has this chance of passing the test, or after so many turns,
 * which together are as long as the planned test. */
#define SURE_PASSING 0.95
#define PLAY_OFF_TURNS 16

#endif
