/* `e2c sweep`: keeps every core busy with the runs of a grid. */
#include "child.h"
#include "memory.h"
#include "platform/clock.h"
#include "platform/disk.h"
#include "signals.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_JOBS = 4096 };

static const double POLL_SECONDS = 0.01;

typedef struct job {
    process_child child;
    uint32_t run;
} job;

typedef struct sweep {
    arguments given;
    e2c_sweep *plan;
    outcome inspection; /* A failure ends the sweep. */
    char *config;       /* The text of --config. */
    uint64_t most_jobs, shard, shard_count;
    uint32_t *waiting; /* [waiting_count] The runs of this shard that have no verdict yet. */
    size_t waiting_count, started;
    job *jobs; /* [job_count] Those under way. */
    size_t job_count;
    size_t total, failed;
    size_t counts[E2C_OUTCOME_REPORTED + 1]; /* Of the complete runs. */
    double start_time, start_work;           /* Work is counted in runs. */
} sweep;

static outcome read_flags(sweep *self, const arguments *given) {
    const char *jobs = given->flags[FLAG_JOBS], *shard = given->flags[FLAG_SHARD];
    self->most_jobs = e2c_core_count();
    const char *rest = jobs ? parse_whole(&self->most_jobs, jobs) : "";
    if (!rest || *rest || self->most_jobs < 1 || self->most_jobs > MOST_JOBS)
        return fail(BAD_INPUT, "--jobs takes a number from 1 to %d, not %s", MOST_JOBS, jobs);
    rest = parse_whole(&self->shard, shard ? shard : "0/1");
    rest = rest && *rest == '/' ? parse_whole(&self->shard_count, rest + 1) : NULL;
    if (!rest || *rest || self->shard_count < 1 || self->shard > self->shard_count)
        return fail(BAD_INPUT, "--shard takes I/N, with I from 1 to N or from 0 to N-1, not %s",
                    shard);
    const char *config = given->flags[FLAG_CONFIG];
    if (config && disk_kind_of(config) == DISK_PIPE)
        return fail(BAD_INPUT, "%s is a pipe, but a sweep reads --config more than once", config);
    return DONE;
}

/* Null after a failure. */
static const e2c_sweep_run *inspect(sweep *self, uint32_t index) {
    const e2c_sweep_run *run = NULL;
    if (self->inspection == DONE)
        self->inspection = from_work(e2c_sweep_inspect(&run, self->plan, index));
    return self->inspection == DONE ? run : NULL;
}

static void list_waiting_runs(sweep *self) {
    self->waiting = allocate(e2c_sweep_run_count(self->plan), sizeof *self->waiting);
    for (uint64_t i = self->shard % self->shard_count; i < e2c_sweep_run_count(self->plan);
         i += self->shard_count) {
        const e2c_sweep_run *run = inspect(self, (uint32_t)i);
        self->total++;
        if (run && run->summary)
            self->counts[run->outcome]++;
        else
            self->waiting[self->waiting_count++] = (uint32_t)i;
    }
}

static size_t missed(const sweep *self) {
    return self->counts[E2C_OUTCOME_OVER] + self->counts[E2C_OUTCOME_NOT_CONFIRMED];
}

static size_t ended(const sweep *self) {
    return self->counts[E2C_OUTCOME_MET] + missed(self) + self->counts[E2C_OUTCOME_REPORTED] +
           self->failed;
}

static void count_failure(sweep *self, const char *directory, const char *cause) {
    self->failed++;
    note("[%zu/%zu] %s FAILED: %s", ended(self), self->total, directory, cause);
}

static void start_next(sweep *self) {
    job *next = &self->jobs[self->job_count];
    next->run = self->waiting[self->started++];
    const e2c_sweep_run *run = inspect(self, next->run);
    if (!run)
        return;
    self->start_work += run->share;
    if (child_start(&next->child, &self->given, self->config, run) == DONE)
        self->job_count++;
    else
        count_failure(self, run->directory, failure_message());
}

static void take_ending(sweep *self, const e2c_sweep_run *run, const process_ending *ending) {
    if (run)
        child_tidy(run);
    if (run && run->summary) {
        self->counts[run->outcome]++;
        say("[%zu/%zu] %s: %s\n", ended(self), self->total, run->directory, run->summary);
    } else if (run && !stop_requested()) {
        count_failure(self, run->directory, child_failure(run, ending).text);
    }
}

/* Returns whether any job had ended. */
static bool reap(sweep *self) {
    size_t before = self->job_count;
    for (size_t i = before; i-- > 0;) {
        process_ending ending;
        if (!process_has_ended(&ending, self->jobs[i].child))
            continue;
        take_ending(self, inspect(self, self->jobs[i].run), &ending);
        self->jobs[i] = self->jobs[--self->job_count];
    }
    return self->job_count < before;
}

static void show_status(sweep *self) {
    double work = (double)ended(self);
    for (size_t i = 0; i < self->job_count; i++) {
        const e2c_sweep_run *run = inspect(self, self->jobs[i].run);
        work += run ? run->share : 0;
    }
    double minutes = ((double)self->total - work) / (work - self->start_work) *
                     (clock_seconds() - self->start_time) / 60;
    bool known = isfinite(minutes) && minutes >= 0;
    status_show(work / (double)self->total,
                phrase_of("%zu/%zu runs  %s%zu running  %zu failed", ended(self), self->total,
                          known ? phrase_of("%.1f min left  ", minutes).text : "", self->job_count,
                          self->failed)
                    .text);
}

