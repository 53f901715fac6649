/* Holds the rover task against its definition, worked out plainly from what it draws. */
#include "support/test.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_ROVERS = 32, POIS = 6 };

typedef struct point {
    double x, y;
} point;

typedef struct model {
    int agents, coupling;
    point rovers[MOST_ROVERS], pois[POIS];
    bool collected[POIS];
    int rovers_drawn, pois_drawn, marks_drawn;
} model;

static const double values[POIS] = {2, 2, 2, 5, 5, 5};

/* Rovers have radius 0.5; a circle of radius 2 is a POI's reach. */
static void note_shape(const e2c_shape *shape, void *user) {
    model *self = user;
    if (shape->kind == E2C_SHAPE_MARK)
        self->marks_drawn++;
    else if (shape->radius == 0.5f)
        self->rovers[self->rovers_drawn++] = (point){shape->x, shape->y};
    else if (shape->radius != 2)
        self->pois[self->pois_drawn++] = (point){shape->x, shape->y};
}

static void look(model *self, const e2c_env *env) {
    self->rovers_drawn = self->pois_drawn = self->marks_drawn = 0;
    assert_ok(e2c_env_render(env, 0, note_shape, self));
    ck_assert(self->rovers_drawn == self->agents && self->pois_drawn == POIS);
}

static double distance(point a, point b) {
    return hypot(a.x - b.x, a.y - b.y);
}

static void read_into(double readings[8], int kind, point from, point to, double value) {
    double turn = fmod(atan2(to.y - from.y, to.x - from.x) / (2 * M_PI) + 1, 1);
    double *reading = &readings[2 * (int)(4 * turn) + kind], range = distance(from, to);
    if (range <= 20)
        *reading = fmax(*reading, sqrt(value / fmax(range * range, 0.25)));
}

/* Check's assertions cost a write each, so the inner comparisons return their result. */
static bool senses_rightly(const model *self, const e2c_frame *frame, int rover) {
    double readings[8] = {0};
    for (int other = 0; other < self->agents; other++)
        if (other != rover)
            read_into(readings, 0, self->rovers[rover], self->rovers[other], 1);
    for (int poi = 0; poi < POIS; poi++)
        if (!self->collected[poi])
            read_into(readings, 1, self->rovers[rover], self->pois[poi], values[poi]);
    uint64_t key = 0;
    bool right = true;
    for (int i = 0; i < 8; i++) {
        right &= fabs(frame->observations[10 * rover + i] - readings[i]) < 1e-5;
        key = 2 * key + (readings[i] > 0);
    }
    return right && frame->keys[rover] == key;
}

static double nearest_other(const model *self, int rover) {
    double nearest = INFINITY;
    for (int other = 0; other < self->agents; other++)
        if (other != rover)
            nearest = fmin(nearest, distance(self->rovers[rover], self->rovers[other]));
    return nearest;
}

static void assert_start(const model *self, const e2c_frame *frame) {
    double half_width = 3 * sqrt(fmax(self->agents / 8.0, 1));
    for (int i = 0; i < self->agents; i++)
        ck_assert(fmax(fabs(self->rovers[i].x), fabs(self->rovers[i].y)) <= half_width &&
                  nearest_other(self, i) >= 1.25 && senses_rightly(self, frame, i) &&
                  frame->observations[10 * i + 8] == 0 && frame->observations[10 * i + 9] == 0);
    for (int i = 0; i < POIS; i++) {
        double radius = i < 3 ? 5 : 10;
        ck_assert_double_eq_tol(distance(self->pois[i], (point){0, 0}), radius, 1e-4);
        ck_assert_double_eq_tol(distance(self->pois[i], self->pois[i / 3 * 3 + (i + 1) % 3]),
                                radius * sqrt(3), 1e-4);
    }
}

static bool moved_rightly(const model *before, const model *self, const e2c_frame *frame, int i) {
    point asked = {frame->controls[2 * i], frame->controls[2 * i + 1]};
    double length = fmax(hypot(asked.x, asked.y), 1);
    point move = {asked.x / length, asked.y / length};
    point seen = {frame->observations[10 * i + 8], frame->observations[10 * i + 9]};
    point end = {before->rovers[i].x + move.x, before->rovers[i].y + move.y};
    return distance(move, seen) < 1e-6 && distance(end, self->rovers[i]) < 1e-5;
}

static void assert_step(model *self, const e2c_env *env, const e2c_frame *frame) {
    model before = *self;
    look(self, env);
    double reward = 0;
    for (int poi = 0; poi < POIS; poi++) {
        int visitors = 0;
        for (int i = 0; i < self->agents; i++)
            visitors += distance(self->rovers[i], self->pois[poi]) <= 2;
        self->collected[poi] |= visitors >= self->coupling;
        reward += self->collected[poi] != before.collected[poi] ? values[poi] / 21 : 0;
    }
    bool right = fabs(*frame->rewards - reward) < 1e-6;
    for (int i = 0; i < self->agents; i++) {
        double saliency = 1;
        for (int poi = 0; poi < POIS; poi++)
            if (!before.collected[poi] && distance(self->rovers[i], self->pois[poi]) <= 2)
                saliency *= values[poi];
        bool collides = nearest_other(self, i) < 1;
        self->marks_drawn -= collides;
        right &= moved_rightly(&before, self, frame, i) && senses_rightly(self, frame, i) &&
                 frame->saliency[i] == saliency && frame->costs[i] == (float)collides;
    }
    ck_assert_msg(right && self->marks_drawn == 0, "seed %d, step %d", (int)frame->seed,
                  (int)frame->step);
}

/* Rovers stagger toward the next POI, except that rover 0 runs out of sensor range. */
static void steer(float *controls, const model *self, uint64_t *stream) {
    int poi = 0;
    while (poi < POIS - 1 && self->collected[poi])
        poi++;
    for (int i = 0; i < self->agents; i++) {
        point goal = i ? self->pois[poi] : (point){100, 100};
        double pull[] = {goal.x - self->rovers[i].x, goal.y - self->rovers[i].y};
        for (int axis = 0; axis < 2; axis++)
            controls[2 * i + axis] = (float)fmax(-0.7, fmin(pull[axis], 0.7)) +
                                     e2c_random_uniform(stream, -0.29f, 0.29f);
    }
}

START_TEST(episodes_follow_the_definition) {
    static const int teams[][2] = {{8, 3}, {8, 4}, {3, 1}, {19, 9}};
    e2c_config *config = _i ? config_of("env.agents=%d env.coupling=%d", teams[_i][0], teams[_i][1])
                            : config_of("envs=1");
    e2c_env *env;
    assert_ok(e2c_task_create(&env, "rover", config));
    const e2c_frame *frame = e2c_env_frame(env, 0);
    double total = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        model self = {.agents = teams[_i][0], .coupling = teams[_i][1]};
        uint64_t stream = ~seed;
        assert_ok(e2c_env_reset(env, 0, seed));
        look(&self, env);
        assert_start(&self, frame);
        while (!*frame->terminated) {
            float controls[2 * MOST_ROVERS];
            steer(controls, &self, &stream);
            assert_ok(e2c_env_step(env, 0, NULL, controls));
            assert_step(&self, env, frame);
            total += *frame->rewards;
        }
        ck_assert(frame->step == 50 && !*frame->truncated);
    }
    ck_assert(total > 3 && total <= 10);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, episodes_follow_the_definition, 0, 4);
}
