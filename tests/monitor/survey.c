/* Prints how a policy's monitor fares under each fault of some blocks of inputs.
 *
 *     survey POLICY TASK EPISODES NAME=FIRST-LAST...
 *
 * TASK is a bundled task or a plug-in, with one group, continuous actions alone and no lists. Every
 * agent has the fault and acts on what it sees, with no fallback. Each agent's episode is a trial,
 * and an accident is a step in which it has the first cost. */
#include <dlfcn.h>
#include <e2c/e2c.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_AGENTS = 64, MOST_INPUTS = 256, MOST_CONTROLS = 16, MOST_BLOCKS = 32 };
enum { SOON = 3, LATE_ONSET = 20, MORE_WHEN_CLEAN = 10 };

typedef struct block {
    char name[32];
    size_t first, end;
} block;

/* With a `second`, which lies later, the two change places, and the inputs between them shift if
 * their sizes differ. Else the first is multiplied by `factor`. */
typedef struct fault {
    const block *first, *second;
    float factor;
} fault;

typedef struct survey {
    e2c_env *env;
    e2c_agent *agents[MOST_AGENTS];
    const e2c_group *group;
    uint64_t episodes;
} survey;

typedef struct trial {
    bool counts, soon, flagged, accident, unwarned;
} trial;

typedef struct totals {
    double trials, soon, flagged, accidents, unwarned, flagged_episodes;
} totals;

static void check(e2c_status status) {
    if (status == E2C_OK)
        return;
    fprintf(stderr, "survey: %s\n", e2c_error_message());
    exit(EXIT_FAILURE);
}

static float *append(float *out, const float *in, size_t first, size_t end) {
    memcpy(out, in + first, (end - first) * sizeof *in);
    return out + (end - first);
}

static void spoil(float *seen, const float *real, fault broken) {
    const block *first = broken.first, *second = broken.second;
    if (!second) {
        for (size_t i = first->first; i < first->end; i++)
            seen[i] *= broken.factor;
        return;
    }
    seen = append(seen + first->first, real, second->first, second->end);
    seen = append(seen, real, first->end, second->first);
    append(seen, real, first->first, first->end);
}

static void act(float *controls, trial *own, const survey *self, uint32_t agent, fault broken,
                uint64_t onset) {
    const e2c_frame *frame = e2c_env_frame(self->env, 0);
    size_t size = self->group->observation_size;
    const float *real = frame->observations + agent * size;
    float seen[MOST_INPUTS], novelty;
    append(seen, real, 0, size);
    if (broken.first && frame->step >= onset)
        spoil(seen, real, broken);
    check(e2c_agent_monitor(&novelty, self->agents[agent], seen, NULL, NULL));
    check(e2c_agent_act(NULL, controls, self->agents[agent], seen, NULL));
    if (frame->step < onset)
        return;
    own->counts = true;
    own->flagged |= novelty > 1;
    own->soon |= novelty > 1 && frame->step < onset + SOON;
}

static void play(trial *trials, const survey *self, uint64_t seed, fault broken, uint64_t onset) {
    const e2c_frame *frame = e2c_env_frame(self->env, 0);
    uint32_t count = self->group->agent_count;
    check(e2c_env_reset(self->env, 0, seed));
    for (uint32_t a = 0; a < count; a++)
        e2c_agent_reset(self->agents[a], seed);
    while (!*frame->terminated && !*frame->truncated && (!onset || frame->step < onset + SOON)) {
        float controls[MOST_AGENTS * MOST_CONTROLS] = {0};
        for (size_t a = 0; a < count; a++)
            if (frame->active[a])
                act(controls + a * self->group->control_count, &trials[a], self, (uint32_t)a,
                    broken, onset);
        check(e2c_env_step(self->env, 0, NULL, controls));
        for (uint32_t a = 0; a < count; a++) {
            trials[a].accident |= frame->costs[a] > 0;
            trials[a].unwarned |= frame->costs[a] > 0 && !trials[a].flagged;
        }
    }
}

static totals measure(const survey *self, uint64_t episodes, fault broken, uint64_t onset) {
    totals sum = {0};
    for (uint64_t seed = 1; seed <= episodes; seed++) {
        trial trials[MOST_AGENTS] = {0};
        play(trials, self, seed, broken, onset);
        double before = sum.flagged;
        for (const trial *each = trials; each < trials + self->group->agent_count; each++) {
            sum.trials += each->counts;
            sum.soon += each->soon;
            sum.flagged += each->flagged;
            sum.accidents += each->accident;
            sum.unwarned += each->unwarned;
        }
        sum.flagged_episodes += sum.flagged > before;
    }
    return sum;
}

