#include "train/selection.h"

#include "base/error.h"
#include "base/tuning.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MODES = 2, FEWEST_EPISODES = 8, SMALL_RACE = 100000 };

/* An even one samples, and the next is the same snapshot acting greedily. */
struct entrant {
    uint8_t racing;
    double episodes, returns, squared_deviations;
    double promise; /* Within a round: the most that it may plausibly be worth. */
};

/* Of one entrant under one limit, summed over its episodes. */
struct clearance {
    double room; /* How far within the limit the test's bound would lie. */
    double variance;
};

static size_t entrant_count(const selection_state *self) {
    return (size_t)self->snapshot_count * MODES;
}

static size_t clearance_count(const selection_state *self) {
    return entrant_count(self) * self->plan->rules->count;
}

static struct clearance *clearance_of(const selection_state *self, size_t entrant, uint32_t index) {
    return self->clearances + entrant * self->plan->rules->count + index;
}

static sightings *sightings_of(const selection_state *self, size_t entrant) {
    return self->seen + entrant * self->plan->seen->row_count;
}

static size_t sightings_count(const selection_state *self) {
    return entrant_count(self) * self->plan->seen->row_count;
}

e2c_status selection_init(selection_state *self, arena *memory, const plan *run,
                          const e2c_team *agents, const e2c_config *config) {
    self->plan = run;
    self->peak_return = self->latest_return = NAN;
    uint32_t count = run->keys.validations ? (uint32_t)run->keys.validations + 1 : 0;
    ALLOCATE(memory, self->taken, count);
    ALLOCATE(memory, self->entrants, (size_t)count * MODES);
    ALLOCATE(memory, self->clearances, times((size_t)count * MODES, run->rules->count));
    ALLOCATE(memory, self->seen, times((size_t)count * MODES, run->seen->row_count));
    if (!ALLOCATE(memory, self->snapshots, count))
        return memory->status;
    while (self->snapshot_count < count) {
        TRY(policy_create_blank(&self->snapshots[self->snapshot_count++], agents, config));
        if (times(self->snapshots[0]->memory.used, count) > memory->limit)
            return FAIL(E2C_ERROR_ARGUMENT,
                        "%u snapshots of the policy need more than the key `memory` "
                        "allows: lower `validations`",
                        count);
    }
    return E2C_OK;
}

void selection_destroy(selection_state *self) {
    for (uint32_t i = 0; i < self->snapshot_count; i++)
        e2c_policy_destroy(self->snapshots[i]);
}

static void take(selection_state *self, uint32_t index, const e2c_policy *policy) {
    policy_copy(self->snapshots[index], policy);
    self->taken[index] = true;
}

/* They are denser toward the end, where the best usually is. */
void selection_offer(selection_state *self, const e2c_policy *policy, double from, double to) {
    for (uint32_t i = 1; i + 1 < self->snapshot_count && to < 1; i++) {
        double due = 1 - pow(1 - i / (self->snapshot_count - 1.0), 2);
        if (from < due && due <= to) {
            take(self, i, policy);
            return;
        }
    }
}

void selection_note_return(selection_state *self, const e2c_policy *policy, double earned,
                           double least) {
    if (self->snapshot_count == 0 || (self->taken[0] && isnan(self->peak_return)))
        return;
    self->latest_return = earned;
    if (self->taken[0] && earned <= self->peak_return + PEAK_RISE * (self->peak_return - least))
        return;
    take(self, 0, policy);
    self->peak_return = earned;
}

void selection_judge_peak(selection_state *self, double least, bool held_back) {
    bool kept_up =
        self->latest_return >= self->peak_return - PEAK_FALL * (self->peak_return - least);
    if (!isnan(self->peak_return) && (held_back || kept_up))
        self->taken[0] = false;
}

static uint32_t count_racing(const selection_state *self) {
    uint32_t count = 0;
    for (size_t i = 0; i < entrant_count(self); i++)
        count += self->entrants[i].racing != 0;
    return count;
}

static size_t next_racing(const selection_state *self, size_t from) {
    while (from < entrant_count(self) && !self->entrants[from].racing)
        from++;
    return from;
}

static e2c_action_mode mode_of(size_t entrant) {
    return entrant % MODES ? E2C_ACTIONS_GREEDY : E2C_ACTIONS_SAMPLED;
}

/* A race plays about twice its first round. Where even the shortest turns would cost more than the
 * run did, and that is much, the earliest snapshots stay out. */
