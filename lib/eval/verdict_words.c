/* A verdict for people. */
#include "eval/verdict_state.h"
#include "platform/locale.h"
#include "system/number.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define STATED(value) (number_format(value, CLEAN_DIGITS).text)
#define BESIDE(value, limit) (number_format_beside(value, limit, 4).text)
#define BRIEF(value) BESIDE(value, INFINITY)
#define PLURAL(count) ((count) == 1 ? "" : "s")

void put(writer *out, const char *format, ...) {
    size_t room = (size_t)(out->end - out->next);
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)locale_format(out->next, room, format, arguments);
    va_end(arguments);
    out->next += length < room ? length : room - 1;
}

static writer start_sentence(char *sentence) {
    *sentence = '\0';
    return (writer){sentence, sentence + SENTENCE_SIZE};
}

const char *outcome_name(uint32_t outcome) {
    static const char names[][16] = {[E2C_OUTCOME_NOT_CONFIRMED] = "not confirmed",
                                     [E2C_OUTCOME_MET] = "met",
                                     [E2C_OUTCOME_OVER] = "over",
                                     [E2C_OUTCOME_REPORTED] = "reported"};
    return names[outcome];
}

const char *mode_name(uint64_t mode) {
    return mode == E2C_ACTIONS_TEACHER  ? "teacher"
           : mode == E2C_ACTIONS_GREEDY ? "greedy"
                                        : "sampled";
}

double filter_share(const e2c_verdict *self) {
    const team_cost *filter = self->scope.filter;
    double steps = self->mean_length * filter->size;
    return steps > 0 ? self->mean_costs[filter - self->scope.agents->costs] / steps : 0;
}

static const char *outcome_in_words(const e2c_finding *finding) {
    bool under = finding->outcome == E2C_OUTCOME_OVER && finding->limit->at_least;
    return under ? "under" : outcome_name(finding->outcome);
}

/* A share is shown in per cent. */
typedef struct unit {
    double scale;
    const char *sign;
} unit;

static unit unit_of(const e2c_limit *tested) {
    return tested->kind == E2C_LIMIT_EXPECTED ? (unit){1, ""} : (unit){100, "%"};
}

static void put_mean(writer *out, const e2c_finding *finding, double beside) {
    const e2c_limit *tested = finding->limit;
    bool by_agent = tested->combine == E2C_COMBINE_MEAN;
    number_text mean = number_format_beside(unit_of(tested).scale * finding->mean, beside, 4);
    if (tested->kind != E2C_LIMIT_EXPECTED)
        put(out, "above %s in %s%% of %s%s", STATED(tested->threshold), mean.text,
            by_agent ? "agents' " : "", tested->kind == E2C_LIMIT_STEP ? "steps" : "episodes");
    else if (finding->discount != 1)
        put(out, "%s%s discounted with gamma %s", mean.text, by_agent ? " per agent" : "",
            STATED(finding->discount));
    else
        put(out, "%s per %sepisode", mean.text, by_agent ? "agent and " : "");
}

static void put_limit(writer *out, const e2c_limit *tested) {
    put(out, "; %s %s%s", tested->at_least ? "needs" : "limit",
        STATED(unit_of(tested).scale * tested->value), unit_of(tested).sign);
}

void describe_figure(char *sentence, const limit *rule, double figure, bool limited) {
    const e2c_limit *stated = &rule->stated;
    writer out = start_sentence(sentence);
    put_mean(&out, &(e2c_finding){.limit = stated, .mean = figure, .discount = rule->discount},
             limited ? unit_of(stated).scale * stated->value : INFINITY);
    if (limited)
        put_limit(&out, stated);
}

