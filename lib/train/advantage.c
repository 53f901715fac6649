#include "train/advantage.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/tuning.h"
#include "system/ranks.h"
#include "train/equations.h"

#include <float.h>
#include <string.h>

/* A lane's sums: these for each head, then each agent's active steps. Advantages count where the
 * agent was active. Targets count everywhere, because a team's outcome goes on without it. */
enum {
    SUM_SIGNAL,
    SUM_SIGNAL_SIZE,
    SUM_SHAPED,
    SUM_SHAPED_SQUARE,
    SUM_POTENTIAL,
    SUM_VALUE,
    SUM_ADVANTAGE,
    SUM_ADVANTAGE_SIZE,
    SUM_ERROR,
    SUM_ERROR_SQUARE,
    SUM_TARGET,
    SUM_TARGET_SIZE,
    SUM_TARGET_SQUARE,
    SUM_LARGEST,
    SUM_KINDS
};

static size_t sums_size(const advantage_buffer *self) {
    return (size_t)self->plan->head_count * SUM_KINDS + self->plan->agent_count;
}

e2c_status advantages_init(advantage_buffer *self, arena *memory, rollout_buffer *rollout) {
    const episode_driver *driver = rollout->driver;
    size_t agents = driver->env->team.agent_count, heads = rollout->plan->head_count;
    size_t rows = (size_t)driver->env->instance_count * rollout->plan->rollout * agents;
    self->rollout = rollout;
    self->plan = rollout->plan;
    self->driver = driver;
    self->critics = rollout->critics;
    ALLOCATE(memory, self->raw, times(rows, heads));
    ALLOCATE(memory, self->targets, times(rows, heads));
    ALLOCATE(memory, self->actor_targets, rows);
    ALLOCATE(memory, self->scales, heads);
    ALLOCATE(memory, self->summaries, heads);
    ALLOCATE(memory, self->weights, agents * heads);
    self->shared = shared_heads_create(memory, self->plan->rules, self->plan->agent_count);
    if (!ALLOCATE(memory, self->sums, driver->lane_count + 1))
        return memory->status;
    for (uint32_t i = 0; i <= driver->lane_count; i++)
        ALLOCATE(memory, self->sums[i], sums_size(self));
    TRY(memory->status);
    self->active_steps = self->sums[driver->lane_count] + heads * SUM_KINDS;
    return E2C_OK;
}

static bool rests(const advantage_buffer *self, uint32_t head) {
    return !self->first && head_importance(self->rollout, head) == 0;
}

/* The offset's worth over the rest of an episode, from `time` on. Critics learn the value less this
 * potential, which changes no policy's standing (Ng, Harada and Russell, 1999). */
static double potential(const rollout_buffer *rollout, discount sum, double offset, double time) {
    double steps = sum.endless ? INFINITY : rollout->now->horizon - time;
    return offset == 0 ? 0 : offset * discounted_steps(sum.gamma, steps);
}

/* The potential's fall over a step, without the rounding of a difference. */
static double potential_spent(const rollout_buffer *rollout, discount sum, double offset,
                              size_t slot) {
    double time = rollout->outcomes.times[slot];
    if (rollout->outcomes.endings[slot] &&
        !bootstraps(sum.endless, rollout->outcomes.endings[slot]))
        return potential(rollout, sum, offset, time);
    return sum.endless || time < rollout->now->horizon ? offset : 0;
}

/* How much of its teammates' advantages an agent answers for. Each agent's critic values its own
 * part of a signal, which is the part that it can see. */
static double teammates_of(const rollout_buffer *rollout, uint32_t head) {
    const plan *run = rollout->plan;
    if (head >= run->first_limit_head) {
        uint32_t index = limits_first_in_head(run->rules, head - run->first_limit_head);
        const limit *rule = &run->rules->at[index];
        bool parted = !rule->cost->per_team && rule->sharers == 1;
        return parted ? constraints_blame(rollout->outcomes.constraints, index) : 0;
    }
    if (plan_is_entropy_head(run, head) || rollout->driver->env->reward_count == 1 ||
        run->keys.entropy_mix == MIX_REWARD)
        return 0;
    return rollout->now->reward_teammates;
}