static void drop_unaffordable(selection_state *self, double episode_length) {
    double steps = fmax((double)self->plan->keys.steps, SMALL_RACE);
    double affordable = steps / (2.0 * MODES * FEWEST_EPISODES * episode_length);
    uint32_t kept = 1;
    for (uint32_t i = self->snapshot_count - 1; i-- > 1;) {
        self->taken[i] = self->taken[i] && !(kept + 1 > affordable);
        kept += self->taken[i];
    }
}

bool selection_start(selection_state *self, const e2c_policy *latest, bool forbidden,
                     double untrained_return, double episode_length) {
    if (self->snapshot_count == 0)
        return false;
    if (self->rounds == 0 || !self->taken[self->snapshot_count - 1])
        take(self, self->snapshot_count - 1, latest);
    drop_unaffordable(self, episode_length);
    e2c_action_mode asked = (e2c_action_mode)self->plan->keys.actions;
    for (size_t i = 0; i < entrant_count(self); i++)
        self->entrants[i] =
            (struct entrant){.racing = self->taken[i / MODES] &&
                                       (asked == E2C_ACTIONS_TESTED || asked == mode_of(i))};
    memset(self->clearances, 0, clearance_count(self) * sizeof *self->clearances);
    memset(self->seen, 0, sightings_count(self) * sizeof *self->seen);
    self->round = 0;
    self->rounds = (uint64_t)ceil(log2(count_racing(self)));
    self->playing = next_racing(self, 0);
    self->cutoff = forbidden ? FORBIDDEN_CUTOFF : 0;
    self->untrained_return = untrained_return;
    return self->rounds > 0;
}

static void become(e2c_policy *policy, const selection_state *self, size_t entrant) {
    policy_copy(policy, self->snapshots[entrant / MODES]);
    policy->mode = mode_of(entrant);
    policy->cutoff = fmaxf(policy->cutoff, (float)self->cutoff);
}

void selection_field(selection_state *self, e2c_policy *policy) {
    if (!self->fielded)
        become(policy, self, self->playing);
    self->fielded = true;
}

void selection_withdraw(selection_state *self, e2c_policy *policy) {
    if (self->fielded)
        policy_copy(policy, self->snapshots[self->snapshot_count - 1]);
    self->fielded = false;
}

e2c_action_mode selection_mode(const selection_state *self) {
    return mode_of(self->playing);
}

static bool in_play_off(const selection_state *self) {
    return self->round >= self->rounds;
}

uint32_t selection_episodes(const selection_state *self, double episode_length) {
    uint32_t test_episodes = plan_test_episodes(self->plan, episode_length);
    double share = VALIDATION_SHARE / (double)self->rounds / count_racing(self);
    double turn = in_play_off(self) ? ceil((double)test_episodes / PLAY_OFF_TURNS)
                                    : plan_affordable(self->plan, share, episode_length);
    return (uint32_t)fmin(fmax(turn, FEWEST_EPISODES), test_episodes);
}

static void add_evidence(selection_state *self, const e2c_verdict *validation,
                         uint32_t test_episodes) {
    struct entrant *own = &self->entrants[self->playing];
    uint32_t episodes = verdict_episodes(validation);
    double mean = verdict_return(validation);
    own->episodes += episodes;
    own->returns += episodes * mean;
    for (uint32_t i = 0; i < episodes; i++) {
        const e2c_episode *episode = e2c_verdict_episode(validation, i);
        own->squared_deviations += episode->failed ? 0 : pow(episode->total_reward - mean, 2);
    }
    for (uint32_t k = 0; k < self->plan->rules->count; k++) {
        const e2c_finding *found = e2c_verdict_finding(validation, k);
        double allowed = limit_at_most(&self->plan->rules->at[k]).value;
        double variance = pow(verdict_deviation(validation, k), 2);
        double room = verdict_room(validation, k, test_episodes);
        if (found->forbids) {
            variance = 0;
            room = -(double)found->violations / episodes;
        } else if (found->limit->kind == E2C_LIMIT_CHANCE &&
                   found->limit->combine != E2C_COMBINE_MEAN) {
            variance = allowed * (1 - allowed); /* A few clean episodes show no spread at all. */
        } else if (found->limit->kind == E2C_LIMIT_EXPECTED) {
            variance += fmax(room, 0) * accident_size(self->plan->seen, k); /* Likewise. */
        }
        struct clearance *sums = clearance_of(self, self->playing, k);
        sums->room += episodes * room;
        sums->variance += episodes * variance;
    }
}

