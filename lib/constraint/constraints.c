#include "constraint/constraints_state.h"

#include "base/error.h"
#include "base/tuning.h"
#include "constraint/guide.h"
#include "system/number.h"
#include "system/ranks.h"

#include <string.h>

/* How many doubles a struct of nothing else holds. */
#define DOUBLES_IN(type) (sizeof(type) / sizeof(double))

static ledger *ledgers_of(const e2c_constraints *self, uint32_t instance) {
    return self->ledgers + instance * (self->account_count + 1);
}

static running_sum *sums_of(const e2c_constraints *self, uint32_t instance, uint32_t index) {
    return self->sums + instance * self->sum_stride + self->first_sum[index];
}

static void take_aim(e2c_constraints *self, uint32_t index, uint32_t test_episodes) {
    controller *whole = &self->controllers[index];
    e2c_limit ceiling = limit_at_most(&self->rules.at[index]);
    whole->aim = aim_under_limit(&ceiling, &whole->cost, whole->range, whole->reach, test_episodes,
                                 &self->options);
}

/* A cache line to spare parts the instances. */
static e2c_status allocate_workings(e2c_constraints *self) {
    enum { CACHE_LINE = 64 };
    arena *memory = &self->memory;
    if (!ALLOCATE(memory, self->first_sum, (size_t)self->rules.count + 1))
        return memory->status;
    for (uint32_t i = 0; i < self->rules.count; i++)
        self->first_sum[i + 1] = self->first_sum[i] + meter_sum_count(&self->rules.at[i]);
    self->sum_stride = self->first_sum[self->rules.count] + CACHE_LINE / sizeof *self->sums;
    self->part_stride = self->agents.agent_count + CACHE_LINE / sizeof *self->parts;
    ALLOCATE(memory, self->sums, times(self->instances, self->sum_stride));
    ALLOCATE(memory, self->parts, times(self->instances, self->part_stride));
    return memory->status;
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
    TRY(allocate_workings(self));

    double initial = method == METHOD_MAPPO ? 0 : self->options.multiplier_initial;
    for (size_t i = 0; i < self->account_count; i++)
        self->controllers[i] =
            (controller){.cost.mean = NAN, .worst_cost = NAN, .weight = {initial, initial, 0}};
    for (uint32_t i = 0; i < self->rules.count; i++) {
        constraints_expect(self, i, self->rules.at[i].stated.kind != E2C_LIMIT_EXPECTED,
                           self->rules.at[i].stated.kind == E2C_LIMIT_CHANCE);
        take_aim(self, i, self->test_episodes);
    }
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

void constraints_expect(e2c_constraints *self, uint32_t index, double reach, double accident) {
    self->controllers[index].accident = accident;
    self->controllers[index].reach = reach;
}

void constraints_begin(e2c_constraints *self, uint32_t instance) {
    ledger *ledgers = ledgers_of(self, instance);
    for (size_t i = 0; i < self->account_count; i++)
        ledgers[i].episode = (meter){0};
    memset(sums_of(self, instance, 0), 0, self->first_sum[self->rules.count] * sizeof *self->sums);
}

/* Each step earns its allowance under a limit on a share of steps. Without that, a short episode
 * with a high share would look better than a long one with a low share. */
static double allowance_of(const limit *rule) {
    return rule->stated.kind == E2C_LIMIT_STEP ? limit_at_most(rule).value : 0;
}

/* Own part + teammates × the others' parts, as teammates × whole + (1 - teammates) × own part. */
static void write_signals(float *signals, const e2c_constraints *self, const limit *rule,
                          const double *parts, double teammates, double incurred) {
    double allowance = allowance_of(rule);
    for (uint32_t agent = 0; agent < self->agents.agent_count; agent++)
        signals[agent] = (float)(teammates * (incurred - allowance));
    for (uint32_t i = 0; i < rule->member_count; i++)
        signals[rule->members[i]] +=
            (float)((1 - teammates) * (parts[i] - allowance / rule->member_count));
}

/* A team's signal is the mean of its agents', so each part counts as many times as there are. */
static void write_parts(float *signals, const e2c_constraints *self, const limit *rule,
                        const double *parts, bool individual) {
    double allowance = allowance_of(rule) / rule->member_count;
    double times = individual ? 1 : self->agents.agent_count;
    memset(signals, 0, self->agents.agent_count * sizeof *signals);
    for (uint32_t i = 0; i < rule->member_count; i++)
        signals[rule->members[i]] = (float)(times * (parts[i] - allowance));
}

/* Teammates' costs are mostly noise to an agent. Where a run has too few episodes to average that
 * out, an automatic share stays nearer to its first value. */
double constraints_blame(const e2c_constraints *self, uint32_t index) {
    const limit *rule = &self->rules.at[index];
    if (rule->cost->per_team || self->first_share[index])
        return rule->cost->per_team;
    if (self->options.cost_teammates != AUTO)
        return self->teammates;
    double doubt = BLAME_ERRORS * self->controllers[index].noise;
    double others = rule->member_count * rule->sharers - 1;
    return FIRST_TEAMMATES + (self->teammates - FIRST_TEAMMATES) / (1 + others * doubt * doubt);
}

double constraints_unit(const e2c_constraints *self, uint32_t index) {
    double agents = self->agents.agent_count;
    return self->first_share[index] ? 1
                                    : (1 + constraints_blame(self, index) * (agents - 1)) / agents;
}

/* With `own`, a signal is the agent's own part alone. */
static void charge(float *signals, const e2c_constraints *self, uint32_t instance, uint32_t index,
                   const float *costs, bool own) {
    const limit *rule = &self->rules.at[index];
    size_t first = self->first_share[index];
    ledger *ledgers = ledgers_of(self, instance);
    meter *episode = &ledgers[index].episode;
    running_sum *sums = sums_of(self, instance, index);
    double *parts = self->parts + instance * self->part_stride;
    double incurred = meter_add(signals || first ? parts : NULL, episode, sums, rule, costs);
    for (uint32_t i = 0; first && i < rule->member_count; i++)
        meter_accrue(&ledgers[first + i].episode, rule, parts[i]);
    if (!signals)
        return;
    if (rule->stated.kind == E2C_LIMIT_CHANCE)
        incurred += guide_add(parts, &ledgers[index].ended, &self->controllers[index].cost, sums,
                              rule, costs, incurred);
    if (own && rule->sharers > 1)
        signals[rule->members[0]] = (float)(incurred - allowance_of(rule));
    else if (own && !rule->cost->per_team)
        write_parts(signals, self, rule, parts, first != 0);
    else
        write_signals(signals, self, rule, parts, constraints_blame(self, index), incurred);
}

void constraints_step(float *signals, e2c_constraints *self, uint32_t instance,
                      const float *costs) {
    for (uint32_t i = 0; i < self->rules.count; i++)
        charge(signals ? signals + (size_t)i * self->agents.agent_count : NULL, self, instance, i,
               costs, false);
}

void constraints_step_parts(float *signals, e2c_constraints *self, uint32_t instance,
                            const float *costs) {
    size_t agents = self->agents.agent_count;
    if (signals && limits_share_heads(&self->rules))
        memset(signals, 0, self->rules.head_count * agents * sizeof *signals);
    for (uint32_t i = 0; i < self->rules.count; i++) {
        const limit *rule = &self->rules.at[i];
        charge(signals ? signals + rule->head * agents : NULL, self, instance, i, costs, true);
    }
}

double constraints_score(const e2c_constraints *self, uint32_t instance, uint32_t index) {
    return meter_score(&ledgers_of(self, instance)[index].episode, sums_of(self, instance, index),
                       &self->rules.at[index]);
}

static bool binds_rarely(const e2c_constraints *self, uint32_t index) {
    const controller *whole = &self->controllers[index];
    double usual = fmin(fabs(estimate_recent_mean(&whole->cost)), fabs(whole->aim));
    return estimate_deviation(&whole->cost) >= RARE_SPREAD * usual &&
           constraints_reading(self, index).multiplier > 0;
}

bool constraints_went_wrong(const e2c_constraints *self, uint32_t instance) {
    for (uint32_t index = 0; index < self->rules.count; index++) {
        const estimate *cost = &self->controllers[index].cost;
        double exposure =
            meter_exposure(&ledgers_of(self, instance)[index].episode, &self->rules.at[index]);
        double usual = estimate_recent_mean(cost) + FAILURE_SPREAD * estimate_deviation(cost);
        if (constraints_score(self, instance, index) > usual * exposure &&
            binds_rarely(self, index))
            return true;
    }
    return false;
}

bool constraints_any_rare(const e2c_constraints *self) {
    for (uint32_t index = 0; index < self->rules.count; index++)
        if (binds_rarely(self, index))
            return true;
    return false;
}

void constraints_end(e2c_constraints *self, uint32_t instance) {
    ledger *ledgers = ledgers_of(self, instance);
    for (uint32_t index = 0; index < self->rules.count; index++) {
        const limit *rule = &self->rules.at[index];
        double exposure = meter_exposure(&ledgers[index].episode, rule);
        tally_add_episode(&ledgers[index].ended, constraints_score(self, instance, index),
                          exposure);
        size_t first = self->first_share[index];
        for (size_t i = first; first && i < first + rule->member_count; i++)
            tally_add_episode(&ledgers[i].ended, ledgers[i].episode.cost, exposure);
    }
}

float constraints_spent(const e2c_constraints *self, uint32_t instance, uint32_t index) {
    const e2c_limit *stated = &self->rules.at[index].stated;
    const meter *episode = &ledgers_of(self, instance)[index].episode;
    if (stated->kind != E2C_LIMIT_CHANCE || episode->steps == 0)
        return 0;
    double passed = limit_turn(stated, constraints_score(self, instance, index));
    if (passed > 0)
        return (float)(1 + passed);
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

static void steer(controller *self, double episodes, double pace, bool waits,
                  const settings *options) {
    if (waits && (self->cost.mean > self->aim || self->weight.value == 0))
        return;
    bool rare = options->multiplier_scaled && self->aim > 0 &&
                self->aim * self->cost.exposure < LASTING_FAILURES * self->accident;
    cost_error error =
        rare ? accident_error(&self->cost, episodes, self->aim, self->accident)
             : constraint_error(&self->cost, episodes, self->aim, self->range, options);
    self->noise += (1 - ESTIMATE_FADING) * (error.noise * sqrt(pace) - self->noise);
    multiplier_update(&self->weight, error, pace, options);
}

static void update_limit(e2c_constraints *self, uint32_t index, double progress,
                         uint32_t test_episodes, bool waits) {
    const limit *rule = &self->rules.at[index];
    controller *whole = &self->controllers[index];
    bool unknown = isnan(whole->cost.mean);
    if (!estimate_update(&whole->cost, &self->totals[index]))
        return;
    e2c_limit ceiling = limit_at_most(rule);
    whole->range = fmax(whole->range, cost_range(&whole->cost, &ceiling));
    take_aim(self, index, test_episodes);
    if (self->options.method == METHOD_MAPPO)
        return;
    double pace = unknown ? 1 : update_pace(whole->progress, progress, &self->options);
    whole->first_cost = unknown ? whole->cost.mean : whole->first_cost;
    whole->progress = progress;
    whole->worst_cost = fmax(whole->worst_cost, estimate_recent_mean(&whole->cost));
    whole->aim +=
        eased_excess(whole->first_cost - whole->aim, whole->worst_cost - whole->aim, progress,
                     constraints_reading(self, index).multiplier, &self->options);
    size_t first = self->first_share[index];
    if (!first)
        steer(whole, self->totals[index].episodes, pace, waits, &self->options);
    for (size_t i = first; first && i < first + rule->member_count; i++) {
        controller *share = &self->controllers[i];
        estimate_update(&share->cost, &self->totals[i]);
        share->aim = whole->aim / rule->member_count;
        share->accident = whole->accident;
        share->range = whole->range / rule->member_count;
        steer(share, self->totals[i].episodes, pace, waits, &self->options);
    }
}

e2c_status constraints_update(e2c_constraints *self, double progress, uint32_t test_episodes,
                              bool waits) {
    if (self->rules.count == 0)
        return E2C_OK;
    TRY(gather_totals(self));
    for (uint32_t i = 0; i < self->rules.count; i++)
        update_limit(self, i, progress, test_episodes, waits);
    return E2C_OK;
}

void constraints_release(e2c_constraints *self) {
    for (uint32_t k = 0; k < self->rules.count; k++) {
        limit *rule = &self->rules.at[k];
        double room = limit_at_most(rule).value - estimate_recent_mean(&self->controllers[k].cost);
        bool freed = room > 0 && room < rule->loosened_by;
        rule->loosened_by = 0;
        if (!freed)
            continue;
        size_t first = self->first_share[k];
        self->controllers[k].weight = (multiplier){0};
        for (size_t i = first; first && i < first + rule->member_count; i++)
            self->controllers[i].weight = (multiplier){0};
    }
}

limit_reading constraints_reading(const e2c_constraints *self, uint32_t index) {
    const controller *whole = &self->controllers[index];
    size_t first = self->first_share[index];
    uint32_t count = first ? self->rules.at[index].member_count : 1;
    const controller *steered = first ? &self->controllers[first] : whole;
    const e2c_limit *stated = &self->rules.at[index].stated;
    limit_reading reading = {
        limit_turn(stated, whole->cost.mean), estimate_deviation(&whole->cost),
        limit_turn(stated, estimate_recent_mean(&whole->cost)), limit_turn(stated, whole->aim),
        .forbids = limit_turn(stated, stated->value) == 0 && whole->cost.negatives == 0};
    for (uint32_t i = 0; i < count; i++) {
        reading.multiplier += steered[i].weight.value / count;
        reading.saturated |= steered[i].weight.integral >= 0.5 * self->options.multiplier_max;
    }
    return reading;
}

void constraints_cap(e2c_constraints *self, double most) {
    for (size_t i = 0; i < self->account_count; i++) {
        multiplier *weight = &self->controllers[i].weight;
        weight->integral = fmin(weight->integral, most);
        weight->value = fmin(weight->value, most);
    }
}

void constraints_ease_from_worst(e2c_constraints *self) {
    for (uint32_t k = 0; k < self->rules.count; k++) {
        controller *whole = &self->controllers[k];
        whole->first_cost = fmax(whole->first_cost, estimate_recent_mean(&whole->cost));
    }
}

bool constraints_any_broken(const e2c_constraints *self) {
    for (uint32_t k = 0; k < self->rules.count; k++)
        if (estimate_recent_mean(&self->controllers[k].cost) >
            limit_at_most(&self->rules.at[k]).value)
            return true;
    return false;
}

bool constraints_any_stuck(const e2c_constraints *self) {
    for (uint32_t k = 0; k < self->rules.count; k++) {
        const controller *whole = &self->controllers[k];
        double excess = estimate_recent_mean(&whole->cost) - fmax(whole->first_cost, whole->aim);
        bool high = constraints_reading(self, k).multiplier > 0.5 * STUCK_MULTIPLIER;
        if (high && excess > estimate_deviation(&whole->cost))
            return true;
    }
    return false;
}

double constraints_steepest(const e2c_constraints *self) {
    double steepest = 0;
    for (uint32_t k = 0; k < self->rules.count; k++)
        steepest = fmax(steepest, constraints_reading(self, k).multiplier);
    return steepest;
}
