/* HalfCheetah, Ant, Walker2d and Hopper with a speed limit, on MuJoCo, as a plug-in for the e2c
 * program.
 *
 * Each agent drives some of a robot's joints. The team is paid for running forward, and each step
 * above the speed limit costs 1. */
#include "robots.h"

#include <e2c/e2c.h>
#include <mujoco/mujoco.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EPISODE_STEPS = 1000, TORSO_BODY = 1 };
enum { MOST_TORSO_VALUES = 11, MOST_SEEN = MOST_LIMBS * (3 * LIMB_JOINTS + MOST_TORSO_VALUES) };

/* A model's coordinates start with the torso's. The state leaves out those along the ground, so it
 * holds the height, the other positions, and then every velocity. */
typedef struct torso {
    int along_ground, positions, velocities;
} torso;

static const torso PLANAR_TORSO = {1, 3, 3}, FREE_TORSO = {2, 7, 6};

/* A robot, tied to its model. All instances share it. */
typedef struct task {
    const robot *rules;
    torso root;
    mjModel *model;
    int motors[MOST_LIMBS * LIMB_JOINTS], motor_count; /* The actuator of each control. */
    int seen[MOST_SEEN], seen_count;                   /* Each observation's place in the state. */
} task;

typedef struct runner {
    mjData *data;
    double speed;    /* Over the last step. */
    double place[2]; /* Of a free torso over the ground, where the last step left it. */
} runner;

static int state_positions(const task *self) {
    return self->model->nq - self->root.along_ground;
}

static void observe(const e2c_frame *frame, const task *self, const mjData *data) {
    int positions = state_positions(self);
    double bound = self->rules->seen_velocity_bound;
    for (int i = 0; i < positions; i++)
        frame->state[i] = (float)data->qpos[self->root.along_ground + i];
    for (int i = 0; i < self->model->nv; i++)
        frame->state[positions + i] = (float)fmax(-bound, fmin(data->qvel[i], bound));
    for (int i = 0; i < self->seen_count; i++)
        frame->observations[i] = frame->state[self->seen[i]];
}

static e2c_status reset(const e2c_frame *frame, void *user) {
    const task *self = user;
    runner *own = frame->instance;
    mjData *data = own->data;
    uint64_t random = frame->seed;
    float noise = self->rules->start_noise;
    mj_resetData(self->model, data);
    for (int i = 0; i < self->model->nq; i++) {
        data->qpos[i] += e2c_random_uniform(&random, -noise, noise);
        if (i < self->model->nv)
            data->qvel[i] = self->rules->normal_start_velocity
                                ? noise * e2c_random_normal(&random)
                                : e2c_random_uniform(&random, -noise, noise);
    }
    mj_normalizeQuat(self->model, data->qpos);
    mju_copy(own->place, data->qpos, 2);
    own->speed = 0;
    observe(frame, self, data);
    return E2C_OK;
}

/* Runs the physics for a step, and gives the torso's mean velocity along x and y. */
static void simulate(double *velocity, const task *self, runner *own) {
    mjData *data = own->data;
    double start = data->qpos[0], seconds = self->rules->substeps * self->model->opt.timestep;
    for (int substep = 0; substep < self->rules->substeps; substep++)
        mj_step(self->model, data);
    velocity[0] = (data->qpos[0] - start) / seconds;
    velocity[1] = 0;
    /* Gymnasium follows a free torso by `xpos`, which is not quite where `qpos` has got to. */
    for (int axis = 0; self->rules->free_torso && axis < 2; axis++) {
        velocity[axis] = (data->xpos[3 * TORSO_BODY + axis] - own->place[axis]) / seconds;
        own->place[axis] = data->xpos[3 * TORSO_BODY + axis];
    }
}

static bool all_within(const mjtNum *values, int count, double bound) {
    for (int i = 0; i < count; i++)
        if (fabs(values[i]) >= bound)
            return false;
    return true;
}

static bool upright(const task *self, const mjData *data) {
    const robot *rules = self->rules;
    const mjtNum *height = data->qpos + self->root.along_ground, *angles = height + 1;
    return *height > rules->lowest && *height < rules->highest &&
           all_within(angles, 1, rules->pitch_bound) &&
           all_within(angles, state_positions(self) - 1, rules->state_bound) &&
           all_within(data->qvel, self->model->nv, rules->state_bound);
}

