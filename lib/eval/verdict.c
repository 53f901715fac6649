#include "eval/verdict.h"

#include "core/error.h"
#include "core/metrics.h"
#include "core/random.h"
#include "core/ranks.h"
#include "eval/verdict_words.h"
#include "math/statistics.h"

#include <string.h>

/* An episode's record is a row of doubles: these, a sum for each cost, a meter for each limit. */
enum { RECORD_REWARD, RECORD_STEPS, RECORD_COSTS };
enum { METER_SIZE = sizeof(meter) / sizeof(double), CACHE_LINE_SIZE = 64 / sizeof(double) };

/* The order of the metrics. */
enum { METRIC_EPISODES, METRIC_LENGTH, METRIC_RETURN, METRIC_COSTS };

/* With fewer violating episodes than this, their spread says too little of a share of steps. */
enum { FEW_VIOLATIONS = 30 };

struct e2c_verdict {
    const limits *rules;
    uint32_t capacity;
    struct {
        uint64_t episodes, seed, mode;
    } test;
    size_t record_size; /* Whole cache lines, as threads fill neighbouring records. */
    double *records;    /* [capacity][record_size] */
    verdict_facts facts;
    e2c_episode *episodes; /* [capacity] */
    e2c_metrics metrics;
    char *text, *json;
};

static double *record_of(const e2c_verdict *self, size_t episode) {
    return self->records + episode * self->record_size;
}

static meter *meters_of(const e2c_verdict *self, size_t episode) {
    return (meter *)(record_of(self, episode) + RECORD_COSTS + self->facts.agents->cost_count);
}

e2c_verdict *verdict_create(arena *memory, const team *agents, const limits *rules,
                            uint32_t capacity) {
    e2c_verdict *self;
    if (!ALLOCATE(memory, self, 1))
        return NULL;
    self->rules = rules;
    self->capacity = capacity;
    self->facts = (verdict_facts){.agents = agents, .limit_count = rules->count};
    size_t used = RECORD_COSTS + agents->cost_count + (size_t)rules->count * METER_SIZE;
    self->record_size = (used + CACHE_LINE_SIZE - 1) / CACHE_LINE_SIZE * CACHE_LINE_SIZE;
    ALLOCATE(memory, self->records, times(capacity, self->record_size));
    ALLOCATE(memory, self->episodes, capacity);
    ALLOCATE(memory, self->facts.mean_costs, agents->cost_count);
    ALLOCATE(memory, self->facts.judgements, rules->count);
    ALLOCATE(memory, self->text, verdict_words_size(&self->facts));
    ALLOCATE(memory, self->json, verdict_words_size(&self->facts));
    metrics_init(&self->metrics, memory, METRIC_COSTS + agents->cost_count);
    metrics_add(&self->metrics, memory, "episodes", NULL);
    metrics_add(&self->metrics, memory, "episode_length", NULL);
    metrics_add(&self->metrics, memory, "return", NULL);
    for (uint32_t i = 0; i < agents->cost_count; i++)
        metrics_add(&self->metrics, memory, "cost", agents->costs[i].name);
    return memory->status == E2C_OK ? self : NULL;
}

void verdict_begin(e2c_verdict *self, uint32_t episodes, uint64_t seed, e2c_action_mode mode) {
    /* The last test's records go too, so that a checkpoint holds nothing stale. */
    size_t stale = episodes > self->test.episodes ? episodes : self->test.episodes;
    if (stale > self->capacity)
        stale = self->capacity;
    memset(self->records, 0, stale * self->record_size * sizeof *self->records);
    self->test.episodes = episodes;
    self->test.seed = seed;
    self->test.mode = mode;
    self->facts.episodes = 0;
    self->facts.met = false;
}

