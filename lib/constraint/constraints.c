#include "constraint/constraints_state.h"

#include "core/error.h"
#include "core/number.h"
#include "core/ranks.h"
#include "core/tuning.h"

#include <string.h>

/* How many doubles a struct of nothing else holds. */
#define DOUBLES_IN(type) (sizeof(type) / sizeof(double))

static ledger *ledgers_of(const e2c_constraints *self, uint32_t instance) {
    return self->ledgers + instance * (self->account_count + 1);
}

static void take_aim(e2c_constraints *self, uint32_t index, uint32_t test_episodes) {
    controller *whole = &self->controllers[index];
    whole->aim = aim_under_limit(&self->rules.at[index].stated, &whole->cost, whole->range,
                                 test_episodes, &self->options);
}

static e2c_status open_accounts(e2c_constraints *self) {
    arena *memory = &self->memory;
    int method = self->options.method;
    bool individual = method == METHOD_C_MAPPO || method == METHOD_E2C;
    self->account_count = self->rules.count;
    if (!ALLOCATE(memory, self->first_share, self->rules.count))
        return memory->status;
    for (uint32_t i = 0; individual && i < self->rules.count; i++) {
        self->first_share[i] = self->rules.at[i].member_count ? self->account_count : 0;
        self->account_count += self->rules.at[i].member_count;
    }
    ALLOCATE(memory, self->controllers, self->account_count);
    ALLOCATE(memory, self->totals, self->account_count);
    ALLOCATE(memory, self->ledgers, times(self->instances, self->account_count + 1));
    ALLOCATE(memory, self->under_way, self->instances);
    TRY(memory->status);

    double initial = method == METHOD_MAPPO ? 0 : self->options.multiplier_initial;
    for (size_t i = 0; i < self->account_count; i++)
        self->controllers[i] = (controller){.cost.mean = NAN, .weight = {initial, initial, 0}};
    for (uint32_t i = 0; i < self->rules.count; i++)
        take_aim(self, i, self->test_episodes);
    return E2C_OK;
}

e2c_status constraints_init(e2c_constraints *self, const e2c_team *team_description,
                            const e2c_config *config) {
    self->options = config_settings(config);
    if (self->options.multiplier_initial > self->options.multiplier_max)
        return FAIL(E2C_ERROR_ARGUMENT, "multiplier.initial: %s is above multiplier.max, %s",
                    NUMBER_TEXT(self->options.multiplier_initial),
                    NUMBER_TEXT(self->options.multiplier_max));
    TRY(team_init(&self->agents, &self->memory, team_description));
    TRY(limits_init(&self->rules, &self->memory, &self->agents, config));
    self->teammates = self->options.cost_teammates == AUTO ? 1 : self->options.cost_teammates;
    self->test_episodes = limits_test_episodes(&self->rules, self->options.episodes);
    return open_accounts(self);
}

const limits *constraints_limits(const e2c_constraints *self) {
    return &self->rules;
}

void constraints_share_blame(e2c_constraints *self, double teammates) {
    self->teammates = teammates;
}

void constraints_begin(e2c_constraints *self, uint32_t instance) {
    ledger *ledgers = ledgers_of(self, instance);
    for (size_t i = 0; i < self->account_count; i++)
        ledgers[i].episode = (meter){0};
}

/* One step's costs, as a limit's members answer for them. */
typedef struct blame {
    const limit *rule;
    const float *costs; /* [agents] */
    bool plain_sum;
    double total; /* Of the members' sizes of cost, unless it is a plain sum. */
} blame;

static blame assign_blame(const limit *rule, const float *costs) {
    blame found = {rule, costs + rule->cost->offset,
                   rule->stated.kind == E2C_LIMIT_EXPECTED && !rule->stated.combine, 0};
    for (uint32_t i = 0; !found.plain_sum && i < rule->member_count; i++)
        found.total += fabsf(found.costs[rule->members[i]]);
    return found;
}

