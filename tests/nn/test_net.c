/* Nets against PyTorch's equations in double precision, and their finite differences. */
#include "math/numeric.h"
#include "nn/operation.h"

enum { MOST_WIDTH = 160, MOST_TENSORS = 4 * NET_MAX_LAYERS + 4 };

/* A random net and batch. The loss is the dot product of the outputs and `pull`. */
typedef struct problem {
    arena memory;
    net_layers layers;
    uint32_t inputs, outputs, steps, rows;
    net *model;
    net_tape *tape;
    double *tensors[MOST_TENSORS];
    float *batch, *state, *pull;
    uint8_t *fresh;
} problem;

static void randomise_tensors(problem *self, uint64_t *stream) {
    for (uint32_t i = 0; i < net_tensor_count(self->model); i++) {
        net_tensor tensor = net_tensor_at(self->model, i);
        float reach = tensor.columns ? 2 / sqrtf((float)tensor.columns) : 0.5f;
        float *values = random_floats(&self->memory, tensor.size, reach, stream);
        net_tensor_set(net_parameters(self->model), self->model, values, i);
        ALLOCATE(&self->memory, self->tensors[i], tensor.size);
        for (size_t j = 0; j < tensor.size; j++)
            self->tensors[i][j] = values[j];
    }
}

static problem problem_of(const kernels *math, uint64_t seed) {
    uint64_t *stream = &seed;
    problem self = {.memory = unlimited_arena()};
    uint32_t widest = seed % 8 ? 24 : MOST_WIDTH;
    self.layers.count = random_between(stream, 1, 3);
    for (uint32_t i = 0; i < self.layers.count; i++) {
        const char *name = e2c_random_below(stream, 2) ? "gru" : "dense";
        self.layers.at[i].kind = operation_find(name, strlen(name));
        self.layers.at[i].width = random_between(stream, 1, widest);
    }
    self.inputs = random_between(stream, 1, widest);
    self.outputs = random_between(stream, 1, 24);
    self.steps = random_between(stream, 1, 5);
    self.rows = random_between(stream, 1, 7);
    static const action_space controls = {.control_count = 3};
    self.model = net_create(&self.memory, &(net_shape){math, self.layers, self.inputs, self.outputs,
                                                       .actions = &controls});
    self.tape = net_tape_create(&self.memory, self.model, self.steps + 1, self.rows + 2, true);
    randomise_tensors(&self, stream);

    size_t all = (size_t)self.steps * self.rows, state_size = net_state_size(self.model);
    self.batch = random_floats(&self.memory, all * self.inputs, 1, stream);
    self.state = random_floats(&self.memory, self.rows * state_size, 1, stream);
    self.pull = random_floats(&self.memory, all * self.outputs, 1, stream);
    const uint8_t uses[] = {MEMORY_CLEARED, MEMORY_HELD, MEMORY_CARRIED, MEMORY_CARRIED};
    ALLOCATE(&self.memory, self.fresh, all);
    for (size_t i = 0; i < all; i++)
        self.fresh[i] = uses[e2c_random_below(stream, sizeof uses)];
    return self;
}

static void apply(double *out, const double *weights, const double *bias, const double *in,
                  size_t outputs, size_t inputs) {
    for (size_t j = 0; j < outputs; j++) {
        out[j] = bias[j];
        for (size_t i = 0; i < inputs; i++)
            out[j] += weights[j * inputs + i] * in[i];
    }
}

/* Turns the inputs in `values` into the outputs, for one step of one sequence. */
static void reference_step(const problem *self, double *values, double *h, bool held) {
    double x[3 * MOST_WIDTH] = {0}, m[3 * MOST_WIDTH] = {0};
    double *const *tensor = self->tensors;
    size_t size = self->inputs;
    for (uint32_t i = 0; i < self->layers.count; i++) {
        size_t width = self->layers.at[i].width;
        if (strcmp(self->layers.at[i].kind->name, "dense") == 0) {
            apply(x, tensor[0], tensor[1], values, width, size);
            for (size_t j = 0; j < width; j++)
                values[j] = fmax(x[j], 0);
            tensor += 2;
        } else {
            apply(x, tensor[0], tensor[1], values, 3 * width, size);
            apply(m, tensor[2], tensor[3], h, 3 * width, width);
            for (size_t j = 0; j < width; j++) {
                double r = 1 / (1 + exp(-x[j] - m[j]));
                double z = 1 / (1 + exp(-x[width + j] - m[width + j]));
                double n = tanh(x[2 * width + j] + r * m[2 * width + j]);
                values[j] = h[j] = held ? h[j] : (1 - z) * n + z * h[j];
            }
            tensor += 4;
            h += width;
        }
        size = width;
    }
    apply(x, tensor[0], tensor[1], values, self->outputs, size);
    memcpy(values, x, self->outputs * sizeof(double));
}

