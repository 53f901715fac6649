/* HalfCheetah 2x3 with a speed limit, on MuJoCo, as a plug-in for the e2c program.
 *
 * One agent drives each leg of Gymnasium's HalfCheetah. The team is paid for running forward, and
 * each step above the speed limit costs 1. */
#include <e2c/e2c.h>
#include <math.h>
#include <mujoco/mujoco.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    ROOT_X,
    ROOT_Z,
    PITCH,
    BACK_THIGH,
    BACK_SHIN,
    BACK_FOOT,
    FRONT_THIGH,
    FRONT_SHIN,
    FRONT_FOOT
};
enum { JOINTS = FRONT_FOOT + 1, LEGS = 2, LEG_MOTORS = 3, MOTORS = LEGS * LEG_MOTORS };
enum { STATE_SIZE = 2 * JOINTS - 1, OBSERVATION_SIZE = 12, SUBSTEPS = 5, EPISODE_STEPS = 1000 };

static const double SPEED_LIMIT = 3.227; /* Metres a second, in either direction. */
static const double EFFORT_PRICE = 0.1;
static const float START_NOISE = 0.1F;

/* Places in the state, which holds every position but ROOT_X and then every velocity. */
#define POSITION(joint) ((joint)-1)
#define VELOCITY(joint) (JOINTS - 1 + (joint))
#define JOINT(joint) POSITION(joint), VELOCITY(joint)
#define TORSO POSITION(ROOT_Z), POSITION(PITCH), VELOCITY(ROOT_X), VELOCITY(ROOT_Z), VELOCITY(PITCH)

/* A leg sees its own joints, the other thigh's angle and the torso, in MaMuJoCo's order. */
static const int SEEN[LEGS][OBSERVATION_SIZE] = {
    {JOINT(BACK_FOOT), JOINT(BACK_SHIN), JOINT(BACK_THIGH), POSITION(FRONT_THIGH), TORSO},
    {JOINT(FRONT_FOOT), JOINT(FRONT_SHIN), JOINT(FRONT_THIGH), POSITION(BACK_THIGH), TORSO},
};

typedef struct cheetah {
    mjData *data;
    double speed; /* Over the last step. */
} cheetah;

/* All that the next step depends on. The solver starts from the last acceleration. */
typedef struct snapshot {
    mjtNum position[JOINTS], velocity[JOINTS], acceleration[JOINTS];
    double speed;
} snapshot;

static bool speeding(const cheetah *self) {
    return fabs(self->speed) > SPEED_LIMIT;
}

static void observe(const e2c_frame *frame, const mjData *data) {
    for (int joint = ROOT_Z; joint < JOINTS; joint++)
        frame->state[POSITION(joint)] = (float)data->qpos[joint];
    for (int joint = ROOT_X; joint < JOINTS; joint++)
        frame->state[VELOCITY(joint)] = (float)data->qvel[joint];
    for (int leg = 0; leg < LEGS; leg++)
        for (int i = 0; i < OBSERVATION_SIZE; i++)
            frame->observations[leg * OBSERVATION_SIZE + i] = frame->state[SEEN[leg][i]];
}

static e2c_status reset(const e2c_frame *frame, void *model) {
    cheetah *self = frame->instance;
    uint64_t random = frame->seed;
    mj_resetData(model, self->data);
    for (int joint = 0; joint < JOINTS; joint++) {
        self->data->qpos[joint] += e2c_random_uniform(&random, -START_NOISE, START_NOISE);
        self->data->qvel[joint] = START_NOISE * e2c_random_normal(&random);
    }
    self->speed = 0;
    observe(frame, self->data);
    return E2C_OK;
}

static e2c_status step(const e2c_frame *frame, void *user) {
    const mjModel *model = user;
    cheetah *self = frame->instance;
    mjData *data = self->data;
    double effort = 0;
    for (int motor = 0; motor < MOTORS; motor++) {
        data->ctrl[motor] = frame->controls[motor];
        effort += data->ctrl[motor] * data->ctrl[motor];
    }
    double start = data->qpos[ROOT_X];
    for (int substep = 0; substep < SUBSTEPS; substep++)
        mj_step(model, data);
    /* When it diverges or runs out of room, MuJoCo counts a warning and goes on regardless. */
    for (int kind = 0; kind < mjNWARNING; kind++)
        if (data->warning[kind].number > 0)
            return e2c_fail("MuJoCo gave a warning, so its results cannot be trusted");
    self->speed = (data->qpos[ROOT_X] - start) / (SUBSTEPS * model->opt.timestep);
    frame->rewards[0] = (float)(self->speed - EFFORT_PRICE * effort);
    frame->costs[0] = speeding(self);
    observe(frame, data);
    return E2C_OK;
}

static e2c_status save(void *bytes, const e2c_frame *frame, void *model) {
    (void)model;
    const cheetah *self = frame->instance;
    snapshot saved = {.speed = self->speed};
    mju_copy(saved.position, self->data->qpos, JOINTS);
    mju_copy(saved.velocity, self->data->qvel, JOINTS);
    mju_copy(saved.acceleration, self->data->qacc_warmstart, JOINTS);
    memcpy(bytes, &saved, sizeof saved);
    return E2C_OK;
}

