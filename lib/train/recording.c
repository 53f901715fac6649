/* Cloning a recording. It is played into the environment's frames in place of the simulator, so the
 * actors see it, remember it and learn from it just as they do a teacher's rollout. */
#include "base/integers.h"
#include "base/sized.h"
#include "base/tuning.h"
#include "system/ranks.h"
#include "train/trainer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Longer episodes are cut, so that instances play different parts. */
enum { LONGEST_PIECE = 1024 };

typedef struct playback {
    arena memory;
    e2c_recording recorded;
    e2c_env *env;
    rollout_buffer *rollout;
    player collector; /* The rollout's own. */
    size_t piece_count;
    size_t *starts; /* [pieces + 1] */
    size_t *pieces; /* [instances] The one that each is playing. */
    dataset data;   /* The rollout's, without the critics. */
    sharded_optimiser optimiser;
} playback;

static void load_step(const playback *self, uint32_t instance, size_t step) {
    const e2c_recording *from = &self->recorded;
    const void *arrays[BUFFER_COUNT] = {[BUFFER_OBSERVATIONS] = from->observations,
                                        [BUFFER_ACTIVE] = from->active,
                                        [BUFFER_MASKS] = from->masks,
                                        [BUFFER_WAITING] = from->waiting,
                                        [BUFFER_ENTITIES] = from->entities,
                                        [BUFFER_ENTITY_COUNTS] = from->entity_counts,
                                        [BUFFER_TEACHER_CHOICES] = from->choices,
                                        [BUFFER_TEACHER_CONTROLS] = from->controls};
    for (int i = 0; i < BUFFER_COUNT; i++) {
        const env_buffer *buffer = &self->env->buffers[i];
        if (arrays[i])
            memcpy(buffer_row(buffer, instance), (const char *)arrays[i] + step * buffer->size,
                   buffer->size);
    }
}

static e2c_status check_recording(const playback *self) {
    const e2c_recording *recording = &self->recorded;
    const team_offsets *size = &self->env->team.size;
    const char *missing = size->observations && !recording->observations ? "observations"
                          : size->choices && !recording->choices         ? "choices"
                          : size->controls && !recording->controls       ? "controls"
                          : size->counts && !recording->entities         ? "entities"
                          : size->counts && !recording->entity_counts    ? "entity_counts"
                          : !recording->steps                            ? "steps"
                                                                         : NULL;
    if (missing)
        return FAIL(E2C_ERROR_ARGUMENT, "the recording has no `%s`", missing);
    for (uint64_t step = 0; step < recording->steps; step++) {
        env_request_reset(self->env, 0, 0);
        load_step(self, 0, step);
        if (env_check_frame(self->env, self->env->frames) != E2C_OK)
            return FAIL_AT(E2C_ERROR_ARGUMENT, "step %" PRIu64 " of the recording", step);
    }
    return E2C_OK;
}

/* An actor without memory learns best from steps in no order. */
static e2c_status cut_into_pieces(playback *self) {
    const e2c_recording *recording = &self->recorded;
    uint64_t most =
        self->env->spec.max_steps ? self->env->spec.max_steps : self->env->longest_episode;
    size_t longest = net_state_size(self->data.learners->net) ? MIN(most, LONGEST_PIECE) : 1;
    ALLOCATE(&self->memory, self->pieces, self->env->instance_count);
    if (!ALLOCATE(&self->memory, self->starts, recording->steps + 1))
        return self->memory.status;
    for (size_t step = 0, length = longest; step < recording->steps; step++, length++) {
        if (length == longest || (recording->starts && recording->starts[step])) {
            self->starts[self->piece_count++] = step;
            length = 0;
        }
    }
    self->starts[self->piece_count] = recording->steps;
    return E2C_OK;
}

static e2c_status absorb(void *context, lane *part, uint32_t worker) {
    (void)worker;
    playback *self = context;
    const rollout_buffer *rollout = self->rollout;
    for (uint32_t i = part->first; i < part->first + part->count; i++) {
        const e2c_frame *frame = &self->env->frames[i];
        const size_t *piece = self->starts + self->pieces[i];
        size_t next = piece[0] + frame->step + 1;
        if (part->started ? next == piece[1] : rollout->fresh_episodes) {
            uint64_t seed = random_branch(random_branch(rollout->seed, i), part->step);
            env_request_reset(self->env, i, seed);
            self->pieces[i] = seed % self->piece_count;
            next = self->starts[self->pieces[i]];
        }
        if (frame->request != E2C_REQUEST_NONE)
            load_step(self, i, next);
        TRY(env_accept(self->env, i));
    }
    return E2C_OK;
}

