/* A net's list of operations, and its block of parameters. */
#include "nn/net.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "nn/dispatch.h"
#include "nn/operation.h"

#include <stdio.h>
#include <string.h>

#define OPERATION(name) extern const operation_kind name##_operation;
#include "nn/operations.def"
#undef OPERATION

#define OPERATION(name) &name##_operation,
const operation_kind *const operation_kinds[] = {
#include "base/integers.h"
#include "nn/operations.def"
    NULL};

const operation_kind *operation_find(const char *name, size_t length) {
    const operation_kind *const *kind = operation_kinds;
    while (*kind && !text_spells((*kind)->name, name, length))
        kind++;
    return *kind;
}

/* Reads one layer and moves `text` past it. Null if there is none. */
static const operation_kind *parse_layer(uint32_t *width, const char **text) {
    size_t letters = strcspn(*text, "0123456789-"), digits = strspn(*text + letters, "0123456789");
    const operation_kind *kind = operation_find(*text, letters);
    *width = 0;
    for (size_t i = 0; i < digits && *width <= NET_MAX_WIDTH; i++)
        *width = *width * 10 + (uint32_t)((*text)[letters + i] - '0');
    *text += letters + digits;
    bool whole = digits > 0 && (**text == '-' || **text == '\0');
    return whole && kind && kind->stage == STAGE_LAYER ? kind : NULL;
}

e2c_status net_layers_parse(net_layers *layers, const char *text, const char *key) {
    net_layers parsed = {0};
    const char *at = text;
    do {
        uint32_t width;
        const operation_kind *kind = parse_layer(&width, &at);
        if (!kind)
            return FAIL(
                E2C_ERROR_ARGUMENT,
                "%s: layer %u of \"%s\" is not a known kind and a width, as in dense128-gru128",
                key, parsed.count + 1, text);
        if (width < 1 || width > NET_MAX_WIDTH)
            return FAIL(E2C_ERROR_ARGUMENT, "%s: layer %u of \"%s\" needs a width from 1 to %d",
                        key, parsed.count + 1, text, NET_MAX_WIDTH);
        if (parsed.count == NET_MAX_LAYERS)
            return FAIL(E2C_ERROR_ARGUMENT, "%s: \"%s\" has more than %d layers", key, text,
                        NET_MAX_LAYERS);
        parsed.at[parsed.count].kind = kind;
        parsed.at[parsed.count++].width = width;
    } while (*at++ == '-');
    *layers = parsed;
    return E2C_OK;
}

/* Gives `count` floats of the block, starting on a cache line. */
static size_t reserve(net *self, size_t count) {
    size_t offset = self->parameter_count;
    self->parameter_count += whole_vectors(count);
    return offset;
}

void operation_add_maps(operation *self, arena *memory, const affine *maps, uint32_t count) {
    if (ALLOCATE(memory, self->maps, count))
        memcpy(self->maps, maps, (self->map_count = count) * sizeof *maps);
}

/* A `width` of 0 stands for that of its inputs. */
static operation *append(net *self, arena *memory, const operation_kind *kind, uint32_t width) {
    operation *next = &self->operations[self->operation_count];
    uint32_t inputs = self->operation_count++ ? next[-1].outputs : self->shape.inputs;
    *next = (operation){kind,
                        &self->shape,
                        inputs,
                        width ? width : inputs,
                        self->state_size,
                        .first = self->map_count == 0};
    if (kind->describe)
        kind->describe(next, memory);
    self->state_size += kind->memory * next->outputs;
    self->map_count += next->map_count;
    return next;
}

static void append_wanted(net *self, arena *memory, operation_stage stage) {
    for (const operation_kind *const *kind = operation_kinds; *kind; kind++)
        if ((*kind)->stage == stage && (!(*kind)->wanted || (*kind)->wanted(&self->shape)))
            append(self, memory, *kind, 0);
}

static void list_operations(net *self, arena *memory) {
    const net_layers *layers = &self->shape.layers;
    append_wanted(self, memory, STAGE_NORMALISE);
    self->first_trained = self->operation_count;
    append_wanted(self, memory, STAGE_ENCODE);
    operation *numbered = &self->operations[self->operation_count];
    for (uint32_t i = 0; i < layers->count; i++)
        append(self, memory, layers->at[i].kind, layers->at[i].width);
    if (numbered->maps) /* Observations reach it, through an encoder too. */
        numbered->maps->first = true;
    if (numbered->maps && self->shape.normaliser)
        numbered->maps->encoded = numbered->inputs - self->shape.views->group->observation_size;
    self->head = self->operation_count;
    append_wanted(self, memory, STAGE_HEAD);
    append_wanted(self, memory, STAGE_DISTRIBUTION);
    for (uint32_t i = 0; i <= layers->count; i++)
        snprintf(numbered[i].prefix, sizeof numbered->prefix, "layers.%u.", i);
}

net *net_describe(arena *memory, const net_shape *shape) {
    size_t most = shape->layers.count + sizeof operation_kinds / sizeof *operation_kinds;
    net *self;
    if (!ALLOCATE(memory, self, 1) || !ALLOCATE(memory, self->operations, most))
        return NULL;
    self->shape = *shape;
    list_operations(self, memory);
    affine **next = ALLOCATE(memory, self->maps, self->map_count);
    if (!ALLOCATE(memory, self->staging, 1))
        return NULL;
    mutex_init(&self->staging->lock);
    for (operation *each = self->operations; each < self->operations + self->operation_count;
         each++)
        for (affine *map = each->maps; map && map < each->maps + each->map_count; *next++ = map++) {
            map->math = shape->math;
            map->prefix = each->prefix;
            map->weights = reserve(self, (size_t)map->inputs * map->outputs);
            map->bias = reserve(self, map->outputs);
        }
    return self;
}

net *net_allocate(arena *memory, net *self) {
    if (!self)
        return NULL;
    ALLOCATE(memory, self->parameters, self->parameter_count);
    size_t largest = 0;
    for (uint32_t i = 0; i < self->map_count; i++) {
        affine *map = self->maps[i];
        size_t size = (size_t)map->inputs * map->outputs;
        map->parameters = self->parameters;
        largest = MAX(largest, MAX(size, map->outputs));
    }
    return ALLOCATE(memory, self->staging->values, largest) ? self : NULL;
}

net *net_create(arena *memory, const net_shape *shape) {
    return net_allocate(memory, net_describe(memory, shape));
}

float *net_parameters(const net *self) {
    return self->parameters;
}

size_t net_parameter_count(const net *self) {
    return self->parameter_count;
}

size_t net_extras_offset(const net *self) {
    return self->maps[self->map_count - 1]->bias;
}

uint32_t net_state_size(const net *self) {
    return self->state_size;
}

void net_rescale_output(net *self, uint32_t output, float scale, float shift) {
    const affine *head = self->operations[self->head].maps;
    float *weights = self->parameters + head->weights;
    for (size_t i = 0; i < head->inputs; i++)
        weights[head->narrow ? (size_t)output * head->inputs + i : i * head->outputs + output] *=
            scale;
    float *bias = self->parameters + head->bias + output;
    *bias = *bias * scale + shift;
}
