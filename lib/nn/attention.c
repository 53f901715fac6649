/* The encoder of lists of entities. It copies a row, and puts an encoding in place of each span.
 *
 * Each entity passes two small layers, the first shifted by the agent's own observation. A list's
 * encoding is each feature's largest value, which no crowd can dilute, and the features' mean under
 * attention. Neither grows with the count. The second layer has no ReLU: under one, training turns
 * most features off for good. docs/algorithm.md has the formulas. */
#include "nn/attention.h"

#include "nn/dispatch.h"
#include "nn/operation.h"

#include <float.h>
#include <math.h>

/* The standard deviations that each map starts with, for standard inputs. The agent's observation
 * should not drown its entities at first, nor their encodings that observation. */
#define CONTEXT_DEVIATION 0.1f
#define EMBED_DEVIATION 1.0f
#define FEATURE_DEVIATION 0.25f
/* Without a bias, an entity in the middle of its range would look like none at all. */
#define FEATURE_BIAS 0.1f

enum { MAP_CONTEXT, MAP_EMBED, MAP_FEATURES, LIST_MAPS };

enum {
    BLOCK = 96,        /* Entities at a time, whose activations fit the first cache. */
    STRIP = MOST_LANES /* Entities that are normalised as one row, so that vectors are full. */
};

/* Where one view's list is, and where in the outputs its encoding goes. */
typedef struct view_list {
    entity_span span;
    size_t output;
} view_list;

/* One list of a group, in all the views that a batch has of that group. */
typedef struct list_tape {
    uint32_t run, index; /* Among the shape's views, and their group's lists. */
    size_t output;       /* Of the first view's encoding, in a row. */
    view_list *views;
    float *observations, *contexts, *context_gradients, *totals; /* A row for each view. */
    float *entities, *hidden, *features; /* Of every entity in training, and else of one block. */
    normaliser strip;
} list_tape;

typedef struct encoder_tape {
    list_tape *lists; /* [maps / LIST_MAPS] */
    list_state *states;
    float *hidden_gradients, *feature_gradients; /* Of one block; null unless it trains. */
} encoder_tape;

#define EACH_VIEWS(self)                                                                           \
    for (const net_views *views = (self)->shape->views;                                            \
         views < (self)->shape->views + (self)->shape->view_count; views++)

static size_t encoded_size(const team_group *group) {
    return group->observation_size + (size_t)ENCODING_SIZE * group->list_count;
}

static bool wanted(const net_shape *shape) {
    for (uint32_t i = 0; i < shape->view_count; i++)
        if (shape->views[i].group->list_count)
            return true;
    return false;
}

/* Orthogonal weights spread few inputs thinly over many outputs, and the gain makes up for that. */
static affine describe_map(arena *memory, uint32_t list, const char *name, uint32_t inputs,
                           uint32_t outputs, float deviation) {
    float spread = inputs && inputs < outputs ? (float)outputs / (float)inputs : 1;
    return (affine){arena_format(memory, "encoder.%u.%s.weight", list, name),
                    arena_format(memory, "encoder.%u.%s.bias", list, name),
                    inputs,
                    outputs,
                    .gain = deviation * sqrtf(spread),
                    .first = true};
}

static void describe(operation *self, arena *memory) {
    uint32_t lists = 0;
    EACH_VIEWS(self) {
        lists += views->group->list_count;
        self->outputs +=
            (uint32_t)(views->count * (encoded_size(views->group) - view_size(views->group)));
    }
    affine *maps = ALLOCATE(memory, self->maps, (size_t)lists * LIST_MAPS);
    EACH_VIEWS(self) {
        const team_group *group = views->group;
        for (uint32_t i = 0; maps && i < group->list_count; i++, maps += LIST_MAPS) {
            uint32_t list = self->map_count / LIST_MAPS;
            maps[MAP_CONTEXT] = describe_map(memory, list, "context", group->observation_size,
                                             2 * ENCODER_WIDTH, CONTEXT_DEVIATION);
            maps[MAP_EMBED] = describe_map(memory, list, "embed", group->lists[i].entity_size,
                                           ENCODER_WIDTH, EMBED_DEVIATION);
            maps[MAP_FEATURES] = describe_map(memory, list, "features", ENCODER_WIDTH,
                                              ENCODER_WIDTH, FEATURE_DEVIATION);
            maps[MAP_EMBED].rectified = true;
            maps[MAP_FEATURES].first = false;
            maps[MAP_FEATURES].first_bias = FEATURE_BIAS;
            self->map_count += LIST_MAPS;
            if (self->exported_scratch < group->lists[i].entity_size)
                self->exported_scratch = group->lists[i].entity_size;
        }
    }
}