static void act(void *context, lane *part, uint32_t worker) {
    const playback *self = context;
    self->collector.act(self->collector.self, part, worker);
}

static void backward(const void *advice, const backward_pass *pass) {
    tile *work = pass->work;
    const learner *one = pass->one;
    distribution actions = tile_distribution(work, one, pass->outputs);
    memset(work->output_gradients, 0, (size_t)work->row_count * one->output_size * sizeof(float));
    imitation_add_gradient(advice, pass, &actions, 1);
    net_backward(one->net, work->tapes[one->shape], work->output_gradients, pass->gradient,
                 pass->accumulate);
}

static e2c_status play(playback *self, uint64_t seed, bool first) {
    episode_driver *driver = self->rollout->driver;
    rollout_start(self->rollout, seed, first, NAN);
    self->collector = driver->playing;
    driver_start(driver, (player){absorb, act, self});
    for (bool running = true; running;)
        TRY(driver_advance(&running, driver));
    return E2C_OK;
}

/* The first rollout only fits the normalisers. */
static e2c_status fit_actors(playback *self, e2c_trainer *trainer) {
    const e2c_hooks *hooks = &self->memory.hooks;
    const plan *run = &trainer->plan;
    double steps = (double)self->recorded.steps;
    TRY(ranks_sum(hooks, &steps, 1));
    uint64_t count =
        (uint64_t)fmax(RECORDING_PASSES * steps / (double)run->batch, RECORDING_ITERATIONS);
    for (uint32_t a = 0; a < self->data.learner_count; a++)
        self->optimiser.row_counts[a] = (double)run->batch * self->data.learners[a].rows;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t seed =
            random_branch(random_branch(~seed_for(trainer, SEED_SHUFFLE), i), hooks->rank);
        double left = 1 - (double)i / (double)count;
        TRY(ranks_agree(hooks, play(self, seed, i == 0)));
        descent task = {.backward = backward,
                        .loss = &self->rollout->advice,
                        .epochs = 1,
                        .learning_rate = run->keys.learning_rate * left,
                        .gradient_norm = run->keys.gradient_norm,
                        .seed = seed};
        if (i > 0)
            TRY(optimiser_run(&self->optimiser, task, hooks));
        inputs_forget_context(&self->rollout->inputs);
        TRY(inputs_fit(&self->rollout->inputs, left / (double)(i + 1), trainer->at.warm, hooks));
    }
    return E2C_OK;
}

static e2c_status prepare(playback *self, e2c_trainer *trainer, const e2c_recording *recording) {
    TRY(sized_read(&self->recorded, sizeof self->recorded, recording, 0, "e2c_recording"));
    env_take_over(self->env);
    self->env->teach = true;
    TRY(check_recording(self));
    self->data = trainer->rollout.data;
    self->data.learner_count = trainer->policy->actor_count;
    TRY(cut_into_pieces(self));
    advice_init(&self->rollout->advice, &self->memory, self->env,
                (size_t)self->env->instance_count * trainer->plan.rollout);
    self->optimiser = (sharded_optimiser){.data = &self->data,
                                          .pool = trainer->driver.pool,
                                          .soap = trainer->optimiser.soap,
                                          .minibatches = trainer->plan.minibatches,
                                          .sum_count = IMITATION_SUMS};
    return optimiser_init(&self->optimiser, &self->memory);
}

e2c_status e2c_trainer_imitate(e2c_trainer *trainer, const e2c_recording *recording) {
    REQUIRE(trainer);
    REQUIRE(recording);
    TRY(trainer_require_unused(trainer, __func__));
    playback self = {.memory = {.hooks = trainer->memory.hooks, .limit = trainer->memory.limit},
                     .env = trainer->env,
                     .rollout = &trainer->rollout};
    advice_record own = trainer->rollout.advice;
    fpmode host = fpmode_enter();
    trainer->now = (schedule){.asks_teacher = true};
    e2c_status status = ranks_agree(&self.memory.hooks, prepare(&self, trainer, recording));
    if (status == E2C_OK)
        status = fit_actors(&self, trainer);
    if (status == E2C_OK) {
        trainer->at.warm = true;
        guidance_begin(&trainer->guidance, trainer->policy);
        selection_reopen(&trainer->selection, trainer->policy);
    }
    /* The frames no longer show the simulator's episodes. */
    for (uint32_t i = 0; i < self.env->instance_count; i++)
        env_request_reset(self.env, i, 0);
    env_take_over(self.env);
    trainer->rollout.advice = own;
    arena_release(&self.memory);
    fpmode_restore(host);
    return status;
}
