/* A policy as one C file: a summary, its sizes and tensors, and the code of io/export_source.h. */
#include "core/error.h"
#include "core/file.h"
#include "core/fpmode.h"
#include "core/number.h"
#include "core/random.h"
#include "io/export_source.h"
#include "policy/policy.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

/* C99 tells external names apart by 31 characters, and the longest suffix is "_reset". */
enum { LONGEST_PREFIX = 25, NUMBERS_PER_LINE = 5, LINE_SIZE = 256 };

#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef struct exporter {
    arena memory;
    const e2c_policy *policy;
    file_writer out;
    char prefix[LONGEST_PREFIX + 1], capitals[LONGEST_PREFIX + 1];
    float *tensor; /* Room for the largest. */
} exporter;

/* Writes source in which `$` and `@` stand for the prefix. */
static void write_source(exporter *self, const char *source) {
    while (*source) {
        size_t length = strcspn(source, "$@");
        file_write(&self->out, source, length);
        source += length;
        if (*source)
            file_print(&self->out, "%s", *source++ == '$' ? self->prefix : self->capitals);
    }
}

/* write_source, printf-style. Never for a user's text. */
__attribute__((format(printf, 2, 3))) static void emit(exporter *self, const char *format, ...) {
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    write_source(self, line);
}

/* Writes a user's text inside a comment. It escapes whatever could end the comment, open another,
 * form a trigraph or splice lines, and U+2000 to U+207F, among which are line separators and the
 * marks that reorder text on the screen. */
static void write_quoted(exporter *self, const char *text) {
    int escaping = 0;
    emit(self, "\"");
    for (const unsigned char *at = (const unsigned char *)(text ? text : ""); *at; at++) {
        if (at[0] == 0xe2 && (at[1] == 0x80 || at[1] == 0x81))
            escaping = 3;
        if (escaping > 0 || *at < ' ' || strchr("*?\\\"\x7f", *at))
            file_print(&self->out, "\\x%02x", *at);
        else
            file_write(&self->out, at, 1);
        escaping -= escaping > 0;
    }
    emit(self, "\"");
}

/* A member, in enough digits to tell it from the object's limit. */
static number_text figure(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key), *limit = json_object_get(object, "limit");
    if (!json_is_number(value))
        return (number_text){"unknown"};
    return number_format_beside(json_number_value(value),
                                limit ? json_number_value(limit) : INFINITY, 6);
}

static const char *outcome(const json_t *object) {
    return json_is_true(json_object_get(object, "met")) ? "met" : "NOT MET";
}

static void write_verdict(exporter *self, const json_t *verdict) {
    const json_t *limits = json_object_get(verdict, "constraints");
    emit(self, " * Test: return %s over %s episodes; limits %s.\n", figure(verdict, "return").text,
         figure(verdict, "episodes").text, json_array_size(limits) ? outcome(verdict) : "not set");
    for (size_t i = 0; i < json_array_size(limits); i++) {
        const json_t *limit = json_array_get(limits, i);
        emit(self, " *   ");
        write_quoted(self, json_string_value(json_object_get(limit, "name")));
        emit(self, " %s: limit %s, mean %s, upper bound %s", outcome(limit),
             figure(limit, "limit").text, figure(limit, "mean").text, figure(limit, "upper").text);
        const json_t *discount = json_object_get(limit, "discount");
        if (discount && json_number_value(discount) != 1)
            emit(self, ", all discounted with gamma %s",
                 number_format(json_number_value(discount), 0).text);
        emit(self, "\n");
    }
}

static void write_summary(exporter *self, const json_t *verdict) {
    const e2c_policy *policy = self->policy;
    emit(self, "/* A policy exported by libe2c " E2C_VERSION);
    if (policy->task) {
        emit(self, ", trained on ");
        write_quoted(self, policy->task);
    }
    emit(self, ".\n * Layers %s, %s weights, %s actions.\n *\n", policy_layers_text(policy).text,
         policy->shared ? "shared" : "separate",
         policy->mode == E2C_ACTIONS_GREEDY ? "greedy" : "sampled");
    if (verdict)
        write_verdict(self, verdict);
    else
        emit(self, " * It has NOT BEEN TESTED against any limit.\n");
    emit(self, " *\n *   first agent  agents  observations  choices  mask  controls  group\n");
    for (uint32_t g = 0; g < policy->team.group_count; g++) {
        const team_group *group = &policy->team.groups[g];
        emit(self, " *   %11u  %6u  %12u  %7u  %4u  %8u  ", group->first_agent, group->agent_count,
             group->observation_size, group->actions.choice_count, group->actions.logit_count,
             group->actions.control_count);
        write_quoted(self, group->name);
        emit(self, "\n");
    }
}

static void raise_to(uint32_t *most, uint32_t size) {
    *most = size > *most ? size : *most;
}