static void allocate_list(list_tape *list, arena *memory, const net_shape *network, size_t rows,
                          bool training) {
    const team_group *group = network->views[list->run].group;
    const team_list *shape = &group->lists[list->index];
    size_t views = times(rows, network->views[list->run].count);
    size_t entities = training ? times(views, shape->max_count) : BLOCK;
    ALLOCATE(memory, list->views, views);
    ALLOCATE(memory, list->observations, times(views, group->observation_size));
    ALLOCATE(memory, list->contexts, times(views, (size_t)2 * ENCODER_WIDTH));
    ALLOCATE(memory, list->context_gradients,
             training ? times(views, (size_t)2 * ENCODER_WIDTH) : 0);
    ALLOCATE(memory, list->totals, times(views, MOST_LANES));
    ALLOCATE(memory, list->hidden, times(entities, ENCODER_WIDTH));
    ALLOCATE(memory, list->features, times(entities, ENCODER_WIDTH));
    ALLOCATE(memory, list->entities, times(entities + STRIP, shape->entity_size));
    normaliser_init(&list->strip, memory, network->math, STRIP * shape->entity_size);
}

static void *create_tape(const operation *self, arena *memory, size_t steps, size_t rows,
                         bool training) {
    encoder_tape *tape;
    if (!ALLOCATE(memory, tape, 1) || !ALLOCATE(memory, tape->lists, self->map_count / LIST_MAPS))
        return NULL;
    ALLOCATE(memory, tape->states, BLOCK);
    if (training) {
        ALLOCATE(memory, tape->hidden_gradients, (size_t)BLOCK * ENCODER_WIDTH);
        ALLOCATE(memory, tape->feature_gradients, (size_t)BLOCK * ENCODER_WIDTH);
    }
    uint32_t made = 0;
    size_t growth = 0;
    EACH_VIEWS(self) {
        const team_group *group = views->group;
        size_t output = views->offset + growth + group->observation_size;
        for (uint32_t i = 0; i < group->list_count; i++, made++, output += ENCODING_SIZE) {
            tape->lists[made] = (list_tape){
                .run = (uint32_t)(views - self->shape->views), .index = i, .output = output};
            allocate_list(&tape->lists[made], memory, self->shape, times(steps, rows), training);
        }
        growth += views->count * (encoded_size(group) - view_size(group));
    }
    return tape;
}

/* One list's part in a pass, and how far its entities have been taken. */
typedef struct list_pass {
    const operation *encoder;
    const operation_pass *pass;
    const net_views *views;
    const team_list *shape;
    affine_pass *maps;
    list_tape *tape;
    size_t view_count;
    size_t view, taken; /* The next entity's view, and its place in that view's list. */
    size_t stored;      /* Entities of earlier blocks that the tape holds. */
} list_pass;

static list_pass begin_list(const operation *self, const operation_pass *pass, uint32_t index) {
    list_tape *tape = &((encoder_tape *)pass->tape)->lists[index];
    const net_views *views = &self->shape->views[tape->run];
    return (list_pass){self,
                       pass,
                       views,
                       &views->group->lists[tape->index],
                       pass->maps + (size_t)index * LIST_MAPS,
                       tape,
                       .view_count = pass->rows * views->count};
}

/* Notes each view's list and copies its observation. The entities of a minibatch are scattered, so
 * they are all asked for now. */
