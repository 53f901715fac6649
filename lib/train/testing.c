/* The end of a run: the turns of validation, and the test of the policy that wins. */
#include "base/error.h"
#include "system/ranks.h"
#include "train/trainer.h"

#include <string.h>

void trainer_start_selection(e2c_trainer *self) {
    bool forbidden = false;
    for (uint32_t k = 0; k < e2c_constraints_count(self->constraints); k++)
        forbidden |= constraints_reading(self->constraints, k).forbids;
    selection_judge_peak(&self->selection, self->totals.least_return,
                         constraints_steepest(self->constraints) > 0);
    bool contested = selection_start(&self->selection, self->policy, forbidden,
                                     self->totals.first_return, self->totals.episode_length);
    if (!contested && self->at.phase == PHASE_ROLLOUT)
        self->policy->mode = trainer_action_mode(self);
    self->at.phase = contested ? PHASE_VALIDATION : PHASE_TEST;
    self->trial_begun = false;
    evidence_set_own(&self->seen, NULL);
}

/* The candidates of one round play the same episodes, and the test plays others. */
static e2c_status begin_trial(e2c_trainer *self) {
    test_terms terms;
    if (self->at.phase == PHASE_VALIDATION) {
        terms = (test_terms){
            .size.budget = selection_episodes(&self->selection, self->totals.episode_length),
            .seed = random_branch(seed_for(self, SEED_VALIDATION), self->selection.round),
            .mode = selection_mode(&self->selection)};
    } else {
        TRY(ranks_agree(&self->memory.hooks, trainer_record(self)));
        terms = (test_terms){plan_test_size(&self->plan, evidence_episodes(&self->seen)),
                             seed_for(self, SEED_TEST), self->policy->mode, &self->seen};
    }
    trial_begin(&self->test, terms);
    self->at.episodes_under_way = false;
    self->trial_begun = true;
    return E2C_OK;
}

/* The host never sees a candidate in place of the latest policy. */
static e2c_progress tell_host(const e2c_test_progress *test, void *user) {
    e2c_trainer *self = user;
    e2c_test_progress told = *test;
    told.validating = self->at.phase == PHASE_VALIDATION;
    if (!self->watcher.progress && !self->supervisor.self)
        return E2C_CONTINUE;
    fpmode host = fpmode_enter();
    selection_withdraw(&self->selection, self->policy);
    fpmode_restore(host);
    e2c_progress wish = trainer_ask(self, &told);
    host = fpmode_enter();
    if (told.validating)
        selection_field(&self->selection, self->policy);
    fpmode_restore(host);
    return wish;
}

static void finish_turn(e2c_trainer *self) {
    self->totals.validation_steps += (double)verdict_progress(self->test.verdict).steps;
    self->trial_begun = false;
    if (!selection_record(&self->selection, self->policy, self->test.verdict,
                          plan_test_episodes(&self->plan, self->totals.episode_length)))
        return;
    evidence_set_own(&self->seen, selection_sightings(&self->selection));
    self->totals.validation_return = selection_return(&self->selection);
    trainer_count_time(self);
    self->at.phase = PHASE_TEST;
    report_totals(self);
}

static e2c_status finish_test(e2c_trainer *self) {
    self->totals.test_steps = (double)verdict_progress(self->test.verdict).steps;
    report_totals(self);
    self->at.phase = PHASE_DONE;
    e2c_status status = trainer_record(self);
    if (status != E2C_OK)
        self->at.phase = PHASE_TEST;
    return status;
}

e2c_status trainer_play_trial(bool *running, bool *paused, e2c_trainer *self) {
    bool validating = self->at.phase == PHASE_VALIDATION;
    if (!self->trial_begun)
        TRY(begin_trial(self));
    if (validating)
        selection_field(&self->selection, self->policy);
    self->playing = true;
    e2c_status status = trial_play(running, &self->test, &(test_watcher){tell_host, self});
    if (status == E2C_OK && running && *running)
        return E2C_OK;
    self->playing = false;
    selection_withdraw(&self->selection, self->policy);
    TRY(status);
    *paused = !verdict_is_complete(self->test.verdict);
    if (*paused)
        return E2C_OK;
    if (!validating)
        return finish_test(self);
    finish_turn(self);
    return E2C_OK;
}

e2c_status e2c_trainer_on_test_progress(e2c_trainer *trainer,
                                        e2c_progress (*progress)(const e2c_test_progress *test,
                                                                 void *user),
                                        void *user) {
    REQUIRE(trainer);
    trainer->watcher = (test_watcher){progress, user};
    return E2C_OK;
}

static e2c_status forget_test(e2c_trainer *self) {
    memset(self->test.suspects, 0, sizeof self->test.suspects);
    self->trial_begun = false;
    if (self->at.phase == PHASE_VALIDATION)
        trainer_start_selection(self);
    if (self->at.phase == PHASE_DONE)
        self->at.phase = PHASE_TEST;
    return trainer_record(self);
}

e2c_status e2c_trainer_retest(e2c_trainer *trainer) {
    REQUIRE(trainer);
    if (trainer->playing)
        return FAIL(E2C_ERROR_STATE, "%s cannot come while episodes are being played", __func__);
    fpmode host = fpmode_enter();
    e2c_status status = forget_test(trainer);
    fpmode_restore(host);
    return status;
}
