#include "constraint/guide.h"

#include "base/tuning.h"

/* A step past the threshold counts by the size of its overrun, and as 1 if that is the usual one.
 * The step that `crossed` has its 1 in the score already. Under an "at least" limit, the way toward
 * the threshold earns as much. */
static double guiding_charge(tally *seen, const estimate *recent, const limit *rule,
                             running_sum sum, double cost, bool crossed) {
    double threshold = rule->stated.threshold;
    if (cost <= 0 || !limit_violated(rule, sum))
        return 0;
    double weight = GUIDE_WEIGHT * estimate_recent_mean(recent);
    if (rule->stated.at_least)
        return threshold > 0 ? -weight * fmin(cost / threshold, 1) : 0;
    double overrun = fmin(cost, sum.cost - threshold);
    seen->overrun += overrun;
    seen->overruns++;
    double size = recent->overrun > 0 ? overrun * recent->overruns / recent->overrun : 1;
    return weight * (log2(1 + size) - crossed);
}

double guide_add(double *parts, tally *seen, const estimate *recent, const running_sum *sums,
                 const limit *rule, const float *costs, double incurred) {
    if (!judges_each_member(rule)) {
        double cost = limit_step_cost(rule, costs).cost;
        double whole = guiding_charge(seen, recent, rule, *sums, cost, incurred > 0);
        if (whole != 0)
            limit_share_out(parts, rule, costs, whole);
        return whole;
    }
    double total = 0;
    for (uint32_t i = 0; i < rule->member_count; i++) {
        double cost = costs[rule->cost->offset + rule->members[i]];
        double own =
            guiding_charge(seen, recent, rule, sums[i], cost, parts[i] > 0) / rule->member_count;
        parts[i] += own;
        total += own;
    }
    return total;
}
