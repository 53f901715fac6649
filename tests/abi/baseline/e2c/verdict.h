/* What a test found. It is evidence about the simulator, not a guarantee for any one step. */
#ifndef E2C_VERDICT_H
#define E2C_VERDICT_H

#include "constraint.h"
#include "metrics.h"

typedef struct e2c_verdict e2c_verdict;

typedef enum e2c_outcome {
    E2C_OUTCOME_NOT_CONFIRMED = 0, /* The episodes show neither of the next two. */
    E2C_OUTCOME_MET = 1,
    E2C_OUTCOME_OVER = 2,    /* The limit is broken; for an "at least" limit, by falling short. */
    E2C_OUTCOME_REPORTED = 3 /* A measure, which has no limit. */
} e2c_outcome;

/* Why a limit is not confirmed. */
typedef enum e2c_doubt {
    E2C_DOUBT_NONE = 0,
    E2C_DOUBT_CLOSE = 1,    /* The limit lies between the bounds. */
    E2C_DOUBT_UNSEEN = 2,   /* The cost never varied, so the size of a rare one is unknown. */
    E2C_DOUBT_TRAINING = 3, /* Training saw a cost or a length that the test missed. */
    E2C_DOUBT_TAIL = 4,     /* The tail is too heavy for the sample. */
    E2C_DOUBT_FAILURE = 5,  /* The simulator failed in an episode. */
    E2C_DOUBT_INSTANCE = 6  /* Episodes depend on the instance that plays them. */
} e2c_doubt;

/* How one limit fared. Each bound is one-sided, and holds at 95% wherever the test stopped. */
typedef struct e2c_finding {
    uint64_t struct_size;
    const e2c_limit *limit;
    double mean;         /* The measured cost, probability or share. */
    double upper;        /* Its upper bound. If an expected or an "at most" limit `forbids`, the
                            bound on the share of episodes with a violation. */
    uint32_t violations; /* Episodes with any cost, or with one above the threshold; under an "at
                            least" limit, those with a negative cost, or with one not above. */
    uint32_t met;        /* 1 if `outcome` is E2C_OUTCOME_MET. */
    double discount;     /* Per step, in `mean` and the bounds. 1 unless the limit is discounted. */
    uint64_t forbids;    /* 1 for a limit that allows no violation: 0 on a cost that was negative in
                            no episode, or a share of at least 1. It is met if none was seen. */
    double lower;        /* The lower bound, on what `upper` is on. From here on, since 1.1. */
    uint32_t outcome;    /* An e2c_outcome. */
    uint32_t doubt;      /* An e2c_doubt. */
    uint64_t episodes_needed; /* About how many would settle a doubt; 0 if no number would. */
    const char *summary;      /* The figures and the limit, in words. */
    const char *reason;       /* Why it is not confirmed; otherwise empty. */
    const char *remedy;       /* What would settle it; otherwise empty. */
} e2c_finding;

/* One episode of the test. */
typedef struct e2c_episode {
    uint64_t struct_size;
    uint64_t seed; /* For e2c_replay. */
    uint64_t steps;
    double total_reward;
    const double *costs; /* [cost_count] Summed over agents and steps. */
    uint64_t failed;     /* 1 if the simulator failed in it, and all but `seed` is 0. Since 1.1. */
} e2c_episode;

typedef enum e2c_progress {
    E2C_CONTINUE = 0,
    E2C_PAUSE = 1, /* Return to the caller with no verdict; a later call continues bit for bit. */
    E2C_FINISH = 2 /* End training here, and go on to the test. In a test, it continues. */
} e2c_progress;

/* How far a test has come, over all ranks. Since 1.1. */
typedef struct e2c_test_progress {
    uint64_t struct_size;
    uint64_t episodes;  /* Those that are over, as are all before them. A saved test keeps these. */
    uint64_t steps;     /* In those episodes. */
    uint64_t next_look; /* The number of episodes at which the test may next end. */
    uint64_t budget;    /* The number at which it must. */
    uint64_t validating; /* 1 while a trainer still chooses the policy to test. The counts are then
                            those of one candidate's turn, which a checkpoint does not keep. */
} e2c_test_progress;

/* 1 if every limit is met, or none is set. */
E2C_API int e2c_verdict_met(const e2c_verdict *verdict);

/* Orders verdicts, as of several conditions: the higher, the worse. Over is above 2, not confirmed
 * between 1 and 2, and met below 1; within each, by the worst mean against its limit. Since 1.1. */
E2C_API double e2c_verdict_severity(const e2c_verdict *verdict);

/* Over if any limit is; otherwise met if all are, or none is set; otherwise not confirmed.
 * Since 1.1. */
E2C_API e2c_outcome e2c_verdict_outcome(const e2c_verdict *verdict);

/* Null past the last. A measure, since 1.1, is a limit whose value is `report`. */
E2C_API const e2c_finding *e2c_verdict_finding(const e2c_verdict *verdict, uint32_t index);
E2C_API const e2c_finding *e2c_verdict_measure(const e2c_verdict *verdict, uint32_t index);
E2C_API const e2c_episode *e2c_verdict_episode(const e2c_verdict *verdict, uint32_t index);

/* `episodes`, and for each episode on average `episode_length`, `return` and `cost/NAME`. */
E2C_API const e2c_metrics *e2c_verdict_metrics(const e2c_verdict *verdict);

/* The verdict for people: a few lines that each end in a newline. */
E2C_API const char *e2c_verdict_text(const e2c_verdict *verdict);

/* The verdict for programs: a JSON object with `episodes`, `budget`, `failed_episodes`, `return`,
 * `return_error`, `episode_length`, `costs`, `actions`, `met`, `outcome`, `constraints` and
 * `measures`. `costs` are plain sums, even where a limit is discounted. Behind a safety filter,
 * `filter` has its `name` and the `share` of steps in which it stepped in. */
E2C_API const char *e2c_verdict_json(const e2c_verdict *verdict);

#endif
