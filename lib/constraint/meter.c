#include "constraint/meter.h"

#include <float.h>

uint32_t meter_sum_count(const limit *rule) {
    return judges_each_member(rule) ? rule->member_count : 1;
}

/* The most that rounding each cost to a float has moved their sum: ten costs of 0.1f are not over
 * a threshold of 1. */
static double rounding_of(running_sum sum) {
    return sum.size * FLT_EPSILON / 2;
}

static running_sum sum_of_one(float cost) {
    return (running_sum){cost, fabsf(cost)};
}

running_sum limit_step_cost(const limit *rule, const float *costs) {
    costs += rule->cost->offset;
    running_sum sum = rule->cost->per_team ? sum_of_one(*costs) : (running_sum){0};
    bool any = sum.cost > 0;
    for (uint32_t i = 0; i < rule->member_count; i++) {
        float cost = costs[rule->members[i]];
        sum.cost += cost;
        sum.size += fabsf(cost);
        any |= cost > 0;
    }
    if (rule->stated.combine == E2C_COMBINE_ANY)
        return (running_sum){any, 0};
    if (rule->stated.combine == E2C_COMBINE_MEAN)
        return (running_sum){sum.cost / rule->member_count, sum.size / rule->member_count};
    return sum;
}

bool limit_violated(const limit *rule, running_sum sum) {
    return (sum.cost - rule->stated.threshold > rounding_of(sum)) != rule->stated.at_least;
}

/* What a step adds to the count of violating steps or episodes. */
static double count_violation(running_sum *episode, const limit *rule, running_sum step,
                              bool first) {
    if (rule->stated.kind == E2C_LIMIT_STEP)
        return limit_violated(rule, step);
    bool before = !first && limit_violated(rule, *episode);
    episode->cost += step.cost;
    episode->size += step.size;
    return limit_violated(rule, *episode) - before;
}

static double count_members(double *parts, running_sum *sums, const limit *rule, const float *costs,
                            bool first) {
    double count = 0;
    for (uint32_t i = 0; i < rule->member_count; i++) {
        running_sum step = sum_of_one(costs[rule->cost->offset + rule->members[i]]);
        double own = count_violation(&sums[i], rule, step, first);
        count += own;
        if (parts)
            parts[i] = own / rule->member_count;
    }
    return count / rule->member_count;
}

void limit_share_out(double *parts, const limit *rule, const float *costs, double added) {
    const e2c_limit *stated = &rule->stated;
    bool plain = stated->kind == E2C_LIMIT_EXPECTED && stated->combine != E2C_COMBINE_ANY;
    double total = 0, divisor = stated->combine == E2C_COMBINE_MEAN ? rule->member_count : 1;
    costs += rule->cost->offset;
    for (uint32_t i = 0; !plain && i < rule->member_count; i++)
        total += fabsf(costs[rule->members[i]]);
    for (uint32_t i = 0; i < rule->member_count; i++) {
        double cost = costs[rule->members[i]];
        if (plain)
            parts[i] += limit_turn(stated, cost) / divisor;
        else
            parts[i] += added * (total > 0 ? fabs(cost) / total : 1.0 / rule->member_count);
    }
}

double meter_add(double *parts, meter *account, running_sum *sums, const limit *rule,
                 const float *costs) {
    running_sum step = limit_step_cost(rule, costs);
    bool first = account->steps == 0;
    double added, weight = step.size > 0 || step.cost != 0 ? meter_weight(account, rule) : 1;
    if (rule->stated.kind == E2C_LIMIT_EXPECTED) {
        added = limit_turn(&rule->stated, step.cost);
        sums->size += weight * step.size;
    } else if (judges_each_member(rule)) {
        added = count_members(parts, sums, rule, costs, first);
    } else {
        sums->cost = account->cost;
        added = count_violation(sums, rule, step, first);
    }
    if (parts && !judges_each_member(rule)) {
        /* A miss is owed by all alike, and paid off by those who have the costs. */
        bool owed = rule->stated.at_least && rule->stated.kind != E2C_LIMIT_EXPECTED &&
                    (first || rule->stated.kind == E2C_LIMIT_STEP);
        for (uint32_t i = 0; i < rule->member_count; i++)
            parts[i] = (double)owed / rule->member_count;
        limit_share_out(parts, rule, costs, added - owed);
    }
    account->cost += weight * step.cost;
    account->score += weight * added;
    account->steps++;
    return added;
}

double meter_score(const meter *account, const running_sum *sums, const limit *rule) {
    double allowed = limit_at_most(rule).value;
    if (rule->stated.kind == E2C_LIMIT_EXPECTED)
        return fabs(account->score - allowed) <= rounding_of(*sums) ? allowed : account->score;
    if (rule->stated.kind == E2C_LIMIT_STEP)
        return account->score;
    /* Shares of the agents come and go under a chance limit, and must leave nothing behind. */
    return round(account->score * meter_sum_count(rule)) / meter_sum_count(rule);
}
