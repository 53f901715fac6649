#include "team/team.h"

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "system/fpmode.h"
#include "system/number.h"
#include "team/lists.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

e2c_status name_check(const char *what, const char *name) {
    if (!name || !*name)
        return FAIL(E2C_ERROR_ARGUMENT, "%s: the name is %s", what, name ? "empty" : "null");
    if (strnlen(name, E2C_MAX_NAME + 1) > E2C_MAX_NAME)
        return FAIL(E2C_ERROR_ARGUMENT, "%s: the name is longer than %d bytes", what, E2C_MAX_NAME);
    if (!text_is_plain(name))
        return FAIL(E2C_ERROR_ARGUMENT, "%s: the name must be UTF-8 without control characters",
                    what);
    return E2C_OK;
}

e2c_status count_check(const char *field, uint64_t count, uint32_t least, uint32_t most) {
    if (count < least || count > most)
        return FAIL(E2C_ERROR_ARGUMENT, "%s is %" PRIu64 ", but must be from %u to %u", field,
                    count, least, most);
    return E2C_OK;
}

static e2c_status copy_choices(action_space *space, arena *memory, const e2c_group *group) {
    TRY(count_check("choice_count", group->choice_count, 0, E2C_MAX_SIZE));
    if (group->choice_count > 0 && !group->choice_sizes)
        return FAIL(E2C_ERROR_ARGUMENT, "choice_count is %u, but choice_sizes is null",
                    group->choice_count);
    uint32_t *sizes;
    if (!ALLOCATE(memory, sizes, group->choice_count))
        return memory->status;
    uint64_t total = 0;
    for (uint32_t i = 0; i < group->choice_count; i++) {
        sizes[i] = group->choice_sizes[i];
        if (sizes[i] == 0)
            return FAIL(E2C_ERROR_ARGUMENT, "choice_sizes[%u] is 0, but must be at least 1", i);
        total += sizes[i];
    }
    TRY(count_check("the sum of choice_sizes", total, 0, E2C_MAX_SIZE));
    space->choice_count = group->choice_count;
    space->logit_count = (uint32_t)total;
    space->choice_sizes = sizes;
    return E2C_OK;
}

static e2c_status copy_controls(action_space *space, arena *memory, const e2c_group *group) {
    TRY(count_check("control_count", group->control_count, 0, E2C_MAX_SIZE));
    float *low, *high;
    ALLOCATE(memory, low, group->control_count);
    ALLOCATE(memory, high, group->control_count);
    TRY(memory->status);
    for (uint32_t i = 0; i < group->control_count; i++) {
        low[i] = group->control_low ? group->control_low[i] : -1;
        high[i] = group->control_high ? group->control_high[i] : 1;
        if (!(low[i] < high[i]) || !isfinite(high[i] - low[i]))
            return FAIL(E2C_ERROR_ARGUMENT,
                        "control %u has the bounds %s and %s, but control_low must be below "
                        "control_high, by a finite distance",
                        i, NUMBER_TEXT(low[i]), NUMBER_TEXT(high[i]));
    }
    space->control_count = group->control_count;
    space->low = low;
    space->high = high;
    return E2C_OK;
}

static e2c_status copy_group_name(team *self, arena *memory, uint32_t index, const char *name) {
    if (name)
        TRY(name_check("e2c_group", name));
    else if (self->group_count == 1)
        name = "agents";
    name = name ? arena_format(memory, "%s", name) : arena_format(memory, "group%u", index);
    if (!name)
        return memory->status;
    for (uint32_t other = 0; other < index; other++)
        if (strcmp(self->groups[other].name, name) == 0)
            return FAIL(E2C_ERROR_ARGUMENT, "group %u is called `%s` too", other, name);
    self->groups[index].name = name;
    return E2C_OK;
}

