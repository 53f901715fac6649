/* A day on a farm, in half hours. Three pumps fill the tanks from which water is sold, and two
 * heaters keep greenhouses near 22 degrees. The reward is the profit in euros. All share one
 * supply, whose contract caps both the day's energy and how often the load may be high.
 *
 * It shows unlike groups, a global state, and two limits of different kinds on team costs.
 *
 *     e2c train build/examples/microgrid.so */
#include <e2c/e2c.h>
#include <math.h>
#include <string.h>

enum { PUMPS = 3, HEATERS = 2, SLOTS = 48, SEEN = 4 };
enum { ELEMENTS, VENT, SETTINGS }; /* A heater's choices: 0 to 3 elements on; vent shut or open. */
enum { ENERGY, PEAK, COSTS };

static const float TANK_M3 = 1000, PUMP_KW = 300, ELEMENT_KW = 100, SLOT_HOURS = 0.5f;
static const float WATER_EUROS_PER_M3 = 0.3f, CROP_EUROS = 100, IDEAL_CELSIUS = 22;

/* Only floats, so that it can serve as the global state. */
typedef struct readings {
    float hour, price;                 /* Euros per kWh. */
    float outside, inside[HEATERS];    /* Degrees Celsius. */
    float level[PUMPS], demand[PUMPS]; /* m3, and m3 in the next slot. */
    float load, energy;                /* kW in the last slot, and kWh so far. */
} readings;

typedef struct farm {
    readings now;
    float mean_outside, mean_demand[PUMPS]; /* They differ from day to day. */
    uint64_t stream;
} farm;

/* A daily wave between -1 and 1. */
static float wave(float hour, float highest_at) {
    return cosf((hour - highest_at) * 6.2831853f / 24);
}

/* Draws the coming slot's price, weather and demand, and shows each agent its own part. */
static void begin_slot(const e2c_frame *frame, farm *self) {
    readings *now = &self->now;
    now->price = 0.15f + 0.07f * wave(now->hour, 18) + e2c_random_uniform(&self->stream, 0, 0.04f);
    now->outside = self->mean_outside + 6 * wave(now->hour, 14);
    float seen[PUMPS + HEATERS][SEEN];
    for (int pump = 0; pump < PUMPS; pump++) {
        float usual = self->mean_demand[pump] * (1 + 0.5f * wave(now->hour, 9));
        now->demand[pump] = usual * e2c_random_uniform(&self->stream, 0.8f, 1.2f);
        float own[SEEN] = {now->hour, now->price, now->level[pump], now->demand[pump]};
        memcpy(seen[pump], own, sizeof own);
    }
    for (int heater = 0; heater < HEATERS; heater++) {
        float own[SEEN] = {now->hour, now->price, now->inside[heater], now->outside};
        memcpy(seen[PUMPS + heater], own, sizeof own);
    }
    memcpy(frame->observations, seen, sizeof seen);
    memcpy(frame->state, now, sizeof *now);
}

static e2c_status reset(const e2c_frame *frame, void *user) {
    (void)user;
    farm *self = frame->instance;
    *self = (farm){.stream = frame->seed};
    self->mean_outside = e2c_random_uniform(&self->stream, 4, 12);
    for (int pump = 0; pump < PUMPS; pump++) {
        self->mean_demand[pump] = e2c_random_uniform(&self->stream, 150, 280);
        self->now.level[pump] = e2c_random_uniform(&self->stream, 100, 400);
    }
    for (int heater = 0; heater < HEATERS; heater++)
        self->now.inside[heater] = e2c_random_uniform(&self->stream, 17, 23);
    begin_slot(frame, self);
    return E2C_OK;
}

/* Returns the takings. Friction in the pipe makes twice the flow take four times the power. */
static float run_pump(readings *now, size_t pump, float kilowatts) {
    float water = now->level[pump] + 20 * sqrtf(kilowatts);
    float sold = fminf(water, now->demand[pump]);
    now->level[pump] = fminf(water - sold, TANK_M3);
    now->load += kilowatts;
    return sold * WATER_EUROS_PER_M3;
}

