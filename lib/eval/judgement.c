/* No sample bounds a mean unless something bounds its largest value. So each bound counts one more
 * episode, as bad as the sample's tail, training or the kind of limit says that one can be.
 * Everything here is in scores, which are to be kept low, until `report` turns them back. */
#include "eval/judgement.h"

#include "math/statistics.h"

#include <float.h>
#include <math.h>

/* Until this many episodes have been watched, in training and the test, an early look allows for
 * an unseen one that is larger in proportion, up to MOST_CAUTION times. */
static const double WELL_WATCHED_EPISODES = 4000, MOST_CAUTION = 8;

/* A cost that was never seen is taken to be 1, or this many times the limit if that is more. The
 * test does not end early on it until so many steps have been watched. */
static const double UNSEEN_LIMITS = 10, WELL_WATCHED_STEPS = 10000;

/* A test that expects this many episodes of a kind is all but sure to have one. */
static const double SURELY_SHOWN = 10;

/* The standard errors that a look after the planned one takes, and one more for luck. */
static const double LATE_ERRORS = 4;

/* The most that the key `episodes` takes. */
static const double MOST_EPISODES = 1e7;

typedef struct summary {
    double allowed, mean, mean_exposure, deviation;
    sightings scores;
    bool forbids;
} summary;

static summary summarise(const hearing *facts) {
    summary found = {.allowed = limit_at_most(facts->rule).value};
    double exposure = 0, squares = 0;
    for (uint32_t i = 0; i < facts->count; i++) {
        sightings_add(&found.scores, facts->scores[i]);
        exposure += facts->exposures[i];
    }
    found.mean_exposure = exposure / facts->count;
    /* Equal scores have just that mean, which a long sum would round. */
    bool equal = found.scores.highest == found.scores.lowest;
    found.mean = equal ? found.scores.highest / found.mean_exposure : found.scores.total / exposure;
    /* The delta method for a ratio of sums; where every exposure is 1, the plain residuals. */
    for (uint32_t i = 0; i < facts->count; i++)
        squares += pow(facts->scores[i] - found.mean * facts->exposures[i], 2);
    found.deviation = sqrt(squares / fmax(facts->count - 1, 1)) / found.mean_exposure;
    found.forbids = !facts->reported && found.allowed == 0 && found.scores.lowest >= 0 &&
                    history_whole(&facts->trained_scores).lowest >= 0;
    return found;
}

/* How far from the mean an unseen value may lie, and what says so. */
typedef struct extreme {
    double distance, in_sample;
    e2c_doubt source;
} extreme;

static void extend(extreme *self, double distance, e2c_doubt source) {
    if (distance > self->distance) {
        self->distance = distance;
        self->source = source;
    }
}

/* Training's sums were not rounded to this test's limit. */
static double distance_of(const sightings *seen, double mean, double sign) {
    double distance = sign * ((sign > 0 ? seen->highest : seen->lowest) - mean);
    return seen->episodes > 0 && distance > FLT_EPSILON * fabs(mean) ? distance : 0;
}

/* A value that only early training had has been absent from the late episodes as well as from the
 * test's. It is rarer in proportion, which is how a policy shows that it has learned better. */
static extreme find_extreme(const hearing *facts, const double *values, const history *trained,
                            double mean, double sign) {
    tail_sample tail = {0};
    for (uint32_t i = 0; i < facts->count; i++)
        tail_add(&tail, sign * (values[i] - mean));
    extreme found = {tail_reach(&tail), tail.largest[0], E2C_DOUBT_TAIL};
    sightings recent = history_recent(trained);
    double share = facts->count / (facts->count + recent.episodes);
    extend(&found, distance_of(&recent, mean, sign), E2C_DOUBT_TRAINING);
    extend(&found, share * distance_of(&trained->early, mean, sign), E2C_DOUBT_TRAINING);
    return found;
}

static double caution_of(const hearing *facts) {
    double watched = facts->count + history_whole(&facts->trained_lengths).episodes;
    return facts->now.early ? fmin(fmax(WELL_WATCHED_EPISODES / watched, 1), MOST_CAUTION) : 1;
}

