/* A run's phases: rollout and learning, now and then a validation, and at last the test. */
#include "core/clock.h"
#include "core/error.h"
#include "core/random.h"
#include "core/ranks.h"
#include "train/trainer.h"

static uint64_t seed_for(const e2c_trainer *self, uint64_t purpose) {
    return random_branch((uint64_t)self->plan.keys.seed, purpose);
}

static uint32_t test_episodes(const e2c_trainer *self) {
    return plan_test_episodes(&self->plan, self->totals.episode_length);
}

/* Adds the time since the last call to that of training, of which the test is no part. */
static void count_time(e2c_trainer *self) {
    double now = clock_seconds();
    if (self->at.phase < PHASE_TEST)
        self->totals.seconds += now - self->clock;
    self->clock = now;
}

static void start_rollout(e2c_trainer *self) {
    position *at = &self->at;
    bool fresh = !at->episodes_under_way;
    at->restarts += fresh;
    self->now = plan_schedule(&self->plan, at->iteration, self->totals.episode_length);
    uint64_t seed = random_branch(seed_for(self, SEED_TRAINING), at->iteration);
    rollout_start(&self->experience, random_branch(seed, at->restarts), fresh);
}

/* Every candidate plays the same validation episodes, and the test plays others. */
static void start_phase(e2c_trainer *self) {
    if (self->at.phase == PHASE_ROLLOUT) {
        start_rollout(self);
    } else if (self->at.phase == PHASE_VALIDATION) {
        /* A checkpoint after it holds no instance, so neither may the run that goes on. */
        if (self->entropy)
            entropy_forget_instances(self->entropy);
        trial_start(&self->test, plan_validation_episodes(&self->plan, self->totals.episode_length),
                    seed_for(self, SEED_VALIDATION), trainer_action_mode(self));
    } else {
        if (self->choice.has_best)
            policy_copy(self->policy, self->choice.best);
        trial_start(&self->test, test_episodes(self), seed_for(self, SEED_TEST),
                    trainer_action_mode(self));
    }
    self->at.episodes_under_way = false;
    self->env->driver = self;
    self->playing = true;
    self->phase_start = clock_seconds();
}

static void absorb_tallies(e2c_trainer *self) {
    const rollout_tally *total = &self->experience.total;
    const double *observations = total->observations;
    for (uint32_t g = 0; g < self->policy->team.group_count; g++) {
        normaliser_absorb(&self->policy->normalisers[g], observations);
        observations += normaliser_tally_size(&self->policy->normalisers[g]);
    }
    normaliser_absorb(&self->judges.context, total->context);
    for (uint32_t c = 0; c < self->env->team.cost_count; c++)
        self->total_costs[c] += total->spent[c];
    double episodes = total->counts[COUNT_EPISODES], *length = &self->totals.episode_length;
    self->at.episodes += (uint64_t)episodes;
    /* One rank may restart alone, and all must agree on when to validate. */
    if (total->counts[COUNT_FRESH_LANES] > 0)
        self->at.episodes_unbroken = 0;
    self->at.episodes_unbroken += (uint64_t)episodes;
    if (episodes > 0) {
        /* The mean over about the last episode of each instance, or the last rollout's if more. */
        double mean = total->counts[COUNT_LENGTH] / episodes;
        double share = fmin(1, episodes / self->stage.all_instances);
        *length = isnan(*length) ? mean : *length + share * (mean - *length);
    }
}

/* One iteration of E2C, after its rollout. */
static e2c_status learn(e2c_trainer *self) {
    const e2c_hooks *hooks = &self->memory.hooks;
    uint64_t shuffle_seed = random_branch(seed_for(self, SEED_SHUFFLE), self->at.iteration);
    TRY(rollout_finish(&self->experience, hooks));
    TRY(constraints_update(self->constraints, self->now.progress, test_episodes(self)));
    TRY(advantages_compute(&self->goals, hooks));
    if (self->plan.constrained)
        TRY(divergence_mark(&self->moved));
    TRY(update_run(&self->learning, random_branch(shuffle_seed, hooks->rank), hooks));
    if (self->plan.constrained)
        TRY(divergence_measure(&self->totals.summed_kl, &self->moved));
    if (self->entropy)
        TRY(entropy_calibrate(self->entropy));
    absorb_tallies(self);
    return E2C_OK;
}