/* Fills the team's group, and turns `copy` into a description that the team owns. */
static e2c_status add_group(team *self, arena *memory, e2c_group *copy, const e2c_group *given,
                            uint32_t index) {
    TRY(sized_read(copy, sizeof *copy, given, index, "e2c_group"));
    TRY(copy_group_name(self, memory, index, copy->name));
    TRY(count_check("agent_count", copy->agent_count, 1, E2C_MAX_AGENTS));
    TRY(count_check("the team's number of agents", self->agent_count + copy->agent_count, 1,
                    E2C_MAX_AGENTS));
    TRY(count_check("observation_size", copy->observation_size, 0, E2C_MAX_SIZE));
    if (copy->choice_count == 0 && copy->control_count == 0)
        return FAIL(E2C_ERROR_ARGUMENT,
                    "it has no action: set choice_count, control_count or both");

    team_group *group = &self->groups[index];
    TRY(copy_choices(&group->actions, memory, copy));
    TRY(copy_controls(&group->actions, memory, copy));
    group->first_agent = self->agent_count;
    group->agent_count = copy->agent_count;
    group->observation_size = copy->observation_size;
    self->agent_count += copy->agent_count;

    copy->name = group->name;
    copy->choice_sizes = group->actions.choice_sizes;
    copy->control_low = group->actions.low;
    copy->control_high = group->actions.high;
    return E2C_OK;
}

static e2c_status add_cost(team *self, arena *memory, e2c_cost *copy, const e2c_cost *given,
                           uint32_t index) {
    TRY(sized_read(copy, sizeof *copy, given, index, "e2c_cost"));
    TRY(name_check("e2c_cost", copy->name));
    TRY(count_check("scope", copy->scope, E2C_COST_PER_AGENT, E2C_COST_PER_TEAM));
    for (uint32_t other = 0; other < index; other++)
        if (strcmp(self->costs[other].name, copy->name) == 0)
            return FAIL(E2C_ERROR_ARGUMENT, "cost %u is called `%s` too", other, copy->name);
    copy->name = arena_format(memory, "%s", copy->name);
    bool per_team = copy->scope == E2C_COST_PER_TEAM;
    uint32_t size = per_team ? 1 : self->agent_count;
    self->costs[index] = (team_cost){copy->name, self->cost_size, size, per_team};
    self->cost_size += size;
    return memory->status;
}

static e2c_status place_agents(team *self, arena *memory) {
    if (!ALLOCATE(memory, self->agents, self->agent_count))
        return memory->status;
    for (uint32_t index = 0; index < self->group_count; index++) {
        const team_group *group = &self->groups[index];
        if (group->observation_size == 0 && group->list_count == 0)
            return FAIL(E2C_ERROR_ARGUMENT,
                        "group %u: observation_size is 0, but must be at least 1 without a list",
                        index);
        for (uint32_t member = 0; member < group->agent_count; member++) {
            self->agents[group->first_agent + member] = (team_agent){index, self->size};
            self->size.observations += group->observation_size;
            self->size.choices += group->actions.choice_count;
            self->size.controls += group->actions.control_count;
            self->size.masks += group->actions.logit_count;
            self->size.entities += group->entity_room;
            self->size.counts += group->list_count;
        }
    }
    return E2C_OK;
}

static e2c_status copy_agent_names(team *self, arena *memory) {
    const char *const *given = self->description.agent_names;
    const char **names;
    if (!given || !ALLOCATE(memory, names, self->agent_count))
        return memory->status;
    self->description.agent_names = names;
    for (uint32_t agent = 0; agent < self->agent_count; agent++) {
        if (name_check("agent_names", given[agent]) != E2C_OK)
            return FAIL_AT(E2C_ERROR_ARGUMENT, "agent %u", agent);
        for (uint32_t other = 0; other < agent; other++)
            if (strcmp(given[other], given[agent]) == 0)
                return FAIL(E2C_ERROR_ARGUMENT, "agents %u and %u are both called `%s`", other,
                            agent, given[agent]);
        names[agent] = arena_format(memory, "%s", given[agent]);
    }
    return memory->status;
}

