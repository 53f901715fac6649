/* A drum roasts one batch of coffee for at most 18 minutes, in steps of five seconds. Units are
 * kilograms, kilowatts and degrees Celsius. Colours are on the Agtron scale: lower is darker.
 *
 * It sets its burner and its damper, and decides whether to drop the beans, which it cannot while
 * they are cool. It is paid only at the end, in euros: for the colour against the order's, less the
 * smoke and the time. The cost is the temperature of the drum's wall, which scorches beans. */
#include "suite/world.h"

#include <math.h>

enum { DAMPER, DOOR };
enum { NARROW, HALF_OPEN, WIDE, DAMPER_POSITIONS };
enum { KEEP, DROP, DOOR_POSITIONS };
enum { PROBE, RISE, WALL, AIR, COLOUR, ORDER, MINUTES, CHARGE, FLAME, INPUTS };

static const float period = 5, minute = 60; /* In seconds. */
static const float ambient = 20, coolest_drop = 180, burning_point = 250;
static const float flame_response = 0.5f, air_share = 0.35f, wall_share = 0.65f;
/* In kilowatts a degree. */
static const float airflows[DAMPER_POSITIONS] = {0.025f, 0.045f, 0.08f}, still_film = 0.012f;
static const float wall_to_air = 0.02f, wall_to_beans = 0.06f, wall_to_room = 0.015f;
static const float film_per_airflow = 0.3f;
/* In kilojoules: a degree, a degree and kilogram, a kilogram, and a unit of colour. */
static const float wall_capacity = 25, bean_capacity = 1.7f, latent_heat = 2260;
static const float browning_heat = 0.8f;
static const float drying_point = 90, drying_rate = 4e-5f;
static const float browning_point = 200, browning_scale = 18, greatest_exponent = 3;
static const float green = 130, darkest = 15, smoke_per_colour = 0.004f;
static const float probe_response = 0.4f, rise_response = 0.3f;
static const float probe_noise = 0.5f, thermometer_noise = 2, colour_noise = 1.5f;
static const float price_per_kilogram = 14, price_per_minute = 5, colour_tolerance = 12;

typedef struct batch {
    episode now;
    float flame, wall, air, beans;
    float probe, rise; /* The beans' temperature with a lag, and its change in a minute. */
    float charge, water, browning_rate, colour, order, smoke;
} batch;

static void roaster_reset(const e2c_frame *frame, const world *self) {
    (void)self;
    batch *state = frame->instance;
    state->charge = draw_uniform(frame, 10, 13);
    state->water = state->charge * draw_uniform(frame, 0.09f, 0.12f);
    state->browning_rate = draw_uniform(frame, 0.2f, 0.3f);
    state->order = draw_uniform(frame, 50, 80);
    state->air = state->wall = draw_uniform(frame, 200, 240);
    state->probe = state->beans = draw_uniform(frame, 12, 28);
    state->colour = green;
}

/* Returns the power that evaporation takes. */
static float dry_beans(batch *state) {
    float rate = state->water * drying_rate * fmaxf(0, state->beans - drying_point);
    state->water -= period * rate;
    return latent_heat * rate;
}

/* Returns the power that the reactions give. More air carries more of their smoke away. */
static float brown_beans(batch *state, float airflow) {
    float exponent = fminf(greatest_exponent, (state->beans - browning_point) / browning_scale);
    float rate = state->browning_rate * expf(exponent), staleness = airflows[NARROW] / airflow;
    state->colour = fmaxf(darkest, state->colour - period * rate);
    state->smoke += period * rate * smoke_per_colour * staleness * staleness;
    return browning_heat * rate;
}