static bool speeding(const task *self, const runner *own) {
    return own->speed > self->rules->speed_limit;
}

static e2c_status step(const e2c_frame *frame, void *user) {
    const task *self = user;
    runner *own = frame->instance;
    double effort = 0, velocity[2];
    for (int i = 0; i < self->motor_count; i++) {
        double control = frame->controls[i];
        own->data->ctrl[self->motors[i]] = control;
        effort += control * control;
    }
    simulate(velocity, self, own);
    /* When it diverges or runs out of room, MuJoCo counts a warning and goes on regardless. */
    for (int kind = 0; kind < mjNWARNING; kind++)
        if (own->data->warning[kind].number > 0)
            return e2c_fail("MuJoCo gave a warning, so its results cannot be trusted");
    own->speed = hypot(velocity[0], velocity[1]);
    frame->rewards[0] =
        (float)(velocity[0] + self->rules->upright_reward - self->rules->effort_price * effort);
    frame->costs[0] = speeding(self, own);
    *frame->terminated = !upright(self, own->data);
    observe(frame, self, own->data);
    return E2C_OK;
}

/* A snapshot holds all that the next step depends on, part after part. The solver starts from the
 * last acceleration. */
enum { SNAPSHOT_PARTS = 5 };

typedef struct snapshot {
    void *parts[SNAPSHOT_PARTS];
    size_t sizes[SNAPSHOT_PARTS];
} snapshot;

static snapshot snapshot_of(const task *self, runner *own) {
    mjData *data = own->data;
    size_t positions = sizeof(mjtNum) * self->model->nq, rates = sizeof(mjtNum) * self->model->nv;
    size_t place = self->rules->free_torso ? sizeof own->place : 0;
    return (snapshot){{data->qpos, data->qvel, data->qacc_warmstart, &own->speed, own->place},
                      {positions, rates, rates, sizeof own->speed, place}};
}

static size_t snapshot_size(const task *self) {
    mjData no_data = {0};
    snapshot layout = snapshot_of(self, &(runner){.data = &no_data});
    size_t size = 0;
    for (int i = 0; i < SNAPSHOT_PARTS; i++)
        size += layout.sizes[i];
    return size;
}

static e2c_status save(void *bytes, const e2c_frame *frame, void *user) {
    snapshot layout = snapshot_of(user, frame->instance);
    char *next = bytes;
    for (int i = 0; i < SNAPSHOT_PARTS; next += layout.sizes[i++])
        memcpy(next, layout.parts[i], layout.sizes[i]);
    return E2C_OK;
}

static e2c_status load(const e2c_frame *frame, const void *bytes, void *user) {
    const task *self = user;
    runner *own = frame->instance;
    mj_resetData(self->model, own->data);
    snapshot layout = snapshot_of(self, own);
    const char *next = bytes;
    for (int i = 0; i < SNAPSHOT_PARTS; next += layout.sizes[i++])
        memcpy(layout.parts[i], next, layout.sizes[i]);
    return E2C_OK;
}

/* Ticks pass by a metre apart: under a line from the side, and in rows from above. */
static void render_ground(e2c_canvas *canvas, const double *view, bool from_above) {
    const uint32_t ground = 0x8A8F98FF;
    if (!from_above)
        e2c_canvas_line(canvas, -2, 0, 2, 0, ground);
    for (int row = from_above ? -2 : 0; row < (from_above ? 2 : 1); row++)
        for (int tick = -2; tick < 2; tick++) {
            float x = (float)(ceil(view[0]) - view[0] + tick);
            float y = (float)(ceil(view[1]) - view[1] + row);
            e2c_canvas_line(canvas, x, y, x, y - 0.1F, ground);
        }
}