static void gather_views(const list_pass *self) {
    const net_views *views = self->views;
    const list_tape *tape = self->tape;
    size_t own = views->group->observation_size, members = views->count, rows = self->pass->rows;
    size_t inputs = self->encoder->inputs, outputs = self->encoder->outputs;
    for (size_t member = 0; member < members; member++) {
        const float *first = self->pass->inputs + views->offset + member * view_size(views->group);
        size_t output = tape->output + member * encoded_size(views->group);
        kernels_copy_rows(self->encoder->shape->math, tape->observations + member * own,
                          members * own, first, inputs, rows, own);
        first += own + (size_t)tape->index * SPAN_SIZE;
        for (size_t row = 0; row < rows; row++) {
            entity_span span = span_read(first + row * inputs);
            __builtin_prefetch(span.values);
            tape->views[row * members + member] = (view_list){span, output + row * outputs};
        }
    }
}

/* The rest of the current view's list, or as much of it as there is room for. */
static void take_entities(list_state *state, list_pass *self, size_t room) {
    const list_tape *tape = self->tape;
    view_list list = tape->views[self->view];
    size_t context = self->view * 2 * ENCODER_WIDTH, left = list.span.count - self->taken;
    state->raw = left ? list.span.values + self->taken * self->shape->entity_size : NULL;
    state->encoding = self->pass->outputs + list.output;
    state->context = tape->contexts + context;
    state->totals = tape->totals + self->view * MOST_LANES;
    state->count = (uint32_t)at_most(left, room);
    state->first = self->taken == 0;
    state->last = left <= room;
    if (self->pass->output_gradients) {
        state->encoding_gradient = self->pass->output_gradients + list.output;
        state->context_gradient = tape->context_gradients + context;
    }
    self->view += left <= room;
    self->taken = left <= room ? 0 : self->taken + room;
}

/* Both passes divide the entities into the same blocks. */
static entity_block next_block(list_pass *self) {
    const encoder_tape *shared = self->pass->tape;
    entity_block block = {.lists = shared->states,
                          .entity_size = self->shape->entity_size,
                          .entities =
                              self->tape->entities + self->stored * self->shape->entity_size,
                          .hidden = self->tape->hidden + self->stored * ENCODER_WIDTH,
                          .features = self->tape->features + self->stored * ENCODER_WIDTH,
                          .hidden_gradients = shared->hidden_gradients,
                          .feature_gradients = shared->feature_gradients};
    while (self->view < self->view_count && block.entity_count < BLOCK &&
           block.list_count < BLOCK) {
        take_entities(&shared->states[block.list_count], self, BLOCK - block.entity_count);
        block.entity_count += shared->states[block.list_count++].count;
    }
    self->stored += shared->hidden_gradients ? block.entity_count : 0;
    return block;
}

static void fill_strip(const list_pass *self) {
    const normaliser *all = self->views->entities, *strip = &self->tape->strip;
    size_t first = self->shape->first_feature, size = self->shape->entity_size;
    kernels_copy_rows(strip->math, strip->centre, size, all->centre + first, 0, STRIP, size);
    kernels_copy_rows(strip->math, strip->scale, size, all->scale + first, 0, STRIP, size);
}

static void forward_list(list_pass self) {
    const nn_table *vector = SIMD_TABLE(nn, self.encoder->shape->math);
    const affine *embed = self.maps[MAP_EMBED].map;
    list_tape *tape = self.tape;
    fill_strip(&self);
    gather_views(&self);
    affine_forward(&self.maps[MAP_CONTEXT], tape->contexts, tape->observations, self.view_count);
    while (self.view < self.view_count) {
        entity_block block = next_block(&self);
        vector->gather_entities(&block);
        /* Whatever follows the last entity in its strip is normalised too, and never read. */
        normaliser_apply(&tape->strip, block.entities, tape->strip.size, block.entities,
                         (block.entity_count + STRIP - 1) / STRIP);
        vector->embed_entities(&block, embed->parameters + embed->weights,
                               embed->parameters + embed->bias);
        affine_forward(&self.maps[MAP_FEATURES], block.features, block.hidden, block.entity_count);
        vector->pool_entities(&block);
    }
}

static void copy_all_but_spans(const operation *self, const operation_pass *pass) {
    const kernels *math = self->shape->math;
    float *out = pass->outputs;
    size_t copied = 0;
    EACH_VIEWS(self) {
        const team_group *group = views->group;
        for (size_t member = 0; member < views->count; member++) {
            size_t spans = views->offset + member * view_size(group) + group->observation_size;
            kernels_copy_rows(math, out, self->outputs, pass->inputs + copied, self->inputs,
                              pass->rows, spans - copied);
            out += spans - copied + (size_t)ENCODING_SIZE * group->list_count;
            copied = spans + (size_t)SPAN_SIZE * group->list_count;
        }
    }
    kernels_copy_rows(math, out, self->outputs, pass->inputs + copied, self->inputs, pass->rows,
                      self->inputs - copied);
}