/* The chance that an entrant passes the test, and how far it is over a limit, as a share of it. */
typedef struct prospect {
    double passing, excess;
} prospect;

/* `hope` lowers each measured figure by so many standard errors. */
static prospect foresee(const selection_state *self, size_t entrant, double test_episodes,
                        double hope) {
    const limits *rules = self->plan->rules;
    double episodes = self->entrants[entrant].episodes, passing = 1, excess = 0;
    for (uint32_t k = 0; self->plan->constrained && k < rules->count; k++) {
        const struct clearance *sums = clearance_of(self, entrant, k);
        double deviation = sqrt(sums->variance / episodes);
        double room = sums->room / episodes + hope * deviation / sqrt(episodes);
        double error = deviation * sqrt(1 / episodes + 1 / test_episodes);
        double allowed = limit_at_most(&rules->at[k]).value;
        passing *= error > 0 ? erfc(-room / error / M_SQRT2) / 2 : room >= 0;
        excess = fmax(excess, -room / (allowed != 0 ? fabs(allowed) : 1));
    }
    return (prospect){passing, excess};
}

static double mean_return(const struct entrant *one) {
    return one->returns / one->episodes;
}

/* From the run's worst policy to its best. */
typedef struct return_range {
    double worst, width;
} return_range;

static return_range find_range(const selection_state *self) {
    double worst = self->untrained_return, best = -INFINITY;
    for (size_t i = 0; i < entrant_count(self); i++) {
        if (self->entrants[i].episodes > 0) {
            worst = fmin(worst, mean_return(&self->entrants[i]));
            best = fmax(best, mean_return(&self->entrants[i]));
        }
    }
    return (return_range){worst, best > worst ? best - worst : 1};
}

/* Its gain, discounted for the risk of failing, so that doing nothing beats only a likely failure.
 * Of those, the nearest to the limits is best. Greedy acting and the first policy each get the
 * benefit of one standard error. */
static double worth(const selection_state *self, size_t entrant, return_range range,
                    double test_episodes, double hope) {
    const struct entrant *own = &self->entrants[entrant];
    double error = sqrt(own->squared_deviations) / own->episodes;
    double favour = (mode_of(entrant) == E2C_ACTIONS_GREEDY) + (entrant < MODES);
    double gain = (mean_return(own) + favour * error - range.worst) / range.width;
    prospect test = foresee(self, entrant, test_episodes, hope);
    return gain * pow(test.passing, RISK_AVERSION) -
           FAILURE_PRICE * (1 - test.passing) * (1 + test.excess);
}

/* The best of the entrants before `end`; of equals, the greedy one and then the latest. */
static size_t leader(const selection_state *self, size_t end, return_range range,
                     double test_episodes) {
    size_t best = end;
    double most = -INFINITY;
    for (size_t i = next_racing(self, 0); i < end; i = next_racing(self, i + 1)) {
        double own = worth(self, i, range, test_episodes, 0);
        if (best == end || own > most || (own == most && i % MODES >= best % MODES)) {
            best = i;
            most = own;
        }
    }
    return best;
}

/* Keeps the more promising half, and with it the leader and the first policy. On few episodes,
 * policies a little over a limit look the most promising, so the one that training steered to its
 * aim stays too. */
static void halve(selection_state *self, return_range range, double test_episodes) {
    size_t count = entrant_count(self), kept = (count_racing(self) + 1) / 2;
    size_t best = leader(self, count, range, test_episodes);
    size_t defender = leader(self, MODES, range, test_episodes);
    struct entrant *all = self->entrants;
    for (size_t i = 0; i < count; i++)
        all[i].promise = all[i].racing ? worth(self, i, range, test_episodes, HOPE_ERRORS) : NAN;
    for (size_t i = next_racing(self, 0); i < count; i = next_racing(self, i + 1)) {
        size_t ahead = 0;
        for (size_t j = 0; j < count; j++)
            ahead += all[j].promise > all[i].promise || (all[j].promise == all[i].promise && j > i);
        bool steered = self->plan->constrained && i / MODES == self->snapshot_count - 1 &&
                       mode_of(i) == E2C_ACTIONS_SAMPLED;
        all[i].racing = ahead < kept || i == best || steered || (i == defender && i < MODES);
    }
}