static bool never_varied(const hearing *facts, const summary *found) {
    sightings all = history_whole(&facts->trained_scores);
    sightings_merge(&all, &found->scores);
    return all.highest == all.lowest;
}

/* A steady cost may double, and a steady gain may be missed. The planned look takes a steady cost
 * as it is, since a simulator may well have one; so too a gain that is just what is asked. */
static double guess_distance(const hearing *facts, const summary *found) {
    if (found->mean == 0)
        return fmax(1, UNSEEN_LIMITS * fabs(found->allowed));
    bool gain = facts->rule->stated.at_least && found->mean != found->allowed;
    return facts->now.early || gain ? fabs(found->mean) : 0;
}

/* A policy may spend just its limit in every episode, where training's sampled actions scattered
 * around it. Those were not this policy's episodes if the test would have shown many such. A rare,
 * large cost among them makes them look few, and so is never dismissed. */
static bool outgrew_training(const hearing *facts, const summary *found) {
    const sightings *late = &facts->trained_scores.late;
    double steady = found->allowed;
    if (found->scores.lowest != steady || found->scores.highest != steady || late->episodes == 0)
        return false;
    double widest = fmax(late->highest - steady, steady - late->lowest);
    double scatter = (late->squares - 2 * steady * late->total) / late->episodes + steady * steady;
    return facts->count * scatter > SURELY_SHOWN * widest * widest;
}

/* The sample for one bound, with and without what lies beyond it. */
typedef struct side {
    ratio_sample sample, as_seen;
    e2c_doubt source;
} side;

static side take_side(const hearing *facts, const summary *found, double sign) {
    ratio_sample sample = {facts->scores, facts->exposures, facts->count, sign, sign > 0, 1};
    side taken = {sample, sample, E2C_DOUBT_CLOSE};
    uint32_t kind = facts->rule->stated.kind;
    if (kind == E2C_LIMIT_EXPECTED) {
        history trained = facts->trained_scores;
        if (!facts->now.early && outgrew_training(facts, found))
            trained = (history){.own = trained.own};
        extreme cost = find_extreme(facts, facts->scores, &trained, found->mean, sign);
        cost.distance *= caution_of(facts);
        if (sign > 0 && never_varied(facts, found))
            extend(&cost, guess_distance(facts, found), E2C_DOUBT_UNSEEN);
        /* A cost that has never been negative is not excused by one that might be. */
        if (sign < 0 && found->scores.lowest >= 0 &&
            history_whole(&facts->trained_scores).lowest >= 0)
            cost.distance = fmin(cost.distance, found->mean);
        taken.sample.unseen_score = sign * found->mean + cost.distance;
        taken.as_seen.unseen_score = sign * found->mean + cost.in_sample;
        taken.source = cost.source;
    } else if (kind == E2C_LIMIT_STEP) {
        /* Steps are not independent: at worst, the longest episode violates throughout. */
        double usual = found->mean_exposure;
        extreme length = find_extreme(facts, facts->exposures, &facts->trained_lengths, usual, 1);
        double longest = caution_of(facts) * (usual + length.distance);
        taken.sample.unseen_exposure = facts->max_steps ? fmin(longest, facts->max_steps) : longest;
        taken.as_seen.unseen_exposure = usual + length.in_sample;
        taken.sample.unseen_score *= taken.sample.unseen_exposure;
        taken.as_seen.unseen_score *= taken.as_seen.unseen_exposure;
        taken.source = length.source;
    }
    return taken;
}

/* Whether each episode is one trial, which violates or does not. */
static bool counts_episodes(const hearing *facts, const summary *found) {
    const e2c_limit *stated = &facts->rule->stated;
    return found->forbids ||
           (stated->kind == E2C_LIMIT_CHANCE && stated->combine != E2C_COMBINE_MEAN);
}

/* A failed episode counts against whatever the bound would show. */
static double counted_bound(const hearing *facts, const summary *found, double sign, double risk) {
    double trials = (double)facts->count + facts->failed, events = found->scores.positives;
    return sign > 0 ? clopper_pearson_upper(events + facts->failed, trials, risk)
                    : 1 - clopper_pearson_upper(trials - events, trials, risk);
}

/* Any limit that is called over decides the verdict, so they share that risk. */
static double risk_of(const hearing *facts, double sign) {
    return sign > 0 || facts->reported ? facts->now.risk : facts->now.risk / facts->limit_count;
}