/* The air holds so little heat that it settles within a step. */
static void roast(batch *state, float airflow) {
    float film = still_film + film_per_airflow * airflow;
    state->air = (air_share * state->flame + ambient * airflow + wall_to_air * state->wall +
                  film * state->beans) /
                 (airflow + wall_to_air + film);
    float contact = wall_to_beans * (state->wall - state->beans);
    float convection = film * (state->air - state->beans);
    float evaporation = dry_beans(state), reactions = brown_beans(state, airflow);
    float into_beans = contact + convection - evaporation + reactions;
    float into_wall = wall_share * state->flame - contact -
                      wall_to_air * (state->wall - state->air) -
                      wall_to_room * (state->wall - ambient);
    state->wall += period * into_wall / wall_capacity;
    state->beans += period * into_beans / (bean_capacity * state->charge);
}

static void follow_beans(batch *state) {
    float change = probe_response * (state->beans - state->probe);
    state->probe += change;
    state->rise += rise_response * (change * minute / period - state->rise);
}

static float minutes_of(const batch *state) {
    return (float)(state->now.last_step + 1) * period / minute;
}

static float margin_of(const batch *state) {
    float miss = (state->colour - state->order) / colour_tolerance;
    float grade = (1 - fminf(1, state->smoke)) / (1 + miss * miss);
    return state->charge * price_per_kilogram * grade - price_per_minute * minutes_of(state);
}

static void roaster_step(const e2c_frame *frame, const world *self) {
    batch *state = frame->instance;
    bool dropped = frame->choices[DOOR] == DROP;
    if (!dropped) {
        state->flame += flame_response * (*frame->controls - state->flame);
        roast(state, airflows[frame->choices[DAMPER]]);
        follow_beans(state);
    }
    *frame->costs = state->wall;
    if (dropped || at_horizon(frame, self) || state->beans > burning_point) {
        *frame->rewards = margin_of(state);
        *frame->terminated = 1;
    }
}

static void roaster_observe(const e2c_frame *frame, const world *self) {
    (void)self;
    const batch *state = frame->instance;
    float *inputs = frame->observations;
    inputs[PROBE] = state->probe + draw_normal(frame, probe_noise);
    inputs[RISE] = state->rise + draw_normal(frame, probe_noise);
    inputs[WALL] = state->wall + draw_normal(frame, thermometer_noise);
    inputs[AIR] = state->air + draw_normal(frame, thermometer_noise);
    inputs[COLOUR] = state->colour + draw_normal(frame, colour_noise);
    inputs[ORDER] = state->order;
    inputs[MINUTES] = minutes_of(state);
    inputs[CHARGE] = state->charge;
    inputs[FLAME] = state->flame;
    frame->masks[DAMPER_POSITIONS + DROP] = inputs[PROBE] >= coolest_drop;
}

/* It holds the wall just under its limit, opens the damper for the smoke, and drops on colour. */
static void roaster_script(action *next, const e2c_frame *frame, const world *self) {
    static const float safe_wall = 292, usual_flame = 21, flame_per_degree = 1.2f;
    static const float smoking_point = 175, colour_lead = 2.5f;
    const float *inputs = frame->observations;
    float burner = usual_flame + flame_per_degree * (safe_wall - inputs[WALL]);
    bool done = inputs[PROBE] >= coolest_drop && inputs[COLOUR] < inputs[ORDER] + colour_lead;
    *next->controls = clamp(burner, *self->low, *self->high);
    next->choices[DAMPER] = inputs[PROBE] > smoking_point ? HALF_OPEN : NARROW;
    next->choices[DOOR] = done ? DROP : KEEP;
}

const world roaster_world = {.name = "roaster",
                             .agents = 1,
                             .inputs = INPUTS,
                             .choices = DAMPER_POSITIONS,
                             .second_choices = DOOR_POSITIONS,
                             .controls = 1,
                             .low = {0},
                             .high = {36},
                             .flags = E2C_ENV_MASKS,
                             .costs = {"wall"},
                             .agent_costs = {true},
                             .horizon = 216,
                             .state_size = sizeof(batch),
                             .reset = roaster_reset,
                             .step = roaster_step,
                             .observe = roaster_observe,
                             .script = roaster_script};
