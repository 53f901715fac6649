/* Holds the fleet task against its definition, worked out plainly from what it draws: in double
 * precision, and with every pair of things compared. */
#include "support/test.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_ROBOTS = 40, RAYS = 16, NEIGHBOURS = 4 };
enum { SPEED = 3, COMMAND = 5, RANGES = 7, OTHERS = RANGES + RAYS, SIZE = OTHERS + 5 * NEIGHBOURS };

typedef struct circle {
    double x, y, radius;
} circle;

typedef struct scene {
    double side, headings[MOST_ROBOTS];
    circle obstacles[2 * MOST_ROBOTS], goals[MOST_ROBOTS], bodies[MOST_ROBOTS];
    int obstacle_count, goal_count, robots, marks;
} scene;

typedef struct model {
    scene now;
    double speeds[MOST_ROBOTS], turn_rates[MOST_ROBOTS], mass;
    float commands[4][2 * MOST_ROBOTS]; /* The newest first. */
    bool stopped[MOST_ROBOTS];
    int delay, crashes, arrivals, late;
} model;

static e2c_env *fleet_of(const char *settings) {
    e2c_config *config = config_of("envs=1 %s", settings);
    e2c_env *env;
    assert_ok(e2c_task_create(&env, "fleet", config));
    e2c_config_destroy(config);
    return env;
}

/* Radii tell the circles apart, and the line after a robot shows its heading. */
static void take_shape(const e2c_shape *shape, void *user) {
    scene *self = user;
    circle drawn = {shape->x, shape->y, shape->radius};
    if (shape->kind == E2C_SHAPE_BOX)
        self->side = shape->x2;
    else if (shape->kind == E2C_SHAPE_MARK)
        self->marks++;
    else if (shape->kind == E2C_SHAPE_LINE && self->robots)
        self->headings[self->robots - 1] = atan2(shape->y2 - drawn.y, shape->x2 - drawn.x);
    else if (shape->radius == 0.2f)
        self->bodies[self->robots++] = drawn;
    else if (shape->radius == 0.25f)
        self->goals[self->goal_count++] = drawn;
    else if (shape->kind == E2C_SHAPE_CIRCLE)
        self->obstacles[self->obstacle_count++] = drawn;
}

static scene scene_of(const e2c_env *env) {
    scene drawn = {0};
    assert_ok(e2c_env_render(env, 0, take_shape, &drawn));
    return drawn;
}

static double distance(circle a, circle b) {
    return hypot(a.x - b.x, a.y - b.y);
}

static double clearance(const scene *self, circle at) {
    double least = fmin(fmin(at.x, at.y), self->side - fmax(at.x, at.y));
    for (int i = 0; i < self->obstacle_count; i++)
        least = fmin(least, distance(at, self->obstacles[i]) - self->obstacles[i].radius);
    return least;
}

/* The nearest of the others that is farther than `beyond`, or -1. */
static int next_nearest(const circle *all, int count, int from, double beyond) {
    int nearest = -1;
    double least = INFINITY;
    for (int i = 0; i < count; i++) {
        double apart = distance(all[from], all[i]);
        if (apart > beyond && apart < least)
            least = apart, nearest = i;
    }
    return nearest;
}

static double spacing(const circle *all, int count, int from) {
    return distance(all[from], all[next_nearest(all, count, from, 0)]);
}

/* With every obstacle's radius changed by `growth`: rounding decides a ray that grazes one. */
static double range_along(const scene *self, circle from, double angle, double growth) {
    double x = cos(angle), y = sin(angle), range = 3;
    range = fmin(range, ((x > 0 ? self->side : 0) - from.x) / x);
    range = fmin(range, ((y > 0 ? self->side : 0) - from.y) / y);
    for (int i = 0; i < self->obstacle_count; i++) {
        double dx = self->obstacles[i].x - from.x, dy = self->obstacles[i].y - from.y;
        double along = dx * x + dy * y, across = dx * y - dy * x;
        double radius = self->obstacles[i].radius + growth;
        if (along > 0 && fabs(across) < radius)
            range = fmin(range, along - sqrt(radius * radius - across * across));
    }
    return range;
}