/* One head's estimation of a lane, which goes from the last step back. */
typedef struct estimation {
    uint32_t head;
    discount sum;
    double offset, centre;
    double time, potential; /* Of the last step seen, which the next instance's often shares. */
    float own_share;
    const float *next_values,
        *next_advantages; /* Of the instance at hand, in the following step. */
    double total[SUM_KINDS];
} estimation;

/* Each agent's own advantage goes to `targets`. Returns their mean. */
static float estimate_own(advantage_buffer *self, estimation *work, size_t slot) {
    const rollout_buffer *rollout = self->rollout;
    const outcome_record *outcomes = &rollout->outcomes;
    size_t agents = self->plan->agent_count, heads = self->plan->head_count;
    size_t first = slot * agents * heads + work->head;
    float onward = outcomes->endings[slot] ? 0 : work->sum.gamma, sum = 0;
    bool goes_on = bootstraps(work->sum.endless, outcomes->endings[slot]);
    /* An ending that pays forfeits no entropy reward, or an agent would put it off. */
    double spent = plan_is_entropy_head(self->plan, work->head) && outcomes->rewards[slot] > 0
                       ? work->offset
                       : potential_spent(rollout, work->sum, work->offset, slot);
    double *total = work->total;
    if (work->time != outcomes->times[slot]) {
        work->time = outcomes->times[slot];
        work->potential = potential(rollout, work->sum, work->offset, work->time);
    }
    total[SUM_POTENTIAL] += work->potential;
    for (size_t at = 0; at < agents * heads; at += heads) {
        float signal = outcomes->signals[first + at], value = rollout->valuation.values[first + at];
        double shaped = signal - spent;
        double paid = shaped + (goes_on ? rollout->final_values[first + at] : 0);
        float own = generalised_advantage((float)paid, value, work->next_values[at],
                                          work->next_advantages ? work->next_advantages[at] : 0,
                                          onward, work->sum.lambda);
        double target = own + value - work->centre;
        self->targets[first + at] = own;
        sum += own;
        total[SUM_SIGNAL] += signal;
        total[SUM_SIGNAL_SIZE] += fabsf(signal);
        total[SUM_VALUE] += value;
        total[SUM_SHAPED] += shaped;
        total[SUM_SHAPED_SQUARE] += shaped * shaped;
        total[SUM_ERROR] += own;
        total[SUM_ERROR_SQUARE] += (double)own * own;
        total[SUM_TARGET] += target;
        total[SUM_TARGET_SIZE] += fabs(target);
        total[SUM_TARGET_SQUARE] += target * target;
    }
    return sum / (float)agents;
}

static void share_among_agents(advantage_buffer *self, estimation *work, size_t slot, float mean) {
    size_t agents = self->plan->agent_count, heads = self->plan->head_count;
    const uint8_t *active = self->rollout->active + slot * agents;
    for (size_t a = 0, at = slot * agents * heads + work->head; a < agents; a++, at += heads) {
        self->raw[at] = with_teammates(self->targets[at], mean, work->own_share);
        double counted = active[a] ? self->raw[at] : 0;
        work->total[SUM_ADVANTAGE] += counted;
        work->total[SUM_ADVANTAGE_SIZE] += fabs(counted);
        work->total[SUM_LARGEST] = MAX(work->total[SUM_LARGEST], fabs(counted));
    }
}

