/* `e2c sweep`: keeps every core busy with the runs of a grid. */
#include "../memory.h"
#include "../report/markup.h"
#include "../report/measure.h"
#include "../report/report.h"
#include "../run.h"
#include "../setup.h"
#include "../signals.h"
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_JOBS = 4096, POLL_NANOSECONDS = 10 * 1000 * 1000 };

typedef struct job {
    pid_t child;
    path directory;
} job;

typedef struct sweep {
    grid runs;
    const char *directory;
    field config; /* The path of the copy of --config. */
    uint64_t most_jobs, shard, shard_count;
    size_t *waiting; /* [waiting_count] The runs of this shard that have no verdict yet. */
    size_t waiting_count, started;
    job *jobs; /* [job_count] Those under way. */
    size_t job_count;
    size_t total, unlimited, failed;
    size_t counts[STANDING_COUNT]; /* Of the runs with a limit, by their verdict. */
    double start_time, start_work; /* Work is counted in runs. */
} sweep;

static outcome read_flags(sweep *self, const arguments *given) {
    const char *jobs = given->flags[FLAG_JOBS], *shard = given->flags[FLAG_SHARD];
    cpu_set_t cores;
    self->most_jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    const char *rest = jobs ? parse_whole(&self->most_jobs, jobs) : "";
    if (!rest || *rest || self->most_jobs < 1 || self->most_jobs > MOST_JOBS)
        return fail(BAD_INPUT, "--jobs takes a number from 1 to %d, not %s", MOST_JOBS, jobs);
    rest = parse_whole(&self->shard, shard ? shard : "0/1");
    rest = rest && *rest == '/' ? parse_whole(&self->shard_count, rest + 1) : NULL;
    if (!rest || *rest || self->shard_count < 1 || self->shard > self->shard_count)
        return fail(BAD_INPUT, "--shard takes I/N, with I from 1 to N or from 0 to N-1, not %s",
                    shard);
    const char *config = given->flags[FLAG_CONFIG];
    struct stat status;
    if (config && stat(config, &status) == 0 && S_ISFIFO(status.st_mode))
        return fail(BAD_INPUT, "%s is a pipe, but a sweep reads --config more than once", config);
    return DONE;
}

/* Runs start hours apart, and the file may be edited meanwhile. So they read a copy in memory,
 * through a descriptor that they inherit. */
static outcome freeze_config(sweep *self, arguments *given) {
    const char *name = given->flags[FLAG_CONFIG];
    int original = open(name, O_RDONLY | O_CLOEXEC), copy = memfd_create("config", 0);
    struct stat status;
    outcome result = DONE;
    if (original < 0 || copy < 0 || fstat(original, &status) != 0 ||
        (status.st_size &&
         sendfile(copy, original, NULL, (size_t)status.st_size) != status.st_size))
        result = fail(FAILED, "cannot copy %s: %s", name, strerror(errno));
    if (original >= 0)
        close(original);
    self->config = field_of("/proc/self/fd/%d", copy);
    given->flags[FLAG_CONFIG] = self->config.text;
    return result;
}

static path directory_of(const sweep *self, size_t run) {
    return path_in(self->directory, grid_name(&self->runs, run).text);
}

/* Counts the run if it has written its result and, last of all, its report. */
static json_t *take_result(sweep *self, const char *directory) {
    json_t *result = NULL;
    if (!holds(directory, REPORT_FILE) ||
        read_json(&result, path_in(directory, RESULT_FILE).text) != DONE)
        return NULL;
    ++*(has_limits(result) ? &self->counts[standing_of(result)] : &self->unlimited);
    return result;
}

static void list_waiting_runs(sweep *self) {
    self->waiting = allocate(self->runs.run_count, sizeof *self->waiting);
    for (size_t run = 0; run < self->runs.run_count; run++) {
        if (run % self->shard_count != self->shard % self->shard_count)
            continue;
        self->total++;
        path directory = directory_of(self, run);
        json_t *result = take_result(self, directory.text);
        if (!result)
            self->waiting[self->waiting_count++] = run;
        json_decref(result);
    }
}

static size_t missed(const sweep *self) {
    return self->counts[STANDING_OVER] + self->counts[STANDING_UNCONFIRMED];
}

static size_t ended(const sweep *self) {
    return self->counts[STANDING_MET] + missed(self) + self->unlimited + self->failed;
}

static void count_failure(sweep *self, const char *directory, const char *cause) {
    self->failed++;
    note("[%zu/%zu] %s FAILED: %s", ended(self), self->total, directory, cause);
}

static void start_next(sweep *self) {
    size_t run = self->waiting[self->started++];
    job *next = &self->jobs[self->job_count];
    next->directory = directory_of(self, run);
    self->start_work += child_progress(next->directory.text);
    if (child_start(&next->child, &self->runs, run, next->directory.text) == DONE)
        self->job_count++;
    else
        count_failure(self, next->directory.text, failure_message());
}

