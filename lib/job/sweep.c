#include "job/sweep.h"

#include "job/lists.h"
#include "job/origin.h"
#include "job/task.h"
#include "platform/cores.h"
#include "report/measure.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LONGEST_NAME = 160 };

/* Notes what the config sets, as far as that can be told from the defaults, and the seed. */
static e2c_status read_keys(e2c_sweep *self, workspace *work) {
    e2c_job *job = self->job;
    TRY(lists_expand(job, work, true));
    hold_json(&self->file_keys, work_keep(work, json_object()));
    hold_json(&self->named, work_keep(work, json_array()));
    const char *key;
    for (uint32_t i = 0; (key = e2c_config_key(job->given, i)); i++)
        if (defines_setting(key) ||
            strcmp(config_text(job->given, key), config_text(NULL, key)) != 0)
            work_set(work, self->file_keys, key, json_true());
    json_t *values = json_incref(json_object_get(job->lists, "seed"));
    json_object_del(job->lists, "seed");
    work_set(work, job->lists, "seed",
             values ? values : json_pack("[s]", config_text(job->given, "seed")));
    json_object_foreach(job->lists, key, values) {
        if (json_array_size(values) > 1 || strcmp(key, "seed") == 0)
            work_append(work, self->named, json_string(key));
    }
    TRY(work_status(work));
    return lists_count(job);
}

static const char *name_of_run(const e2c_sweep *self, workspace *work, const json_t *keys) {
    draft name = draft_begin(work);
    uint64_t hash = EMPTY_HASH;
    size_t i;
    json_t *each;
    json_array_foreach(self->named, i, each) {
        const char *key = json_string_value(each), *value = text_at(keys, key);
        draft_print(&name, "%s%s-%s", i ? "_" : "", safe_name(work, key), safe_name(work, value));
        hash = hash_bytes(hash, value, strlen(value) + 1);
    }
    return name.size > LONGEST_NAME
               ? work_format(work, "%.*s_%016" PRIx64, LONGEST_NAME, name.text, hash)
               : name.text;
}

e2c_status sweep_resolve(json_t **resolved, e2c_job *job, workspace *work, const json_t *keys) {
    TRY(task_open(job, work, keys, NULL, 0));
    TRY(e2c_config_set(job->config, "threads", "1"));
    job->owns_trainer = true;
    TRY(e2c_trainer_create(&job->trainer, job->env, job->config));
    json_t *task = work_keep(work, json_pack("{s:s, s:s}", "task", e2c_env_describe(job->env)->name,
                                             "version", e2c_version()));
    if (job->is_plugin)
        work_set_text(work, task, "plugin", task_label(job, work));
    *resolved = work_merge(work, task, task_keys(work, job->config));
    json_object_del(*resolved, "seed");
    return work_status(work);
}

static e2c_status try_combination(e2c_sweep *self, workspace *work, size_t run, bool alone) {
    json_t *keys = lists_combination(self->job, work, run), *resolved;
    e2c_status status = sweep_resolve(&resolved, self->job, work, keys);
    if (status != E2C_OK)
        return alone ? status : FAIL_AT(status, "%s", name_of_run(self, work, keys));
    work_append(work, self->configs, json_incref(resolved));
    return E2C_OK;
}

/* One seed stands for all. */
static e2c_status plan_runs(e2c_sweep *self, workspace *work) {
    e2c_job *job = self->job;
    if (!e2c_job_directory(job))
        return FAIL(E2C_ERROR_ARGUMENT, "a sweep needs a `directory`");
    TRY(read_keys(self, work));
    e2c_hooks silent = job->memory.hooks; /* Each run will give its own notices. */
    silent.notice = NULL;
    TRY(e2c_config_set_hooks(job->given, &silent));
    hold_json(&self->configs, work_keep(work, json_array()));
    size_t count = job->condition_count / json_array_size(json_object_get(job->lists, "seed"));
    for (size_t run = 0; run < count; run++) {
        workspace own = workspace_begin(work->config);
        TRY(workspace_end(&own, try_combination(self, &own, run, count == 1)));
    }
    return sweep_join(self, work);
}