static void estimate_head(advantage_buffer *self, const lane *part, uint32_t head, double *sums) {
    const rollout_buffer *rollout = self->rollout;
    size_t size = (size_t)self->plan->agent_count * self->plan->head_count;
    estimation work = {.head = head,
                       .time = -1,
                       .sum = head_discount(rollout, head),
                       .offset = CENTRING * self->scales[head].offset,
                       .centre = self->critics->scales[head].mean,
                       .own_share =
                           (float)own_share(self->plan->agent_count, teammates_of(rollout, head))};
    for (uint32_t step = self->plan->rollout; step-- > 0;) {
        bool last = step + 1 == self->plan->rollout;
        for (size_t i = 0; i < part->count; i++) {
            size_t slot = rollout_slot(rollout, part, step) + i;
            size_t next = (last ? part->first + i : slot + part->count) * size + head;
            work.next_values =
                (last ? rollout->valuation.last_values : rollout->valuation.values) + next;
            work.next_advantages = last ? NULL : self->targets + next;
            share_among_agents(self, &work, slot, estimate_own(self, &work, slot));
        }
    }
    memcpy(sums, work.total, sizeof work.total);
}

static e2c_status estimate_lane(void *context, uint32_t index, uint32_t worker) {
    (void)worker;
    advantage_buffer *self = context;
    const rollout_buffer *rollout = self->rollout;
    const lane *part = &self->driver->lanes[index];
    size_t agents = self->plan->agent_count, heads = rollout->plan->head_count;
    for (uint32_t head = 0; head < heads; head++)
        if (!rests(self, head))
            estimate_head(self, part, head, self->sums[index] + (size_t)head * SUM_KINDS);

    const uint8_t *active = rollout->active + rollout_slot(rollout, part, 0) * agents;
    for (size_t a = 0; a < agents; a++) {
        uint32_t steps = 0;
        for (size_t slot = 0; slot < (size_t)part->count * rollout->plan->rollout; slot++)
            steps += active[slot * agents + a];
        self->sums[index][heads * SUM_KINDS + a] = steps;
    }
    return E2C_OK;
}

/* Ranks can only sum, so each reports the largest advantage of its own. */
static e2c_status total_sums(advantage_buffer *self, const e2c_hooks *hooks) {
    uint32_t lanes = self->driver->lane_count;
    double *total = self->sums[lanes];
    size_t size = sums_size(self);
    memset(total, 0, size * sizeof *total);
    for (uint32_t i = 0; i < lanes; i++)
        for (size_t j = 0; j < size; j++)
            total[j] += self->sums[i][j];
    for (size_t head = 0; head < self->plan->head_count; head++) {
        double largest = 0;
        for (uint32_t i = 0; i < lanes; i++)
            largest = fmax(largest, self->sums[i][head * SUM_KINDS + SUM_LARGEST]);
        self->summaries[head].largest_advantage = largest;
    }
    return ranks_sum(hooks, total, size);
}

static e2c_status estimate(advantage_buffer *self, const e2c_hooks *hooks) {
    const episode_driver *driver = self->driver;
    TRY(pool_run(driver->pool, driver->lane_count, estimate_lane, self));
    return total_sums(self, hooks);
}

static const double *totals_of(const advantage_buffer *self, uint32_t head) {
    return self->sums[self->driver->lane_count] + (size_t)head * SUM_KINDS;
}

/* False for a constant, whatever the rounding of its sums. */
static bool signal_varies(const double *sums, double rows) {
    double mean = sums[SUM_SHAPED] / rows, variance = sums[SUM_SHAPED_SQUARE] / rows - mean * mean;
    return sums[SUM_SIGNAL_SIZE] > 0 && variance > rows * DBL_EPSILON * mean * mean;
}

/* A moving mean that no one value takes further than a few times `size`. */
static double follow(double average, double value, double rate, double size) {
    double most = rate == 1 ? INFINITY : OUTLIER_SIZES * size;
    return average + rate * fmin(fmax(value - average, -most), most);
}

/* Updates a head's scales, so that nothing after this depends on the user's units. A signal that
 * has died away leaves only the critic's noise, which must not be scaled back up. */
