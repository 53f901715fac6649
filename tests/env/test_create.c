#include "toy.h"

static uint32_t count_with(uint32_t max_steps, uint32_t max_instances, const char *settings) {
    e2c_env_spec spec = toy_spec(&(toy){0});
    spec.max_steps = max_steps;
    spec.max_instances = max_instances;
    e2c_env *env = toy_create(&spec, settings);
    uint32_t count = e2c_env_instance_count(env);
    e2c_env_destroy(env);
    return count;
}

START_TEST(automatic_instances_follow_the_budget_and_the_cap) {
    ck_assert_uint_eq(count_with(0, 0, "steps=128000"), 64);
    ck_assert_uint_eq(count_with(0, 0, "steps=127999"), 32);
    ck_assert_uint_eq(count_with(0, 0, "steps=10"), 8);
    ck_assert_uint_eq(count_with(50, 0, "steps=100000"), 16);
    ck_assert_uint_eq(count_with(1000, 0, "steps=16000000"), 16);
    ck_assert_uint_eq(count_with(0, 0, "steps=1000000 rollout=2048"), 4);
    ck_assert_uint_eq(count_with(0, 5, ""), 5);
    ck_assert_uint_eq(count_with(0, 0, "envs=3"), 3);
}
END_TEST

static e2c_status sum_nothing(void *values, size_t count, e2c_number_type type, void *user) {
    (void)values, (void)count, (void)type, (void)user;
    return E2C_OK;
}

START_TEST(ranks_share_the_instances_evenly) {
    e2c_env_spec spec = toy_spec(&(toy){0});
    e2c_hooks hooks = {sizeof hooks, .sum_ranks = sum_nothing, .rank = 1, .rank_count = 4};
    e2c_config *config = config_of("envs=auto");
    assert_ok(e2c_config_set_hooks(config, &hooks));
    e2c_env *env;
    assert_ok(e2c_env_create(&env, &spec, config));
    ck_assert_uint_eq(e2c_env_instance_count(env), 16);
    e2c_env_destroy(env);
    assert_ok(e2c_config_set(config, "envs", "6"));
    assert_fails(e2c_env_create(&env, &spec, config), E2C_ERROR_ARGUMENT, "6", "4 ranks");
    e2c_config_destroy(config);
}
END_TEST

START_TEST(arrays_continue_across_frames_and_instances_are_aligned) {
    e2c_env_spec spec = toy_spec(&(toy){0});
    spec.name = NULL;
    e2c_env *env = toy_create(&spec, "envs=3");
    const e2c_frame *first = e2c_env_frame(env, 0), *last = e2c_env_frame(env, 2);
    ck_assert_ptr_eq(last->observations, first->observations + 2 * OBSERVATIONS);
    ck_assert_ptr_eq(last->costs, first->costs + 2 * COSTS);
    ck_assert_ptr_eq(last->masks, first->masks + 2 * MASKS);
    ck_assert_ptr_eq(last->terminated, first->terminated + 2);
    ck_assert_uint_eq((uintptr_t)e2c_env_frame(env, 1)->instance % 64, 0);
    ck_assert_uint_eq(last->index, 2);
    ck_assert_ptr_null(e2c_env_frame(env, 3));
    ck_assert_str_eq(e2c_env_describe(env)->name, "environment");
    ck_assert_ptr_ne(e2c_env_describe(env)->team, spec.team);
    e2c_env_destroy(env);
}
END_TEST

static void assert_refused(e2c_env_spec spec, const char *settings, const char *text) {
    toy *self = spec.user;
    self->released = 0;
    e2c_env *env;
    assert_fails(toy_try_create(&env, &spec, settings), E2C_ERROR_ARGUMENT, text);
    ck_assert_ptr_null(env);
    ck_assert_uint_eq(self->released, 1);
}

#define ASSERT_REFUSED(field, value, settings, text)                                               \
    do {                                                                                           \
        e2c_env_spec spec = toy_spec(&self);                                                       \
        spec.field = value;                                                                        \
        assert_refused(spec, settings, text);                                                      \
    } while (0)

START_TEST(a_wrong_spec_is_named_and_released) {
    toy self = {0};
    ASSERT_REFUSED(team, NULL, "", "`team`");
    ASSERT_REFUSED(flags, 1024, "", "0x400");
    ASSERT_REFUSED(state_size, E2C_MAX_SIZE + 1, "", "state_size");
    ASSERT_REFUSED(save_size, 8, "", "`save`, `load`");
    ASSERT_REFUSED(name, "two\nlines", "", "name");
    ASSERT_REFUSED(instance_size, UINT64_MAX, "", "`memory`");
    ASSERT_REFUSED(instance_size, UINT64_MAX / 64, "", "`memory`");
    ASSERT_REFUSED(max_instances, 1, "envs=2", "at most 1");
    ASSERT_REFUSED(max_steps, 1, "env.colour=red", "env.colour");
    e2c_env *env;
    assert_fails(e2c_env_create(&env, NULL, NULL), E2C_ERROR_ARGUMENT, "spec is null");
}
END_TEST

static e2c_status open_all_but_third(const e2c_frame *frame, void *user) {
    (void)user;
    return frame->index == 2 ? e2c_fail("no licence left") : E2C_OK;
}

START_TEST(each_opened_instance_is_closed_once) {
    toy self = {0};
    e2c_env_spec spec = toy_spec(&self);
    toy_use_heap(&spec);
    e2c_env_destroy(toy_create(&spec, "envs=5"));
    ck_assert(self.opened == 5 && self.closed == 5 && self.released == 1);

    spec.open = open_all_but_third;
    e2c_env *env;
    assert_fails(e2c_env_create(&env, &spec, NULL), E2C_ERROR_CALLBACK, "instance 2", "`open`",
                 "no licence left");
    ck_assert(self.closed == 7 && self.released == 2);
}
END_TEST

START_TEST(a_spec_from_an_older_header_has_defaults_for_the_rest) {
    toy self = {0};
    e2c_env_spec spec = toy_spec(&self);
    spec.struct_size = offsetof(e2c_env_spec, reset);
    e2c_env *env = toy_create(&spec, "");
    assert_fails(e2c_env_reset(env, 0, 1), E2C_ERROR_ARGUMENT, "no `reset`");
    e2c_env_destroy(env);
    ck_assert_uint_eq(self.released, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, automatic_instances_follow_the_budget_and_the_cap);
    tcase_add_test(tests, ranks_share_the_instances_evenly);
    tcase_add_test(tests, arrays_continue_across_frames_and_instances_are_aligned);
    tcase_add_test(tests, a_wrong_spec_is_named_and_released);
    tcase_add_test(tests, each_opened_instance_is_closed_once);
    tcase_add_test(tests, a_spec_from_an_older_header_has_defaults_for_the_rest);
}
