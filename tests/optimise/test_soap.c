/* SOAP on one map, whose loss is a quadratic with correlated inputs. */
#include "optimise/soap.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 256, STEPS = 300 };

/* One block, several in each direction, and a map that is stored transposed. */
static const affine SHAPES[] = {{.inputs = 20, .outputs = 16},
                                {.inputs = 100, .outputs = 5, .narrow = true},
                                {.inputs = 7, .outputs = 130},
                                {.inputs = 1, .outputs = 1}};

typedef struct problem {
    arena memory;
    affine map, *maps[1];
    soap_state soap;
    soap_arrays arrays;
    float *inputs, *errors, *scratch;
    size_t count;
} problem;

static void pose(problem *self, affine shape) {
    *self = (problem){.map = shape, .count = (size_t)(shape.inputs + 1) * shape.outputs};
    self->memory.limit = SIZE_MAX;
    assert_ok(kernels_select(&self->map.math, KERNELS_AUTO, &self->memory.hooks));
    self->maps[0] = &self->map;
    soap_init(&self->soap, &self->memory, &(net){.maps = self->maps, .map_count = 1});
    ALLOCATE(&self->memory, self->arrays.parameters, self->count);
    ALLOCATE(&self->memory, self->arrays.first_moment, self->count);
    ALLOCATE(&self->memory, self->arrays.second_moment, self->count);
    ALLOCATE(&self->memory, self->arrays.gradient, self->count);
    ALLOCATE(&self->memory, self->inputs, (size_t)SAMPLES * shape.inputs);
    ALLOCATE(&self->memory, self->errors, (size_t)SAMPLES * shape.outputs);
    ALLOCATE(&self->memory, self->scratch, soap_scratch_size(&self->soap));
    assert_ok(self->memory.status);
    self->map.parameters = self->arrays.parameters;
    self->map.bias = self->count - shape.outputs;
    uint64_t random = 1;
    for (size_t i = 0; i < self->count; i++)
        self->arrays.parameters[i] = e2c_random_uniform(&random, -0.3f, 0.3f);
    for (size_t row = 0; row < SAMPLES; row++) {
        float common = e2c_random_uniform(&random, 0, 4);
        for (size_t i = 0; i < shape.inputs; i++)
            self->inputs[row * shape.inputs + i] = common + e2c_random_uniform(&random, 0, 0.3f);
    }
}

/* The mean squared output, whose least is 0. Fills the gradient. */
static double measure(problem *self) {
    double loss = 0;
    affine_pass pass = {.map = &self->map};
    affine_forward(&pass, self->errors, self->inputs, SAMPLES);
    for (size_t i = 0; i < (size_t)SAMPLES * self->map.outputs; i++) {
        loss += self->errors[i] * self->errors[i] / SAMPLES;
        self->errors[i] /= SAMPLES;
    }
    affine_backward_parameters(&pass, self->arrays.gradient, self->errors, self->inputs, NULL,
                               SAMPLES, false);
    return loss;
}

static double descend(problem *self, bool soap, float rate, uint64_t steps) {
    for (uint64_t number = 1; number <= steps; number++) {
        adam_step step = {rate * (1 - (float)(number - 1) / (float)steps), 0.5f, number, 0.99};
        measure(self);
        for (uint32_t i = 0; soap && i < self->soap.block_count; i++) {
            soap_step(&self->soap.blocks[i], &step, self->arrays, self->scratch);
            soap_note(&self->soap.blocks[i], &step, self->arrays, self->scratch);
            if (soap_turn_is_due(number))
                soap_turn(&self->soap.blocks[i], self->arrays, self->scratch);
        }
        if (!soap)
            adam_apply(self->map.math, &step, self->arrays.parameters, self->arrays.first_moment,
                       self->arrays.second_moment, self->arrays.gradient, self->count);
    }
    return measure(self);
}

static void assert_orthonormal(const soap_side *side) {
    double worst = 0;
    for (size_t i = 0; i < side->size; i++) {
        for (size_t j = 0; j < side->size; j++) {
            double product = 0;
            for (size_t k = 0; k < side->size; k++)
                product += side->basis[i * side->size + k] * side->basis[j * side->size + k];
            worst += fabs(product - (i == j));
        }
    }
    ck_assert_double_lt(worst, 1e-6 * side->size * side->size);
}

START_TEST(the_first_step_is_adams_on_every_parameter) {
    problem rotated, plain;
    pose(&rotated, SHAPES[_i]);
    pose(&plain, SHAPES[_i]);
    descend(&rotated, true, 0.02f, 1);
    descend(&plain, false, 0.02f, 1);
    for (size_t i = 0; i < plain.count; i++)
        ck_assert_float_eq_tol(rotated.arrays.parameters[i], plain.arrays.parameters[i], 1e-6f);
    arena_release(&rotated.memory);
    arena_release(&plain.memory);
}
END_TEST

/* Each optimiser at the best of several rates. */
static double least_loss(affine shape, bool soap) {
    static const float rates[] = {0.01f, 0.03f, 0.1f, 0.3f};
    double least = INFINITY;
    for (size_t r = 0; r < COUNT_OF(rates); r++) {
        problem one;
        pose(&one, shape);
        least = fmin(least, descend(&one, soap, rates[r], STEPS));
        for (uint32_t i = 0; i < one.soap.block_count; i++) {
            assert_orthonormal(&one.soap.blocks[i].rows);
            assert_orthonormal(&one.soap.blocks[i].columns);
        }
        arena_release(&one.memory);
    }
    return least;
}

START_TEST(correlated_inputs_slow_it_far_less_than_adam) {
    ck_assert_double_lt(least_loss(SHAPES[_i], true), least_loss(SHAPES[_i], false) / 2);
}
END_TEST

START_TEST(no_gradient_moves_nothing) {
    problem still;
    pose(&still, SHAPES[_i]);
    memset(still.arrays.parameters, 0, still.count * sizeof(float));
    ck_assert_double_eq(descend(&still, true, 0.02f, 40), 0);
    assert_orthonormal(&still.soap.blocks[0].rows);
    arena_release(&still.memory);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_first_step_is_adams_on_every_parameter, 0, COUNT_OF(SHAPES));
    tcase_add_loop_test(tests, correlated_inputs_slow_it_far_less_than_adam, 0, 3);
    tcase_add_loop_test(tests, no_gradient_moves_nothing, 0, COUNT_OF(SHAPES));
}