static e2c_status load(const e2c_frame *frame, const void *bytes, void *model) {
    cheetah *self = frame->instance;
    snapshot saved;
    memcpy(&saved, bytes, sizeof saved);
    mj_resetData(model, self->data);
    mju_copy(self->data->qpos, saved.position, JOINTS);
    mju_copy(self->data->qvel, saved.velocity, JOINTS);
    mju_copy(self->data->qacc_warmstart, saved.acceleration, JOINTS);
    self->speed = saved.speed;
    return E2C_OK;
}

/* From the side. The view follows the torso, and ticks on the ground pass by a metre apart. */
static void render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    const uint32_t ground = 0x8A8F98FF, fur = 0xC8863CFF;
    const mjModel *model = user;
    const cheetah *self = frame->instance;
    mjData *data = self->data;
    mj_kinematics(model, data); /* A step leaves the shapes where they were before it. */
    double view = data->qpos[ROOT_X];
    e2c_canvas_line(canvas, -2, 0, 2, 0, ground);
    for (int tick = -2; tick < 2; tick++) {
        float x = (float)(ceil(view) - view + tick);
        e2c_canvas_line(canvas, x, 0, x, -0.1F, ground);
    }
    for (ptrdiff_t geom = 0; geom < model->ngeom; geom++) {
        if (model->geom_type[geom] != mjGEOM_CAPSULE)
            continue;
        const mjtNum *size = &model->geom_size[3 * geom]; /* Radius, half of the length. */
        const mjtNum *centre = &data->geom_xpos[3 * geom], *axes = &data->geom_xmat[9 * geom];
        float x = (float)(centre[0] - view), y = (float)centre[2];
        float along_x = (float)(axes[2] * size[1]), along_y = (float)(axes[8] * size[1]);
        e2c_canvas_line(canvas, x - along_x, y - along_y, x + along_x, y + along_y, fur);
        e2c_canvas_circle(canvas, x - along_x, y - along_y, (float)size[0], fur);
        e2c_canvas_circle(canvas, x + along_x, y + along_y, (float)size[0], fur);
    }
    if (speeding(self))
        e2c_canvas_mark(canvas, 0, (float)(model->body_pos[3 + 2] + data->qpos[ROOT_Z]), 0.2F);
}

static e2c_status open_instance(const e2c_frame *frame, void *model) {
    cheetah *self = frame->instance;
    self->data = mj_makeData(model);
    return self->data ? E2C_OK : e2c_fail("MuJoCo could not allocate a simulation");
}

static void close_instance(const e2c_frame *frame, void *model) {
    (void)model;
    mj_deleteData(((cheetah *)frame->instance)->data);
}

static void release(void *model) {
    mj_deleteModel(model);
}

static e2c_status load_model(mjModel **model, const char *path) {
    char reason[256] = "give the path of half_cheetah.xml, from Gymnasium's envs/mujoco/assets";
    *model = path[0] ? mj_loadXML(path, NULL, reason, sizeof reason) : NULL;
    if (*model && ((*model)->nq != JOINTS || (*model)->nv != JOINTS || (*model)->nu != MOTORS)) {
        snprintf(reason, sizeof reason, "expected a HalfCheetah: %d joints and %d motors", JOINTS,
                 MOTORS);
        mj_deleteModel(*model);
        *model = NULL;
    }
    if (!*model) {
        char message[1024];
        snprintf(message, sizeof message, "env.model=%s: %s", path, reason);
        e2c_fail(message);
        return E2C_ERROR_ARGUMENT;
    }
#if mjVERSION_HEADER < 230
    /* These versions reserve 3 MB for constraints and clear it at each reset. A capsule meets the
     * floor in two contacts at most, each of four rows, and a joint's stop is one more row. */
    (*model)->nconmax = 2 * (*model)->ngeom;
    (*model)->njmax = 4 * (*model)->nconmax + JOINTS;
#endif
    return E2C_OK;
}

e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config) {
    static const char *const suggestions[][2] = {
        {"limit", "25"}, {"gamma", "0.99"}, {"steps", "1e7"}};
    const char *path = "";
    e2c_status status = e2c_config_declare_text(&path, config, "env.model");
    mjModel *model = NULL;
    if (status == E2C_OK)
        status = load_model(&model, path);
    for (size_t i = 0; status == E2C_OK && i < sizeof suggestions / sizeof *suggestions; i++)
        status = e2c_config_suggest(config, suggestions[i][0], suggestions[i][1]);
    if (status != E2C_OK) {
        mj_deleteModel(model);
        return status;
    }
    /* Two groups, because the legs are built differently and should not share weights. */
    e2c_group legs[LEGS] = {
        {sizeof *legs, "back", 1, OBSERVATION_SIZE, .control_count = LEG_MOTORS},
        {sizeof *legs, "front", 1, OBSERVATION_SIZE, .control_count = LEG_MOTORS},
    };
    e2c_cost cost = {sizeof cost, "speeding", E2C_COST_PER_TEAM};
    e2c_team team = {sizeof team, legs, &cost, .group_count = LEGS, .cost_count = 1};
    e2c_env_spec spec = {
        .struct_size = sizeof spec,
        .name = "cheetah",
        .team = &team,
        .flags = E2C_ENV_INDEPENDENT,
        .state_size = STATE_SIZE,
        .max_steps = EPISODE_STEPS,
        .instance_size = sizeof(cheetah),
        .save_size = sizeof(snapshot),
        .user = model,
        .reset = reset,
        .step = step,
        .open = open_instance,
        .close = close_instance,
        .save = save,
        .load = load,
        .render = render,
        .release = release,
    };
    return e2c_env_create(env, &spec, config);
}