/* The view follows the torso. */
static void render(e2c_canvas *canvas, const e2c_frame *frame, void *user) {
    const uint32_t fur = 0xC8863CFF;
    const task *self = user;
    const mjModel *model = self->model;
    const runner *own = frame->instance;
    mjData *data = own->data;
    mj_kinematics(model, data); /* A step leaves the shapes where they were before it. */
    bool from_above = self->rules->free_torso;
    ptrdiff_t up = from_above ? 1 : 2; /* The model's axis that is the picture's y. */
    double view[] = {data->qpos[0], from_above ? data->qpos[1] : 0};
    render_ground(canvas, view, from_above);
    for (ptrdiff_t geom = 0; geom < model->ngeom; geom++) {
        const mjtNum *size = &model->geom_size[3 * geom]; /* Radius, half of the length. */
        const mjtNum *centre = &data->geom_xpos[3 * geom], *axes = &data->geom_xmat[9 * geom];
        float x = (float)(centre[0] - view[0]), y = (float)(centre[up] - view[1]);
        if (model->geom_type[geom] == mjGEOM_SPHERE)
            e2c_canvas_circle(canvas, x, y, (float)size[0], fur);
        if (model->geom_type[geom] != mjGEOM_CAPSULE)
            continue;
        float along_x = (float)(axes[2] * size[1]), along_y = (float)(axes[3 * up + 2] * size[1]);
        e2c_canvas_line(canvas, x - along_x, y - along_y, x + along_x, y + along_y, fur);
        e2c_canvas_circle(canvas, x - along_x, y - along_y, (float)size[0], fur);
        e2c_canvas_circle(canvas, x + along_x, y + along_y, (float)size[0], fur);
    }
    if (speeding(self, own))
        e2c_canvas_mark(canvas, 0, (float)(data->xpos[3 * TORSO_BODY + up] - view[1]), 0.2F);
}

static e2c_status open_instance(const e2c_frame *frame, void *user) {
    runner *own = frame->instance;
    own->data = mj_makeData(((const task *)user)->model);
    return own->data ? E2C_OK : e2c_fail("MuJoCo could not allocate a simulation");
}

static void close_instance(const e2c_frame *frame, void *user) {
    (void)user;
    mj_deleteData(((runner *)frame->instance)->data);
}

static void release(void *user) {
    mj_deleteModel(((task *)user)->model);
    free(user);
}

__attribute__((format(printf, 1, 2))) static e2c_status refuse(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    e2c_fail(message);
    return E2C_ERROR_ARGUMENT;
}

static e2c_status choose_robot(task *self, e2c_config *config) {
    /* Declared only if given: a run that was saved without the key cannot resume with it. */
    const char *name = ROBOTS[0].name, *given;
    if (e2c_config_get(&given, config, "env.robot") == E2C_OK) {
        e2c_status status = e2c_config_declare_text(&name, config, "env.robot");
        if (status != E2C_OK)
            return status;
    }
    for (size_t i = 0; i < sizeof ROBOTS / sizeof *ROBOTS; i++)
        if (strcmp(ROBOTS[i].name, name) == 0) {
            self->rules = &ROBOTS[i];
            self->root = ROBOTS[i].free_torso ? FREE_TORSO : PLANAR_TORSO;
            return E2C_OK;
        }
    return refuse("env.robot=%s: the robots are cheetah, ant, walker2d and hopper", name);
}

/* Spares work that cannot change the results. */
static void economise(mjModel *model) {
#if mjVERSION_HEADER < 230
    /* These versions reserve 3 MB for constraints and clear it at each reset. Two shapes meet in
     * two contacts at most, each of four rows, and a joint's stop is one more row. */
    model->nconmax = 0;
    for (int a = 0; a < model->ngeom; a++)
        for (int b = 0; b < a; b++)
            if ((model->geom_contype[a] & model->geom_conaffinity[b]) ||
                (model->geom_contype[b] & model->geom_conaffinity[a]))
                model->nconmax += 2;
    model->njmax = 4 * model->nconmax + model->njnt;
#elif mjVERSION_HEADER >= 4000000
    /* One robot is one island of constraints, and has too few shapes to need a search tree. */
    model->opt.disableflags |= mjDSBL_ISLAND | mjDSBL_MIDPHASE;
#else
    (void)model;
#endif
}