/* A member's part of what the set incurred, in proportion to its cost. A plain sum's parts are the
 * costs themselves, whatever their signs. */
static double part_of(const blame *step, uint32_t member, double incurred) {
    double cost = step->costs[step->rule->members[member]];
    if (step->plain_sum)
        return cost;
    return incurred * (step->total > 0 ? fabs(cost) / step->total : 1.0 / step->rule->member_count);
}

/* Own part + teammates × the others' parts, as teammates × whole + (1 - teammates) × own part.
 * Each step earns its allowance under a limit on a share of steps. Without that, a short episode
 * with a high share would look better than a long one with a low share. */
static void write_signals(float *signals, const e2c_constraints *self, const blame *step,
                          double teammates, double incurred) {
    const limit *rule = step->rule;
    double allowance = rule->stated.kind == E2C_LIMIT_STEP ? rule->stated.value : 0;
    for (uint32_t agent = 0; agent < self->agents.agent_count; agent++)
        signals[agent] = (float)(teammates * (incurred - allowance));
    for (uint32_t i = 0; i < rule->member_count; i++)
        signals[rule->members[i]] += (float)((1 - teammates) * (part_of(step, i, incurred) -
                                                                allowance / rule->member_count));
    /* While the share rises, the signals' mean stays the team's cost, for the critics' sake. */
    double agents = self->agents.agent_count;
    for (uint32_t agent = 0;
         self->options.cost_teammates == AUTO && teammates > 0 && agent < agents; agent++)
        signals[agent] *= (float)(agents / (1 + teammates * (agents - 1)));
}

static void charge(float *signals, ledger *ledgers, const e2c_constraints *self, uint32_t index,
                   const float *costs) {
    const limit *rule = &self->rules.at[index];
    size_t first = self->first_share[index];
    meter *episode = &ledgers[index].episode;
    running_sum sum = {episode->cost, fabs(episode->cost)};
    double cost = limit_step_cost(rule, costs).cost;
    double incurred = meter_add(NULL, episode, &sum, rule, costs);
    if (!signals && !first)
        return;
    blame step = assign_blame(rule, costs);
    for (uint32_t i = 0; first && i < rule->member_count; i++)
        meter_accrue(&ledgers[first + i].episode, rule, part_of(&step, i, incurred));
    if (!signals)
        return;
    /* An episode that has broken a chance limit has nothing more to lose, so while most do there
     * would be nothing to learn from. Its later costs count as much as such episodes are common. */
    if (LATER && rule->stated.kind == E2C_LIMIT_CHANCE && incurred == 0 && episode->score > 0 &&
        cost > 0)
        incurred = estimate_recent_mean(&self->controllers[index].cost);
    double teammates = rule->cost->per_team ? 1 : first ? 0 : self->teammates;
    write_signals(signals, self, &step, teammates, incurred);
}

void constraints_step(float *signals, e2c_constraints *self, uint32_t instance,
                      const float *costs) {
    for (uint32_t i = 0; i < self->rules.count; i++)
        charge(signals ? signals + (size_t)i * self->agents.agent_count : NULL,
               ledgers_of(self, instance), self, i, costs);
}

void constraints_end(e2c_constraints *self, uint32_t instance) {
    ledger *ledgers = ledgers_of(self, instance);
    for (uint32_t index = 0; index < self->rules.count; index++) {
        const limit *rule = &self->rules.at[index];
        double exposure = meter_exposure(&ledgers[index].episode, rule);
        tally_add_episode(&ledgers[index].ended, ledgers[index].episode.score, exposure);
        size_t first = self->first_share[index];
        for (size_t i = first; first && i < first + rule->member_count; i++)
            tally_add_episode(&ledgers[i].ended, ledgers[i].episode.cost, exposure);
    }
}