e2c_status e2c_sweep_create(e2c_sweep **sweep, const e2c_job_spec *spec, const e2c_config *config) {
    static const job_stage none[] = {NULL};
    REQUIRE(sweep);
    *sweep = NULL;
    REQUIRE(spec);
    e2c_sweep *self = config_object(config, sizeof *self);
    if (!self)
        return E2C_ERROR_MEMORY;
    e2c_status status = job_create(&self->job, (job_plan){none, none}, spec, config, NULL);
    if (status == E2C_OK) {
        self->job->host_mode = fpmode_enter();
        workspace work = workspace_begin(config);
        status = workspace_end(&work, plan_runs(self, &work));
        fpmode_restore(self->job->host_mode);
        task_close(self->job);
    }
    if (status == E2C_OK)
        *sweep = self;
    else
        e2c_sweep_destroy(self);
    return status;
}

static void forget_answer(e2c_sweep *self) {
    self->answer.status = E2C_OK;
    workspace_end(&self->answer, E2C_OK);
}

void e2c_sweep_destroy(e2c_sweep *sweep) {
    if (!sweep)
        return;
    forget_answer(sweep);
    e2c_job_destroy(sweep->job);
    json_decref(sweep->named);
    json_decref(sweep->configs);
    json_decref(sweep->file_keys);
    arena_release(&sweep->memory);
}

uint32_t e2c_sweep_run_count(const e2c_sweep *sweep) {
    return sweep ? (uint32_t)sweep->job->condition_count : 0;
}

/* From the last whole row of its log, whose columns start with steps, iteration and progress. */
static double logged_share(workspace *work, const char *directory) {
    enum { TAIL_BYTES = 16384 };
    FILE *in = disk_read_stream(path_in(work, directory, METRICS_FILE));
    if (!in)
        return 0;
    double share = 0;
    draft line = draft_begin(work);
    if (fseek(in, -TAIL_BYTES, SEEK_END) != 0)
        fseek(in, 0, SEEK_SET);
    for (read_line(&line, in); read_line(&line, in);) {
        const char *cell = strchr(line.text, ',');
        if (cell && (cell = strchr(cell + 1, ',')))
            number_parse(&share, field_of("%.*s", (int)strcspn(cell + 1, ",\n"), cell + 1).text);
    }
    fclose(in);
    return fmin(fmax(share, 0), 1);
}

/* A run is complete if it has written its result and, last of all, its report. */
static void inspect(e2c_sweep *self, workspace *work, uint32_t index) {
    static const e2c_outcome outcomes[] = {E2C_OUTCOME_MET, E2C_OUTCOME_NOT_CONFIRMED,
                                           E2C_OUTCOME_OVER};
    json_t *keys = lists_combination(self->job, work, index), *value;
    const char **words = work_array(work, json_object_size(keys), sizeof *words), *key;
    e2c_sweep_run *run = &self->run;
    *run = (e2c_sweep_run){sizeof *run, job_file(self->job, work, name_of_run(self, work, keys)),
                           .keys = words};
    json_object_foreach(words ? keys : NULL, key, value) {
        words[run->key_count++] = work_format(work, "%s=%s", key, json_string_value(value));
    }
    json_t *result = holds(work, run->directory, REPORT_FILE)
                         ? read_json(work, run->directory, RESULT_FILE)
                         : NULL;
    run->share = result ? 1 : logged_share(work, run->directory);
    if (result) {
        run->summary =
            work_format(work, "return %s, %s", short_number(number_at(result, "return")).text,
                        verdict_word(result));
        run->outcome = has_limits(result) ? outcomes[standing_of(result)] : E2C_OUTCOME_REPORTED;
    }
}

e2c_status e2c_sweep_inspect(const e2c_sweep_run **run, e2c_sweep *sweep, uint32_t index) {
    REQUIRE(run);
    REQUIRE(sweep);
    if (index >= e2c_sweep_run_count(sweep))
        return FAIL(E2C_ERROR_ARGUMENT, "there is no run %u: the sweep has %u", index,
                    e2c_sweep_run_count(sweep));
    TRY(check_directory(&sweep->job->lock));
    forget_answer(sweep);
    sweep->answer = workspace_begin(sweep->job->given);
    fpmode host = fpmode_enter();
    inspect(sweep, &sweep->answer, index);
    fpmode_restore(host);
    *run = &sweep->run;
    return work_status(&sweep->answer);
}

uint32_t e2c_core_count(void) {
    return cores_available();
}
