/* Probes of what a run leaves for others: exported policies, reports and grids of conditions. */
#include "bench.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ACTIONS_AT_A_TIME = 1000, AGENT_BYTES = 1 << 20 };

typedef struct file_name {
    char text[PATH_MAX + NAME_MAX];
} file_name;

static file_name inside(const subject *self, const char *name) {
    file_name path;
    snprintf(path.text, sizeof path.text, "%s/%s", self->path, name);
    return path;
}

static void leave_run(subject *self) {
    subject_name_path(self);
    require(mkdtemp(self->path), self->path);
    must(e2c_trainer_create(&self->trainer, self->env, self->config));
    must(e2c_trainer_open_run(self->trainer, self->path));
    must(e2c_trainer_run(self->trainer));
}

static void export_c(sample *turn, subject *self) {
    must(e2c_policy_export(e2c_trainer_policy(self->trainer), inside(self, "policy.c").text, NULL));
    turn->work++;
}

static void export_onnx(sample *turn, subject *self) {
    must(e2c_policy_export_onnx(e2c_trainer_policy(self->trainer), inside(self, "policy.onnx").text,
                                0, E2C_ACTIONS_TESTED));
    turn->work++;
}

static void write_report(sample *turn, subject *self) {
    must(e2c_report_write(self->path, NULL));
    turn->work++;
}

static void *exported_function(const subject *self, const char *name) {
    void *function = dlsym(self->library, name);
    must(function ? E2C_OK : e2c_fail("the exported policy lacks a function"));
    return function;
}

static void compile_policy(subject *self) {
    leave_run(self);
    export_c(&(sample){0}, self);
    file_name source = inside(self, "policy.c"), library = inside(self, "policy.so");
    char *words[] = {"cc", "-O2", "-shared", "-fPIC", source.text, "-lm", "-o", library.text, NULL};
    pid_t compiler;
    int status;
    if (posix_spawnp(&compiler, *words, NULL, NULL, words, environ) == 0 &&
        waitpid(compiler, &status, 0) == compiler)
        self->library = dlopen(library.text, RTLD_NOW);
    must(self->library ? E2C_OK : e2c_fail("cc could not compile the exported policy"));
    self->buffer = calloc(1, AGENT_BYTES);
    require(self->buffer, "bench");
    int (*init)(void *agent, uint32_t index, int mode) = exported_function(self, "policy_init");
    must(init(self->buffer, 0, 0) == 0 ? E2C_OK : e2c_fail("the exported policy has no agent"));
}

/* The task has a single choice and no list. */
static void act_as_exported(sample *turn, subject *self) {
    int (*act)(int32_t * choices, float *controls, void *agent, const float *observation,
               const uint8_t *mask) = exported_function(self, "policy_act");
    uint32_t instances = e2c_env_instance_count(self->env);
    for (uint32_t i = 0; i < ACTIONS_AT_A_TIME; i++) {
        int32_t choice;
        const float *observation = e2c_env_frame(self->env, i % instances)->observations;
        must(act(&choice, NULL, self->buffer, observation, NULL) == 0
                 ? E2C_OK
                 : e2c_fail("the exported policy refused to act"));
    }
    turn->work += ACTIONS_AT_A_TIME;
}

/* The task is rover. */
static void evaluate_grid(sample *turn, subject *self) {
    static const char *const keys[] = {"env.agents=4,6,8,10", "env.coupling=1..4", "episodes=200"};
    file_name policy = inside(self, "policy.safetensors");
    e2c_job_spec spec = {.struct_size = sizeof spec,
                         .kind = E2C_JOB_EVALUATE,
                         .policy = policy.text,
                         .task = "rover",
                         .keys = keys,
                         .key_count = sizeof keys / sizeof *keys};
    e2c_job *job;
    must(e2c_job_create(&job, &spec, self->config));
    must(e2c_job_run(job));
    e2c_job_destroy(job);
    turn->work++;
}

const probe c_export_probe = {"files", leave_run, export_c, NULL};
const probe onnx_export_probe = {"files", leave_run, export_onnx, NULL};
const probe report_probe = {"reports", leave_run, write_report, NULL};
const probe exported_action_probe = {"actions", compile_policy, act_as_exported, NULL};
const probe grid_probe = {"grids", leave_run, evaluate_grid, NULL};