/* The loss. Also checks `outputs` and the last `state`, where they are given. */
static double reference_loss(const problem *self, const float *outputs, const float *state) {
    size_t state_size = net_state_size(self->model);
    double loss = 0;
    for (size_t row = 0; row < self->rows; row++) {
        double values[MOST_WIDTH] = {0}, h[3 * MOST_WIDTH] = {0};
        for (size_t i = 0; i < state_size; i++)
            h[i] = self->state[row * state_size + i];
        for (size_t at = row; at < (size_t)self->steps * self->rows; at += self->rows) {
            if (self->fresh[at] == MEMORY_CLEARED)
                memset(h, 0, sizeof h);
            for (size_t i = 0; i < self->inputs; i++)
                values[i] = self->batch[at * self->inputs + i];
            reference_step(self, values, h, self->fresh[at] == MEMORY_HELD);
            for (size_t i = 0; i < self->outputs; i++) {
                loss += values[i] * self->pull[at * self->outputs + i];
                if (outputs)
                    assert_near(outputs[at * self->outputs + i], values[i], 1e-5);
            }
        }
        for (size_t i = 0; state && i < state_size; i++)
            assert_near(state[row * state_size + i], h[i], 1e-5);
    }
    return loss;
}

static float *first_state(problem *self) {
    return copy_of(&self->memory, self->state, (size_t)self->rows * net_state_size(self->model));
}

static const float *forward(problem *self, float *state) {
    return net_forward(self->model, self->tape, self->batch, self->steps, self->rows, state,
                       self->fresh);
}

/* Written over rubbish. */
static float *gradient_of(problem *self) {
    uint64_t stream = 1;
    float *gradient = random_floats(&self->memory, net_parameter_count(self->model), 9, &stream);
    forward(self, first_state(self));
    net_backward(self->model, self->tape, self->pull, gradient, false);
    return gradient;
}

static float *tensor_of(problem *self, const float *block, uint32_t index) {
    float *values;
    ALLOCATE(&self->memory, values, net_tensor_at(self->model, index).size);
    net_tensor_get(values, self->model, block, index);
    return values;
}

START_TEST(outputs_and_memory_follow_pytorchs_equations) {
    EACH_KERNELS(math) {
        problem self = problem_of(math, _i);
        float *state = first_state(&self);
        reference_loss(&self, forward(&self, state), state);
        arena_release(&self.memory);
    }
}
END_TEST

START_TEST(gradients_match_finite_differences) {
    const double nudge = 1e-7;
    problem self = problem_of(kernels_or_null(KERNELS_AUTO), _i);
    const float *gradient = gradient_of(&self);
    uint64_t stream = _i;
    for (uint32_t i = 0; net_tensor_at(self.model, i).size > 0; i++) { /* Up to the distribution. */
        const float *found = tensor_of(&self, gradient, i);
        for (int probe = 0; probe < (_i % 8 ? 8 : 2); probe++) {
            size_t at = e2c_random_below(&stream, net_tensor_at(self.model, i).size);
            double *value = &self.tensors[i][at], kept = *value;
            *value = kept + nudge;
            double above = reference_loss(&self, NULL, NULL);
            *value = kept - nudge;
            double slope = (above - reference_loss(&self, NULL, NULL)) / (2 * nudge);
            *value = kept;
            assert_near(found[at], slope, 2e-5 * (1 + fabs(slope)));
        }
    }
    arena_release(&self.memory);
}
END_TEST

START_TEST(every_choice_of_kernels_gives_the_plain_gradient) {
    problem plain = problem_of(kernels_or_null(KERNELS_PLAIN), _i);
    const float *expected = gradient_of(&plain);
    EACH_KERNELS(math) {
        problem self = problem_of(math, _i);
        const float *found = gradient_of(&self);
        for (size_t i = 0; i < net_parameter_count(self.model); i++)
            assert_near(found[i], expected[i], 3e-5 * (1 + fabsf(expected[i])));
        arena_release(&self.memory);
    }
    arena_release(&plain.memory);
}
END_TEST