static bool near(double a, double b) {
    return fabs(a - b) < 2e-4;
}

static bool is_polar(const float *vector, double length, double angle) {
    return near(vector[0], length * cos(angle)) && near(vector[1], length * sin(angle));
}

static double bearing(const scene *self, int robot, circle to) {
    circle from = self->bodies[robot];
    return atan2(to.y - from.y, to.x - from.x) - self->headings[robot];
}

static bool senses_rightly(const model *self, const float *seen, int robot) {
    const scene *now = &self->now;
    circle body = now->bodies[robot];
    bool right = is_polar(seen, 1, bearing(now, robot, now->goals[robot])) &&
                 near(seen[2], distance(body, now->goals[robot])) &&
                 near(seen[SPEED], self->speeds[robot]) &&
                 near(seen[SPEED + 1], self->turn_rates[robot]) &&
                 seen[COMMAND] == self->commands[0][2 * robot] &&
                 seen[COMMAND + 1] == self->commands[0][2 * robot + 1];
    for (int ray = 0; ray < RAYS; ray++) {
        double angle = now->headings[robot] + 2 * M_PI * ray / RAYS;
        right &= seen[RANGES + ray] > range_along(now, body, angle, 1e-4) - 1e-3 &&
                 seen[RANGES + ray] < range_along(now, body, angle, -1e-4) + 1e-3;
    }
    double apart = 0;
    for (const float *slot = seen + OTHERS; slot < seen + SIZE; slot += 5) {
        int other = next_nearest(now->bodies, now->robots, robot, apart);
        apart = other < 0 ? INFINITY : distance(body, now->bodies[other]);
        if (apart > 3)
            right &= !slot[0] && !slot[1] && !slot[2] && !slot[3] && !slot[4];
        else
            right &= is_polar(slot, apart, bearing(now, robot, now->bodies[other])) &&
                     is_polar(slot + 2, self->speeds[other],
                              now->headings[other] - now->headings[robot]) &&
                     near(slot[4], 1 / apart);
    }
    return right;
}

static bool starts_rightly(const scene *self, int robot) {
    double route = distance(self->bodies[robot], self->goals[robot]);
    return route >= 3 && route <= 6 && clearance(self, self->bodies[robot]) >= 0.5 &&
           clearance(self, self->goals[robot]) >= 0.5 &&
           spacing(self->bodies, self->robots, robot) >= 1 &&
           spacing(self->goals, self->robots, robot) >= 1;
}

static double clip(double value, double bound) {
    return fmax(-bound, fmin(value, bound));
}

static bool moves_rightly(model *self, const scene *before, int robot) {
    if (!self->stopped[robot]) {
        const float *due = &self->commands[self->delay][2 * robot];
        self->speeds[robot] += clip(due[0] - self->speeds[robot], 0.15) / self->mass;
        self->turn_rates[robot] += clip(due[1] - self->turn_rates[robot], 0.6) / self->mass;
    }
    double heading = before->headings[robot] + 0.1 * self->turn_rates[robot];
    circle from = before->bodies[robot], to = self->now.bodies[robot];
    return near(remainder(heading - self->now.headings[robot], 2 * M_PI), 0) &&
           is_polar((float[]){to.x - from.x, to.y - from.y}, 0.1 * self->speeds[robot], heading);
}