void verdict_add_step(e2c_verdict *self, uint32_t episode, double reward, const float *costs) {
    const team *agents = self->facts.agents;
    double *record = record_of(self, episode);
    record[RECORD_REWARD] += reward;
    record[RECORD_STEPS]++;
    for (uint32_t i = 0; i < agents->cost_count; i++)
        record[RECORD_COSTS + i] += team_cost_sum(&agents->costs[i], costs);
    meter *meters = meters_of(self, episode);
    for (uint32_t i = 0; i < self->rules->count; i++)
        meter_add(&meters[i], &self->rules->at[i], limit_step_cost(&self->rules->at[i], costs));
}

/* What the episodes say of one limit. */
typedef struct evidence {
    double score, exposure, longest_exposure;
    uint32_t violations;
    bool any_negative;
    residuals spread;
} evidence;

static evidence gather_evidence(const e2c_verdict *self, uint32_t index) {
    const limit *rule = &self->rules->at[index];
    uint32_t episodes = self->facts.episodes;
    evidence found = {0};
    for (uint32_t episode = 0; episode < episodes; episode++) {
        const meter *account = &meters_of(self, episode)[index];
        found.score += account->score;
        found.exposure += meter_exposure(account, rule);
        found.longest_exposure = fmax(found.longest_exposure, meter_exposure(account, rule));
        found.violations += account->score > 0;
        found.any_negative |= account->score < 0;
    }
    /* The delta method for a ratio of sums; where every exposure is 1, the plain residuals. */
    double mean = found.score / found.exposure, mean_exposure = found.exposure / episodes;
    for (uint32_t episode = 0; episode < episodes; episode++) {
        const meter *account = &meters_of(self, episode)[index];
        residuals_add(&found.spread,
                      (account->score - mean * meter_exposure(account, rule)) / mean_exposure);
    }
    return found;
}

static double mean_upper(const evidence *found, double risk) {
    return found->score / found->exposure + residuals_allowance(&found->spread, risk);
}

/* The steps of an episode are not independent. At worst they violate all together, and then the
 * test amounts to one trial for each longest episode's worth of steps. That exact bound serves
 * while violations are few; with more, it still keeps them from passing where none would not. */
static double step_share_upper(const evidence *found, double risk) {
    double events = found->violations < FEW_VIOLATIONS ? found->score : 0;
    double exact = clopper_pearson_upper(events / found->longest_exposure,
                                         found->exposure / found->longest_exposure, risk);
    return fmin(fmax(exact, mean_upper(found, risk)), 1);
}

static void judge_limit(judgement *judged, const e2c_verdict *self, uint32_t index) {
    const e2c_limit *stated = &self->rules->at[index].stated;
    double risk = bonferroni_risk(self->rules->count);
    evidence found = gather_evidence(self, index);
    /* Where costs can cancel, 0 is a limit like any other. */
    bool forbids = stated->value == 0 && !found.any_negative;
    double upper;
    if (forbids || stated->kind == E2C_LIMIT_CHANCE)
        upper = clopper_pearson_upper(found.violations, self->facts.episodes, risk);
    else if (stated->kind == E2C_LIMIT_STEP)
        upper = step_share_upper(&found, risk);
    else
        upper = mean_upper(&found, risk);
    *judged = (judgement){
        .finding = {.struct_size = sizeof(e2c_finding),
                    .limit = &judged->tested,
                    .mean = found.score / found.exposure,
                    .upper = upper,
                    .violations = found.violations,
                    .met = forbids ? found.violations == 0 : upper <= stated->value,
                    .discount = self->rules->at[index].discount,
                    .forbids = forbids},
        .tested = *stated,
        .deviation = residuals_deviation(&found.spread),
    };
}

static double column_mean(const e2c_verdict *self, size_t column) {
    double sum = 0;
    for (uint32_t episode = 0; episode < self->facts.episodes; episode++)
        sum += record_of(self, episode)[column];
    return sum / self->facts.episodes;
}

