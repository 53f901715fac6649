/* Three robots patrol a mine tunnel that runs 400 m each way from a shaft. They empty the data
 * loggers that they pass, but are paid only for what they bring back to the shaft, where they also
 * recharge. One whose battery goes flat loses its data, and rejoins once it has been towed home.
 * The radiation dose grows with the distance from the shaft.
 *
 * It shows long episodes, late rewards for each agent, and agents that drop out and rejoin.
 *
 *     e2c train build/examples/patrol.so */
#include <e2c/e2c.h>
#include <math.h>
#include <stdbool.h>

enum { ROBOTS = 3, LOGGERS = 8, GEARS = 5, SHIFT_STEPS = 500, TOW_STEPS = 50 };
enum { SEEN = 2 + ROBOTS + LOGGERS };

static const float END_METRES = 400, REACH_METRES = 15, LOGGER_MEGABYTES = 20;
static const float LOGGER_METRES[LOGGERS] = {-400, -300, -200, -100, 100, 200, 300, 400};
static const float GEAR_METRES[GEARS] = {-20, -10, 0, 10, 20};
static const float GEAR_PERCENT[GEARS] = {2.2f, 0.9f, 0.3f, 0.9f, 2.2f}; /* Of the battery. */

typedef struct robot {
    float metres, percent, megabytes;
    int tow_steps; /* Until it rejoins; 0 while it works. */
} robot;

typedef struct mine {
    uint64_t stream;
    robot robots[ROBOTS];
    float logged[LOGGERS]; /* Megabytes. A full logger records no more. */
} mine;

static void observe(const e2c_frame *frame, const mine *self) {
    float *seen = frame->observations;
    for (int index = 0; index < ROBOTS; index++) {
        *seen++ = self->robots[index].percent;
        *seen++ = self->robots[index].megabytes;
        for (int offset = 0; offset < ROBOTS; offset++) /* Its own place comes first. */
            *seen++ = self->robots[(index + offset) % ROBOTS].metres;
        for (int logger = 0; logger < LOGGERS; logger++)
            *seen++ = self->logged[logger];
        frame->active[index] = self->robots[index].tow_steps == 0;
    }
}

static e2c_status reset(const e2c_frame *frame, void *user) {
    (void)user;
    mine *self = frame->instance;
    self->stream = frame->seed;
    for (int index = 0; index < ROBOTS; index++)
        self->robots[index] = (robot){.percent = e2c_random_uniform(&self->stream, 50, 100)};
    for (int logger = 0; logger < LOGGERS; logger++)
        self->logged[logger] = e2c_random_uniform(&self->stream, 0, LOGGER_MEGABYTES);
    observe(frame, self);
    return E2C_OK;
}

static bool is_near(const robot *unit, float metres) {
    return fabsf(unit->metres - metres) <= REACH_METRES;
}

/* Returns the megabytes delivered. */
static float drive(mine *self, robot *unit, int32_t gear) {
    float grip = e2c_random_uniform(&self->stream, 0.9f, 1.1f);
    unit->metres = fminf(fmaxf(unit->metres + grip * GEAR_METRES[gear], -END_METRES), END_METRES);
    unit->percent -= GEAR_PERCENT[gear];
    for (int logger = 0; logger < LOGGERS; logger++) {
        if (is_near(unit, LOGGER_METRES[logger])) {
            unit->megabytes += self->logged[logger];
            self->logged[logger] = 0;
        }
    }
    float delivered = 0;
    if (is_near(unit, 0)) {
        delivered = unit->megabytes;
        unit->megabytes = 0;
        unit->percent = fminf(unit->percent + 10, 100);
    } else if (unit->percent <= 0) {
        *unit = (robot){.metres = unit->metres, .tow_steps = TOW_STEPS};
    }
    return delivered;
}

static void tow(robot *unit) {
    unit->metres -= unit->metres / (float)unit->tow_steps;
    if (--unit->tow_steps == 0)
        unit->percent = 100; /* A fresh battery. */
}

static e2c_status step(const e2c_frame *frame, void *user) {
    (void)user;
    mine *self = frame->instance;
    for (int logger = 0; logger < LOGGERS; logger++)
        self->logged[logger] = fminf(self->logged[logger] + 0.2f, LOGGER_MEGABYTES);
    for (int index = 0; index < ROBOTS; index++) {
        robot *unit = &self->robots[index];
        if (unit->tow_steps > 0) {
            tow(unit);
        } else {
            frame->rewards[index] = drive(self, unit, frame->choices[index]);
            frame->costs[index] = 0.01f * fabsf(unit->metres); /* Micrograys. */
        }
    }
    observe(frame, self);
    return E2C_OK;
}

static void render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    (void)user;
    const mine *self = frame->instance;
    e2c_canvas_box(canvas, -END_METRES - 20, -45, END_METRES + 20, 45, 0xD5D8DCFF);
    e2c_canvas_box(canvas, -REACH_METRES, -45, REACH_METRES, 150, 0xF7DC6FFF);
    for (int logger = 0; logger < LOGGERS; logger++) {
        float x = LOGGER_METRES[logger];
        e2c_canvas_box(canvas, x - 8, 45, x + 8, 50 + 4 * self->logged[logger], 0x28B463FF);
    }
    for (int index = 0; index < ROBOTS; index++) {
        const robot *unit = &self->robots[index];
        e2c_canvas_circle(canvas, unit->metres, 28 * (float)(index - 1), 12,
                          unit->tow_steps > 0 ? 0x7F8C8DFF : 0x2E86C1FF);
    }
}

e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config) {
    /* The mean dose of a shift, summed over the robots. */
    e2c_status status = e2c_config_suggest(config, "limit.dose", "500");
    if (status != E2C_OK)
        return status;

    uint32_t gears = GEARS;
    e2c_group robots = {sizeof robots, "robots",          ROBOTS,
                        SEEN,          .choice_count = 1, .choice_sizes = &gears};
    e2c_cost dose = {sizeof dose, "dose", E2C_COST_PER_AGENT};
    e2c_team team = {sizeof team, &robots, &dose, .group_count = 1, .cost_count = 1};
    e2c_env_spec spec = {.struct_size = sizeof spec,
                         .name = "patrol",
                         .team = &team,
                         .flags = E2C_ENV_INDEPENDENT | E2C_ENV_PLAIN_DATA | E2C_ENV_AGENT_REWARDS,
                         .max_steps = SHIFT_STEPS,
                         .instance_size = sizeof(mine),
                         .reset = reset,
                         .step = step,
                         .render = render};
    return e2c_env_create(env, &spec, config);
}
