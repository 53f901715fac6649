/* Records one episode, in bounded memory however long it lasts. */
#include "../memory.h"
#include "replay.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_SHAPES = 20000, MOST_MARKS = 2000, FEWEST_FRAMES = 8, SCENE_MARGIN = 20 };

typedef struct drawn {
    uint64_t step;
    e2c_shape shape;
} drawn;

typedef struct drawing {
    drawn *items;
    size_t count, capacity;
} drawing;

typedef struct recorder {
    e2c_env *env;
    uint64_t step;
    drawing shapes; /* Of every `stride`-th step, and of the latest. */
    drawing marks;  /* Every `mark_stride`-th of the marks. */
    uint64_t stride, mark_stride, marks_seen;
    size_t shapes_in_step;
    double reward, costs[E2C_MAX_COSTS];
} recorder;

static void append(drawing *list, uint64_t step, const e2c_shape *shape) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 64;
        list->items = required(reallocarray(list->items, list->capacity, sizeof *list->items));
    }
    list->items[list->count++] = (drawn){step, *shape};
}

static void take_mark(recorder *self, const e2c_shape *mark) {
    if (self->marks.count == MOST_MARKS) {
        self->marks.count /= 2;
        for (size_t i = 0; i < self->marks.count; i++)
            self->marks.items[i] = self->marks.items[2 * i];
        self->mark_stride *= 2;
    }
    if (self->marks_seen++ % self->mark_stride == 0)
        append(&self->marks, self->step, mark);
}

static void take_shape(const e2c_shape *shape, void *user) {
    recorder *self = user;
    if (shape->kind > E2C_SHAPE_MARK ||
        !isfinite(shape->x + shape->y + shape->x2 + shape->y2 + shape->radius))
        return;
    if (shape->kind == E2C_SHAPE_MARK)
        take_mark(self, shape);
    else if (self->shapes_in_step++ < MOST_SHAPES / 4)
        append(&self->shapes, self->step, shape);
}

