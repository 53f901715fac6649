/* Probes of training, where a piece of work is one iteration, and of evaluation. */
#include "bench.h"

#include <stdio.h>

enum { DEMO_ITERATIONS = 8 };

static e2c_progress pause_always(e2c_trainer *trainer, void *user) {
    (void)trainer, (void)user;
    return E2C_PAUSE;
}

void start_training(subject *self) {
    must(e2c_trainer_create(&self->trainer, self->env, self->config));
    must(e2c_trainer_on_progress(self->trainer, pause_always, NULL));
}

/* The metrics are running totals, so a piece of work takes them away before and adds them after. */
static void add_totals(sample *turn, const subject *self, double sign) {
    static const char *const phases[PHASES] = {"time/environment", "time/acting", "time/update"};
    turn->work += sign * subject_metric(self, "steps");
    for (int i = 0; i < PHASES; i++)
        turn->phases[i] += sign * subject_metric(self, phases[i]);
}

static void iterate(sample *turn, subject *self) {
    add_totals(turn, self, -1);
    must(e2c_trainer_run(self->trainer));
    add_totals(turn, self, 1);
}

static void serve_requests(const e2c_env *env) {
    const e2c_env_spec *spec = e2c_env_describe(env);
    for (uint32_t i = 0, count = e2c_env_instance_count(env); i < count; i++) {
        const e2c_frame *frame = e2c_env_frame(env, i);
        if (frame->request != E2C_REQUEST_NONE)
            must(
                (frame->request == E2C_REQUEST_STEP ? spec->step : spec->reset)(frame, spec->user));
    }
}

static void iterate_in_host_loop(sample *turn, subject *self) {
    add_totals(turn, self, -1);
    for (int running = 1; running;) {
        must(e2c_trainer_advance(&running, self->trainer));
        if (running)
            serve_requests(self->env);
    }
    add_totals(turn, self, 1);
}

static void count_flops(sample *turn, subject *self) {
    turn->flops = training_flops(self);
    turn->threads = subject_setting(self, "threads");
}

/* Restates a turn in agent-steps, without the environment's time or the process's first memory. */
static void count_agent_steps(sample *turn, subject *self) {
    double agents = e2c_env_describe(self->env)->team->groups[0].agent_count;
    double batch = agents * subject_metric(self, "steps") / subject_metric(self, "iteration");
    count_flops(turn, self);
    turn->work *= agents;
    turn->flops /= agents;
    snprintf(turn->note, sizeof turn->note, "library: %.0f ns, %.0f bytes",
             1e9 * (turn->seconds - turn->phases[0]) / turn->work,
             (peak_bytes() - self->bytes_at_start) / batch);
}

static e2c_progress finish_early(e2c_trainer *trainer, void *user) {
    (void)trainer;
    return subject_metric(user, "iteration") < DEMO_ITERATIONS ? E2C_CONTINUE : E2C_FINISH;
}

/* A run allocates when it starts, so a few iterations and the test reach the whole run's peak. */
static void run_short_demo(sample *turn, subject *self) {
    e2c_trainer_destroy(self->trainer);
    start_training(self);
    must(e2c_trainer_on_progress(self->trainer, finish_early, self));
    must(e2c_trainer_run(self->trainer));
    turn->work++;
}

static void create_policy(subject *self) {
    must(e2c_policy_create(&self->policy, e2c_env_describe(self->env)->team, self->config));
}

static void evaluate(sample *turn, subject *self) {
    e2c_evaluator *evaluator;
    double episodes, length;
    must(e2c_evaluator_create(&evaluator, self->policy, self->env, self->config));
    must(e2c_evaluator_run(evaluator));
    const e2c_metrics *metrics = e2c_verdict_metrics(e2c_evaluator_verdict(evaluator));
    must(e2c_metrics_get(&episodes, metrics, "episodes"));
    must(e2c_metrics_get(&length, metrics, "episode_length"));
    e2c_evaluator_destroy(evaluator);
    turn->work += episodes * length;
}

static void count_acting_flops(sample *turn, subject *self) {
    turn->flops = acting_flops(self);
    turn->threads = subject_setting(self, "threads");
}

const probe training_probe = {"steps", start_training, iterate, count_flops};
const probe host_loop_probe = {"steps", start_training, iterate_in_host_loop, count_flops};
const probe team_size_probe = {"agent-steps", start_training, iterate, count_agent_steps};
const probe demo_probe = {"short runs", start_training, run_short_demo, NULL};
const probe evaluation_probe = {"steps", create_policy, evaluate, count_acting_flops};