static void forward(const operation *self, const operation_pass *pass) {
    copy_all_but_spans(self, pass);
    for (uint32_t list = 0; list < self->map_count / LIST_MAPS; list++)
        forward_list(begin_list(self, pass, list));
}

static void backward_list(list_pass self) {
    const nn_table *vector = SIMD_TABLE(nn, self.encoder->shape->math);
    const list_tape *tape = self.tape;
    float *gradient = self.pass->gradient;
    bool accumulate = self.pass->accumulate;
    memset(tape->context_gradients, 0, self.view_count * 2 * ENCODER_WIDTH * sizeof(float));
    for (; self.view < self.view_count; accumulate = true) {
        entity_block block = next_block(&self);
        vector->pool_entities_backward(&block);
        affine_backward_parameters(&self.maps[MAP_FEATURES], gradient, block.feature_gradients,
                                   block.hidden, NULL, block.entity_count, accumulate);
        affine_backward_inputs(&self.maps[MAP_FEATURES], block.hidden_gradients,
                               block.feature_gradients, block.entity_count, false);
        affine_backward_parameters(&self.maps[MAP_EMBED], gradient, block.hidden_gradients,
                                   block.entities, block.hidden, block.entity_count, accumulate);
        vector->embed_entities_backward(&block);
    }
    affine_backward_parameters(&self.maps[MAP_CONTEXT], gradient, tape->context_gradients,
                               tape->observations, NULL, self.view_count, self.pass->accumulate);
}

static void backward(const operation *self, const operation_pass *pass) {
    for (uint32_t list = 0; list < self->map_count / LIST_MAPS; list++)
        backward_list(begin_list(self, pass, list));
}

static size_t constants(const operation *self, operation_constant *list) {
    const normaliser *entities = self->shape->views->entities;
    list[0] = (operation_constant){"entity_centre", TENSOR_F32, entities->size, entities->centre};
    list[1] = (operation_constant){"entity_scale", TENSOR_F32, entities->size, entities->scale};
    return 2;
}

static const char source[] =
    "static float $_larger(float first, float second) {\n"
    "    return first > second ? first : second;\n"
    "}\n"
    "\n"
    "/* One list's encoding: each feature's largest value, then its mean under attention. */\n"
    "static void $_encode(float *out, const $_operation *self, const $_step *step, size_t list,\n"
    "    const float *centre, const float *scale) {\n"
    "    enum { WIDTH = 32, HEADS = 4 };\n"
    "    size_t size = step->group->entity_sizes[list];\n"
    "    float context[2 * WIDTH], hidden[WIDTH], features[WIDTH], totals[HEADS] = {1, 1, 1, 1};\n"
    "    for (size_t c = 0; c < 2 * WIDTH; c++) {\n"
    "        context[c] = $_row(self, 3 * list, c, step->in, step->group->observation_size);\n"
    "        out[c] = 0;\n"
    "    }\n"
    "    for (size_t entity = 0; entity < step->counts[list]; entity++) {\n"
    "        const float *raw = step->entities[list] + entity * size;\n"
    "        float weights[HEADS] = {0};\n"
    "        for (size_t i = 0; i < size; i++)\n"
    "            step->scratch[i] = $_clamp(asinhf((raw[i] - centre[i]) * scale[i]), -8, 8);\n"
    "        for (size_t c = 0; c < WIDTH; c++)\n"
    "            hidden[c] =\n"
    "                $_larger($_row(self, 3 * list + 1, c, step->scratch, size) + context[c], 0);\n"
    "        for (size_t c = 0; c < WIDTH; c++) {\n"
    "            features[c] = $_row(self, 3 * list + 2, c, hidden, WIDTH);\n"
    "            weights[c % HEADS] += context[WIDTH + c] * features[c];\n"
    "        }\n"
    "        for (size_t head = 0; head < HEADS; head++)\n"
    "            totals[head] += weights[head] = expf(weights[head] < 60 ? weights[head] : 60);\n"
    "        for (size_t c = 0; c < WIDTH; c++) {\n"
    "            out[c] = $_larger(out[c], features[c]);\n"
    "            out[WIDTH + c] += weights[c % HEADS] * features[c];\n"
    "        }\n"
    "    }\n"
    "    for (size_t c = 0; c < WIDTH; c++)\n"
    "        out[WIDTH + c] /= totals[c % HEADS];\n"
    "}\n"
    "\n"
    "static void $_attention(float *out, const $_operation *self, const $_step *step) {\n"
    "    const $_group *group = step->group;\n"
    "    const float *centre = $_floats(self, 6 * (size_t)group->list_count);\n"
    "    const float *scale = $_floats(self, 6 * (size_t)group->list_count + 1);\n"
    "    for (size_t i = 0; i < group->observation_size; i++)\n"
    "        *out++ = step->in[i];\n"
    "    for (size_t list = 0; list < group->list_count; list++) {\n"
    "        $_encode(out + 64 * list, self, step, list, centre, scale);\n"
    "        centre += group->entity_sizes[list];\n"
    "        scale += group->entity_sizes[list];\n"
    "    }\n"
    "}\n";

