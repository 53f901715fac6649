/* Agents that wait for their turn keep their memory, and agents that stop lose it. */
#include "support/toy.h"

enum { TURNS = 6 };

/* Two agents alternate. Each sees a cue of its own in its first turn, and earns 1 for naming it in
 * its last. `extra` points to the `waiting` byte of the one that sits out. */
static e2c_status recall_in_turns(const e2c_frame *frame, toy_state *state, const toy *self) {
    uint64_t next = resetting(frame) ? 0 : frame->step + 1;
    for (uint32_t agent = 0; agent < 2; agent++) {
        if (resetting(frame)) {
            state->memo[agent] = (float)e2c_random_below(&state->random, 2);
            frame->waiting[agent] = *(const uint8_t *)self->extra;
        }
        if (next + 1 >= TURNS && frame->active[agent])
            *frame->rewards = (float)((float)frame->choices[agent] == state->memo[agent]);
        frame->active[agent] = next % 2 == agent;
        frame->observations[agent] = next < 2 ? 2 * state->memo[agent] - 1 : 0;
    }
    *frame->terminated = next == TURNS;
    return E2C_OK;
}

static toy turns(uint8_t *waiting) {
    toy task = bandit(2);
    task.play = recall_in_turns;
    task.cost_count = 0;
    task.max_steps = TURNS;
    task.extra = waiting;
    return task;
}

START_TEST(only_an_agent_that_waits_recalls_its_first_turn) {
    uint8_t waiting = (uint8_t)_i;
    toy task = turns(&waiting);
    run self = run_whole(&task, config_of("steps=60000 actor.layers=gru16 threads=1"));
    ck_assert_double_eq_tol(tested(self, "return"), waiting ? 2 : 1, 0.1);
    run_close(self);
}
END_TEST

#define SHORT_RUN "steps=2000 envs=4 rollout=7 episodes=10 actor.layers=gru8 threads=1"

START_TEST(a_run_resumes_bit_for_bit_while_agents_wait) {
    toy task = turns(&(uint8_t){1});
    run whole = run_whole(&task, config_of(SHORT_RUN));
    run paused = run_open(&task, config_of(SHORT_RUN));
    run resumed = run_open(&task, config_of(SHORT_RUN));
    run_iterations(paused, 3);
    assert_ok(e2c_trainer_save(paused.trainer, scratch_path("checkpoint")));
    assert_ok(e2c_trainer_resume(resumed.trainer, scratch_path("checkpoint")));
    assert_ok(e2c_trainer_run(resumed.trainer));
    ck_assert_uint_eq(run_digest(resumed), run_digest(whole));
    run_close(whole);
    run_close(paused);
    run_close(resumed);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, only_an_agent_that_waits_recalls_its_first_turn, 0, 2);
    tcase_add_test(tests, a_run_resumes_bit_for_bit_while_agents_wait);
}
