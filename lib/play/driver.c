#include "play/driver.h"

#include "base/error.h"
#include "base/integers.h"
#include "platform/clock.h"

#include <math.h>

enum { GOOD_BATCH = 64, SMALLEST_SPLIT = 4, WANTED_LANES = 16, TIMED_STEPS = 16 };

/* Stepping instances one to a thread takes three barriers a step, which a lane's step of less than
 * this would not repay. */
#define SLOW_LANE_SECONDS 50e-6

/* Enough rows for an efficient product, but also enough lanes to share among threads. */
static uint32_t choose_lane_size(uint32_t instances, uint32_t sharing) {
    uint32_t most = MIN(MAX(SMALLEST_SPLIT, instances / WANTED_LANES), DIVIDE_UP(instances, 2));
    uint32_t size = 1;
    while (2 * size <= most && 2 * size * sharing <= GOOD_BATCH)
        size *= 2;
    return size;
}

e2c_status driver_init(episode_driver *self, arena *memory, e2c_env *env, uint32_t sharing,
                       int64_t threads) {
    uint32_t instances = env->instance_count;
    self->env = env;
    self->first_instance = memory->hooks.rank * instances;
    self->all_instances = memory->hooks.rank_count * instances;
    self->lane_size = choose_lane_size(instances, sharing);
    self->lane_count = DIVIDE_UP(instances, self->lane_size);
    if (!ALLOCATE(memory, self->lanes, self->lane_count))
        return memory->status;
    self->step_seconds = INFINITY;
    driver_start(self, (player){0});
    return pool_create(&self->pool, memory, threads);
}

void driver_start(episode_driver *self, player playing) {
    self->playing = playing;
    self->plays++;
    self->lock_step_seconds = 0;
    for (uint32_t i = 0; i < self->lane_count; i++) {
        uint32_t first = i * self->lane_size;
        uint32_t count = MIN(self->lane_size, self->env->instance_count - first);
        self->lanes[i] = (lane){.index = i, .first = first, .count = count};
    }
}

static e2c_status absorb_lane(void *context, uint32_t index, uint32_t worker) {
    episode_driver *self = context;
    lane *part = &self->lanes[index];
    part->waiting = false;
    if (!part->done)
        TRY(self->playing.absorb(self->playing.self, part, worker));
    part->started = true;
    return E2C_OK;
}

static e2c_status act_lane(void *context, uint32_t index, uint32_t worker) {
    episode_driver *self = context;
    lane *part = &self->lanes[index];
    if (!part->done && !part->waiting)
        self->playing.act(self->playing.self, part, worker);
    return E2C_OK;
}

static bool any_waiting(const episode_driver *self) {
    for (uint32_t i = 0; i < self->lane_count; i++)
        if (self->lanes[i].waiting)
            return true;
    return false;
}

/* Resets get a turn of their own, so that a vectorised simulator steps all instances at once. */
e2c_status driver_advance(bool *running, episode_driver *self) {
    TRY(env_take_failure(self->env));
    double start = clock_seconds();
    TRY(pool_run(self->pool, self->lane_count, absorb_lane, self));
    if (!any_waiting(self))
        TRY(pool_run(self->pool, self->lane_count, act_lane, self));
    *running = any_waiting(self);
    self->lock_step_seconds += clock_seconds() - start;
    return E2C_OK;
}

/* The first instance times the simulator for all. */
static e2c_status serve_instance(void *context, uint32_t index, uint32_t worker) {
    (void)worker;
    episode_driver *self = context;
    if (index > 0 || self->env->frames->request == E2C_REQUEST_NONE)
        return env_serve(self->env, index, 1);
    double start = clock_seconds();
    e2c_status status = env_serve(self->env, 0, 1);
    double seconds = clock_seconds() - start;
    double known = isinf(self->step_seconds) ? seconds : self->step_seconds;
    self->step_seconds = known + (seconds - known) / TIMED_STEPS;
    return status;
}

/* With no barrier between steps, a slow step holds up only its own lane. */
static e2c_status run_lane(void *context, uint32_t index, uint32_t worker) {
    episode_driver *self = context;
    lane *part = &self->lanes[index];
    double served = clock_seconds(), steps = 0;
    do {
        if (part->waiting) {
            double asked = clock_seconds();
            part->player_seconds += asked - served;
            TRY(env_serve(self->env, part->first, part->count));
            served = clock_seconds();
            part->environment_seconds += served - asked;
            steps += part->count;
        }
        TRY(absorb_lane(self, index, worker));
        TRY(act_lane(self, index, worker));
    } while (!part->done);
    if (index == 0 && steps > 0)
        self->step_seconds = part->environment_seconds / steps;
    return E2C_OK;
}

e2c_status driver_run(episode_driver *self) {
    TRY(env_take_failure(self->env));
    const e2c_env *env = self->env;
    bool parallel = (env->spec.flags & E2C_ENV_INDEPENDENT) && !env->spec.step_batch;
    bool lanes_suffice = self->lane_count >= MIN(pool_workers(self->pool), env->instance_count);
    if (parallel && (lanes_suffice || self->step_seconds * self->lane_size < SLOW_LANE_SECONDS))
        return pool_run(self->pool, self->lane_count, run_lane, self);

    bool running = any_waiting(self);
    do {
        if (running)
            TRY(parallel ? pool_run(self->pool, env->instance_count, serve_instance, self)
                         : env_serve(self->env, 0, env->instance_count));
        TRY(driver_advance(&running, self));
    } while (running);
    return E2C_OK;
}

double driver_player_seconds(const episode_driver *self, double seconds) {
    double own = 0, all = 0;
    for (uint32_t i = 0; i < self->lane_count; i++) {
        own += self->lanes[i].player_seconds;
        all += self->lanes[i].player_seconds + self->lanes[i].environment_seconds;
    }
    return all > 0 ? seconds * own / all : self->lock_step_seconds;
}
