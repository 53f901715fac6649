#include "host/life.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MOST_VALUES = 64 };

static const char small_run[] = "steps = 400\nenvs = 2\nrollout = 50\nepisodes = 4\n"
                                "validations = 1\nminibatches = 2\nlearning_rate = 0.0025\n"
                                "critic.layers = dense4\n";

typedef struct path {
    char text[512];
} path;

static path path_of(const life *self, const char *name) {
    path made;
    snprintf(made.text, sizeof made.text, "%s/%s", self->directory, name);
    return made;
}

/* FNV-1a. */
static void digest_bytes(life *self, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        self->digest = (self->digest ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
}

static void digest_text(life *self, const char *text) {
    digest_bytes(self, text, text ? strlen(text) : 0);
}

/* Takes only the bytes in `kept`, unless that is null. */
static e2c_status digest_file(life *self, const char *name, const char *kept) {
    FILE *file = fopen(path_of(self, name).text, "rb");
    if (!file)
        return e2c_fail(name);
    for (int byte; (byte = getc(file)) != EOF;)
        if (!kept || strchr(kept, byte))
            digest_bytes(self, &byte, 1);
    fclose(file);
    return E2C_OK;
}

static e2c_status write_keys(life *self) {
    FILE *file = fopen(path_of(self, "keys.ini").text, "w");
    bool written = file && fprintf(file, "%s%s\n", small_run, self->keys) > 0;
    return file && fclose(file) == 0 && written ? E2C_OK : e2c_fail("keys.ini");
}

static e2c_status create_config(life *self) {
    return e2c_config_create(&self->config);
}

static e2c_status read_config(life *self) {
    e2c_status status = e2c_config_set_hooks(self->config, self->hooks);
    return status ? status : e2c_config_read(self->config, path_of(self, "keys.ini").text);
}

static e2c_status copy_config(life *self) {
    return e2c_config_copy(&self->recalled, self->config);
}

static e2c_status create_env(life *self) {
    return self->spec ? e2c_env_create(&self->env, self->spec, self->config)
                      : e2c_task_create(&self->env, self->task, self->config);
}

static e2c_status write_config(life *self) {
    return e2c_config_write(self->config, path_of(self, "config.ini").text);
}

static e2c_status create_trainer(life *self) {
    e2c_trainer_destroy(self->trainer);
    return e2c_trainer_create(&self->trainer, self->env, self->config);
}

static e2c_status add_table(life *self) {
    return e2c_trainer_add_log(self->trainer, E2C_LOG_CSV, path_of(self, "metrics.csv").text);
}

static e2c_status add_events(life *self) {
    return e2c_trainer_add_log(self->trainer, E2C_LOG_TENSORBOARD, self->directory);
}

static e2c_progress pause_at(e2c_trainer *trainer, void *iteration) {
    double done = 0;
    e2c_metrics_get(&done, e2c_trainer_metrics(trainer), "iteration");
    return done == *(const double *)iteration ? E2C_PAUSE : E2C_CONTINUE;
}

static e2c_status iterate_to(life *self, double iteration) {
    e2c_trainer_on_progress(self->trainer, pause_at, &iteration);
    e2c_status status = e2c_trainer_run(self->trainer);
    e2c_trainer_on_progress(self->trainer, NULL, NULL);
    return status;
}

static e2c_status iterate_halfway(life *self) {
    return iterate_to(self, 2);
}

static e2c_status save_run(life *self) {
    return e2c_trainer_save(self->trainer, path_of(self, "checkpoint").text);
}

static e2c_status resume_run(life *self) {
    return e2c_trainer_resume(self->trainer, path_of(self, "checkpoint").text);
}

/* The last iteration has a validation. */
static e2c_status iterate_to_the_end(life *self) {
    return iterate_to(self, 4);
}

static e2c_status test_policy(life *self) {
    return e2c_trainer_run(self->trainer);
}

static e2c_status save_policy(life *self) {
    return e2c_policy_save(e2c_trainer_policy(self->trainer), path_of(self, "policy").text);
}

static e2c_status load_policy(life *self) {
    return e2c_policy_load(&self->policy, path_of(self, "policy").text, self->config);
}

static e2c_status export_policy(life *self) {
    return e2c_policy_export(self->policy, path_of(self, "policy.c").text, NULL);
}

static e2c_status export_onnx(life *self) {
    return e2c_policy_export_onnx(self->policy, path_of(self, "policy.onnx").text, 0,
                                  E2C_ACTIONS_SAMPLED);
}

static e2c_status create_agent(life *self) {
    return e2c_agent_create(&self->agent, self->policy, 0, E2C_ACTIONS_TESTED);
}

static e2c_status act(life *self) {
    float observation[MOST_VALUES] = {0.3f, -0.7f}, controls[MOST_VALUES] = {0};
    int32_t choices[MOST_VALUES] = {0};
    e2c_agent_reset(self->agent, 5);
    const uint32_t counts[MOST_VALUES] = {0};
    const float *entities[MOST_VALUES] = {NULL};
    e2c_status status = e2c_agent_act_with_entities(choices, controls, self->agent, observation,
                                                    entities, counts, NULL);
    digest_bytes(self, choices, sizeof choices);
    digest_bytes(self, controls, sizeof controls);
    return status;
}

static e2c_status recall_keys(life *self) {
    return e2c_policy_recall(self->recalled, self->policy);
}

static e2c_status create_evaluator(life *self) {
    return e2c_evaluator_create(&self->evaluator, self->policy, self->env, self->recalled);
}

static e2c_status evaluate(life *self) {
    return e2c_evaluator_run(self->evaluator);
}

static e2c_status watch(const e2c_frame *frame, void *self) {
    digest_bytes(self, frame->observations, sizeof *frame->observations);
    return E2C_OK;
}

static e2c_status replay(life *self) {
    return e2c_replay(self->policy, self->env, 7, E2C_ACTIONS_TESTED, watch, self);
}

static e2c_status job_open_run(life *self) {
    return e2c_trainer_open_run(self->trainer, path_of(self, "run").text);
}

static e2c_status job_train(life *self) {
    return e2c_trainer_run(self->trainer);
}

static e2c_status job_create_grid(life *self) {
    path policy = path_of(self, "run"), directory = path_of(self, "all/grid");
    e2c_job_spec spec = {sizeof spec,
                         E2C_JOB_EVALUATE,
                         E2C_JOB_RECORD,
                         directory.text,
                         policy.text,
                         .env = self->env,
                         .keys = (const char *[]){"seed=2,3"},
                         .key_count = 1};
    return e2c_job_create(&self->job, &spec, self->config);
}

static e2c_status job_evaluate(life *self) {
    return e2c_job_run(self->job);
}

static e2c_status job_plan_sweep(life *self) {
    path directory = path_of(self, "sweep");
    e2c_job_spec spec = {sizeof spec, .directory = directory.text, .env = self->env,
                         .keys = (const char *[]){"gamma=0.5,0.9"}, .key_count = 1};
    e2c_sweep_destroy(self->sweep);
    return e2c_sweep_create(&self->sweep, &spec, self->config);
}

static e2c_status job_report(life *self) {
    return e2c_report_write(path_of(self, "all").text, self->config);
}

/* The table holds times, so only its shape counts. */
static e2c_status digest_results(life *self) {
    digest_text(self, e2c_verdict_text(e2c_trainer_verdict(self->trainer)));
    digest_text(self, e2c_verdict_json(e2c_evaluator_verdict(self->evaluator)));
    digest_text(self, e2c_policy_task(self->policy));
    digest_text(self, e2c_policy_verdict_json(self->policy));
    double episodes = 0; /* A run in which none ended has no curve. */
    e2c_metrics_get(&episodes, e2c_trainer_metrics(self->trainer), "episodes");
    bool failed = digest_file(self, "config.ini", NULL) || digest_file(self, "policy", NULL) ||
                  digest_file(self, "policy.c", NULL) || digest_file(self, "policy.onnx", NULL) ||
                  digest_file(self, "metrics.csv", ",\n") ||
                  digest_file(self, "run/policy.safetensors", NULL) ||
                  (episodes > 0 && digest_file(self, "run/report/return.svg", NULL)) ||
                  digest_file(self, "sweep/sweep.json", NULL) ||
                  digest_file(self, "all/report/table.csv", ",\n");
    return failed ? E2C_ERROR_IO : E2C_OK;
}

#define STAGE(function)                                                                            \
    { function, #function }

static const struct {
    e2c_status (*call)(life *self);
    const char *name;
} stages[] = {STAGE(write_keys),         STAGE(create_config), STAGE(read_config),
              STAGE(copy_config),        STAGE(create_env),    STAGE(write_config),
              STAGE(create_trainer),     STAGE(add_table),     STAGE(add_events),
              STAGE(iterate_halfway),    STAGE(save_run),      STAGE(create_trainer),
              STAGE(resume_run),         STAGE(add_table),     STAGE(add_events),
              STAGE(iterate_to_the_end), STAGE(test_policy),   STAGE(save_policy),
              STAGE(load_policy),        STAGE(export_policy), STAGE(export_onnx),
              STAGE(create_agent),       STAGE(act),           STAGE(recall_keys),
              STAGE(create_evaluator),   STAGE(evaluate),      STAGE(replay),
              STAGE(create_trainer),     STAGE(job_open_run),  STAGE(job_train),
              STAGE(create_trainer),     STAGE(job_open_run),  STAGE(job_train),
              STAGE(job_create_grid),    STAGE(job_evaluate),  STAGE(job_plan_sweep),
              STAGE(job_plan_sweep),     STAGE(job_report),    STAGE(digest_results)};

static e2c_status destroy_all(life *self) {
    e2c_sweep_destroy(self->sweep);
    e2c_job_destroy(self->job);
    e2c_evaluator_destroy(self->evaluator);
    e2c_agent_destroy(self->agent);
    e2c_policy_destroy(self->policy);
    e2c_trainer_destroy(self->trainer);
    e2c_env_destroy(self->env);
    e2c_config_destroy(self->recalled);
    e2c_config_destroy(self->config);
    return E2C_OK;
}

static void pass(life *self, e2c_status (*stage)(life *self), const char *name) {
    if (self->supervise ? self->supervise(stage, self, name) : stage(self))
        snprintf(self->failure, sizeof self->failure, "%s: %s", name, e2c_error_message());
}

void life_live(life *self) {
    for (size_t i = 0; i < sizeof stages / sizeof *stages && !self->failure[0]; i++)
        pass(self, stages[i].call, stages[i].name);
    pass(self, destroy_all, "destroy_all");
}
