/* The encoder's numbers: against PyTorch, whose results are in reference/fixture.json, and against
 * finite differences. Run it from the top of the source tree. */
#include "math/numeric.h"
#include "policy/policy.h"

#include <jansson.h>

enum { STEPS = 2, ROWS = 3, ALL = STEPS * ROWS, ROOM = 130, OUTPUTS = 3 };

static const uint32_t counts[ALL][2] = {{0, 2}, {5, 0}, {ROOM, 1}, {1, 3}, {0, 0}, {17, 2}};

static float *pattern(arena *memory, const char *name, size_t count, float size) {
    float *values = arena_array(memory, count, sizeof *values);
    double phase = 0;
    while (*name)
        phase += *name++;
    for (size_t i = 0; i < count; i++)
        values[i] = size * (float)sin(0.7 * (double)i * (double)i + phase);
    return values;
}

/* A group that observes 2 values and two lists, and one that observes only a list. */
static e2c_policy *layered_policy(const kernels *math, const char *layers) {
    static const uint32_t choice = OUTPUTS;
    e2c_group groups[] = {{sizeof(e2c_group), "a", 1, 2, 1, .choice_sizes = &choice},
                          {sizeof(e2c_group), "b", 1, 0, 1, .choice_sizes = &choice}};
    e2c_entity_list lists[] = {{sizeof(e2c_entity_list), "first", 0, 3, ROOM},
                               {sizeof(e2c_entity_list), "second", 0, 1, 3},
                               {sizeof(e2c_entity_list), "wide", 1, 19, 4}};
    e2c_team given = {sizeof given, groups, .group_count = 2, .lists = lists, .list_count = 3};
    const char *name = kernels_name(math);
    e2c_config *config =
        config_of("actor.layers=%s kernels=%s", layers, strchr(name, '+') ? "openblas" : name);
    e2c_policy *policy;
    assert_ok(e2c_policy_create(&policy, &given, config));
    e2c_config_destroy(config);
    net *network = policy->actors[0].net;
    for (uint32_t i = 0; i < net_tensor_count(network); i++) {
        net_tensor tensor = net_tensor_at(network, i);
        net_tensor_set(net_parameters(network), network,
                       pattern(&policy->memory, tensor.name, tensor.size, 0.25f), i);
    }
    normaliser *entities = policy_entity_normaliser(policy, 0);
    entities->centre = pattern(&policy->memory, "centre", entities->size, 1);
    entities->scale = pattern(&policy->memory, "scale", entities->size, 1);
    for (uint32_t i = 0; i < entities->size; i++)
        entities->scale[i] += 2;
    return policy;
}

static e2c_policy *patterned_policy(const kernels *math) {
    return layered_policy(math, "gru2");
}

static void assert_matches(const float *found, size_t count, const json_t *expected) {
    ck_assert_uint_eq(json_array_size(expected), count);
    for (size_t i = 0; i < count; i++)
        assert_near(found[i], json_number_value(json_array_get(expected, i)), 1e-5);
}

START_TEST(outputs_and_gradients_are_those_of_pytorch) {
    json_t *fixture = json_load_file("tests/entities/reference/fixture.json", 0, NULL);
    ck_assert_ptr_nonnull(fixture);
    EACH_KERNELS(math) {
        e2c_policy *policy = patterned_policy(math);
        arena *memory = &policy->memory;
        net *network = policy->actors[0].net;
        float views[ALL][2 + 2 * SPAN_SIZE], state[ROWS][2] = {{0}};
        normaliser_apply(policy->normalisers, views[0], 2 + 2 * SPAN_SIZE,
                         pattern(memory, "observations", (size_t)ALL * 2, 1), ALL);
        const float *first = pattern(memory, "first", (size_t)ALL * ROOM * 3, 1);
        const float *second = pattern(memory, "second", (size_t)ALL * ROOM, 1);
        for (size_t row = 0; row < ALL; row++) {
            span_write(views[row] + 2, first + row * ROOM * 3, counts[row][0]);
            span_write(views[row] + 2 + SPAN_SIZE, second + row * ROOM, counts[row][1]);
        }
        net_tape *tape = net_tape_create(memory, network, STEPS, ROWS, true);
        assert_matches(net_forward(network, tape, views[0], STEPS, ROWS, state[0], NULL),
                       (size_t)ALL * OUTPUTS, json_object_get(fixture, "outputs"));
        float *gradient = pattern(memory, "stale", net_parameter_count(network), 1);
        float *found = arena_array(memory, net_parameter_count(network), sizeof *found);
        net_backward(network, tape, pattern(memory, "slopes", (size_t)ALL * OUTPUTS, 1), gradient,
                     false);
        for (uint32_t i = 0; i < net_tensor_count(network); i++) {
            net_tensor tensor = net_tensor_at(network, i);
            net_tensor_get(found, network, gradient, i);
            assert_matches(found, tensor.size, json_object_get(fixture, tensor.name));
        }
        e2c_policy_destroy(policy);
    }
    json_decref(fixture);
}
END_TEST