static bool scores_rightly(model *self, const scene *before, const e2c_frame *frame, int robot) {
    const scene *now = &self->now;
    bool driving = !self->stopped[robot];
    double left = distance(now->bodies[robot], now->goals[robot]);
    bool crashed = driving && (clearance(now, now->bodies[robot]) < 0.2 ||
                               spacing(now->bodies, now->robots, robot) < 0.4);
    bool arrived = driving && !crashed && left < 0.25;
    bool late = driving && !crashed && !arrived && frame->step == 160;
    double progress = distance(before->bodies[robot], now->goals[robot]) - left;
    self->crashes += crashed;
    self->arrivals += arrived;
    self->late += late;
    if (crashed || arrived) {
        self->stopped[robot] = true;
        self->speeds[robot] = self->turn_rates[robot] = 0;
    }
    return near(frame->rewards[robot], progress - 0.01 * driving + 2 * arrived) &&
           frame->costs[robot] == crashed && frame->active[robot] == !self->stopped[robot] &&
           frame->costs[now->robots + robot] == (crashed || late);
}

/* Robots stagger toward their goals, blind to what is in the way. Robot 0 spins on the spot. */
static void steer(model *self, const e2c_frame *frame, uint64_t *stream) {
    memmove(self->commands[1], self->commands[0], 3 * sizeof *self->commands);
    for (int i = 0; i < self->now.robots; i++) {
        float turn = 2 * frame->observations[i * SIZE + 1] + e2c_random_uniform(stream, -1, 1);
        self->commands[0][2 * i] = i ? e2c_random_uniform(stream, -0.2f, 1) : 0;
        self->commands[0][2 * i + 1] = i ? (float)clip(turn, 2) : 2;
    }
}

static void play(model *self, e2c_env *env, uint64_t seed) {
    const e2c_frame *frame = e2c_env_frame(env, 0);
    assert_ok(e2c_env_reset(env, 0, seed));
    self->now = scene_of(env);
    int robots = self->now.robots;
    bool right = true;
    for (int i = 0; i < robots; i++)
        right &= starts_rightly(&self->now, i) &&
                 senses_rightly(self, frame->observations + i * SIZE, i);
    for (uint64_t stream = ~seed; right && !*frame->terminated && !*frame->truncated;) {
        steer(self, frame, &stream);
        assert_ok(e2c_env_step(env, 0, NULL, self->commands[0]));
        scene before = self->now;
        self->now = scene_of(env);
        int crashes = self->crashes;
        for (int i = 0; i < robots; i++)
            right &= moves_rightly(self, &before, i) && scores_rightly(self, &before, frame, i);
        for (int i = 0; i < robots; i++)
            right &= self->stopped[i] || senses_rightly(self, frame->observations + i * SIZE, i);
        right &= self->now.marks == self->crashes - crashes &&
                 *frame->terminated == (self->crashes + self->arrivals == robots);
    }
    ck_assert_msg(right, "seed %d, step %d", (int)seed, (int)frame->step);
    ck_assert_int_eq(self->crashes + self->arrivals + self->late, robots);
}

START_TEST(missions_follow_the_definition) {
    static const struct {
        const char *settings;
        int robots, obstacles, delay, missions;
        double mass;
    } cases[] = {{"", 8, 8, 0, 8, 1},
                 {"env.robots=4 env.clutter=0 env.delay=3 env.mass=1.5", 4, 0, 3, 8, 1.5},
                 {"env.robots=40 env.clutter=1.5 env.delay=1", 40, 60, 1, 2, 1}};
    e2c_env *env = fleet_of(cases[_i].settings);
    int crashes = 0, arrivals = 0, late = 0;
    for (int seed = 0; seed < cases[_i].missions; seed++) {
        model self = {.delay = cases[_i].delay, .mass = cases[_i].mass};
        play(&self, env, (uint64_t)seed);
        ck_assert(self.now.robots == cases[_i].robots &&
                  self.now.obstacle_count == cases[_i].obstacles);
        ck_assert(near(self.now.side, sqrt(10 * cases[_i].robots)));
        crashes += self.crashes;
        arrivals += self.arrivals;
        late += self.late;
    }
    ck_assert(crashes && arrivals && late);
    e2c_env_destroy(env);
}
END_TEST