static e2c_status write_logs(e2c_trainer *self) {
    uint64_t iteration = self->at.iteration;
    if (iteration % (uint64_t)self->plan.keys.log_every == 0 || iteration == self->plan.iterations)
        for (uint32_t i = 0; i < self->log_count; i++)
            TRY(log_write(self->logs[i], &self->metrics));
    return E2C_OK;
}

/* Logs the iteration and asks the host how to go on. Any one rank can pause or finish for all. */
static e2c_status close_iteration(bool *paused, e2c_trainer *self) {
    count_time(self);
    report_totals(self);
    self->at.phase = self->at.iteration < self->plan.iterations ? PHASE_ROLLOUT : PHASE_TEST;
    TRY(ranks_agree(&self->memory.hooks, write_logs(self)));

    e2c_progress wish = E2C_CONTINUE;
    if (self->progress) {
        env_leave(self->env);
        wish = self->progress(self, self->progress_user);
        env_enter(self->env);
    }
    double wishes[] = {wish != E2C_CONTINUE && wish != E2C_FINISH, wish == E2C_FINISH};
    TRY(ranks_sum(&self->memory.hooks, wishes, 2));
    *paused = wishes[0] > 0;
    if (wishes[1] > 0)
        self->at.phase = PHASE_TEST;
    return E2C_OK;
}

static e2c_status finish_rollout(bool *paused, e2c_trainer *self) {
    double played = clock_seconds(), seconds = played - self->phase_start;
    double acting = driver_player_seconds(&self->stage, seconds);
    TRY(learn(self));
    self->totals.acting_seconds += acting;
    self->totals.environment_seconds += seconds - acting;
    self->totals.update_seconds += clock_seconds() - played;
    self->at.iteration++;
    self->at.episodes_under_way = true;
    report_iteration(self);

    /* Validation ends the episodes under way, so it waits until long ones have had their turn. */
    bool may_interrupt = self->at.episodes_unbroken >= self->stage.all_instances ||
                         self->at.iteration == self->plan.iterations;
    if (!may_interrupt || !plan_validates(&self->plan, self->at.iteration))
        return close_iteration(paused, self);
    self->at.phase = PHASE_VALIDATION;
    return E2C_OK;
}

static e2c_status finish_phase(bool *paused, e2c_trainer *self) {
    if (self->at.phase == PHASE_ROLLOUT)
        return finish_rollout(paused, self);
    TRY(verdict_finish(self->test.verdict, &self->memory.hooks));
    if (self->at.phase == PHASE_VALIDATION) {
        self->totals.validation_return = verdict_return(self->test.verdict);
        selection_consider(&self->choice, self->policy, self->test.verdict, test_episodes(self));
        return close_iteration(paused, self);
    }
    self->at.phase = PHASE_DONE;
    e2c_status status = trainer_record(self);
    if (status != E2C_OK)
        self->at.phase = PHASE_TEST;
    return status;
}

/* Goes through phases until the end or a pause; with `running`, until there are requests. */
static e2c_status proceed(bool *running, e2c_trainer *self) {
    for (bool paused = false; !paused && self->at.phase != PHASE_DONE;) {
        if (self->env->driver != self)
            self->playing = self->at.episodes_under_way = false;
        if (!self->playing)
            start_phase(self);
        e2c_status status =
            running ? driver_advance(running, &self->stage) : driver_run(&self->stage);
        if (status == E2C_OK && running && *running)
            break;
        self->playing = false;
        TRY(ranks_agree(&self->memory.hooks, status));
        TRY(finish_phase(&paused, self));
    }
    return E2C_OK;
}

static e2c_status enter(bool *running, e2c_trainer *self) {
    if (self->busy)
        return FAIL(E2C_ERROR_STATE, "a trainer cannot be run from one of its own callbacks");
    self->busy = true;
    env_enter(self->env);
    if (!self->playing)
        self->clock = clock_seconds();
    e2c_status status = proceed(running, self);
    if (!self->playing)
        count_time(self);
    env_leave(self->env);
    self->busy = false;
    return status;
}

e2c_status e2c_trainer_run(e2c_trainer *trainer) {
    REQUIRE(trainer);
    TRY(env_require_callbacks(trainer->env));
    return enter(NULL, trainer);
}

e2c_status e2c_trainer_advance(int *running, e2c_trainer *trainer) {
    REQUIRE(running);
    *running = 0;
    REQUIRE(trainer);
    bool more = false;
    TRY(enter(&more, trainer));
    *running = more;
    return E2C_OK;
}