/* A row as a joint critic has it: two agents of each group, between other inputs. */
typedef struct joint {
    net_views views[2];
    net *network;
    net_tape *tape;
    float *rows, *slopes;
} joint;

static void fill_spans(float *place, const team_group *group, arena *memory, uint64_t *stream) {
    for (size_t i = 0; i < group->list_count; i++) {
        uint32_t count = e2c_random_below(stream, group->lists[i].max_count + 1);
        size_t size = group->lists[i].entity_size;
        float *entities = random_floats(memory, count * size, 2, stream);
        if (count > 1) /* Twins tie for a peak. */
            memcpy(entities, entities + size, size * sizeof *entities);
        span_write(place + group->observation_size + i * SPAN_SIZE, entities, count);
    }
}

static void joint_init(joint *self, e2c_policy *policy, uint64_t *stream) {
    arena *memory = &policy->memory;
    net_shape shape = {policy->math, .inputs = 1, .outputs = OUTPUTS, .views = self->views,
                       .view_count = 2};
    assert_ok(net_layers_parse(&shape.layers, "dense8", "layers"));
    for (uint32_t g = 0; g < 2; g++) {
        self->views[g] = (net_views){&policy->team.groups[g], policy_entity_normaliser(policy, g),
                                     shape.inputs, 2};
        shape.inputs += 2 * view_size(self->views[g].group) + 1;
    }
    self->network = net_create(memory, &shape);
    net_initialise(self->network, *stream, 1);
    self->tape = net_tape_create(memory, self->network, 1, ROWS, true);
    self->rows = random_floats(memory, (size_t)ROWS * shape.inputs, 1, stream);
    self->slopes = random_floats(memory, (size_t)ROWS * OUTPUTS, 1, stream);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t agent = 0; agent < 4; agent++) {
            const net_views *run = &self->views[agent / 2];
            fill_spans(self->rows + row * shape.inputs + run->offset +
                           agent % 2 * view_size(run->group),
                       run->group, memory, stream);
        }
}

static double joint_loss(const joint *self) {
    const float *outputs = net_forward(self->network, self->tape, self->rows, 1, ROWS, NULL, NULL);
    double loss = 0;
    for (size_t i = 0; i < (size_t)ROWS * OUTPUTS; i++)
        loss += (double)outputs[i] * self->slopes[i];
    return loss;
}

/* Near one kink the gradient lies between the slopes on both sides. Two need a shorter step. */
static bool slope_agrees(const joint *self, float *parameter, float gradient) {
    const float before = *parameter;
    double middle = joint_loss(self);
    for (int parts = 256; parts <= 4096; parts *= 4) {
        *parameter = before + 1.0f / (float)parts;
        double right = (joint_loss(self) - middle) * parts;
        *parameter = before - 1.0f / (float)parts;
        double left = (middle - joint_loss(self)) * parts;
        *parameter = before;
        if (gradient > fmin(left, right) - 2e-4 && gradient < fmax(left, right) + 2e-4)
            return true;
    }
    return false;
}

