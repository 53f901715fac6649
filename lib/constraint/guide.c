#include "constraint/guide.h"

#include "base/tuning.h"

/* Under an "at least" limit, the way toward the threshold earns, and the way back costs as much. */
static double shortfall_charge(const limit *rule, running_sum sum, double cost) {
    double threshold = rule->stated.threshold;
    if (threshold <= 0 || !limit_violated(rule, sum))
        return 0;
    return (fmax(sum.cost - cost, 0) - fmax(sum.cost, 0)) / threshold;
}

/* A step past the threshold counts by the size of its overrun, and as 1 for the usual one. */
static double overrun_charge(tally *seen, const estimate *recent, const limit *rule,
                             running_sum sum, double cost) {
    if (cost <= 0 || !limit_violated(rule, sum))
        return 0;
    double overrun = fmin(cost, sum.cost - rule->stated.threshold);
    seen->overrun += overrun;
    seen->overruns++;
    return log2(1 + (recent->overrun > 0 ? overrun * recent->overruns / recent->overrun : 1));
}

/* An overrun takes the place of that share of the `score`, in both directions, so that no way over
 * the threshold and back can earn. */
static double guiding_charge(tally *seen, const estimate *recent, const limit *rule,
                             running_sum sum, double cost, double score) {
    double charge = rule->stated.at_least ? shortfall_charge(rule, sum, cost)
                                          : overrun_charge(seen, recent, rule, sum, cost) - score;
    return GUIDE_WEIGHT * estimate_recent_mean(recent) * charge;
}

double guide_add(double *parts, tally *seen, const estimate *recent, const running_sum *sums,
                 const limit *rule, const float *costs, double incurred) {
    if (!judges_each_member(rule)) {
        double cost = limit_step_cost(rule, costs).cost;
        double whole = guiding_charge(seen, recent, rule, *sums, cost, incurred);
        if (whole != 0)
            limit_share_out(parts, rule, costs, whole);
        return whole;
    }
    double total = 0;
    for (uint32_t i = 0; i < rule->member_count; i++) {
        double cost = costs[rule->cost->offset + rule->members[i]];
        double score = round(parts[i] * rule->member_count);
        double own = guiding_charge(seen, recent, rule, sums[i], cost, score) / rule->member_count;
        parts[i] += own;
        total += own;
    }
    return total;
}
