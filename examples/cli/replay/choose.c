/* Picks the episodes of a test that are worth watching, or worth playing again. */
#include "../memory.h"
#include "../report/markup.h"
#include "../report/statistics.h"
#include "../run.h"
#include "replay.h"

#include <math.h>
#include <stdlib.h>

enum { NO_COST = -1, COMPARED_EPISODES = 4 };

typedef struct episode_list {
    const e2c_episode **at;
    size_t count;
} episode_list;

/* Those in which the simulator did not fail. The caller frees `at`. */
static episode_list whole_episodes(const e2c_verdict *verdict) {
    episode_list list = {0};
    const e2c_episode *each;
    for (uint32_t i = 0; (each = e2c_verdict_episode(verdict, i)); i++) {
        if (each->failed)
            continue;
        list.at = grow((void *)list.at, list.count, sizeof each);
        list.at[list.count++] = each;
    }
    return list;
}

/* The cost of the first ceiling that is not met, or else of the first ceiling. */
static int cost_of_interest(const e2c_verdict *verdict, const e2c_team *team) {
    int first = NO_COST;
    const e2c_finding *finding;
    for (uint32_t i = 0; (finding = e2c_verdict_finding(verdict, i)); i++) {
        if (finding->limit->at_least)
            continue;
        if (!finding->met)
            return (int)finding->limit->cost;
        first = first == NO_COST ? (int)finding->limit->cost : first;
    }
    return team->cost_count && !e2c_verdict_finding(verdict, 0) ? 0 : first;
}

static double value_of(const e2c_episode *episode, int cost) {
    return cost == NO_COST ? episode->total_reward : episode->costs[cost];
}

/* Adds each episode's distance from the median, in units of the mean such distance. */
static void add_oddness(double *oddness, episode_list list, int cost) {
    double *values = allocate(list.count, sizeof *values), spread = 0;
    for (size_t i = 0; i < list.count; i++)
        values[i] = value_of(list.at[i], cost);
    double middle = median(values, list.count);
    for (size_t i = 0; i < list.count; i++)
        spread += fabs(values[i] - middle) / (double)list.count;
    for (size_t i = 0; i < list.count && spread > 0; i++)
        oddness[i] += fabs(value_of(list.at[i], cost) - middle) / spread;
    free(values);
}

static const e2c_episode *typical_episode(episode_list list, int cost) {
    double *oddness = allocate(list.count, sizeof *oddness);
    add_oddness(oddness, list, NO_COST);
    add_oddness(oddness, list, cost);
    size_t best = 0;
    for (size_t i = 1; i < list.count; i++)
        if (oddness[i] < oddness[best])
            best = i;
    free(oddness);
    return list.at[best];
}

/* The highest cost, and among equals the lowest return. */
static const e2c_episode *worst_episode(episode_list list, int cost) {
    const e2c_episode *worst = list.at[0];
    for (size_t i = 1; i < list.count; i++) {
        double gap = value_of(list.at[i], cost) - value_of(worst, cost);
        if (cost == NO_COST || gap == 0)
            gap = worst->total_reward - list.at[i]->total_reward;
        if (gap > 0)
            worst = list.at[i];
    }
    return worst;
}

static json_t *record_two(const e2c_policy *policy, e2c_env *env, episode_list list, int cost,
                          e2c_action_mode mode) {
    json_t *typical = NULL, *worst = NULL;
    if (replay_record(&typical, "A typical episode", policy, env, typical_episode(list, cost)->seed,
                      mode) == DONE &&
        replay_record(&worst, cost == NO_COST ? "The worst episode" : "The costliest episode",
                      policy, env, worst_episode(list, cost)->seed, mode) == DONE)
        return json_pack("{s:o, s:o}", "typical", typical, "costliest", worst);
    note("e2c: the report has no replays: %s", failure_message());
    json_decref(typical);
    return NULL;
}

json_t *replays_record(const e2c_policy *policy, e2c_env *env, const e2c_verdict *verdict,
                       e2c_action_mode mode) {
    const e2c_env_spec *spec = e2c_env_describe(env);
    episode_list list = whole_episodes(verdict);
    json_t *both = spec->render && list.count
                       ? record_two(policy, env, list, cost_of_interest(verdict, spec->team), mode)
                       : NULL;
    free((void *)list.at);
    return both;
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

enum { NOISE_TRIES = 16 };

static bool is_near(double value, double other) {
    return fabs(value - other) <= 1e-4 * fmax(fabs(value), fabs(other));
}

static bool replay_fits(const json_t *replay, const e2c_team *team, const e2c_episode *before) {
    bool same = number_at(replay, "steps") == (double)before->steps &&
                is_near(number_at(replay, "return"), before->total_reward);
    for (uint32_t i = 0; i < team->cost_count; i++)
        same &= is_near(number_at(json_object_get(replay, "costs"), team->costs[i].name),
                        before->costs[i]);
    return same;
}

/* An episode that fails now shows nothing either way, nor does one that varies among
 * `tries` replays. */
static bool goes_as_before(const e2c_policy *policy, e2c_env *env, const e2c_episode *before,
                           int tries) {
    json_t *first = NULL;
    if (replay_record(&first, "", policy, env, before->seed, E2C_ACTIONS_TESTED) != DONE)
        return true;
    bool differs = !replay_fits(first, e2c_env_describe(env)->team, before);
    for (int i = 1; differs && i < tries; i++) {
        json_t *again = NULL;
        differs =
            replay_record(&again, "", policy, env, before->seed, E2C_ACTIONS_TESTED) == DONE &&
            json_equal(first, again);
        json_decref(again);
    }
    json_decref(first);
    return !differs;
}

bool replays_match_test(const e2c_policy *policy, e2c_env *env, const e2c_verdict *verdict) {
    episode_list list = whole_episodes(verdict);
    /* Noise may hide a change, so it ends a pass. It must not give a miss another try. */
    int tries = e2c_verdict_met(verdict) ? 1 : NOISE_TRIES;
    bool same = true;
    for (size_t i = 0; i < list.count && i < COMPARED_EPISODES; i++)
        same = same && goes_as_before(policy, env, list.at[i], tries);
    /* A rare cost shows only in the episodes that had it. */
    for (uint32_t i = 0; list.count && i < e2c_env_describe(env)->team->cost_count; i++)
        same = same && goes_as_before(policy, env, worst_episode(list, (int)i), tries);
    free((void *)list.at);
    return same;
}