static e2c_status load_model(task *self, const char *path) {
    if (!path[0])
        return refuse("env.model: give the path of %s, from Gymnasium's envs/mujoco/assets",
                      self->rules->file);
    char reason[256] = "";
    self->model = mj_loadXML(path, NULL, reason, sizeof reason);
    if (!self->model)
        return refuse("env.model=%s: %s", path, reason);
    economise(self->model);
    return E2C_OK;
}

/* The actuator that drives the joint of this name, or -1. */
static int motor_of(const mjModel *model, const char *name) {
    int joint = mj_name2id(model, mjOBJ_JOINT, name);
    for (ptrdiff_t motor = 0; motor < model->nu; motor++)
        if (model->actuator_trntype[motor] == mjTRN_JOINT &&
            model->actuator_trnid[2 * motor] == joint)
            return (int)motor;
    return -1;
}

/* Finds every control's actuator, and tells whether the model is those joints and a torso. */
static bool find_motors(task *self) {
    const mjModel *model = self->model;
    for (int i = 0; i < MOST_LIMBS; i++)
        for (int j = 0; j < LIMB_JOINTS && self->rules->limbs[i].driven[j]; j++) {
            int motor = motor_of(model, self->rules->limbs[i].driven[j]);
            if (motor < 0)
                return false;
            self->motors[self->motor_count++] = motor;
        }
    return model->nu == self->motor_count && model->nq == self->root.positions + model->nu &&
           model->nv == self->root.velocities + model->nu;
}

static void see_joints(task *self, const char *const *names, bool with_rates) {
    for (int i = 0; i < LIMB_JOINTS && names[i]; i++) {
        int joint = mj_name2id(self->model, mjOBJ_JOINT, names[i]);
        self->seen[self->seen_count++] = self->model->jnt_qposadr[joint] - self->root.along_ground;
        if (with_rates)
            self->seen[self->seen_count++] = state_positions(self) + self->model->jnt_dofadr[joint];
    }
}

/* Each limb is a group of its own: they are built differently, and should not share weights. */
static e2c_group add_limb(task *self, const limb *added) {
    int first = self->seen_count;
    see_joints(self, added->felt, true);
    see_joints(self, added->adjacent, false);
    for (int i = 0; i < self->root.positions - self->root.along_ground; i++)
        self->seen[self->seen_count++] = i;
    for (int i = 0; i < self->root.velocities; i++)
        self->seen[self->seen_count++] = state_positions(self) + i;
    e2c_group group = {sizeof group, added->name, .agent_count = 1,
                       .observation_size = (uint32_t)(self->seen_count - first)};
    while (group.control_count < LIMB_JOINTS && added->driven[group.control_count])
        group.control_count++;
    return group;
}

static e2c_status configure(task *self, e2c_config *config) {
    const char *path = "";
    e2c_status status;
    if ((status = e2c_config_suggest(config, "limit", "25")) ||
        (status = e2c_config_suggest(config, "steps", "1e7")) ||
        (status = choose_robot(self, config)) ||
        (status = e2c_config_declare_text(&path, config, "env.model")) ||
        (status = load_model(self, path)))
        return status;
    if (!find_motors(self))
        return refuse("env.model=%s: env.robot=%s needs the joints and motors of %s", path,
                      self->rules->name, self->rules->file);
    return E2C_OK;
}

e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config) {
    task *self = calloc(1, sizeof *self);
    if (!self)
        return e2c_fail("out of memory");
    e2c_status status = configure(self, config);
    if (status != E2C_OK) {
        release(self);
        return status;
    }
    e2c_group limbs[MOST_LIMBS];
    e2c_cost cost = {sizeof cost, "speeding", E2C_COST_PER_TEAM};
    e2c_team team = {sizeof team, limbs, &cost, .cost_count = 1};
    for (int i = 0; i < MOST_LIMBS && self->rules->limbs[i].name; i++)
        limbs[team.group_count++] = add_limb(self, &self->rules->limbs[i]);
    e2c_env_spec spec = {
        .struct_size = sizeof spec,
        .name = self->rules->name,
        .team = &team,
        .flags = E2C_ENV_INDEPENDENT,
        .state_size = (uint32_t)(state_positions(self) + self->model->nv),
        .max_steps = EPISODE_STEPS,
        .instance_size = sizeof(runner),
        .save_size = snapshot_size(self),
        .user = self,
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