static double find_bound(const hearing *facts, const summary *found, double sign) {
    if (counts_episodes(facts, found))
        return counted_bound(facts, found, sign, risk_of(facts, sign));
    side taken = take_side(facts, found, sign);
    return sign * ratio_upper(&taken.sample, sign * found->mean, risk_of(facts, sign));
}

/* Whether the bound on that side clears the limit, without the search for the bound itself. */
static bool is_shown(const hearing *facts, const summary *found, double sign) {
    if (sign > 0 ? found->mean > found->allowed : found->mean <= found->allowed)
        return false;
    if (counts_episodes(facts, found))
        return sign * (found->allowed - find_bound(facts, found, sign)) >= 0;
    side taken = take_side(facts, found, sign);
    return ratio_deviate(&taken.sample, sign * found->allowed) >=
           normal_quantile(risk_of(facts, sign));
}

/* A doubt that no bound expresses. */
static e2c_doubt standing_doubt(const hearing *facts, const summary *found) {
    if (facts->dependent)
        return E2C_DOUBT_INSTANCE;
    if (facts->failed > 0 && (found->forbids || !counts_episodes(facts, found)))
        return E2C_DOUBT_FAILURE;
    if (found->forbids)
        return facts->count < episodes_against_training(&facts->trained_scores) ? E2C_DOUBT_TRAINING
                                                                                : E2C_DOUBT_NONE;
    /* Without `max_steps`, one stuck episode can outweigh any number of the others. */
    if (facts->rule->stated.kind == E2C_LIMIT_STEP && !facts->max_steps && caution_of(facts) > 1)
        return E2C_DOUBT_CLOSE;
    double steps = facts->steps + history_whole(&facts->trained_lengths).total;
    bool unseen = facts->rule->stated.kind == E2C_LIMIT_EXPECTED && found->mean == 0 &&
                  never_varied(facts, found);
    return unseen && facts->now.early && steps < WELL_WATCHED_STEPS ? E2C_DOUBT_UNSEEN
                                                                    : E2C_DOUBT_NONE;
}

static e2c_outcome find_outcome(const hearing *facts, const summary *found) {
    if (facts->reported)
        return E2C_OUTCOME_REPORTED;
    if (found->forbids ? found->scores.positives > 0 : is_shown(facts, found, -1))
        return E2C_OUTCOME_OVER;
    bool met = standing_doubt(facts, found) == E2C_DOUBT_NONE &&
               (found->forbids || is_shown(facts, found, 1));
    return met ? E2C_OUTCOME_MET : E2C_OUTCOME_NOT_CONFIRMED;
}

/* What lies beyond the sample is to blame only if the sample alone would have passed. */
static e2c_doubt find_doubt(const hearing *facts, const summary *found, const side *upper) {
    e2c_doubt standing = standing_doubt(facts, found);
    if (standing != E2C_DOUBT_NONE)
        return standing;
    if (counts_episodes(facts, found))
        return facts->failed > 0 ? E2C_DOUBT_FAILURE : E2C_DOUBT_CLOSE;
    bool would_pass =
        ratio_deviate(&upper->as_seen, found->allowed) >= normal_quantile(facts->now.risk);
    bool only_cautious = facts->now.early && upper->source == E2C_DOUBT_TAIL;
    return would_pass && !only_cautious ? upper->source : E2C_DOUBT_CLOSE;
}

/* Enough for a test of a policy that is just as this one measured to settle 9 times in 10. */
static uint64_t episodes_to_settle(const judgement *judged, const hearing *facts,
                                   const summary *found) {
    double gap = fabs(found->allowed - found->mean);
    double errors = normal_quantile(TEST_RISK) + normal_quantile(0.1);
    double needed = found->forbids ? episodes_against_training(&facts->trained_scores)
                                   : pow(errors * found->deviation / gap, 2) +
                                         errors * errors / 2 * judged->reach / gap;
    if (judged->finding.doubt == E2C_DOUBT_FAILURE || facts->dependent ||
        !(needed <= MOST_EPISODES))
        return 0;
    needed = fmax(needed, 2.0 * facts->count);
    double unit = pow(10, fmax(floor(log10(needed)) - 1, 0));
    return (uint64_t)fmin(unit * ceil(needed / unit), MOST_EPISODES);
}

