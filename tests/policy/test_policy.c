/* Making policies, and passing weights from one to another. */
#include "policy/samples.h"

#include <math.h>

START_TEST(starts_undecided_with_the_chosen_deviation) {
    e2c_policy *policy = untrained_policy(plain_team(1, 3), "actor.deviation=0.2");
    e2c_agent *agent;
    assert_ok(e2c_agent_create(&agent, policy, 0, E2C_ACTIONS_TESTED));
    enum { DRAWS = 4000 };
    double shares[4] = {0}, mean = 0, mean_square = 0;
    e2c_status status = E2C_OK;
    for (int i = 0; i < DRAWS && status == E2C_OK; i++) {
        action taken = {0};
        status = e2c_agent_act(taken.choices, taken.controls, agent, (float[]){1, -1, 2}, NULL);
        shares[taken.choices[0]] += 1.0 / DRAWS;
        mean += taken.controls[1] / DRAWS;
        mean_square += taken.controls[1] * taken.controls[1] / DRAWS;
    }
    assert_ok(status);
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq_tol(shares[i], 0.25, 0.04);
    ck_assert_double_eq_tol(mean, 0, 0.06);
    ck_assert_double_eq_tol(sqrt(mean_square - mean * mean), 0.2, 0.01);
    ck_assert_ptr_null(e2c_policy_task(policy));
    ck_assert_ptr_null(e2c_policy_verdict_json(policy));
    e2c_agent_destroy(agent);
    e2c_policy_destroy(policy);
}
END_TEST

static bool same_weights(const e2c_policy *first, uint32_t agent, const e2c_policy *second,
                         uint32_t other) {
    const net *one = policy_actor_of(first, agent)->net, *two = policy_actor_of(second, other)->net;
    return memcmp(net_parameters(one), net_parameters(two),
                  net_parameter_count(one) * sizeof(float)) == 0;
}

START_TEST(weights_follow_the_seed_and_differ_between_separate_agents) {
    e2c_policy *first = untrained_policy(&unlike_team, "seed=1 actor.shared=false");
    e2c_policy *again = untrained_policy(&unlike_team, "seed=1 actor.shared=false");
    e2c_policy *other = untrained_policy(&unlike_team, "seed=2 actor.shared=false");
    ck_assert(act_alike(first, again));
    ck_assert(!act_alike(first, other));
    ck_assert(!same_weights(first, 0, first, 1));
    e2c_policy_destroy(first);
    e2c_policy_destroy(again);
    e2c_policy_destroy(other);
}
END_TEST

START_TEST(a_copy_acts_alike) {
    e2c_policy *source = scrambled_policy(&unlike_team, "actor.shared=false actions=greedy");
    e2c_policy *copy = untrained_policy(&unlike_team, "actor.shared=false");
    policy_copy(copy, source);
    ck_assert_int_eq(e2c_policy_action_mode(copy), E2C_ACTIONS_GREEDY);
    ck_assert(act_alike(copy, source));
    e2c_policy_destroy(source);
    e2c_policy_destroy(copy);
}
END_TEST

START_TEST(shared_weights_go_to_any_number_of_agents) {
    e2c_policy *source = scrambled_policy(plain_team(3, 6), "actor.layers=gru8");
    e2c_policy *target = untrained_policy(
        plain_team(5, 6), _i ? "actor.layers=gru8 actor.shared=false" : "actor.layers=gru8");
    assert_ok(policy_adopt(target, source));
    for (uint32_t agent = 0; agent < 5; agent++)
        ck_assert(same_weights(target, agent, source, 0));
    ck_assert_mem_eq(target->normalisers->scale, source->normalisers->scale, 6 * sizeof(float));
    ck_assert_mem_eq(target->normalisers->centre, source->normalisers->centre, 6 * sizeof(float));
    e2c_policy_destroy(source);
    e2c_policy_destroy(target);
}
END_TEST

START_TEST(a_policy_that_does_not_fit_is_named_and_changes_nothing) {
    static const struct {
        uint32_t agents, inputs;
        const char *keys, *expected, *found;
    } misfits[] = {
        {3, 17, "actor.shared=false", "29", "17"},
        {3, 29, "actor.shared=false actor.layers=gru8", "dense64-dense64", "gru8"},
        {5, 29, "actor.shared=false", "3 agents", "has 5"},
        {3, 29, "", "3 agents", "actor.shared=false"},
    };
    e2c_policy *source = scrambled_policy(plain_team(3, 29), "actor.shared=false");
    const e2c_team *description = plain_team(misfits[_i].agents, misfits[_i].inputs);
    e2c_policy *target = untrained_policy(description, misfits[_i].keys);
    e2c_policy *before = untrained_policy(description, misfits[_i].keys);
    assert_fails(policy_adopt(target, source), E2C_ERROR_ARGUMENT, misfits[_i].expected,
                 misfits[_i].found);
    ck_assert(act_alike(target, before));
    e2c_policy_destroy(source);
    e2c_policy_destroy(target);
    e2c_policy_destroy(before);
}
END_TEST

START_TEST(bad_arguments_are_refused) {
    e2c_policy *policy;
    assert_fails(e2c_policy_create(NULL, &unlike_team, NULL), E2C_ERROR_ARGUMENT, "policy");
    assert_fails(e2c_policy_create(&policy, NULL, NULL), E2C_ERROR_ARGUMENT, "team");
    ck_assert_int_eq(e2c_policy_create(&policy, plain_team(0, 3), NULL), E2C_ERROR_ARGUMENT);
    e2c_config *config = config_of("memory=8 actor.shared=false actor.layers=gru4096");
    assert_fails(e2c_policy_create(&policy, plain_team(4096, 3), config), E2C_ERROR_ARGUMENT,
                 "memory");
    ck_assert_ptr_null(policy);
    ck_assert_ptr_null(e2c_policy_team(NULL));
    e2c_config_destroy(config);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, starts_undecided_with_the_chosen_deviation);
    tcase_add_test(tests, weights_follow_the_seed_and_differ_between_separate_agents);
    tcase_add_test(tests, a_copy_acts_alike);
    tcase_add_loop_test(tests, shared_weights_go_to_any_number_of_agents, 0, 2);
    tcase_add_loop_test(tests, a_policy_that_does_not_fit_is_named_and_changes_nothing, 0, 4);
    tcase_add_test(tests, bad_arguments_are_refused);
}
