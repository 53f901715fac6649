/* Picks the episodes of a test that are worth watching. */
#include "../memory.h"
#include "../report/statistics.h"
#include "../run.h"
#include "replay.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { NO_COST = -1 };

/* The cost of the first limit that is not met, or else of the first limit. */
static int cost_of_interest(const e2c_verdict *verdict, const e2c_team *team) {
    const e2c_finding *finding;
    for (uint32_t i = 0; (finding = e2c_verdict_finding(verdict, i)); i++)
        if (!finding->met)
            return (int)finding->limit->cost;
    finding = e2c_verdict_finding(verdict, 0);
    if (finding)
        return (int)finding->limit->cost;
    return team->cost_count ? 0 : NO_COST;
}

static double value_of(const e2c_verdict *verdict, uint32_t index, int cost) {
    const e2c_episode *episode = e2c_verdict_episode(verdict, index);
    return cost == NO_COST ? episode->total_reward : episode->costs[cost];
}

/* Adds each episode's distance from the median, in units of the mean such distance. */
static void add_oddness(double *oddness, const e2c_verdict *verdict, uint32_t count, int cost) {
    double *values = allocate(count, sizeof *values), spread = 0;
    for (uint32_t i = 0; i < count; i++)
        values[i] = value_of(verdict, i, cost);
    double middle = median(values, count);
    for (uint32_t i = 0; i < count; i++)
        spread += fabs(values[i] - middle) / count;
    for (uint32_t i = 0; i < count && spread > 0; i++)
        oddness[i] += fabs(value_of(verdict, i, cost) - middle) / spread;
    free(values);
}

static uint64_t typical_seed(const e2c_verdict *verdict, uint32_t count, int cost) {
    double *oddness = allocate(count, sizeof *oddness);
    add_oddness(oddness, verdict, count, NO_COST);
    add_oddness(oddness, verdict, count, cost);
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        if (oddness[i] < oddness[best])
            best = i;
    free(oddness);
    return e2c_verdict_episode(verdict, best)->seed;
}

/* The highest cost, and among equals the lowest return. */
static uint64_t worst_seed(const e2c_verdict *verdict, uint32_t count, int cost) {
    uint32_t worst = 0;
    for (uint32_t i = 1; i < count; i++) {
        double gap = value_of(verdict, i, cost) - value_of(verdict, worst, cost);
        if (cost == NO_COST || gap == 0)
            gap = value_of(verdict, worst, NO_COST) - value_of(verdict, i, NO_COST);
        if (gap > 0)
            worst = i;
    }
    return e2c_verdict_episode(verdict, worst)->seed;
}

outcome replays_save(const char *directory, const e2c_policy *policy, e2c_env *env,
                     const e2c_verdict *verdict, e2c_action_mode mode) {
    const e2c_env_spec *spec = e2c_env_describe(env);
    path file = path_in(directory, REPLAYS_FILE);
    uint32_t count = 0;
    while (e2c_verdict_episode(verdict, count))
        count++;
    if (!spec->render || count == 0) {
        unlink(file.text); /* That of an earlier evaluation. */
        return DONE;
    }
    int cost = cost_of_interest(verdict, spec->team);
    json_t *typical = NULL, *worst = NULL;
    outcome result = replay_record(&typical, "A typical episode", policy, env,
                                   typical_seed(verdict, count, cost), mode);
    if (result == DONE)
        result =
            replay_record(&worst, cost == NO_COST ? "The worst episode" : "The costliest episode",
                          policy, env, worst_seed(verdict, count, cost), mode);
    json_t *both = json_pack("{s:o*, s:o*}", "typical", typical, "costliest", worst);
    char *text = required(json_dumps(both, JSON_COMPACT));
    if (result == DONE)
        result = write_file(file.text, text, true);
    free(text);
    json_decref(both);
    return result;
}