static e2c_status rescale_head(advantage_buffer *self, uint32_t head, double active, double rows) {
    const double *sums = totals_of(self, head);
    if (!isfinite(sums[SUM_TARGET_SQUARE]))
        return FAIL(E2C_ERROR_NUMERIC, "the sums of rewards or costs overflow: use smaller units");
    value_scale old = self->critics->scales[head];
    head_scale *scale = &self->scales[head];
    head_summary *summary = &self->summaries[head];
    double shift = sums[SUM_TARGET] / rows, square = sums[SUM_TARGET_SQUARE] / rows;
    double size = sums[SUM_ADVANTAGE_SIZE] / active;
    summary->advantage_mean = sums[SUM_ADVANTAGE] / active;
    double variance = sums[SUM_ERROR_SQUARE] / rows - pow(sums[SUM_ERROR] / rows, 2);
    summary->value_mean = sums[SUM_VALUE] / rows + sums[SUM_POTENTIAL] / (double)self->plan->batch;
    summary->explained_variance =
        square > shift * shift ? 1 - variance / (square - shift * shift) : NAN;
    summary->advantage_size = scale->size;
    if (size == 0 || (scale->size > 0 && !signal_varies(sums, rows)))
        return E2C_OK;

    double rate = fmax(1 / ++scale->updates, SCALE_RATE);
    summary->advantage_size += rate * (size - scale->size);
    scale->outliers = rate < 1 && size > OUTLIER_SIZES * scale->size ? scale->outliers + 1 : 0;
    if (scale->outliers > 0 && scale->outliers <= IGNORED_OUTLIERS)
        return E2C_OK;
    scale->size = follow(scale->size, size, rate, scale->size);
    scale->offset = (float)follow(scale->offset, sums[SUM_SIGNAL] / rows, SCALE_RATE, scale->size);
    double mean = follow(old.mean, old.mean + shift, rate, old.deviation);
    /* Float rounding is all the spread that equal targets have. */
    double deviation =
        fmax(follow(old.deviation, sqrt(square), rate, old.deviation), 1e-5 * fabs(mean));
    scale->distance = follow(scale->distance, sums[SUM_TARGET_SIZE] / rows, rate, old.deviation);
    bool cost = head >= self->plan->first_limit_head;
    double bend = cost ? value_bend(deviation, scale->distance) : 0;
    critics_pop_art(self->critics, head,
                    (value_scale){(float)mean, (float)fmax(deviation, FLT_MIN), (float)bend});
    return E2C_OK;
}

/* Null unless several limits share the head. */
static const shared_head *sharing_of(const advantage_buffer *self, size_t head) {
    size_t first = self->plan->first_limit_head;
    return head >= first && self->shared[head - first].own ? &self->shared[head - first] : NULL;
}

/* A shared head's weight leaves out the multipliers, which its cost term has. */
static void weigh_heads(advantage_buffer *self, uint32_t agent) {
    const rollout_buffer *rollout = self->rollout;
    const plan *run = rollout->plan;
    float *weights = self->weights + (size_t)agent * run->head_count;
    weights[HEAD_TASK] = 1;
    if (plan_has_entropy_head(run))
        weights[HEAD_ENTROPY] = self->rollout->now->entropy_weight;
    for (uint32_t head = run->first_limit_head, k = 0; head < run->head_count; head++) {
        const shared_head *shared = sharing_of(self, head);
        weights[head] =
            shared ? -shared_head_multiplier(shared, agent)
                   : -(float)e2c_constraints_multiplier(rollout->outcomes.constraints, k, agent);
        k += run->rules->at[k].sharers;
    }
    float unit = lagrangian_weights(weights, run->head_count);
    for (uint32_t head = 0; head < run->head_count; head++) {
        weights[head] = sharing_of(self, head) ? -unit : weights[head];
        double size = self->summaries[head].advantage_size;
        weights[head] = size > 0 ? (float)(ADVANTAGE_SIZE * weights[head] / size) : 0;
    }
}

