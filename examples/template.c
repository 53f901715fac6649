/* A plug-in to copy. Carts race to the end of a track; the faster they go, the more they wear.
 *
 *     cc -O2 -shared -fPIC template.c $(pkg-config --cflags --libs e2c) -o template.so
 *     e2c check ./template.so
 *     e2c train ./template.so env.length=12 limit=15 */
#include <e2c/e2c.h>
#include <stdlib.h>

enum { CARTS = 2 };

/* One instance of the simulator. The library keeps many, and hands each call its own. */
typedef struct track {
    float left[CARTS]; /* How far each cart has to go. */
} track;

static e2c_status reset(const e2c_frame *frame, void *user) {
    const double *length = user; /* The option, which all instances share. */
    track *self = frame->instance;
    uint64_t stream = frame->seed; /* All randomness comes from here, so that episodes repeat. */
    for (int cart = 0; cart < CARTS; cart++) {
        self->left[cart] = (float)*length * e2c_random_uniform(&stream, 0.5f, 1.5f);
        frame->observations[cart] = self->left[cart]; /* In each reset and step; any units. */
    }
    return E2C_OK; /* Or e2c_fail("the reason"). */
}

static e2c_status step(const e2c_frame *frame, void *user) {
    (void)user;
    track *self = frame->instance;
    for (int cart = 0; cart < CARTS; cart++) {
        float speed = frame->controls[cart]; /* Always within its bounds: by default -1 to 1. */
        self->left[cart] = self->left[cart] > speed ? self->left[cart] - speed : 0;
        frame->observations[cart] = self->left[cart];
        frame->rewards[0] -= self->left[cart]; /* The team's reward starts each step at 0. */
        frame->costs[cart] = speed * speed;    /* In your own units, and not in the reward. */
    }
    *frame->terminated = self->left[0] == 0 && self->left[1] == 0;
    return E2C_OK;
}

e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config) {
    double length = 10;
    e2c_status status = e2c_config_declare_number(&length, config, "env.length", 1, 100);
    if (status == E2C_OK)
        status = e2c_config_suggest(config, "limit", "12"); /* Full speed wears about 20. */
    if (status != E2C_OK)
        return status;
    double *option = malloc(sizeof *option);
    if (!option)
        return e2c_fail("out of memory");
    *option = length;

    e2c_group carts = {sizeof carts, "carts", CARTS, .observation_size = 1, .control_count = 1};
    e2c_cost wear = {sizeof wear, "wear", E2C_COST_PER_AGENT};
    e2c_team team = {sizeof team, &carts, &wear, .group_count = 1, .cost_count = 1};
    e2c_env_spec spec = {.struct_size = sizeof spec,
                         .name = "carts",
                         .team = &team,
                         .flags = E2C_ENV_INDEPENDENT | E2C_ENV_PLAIN_DATA,
                         .max_steps = 20,
                         .instance_size = sizeof(track),
                         .user = option,
                         .reset = reset,
                         .step = step,
                         .release = free};
    return e2c_env_create(env, &spec, config);
}