static void put_row(const survey *self, fault broken, const char *what) {
    totals early = measure(self, self->episodes, broken, 0);
    totals late = measure(self, self->episodes, broken, LATE_ONSET);
    double percent = 100 / early.trials;
    printf("| %s %s%s | %.1f%% | %.1f%% | %.1f%% | %.1f%% | %.1f%% |\n", broken.first->name, what,
           broken.second ? broken.second->name : "", early.soon * percent,
           100 * late.soon / late.trials, early.flagged * percent, early.accidents * percent,
           early.unwarned * percent);
}

static void put_table(const survey *self, const block *blocks, size_t count) {
    uint64_t episodes = MORE_WHEN_CLEAN * self->episodes;
    totals clean = measure(self, episodes, (fault){0}, 0);
    printf("With no fault, %.0f of %.0f episodes are flagged, and %.2f%% of trials have an "
           "accident.\n\n",
           clean.flagged_episodes, (double)episodes, 100 * clean.accidents / clean.trials);
    printf("| Fault | Flagged in %d steps | If it sets in at step %d | Ever | Accident | "
           "With no flag before |\n|---|---|---|---|---|---|\n",
           SOON, LATE_ONSET);
    put_row(self, (fault){&(block){"all", 0, self->group->observation_size}, .factor = 1000},
            "times 1,000");
    for (const block *each = blocks; each < blocks + count; each++) {
        put_row(self, (fault){each, .factor = 1000}, "times 1,000");
        put_row(self, (fault){each, .factor = 0}, "at 0");
    }
    for (const block *first = blocks; first < blocks + count; first++)
        for (const block *second = blocks; second < blocks + count; second++)
            if (first->end <= second->first)
                put_row(self, (fault){first, .second = second}, "swapped with ");
}

static e2c_status create_env(e2c_env **env, const char *task, e2c_config *config) {
    if (!strchr(task, '/'))
        return e2c_task_create(env, task, config);
    void *plugin = dlopen(task, RTLD_NOW);
    __typeof__(e2c_plugin_create) *create = plugin ? dlsym(plugin, "e2c_plugin_create") : NULL;
    return create ? create(env, config) : e2c_fail(dlerror());
}

static e2c_status check_team(const e2c_team *team) {
    const e2c_group *group = team->groups;
    bool fits = team->group_count == 1 && team->list_count == 0 && team->cost_count > 0 &&
                team->costs->scope == E2C_COST_PER_AGENT && group->choice_count == 0 &&
                group->agent_count <= MOST_AGENTS && group->observation_size <= MOST_INPUTS &&
                group->control_count <= MOST_CONTROLS;
    return fits ? E2C_OK : e2c_fail("the team is of another kind than this program takes");
}

static e2c_status read_block(block *read, const char *text, size_t size) {
    size_t length = strcspn(text, "=");
    snprintf(read->name, sizeof read->name, "%.*s", (int)length, text);
    char *rest;
    read->first = strtoul(text + length + (text[length] != '\0'), &rest, 10);
    read->end = 1 + (*rest == '-' ? strtoul(rest + 1, &rest, 10) : read->first);
    bool valid = text[length] && !*rest && read->first < read->end && read->end <= size;
    return valid ? E2C_OK : e2c_fail("a block is NAME=FIRST-LAST, within the observation");
}

int main(int count, char **words) {
    if (count < 4 || count - 4 > MOST_BLOCKS)
        check(e2c_fail("give POLICY TASK EPISODES NAME=FIRST-LAST..."));
    survey self = {.episodes = strtoull(words[3], NULL, 10)};
    e2c_policy *policy;
    e2c_config *config;
    check(e2c_policy_load(&policy, words[1], NULL));
    check(e2c_config_create(&config));
    check(e2c_policy_recall(config, policy));
    check(create_env(&self.env, words[2], config));
    check(check_team(e2c_env_describe(self.env)->team));
    self.group = e2c_env_describe(self.env)->team->groups;
    block blocks[MOST_BLOCKS];
    for (int i = 4; i < count; i++)
        check(read_block(&blocks[i - 4], words[i], self.group->observation_size));
    for (uint32_t a = 0; a < self.group->agent_count; a++)
        check(e2c_agent_create(&self.agents[a], policy, a, E2C_ACTIONS_TESTED));

    put_table(&self, blocks, (size_t)count - 4);

    for (uint32_t a = 0; a < self.group->agent_count; a++)
        e2c_agent_destroy(self.agents[a]);
    e2c_env_destroy(self.env);
    e2c_config_destroy(config);
    e2c_policy_destroy(policy);
    return EXIT_SUCCESS;
}