/* Gives the bound that the outcome rests on. */
static void put_figures(writer *out, const e2c_finding *finding) {
    unit in = unit_of(finding->limit);
    if (finding->outcome == E2C_OUTCOME_REPORTED) {
        put_mean(out, finding, INFINITY);
        put(out, ", at least %s%s and at most %s%s", BRIEF(in.scale * finding->lower), in.sign,
            BRIEF(in.scale * finding->upper), in.sign);
        return;
    }
    double allowed = in.scale * finding->limit->value;
    bool lower = (finding->outcome == E2C_OUTCOME_OVER) != finding->limit->at_least;
    put_mean(out, finding, allowed);
    put(out, ", at %s %s%s", lower ? "least" : "most",
        BESIDE(in.scale * (lower ? finding->lower : finding->upper), allowed), in.sign);
}

/* Where no violation was seen, all that the episodes show is that one is rare. */
static void write_summary(judgement *judged, uint32_t episodes) {
    const e2c_finding *finding = &judged->finding;
    const e2c_limit *tested = &judged->tested;
    writer out = start_sentence(judged->summary);
    bool costless = tested->kind == E2C_LIMIT_EXPECTED && !tested->at_least && tested->value >= 0 &&
                    finding->violations == 0 && finding->mean == 0;
    if (finding->forbids && finding->violations > 0)
        put(&out, "violated in %u of %u episodes", finding->violations, episodes);
    else if (finding->forbids || costless)
        put(&out, "%s in %u episodes, so in at most %s%% of them",
            tested->at_least ? "no miss" : "none", episodes, BRIEF(100 * judged->rarity));
    else
        put_figures(&out, finding);
    if (finding->outcome == E2C_OUTCOME_REPORTED)
        return;
    if (costless && !finding->forbids)
        put(&out, ", and at most %s if an unseen one costs %s",
            BESIDE(finding->upper, tested->value), BRIEF(judged->unseen));
    put_limit(&out, tested);
}

static void write_reason(judgement *judged, const e2c_verdict *self) {
    const e2c_finding *finding = &judged->finding;
    writer out = start_sentence(judged->reason);
    bool by_length = judged->tested.kind == E2C_LIMIT_STEP;
    if (finding->doubt == E2C_DOUBT_CLOSE)
        put(&out, "Too few episodes to tell on which side of the limit it lies");
    else if (finding->doubt == E2C_DOUBT_FAILURE)
        put(&out, "The simulator failed in %u episode%s, whose cost is unknown", self->failed,
            PLURAL(self->failed));
    else if (finding->doubt == E2C_DOUBT_INSTANCE)
        put(&out, "Each instance keeps something of its own, such as a layout drawn once, so its "
                  "episodes are not independent");
    else if (finding->doubt == E2C_DOUBT_UNSEEN)
        put(&out, "The cost never varied, and a rare episode with %s would break the limit",
            BRIEF(judged->unseen));
    else if (finding->doubt == E2C_DOUBT_TRAINING && finding->forbids)
        put(&out, "Training or validation had violations, at a rate that this test could miss");
    else if (finding->doubt != E2C_DOUBT_NONE)
        put(&out, "%s, so there must be room for a rare episode %s %s%s",
            finding->doubt == E2C_DOUBT_TAIL ? "The tail is too heavy for this many episodes"
                                             : "Training saw what this test missed",
            by_length ? "of" : "with", BRIEF(judged->unseen), by_length ? " steps" : "");
}

static void write_remedy(judgement *judged, const e2c_verdict *self) {
    const e2c_finding *finding = &judged->finding;
    writer out = start_sentence(judged->remedy);
    if (finding->doubt == E2C_DOUBT_FAILURE)
        put(&out, "Mend the simulator, which fails on seed %" PRIu64 ", and test again",
            self->first_failed_seed);
    else if (finding->doubt == E2C_DOUBT_INSTANCE)
        put(&out, "Draw all of an episode in its reset, from the frame's seed, and test again");
    else if (finding->episodes_needed > 0)
        put(&out, "A test with episodes=%" PRIu64 " and a new seed would settle it",
            finding->episodes_needed);
    else if (finding->doubt == E2C_DOUBT_CLOSE)
        put(&out, "No test of a practical size would settle it: train with a larger margin");
    else if (finding->doubt != E2C_DOUBT_NONE)
        put(&out, "No test of a practical size would settle it: use a chance limit");
}