/* Before a new step: drops the shapes of those that are no frame. */
static void thin_out(recorder *self) {
    drawing *list = &self->shapes;
    while (list->count && list->items[list->count - 1].step % self->stride)
        list->count--;
    uint64_t frames = (self->step + self->stride - 1) / self->stride + 1;
    if (frames <= MOST_FRAMES && (list->count <= MOST_SHAPES || frames <= FEWEST_FRAMES))
        return;
    self->stride *= 2;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].step % self->stride == 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static double sum_of(const float *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void add_up(recorder *self, const e2c_frame *frame) {
    const e2c_env_spec *spec = e2c_env_describe(self->env);
    size_t agents = 0;
    for (uint32_t i = 0; i < spec->team->group_count; i++)
        agents += spec->team->groups[i].agent_count;
    size_t rewards = spec->flags & E2C_ENV_AGENT_REWARDS ? agents : 1;
    self->reward += sum_of(frame->rewards, rewards) / (double)rewards;
    const float *costs = frame->costs;
    for (uint32_t i = 0; i < spec->team->cost_count; i++) {
        size_t count = spec->team->costs[i].scope == E2C_COST_PER_TEAM ? 1 : agents;
        self->costs[i] += sum_of(costs, count);
        costs += count;
    }
}

static e2c_status watch(const e2c_frame *frame, void *user) {
    recorder *self = user;
    self->step = frame->step;
    if (frame->step > 0)
        add_up(self, frame);
    thin_out(self);
    self->shapes_in_step = 0;
    return e2c_env_describe(self->env)->render ? e2c_env_render(self->env, 0, take_shape, self)
                                               : E2C_OK;
}

/* From the simulator's units to the picture's. */
typedef struct camera {
    double left, right, bottom, top;
    double scale, height;
} camera;

static void look_at(camera *view, double x, double y, double radius) {
    view->left = fmin(view->left, x - radius);
    view->right = fmax(view->right, x + radius);
    view->bottom = fmin(view->bottom, y - radius);
    view->top = fmax(view->top, y + radius);
}

static bool is_round(const e2c_shape *shape) {
    return shape->kind == E2C_SHAPE_CIRCLE || shape->kind == E2C_SHAPE_MARK;
}

static void look_at_all(camera *view, const drawing *list) {
    for (size_t i = 0; i < list->count; i++) {
        const e2c_shape *shape = &list->items[i].shape;
        look_at(view, shape->x, shape->y, fabsf(shape->radius));
        if (!is_round(shape))
            look_at(view, shape->x2, shape->y2, 0);
    }
}

static camera fit_camera(const recorder *self) {
    camera view = {INFINITY, -INFINITY, INFINITY, -INFINITY, 1, SCENE_WIDTH / 4.0};
    look_at_all(&view, &self->shapes);
    look_at_all(&view, &self->marks);
    double extent = fmax(view.right - view.left, view.top - view.bottom);
    if (extent > 0) {
        view.scale = (SCENE_WIDTH - 2 * SCENE_MARGIN) / extent;
        view.height = fmax(view.height, (view.top - view.bottom) * view.scale + 2 * SCENE_MARGIN);
    }
    return view;
}

static double picture_x(const camera *view, double x) {
    return SCENE_WIDTH / 2.0 + (x - (view->left + view->right) / 2) * view->scale;
}

static double picture_y(const camera *view, double y) {
    return view->height / 2 - (y - (view->bottom + view->top) / 2) * view->scale;
}

/* What happened between two frames shows in the later one. */
static uint64_t frame_of(const recorder *self, uint64_t step) {
    return (step + self->stride - 1) / self->stride;
}

static void append_numbers(json_t *numbers, const recorder *self, const camera *view,
                           const drawn *item) {
    const e2c_shape *shape = &item->shape;
    double x = picture_x(view, shape->x), y = picture_y(view, shape->y);
    double x2 = picture_x(view, shape->x2), y2 = picture_y(view, shape->y2);
    bool box = shape->kind == E2C_SHAPE_BOX, round = is_round(shape);
    double values[SHAPE_NUMBERS] = {
        [SHAPE_FRAME] = (double)frame_of(self, item->step),
        [SHAPE_KIND] = shape->kind,
        [SHAPE_COLOUR] = shape->colour,
        [SHAPE_X] = box ? fmin(x, x2) : x,
        [SHAPE_Y] = box ? fmin(y, y2) : y,
    };
    if (round) {
        values[SHAPE_RADIUS] = fmax(fabsf(shape->radius) * view->scale, 1);
    } else {
        values[SHAPE_X2] = box ? fmax(fabs(x2 - x), 1) : x2;
        values[SHAPE_Y2] = box ? fmax(fabs(y2 - y), 1) : y2;
    }
    for (size_t i = 0; i < SHAPE_NUMBERS; i++)
        json_array_append_new(numbers, json_integer(llround(values[i])));
}

static json_t *as_json(const recorder *self, const char *title, uint64_t seed) {
    camera view = fit_camera(self);
    json_t *numbers = json_array(), *costs = json_object();
    for (size_t i = 0; i < self->shapes.count; i++)
        append_numbers(numbers, self, &view, &self->shapes.items[i]);
    for (size_t i = 0; i < self->marks.count; i++)
        append_numbers(numbers, self, &view, &self->marks.items[i]);
    const e2c_team *team = e2c_env_describe(self->env)->team;
    for (uint32_t i = 0; i < team->cost_count; i++)
        json_object_set_new(costs, team->costs[i].name, json_real(self->costs[i]));
    /* The seed is text, since many readers of JSON would round 64 bits. */
    return required(json_pack("{s:s, s:s, s:I, s:f, s:o, s:I, s:i, s:o}", "title", title, "seed",
                              field_of("%" PRIu64, seed).text, "steps", (json_int_t)self->step,
                              "return", self->reward, "costs", costs, "frames",
                              (json_int_t)frame_of(self, self->step) + 1, "height",
                              (int)ceil(view.height), "shapes", numbers));
}

outcome replay_record(json_t **replay, const char *title, const e2c_policy *policy, e2c_env *env,
                      uint64_t seed, e2c_action_mode mode) {
    recorder self = {.env = env, .stride = 1, .mark_stride = 1};
    outcome result = from_work(e2c_replay(policy, env, seed, mode, watch, &self));
    if (result == DONE)
        *replay = as_json(&self, title, seed);
    free(self.shapes.items);
    free(self.marks.items);
    return result;
}