static void take_ending(sweep *self, const char *directory, int status) {
    json_t *result = take_result(self, directory);
    if (result) {
        say("[%zu/%zu] %s: return %s, %s\n", ended(self), self->total, directory,
            short_number(number_at(result, "return")).text, verdict_word(result));
    } else if (!stop_requested()) {
        count_failure(self, directory, child_failure(directory, status).text);
    }
    json_decref(result);
}

/* Returns whether any job had ended. */
static bool reap(sweep *self) {
    size_t before = self->job_count;
    for (size_t i = before; i-- > 0;) {
        int status = 0;
        if (waitpid(self->jobs[i].child, &status, WNOHANG) == 0)
            continue;
        take_ending(self, self->jobs[i].directory.text, status);
        self->jobs[i] = self->jobs[--self->job_count];
    }
    return self->job_count < before;
}

static void show_status(const sweep *self) {
    double work = (double)ended(self);
    for (size_t i = 0; i < self->job_count; i++)
        work += child_progress(self->jobs[i].directory.text);
    double rate = (work - self->start_work) / (monotonic_seconds() - self->start_time);
    field fields[] = {
        field_of("%zu/%zu runs", ended(self), self->total),
        field_of("%s left", short_duration(((double)self->total - work) / rate).text),
        field_of("%zu running", self->job_count),
        field_of("%zu failed", self->failed),
    };
    status_show(work / (double)self->total, fields, COUNT_OF(fields) - (self->failed == 0));
}

static void run_jobs(sweep *self) {
    self->jobs = allocate(self->most_jobs, sizeof *self->jobs);
    self->start_time = monotonic_seconds();
    self->start_work = (double)ended(self);
    bool stopping = false;
    defer_kill(true);
    while (self->job_count || (self->started < self->waiting_count && !stopping)) {
        if (kill_requested() || check_directory() != DONE) {
            children_kill();
            break;
        }
        if (stop_requested() && !stopping) {
            stopping = true;
            for (size_t i = 0; i < self->job_count; i++)
                kill(self->jobs[i].child, STOP_SIGNAL);
            note("Saving the runs under way. A second signal kills them.");
        }
        while (!stopping && self->job_count < self->most_jobs &&
               self->started < self->waiting_count)
            start_next(self);
        if (!reap(self))
            nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
        if (self->job_count && status_due())
            show_status(self);
    }
    defer_kill(false);
}

static void show_counts(const sweep *self) {
    say("%zu run%s: ", self->total, plural(self->total));
    if (self->counts[STANDING_MET] + missed(self))
        say("%zu met every limit, %zu did not", self->counts[STANDING_MET], missed(self));
    if (missed(self))
        say(" (%zu over, %zu not confirmed)", self->counts[STANDING_OVER],
            self->counts[STANDING_UNCONFIRMED]);
    say("%s%s%zu failed.\n", self->counts[STANDING_MET] + missed(self) ? ", " : "",
        self->unlimited ? field_of("%zu had no limit, ", self->unlimited).text : "", self->failed);
}

static outcome conclude(const sweep *self) {
    if (check_directory() != DONE)
        return FAILED;
    if (ended(self) < self->total)
        return fail(FAILED, "interrupted after %zu of %zu runs; the same command continues it",
                    ended(self) - self->failed, self->total);
    show_counts(self);
    outcome result = DONE;
    if (self->shard_count > 1)
        say("Once every shard is done: %s report %s\n", shell_word(self->runs.given->program).text,
            shell_word(self->directory).text);
    else if (self->failed < self->total)
        result = report_write(self->directory);
    if (self->failed)
        return fail(FAILED,
                    "%zu run%s failed; see " OUTPUT_FILE " in each. The same command retries them.",
                    self->failed, plural(self->failed));
    return result == DONE && missed(self) ? NOT_MET : result;
}

static outcome run_sweep(const arguments *given) {
    sweep self = {.directory = given->flags[FLAG_OUT]};
    arguments frozen = *given;
    outcome result = read_flags(&self, given);
    if (result == DONE)
        result = grid_create(&self.runs, &frozen);
    if (result == DONE && given->flags[FLAG_CONFIG])
        result = freeze_config(&self, &frozen);
    if (result == DONE)
        result = grid_join(&self.runs, self.directory);
    if (result == DONE) {
        /* Or each run would start an idle thread for every core. */
        setenv("OPENBLAS_NUM_THREADS", "1", 0);
        signal(SIGCHLD, SIG_DFL);
        catch_stop_signals();
        list_waiting_runs(&self);
        note("Sweeping %zu run%s in %s: %zu to do, up to %zu at a time.", self.total,
             plural(self.total), self.directory, self.waiting_count, (size_t)self.most_jobs);
        run_jobs(&self);
        result = conclude(&self);
    }
    free(self.waiting);
    free(self.jobs);
    grid_free(&self.runs);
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
