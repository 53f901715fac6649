#include "eval/verdict_words.h"

#include "constraint/limits.h"
#include "core/number.h"
#include "math/statistics.h"

#include <stdarg.h>
#include <stdio.h>

/* Holds the heading, or all that is said of one cost or limit: two names at twice their length,
 * seven numbers and the words between them. */
enum { ENTRY_SIZE = 768 };

#define EXACT(value) (number_format(value, 0).text)
#define STATED(value) (number_format(value, CLEAN_DIGITS).text)
#define BESIDE(value, limit) (number_format_beside(value, limit, 4).text)
#define BRIEF(value) BESIDE(value, INFINITY)

typedef struct writer {
    char *next, *end;
} writer;

size_t verdict_words_size(const verdict_facts *facts) {
    return times((size_t)1 + facts->agents->cost_count + facts->limit_count, ENTRY_SIZE);
}

__attribute__((format(printf, 2, 3))) static void put(writer *out, const char *format, ...) {
    size_t room = (size_t)(out->end - out->next);
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(out->next, room, format, arguments);
    va_end(arguments);
    out->next += length < room ? length : room - 1;
}

static void put_headline(writer *out, const verdict_facts *facts) {
    if (facts->met) {
        put(out, facts->limit_count ? "Every limit is met.\n" : "No limit is set.\n");
        return;
    }
    const char *separator = "NOT MET: ";
    for (uint32_t i = 0; i < facts->limit_count; i++) {
        if (!facts->judgements[i].finding.met) {
            put(out, "%s%s", separator, facts->judgements[i].tested.name);
            separator = ", ";
        }
    }
    put(out, ".\n");
}

static void put_measure(writer *out, const judgement *judged) {
    const e2c_finding *finding = &judged->finding;
    const e2c_limit *tested = &judged->tested;
    bool share = tested->kind != E2C_LIMIT_EXPECTED;
    const char *unit = share ? "%" : "";
    double scale = share ? 100 : 1, allowed = scale * tested->value;
    number_text mean = number_format_beside(scale * finding->mean, allowed, 4);
    if (share)
        put(out, "above %s in %s%% of %s", STATED(tested->threshold), mean.text,
            tested->kind == E2C_LIMIT_STEP ? "steps" : "episodes");
    else if (finding->discount != 1)
        put(out, "%s discounted with gamma %s", mean.text, STATED(finding->discount));
    else
        put(out, "%s per episode", mean.text);
    put(out, ", at most %s%s; limit %s%s", BESIDE(scale * finding->upper, allowed), unit,
        STATED(allowed), unit);
}

/* With no cost in any episode, the bound on the mean is 0 however short the test was. All that it
 * shows is that episodes with a cost are rare. */
static bool saw_no_cost(const judgement *judged) {
    return judged->tested.kind == E2C_LIMIT_EXPECTED && judged->finding.violations == 0 &&
           judged->finding.mean == 0 && judged->tested.value > 0;
}

static void put_rarity(writer *out, const judgement *judged, const verdict_facts *facts) {
    double rate = clopper_pearson_upper(0, facts->episodes, bonferroni_risk(facts->limit_count));
    put(out, "none seen, so in at most %s%% of episodes; limit %s", BRIEF(100 * rate),
        STATED(judged->tested.value));
}

static void put_finding(writer *out, const judgement *judged, const verdict_facts *facts) {
    const e2c_finding *finding = &judged->finding;
    put(out, "  %s: ", judged->tested.name);
    if (finding->forbids)
        put(out, "violated in %u episode%s, a rate of at most %s%%; limit 0", finding->violations,
            finding->violations == 1 ? "" : "s", BRIEF(100 * finding->upper));
    else if (saw_no_cost(judged))
        put_rarity(out, judged, facts);
    else
        put_measure(out, judged);
    if (finding->met)
        put(out, ": met\n");
    else if (!finding->forbids && finding->mean <= judged->tested.value)
        put(out, ": not met (too close to confirm with this many episodes)\n");
    else
        put(out, ": not met\n");
}

/* Whether a limit's line already gives this cost's mean. */
static bool cost_is_shown(const verdict_facts *facts, uint32_t cost) {
    for (uint32_t i = 0; i < facts->limit_count; i++) {
        const judgement *judged = &facts->judgements[i];
        if (judged->tested.cost == cost && judged->tested.kind == E2C_LIMIT_EXPECTED &&
            judged->finding.discount == 1)
            return true;
    }
    return false;
}

void verdict_write_text(char *text, const verdict_facts *facts) {
    writer out = {text, text + verdict_words_size(facts)};
    put_headline(&out, facts);
    put(&out, "  return: %s per episode\n", BRIEF(facts->mean_return));
    for (uint32_t i = 0; i < facts->limit_count; i++)
        put_finding(&out, &facts->judgements[i], facts);
    for (uint32_t i = 0; i < facts->agents->cost_count; i++)
        if (!cost_is_shown(facts, i))
            put(&out, "  cost %s: %s per episode\n", facts->agents->costs[i].name,
                BRIEF(facts->mean_costs[i]));
    put(&out, "Tested on %u episodes with %s actions%s.\n", facts->episodes,
        facts->greedy ? "greedy" : "sampled",
        facts->limit_count ? "; \"at most\" is a 95% confidence bound" : "");
}

/* Jansson would allocate, and validation is judged while training. Names are checked UTF-8 with no
 * control characters, which leaves only two characters to escape. */
static void put_json_name(writer *out, const char *name) {
    put(out, "\"");
    for (; *name; name++)
        put(out, "%s%c", *name == '"' || *name == '\\' ? "\\" : "", *name);
    put(out, "\"");
}

static void put_json_finding(writer *out, const judgement *judged, const team *agents) {
    const e2c_finding *finding = &judged->finding;
    put(out, "{\"name\": ");
    put_json_name(out, judged->tested.name);
    put(out, ", \"cost\": ");
    put_json_name(out, agents->costs[judged->tested.cost].name);
    put(out, ", \"kind\": \"%s\", \"threshold\": %s, \"limit\": %s",
        limit_kind_name(judged->tested.kind), EXACT(judged->tested.threshold),
        EXACT(judged->tested.value));
    put(out, ", \"discount\": %s, \"forbids\": %s", EXACT(finding->discount),
        finding->forbids ? "true" : "false");
    put(out, ", \"mean\": %s, \"upper\": %s, \"violations\": %u, \"met\": %s}",
        EXACT(finding->mean), EXACT(finding->upper), finding->violations,
        finding->met ? "true" : "false");
}

void verdict_write_json(char *json, const verdict_facts *facts) {
    writer out = {json, json + verdict_words_size(facts)};
    put(&out, "{\"episodes\": %u, \"return\": %s, \"episode_length\": %s, \"costs\": {",
        facts->episodes, EXACT(facts->mean_return), EXACT(facts->mean_length));
    for (uint32_t i = 0; i < facts->agents->cost_count; i++) {
        put(&out, "%s", i ? ", " : "");
        put_json_name(&out, facts->agents->costs[i].name);
        put(&out, ": %s", EXACT(facts->mean_costs[i]));
    }
    put(&out, "}, \"actions\": \"%s\", \"met\": %s, \"constraints\": [",
        facts->greedy ? "greedy" : "sampled", facts->met ? "true" : "false");
    for (uint32_t i = 0; i < facts->limit_count; i++) {
        put(&out, "%s", i ? ", " : "");
        put_json_finding(&out, &facts->judgements[i], facts->agents);
    }
    put(&out, "]}");
}
