/* A run's phases: rollouts and learning, the validation of its policies, and the test of one. */
#include "base/error.h"
#include "base/random.h"
#include "base/tuning.h"
#include "platform/clock.h"
#include "system/ranks.h"
#include "train/trainer.h"

void trainer_count_time(e2c_trainer *self) {
    double now = clock_seconds();
    if (self->at.phase < PHASE_TEST)
        self->totals.seconds += now - self->clock;
    self->clock = now;
}

static void start_rollout(e2c_trainer *self) {
    position *at = &self->at;
    bool fresh = !at->episodes_under_way;
    at->restarts += fresh;
    self->now = plan_schedule(&self->plan, at->steps);
    news_weigh(&self->now, &self->totals.news, &self->plan);
    guidance_schedule(&self->now, &self->guidance, at->steps);
    uint64_t seed = random_branch(seed_for(self, SEED_TRAINING), at->iteration);
    rollout_start(&self->rollout, random_branch(seed, at->restarts), fresh,
                  self->totals.episode_length);
    self->at.episodes_under_way = false;
    self->env->driver = self;
    self->playing = true;
    self->phase_start = clock_seconds();
}

static void absorb_sums(e2c_trainer *self) {
    const double *total = self->rollout.outcomes.total;
    running_totals *sums = &self->totals;
    for (uint32_t c = 0; c < self->env->team.cost_count; c++)
        self->total_costs[c] += total[COUNT_COSTS + self->env->team.cost_count + c];
    double episodes = total[COUNT_EPISODES];
    if (episodes == 0)
        return;
    double length = total[COUNT_LENGTH] / episodes;
    double earned = total[COUNT_RETURN] / episodes;
    if (self->at.episodes == 0) {
        sums->episode_length = length;
        sums->first_return = self->at.warm ? NAN : earned;
    }
    sums->least_return = fmin(sums->least_return, earned);
    sums->most_return = fmax(sums->most_return, earned);
    /* The mean over about the last episode of each instance, or the last rollout's if more. */
    double share = fmin(1, episodes / self->driver.all_instances);
    sums->episode_length += share * (length - sums->episode_length);
    self->at.episodes += (uint64_t)episodes;
}

/* Normalisers settle as the run goes on, because moving them moves the policy. */
static e2c_status fit_inputs(e2c_trainer *self) {
    double rate =
        fmax(1.0 / (double)(self->at.iteration + 1), NORMALISER_RATE) * (1 - self->now.progress);
    return inputs_fit(&self->rollout.inputs, rate, self->at.warm, &self->memory.hooks);
}

/* They aim to pass the test that this run will have. */
static e2c_status steer_multipliers(e2c_trainer *self) {
    for (uint32_t i = 0; i < self->env->instance_count; i++)
        evidence_note_unfinished(&self->seen, i, (double)self->env->frames[i].step);
    TRY(evidence_gather(&self->seen, self->at.iteration, &self->memory.hooks));
    for (uint32_t k = 0; k < self->plan.rules->count; k++)
        constraints_expect(self->constraints, k, unseen_reach(&self->seen, k),
                           accident_size(&self->seen, k));
    const running_totals *totals = &self->totals;
    double progress = self->now.progress;
    TRY(constraints_update(self->constraints, progress,
                           plan_test_episodes(&self->plan, totals->episode_length),
                           news_awaited(&totals->news, &self->plan, progress)));
    /* It never falls: a limit that itself makes successes rare must still be able to hold. */
    double ceiling = news_ceiling(&totals->news, &self->plan, progress, totals->episode_length,
                                  totals->most_return);
    constraints_cap(self->constraints, fmax(ceiling, totals->most_multiplier));
    return E2C_OK;
}

/* What the task's reward has to teach decides the trace of GAE, and later weights. */
static e2c_status heed_news(e2c_trainer *self) {
    double news, *interval = &self->totals.decision_interval;
    TRY(news_measure(&news, &self->rollout, &self->memory.hooks));
    TRY(rollout_decision_interval(interval, &self->rollout, &self->memory.hooks));
    plan_discounts(&self->now, &self->plan, self->totals.episode_length, news, *interval);
    news_remember(&self->totals.news, news);
    return E2C_OK;
}

/* Before the update, which may be the one that loses the skill. */
static void note_return(e2c_trainer *self) {
    const double *total = self->rollout.outcomes.total;
    if (total[COUNT_EPISODES] > 0 && self->now.teacher_share == 0 &&
        !(self->plan.constrained && constraints_any_broken(self->constraints)))
        selection_note_return(&self->selection, self->policy,
                              total[COUNT_RETURN] / total[COUNT_EPISODES],
                              self->totals.least_return);
}

/* Actors with nothing to lose get new weights: those that have learned nothing but to explore, and
 * those that no multiplier can make as safe as they were untrained. */
static void restart_if_futile(e2c_trainer *self) {
    uint64_t iterations = self->at.iteration + 1;
    bool due = iterations >= FIRST_RESTART && (iterations & (iterations - 1)) == 0;
    if (!due || self->now.progress > LAST_RESTART || self->at.warm || self->plan.keys.teacher)
        return;
    if (self->totals.most_multiplier > 0
            ? constraints_any_stuck(self->constraints)
            : news_give_up(&self->totals.news, &self->plan, &self->now))
        policy_initialise(self->policy, &self->plan.keys, iterations);
}