static void run_jobs(sweep *self) {
    self->jobs = allocate(self->most_jobs, sizeof *self->jobs);
    self->start_time = clock_seconds();
    self->start_work = (double)ended(self);
    bool stopping = false;
    defer_kill(true);
    while (self->job_count || (self->started < self->waiting_count && !stopping)) {
        if (kill_requested() || self->inspection != DONE) {
            process_kill_children();
            break;
        }
        if (stop_requested() && !stopping) {
            stopping = true;
            for (size_t i = 0; i < self->job_count; i++)
                process_ask_to_stop(self->jobs[i].child);
            note("Saving the runs under way. A second signal kills them.");
        }
        while (!stopping && self->job_count < self->most_jobs &&
               self->started < self->waiting_count)
            start_next(self);
        if (!reap(self))
            clock_sleep(POLL_SECONDS);
        if (self->job_count && status_due())
            show_status(self);
    }
    defer_kill(false);
}

static void show_counts(const sweep *self) {
    size_t unlimited = self->counts[E2C_OUTCOME_REPORTED];
    say("%zu run%s: ", self->total, plural(self->total));
    if (self->counts[E2C_OUTCOME_MET] + missed(self))
        say("%zu met every limit, %zu did not", self->counts[E2C_OUTCOME_MET], missed(self));
    if (missed(self))
        say(" (%zu over, %zu not confirmed)", self->counts[E2C_OUTCOME_OVER],
            self->counts[E2C_OUTCOME_NOT_CONFIRMED]);
    say("%s%s%zu failed.\n", self->counts[E2C_OUTCOME_MET] + missed(self) ? ", " : "",
        unlimited ? phrase_of("%zu had no limit, ", unlimited).text : "", self->failed);
}

static outcome conclude(sweep *self) {
    const char *directory = self->given.flags[FLAG_OUT];
    if (!inspect(self, 0))
        return FAILED;
    if (ended(self) < self->total)
        return fail(FAILED, "interrupted after %zu of %zu runs; the same command continues it",
                    ended(self) - self->failed, self->total);
    show_counts(self);
    outcome result = DONE;
    if (self->shard_count > 1)
        say("Once every shard is done: %s report %s\n", shell_word(self->given.program).text,
            shell_word(directory).text);
    else if (self->failed < self->total)
        result = write_report(directory);
    if (self->failed)
        return fail(FAILED,
                    "%zu run%s failed; see " OUTPUT_FILE " in each. The same command retries them.",
                    self->failed, plural(self->failed));
    return result == DONE && missed(self) ? NOT_MET : result;
}

static outcome plan_sweep(sweep *self) {
    arguments *given = &self->given;
    e2c_job_spec spec = {sizeof spec, .directory = given->flags[FLAG_OUT],
                         .task = given->operands[0], .keys = given->keys,
                         .key_count = given->key_count};
    e2c_config *config = NULL;
    outcome result = config_from(&config, given);
    if (result == DONE && given->flags[FLAG_CONFIG])
        result = child_read_config(&self->config, given->flags[FLAG_CONFIG]);
    if (result == DONE) {
        e2c_status status = e2c_sweep_create(&self->plan, &spec, config);
        result = status == E2C_ERROR_IO ? from_work(status) : from_input(status);
    }
    e2c_config_destroy(config);
    return result;
}

static outcome run_sweep(const arguments *given) {
    sweep self = {.given = *given};
    outcome result = read_flags(&self, given);
    if (result == DONE)
        result = plan_sweep(&self);
    if (result == DONE) {
        /* Or each run would start an idle thread for every core. */
        if (!getenv("OPENBLAS_NUM_THREADS"))
            process_set_variable("OPENBLAS_NUM_THREADS", "1");
        catch_stop_signals();
        list_waiting_runs(&self);
        note("Sweeping %zu run%s in %s: %zu to do, up to %zu at a time.", self.total,
             plural(self.total), given->flags[FLAG_OUT], self.waiting_count,
             (size_t)self.most_jobs);
        run_jobs(&self);
        result = conclude(&self);
    }
    free(self.config);
    free(self.waiting);
    free(self.jobs);
    e2c_sweep_destroy(self.plan);
    return result;
}

const command sweep_command = {
    .name = "sweep",
    .run = run_sweep,
    .operands = {"TASK"},
    .keys = "[key=a,b,c ...] [seed=1..10]",
    .flags = {[FLAG_CONFIG] = CONFIG_HELP,
              [FLAG_OUT] = "Where the runs go. The same command resumes the sweep there, and one "
                           "with more values extends it.",
              [FLAG_JOBS] = "How many runs at a time. Default: one for each core.",
              [FLAG_SHARD] = "Do only every N-th run, from the I-th on. Shards may share DIR."},
    .needs_out = true,
    .summary = "Train every combination of the keys' values, and report on them all.",
};