START_TEST(gradients_agree_with_finite_differences) {
    uint64_t stream = 1;
    EACH_KERNELS(math) {
        e2c_policy *policy = patterned_policy(math);
        joint self;
        joint_init(&self, policy, &stream);
        float *gradient =
            arena_array(&policy->memory, net_parameter_count(self.network), sizeof(float));
        for (int pass = 0; pass < 2; pass++) {
            joint_loss(&self);
            net_backward(self.network, self.tape,
                         copy_of(&policy->memory, self.slopes, (size_t)ROWS * OUTPUTS), gradient,
                         pass);
        }
        int tried = 0, telling = 0;
        for (uint32_t i = 0; i < self.network->map_count; i++) {
            const affine *map = self.network->maps[i];
            for (int draw = 0; draw < 12; draw++, tried++) {
                size_t at =
                    draw % 3 && map->inputs
                        ? map->weights + e2c_random_below(&stream, map->inputs * map->outputs)
                        : map->bias + e2c_random_below(&stream, map->outputs);
                ck_assert_msg(
                    slope_agrees(&self, net_parameters(self.network) + at, gradient[at] / 2),
                    "%s, %s", kernels_name(math), map->weight_name);
                telling += fabsf(gradient[at] / 2) > 1e-2f;
            }
        }
        ck_assert_int_gt(telling, tried / 3);
        e2c_policy_destroy(policy);
    }
}
END_TEST

/* The first group's outputs for the last of some rows, whose first lists are given. */
static void outputs_for(float *outputs, e2c_policy *policy, const float *entities,
                        const uint32_t *sizes, uint32_t rows) {
    float views[ROWS][2 + 2 * SPAN_SIZE] = {{0}}, state[ROWS][2] = {{0}};
    for (size_t row = 0; row < rows; row++)
        span_write(views[row] + 2, entities, sizes[row]);
    net *network = policy->actors[0].net;
    net_tape *tape = net_tape_create(&policy->memory, network, 1, rows, false);
    const float *all = net_forward(network, tape, views[0], 1, rows, state[0], NULL);
    memcpy(outputs, all + (size_t)(rows - 1) * OUTPUTS, OUTPUTS * sizeof *all);
}

