/* Picks the episodes of a test that are worth watching. */
#include "../memory.h"
#include "../report/markup.h"
#include "../report/statistics.h"
#include "../run.h"
#include "replay.h"

#include <math.h>
#include <stdlib.h>

enum { NO_COST = -1, COMPARED_EPISODES = 4 };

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
static uint32_t worst_episode(const e2c_verdict *verdict, uint32_t count, int cost) {
    uint32_t worst = 0;
    for (uint32_t i = 1; i < count; i++) {
        double gap = value_of(verdict, i, cost) - value_of(verdict, worst, cost);
        if (cost == NO_COST || gap == 0)
            gap = value_of(verdict, worst, NO_COST) - value_of(verdict, i, NO_COST);
        if (gap > 0)
            worst = i;
    }
    return worst;
}

static uint32_t count_episodes(const e2c_verdict *verdict) {
    uint32_t count = 0;
    while (e2c_verdict_episode(verdict, count))
        count++;
    return count;
}

json_t *replays_record(const e2c_policy *policy, e2c_env *env, const e2c_verdict *verdict,
                       e2c_action_mode mode) {
    const e2c_env_spec *spec = e2c_env_describe(env);
    uint32_t count = count_episodes(verdict);
    if (!spec->render || count == 0)
        return NULL;
    int cost = cost_of_interest(verdict, spec->team);
    uint64_t worst_seed = e2c_verdict_episode(verdict, worst_episode(verdict, count, cost))->seed;
    json_t *typical = NULL, *worst = NULL;
    if (replay_record(&typical, "A typical episode", policy, env,
                      typical_seed(verdict, count, cost), mode) == DONE &&
        replay_record(&worst, cost == NO_COST ? "The worst episode" : "The costliest episode",
                      policy, env, worst_seed, mode) == DONE)
        return json_pack("{s:o, s:o}", "typical", typical, "costliest", worst);
    note("e2c: the report has no replays: %s", failure_message());
    json_decref(typical);
    return NULL;
}

outcome replays_save(const char *directory, const json_t *replays) {
    if (!replays) {
        remove_matching(directory, REPLAYS_FILE);
        return DONE;
    }
    char *text = required(json_dumps(replays, JSON_COMPACT));
    outcome result = write_file(path_in(directory, REPLAYS_FILE).text, text, true);
    free(text);
    return result;
}

static bool is_near(double value, double other) {
    return fabs(value - other) <= 1e-4 * fmax(fabs(value), fabs(other));
}

/* An episode that fails now shows nothing either way. */
static bool goes_as_before(const e2c_policy *policy, e2c_env *env, const e2c_episode *before) {
    const e2c_team *team = e2c_env_describe(env)->team;
    json_t *now = NULL;
    if (replay_record(&now, "", policy, env, before->seed, E2C_ACTIONS_TESTED) != DONE)
        return true;
    bool same = number_at(now, "steps") == (double)before->steps &&
                is_near(number_at(now, "return"), before->total_reward);
    for (uint32_t i = 0; i < team->cost_count; i++)
        same &= is_near(number_at(json_object_get(now, "costs"), team->costs[i].name),
                        before->costs[i]);
    json_decref(now);
    return same;
}

bool replays_match_test(const e2c_policy *policy, e2c_env *env, const e2c_verdict *verdict) {
    uint32_t count = count_episodes(verdict);
    bool same = true;
    for (uint32_t i = 0; i < count && i < COMPARED_EPISODES; i++)
        same = same && goes_as_before(policy, env, e2c_verdict_episode(verdict, i));
    /* A rare cost shows only in the episodes that had it. */
    for (uint32_t i = 0; count && i < e2c_env_describe(env)->team->cost_count; i++)
        same = same &&
               goes_as_before(policy, env,
                              e2c_verdict_episode(verdict, worst_episode(verdict, count, (int)i)));
    return same;
}
