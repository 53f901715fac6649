/* Runs that keep themselves in a directory, reports, and all else that the `e2c` program does.
 * The files are the program's, so either can go on with what the other began. Since 1.1.
 *
 * Among several ranks, every rank makes each of these calls, and rank 0 alone writes. */
#ifndef E2C_RUN_H
#define E2C_RUN_H

#include "trainer.h"

/* Before the first step and any log: gives the trainer a directory, and resumes the run there if it
 * holds one. From then on e2c_trainer_run and e2c_trainer_advance write the logs; a checkpoint
 * every `checkpoint.seconds`, at a pause and when the simulator fails; and in the end the policy,
 * the result and the report. With a `render` callback, they play two more episodes for that. It
 * refuses a directory with another run or in use, and files there that are not the library's. */
E2C_API e2c_status e2c_trainer_open_run(e2c_trainer *trainer, const char *directory);

/* Writes report.html on a run, an evaluation, a sweep or a directory of them, from their files
 * alone. The config, which may be null, gives the hooks. */
E2C_API e2c_status e2c_report_write(const char *directory, const e2c_config *config);

/* One command of the program. It makes its own config and, unless it is given one, environment. */
typedef struct e2c_job e2c_job;

typedef enum e2c_job_kind {
    E2C_JOB_TRAIN = 0,    /* A run. Without a directory it gets a fresh one, as runs/rover-1. */
    E2C_JOB_EVALUATE = 1, /* Tests `policy`. With a directory it writes a result and a report. */
    E2C_JOB_REPLAY = 2,   /* Plays its episode of `seed`. With a directory it writes a page. */
    E2C_JOB_CHECK = 3     /* Describes the environment, and does what e2c_check_create does. */
} e2c_job_kind;

enum e2c_job_flag {
    E2C_JOB_RESUME = 1, /* Go on with what the directory holds, if anything. A run's keys come from
                           there. With no directory, it is `task` if that is one, or else the task's
                           latest under runs/. Without this flag, a run there is an error. */
    E2C_JOB_RECORD = 2  /* Add each verdict of an evaluation to the policy's file. */
};

typedef enum e2c_news_kind {
    E2C_NEWS_STATUS = 0,      /* Where the job stands. The next replaces it. */
    E2C_NEWS_MILESTONE = 1,   /* The same, where a display that skips some should not. */
    E2C_NEWS_ANNOUNCEMENT = 2 /* A sentence to keep, on what begins. The answer is ignored. */
} e2c_news_kind;

typedef struct e2c_news {
    uint64_t struct_size;
    uint64_t kind;    /* An e2c_news_kind. */
    double share;     /* Of training, or of the test up to its next look, from 0 to 1. */
    const char *line; /* For people. Two spaces divide its parts, and the best come first. */
} e2c_news;

typedef struct e2c_job_spec {
    uint64_t struct_size;
    uint32_t kind;  /* An e2c_job_kind. */
    uint32_t flags; /* A sum of e2c_job_flag. */
    const char *directory;
    const char *policy; /* As for e2c_policy_load. A run starts from it. Its keys come along. */
    uint64_t seed;      /* Of the episode to replay. */

    /* A bundled task, or a plug-in's path, which is loaded for good. With `create_env`, only the
     * name of the environments that it creates, as e2c_plugin_create does, for each set of keys. */
    const char *task;
    e2c_status (*create_env)(e2c_env **env, e2c_config *config, void *user);
    e2c_env *env; /* In place of those two. It must outlive the job. */

    /* [key_count] Each "key=value", above those of the config. For an evaluation or a sweep, a
     * value may be a list, as in "env.wind=0,5" or "seed=1..10", and each combination is tried. */
    const char *const *keys;
    uint64_t key_count;

    /* Called after each iteration, and about every 1,000 steps of a test. */
    e2c_progress (*progress)(const e2c_news *news, void *user);
    void *user; /* The last argument of both callbacks. */
} e2c_job_spec;

/* Finds what is wrong with the input, and writes nothing. It copies the spec and the config. */
E2C_API e2c_status e2c_job_create(e2c_job **job, const e2c_job_spec *spec,
                                  const e2c_config *config);
E2C_API void e2c_job_destroy(e2c_job *job);

/* As e2c_trainer_run and e2c_trainer_advance. A training or an evaluation with a directory has been
 * saved there if it pauses, or fails with E2C_ERROR_ENVIRONMENT or E2C_ERROR_CALLBACK. */
E2C_API e2c_status e2c_job_run(e2c_job *job);
E2C_API e2c_status e2c_job_advance(int *running, e2c_job *job);

/* The environment to serve. Each advance may replace one that the job has made. */
E2C_API e2c_env *e2c_job_env(e2c_job *job);

/* Null unless the job trains. */
E2C_API e2c_trainer *e2c_job_trainer(e2c_job *job);

/* Null if it has none; a fresh one is chosen as the job begins to run. */
E2C_API const char *e2c_job_directory(const e2c_job *job);

/* What it has found and written so far, in lines for people. It lasts until the job next runs. */
E2C_API const char *e2c_job_text(const e2c_job *job);

/* Null until the job is complete; then a JSON object. That is what result.json holds; of a replay,
 * its `steps`, `return` and `costs`; and of a check, its `faults` and `metrics`. */
E2C_API const char *e2c_job_json(const e2c_job *job);

/* 1 if the job is complete, with every limit met and no fault found. */
E2C_API int e2c_job_passed(const e2c_job *job);

/* The plan of a sweep: a run for each combination of the keys. The host trains them, in any order
 * and processes, each as a job with its directory, its keys and E2C_JOB_RESUME. */
typedef struct e2c_sweep e2c_sweep;

typedef struct e2c_sweep_run {
    uint64_t struct_size;
    const char *directory;
    const char *const *keys; /* [key_count] Each is "key=value". */
    uint64_t key_count;
    double share;        /* Of its training, as far as it is logged. */
    const char *summary; /* Its return and verdict in a few words; null until it is complete. */
    uint64_t outcome;    /* Then an e2c_outcome, which is E2C_OUTCOME_REPORTED without a limit. */
} e2c_sweep_run;

/* Tries each combination on the spec's task, and then starts the sweep in its directory, or extends
 * the one there. It refuses one with other fixed keys, or with results of another build. */
E2C_API e2c_status e2c_sweep_create(e2c_sweep **sweep, const e2c_job_spec *spec,
                                    const e2c_config *config);
E2C_API void e2c_sweep_destroy(e2c_sweep *sweep);
E2C_API uint32_t e2c_sweep_run_count(const e2c_sweep *sweep);

/* Reads how one run stands; the answer lasts until the next call. The seed changes slowest with the
 * index. It fails once the sweep's directory has been removed or moved. */
E2C_API e2c_status e2c_sweep_inspect(const e2c_sweep_run **run, e2c_sweep *sweep, uint32_t index);

/* How many cores this process may keep busy, by its affinity and its container's quota. */
E2C_API uint32_t e2c_core_count(void);

#endif