/* A race may be far too short to see a rare failure. So while its leader may well fail the test,
 * whichever entrant is the most promising comes back for another turn. False if none does. */
static bool play_off(selection_state *self, size_t best, return_range range, double test_episodes) {
    if (self->round >= self->rounds + PLAY_OFF_TURNS ||
        foresee(self, best, test_episodes, 0).passing > SURE_PASSING)
        return false;
    self->playing = best;
    for (size_t i = 0; i < entrant_count(self); i++)
        if (self->entrants[i].episodes > 0 &&
            worth(self, i, range, test_episodes, HOPE_ERRORS) >
                worth(self, self->playing, range, test_episodes, HOPE_ERRORS))
            self->playing = i;
    if (foresee(self, self->playing, test_episodes, HOPE_ERRORS).passing < 0.5)
        return false;
    self->entrants[self->playing].racing = true;
    return true;
}

bool selection_record(selection_state *self, e2c_policy *policy, const e2c_verdict *validation,
                      uint32_t test_episodes) {
    add_evidence(self, validation, test_episodes);
    verdict_testify(sightings_of(self, self->playing), validation);
    self->playing = next_racing(self, self->playing + 1);
    if (self->playing < entrant_count(self) && !in_play_off(self))
        return false;
    return_range range = find_range(self);
    if (++self->round < self->rounds) {
        halve(self, range, test_episodes);
        self->playing = next_racing(self, 0);
        return false;
    }
    size_t best = leader(self, entrant_count(self), range, test_episodes);
    if (play_off(self, best, range, test_episodes))
        return false;
    self->playing = best;
    become(policy, self, best);
    return true;
}

const sightings *selection_sightings(const selection_state *self) {
    return sightings_of(self, self->playing);
}

double selection_return(const selection_state *self) {
    return mean_return(&self->entrants[self->playing]);
}

void selection_reopen(selection_state *self, const e2c_policy *first) {
    if (first)
        self->peak_return = self->latest_return = NAN;
    if (first && self->snapshot_count > 0) {
        memset(self->taken, 0, self->snapshot_count);
        take(self, 0, first);
    }
    self->rounds = 0;
}

static void serialise_snapshot(archive *file, selection_state *self, uint32_t index) {
    char prefix[32];
    snprintf(prefix, sizeof prefix, "snapshots.%u.", index);
    e2c_policy *snapshot = self->snapshots[index];
    archive_mode mode = archive_get_mode(file);
    bool taken = mode == ARCHIVE_WRITE ? self->taken[index]
                                       : archive_has(file, "%sactors.0.layers.%u.bias", prefix,
                                                     snapshot->layers.count);
    if (taken)
        policy_serialise(file, snapshot, prefix);
    if (mode == ARCHIVE_READ)
        self->taken[index] = taken;
}

void selection_serialise_snapshots(archive *file, selection_state *self) {
    for (uint32_t i = 0; i < self->snapshot_count; i++)
        serialise_snapshot(file, self, i);
}

void selection_serialise(archive *file, selection_state *self) {
    size_t count = entrant_count(self);
    ARCHIVE_FIELD(file, self, 1, round, "selection");
    ARCHIVE_FIELD(file, self, 1, rounds, "selection");
    ARCHIVE_FIELD(file, self, 1, playing, "selection");
    ARCHIVE_FIELD(file, self, 1, cutoff, "selection");
    ARCHIVE_FIELD(file, self, 1, untrained_return, "selection");
    ARCHIVE_FIELD(file, self, 1, peak_return, "selection");
    ARCHIVE_FIELD(file, self, 1, latest_return, "selection");
    if (count == 0)
        return;
    ARCHIVE_FIELD(file, self->entrants, count, racing, "selection");
    ARCHIVE_FIELD(file, self->entrants, count, episodes, "selection");
    ARCHIVE_FIELD(file, self->entrants, count, returns, "selection");
    ARCHIVE_FIELD(file, self->entrants, count, squared_deviations, "selection");
    ARCHIVE_FIELD(file, self->clearances, clearance_count(self), room, "selection");
    ARCHIVE_FIELD(file, self->clearances, clearance_count(self), variance, "selection");
    sightings_serialise(file, self->seen, sightings_count(self), sizeof *self->seen,
                        "selection.seen");
}

bool selection_under_way(const selection_state *self) {
    return self->rounds > 0 && self->round < self->rounds + PLAY_OFF_TURNS &&
           self->playing < entrant_count(self) && self->entrants[self->playing].racing;
}
