/* The plug-in of examples/template.c, linked in. */
#include "support/test.h"

typedef struct outcome {
    double reward, wear;
} outcome;

/* The means over some episodes of driving at one speed, and stopping at the end. */
static outcome drive(e2c_env *env, float speed) {
    enum { EPISODES = 200 };
    const e2c_frame *frame = e2c_env_frame(env, 0);
    outcome mean = {0, 0};
    for (uint64_t seed = 0; seed < EPISODES; seed++) {
        assert_ok(e2c_env_reset(env, 0, seed));
        while (!*frame->terminated && !*frame->truncated) {
            float controls[] = {frame->observations[0] > 0 ? speed : 0,
                                frame->observations[1] > 0 ? speed : 0};
            assert_ok(e2c_env_step(env, 0, NULL, controls));
            mean.reward += frame->rewards[0] / EPISODES;
            mean.wear += (frame->costs[0] + frame->costs[1]) / EPISODES;
        }
    }
    return mean;
}

START_TEST(the_template_is_sound_and_its_limit_binds) {
    e2c_config *config = config_of("envs=4");
    e2c_env *env;
    assert_ok(e2c_plugin_create(&env, config));
    e2c_check *check;
    assert_ok(e2c_check_create(&check, env, config));
    ck_assert_ptr_null(e2c_check_fault(check, 0));

    double limit;
    assert_ok(e2c_config_get_number(&limit, config, "limit"));
    outcome fast = drive(env, 1), careful = drive(env, 0.55f);
    ck_assert(fast.wear > 1.5 * limit && careful.wear < limit);
    ck_assert_double_gt(fast.reward, careful.reward);
    e2c_check_destroy(check);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_template_is_sound_and_its_limit_binds);
}