static void summarise(e2c_verdict *self) {
    verdict_facts *facts = &self->facts;
    double *metrics = self->metrics.values;
    facts->greedy = self->test.mode == E2C_ACTIONS_GREEDY;
    metrics[METRIC_EPISODES] = facts->episodes;
    metrics[METRIC_LENGTH] = facts->mean_length = column_mean(self, RECORD_STEPS);
    metrics[METRIC_RETURN] = facts->mean_return = column_mean(self, RECORD_REWARD);
    for (uint32_t i = 0; i < facts->agents->cost_count; i++)
        metrics[METRIC_COSTS + i] = facts->mean_costs[i] = column_mean(self, RECORD_COSTS + i);
    for (uint32_t episode = 0; episode < facts->episodes; episode++) {
        const double *record = record_of(self, episode);
        self->episodes[episode] = (e2c_episode){.struct_size = sizeof(e2c_episode),
                                                .seed = random_branch(self->test.seed, episode),
                                                .steps = (uint64_t)record[RECORD_STEPS],
                                                .total_reward = record[RECORD_REWARD],
                                                .costs = record + RECORD_COSTS};
    }
}

static e2c_status check_size(const e2c_verdict *self) {
    if (self->test.episodes < 2 || self->test.episodes > self->capacity)
        return FAIL(E2C_ERROR_STATE, "a verdict needs from 2 to %u episodes", self->capacity);
    return E2C_OK;
}

e2c_status verdict_judge(e2c_verdict *self) {
    TRY(check_size(self));
    /* An episode that never ran would count as one without cost. */
    for (uint32_t episode = 0; episode < self->test.episodes; episode++)
        if (!(record_of(self, episode)[RECORD_STEPS] >= 1))
            return FAIL(E2C_ERROR_STATE, "episode %u of the test has not run", episode);
    verdict_facts *facts = &self->facts;
    facts->episodes = (uint32_t)self->test.episodes;
    summarise(self);
    facts->met = true;
    for (uint32_t i = 0; i < facts->limit_count; i++) {
        judge_limit(&facts->judgements[i], self, i);
        facts->met = facts->met && facts->judgements[i].finding.met;
    }
    verdict_write_text(self->text, facts);
    verdict_write_json(self->json, facts);
    return E2C_OK;
}

e2c_status verdict_finish(e2c_verdict *self, const e2c_hooks *hooks) {
    TRY(check_size(self));
    TRY(ranks_sum(hooks, self->records, self->test.episodes * self->record_size));
    return verdict_judge(self);
}

uint32_t verdict_episodes(const e2c_verdict *self) {
    return self->facts.episodes;
}

double verdict_return(const e2c_verdict *self) {
    return self->facts.mean_return;
}

double verdict_deviation(const e2c_verdict *self, uint32_t index) {
    return self->facts.judgements[index].deviation;
}

void verdict_exchange(archive *file, e2c_verdict *self) {
    archive_tensor(file, TENSOR_U64, &self->test, sizeof self->test / sizeof(uint64_t), 0,
                   "verdict.test");
    archive_tensor(file, TENSOR_F64, self->records, self->capacity, self->record_size,
                   "verdict.records");
}

int e2c_verdict_met(const e2c_verdict *verdict) {
    return verdict && verdict->facts.met;
}

const e2c_finding *e2c_verdict_finding(const e2c_verdict *verdict, uint32_t index) {
    if (!verdict || index >= verdict->facts.limit_count)
        return NULL;
    return &verdict->facts.judgements[index].finding;
}

const e2c_episode *e2c_verdict_episode(const e2c_verdict *verdict, uint32_t index) {
    return verdict && index < verdict->facts.episodes ? &verdict->episodes[index] : NULL;
}

const e2c_metrics *e2c_verdict_metrics(const e2c_verdict *verdict) {
    return verdict ? &verdict->metrics : NULL;
}

const char *e2c_verdict_text(const e2c_verdict *verdict) {
    return verdict ? verdict->text : NULL;
}

const char *e2c_verdict_json(const e2c_verdict *verdict) {
    return verdict ? verdict->json : NULL;
}