static e2c_status set_targets(void *context, uint32_t index, uint32_t worker) {
    (void)worker;
    advantage_buffer *self = context;
    const rollout_buffer *rollout = self->rollout;
    const plan *run = rollout->plan;
    const lane *part = &self->driver->lanes[index];
    size_t agents = self->plan->agent_count, heads = run->head_count;
    size_t first = rollout_slot(rollout, part, 0) * agents;
    size_t end = rollout_slot(rollout, part, run->rollout) * agents;

    for (size_t row = first; row < end; row++)
        self->actor_targets[row] = (actor_target){.weight = rollout->active[row]};
    for (uint32_t head = 0; head < heads; head++) {
        if (rests(self, head))
            continue;
        value_scale scale = self->critics->scales[head];
        float mean = (float)self->summaries[head].advantage_mean, shrink = 1 / scale.deviation;
        bool clipped = head < run->first_limit_head || run->keys.cost_clipped;
        const shared_head *shared = sharing_of(self, head);
        for (size_t row = first; row < end;) {
            const float *step = self->raw + row * heads + head;
            float common = shared ? shared_head_common_term(shared, step, heads, agents, mean) : 0;
            for (size_t a = 0; a < agents; a++, row++) {
                size_t at = row * heads + head;
                actor_target *own = &self->actor_targets[row];
                float centred = self->raw[at] - mean;
                *(clipped ? &own->advantage : &own->unclipped) +=
                    own->weight * self->weights[a * heads + head] *
                    (shared ? shared->own[a] * centred + common : centred);
                self->targets[at] =
                    (self->targets[at] + rollout->valuation.values[at] - scale.mean) * shrink;
            }
        }
    }
    return E2C_OK;
}

static e2c_status find_offsets(advantage_buffer *self, double rows, const e2c_hooks *hooks) {
    for (uint32_t head = 0; head < self->plan->head_count; head++)
        self->scales[head].offset = 0;
    TRY(estimate(self, hooks));
    for (uint32_t head = 0; head < self->plan->head_count; head++)
        self->scales[head].offset = (float)(totals_of(self, head)[SUM_SIGNAL] / rows);
    return E2C_OK;
}

e2c_status advantages_compute(advantage_buffer *self, bool first, const e2c_hooks *hooks) {
    const episode_driver *driver = self->driver;
    const plan *run = self->plan;
    uint32_t agents = driver->env->team.agent_count;
    double rows = (double)run->batch * agents, active = 0;
    self->first = first;
    TRY(first ? find_offsets(self, rows, hooks) : E2C_OK);
    TRY(estimate(self, hooks));
    for (uint32_t a = 0; a < agents; a++)
        active += self->active_steps[a];
    self->rollout->data.all_active = active == rows;
    for (uint32_t head = 0; head < run->head_count; head++)
        if (!rests(self, head))
            TRY(rescale_head(self, head, fmax(active, 1), rows));
    const outcome_record *outcomes = &self->rollout->outcomes;
    bool teacher_left = run->keys.teacher && !self->rollout->now->asks_teacher;
    self->noise_bonus =
        (float)noise_bonus(constraints_steepest(outcomes->constraints), teacher_left);
    shared_heads_update(self->shared, outcomes->constraints);
    for (uint32_t a = 0; a < agents; a++)
        weigh_heads(self, a);
    return pool_run(driver->pool, driver->lane_count, set_targets, self);
}

void advantages_serialise(archive *file, advantage_buffer *self) {
    size_t heads = self->plan->head_count;
    ARCHIVE_FIELD(file, self->scales, heads, offset, "advantages");
    ARCHIVE_FIELD(file, self->scales, heads, size, "advantages");
    ARCHIVE_FIELD(file, self->scales, heads, distance, "advantages");
    ARCHIVE_FIELD(file, self->scales, heads, updates, "advantages");
    ARCHIVE_FIELD(file, self->scales, heads, outliers, "advantages");
}