/* Returns the value of the crop's growth, which falls off on both sides of the ideal. */
static float run_heater(readings *now, size_t heater, const int32_t *setting) {
    float kilowatts = ELEMENT_KW * (float)setting[ELEMENTS];
    float sun = 1.5f * fmaxf(wave(now->hour, 12), 0);
    float loss = (setting[VENT] ? 0.3f : 0.1f) * (now->inside[heater] - now->outside);
    now->inside[heater] += 0.01f * kilowatts + sun - loss;
    now->load += kilowatts;
    float error = (now->inside[heater] - IDEAL_CELSIUS) / 5;
    return CROP_EUROS * expf(-error * error);
}

static e2c_status step(const e2c_frame *frame, void *user) {
    (void)user;
    farm *self = frame->instance;
    readings *now = &self->now;
    now->load = 0;
    /* Only pumps have controls and only heaters have choices, so both arrays start at 0. */
    for (size_t pump = 0; pump < PUMPS; pump++)
        frame->rewards[0] += run_pump(now, pump, frame->controls[pump]);
    for (size_t heater = 0; heater < HEATERS; heater++)
        frame->rewards[0] += run_heater(now, heater, frame->choices + heater * SETTINGS);
    float energy = now->load * SLOT_HOURS;
    frame->rewards[0] -= energy * now->price;
    frame->costs[ENERGY] = energy;
    frame->costs[PEAK] = now->load;
    now->energy += energy;
    now->hour += SLOT_HOURS;
    begin_slot(frame, self);
    return E2C_OK;
}

/* Gauges: the tanks, the greenhouses up to 40 degrees, and the load up to its greatest. */
static void render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    (void)user;
    const readings *now = &((const farm *)frame->instance)->now;
    for (int gauge = 0; gauge <= PUMPS + HEATERS; gauge++) {
        float share = now->load / (PUMPS * PUMP_KW + HEATERS * 3 * ELEMENT_KW);
        uint32_t colour = 0xF1C40FFF;
        if (gauge < PUMPS) {
            share = now->level[gauge] / TANK_M3;
            colour = 0x2E86C1FF;
        } else if (gauge < PUMPS + HEATERS) {
            share = fminf(fmaxf(now->inside[gauge - PUMPS] / 40, 0), 1);
            colour = 0xE67E22FF;
        }
        float x = (float)gauge;
        e2c_canvas_box(canvas, x, 0, x + 0.8f, 4, 0xD5D8DCFF);
        e2c_canvas_box(canvas, x, 0, x + 0.8f, 4 * share, colour);
    }
}

e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config) {
    /* 10,000 kWh a day on average, and over 600 kW in at most 5% of the slots. */
    static const char *const contract[][2] = {{"limit.energy", "10000"},
                                              {"limit.peak", "0.05"},
                                              {"limit.peak.kind", "step"},
                                              {"limit.peak.threshold", "600"}};
    for (size_t term = 0; term < sizeof contract / sizeof *contract; term++) {
        e2c_status status = e2c_config_suggest(config, contract[term][0], contract[term][1]);
        if (status != E2C_OK)
            return status;
    }

    const float off = 0;
    const uint32_t settings[SETTINGS] = {[ELEMENTS] = 4, [VENT] = 2};
    e2c_group groups[] = {{sizeof(e2c_group), "pumps", PUMPS, SEEN, .control_count = 1,
                           .control_low = &off, .control_high = &PUMP_KW},
                          {sizeof(e2c_group), "heaters", HEATERS, SEEN, .choice_count = SETTINGS,
                           .choice_sizes = settings}};
    e2c_cost costs[COSTS] = {[ENERGY] = {sizeof(e2c_cost), "energy", E2C_COST_PER_TEAM},
                             [PEAK] = {sizeof(e2c_cost), "peak", E2C_COST_PER_TEAM}};
    e2c_team team = {sizeof team, groups, costs, .group_count = 2, .cost_count = COSTS};
    e2c_env_spec spec = {.struct_size = sizeof spec,
                         .name = "microgrid",
                         .team = &team,
                         .flags = E2C_ENV_INDEPENDENT | E2C_ENV_PLAIN_DATA,
                         .state_size = sizeof(readings) / sizeof(float),
                         .max_steps = SLOTS,
                         .instance_size = sizeof(farm),
                         .reset = reset,
                         .step = step,
                         .render = render};
    return e2c_env_create(env, &spec, config);
}