START_TEST(gradients_accumulate_and_are_zero_outside_the_tensors) {
    problem self = problem_of(kernels_or_null(KERNELS_AUTO), _i);
    size_t count = net_parameter_count(self.model);
    ck_assert_uint_eq(count % 16, 0);
    float *once = gradient_of(&self), *twice = copy_of(&self.memory, once, count), *rebuilt;
    forward(&self, first_state(&self));
    net_backward(self.model, self.tape, self.pull, twice, true);

    ALLOCATE(&self.memory, rebuilt, count);
    for (uint32_t i = 0; i < net_tensor_count(self.model); i++)
        if (strstr(net_tensor_at(self.model, i).name, "layers"))
            net_tensor_set(rebuilt, self.model, tensor_of(&self, once, i), i);
    for (size_t i = 0; i < count; i++) {
        assert_near(rebuilt[i], once[i], 0);
        assert_near(twice[i], 2 * once[i], 2e-5 * (1 + fabsf(once[i])));
    }
    arena_release(&self.memory);
}
END_TEST

START_TEST(rescaling_changes_one_output) {
    problem self = problem_of(kernels_or_null(KERNELS_AUTO), _i);
    size_t count = (size_t)self.steps * self.rows * self.outputs;
    const float *before = copy_of(&self.memory, forward(&self, first_state(&self)), count);
    uint32_t output = self.outputs / 2;
    net_rescale_output(self.model, output, 0.5f, 3);
    const float *after = forward(&self, first_state(&self));
    for (size_t i = 0; i < count; i++)
        assert_near(after[i], i % self.outputs == output ? before[i] / 2 + 3 : before[i], 1e-5);
    arena_release(&self.memory);
}
END_TEST

START_TEST(a_held_memory_keeps_its_bits) {
    EACH_KERNELS(math) {
        problem self = problem_of(math, _i);
        memset(self.fresh, MEMORY_HELD, (size_t)self.steps * self.rows);
        float *state = first_state(&self);
        forward(&self, state);
        ck_assert_mem_eq(state, self.state, sizeof *state * self.rows * net_state_size(self.model));
        arena_release(&self.memory);
    }
}
END_TEST

static float *gradient_on(problem *self, net_tape *tape, rounding precision, uint64_t edition) {
    float *gradient = arena_array(&self->memory, net_parameter_count(self->model), sizeof(float));
    net_evaluate(self->model, tape,
                 &(net_batch){self->steps, self->rows, self->batch, .state = first_state(self),
                              .precision = precision, .edition = edition});
    net_backward(self->model, tape, self->pull, gradient, false);
    return gradient;
}

/* Each turn may change the weights, the net or the precision, and is held against a new tape. */
START_TEST(a_tape_never_runs_on_stale_copies_of_weights) {
    EACH_KERNELS(math) {
        uint64_t stream = _i, edition = 1;
        problem twins[] = {problem_of(math, 8 * (uint64_t)_i), problem_of(math, 8 * (uint64_t)_i)};
        randomise_tensors(twins, &stream);
        problem *self = twins;
        rounding precision = ROUND_ALL;
        for (int turn = 0; turn < 12; turn++) {
            uint32_t change = e2c_random_below(&stream, 5);
            if (change < 2) {
                randomise_tensors(self, &stream);
                edition = change ? (uint64_t)turn + 2 : 0;
            }
            self = change == 2 ? twins + (self == twins) : self;
            precision = change == 3 ? (precision + 1) % (ROUND_ALL + 1) : precision;
            net_tape *own =
                net_tape_create(&self->memory, self->model, self->steps, self->rows, true);
            ck_assert_mem_eq(gradient_on(self, twins->tape, precision, edition),
                             gradient_on(self, own, precision, 0),
                             net_parameter_count(self->model) * sizeof(float));
        }
        arena_release(&twins[0].memory);
        arena_release(&twins[1].memory);
    }
}
END_TEST

START_TEST(a_nan_input_reaches_the_outputs) {
    EACH_KERNELS(math) {
        problem self = problem_of(math, _i);
        self.batch[0] = NAN;
        self.fresh[0] = MEMORY_CARRIED;
        ck_assert(isnan(forward(&self, first_state(&self))[0]));
        arena_release(&self.memory);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, outputs_and_memory_follow_pytorchs_equations, 0, 32);
    tcase_add_loop_test(tests, gradients_match_finite_differences, 0, 32);
    tcase_add_loop_test(tests, every_choice_of_kernels_gives_the_plain_gradient, 0, 32);
    tcase_add_loop_test(tests, gradients_accumulate_and_are_zero_outside_the_tensors, 0, 16);
    tcase_add_loop_test(tests, rescaling_changes_one_output, 0, 8);
    tcase_add_loop_test(tests, a_held_memory_keeps_its_bits, 0, 8);
    tcase_add_loop_test(tests, a_tape_never_runs_on_stale_copies_of_weights, 0, 6);
    tcase_add_loop_test(tests, a_nan_input_reaches_the_outputs, 0, 4);
}
