#include "job/progress.h"

#include "base/text.h"
#include "platform/clock.h"
#include "system/ranks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LIMITS_IN_STATUS = 3 };

/* A launcher may kill a second after it asks, and a request is heard only between iterations. So a
 * slow iteration is saved unasked, if that takes no more than a small share of the time. */
static const double SLOW_SECONDS = 0.25, SAVING_SHARE = 0.05;

double metric_value(const e2c_metrics *metrics, const char *prefix, const char *name) {
    const char *each;
    for (uint32_t i = 0; (each = e2c_metrics_name(metrics, i)); i++)
        if (text_starts_with(each, prefix) && strcmp(each + strlen(prefix), name) == 0)
            return e2c_metrics_value(metrics, i);
    return NAN;
}

typedef struct status_line {
    e2c_news_kind kind;
    double share;
    char text[ERROR_SIZE];
} status_line;

static void add_part(status_line *line, field part) {
    size_t length = strlen(line->text);
    snprintf(line->text + length, sizeof line->text - length, "%s%s", length ? "  " : "",
             part.text);
}

static e2c_progress tell(e2c_job *self, e2c_news news) {
    news.struct_size = sizeof news;
    fpmode_restore(self->host_mode);
    e2c_progress wish =
        self->spec.progress ? self->spec.progress(&news, self->spec.user) : E2C_CONTINUE;
    self->host_mode = fpmode_enter();
    return wish;
}

void progress_announce(e2c_job *self, const char *sentence) {
    tell(self, (e2c_news){.kind = E2C_NEWS_ANNOUNCEMENT, .line = sentence});
}

static void describe_costs(status_line *line, job_pace *pace, const e2c_job *self) {
    const e2c_metrics *metrics = e2c_trainer_metrics(self->trainer);
    const e2c_team *agents = e2c_env_describe(self->env)->team;
    const e2c_limit *limit;
    for (uint32_t i = 0; i < LIMITS_IN_STATUS && (limit = e2c_trainer_limit(self->trainer, i));
         i++) {
        add_part(line, field_of("%s %s/%s", limit->name,
                                short_number(metric_value(metrics, "measured/", limit->name)).text,
                                short_number(limit->value).text));
        double multiplier = metric_value(metrics, "multiplier/", limit->name);
        if (!isnan(multiplier))
            add_part(line, field_of("multiplier %.2f", multiplier));
    }
    if (e2c_trainer_limit(self->trainer, 0) || agents->cost_count == 0)
        return;
    double cost = metric_value(metrics, "cost/", agents->costs[0].name);
    pace->latest_cost = isnan(cost) ? pace->latest_cost : cost;
    add_part(line, field_of("%s %s", agents->costs[0].name, short_number(pace->latest_cost).text));
}

static void describe_iteration(status_line *line, e2c_job *self) {
    const e2c_metrics *metrics = e2c_trainer_metrics(self->trainer);
    double share = line->share = metric_value(metrics, "", "progress"),
           earned = metric_value(metrics, "", "return");
    double left = metric_value(metrics, "", "seconds") * (1 - share) / share;
    self->pace.latest_return = isnan(earned) ? self->pace.latest_return : earned;
    line->kind = share < 1 ? E2C_NEWS_STATUS : E2C_NEWS_MILESTONE;
    add_part(line,
             share < 1 ? field_of("%s left", short_duration(left).text) : field_of("trained"));
    add_part(line, field_of("return %s", short_number(self->pace.latest_return).text));
    describe_costs(line, &self->pace, self);
    add_part(line, field_of("%s steps/s",
                            short_number(metric_value(metrics, "", "steps_per_second")).text));
}

/* A checkpoint opens both validation and a run's test, so that neither can cost what came before.
 */