static graph_value encode_in_graph(const operation *self, graph *out, graph_value own,
                                   uint32_t index) {
    const net_views *views = self->shape->views;
    const team_list *list = &views->group->lists[index];
    const affine *maps = self->maps + (size_t)index * LIST_MAPS;
    graph_value present = out->lists[index].present;
    graph_value context = graph_reshape(out, graph_affine(out, &maps[MAP_CONTEXT], own, false),
                                        true, (size_t)2 * ENCODER_WIDTH);
    graph_value values = normaliser_graph(views->entities, out, out->lists[index].entities,
                                          list->first_feature, list->entity_size);
    values = GRAPH_NODE(out, "Add", graph_affine(out, &maps[MAP_EMBED], values, false),
                        graph_slice(out, context, 0, ENCODER_WIDTH));
    values = graph_affine(out, &maps[MAP_FEATURES], GRAPH_NODE(out, "Relu", values), false);
    values = GRAPH_NODE(out, "Mul", values, present);

    /* The product with this gives each feature the score of its head. */
    float heads[ENCODER_WIDTH * ENCODER_WIDTH];
    for (size_t i = 0; i < COUNT_OF(heads); i++)
        heads[i] = (float)(i / ENCODER_WIDTH % ENCODER_HEADS == i % ENCODER_HEADS);
    graph_value scores =
        GRAPH_NODE(out, "Mul", values, graph_slice(out, context, ENCODER_WIDTH, ENCODER_WIDTH));
    scores =
        GRAPH_NODE(out, "MatMul", scores, graph_floats(out, heads, ENCODER_WIDTH, ENCODER_WIDTH));
    graph_value weights = GRAPH_NODE(out, "Exp", graph_clamp(out, scores, -FLT_MAX, LARGEST_SCORE));
    weights = GRAPH_NODE(out, "Mul", weights, present);
    graph_value sum = graph_reduce(out, "ReduceSum", GRAPH_NODE(out, "Mul", weights, values), 1);
    graph_value total =
        GRAPH_NODE(out, "Add", graph_reduce(out, "ReduceSum", weights, 1), graph_number(out, 1));
    graph_value peaks = GRAPH_NODE(out, "Relu", graph_reduce(out, "ReduceMax", values, 1));
    graph_value both = graph_join(out, peaks, GRAPH_NODE(out, "Div", sum, total));
    return graph_reshape(out, both, false, ENCODING_SIZE);
}

static graph_value write_graph(const operation *self, graph *out, graph_value in) {
    graph_value encoded = in;
    for (uint32_t list = 0; list < self->map_count / LIST_MAPS; list++)
        encoded = graph_join(out, encoded, encode_in_graph(self, out, in, list));
    return encoded;
}

const operation_kind attention_operation = {
    .name = "attention",
    .stage = STAGE_ENCODE,
    .wanted = wanted,
    .describe = describe,
    .create_tape = create_tape,
    .forward = forward,
    .backward = backward,
    .source = source,
    .write_graph = write_graph,
    .constants = constants,
};