static e2c_status copy_team(team *self, arena *memory, const e2c_team *description) {
    e2c_team given;
    TRY(sized_read(&given, sizeof given, description, 0, "e2c_team"));
    TRY(count_check("the team's group_count", given.group_count, 1, E2C_MAX_GROUPS));
    TRY(count_check("the team's cost_count", given.cost_count, 0, E2C_MAX_COSTS));
    if (!given.groups || (given.cost_count > 0 && !given.costs))
        return FAIL(E2C_ERROR_ARGUMENT, "the team's `%s` is null",
                    given.groups ? "costs" : "groups");

    *self = (team){given, .group_count = given.group_count, .cost_count = given.cost_count};
    e2c_group *groups;
    e2c_cost *costs;
    self->description.groups = ALLOCATE(memory, groups, given.group_count);
    self->description.costs = ALLOCATE(memory, costs, given.cost_count);
    ALLOCATE(memory, self->groups, given.group_count);
    ALLOCATE(memory, self->costs, given.cost_count);
    TRY(memory->status);
    for (uint32_t i = 0; i < given.group_count; i++) {
        e2c_status status = add_group(self, memory, &groups[i], given.groups, i);
        if (status != E2C_OK)
            return FAIL_AT(status, "group %u", i);
    }
    for (uint32_t i = 0; i < given.cost_count; i++) {
        e2c_status status = add_cost(self, memory, &costs[i], given.costs, i);
        if (status != E2C_OK)
            return FAIL_AT(status, "cost %u", i);
    }
    TRY(copy_agent_names(self, memory));
    TRY(lists_copy(self, memory));
    return place_agents(self, memory);
}

e2c_status team_init(team *self, arena *memory, const e2c_team *description) {
    fpmode host = fpmode_enter();
    e2c_status status = copy_team(self, memory, description);
    fpmode_restore(host);
    return status;
}

static e2c_status check_same(const char *what, uint32_t expected, uint32_t found) {
    if (expected != found)
        return FAIL(E2C_ERROR_ARGUMENT, "expected %u %s, found %u", expected, what, found);
    return E2C_OK;
}

static e2c_status check_group_fit(const team_group *trained, const team_group *found,
                                  bool any_count) {
    const action_space *expected = &trained->actions, *actual = &found->actions;
    TRY(check_same("observation values", trained->observation_size, found->observation_size));
    TRY(lists_check_fit(trained, found));
    TRY(check_same("choices", expected->choice_count, actual->choice_count));
    TRY(check_same("controls", expected->control_count, actual->control_count));
    for (uint32_t i = 0; i < expected->choice_count; i++)
        if (check_same("alternatives", expected->choice_sizes[i], actual->choice_sizes[i]))
            return FAIL_AT(E2C_ERROR_ARGUMENT, "choice %u", i);
    for (uint32_t i = 0; i < expected->control_count; i++)
        if (expected->low[i] != actual->low[i] || expected->high[i] != actual->high[i])
            return FAIL(E2C_ERROR_ARGUMENT, "control %u: expected bounds %s to %s, found %s to %s",
                        i, NUMBER_TEXT(expected->low[i]), NUMBER_TEXT(expected->high[i]),
                        NUMBER_TEXT(actual->low[i]), NUMBER_TEXT(actual->high[i]));
    return any_count ? E2C_OK : check_same("agents", trained->agent_count, found->agent_count);
}

/* Groups may be renamed. But one that has only moved would get the actors of another. */
static e2c_status check_group_order(const team *trained, const team *found) {
    for (uint32_t i = 0; i < trained->group_count; i++)
        for (uint32_t j = 0; j < found->group_count; j++)
            if (i != j && strcmp(trained->groups[i].name, found->groups[j].name) == 0)
                return FAIL(E2C_ERROR_ARGUMENT,
                            "`%s` is group %u of the policy, but group %u of this team: keep the "
                            "groups in their order",
                            found->groups[j].name, i, j);
    return E2C_OK;
}

e2c_status team_check_fit(const team *trained, const team *found, bool any_count) {
    if (check_same("groups", trained->group_count, found->group_count))
        return FAIL_AT(E2C_ERROR_ARGUMENT, "the policy does not fit this team");
    TRY(check_group_order(trained, found));
    for (uint32_t i = 0; i < trained->group_count; i++)
        if (check_group_fit(&trained->groups[i], &found->groups[i], any_count))
            return FAIL_AT(E2C_ERROR_ARGUMENT, "the policy does not fit the group `%s`",
                           found->groups[i].name);
    return E2C_OK;
}
