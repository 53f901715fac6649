/* A host that handles faults, and one that forks. */
#include "platform/clock.h"
#include "support/toy.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEYS "threads=3 envs=64 rollout=8 steps=4096 episodes=10 actor.layers=dense8"

enum { PATIENCE_SECONDS = 60 };

static int exit_status_of(pid_t child) {
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(WIFEXITED(status), "the child died: %s", strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

static pid_t fork_with_deadline(void) {
    pid_t child = fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(PATIENCE_SECONDS);
    }
    return child;
}

static void touch_mapping(int protection) {
    *(volatile char *)mmap(NULL, 1, protection, MAP_SHARED, fileno(tmpfile()), 0) = 1;
}

static void write_where_forbidden(void) {
    touch_mapping(PROT_NONE);
}

static void write_past_a_file(void) {
    touch_mapping(PROT_WRITE);
}

static int descend(volatile const char *above, size_t depth) {
    volatile char frame[1024] = {*above};
    return depth ? descend(frame, depth - 1) + frame[0] : 0;
}

static void overflow_the_stack(void) {
    descend("", SIZE_MAX);
}

static void write_to_a_closed_pipe(void) {
    int ends[2];
    if (pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "", 1) > 0)
        _exit(0);
}

/* Without a cause, it is raised: how to provoke it depends on the CPU. */
static const struct {
    int number;
    void (*cause)(void);
} faults[] = {{SIGSEGV, write_where_forbidden},
              {SIGSEGV, overflow_the_stack},
              {SIGBUS, write_past_a_file},
              {SIGPIPE, write_to_a_closed_pipe},
              {SIGFPE, NULL},
              {SIGILL, NULL},
              {SIGTRAP, NULL},
              {SIGSYS, NULL}};

static pthread_t host_thread;

static e2c_status fail_on_a_worker(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)frame, (void)state;
    int index = *(const int *)self->extra;
    if (pthread_equal(pthread_self(), host_thread)) {
        clock_sleep(0.01); /* Leaves instances for the workers. */
        return E2C_OK;
    }
    faults[index].cause ? faults[index].cause() : (void)raise(faults[index].number);
    _exit(0);
}

START_TEST(a_fault_in_a_callback_on_a_worker_reaches_the_hosts_handler) {
    pid_t child = fork_with_deadline();
    if (child == 0) {
        struct sigaction action = {.sa_handler = _exit, .sa_flags = SA_ONSTACK};
        sigaction(faults[_i].number, &action, NULL);
        host_thread = pthread_self();
        toy task = {.play = fail_on_a_worker, .max_steps = 5, .extra = &_i};
        e2c_trainer_run(run_open(&task, config_of(KEYS)).trainer);
        _exit(0);
    }
    ck_assert_int_eq(exit_status_of(child), faults[_i].number);
}
END_TEST

static uint64_t finish(run self) {
    uint64_t digest = e2c_trainer_run(self.trainer) == E2C_OK ? run_digest(self) : 0;
    run_close(self);
    return digest;
}

/* With the workers still spinning, and asleep. */
START_TEST(a_forked_child_may_destroy_or_finish_a_trainer_and_so_may_its_parent) {
    toy task = wander();
    uint64_t usual = finish(run_open(&task, config_of(KEYS)));
    ck_assert_uint_ne(usual, 0);
    run self = run_open(&task, config_of(KEYS));
    for (int finishing = 0; finishing < 2; finishing++) {
        run_iterations(self, 1);
        clock_sleep(0.05 * _i);
        pid_t child = fork_with_deadline();
        if (child == 0 && finishing)
            _exit(finish(self) != usual);
        if (child == 0) {
            run_close(self);
            _exit(0);
        }
        ck_assert_int_eq(exit_status_of(child), 0);
    }
    ck_assert_uint_eq(finish(self), usual);
}
END_TEST

START_TEST(a_forked_child_may_use_an_evaluator) {
    toy task = wander();
    run self = run_open(&task, config_of(KEYS));
    e2c_evaluator *evaluator;
    assert_ok(
        e2c_evaluator_create(&evaluator, e2c_trainer_policy(self.trainer), self.env, self.config));
    /* A thread that is still starting may hold a lock of ASan's, which a fork leaves locked. */
    clock_sleep(0.05);
    pid_t child = fork_with_deadline();
    if (child == 0) {
        e2c_status status = e2c_evaluator_run(evaluator);
        e2c_evaluator_destroy(evaluator);
        _exit(status != E2C_OK);
    }
    ck_assert_int_eq(exit_status_of(child), 0);
    e2c_evaluator_destroy(evaluator);
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_fault_in_a_callback_on_a_worker_reaches_the_hosts_handler, 0,
                        sizeof faults / sizeof *faults);
    tcase_add_loop_test(tests, a_forked_child_may_destroy_or_finish_a_trainer_and_so_may_its_parent,
                        0, 2);
    tcase_add_test(tests, a_forked_child_may_use_an_evaluator);
}