/* The root mean square of the errors of a mission's first ranges. */
static double range_error(e2c_env *env, uint64_t seed) {
    assert_ok(e2c_env_reset(env, 0, seed));
    const float *seen = e2c_env_frame(env, 0)->observations;
    scene now = scene_of(env);
    double sum = 0;
    for (int i = 0; i < now.robots; i++)
        for (int ray = 0; ray < RAYS; ray++) {
            double angle = now.headings[i] + 2 * M_PI * ray / RAYS;
            sum +=
                pow(seen[i * SIZE + RANGES + ray] - range_along(&now, now.bodies[i], angle, 0), 2);
        }
    return sqrt(sum / (now.robots * RAYS));
}

START_TEST(noise_has_the_stated_deviation) {
    e2c_env *env = fleet_of("env.robots=40 env.noise=0.1");
    for (uint64_t seed = 0; seed < 5; seed++)
        ck_assert_double_eq_tol(range_error(env, seed), 0.1, 0.01);
    e2c_env_destroy(env);
}
END_TEST

START_TEST(randomised_missions_span_the_stated_ranges) {
    static const float full_speed[2 * 8] = {1};
    e2c_env *env = fleet_of("env.randomise=1 env.noise=0.1 env.delay=2 env.mass=1.4");
    const float *speed = e2c_env_frame(env, 0)->observations + SPEED;
    double quietest = INFINITY, noisiest = 0, lightest = INFINITY, heaviest = 0;
    unsigned first_moves = 0; /* A bit for each step in which one came. */
    for (uint64_t seed = 0; seed < 100; seed++) {
        double noise = range_error(env, seed);
        while (*speed == 0)
            assert_ok(e2c_env_step(env, 0, NULL, full_speed));
        first_moves |= 1u << e2c_env_frame(env, 0)->step;
        quietest = fmin(quietest, noise);
        noisiest = fmax(noisiest, noise);
        lightest = fmin(lightest, 0.15 / *speed);
        heaviest = fmax(heaviest, 0.15 / *speed);
    }
    ck_assert_uint_eq(first_moves, 1 << 1 | 1 << 2 | 1 << 3);
    ck_assert(quietest < 0.01 && noisiest > 0.09 && noisiest < 0.12);
    ck_assert(lightest >= 0.6 && lightest < 0.65 && heaviest > 1.35 && heaviest <= 1.4);
    e2c_env_destroy(env);
}
END_TEST

/* The tolerances are for chance, around the figures in docs/tasks.md. */
START_TEST(the_classical_controller_arrives_without_collisions) {
    enum { MISSIONS = 100, ROBOTS = 8 };
    static const float ignored[2 * ROBOTS];
    e2c_env *env = fleet_of("env.controller=1");
    const e2c_frame *frame = e2c_env_frame(env, 0);
    double rewards = 0, collisions = 0, missed = 0;
    for (uint64_t seed = 0; seed < MISSIONS; seed++) {
        assert_ok(e2c_env_reset(env, 0, seed));
        while (!*frame->terminated && !*frame->truncated) {
            assert_ok(e2c_env_step(env, 0, NULL, ignored));
            for (int i = 0; i < ROBOTS; i++) {
                rewards += frame->rewards[i];
                collisions += frame->costs[i];
                missed += frame->costs[ROBOTS + i];
            }
        }
    }
    ck_assert_double_eq(collisions, 0);
    ck_assert_double_lt(missed / (MISSIONS * ROBOTS), 0.025);
    ck_assert_double_eq_tol(rewards / (MISSIONS * ROBOTS), 5.36, 0.12);
    e2c_env_destroy(env);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, missions_follow_the_definition, 0, 3);
    tcase_add_test(tests, noise_has_the_stated_deviation);
    tcase_add_test(tests, randomised_missions_span_the_stated_ranges);
    tcase_add_test(tests, the_classical_controller_arrives_without_collisions);
}