static double reach_of(const ratio_sample *sample, const summary *found) {
    return (sample->unseen_score - found->mean * sample->unseen_exposure) / found->mean_exposure;
}

/* Whether the episodes up to the budget are worth playing: the policy may yet be at half of the
 * limit, or they would confirm it as it has measured; and they would leave room for a few more like
 * the worst. */
static bool has_promise(const hearing *facts, const summary *found) {
    double best = facts->rule->stated.kind == E2C_LIMIT_EXPECTED ? found->scores.lowest : 0;
    side taken = take_side(facts, found, 1);
    double reach = reach_of(taken.source == E2C_DOUBT_TAIL ? &taken.as_seen : &taken.sample, found);
    double least = found->mean - 2 * found->deviation / sqrt(facts->count);
    bool within_reach =
        found->mean + LATE_ERRORS * found->deviation / sqrt(facts->budget) < found->allowed;
    return (least <= (best + found->allowed) / 2 || within_reach) &&
           -log(TEST_RISK) * reach < facts->budget * (found->allowed - fmax(least, best));
}

static bool is_settled(const hearing *facts, const summary *found, e2c_outcome outcome) {
    /* Under a limit of 0, each episode more shows more. */
    if (outcome != E2C_OUTCOME_NOT_CONFIRMED)
        return outcome != E2C_OUTCOME_MET || !found->forbids || !facts->now.early;
    return standing_doubt(facts, found) == E2C_DOUBT_FAILURE ||
           !(facts->now.early || has_promise(facts, found));
}

/* The searches are approximate, so the bounds are held to the side that the outcome found. */
static void report(judgement *judged, const hearing *facts, const summary *found) {
    e2c_finding *finding = &judged->finding;
    const e2c_limit *stated = &judged->tested;
    double upper = find_bound(facts, found, 1), lower = find_bound(facts, found, -1);
    if (finding->met && !found->forbids)
        upper = fmin(upper, found->allowed);
    bool turns = stated->at_least && !(found->forbids && stated->kind == E2C_LIMIT_EXPECTED);
    finding->upper = turns ? limit_turn(stated, lower) : upper;
    finding->lower = turns ? limit_turn(stated, upper) : lower + 0;
    judged->rarity = counted_bound(facts, found, 1, facts->now.risk);

    side taken = take_side(facts, found, 1);
    judged->reach = reach_of(&taken.sample, found);
    judged->unseen = stated->kind == E2C_LIMIT_STEP ? taken.sample.unseen_exposure
                                                    : limit_turn(stated, taken.sample.unseen_score);
    if (finding->outcome != E2C_OUTCOME_NOT_CONFIRMED)
        return;
    finding->doubt = find_doubt(facts, found, &taken);
    finding->episodes_needed = episodes_to_settle(judged, facts, found);
}

void judge_limit(judgement *judged, const hearing *facts, bool in_full) {
    summary found = summarise(facts);
    e2c_outcome outcome = find_outcome(facts, &found);
    judged->tested = facts->rule->stated;
    judged->deviation = found.deviation;
    judged->settled = is_settled(facts, &found, outcome);
    judged->finding = (e2c_finding){.struct_size = sizeof(e2c_finding),
                                    .limit = &judged->tested,
                                    .mean = limit_turn(&judged->tested, found.mean),
                                    .violations = (uint32_t)found.scores.positives,
                                    .met = outcome == E2C_OUTCOME_MET,
                                    .discount = facts->rule->discount,
                                    .forbids = found.forbids,
                                    .outcome = outcome,
                                    .summary = judged->summary,
                                    .reason = judged->reason,
                                    .remedy = judged->remedy};
    if (in_full)
        report(judged, facts, &found);
}

double judgement_room(const judgement *judged, double episodes) {
    const e2c_limit *stated = &judged->tested;
    double gap = limit_turn(stated, stated->value) - limit_turn(stated, judged->finding.mean);
    double unseen = judged->reach / episodes;
    return gap - unseen -
           normal_quantile(TEST_RISK) * hypot(judged->deviation / sqrt(episodes), unseen);
}