static void write_sizes(exporter *self) {
    const e2c_policy *policy = self->policy;
    uint32_t observations = 1, choices = 1, mask = 1, controls = 1, memory = 0, work = 1;
    for (uint32_t g = 0; g < policy->team.group_count; g++) {
        const team_group *group = &policy->team.groups[g];
        raise_to(&observations, group->observation_size);
        raise_to(&choices, group->actions.choice_count);
        raise_to(&mask, group->actions.logit_count);
        raise_to(&controls, group->actions.control_count);
        raise_to(&work, action_output_count(&group->actions));
    }
    for (uint32_t i = 0; i < policy->layers.count; i++) {
        raise_to(&work, policy->layers.at[i].width);
        memory += policy->layers.at[i].kind == LAYER_GRU ? policy->layers.at[i].width : 0;
    }
    raise_to(&work, observations);
    raise_to(&memory, 1);
    emit(self, "#define @_AGENTS %u\n#define @_LAYERS %u\n\n", policy->team.agent_count,
         policy->layers.count + 1);
    emit(self, "/* Lengths of arrays that serve any agent: at least 1. */\n");
    emit(self, "#define @_OBSERVATION_SIZE %u\n#define @_CHOICE_SIZE %u\n", observations, choices);
    emit(self, "#define @_MASK_SIZE %u\n#define @_CONTROL_SIZE %u\n", mask, controls);
    emit(self, "#define @_MEMORY_SIZE %u\n#define @_WORK_SIZE %u\n", memory, work);
}

static void write_float(exporter *self, float value) {
    number_text number = number_format(value, FLT_DECIMAL_DIG);
    emit(self, "%s%sf", number.text, strpbrk(number.text, ".e") ? "" : ".0");
}

static void write_constants(exporter *self) {
    emit(self, "\nstatic const $_mode $_tested_mode = @_%s;\n",
         self->policy->mode == E2C_ACTIONS_GREEDY ? "GREEDY" : "SAMPLED");
    emit(self, "static const uint64_t $_action_branch = %d;\n", SEED_ACTIONS);
    emit(self, "static const float $_input_bound = ");
    write_float(self, NORMALISER_BOUND);
    emit(self, ";\n");
}

/* The name of an array in the exported file, or "NULL" if it is empty, as C has no such arrays. */
typedef struct array_name {
    char text[64];
} array_name;

/* Writes the array OWNER_PART, of TENSOR_F32 or TENSOR_U32. */
static array_name write_array(exporter *self, const char *owner, const char *part, size_t count,
                              tensor_type type, const void *values) {
    bool floats = type == TENSOR_F32;
    array_name name = {"NULL"};
    if (count == 0)
        return name;
    snprintf(name.text, sizeof name.text, "$_%s_%s", owner, part);
    char *dot = strchr(name.text, '.');
    if (dot)
        *dot = '_';
    emit(self, "\nstatic const %s %s[%zu] = {", floats ? "float" : "uint32_t", name.text, count);
    for (size_t i = 0; i < count && self->out.status == E2C_OK; i++) {
        emit(self, i % NUMBERS_PER_LINE ? " " : "\n    ");
        if (floats)
            write_float(self, ((const float *)values)[i]);
        else
            emit(self, "%u", ((const uint32_t *)values)[i]);
        emit(self, ",");
    }
    emit(self, "\n};\n");
    return name;
}

static void write_group(exporter *self, uint32_t index) {
    const action_space *space = &self->policy->team.groups[index].actions;
    const normaliser *inputs = &self->policy->normalisers[index];
    char owner[24];
    snprintf(owner, sizeof owner, "group%u", index);
    array_name mean = write_array(self, owner, "mean", inputs->size, TENSOR_F32, inputs->mean);
    array_name scale = write_array(self, owner, "scale", inputs->size, TENSOR_F32, inputs->scale);
    array_name sizes = write_array(self, owner, "choice_sizes", space->choice_count, TENSOR_U32,
                                   space->choice_sizes);
    array_name low = write_array(self, owner, "low", space->control_count, TENSOR_F32, space->low);
    array_name high =
        write_array(self, owner, "high", space->control_count, TENSOR_F32, space->high);
    emit(self, "\nstatic const $_group $_%s = {\n    %u, %u, %u, %s, %s,\n", owner, inputs->size,
         space->choice_count, space->control_count, mean.text, scale.text);
    emit(self, "    %s, %s, %s,\n};\n", sizes.text, low.text, high.text);
}

static size_t tensor_size(net_tensor tensor) {
    return (size_t)tensor.rows * (tensor.columns ? tensor.columns : 1);
}