static void describe_test(status_line *line, e2c_job *self, const e2c_test_progress *test) {
    job_pace *pace = &self->pace;
    bool begins = test->validating ? !pace->validating : pace->test_start == 0;
    size_t count = self->trainer ? 1 : self->condition_count;
    pace->checkpoint_due |= begins && self->trainer;
    pace->validating = test->validating;
    if (test->validating) {
        line->share = 1;
        add_part(line, field_of("choosing the policy: %" PRIu64 " of %" PRIu64
                                " episodes for one candidate",
                                test->episodes, test->budget));
        return;
    }
    if (begins) {
        pace->test_start = clock_seconds();
        pace->test_episodes = test->episodes;
        line->kind = count == 1 ? E2C_NEWS_MILESTONE : E2C_NEWS_STATUS;
    }
    double each =
        (clock_seconds() - pace->test_start) / (double)(test->episodes - pace->test_episodes);
    line->share = ((double)self->condition + (double)test->episodes / (double)test->next_look) /
                  (double)count;
    add_part(line, count > 1 ? field_of("condition %zu of %zu", self->condition + 1, count)
                             : field_of("testing"));
    add_part(line,
             field_of("%" PRIu64 " of %" PRIu64 " episodes", test->episodes, test->next_look));
    if (isfinite(each))
        add_part(line,
                 field_of("%s left",
                          short_duration(each * (double)(test->next_look - test->episodes)).text));
    if (test->next_look < test->budget)
        add_part(line, field_of("more if it is close, up to %" PRIu64, test->budget));
}

void progress_begin(e2c_job *self) {
    self->pace.checkpoint_interval = config_settings(self->config).checkpoint_seconds;
    self->pace.last_call = self->pace.last_checkpoint = clock_seconds();
}

e2c_status progress_save(e2c_job *self) {
    double start = clock_seconds();
    workspace work = workspace_begin(self->given);
    work.lock = &self->lock;
    e2c_status status = workspace_end(&work, self->save(self, &work));
    self->pace.last_checkpoint = clock_seconds();
    self->pace.checkpoint_cost = self->pace.last_checkpoint - start;
    self->pace.checkpoint_due = status != E2C_OK;
    return job_agree(self, status);
}

/* The first rank decides, as all must save together. Saving reports a lost directory. */
static e2c_status save_if_due(e2c_job *self) {
    job_pace *pace = &self->pace;
    double now = clock_seconds(), unsaved = now - pace->last_checkpoint;
    bool slow =
        now - pace->last_call >= SLOW_SECONDS && pace->checkpoint_cost <= SAVING_SHARE * unsaved;
    bool due = pace->checkpoint_due || slow || unsaved >= pace->checkpoint_interval ||
               check_directory(&self->lock) != E2C_OK;
    TRY(ranks_share(&self->memory.hooks, &due, sizeof due));
    if (due)
        TRY(progress_save(self));
    pace->last_call = clock_seconds();
    return E2C_OK;
}

e2c_progress progress_report(const e2c_test_progress *test, void *job) {
    e2c_job *self = job;
    self->host_mode = fpmode_enter();
    status_line line = {0};
    if (test)
        describe_test(&line, self, test);
    else
        describe_iteration(&line, self);
    e2c_progress wish =
        tell(self, (e2c_news){.kind = line.kind, .share = fmin(line.share, 1), .line = line.text});
    if (self->save && !work_require(self->work, save_if_due(self)))
        wish = E2C_PAUSE;
    fpmode_restore(self->host_mode);
    return wish;
}

e2c_status progress_end(e2c_job *self, workspace *work, e2c_status status,
                        const e2c_verdict *verdict) {
    TRY(work_status(work));
    if (status == E2C_OK && (self->has_requests || verdict))
        return E2C_OK;
    self->paused = status == E2C_OK;
    bool worth_saving =
        self->paused || status == E2C_ERROR_ENVIRONMENT || status == E2C_ERROR_CALLBACK;
    if (!worth_saving || !self->save)
        return status;
    const char *cause = self->paused ? "paused" : work_format(work, "%s", e2c_error_message());
    e2c_status saving = progress_save(self);
    if (saving != E2C_OK)
        return FAIL(saving == E2C_ERROR_MEMORY ? saving : E2C_ERROR_IO,
                    "%s\nIt could not be saved: %s", cause, e2c_error_message());
    return self->paused ? E2C_OK : FAIL(status, "%s", cause);
}