float constraints_spent(const e2c_constraints *self, uint32_t instance, uint32_t index) {
    const e2c_limit *stated = &self->rules.at[index].stated;
    const meter *episode = &ledgers_of(self, instance)[index].episode;
    if (stated->kind != E2C_LIMIT_CHANCE)
        return 0;
    if (episode->score > 0)
        return 2;
    if (stated->threshold <= 0 || episode->cost <= 0)
        return 0;
    return episode->cost < stated->threshold ? (float)(episode->cost / stated->threshold) : 1;
}

void constraints_forget_ended(e2c_constraints *self) {
    for (uint32_t instance = 0; instance < self->instances; instance++)
        for (size_t i = 0; i < self->account_count; i++)
            ledgers_of(self, instance)[i].ended = (tally){0};
}

/* Sums in the order of the instances, and clears them only once the ranks have answered. */
static e2c_status gather_totals(e2c_constraints *self) {
    memset(self->totals, 0, self->account_count * sizeof *self->totals);
    for (uint32_t instance = 0; instance < self->instances; instance++)
        for (size_t i = 0; i < self->account_count; i++)
            tally_merge(&self->totals[i], &ledgers_of(self, instance)[i].ended);
    TRY(ranks_sum(&self->memory.hooks, (double *)self->totals,
                  self->account_count * DOUBLES_IN(tally)));
    constraints_forget_ended(self);
    return E2C_OK;
}

static void steer(controller *self, double episodes, double pace, const settings *options) {
    multiplier_update(&self->weight,
                      constraint_error(&self->cost, episodes, self->aim, self->range, options),
                      pace, options);
}

static void update_limit(e2c_constraints *self, uint32_t index, double progress,
                         uint32_t test_episodes) {
    const limit *rule = &self->rules.at[index];
    controller *whole = &self->controllers[index];
    bool unknown = isnan(whole->cost.mean);
    if (!estimate_update(&whole->cost, &self->totals[index]))
        return;
    whole->range = fmax(whole->range, cost_range(&whole->cost, &rule->stated));
    take_aim(self, index, test_episodes);
    if (self->options.method == METHOD_MAPPO)
        return;
    double pace = unknown ? 1 : update_pace(progress - whole->progress, &self->options);
    whole->first_cost = unknown ? whole->cost.mean : whole->first_cost;
    whole->progress = progress;
    whole->aim += eased_excess(whole->first_cost - whole->aim, progress, &self->options);
    size_t first = self->first_share[index];
    if (!first)
        steer(whole, self->totals[index].episodes, pace, &self->options);
    for (size_t i = first; first && i < first + rule->member_count; i++) {
        controller *share = &self->controllers[i];
        estimate_update(&share->cost, &self->totals[i]);
        share->aim = whole->aim / rule->member_count;
        share->range = whole->range / rule->member_count;
        steer(share, self->totals[i].episodes, pace, &self->options);
    }
}

e2c_status constraints_update(e2c_constraints *self, double progress, uint32_t test_episodes) {
    if (self->rules.count == 0)
        return E2C_OK;
    TRY(gather_totals(self));
    for (uint32_t i = 0; i < self->rules.count; i++)
        update_limit(self, i, progress, test_episodes);
    return E2C_OK;
}

limit_reading constraints_reading(const e2c_constraints *self, uint32_t index) {
    const controller *whole = &self->controllers[index];
    size_t first = self->first_share[index];
    uint32_t count = first ? self->rules.at[index].member_count : 1;
    const controller *steered = first ? &self->controllers[first] : whole;
    limit_reading reading = {whole->cost.mean, estimate_deviation(&whole->cost), whole->aim,
                             .forbids = self->rules.at[index].stated.value == 0 &&
                                        whole->cost.negatives == 0};
    for (uint32_t i = 0; i < count; i++) {
        reading.multiplier += steered[i].weight.value / count;
        reading.saturated |= steered[i].weight.integral >= 0.5 * self->options.multiplier_max;
    }
    return reading;
}
