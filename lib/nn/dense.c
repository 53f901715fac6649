/* A dense layer, max(x W + b, 0), and the head, which is one without the ReLU. */
#include "nn/dispatch.h"
#include "nn/operation.h"

#include <math.h>

static void describe_dense(operation *self, arena *memory) {
    affine map = {"weight",
                  "bias",
                  self->inputs,
                  self->outputs,
                  .gain = (float)M_SQRT2,
                  .rectified = true,
                  .first = self->first};
    operation_add_maps(self, memory, &map, 1);
}

static void describe_head(operation *self, arena *memory) {
    self->outputs = self->shape->outputs;
    affine map = {"weight", "bias", self->inputs, self->outputs,
                  .narrow = self->outputs < MOST_LANES};
    operation_add_maps(self, memory, &map, 1);
}

static void forward(const operation *self, const operation_pass *pass) {
    (void)self;
    affine_forward(pass->maps, pass->outputs, pass->inputs, pass->rows);
}

static void backward(const operation *self, const operation_pass *pass) {
    (void)self;
    affine_backward_parameters(pass->maps, pass->gradient, pass->output_gradients, pass->inputs,
                               pass->outputs, pass->rows, pass->accumulate);
    if (pass->input_gradients)
        affine_backward_inputs(pass->maps, pass->input_gradients, pass->output_gradients,
                               pass->rows, false);
}

static const char dense_source[] =
    "static void $_dense(float *out, const $_operation *self, const $_step *step) {\n"
    "    for (size_t i = 0; i < self->outputs; i++) {\n"
    "        float sum = $_row(self, 0, i, step->in, self->inputs);\n"
    "        out[i] = sum < 0 ? 0 : sum;\n"
    "    }\n"
    "}\n";

static const char head_source[] =
    "/* Gives the logits of each choice, then the mean of each control. */\n"
    "static void $_head(float *out, const $_operation *self, const $_step *step) {\n"
    "    for (size_t i = 0; i < self->outputs; i++)\n"
    "        out[i] = $_row(self, 0, i, step->in, self->inputs);\n"
    "}\n";

static graph_value write_graph(const operation *self, graph *out, graph_value in) {
    return graph_affine(out, self->maps, in, self->maps->rectified);
}

const operation_kind dense_operation = {
    .name = "dense",
    .stage = STAGE_LAYER,
    .describe = describe_dense,
    .forward = forward,
    .backward = backward,
    .source = dense_source,
    .write_graph = write_graph,
};
const operation_kind head_operation = {
    .name = "head",
    .stage = STAGE_HEAD,
    .describe = describe_head,
    .forward = forward,
    .backward = backward,
    .source = head_source,
    .write_graph = write_graph,
};