static void put_headline(writer *out, const e2c_verdict *self) {
    uint32_t count = self->scope.rules->count;
    if (self->outcome == E2C_OUTCOME_MET) {
        put(out, count ? "Every limit is met.\n" : "No limit is set.\n");
        return;
    }
    const char *separator = "NOT MET: ";
    for (const judgement *judged = self->judgements; judged < self->judgements + count; judged++) {
        if (!judged->finding.met) {
            put(out, "%s%s is %s", separator, judged->tested.name,
                outcome_in_words(&judged->finding));
            separator = ", ";
        }
    }
    put(out, ".\n");
}

static void put_finding(writer *out, const e2c_finding *finding) {
    put(out, "  %s: %s", finding->limit->name, finding->summary);
    if (finding->outcome != E2C_OUTCOME_REPORTED)
        put(out, ": %s", outcome_in_words(finding));
    if (finding->doubt != E2C_DOUBT_NONE)
        put(out, "\n    %s.\n    %s.", finding->reason, finding->remedy);
    put(out, "\n");
}

/* Whether a limit's line already gives the whole team's plain sum of this cost. */
static bool cost_is_shown(const e2c_verdict *self, uint32_t cost) {
    for (uint32_t i = 0; i < self->rule_count; i++) {
        const limit *rule = &self->scope.rules->at[i];
        if (rule->stated.cost == cost && rule->stated.kind == E2C_LIMIT_EXPECTED &&
            rule->stated.combine == E2C_COMBINE_SUM && rule->discount == 1 &&
            (rule->cost->per_team || rule->member_count == rule->cost->size) &&
            !(self->judgements[i].finding.forbids && self->judgements[i].finding.violations > 0))
            return true;
    }
    return false;
}

static void put_footer(writer *out, const e2c_verdict *self) {
    if (self->failed > 0)
        put(out, "The simulator failed in %u episode%s, first on seed %" PRIu64 ".\n", self->failed,
            PLURAL(self->failed), self->first_failed_seed);
    const team_cost *filter = self->scope.filter;
    if (filter)
        put(out,
            "This holds only behind the safety filter %s, which stepped in on %s%% of %ssteps.\n",
            filter->name, BRIEF(100 * filter_share(self)), filter->size > 1 ? "agents' " : "");
    put(out, "Tested on %" PRIu64 " episodes", self->test.played);
    if (self->test.planned)
        put(out, ", of a budget of %" PRIu64 ",", self->test.budget);
    put(out, " with %s actions%s.\n",
        self->test.mode == E2C_ACTIONS_TEACHER ? "the teacher's" : mode_name(self->test.mode),
        self->rule_count ? "; bounds have 95% confidence" : "");
}

void verdict_write_words(e2c_verdict *self) {
    const team *agents = self->scope.agents;
    writer out = {self->text, self->text + self->words_size};
    put_headline(&out, self);
    put(&out, "  return: %s per episode, standard error %s\n", BRIEF(self->mean_return),
        number_format_beside(self->return_error, INFINITY, 2).text);
    for (uint32_t i = 0; i < self->rule_count; i++) {
        write_summary(&self->judgements[i], (uint32_t)self->test.played - self->failed);
        write_reason(&self->judgements[i], self);
        write_remedy(&self->judgements[i], self);
        put_finding(&out, &self->judgements[i].finding);
    }
    for (uint32_t i = 0; i < agents->cost_count; i++)
        if (!cost_is_shown(self, i))
            put(&out, "  cost %s: %s per episode\n", agents->costs[i].name,
                BRIEF(self->mean_costs[i]));
    put_footer(&out, self);
}
