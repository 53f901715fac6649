/* Four vehicles, one on each arm, pass a crossing that has room for only one. Each is paid on
 * arrival, the sooner the more, and then stops acting. Nothing in the pay discourages a collision.
 *
 * It shows action masks, agents that finish at different times, and a chance limit.
 *
 *     e2c train build/examples/crossing.so */
#include <e2c/e2c.h>
#include <stdbool.h>

enum { VEHICLES = 4, SEEN = VEHICLES + 2, DEADLINE = 40 };
enum { REVERSE, WAIT, FORWARD, MOVES };

/* Cells along a lane, counted from the middle of the crossing, which covers -1 to 1. */
enum { FIRST_CELL = -7, STOP_LINE = -2, GOAL = 3 };

static const float STALL_CHANCE = 0.1f; /* So that no fixed timetable is safe. */

typedef struct junction {
    uint64_t stream;
    int cell[VEHICLES];
    int clock;
} junction;

static bool is_crossing(int cell) {
    return cell >= -1 && cell <= 1;
}

static bool collides(const junction *self, size_t vehicle) {
    int crossing = 0;
    for (size_t other = 0; other < VEHICLES; other++)
        crossing += is_crossing(self->cell[other]);
    return crossing > 1 && is_crossing(self->cell[vehicle]);
}

/* A driver sees every cell, from its own lane round to the left, then its arm and the clock. */
static void observe(const e2c_frame *frame, const junction *self) {
    for (size_t vehicle = 0; vehicle < VEHICLES; vehicle++) {
        float *seen = frame->observations + vehicle * SEEN;
        for (size_t turn = 0; turn < VEHICLES; turn++)
            seen[turn] = (float)self->cell[(vehicle + turn) % VEHICLES];
        seen[VEHICLES] = (float)vehicle;
        seen[VEHICLES + 1] = (float)self->clock;

        int cell = self->cell[vehicle];
        uint8_t *legal = frame->masks + vehicle * MOVES;
        legal[REVERSE] = cell > FIRST_CELL && !is_crossing(cell);
        legal[WAIT] = !is_crossing(cell);
        frame->active[vehicle] = cell < GOAL;
    }
}

static e2c_status reset(const e2c_frame *frame, void *user) {
    (void)user;
    junction *self = frame->instance;
    *self = (junction){.stream = frame->seed};
    for (size_t vehicle = 0; vehicle < VEHICLES; vehicle++)
        self->cell[vehicle] =
            FIRST_CELL + (int)e2c_random_below(&self->stream, STOP_LINE - FIRST_CELL);
    observe(frame, self);
    return E2C_OK;
}

static e2c_status step(const e2c_frame *frame, void *user) {
    (void)user;
    junction *self = frame->instance;
    self->clock++;
    int arrived = 0;
    for (size_t vehicle = 0; vehicle < VEHICLES; vehicle++) {
        int *cell = &self->cell[vehicle];
        if (*cell < GOAL && e2c_random_uniform(&self->stream, 0, 1) >= STALL_CHANCE) {
            *cell += frame->choices[vehicle] - WAIT;
            if (*cell == GOAL)
                frame->rewards[0] += 1 - 0.02f * (float)self->clock;
        }
        arrived += *cell == GOAL;
    }
    for (size_t vehicle = 0; vehicle < VEHICLES; vehicle++)
        frame->costs[vehicle] = collides(self, vehicle);
    *frame->terminated = arrived == VEHICLES || self->clock == DEADLINE;
    observe(frame, self);
    return E2C_OK;
}

static void render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    (void)user;
    static const float heading[VEHICLES][2] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
    const junction *self = frame->instance;
    e2c_canvas_box(canvas, -7.5f, -1, 7.5f, 1, 0xD5D8DCFF);
    e2c_canvas_box(canvas, -1, -7.5f, 1, 7.5f, 0xD5D8DCFF);
    e2c_canvas_box(canvas, -1.5f, -1.5f, 1.5f, 1.5f, 0xF7DC6FFF);
    for (size_t vehicle = 0; vehicle < VEHICLES; vehicle++) {
        const float *ahead = heading[vehicle];
        float cell = (float)self->cell[vehicle];
        float x = cell * ahead[0] + 0.5f * ahead[1]; /* It keeps to the right. */
        float y = cell * ahead[1] - 0.5f * ahead[0];
        e2c_canvas_circle(canvas, x, y, 0.4f, self->cell[vehicle] < GOAL ? 0x2E86C1FF : 0x28B463FF);
        if (collides(self, vehicle))
            e2c_canvas_mark(canvas, x, y, 0.6f);
    }
}

e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config) {
    /* A collision in at most 5% of episodes. */
    e2c_status status = e2c_config_suggest(config, "limit.collision", "0.05");
    if (status == E2C_OK)
        status = e2c_config_suggest(config, "limit.collision.kind", "chance");
    if (status != E2C_OK)
        return status;

    uint32_t moves = MOVES;
    e2c_group vehicles = {sizeof vehicles,       "vehicles", VEHICLES, SEEN, .choice_count = 1,
                          .choice_sizes = &moves};
    e2c_cost collision = {sizeof collision, "collision", E2C_COST_PER_AGENT};
    e2c_team team = {sizeof team, &vehicles, &collision, .group_count = 1, .cost_count = 1};
    e2c_env_spec spec = {.struct_size = sizeof spec,
                         .name = "crossing",
                         .team = &team,
                         .flags = E2C_ENV_INDEPENDENT | E2C_ENV_PLAIN_DATA | E2C_ENV_MASKS,
                         .instance_size = sizeof(junction),
                         .reset = reset,
                         .step = step,
                         .render = render};
    return e2c_env_create(env, &spec, config);
}
