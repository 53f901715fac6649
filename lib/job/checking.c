/* The job that describes an environment and looks for its faults. */
#include "base/text.h"
#include "job/limit_survey.h"
#include "job/task.h"

static e2c_status open_task(e2c_job *self, workspace *work) {
    TRY(task_open(self, work, NULL, NULL, 0));
    e2c_constraints *constraints;
    TRY(e2c_constraints_create(&constraints, self->env->spec.team, 1, self->config));
    e2c_constraints_destroy(constraints);
    return limit_survey_create(&self->survey, &self->memory, self->env, self->config);
}

static e2c_status describe(e2c_job *self, workspace *work) {
    const e2c_env_spec *spec = &self->env->spec;
    draft out = draft_begin(work);
    draft_print(&out, "%s\n", spec->name);
    for (uint32_t i = 0; i < spec->team->group_count; i++) {
        const e2c_group *group = &spec->team->groups[i];
        draft_print(
            &out, "  %s: %u agent%s, each with %u observed value%s, %u choice%s and %u control%s\n",
            group->name, group->agent_count, plural(group->agent_count), group->observation_size,
            plural(group->observation_size), group->choice_count, plural(group->choice_count),
            group->control_count, plural(group->control_count));
        for (uint64_t l = 0; l < spec->team->list_count; l++) {
            const e2c_entity_list *list = &spec->team->lists[l];
            if (list->group == i)
                draft_print(&out, "    and the list %s: at most %u, each of %u value%s\n",
                            list->name, list->max_count, list->entity_size,
                            plural(list->entity_size));
        }
    }
    draft_print(&out, "  steps=%s\n", config_text(self->config, "steps"));
    const char *key;
    for (uint32_t i = 0; (key = e2c_config_key(self->config, i)); i++)
        if (defines_setting(key))
            draft_print(&out, "  %s=%s\n", key, config_text(self->config, key));
    return job_say(self, work, out.text);
}

static e2c_status begin(e2c_job *self) {
    TRY(check_begin(&self->check, self->env, self->config));
    limit_survey_watch(self->survey, self->check);
    return E2C_OK;
}

static e2c_status play(e2c_job *self, workspace *work) {
    (void)work;
    e2c_status status = self->check ? E2C_OK : begin(self);
    if (status == E2C_OK)
        status = AS_HOST(self, check_play(job_running(self), self->check));
    if (status != E2C_OK) {
        e2c_check_destroy(self->check);
        self->check = NULL;
    }
    return status;
}

static void show_random_policy(draft *out, const e2c_metrics *metrics, const e2c_team *agents) {
    draft_print(out, "A random policy, on average over %.0f episodes:\n  return %.6g\n",
                metrics->values[METRIC_EPISODES], metrics->values[METRIC_RETURN]);
    for (uint32_t i = 0; i < agents->cost_count; i++)
        draft_print(out, "  cost %s %.6g\n", agents->costs[i].name,
                    metrics->values[METRIC_COSTS + i]);
    draft_print(out, "  %.4g steps an episode, at %s steps/s on one thread\n",
                metrics->values[METRIC_LENGTH], short_number(metrics->values[METRIC_SPEED]).text);
}

/* A simulator's message may hold any bytes, and JSON may not. */
static const char *as_unicode(workspace *work, const char *message) {
    if (text_is_plain(message))
        return message;
    draft out = draft_begin(work);
    for (; *message; message++)
        draft_write(&out, (unsigned char)*message < 0x80 ? message : "?", 1);
    return out.text;
}

static e2c_status conclude(e2c_job *self, workspace *work) {
    const e2c_check *check = self->check;
    json_t *faults = work_keep(work, json_array()), *metrics = work_keep(work, json_object());
    draft out = draft_begin(work);
    for (uint32_t i = 0; i < check->metrics.count; i++)
        work_set(work, metrics, check->metrics.names[i], number_or_null(check->metrics.values[i]));
    if (check->metrics.values[METRIC_EPISODES] > 0) {
        show_random_policy(&out, &check->metrics, self->env->spec.team);
        limit_survey_show(&out, metrics, work, self->survey);
    }
    for (uint32_t i = 0; i < check->fault_count; i++) {
        draft_print(&out, "Fault: %s\n", check->faults[i]);
        work_append(work, faults, json_string(as_unicode(work, check->faults[i])));
    }
    self->passed = check->fault_count == 0;
    draft_add(&out, self->passed ? "No faults found.\n" : "");
    hold_json(&self->result,
              work_keep(work, json_pack("{s:O, s:O}", "faults", faults, "metrics", metrics)));
    return job_say(self, work, out.text);
}

job_plan plan_of_check(void) {
    static const job_stage set_up[] = {task_assign_keys, open_task, describe, NULL};
    static const job_stage stages[] = {play, conclude, NULL};
    return (job_plan){set_up, stages};
}