/* One iteration of E2C, after its rollout. */
static e2c_status learn(e2c_trainer *self) {
    const e2c_hooks *hooks = &self->memory.hooks;
    uint64_t shuffle_seed = random_branch(seed_for(self, SEED_SHUFFLE), self->at.iteration);
    TRY(outcomes_total(&self->rollout.outcomes, hooks));
    absorb_sums(self);
    TRY(heed_news(self));
    TRY(steer_multipliers(self));
    note_return(self);
    self->totals.most_multiplier =
        fmax(self->totals.most_multiplier, constraints_steepest(self->constraints));
    TRY(advantages_compute(&self->advantages, self->at.iteration == 0, hooks));
    TRY(trust_mark(&self->trust));
    TRY(ppo_update(&self->ppo, &self->optimiser, random_branch(shuffle_seed, hooks->rank), hooks));
    TRY(trust_enforce(&self->trust, hooks));
    restart_if_futile(self);
    if (self->entropy)
        TRY(entropy_calibrate(self->entropy));
    guidance_review(&self->guidance, self->at.steps, self->rollout.outcomes.total);
    return fit_inputs(self);
}

static e2c_status write_logs(e2c_trainer *self) {
    if (self->at.iteration % (uint64_t)self->plan.keys.log_every == 0 || trainer_budget_spent(self))
        for (uint32_t i = 0; i < self->log_count; i++)
            TRY(log_write(self->logs[i], &self->metrics));
    return E2C_OK;
}

e2c_progress trainer_ask(e2c_trainer *self, const e2c_test_progress *test) {
    const trainer_supervisor *keeper = &self->supervisor;
    e2c_progress wish = E2C_CONTINUE;
    if (test ? self->watcher.progress != NULL : self->progress != NULL)
        wish = test ? self->watcher.progress(test, self->watcher.user)
                    : self->progress(self, self->progress_user);
    e2c_progress other = keeper->self ? keeper->progress(test, keeper->self) : E2C_CONTINUE;
    return wish == E2C_CONTINUE || other == E2C_PAUSE ? other : wish;
}

/* Asks the host how to go on. Any one rank can pause or finish for all. */
static e2c_status ask_host(bool *paused, e2c_trainer *self) {
    env_leave(self->env);
    e2c_progress wish = trainer_ask(self, NULL);
    env_enter(self->env);
    double wishes[] = {wish != E2C_CONTINUE && wish != E2C_FINISH, wish == E2C_FINISH};
    TRY(ranks_sum(&self->memory.hooks, wishes, 2));
    *paused = wishes[0] > 0;
    if (wishes[1] > 0 && self->at.phase == PHASE_ROLLOUT)
        trainer_start_selection(self);
    return E2C_OK;
}

static e2c_status finish_rollout(bool *paused, e2c_trainer *self) {
    double played = clock_seconds(), seconds = played - self->phase_start;
    double acting = driver_player_seconds(&self->driver, seconds);
    TRY(learn(self));
    self->totals.acting_seconds += acting;
    self->totals.environment_seconds += seconds - acting;
    self->totals.update_seconds += clock_seconds() - played;
    self->at.iteration++;
    self->at.steps += self->plan.batch;
    self->at.episodes_under_way = true;
    selection_offer(&self->selection, self->policy, self->now.progress,
                    plan_progress(&self->plan, self->at.steps));
    if (trainer_budget_spent(self))
        trainer_start_selection(self);
    trainer_count_time(self);
    report_iteration(self);
    TRY(ranks_agree(&self->memory.hooks, write_logs(self)));
    return ask_host(paused, self);
}

static e2c_status play_rollout(bool *running, bool *paused, e2c_trainer *self) {
    if (self->env->driver != self)
        self->playing = self->at.episodes_under_way = false;
    if (!self->playing)
        start_rollout(self);
    e2c_status status =
        running ? driver_advance(running, &self->driver) : driver_run(&self->driver);
    if (status == E2C_OK && running && *running)
        return E2C_OK;
    self->playing = false;
    TRY(ranks_agree(&self->memory.hooks, status));
    return finish_rollout(paused, self);
}

/* Goes through phases until the end or a pause; with `running`, until there are requests. */
static e2c_status proceed(bool *running, e2c_trainer *self) {
    bool paused = false;
    while (!paused && !(running && *running) && self->at.phase != PHASE_DONE)
        TRY(self->at.phase == PHASE_ROLLOUT ? play_rollout(running, &paused, self)
                                            : trainer_play_trial(running, &paused, self));
    return E2C_OK;
}

e2c_status trainer_play(bool *running, e2c_trainer *self) {
    if (self->busy)
        return FAIL(E2C_ERROR_STATE, "a trainer cannot be run from one of its own callbacks");
    self->busy = true;
    env_enter(self->env);
    if (!self->playing)
        self->clock = clock_seconds();
    e2c_status status = proceed(running, self);
    if (!self->playing)
        trainer_count_time(self);
    env_leave(self->env);
    self->busy = false;
    return status;
}

static e2c_status enter(bool *running, e2c_trainer *self) {
    const trainer_supervisor *keeper = &self->supervisor;
    return keeper->self ? keeper->play(running, keeper->self) : trainer_play(running, self);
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
