#include "base/metrics.h"
#include "base/sized.h"
#include "support/fixtures.h"
#include "team/team.h"

#include <math.h>

typedef struct sample {
    e2c_group groups[2];
    e2c_cost costs[2];
    uint32_t sizes[2];
    float high[1];
    e2c_team team;
} sample;

static void fill(sample *s) {
    *s = (sample){{{sizeof(e2c_group), "scouts", 2, 6, .choice_count = 2, .choice_sizes = s->sizes},
                   {sizeof(e2c_group), NULL, 3, 10, .control_count = 1, .control_high = s->high}},
                  {{sizeof(e2c_cost), "fuel", E2C_COST_PER_TEAM}, {sizeof(e2c_cost), "crash", 0}},
                  {5, 2},
                  {4},
                  {sizeof(e2c_team), s->groups, s->costs, 2, .cost_count = 2}};
}

START_TEST(a_team_is_copied_and_laid_out_by_agent) {
    sample given;
    fill(&given);
    arena memory = plain_arena();
    team made;
    assert_ok(team_init(&made, &memory, &given.team));
    memset(&given, 0, sizeof given);
    ck_assert(made.agent_count == 5 && made.cost_size == 6 && made.costs[1].offset == 1);
    ck_assert(made.size.observations == 42 && made.size.choices == 4 && made.size.masks == 14);
    team_agent fourth = made.agents[3];
    ck_assert(fourth.group == 1 && fourth.at.observations == 22 && fourth.at.controls == 1);
    const e2c_group *groups = made.description.groups;
    ck_assert_str_eq(groups[1].name, "group1");
    ck_assert(groups[0].choice_sizes[0] == 5 && groups[1].control_low[0] == -1 &&
              groups[1].control_high[0] == 4);
    arena_release(&memory);
}
END_TEST

/* Describes the changed sample, and holds it against the unchanged one. */
static e2c_status compare(const sample *changed, bool any_count) {
    sample given;
    fill(&given);
    arena memory = plain_arena();
    team trained, found;
    assert_ok(team_init(&trained, &memory, &given.team));
    e2c_status status = team_init(&found, &memory, &changed->team);
    if (status == E2C_OK)
        status = team_check_fit(&trained, &found, any_count);
    arena_release(&memory);
    return status;
}

#define assert_change_fails(change, ...)                                                           \
    do {                                                                                           \
        sample s;                                                                                  \
        fill(&s);                                                                                  \
        (change);                                                                                  \
        assert_fails(compare(&s, false), E2C_ERROR_ARGUMENT, __VA_ARGS__);                         \
    } while (0)

START_TEST(a_wrong_description_names_the_field) {
    assert_change_fails(s.team.struct_size = 0, "sizeof(e2c_team)");
    assert_change_fails(s.team.group_count = 257, "group_count", "256");
    assert_change_fails(s.team.costs = NULL, "`costs` is null");
    assert_change_fails(s.groups[1].struct_size = 0, "group 1", "struct_size");
    assert_change_fails(s.groups[1].agent_count = UINT32_MAX, "group 1", "agent_count");
    assert_change_fails(s.groups[1].agent_count = 4095, "4097");
    assert_change_fails(s.groups[0].observation_size = 0, "observation_size");
    assert_change_fails(s.groups[0].choice_count = 0, "no action");
    assert_change_fails(s.groups[0].choice_sizes = NULL, "choice_sizes is null");
    assert_change_fails(s.groups[1].name = "scouts", "`scouts` too");
    assert_change_fails(s.groups[0].name = "a\tb", "control characters");
    assert_change_fails(s.sizes[1] = 0, "choice_sizes[1]");
    assert_change_fails(s.sizes[1] = UINT32_MAX, "sum of choice_sizes");
    assert_change_fails(s.high[0] = NAN, "control 0", "nan");
    assert_change_fails(s.high[0] = INFINITY, "finite");
    assert_change_fails(s.costs[1].name = NULL, "cost 1", "null");
    assert_change_fails(s.costs[1].name = "fuel", "`fuel` too");
    assert_change_fails(s.costs[0].scope = 2, "scope");
}
END_TEST

START_TEST(a_misfit_names_the_expected_and_the_found) {
    assert_change_fails(s.team.group_count = 1, "expected 2 groups, found 1");
    assert_change_fails(s.groups[0].observation_size = 7, "scouts", "expected 6", "found 7");
    assert_change_fails(s.sizes[1] = 3, "choice 1", "expected 2", "found 3");
    assert_change_fails(s.high[0] = 2, "-1 to 4", "-1 to 2");
    assert_change_fails(s.groups[1].agent_count = 9, "expected 3 agents, found 9");
    assert_change_fails((s.groups[0].name = "carriers", s.groups[1].name = "scouts"),
                        "`scouts` is group 0 of the policy", "group 1 of this team");
    sample larger;
    fill(&larger);
    larger.groups[0].name = "renamed";
    larger.groups[1].agent_count = 9;
    assert_ok(compare(&larger, true));
}
END_TEST

static e2c_status make_team(arena *memory) {
    sample given;
    fill(&given);
    team made;
    return team_init(&made, memory, &given.team);
}

START_TEST(a_team_survives_any_failed_allocation) {
    fail_each_allocation(make_team);
}
END_TEST

START_TEST(structs_of_other_versions_are_read) {
    uint64_t own[3] = {9, 9, 9}, older[] = {16, 1, 16, 2}, newer[] = {32, 1, 2, 0, 32, 3, 4, 5};
    assert_ok(sized_read(own, sizeof own, older, 1, "thing"));
    ck_assert(own[0] == 24 && own[1] == 2 && own[2] == 0);
    assert_ok(sized_read(own, sizeof own, newer, 0, "thing"));
    ck_assert(own[0] == 24 && own[1] == 1 && own[2] == 2);
    assert_fails(sized_read(own, sizeof own, newer, 1, "thing"), E2C_ERROR_ARGUMENT, "newer");
    assert_fails(sized_read(own, sizeof own, NULL, 0, "thing"), E2C_ERROR_ARGUMENT, "null");
}
END_TEST

static e2c_status use_metrics(arena *memory) {
    e2c_metrics metrics;
    metrics_init(&metrics, memory, 2);
    metrics_add(&metrics, memory, "return", NULL);
    double *cost = metrics_add(&metrics, memory, "cost", "crash"), value;
    if (memory->status != E2C_OK)
        return memory->status;
    *cost = 3;
    ck_assert(metric_of(&metrics, "cost/crash") == 3 && isnan(e2c_metrics_value(&metrics, 0)));
    ck_assert(!e2c_metrics_name(&metrics, 2) && !e2c_metrics_name(NULL, 0));
    assert_fails(e2c_metrics_get(&value, &metrics, "crash"), E2C_ERROR_ARGUMENT, "`cost/crash`");
    return E2C_OK;
}

START_TEST(metrics_are_found_by_name) {
    fail_each_allocation(use_metrics);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_team_is_copied_and_laid_out_by_agent);
    tcase_add_test(tests, a_wrong_description_names_the_field);
    tcase_add_test(tests, a_misfit_names_the_expected_and_the_found);
    tcase_add_test(tests, a_team_survives_any_failed_allocation);
    tcase_add_test(tests, structs_of_other_versions_are_read);
    tcase_add_test(tests, metrics_are_found_by_name);
}