static void write_layer_table(exporter *self, const net *network, const char *owner) {
    emit(self, "\nstatic const $_layer $_%s_layers[@_LAYERS] = {\n", owner);
    for (uint32_t layer = 0, next = 0; next < net_tensor_count(network); layer++) {
        net_tensor first = net_tensor_at(network, next);
        bool gru = strstr(first.name, "_ih");
        const char *suffix = gru ? "_ih" : "";
        emit(self, "    {%u, %u, $_%s_%u_weight%s, $_%s_%u_bias%s,", first.columns,
             gru ? first.rows / 3 : first.rows, owner, layer, suffix, owner, layer, suffix);
        if (gru)
            emit(self, "\n     $_%s_%u_weight_hh, $_%s_%u_bias_hh},\n", owner, layer, owner, layer);
        else
            emit(self, " NULL, NULL},\n");
        next += gru ? 4 : 2;
    }
    emit(self, "};\n");
}

static void write_actor(exporter *self, uint32_t index) {
    const actor *own = &self->policy->actors[index];
    char owner[24];
    snprintf(owner, sizeof owner, "actor%u", index);
    for (uint32_t t = 0; t < net_tensor_count(own->net); t++) {
        net_tensor tensor = net_tensor_at(own->net, t);
        net_tensor_get(self->tensor, own->net, net_parameters(own->net), t);
        write_array(self, owner, tensor.name, tensor_size(tensor), TENSOR_F32, self->tensor);
    }
    write_array(self, owner, "log_std", self->policy->team.groups[own->group].actions.control_count,
                TENSOR_F32, actor_log_std(own));
    write_layer_table(self, own->net, owner);
}

static void write_tensors(exporter *self) {
    const e2c_policy *policy = self->policy;
    for (uint32_t g = 0; g < policy->team.group_count; g++)
        write_group(self, g);
    for (uint32_t a = 0; a < policy->actor_count; a++)
        write_actor(self, a);
    emit(self, "\nstatic const $_actor $_actors[%u] = {\n", policy->actor_count);
    for (uint32_t a = 0; a < policy->actor_count; a++) {
        const actor *each = &policy->actors[a];
        emit(self, "    {%u, &$_group%u, $_actor%u_layers, ",
             each->first_agent + each->agent_count - 1, each->group, a);
        if (policy->team.groups[each->group].actions.control_count)
            emit(self, "$_actor%u_log_std},\n", a);
        else
            emit(self, "NULL},\n");
    }
    emit(self, "};\n");
}

static e2c_status set_prefix(exporter *self, const char *prefix) {
    size_t length = strspn(prefix, SMALL_LETTERS CAPITALS "0123456789_");
    if (prefix[length] || length > LONGEST_PREFIX || !strspn(prefix, SMALL_LETTERS CAPITALS))
        return FAIL(E2C_ERROR_ARGUMENT,
                    "the prefix `%s` must be a C identifier of at most %d characters that starts "
                    "with a letter",
                    prefix, LONGEST_PREFIX);
    for (size_t i = 0; i < length; i++) {
        const char *letters = SMALL_LETTERS, *small = strchr(letters, prefix[i]);
        self->prefix[i] = prefix[i];
        self->capitals[i] = small ? CAPITALS[small - letters] : prefix[i];
    }
    return E2C_OK;
}

static size_t largest_tensor(const e2c_policy *policy) {
    size_t largest = 0;
    for (uint32_t a = 0; a < policy->actor_count; a++)
        for (uint32_t t = 0; t < net_tensor_count(policy->actors[a].net); t++) {
            size_t size = tensor_size(net_tensor_at(policy->actors[a].net, t));
            largest = size > largest ? size : largest;
        }
    return largest;
}

static e2c_status write_file(exporter *self, const char *path, const char *prefix) {
    TRY(set_prefix(self, prefix));
    TRY(policy_check_finite(self->policy, E2C_ERROR_NUMERIC));
    ALLOCATE(&self->memory, self->tensor, largest_tensor(self->policy));
    TRY(self->memory.status);
    const char *text = self->policy->verdict;
    json_t *verdict = NULL;
    if (text)
        TRY(archive_parse(&verdict, text, strlen(text), "the verdict"));

    file_begin(&self->out, path);
    write_summary(self, verdict);
    json_decref(verdict);
    write_source(self, export_usage);
    write_sizes(self);
    write_source(self, export_declarations);
    write_constants(self);
    write_tensors(self);
    write_source(self, export_network);
    write_source(self, export_sampling);
    write_source(self, export_calls);
    return file_finish(&self->out);
}

e2c_status e2c_policy_export(const e2c_policy *policy, const char *path, const char *prefix) {
    REQUIRE(policy);
    REQUIRE(path);
    exporter *self = arena_object(sizeof *self, &policy->memory.hooks, policy->memory.limit);
    if (!self)
        return E2C_ERROR_MEMORY;
    self->policy = policy;
    fpmode host = fpmode_enter();
    e2c_status status = write_file(self, path, prefix ? prefix : "policy");
    fpmode_restore(host);
    arena_release(&self->memory);
    return status;
}