START_TEST(order_changes_only_rounding_and_other_rows_nothing) {
    uint64_t stream = 2;
    e2c_policy *policy = patterned_policy(kernels_or_null(KERNELS_AUTO));
    for (uint32_t count = 1; count <= E2C_MAX_ENTITIES; count *= 4) {
        float *entities = random_floats(&policy->memory, (size_t)3 * count, 2, &stream);
        float alone[OUTPUTS], among[OUTPUTS], shuffled[OUTPUTS], swap[3];
        outputs_for(alone, policy, entities, &count, 1);
        outputs_for(among, policy, entities, (uint32_t[]){count / 3, 0, count}, ROWS);
        ck_assert_mem_eq(alone, among, sizeof alone);
        for (size_t i = count - 1; i > 0; i--) {
            float *other = entities + (size_t)3 * e2c_random_below(&stream, (uint32_t)i);
            memcpy(swap, other, sizeof swap);
            memcpy(other, entities + 3 * i, sizeof swap);
            memcpy(entities + 3 * i, swap, sizeof swap);
        }
        outputs_for(shuffled, policy, entities, &count, 1);
        for (int i = 0; i < OUTPUTS; i++)
            assert_near(shuffled[i], alone[i], 1e-5);
    }
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(empty_lists_leave_the_encoder_no_gradient) {
    EACH_KERNELS(math) {
        e2c_policy *policy = patterned_policy(math);
        net *network = policy->actors[0].net;
        float view[2 + 2 * SPAN_SIZE] = {1, 2}, slopes[OUTPUTS] = {1, 2, 3}, state[2] = {0};
        float *gradient = pattern(&policy->memory, "stale", net_parameter_count(network), 1);
        net_tape *tape = net_tape_create(&policy->memory, network, 1, 1, true);
        net_forward(network, tape, view, 1, 1, state, NULL);
        net_backward(network, tape, slopes, gradient, false);
        for (size_t i = 0; i < network->operations[network->head - 1].maps->weights; i++)
            assert_near(gradient[i], 0, 0);
        e2c_policy_destroy(policy);
    }
}
END_TEST

/* Else nothing could be learnt from a list whose entities are all alike. */
START_TEST(an_untrained_encoder_tells_an_entity_of_zeros_from_none) {
    e2c_policy *policy = patterned_policy(kernels_or_null(KERNELS_AUTO));
    net *network = policy->actors[1].net;
    float views[2][SPAN_SIZE] = {{0}}, state[2][2] = {{0}}, entity[19] = {0};
    span_write(views[1], entity, 1);
    net_tape *tape = net_tape_create(&policy->memory, network, 1, 2, false);
    const float *outputs = net_forward(network, tape, views[0], 1, 2, state[0], NULL);
    ck_assert_float_ne(outputs[0], outputs[OUTPUTS]);
    e2c_policy_destroy(policy);
}
END_TEST

/* Else a policy that has learnt to ignore a list could never learn to heed it. */
START_TEST(features_that_are_all_negative_still_learn) {
    EACH_KERNELS(math) {
        e2c_policy *policy = layered_policy(math, "dense16");
        net *network = policy->actors[0].net;
        const affine *embed = network->maps[1], *features = network->maps[2];
        for (size_t i = 0; i < features->outputs; i++)
            net_parameters(network)[features->bias + i] = -5;
        float view[2 + 2 * SPAN_SIZE] = {0}, slopes[OUTPUTS] = {1, 2, 3}, size = 0;
        span_write(view + 2, pattern(&policy->memory, "first", (size_t)ROOM * 3, 1), 5);
        float *gradient = pattern(&policy->memory, "stale", net_parameter_count(network), 1);
        net_tape *tape = net_tape_create(&policy->memory, network, 1, 1, true);
        net_forward(network, tape, view, 1, 1, NULL, NULL);
        net_backward(network, tape, slopes, gradient, false);
        for (size_t i = 0; i < (size_t)embed->inputs * embed->outputs; i++)
            size += fabsf(gradient[embed->weights + i]);
        ck_assert_float_gt(size, 0.01f);
        e2c_policy_destroy(policy);
    }
}
END_TEST

/* Empty lists encode as zeros, which leaves only the observations to round. */
START_TEST(bf16_rounds_an_actors_encodings_but_not_its_observations) {
    EACH_KERNELS(math) for (uint32_t count = 0; count < 6; count += 5) {
        e2c_policy *policy = layered_policy(math, "dense16");
        net *network = policy->actors[0].net;
        float view[2 + 2 * SPAN_SIZE] = {1.003f, -2.007f}, exact[OUTPUTS], error = 0;
        span_write(view + 2, pattern(&policy->memory, "first", (size_t)ROOM * 3, 1), count);
        net_tape *tape = net_tape_create(&policy->memory, network, 1, 1, true);
        memcpy(exact, net_forward(network, tape, view, 1, 1, NULL, NULL), sizeof exact);
        const float *rounded =
            net_evaluate(network, tape, &(net_batch){1, 1, view, .precision = ROUND_HIDDEN});
        for (size_t i = 0; i < OUTPUTS; i++)
            error += fabsf(rounded[i] - exact[i]);
        ck_assert_float_lt(error, count ? 0.02f : 1e-6f);
        ck_assert(!count || error > 1e-5f);
        e2c_policy_destroy(policy);
    }
}
END_TEST

START_TEST(huge_scores_do_not_overflow) {
    uint64_t stream = 3;
    e2c_policy *policy = patterned_policy(kernels_or_null(KERNELS_AUTO));
    net *network = policy->actors[0].net;
    for (size_t i = 0; i < network->maps[0]->outputs; i++)
        net_parameters(network)[network->maps[0]->bias + i] = i % 2 ? 1e3f : -1e3f;
    float outputs[OUTPUTS],
        *entities = random_floats(&policy->memory, (size_t)3 * E2C_MAX_ENTITIES, 1e30f, &stream);
    outputs_for(outputs, policy, entities, (uint32_t[]){E2C_MAX_ENTITIES}, 1);
    ck_assert(isfinite(outputs[0] + outputs[1] + outputs[2]));
    e2c_policy_destroy(policy);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, outputs_and_gradients_are_those_of_pytorch);
    tcase_add_test(tests, gradients_agree_with_finite_differences);
    tcase_add_test(tests, order_changes_only_rounding_and_other_rows_nothing);
    tcase_add_test(tests, empty_lists_leave_the_encoder_no_gradient);
    tcase_add_test(tests, an_untrained_encoder_tells_an_entity_of_zeros_from_none);
    tcase_add_test(tests, features_that_are_all_negative_still_learn);
    tcase_add_test(tests, bf16_rounds_an_actors_encodings_but_not_its_observations);
    tcase_add_test(tests, huge_scores_do_not_overflow);
}
