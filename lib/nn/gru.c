/* A gated recurrent layer, as in torch.nn.GRU:
 *
 *   r  = σ(x W_ir + b_ir + h W_hr + b_hr)
 *   z  = σ(x W_iz + b_iz + h W_hz + b_hz)
 *   n  = tanh(x W_in + b_in + r (h W_hn + b_hn))
 *   h' = (1 - z) n + z h
 *
 * This file has the products and the order of time; gru_simd.h has the gates. Only the products
 * with W_h must go step by step. The others take the whole sequence at once. */
#include "nn/dispatch.h"
#include "nn/operation.h"

#include <string.h>

/* Each map gives 3 × width values, for the gates r, z and n in that order. */
enum { OF_INPUT, OF_MEMORY };

/* What the forward pass leaves for the backward pass, which uses it up. */
typedef struct gru_tape {
    float *from_input;  /* [steps][rows][3 × width]: x W_i + b_i, then r, z, n, then gradients. */
    float *from_memory; /* [steps][rows][3 × width]: h W_h + b_h, then its gradient. */
    float *before;      /* [steps][rows][width]: h, the memory that each step starts with. */
    float *carried;     /* [rows][width]: the gradient in h. */
} gru_tape;

static void describe(operation *self, arena *memory) {
    uint32_t width = self->outputs;
    affine maps[] = {{"weight_ih", "bias_ih", self->inputs, 3 * width, .gain = 1, .blocks = 3,
                      .first = self->first},
                     {"weight_hh", "bias_hh", width, 3 * width, .gain = 1, .blocks = 3}};
    operation_add_maps(self, memory, maps, 2);
}

static void *create_tape(const operation *self, arena *memory, size_t steps, size_t rows,
                         bool training) {
    size_t size = times(times(steps, rows), self->outputs);
    gru_tape *tape;
    if (!ALLOCATE(memory, tape, 1))
        return NULL;
    ALLOCATE(memory, tape->from_input, times(size, 3));
    ALLOCATE(memory, tape->from_memory, times(size, 3));
    ALLOCATE(memory, tape->before, size);
    ALLOCATE(memory, tape->carried, training ? rows * self->outputs : 0);
    return tape;
}

static gru_step step_of(const gru_tape *tape, size_t step, size_t rows, size_t width) {
    size_t at = step * rows * width;
    return (gru_step){rows, width, tape->from_input + 3 * at, tape->from_memory + 3 * at,
                      tape->before + at};
}

/* Zeroes the rows of `values`, [rows][width], whose sequences start afresh at `step`. */
static void clear_fresh(float *values, const net_batch *batch, size_t step, size_t width) {
    for (size_t row = 0; batch->fresh && row < batch->rows; row++)
        if (batch->fresh[step * batch->rows + row] == MEMORY_CLEARED)
            memset(values + row * width, 0, width * sizeof(float));
}

/* Undoes the step for the rows whose memory is held. That is a step with z = 1, so with that on the
 * tape the backward pass gives the gates no gradient, and h all of it. */
static void hold(const gru_step *step, float *outputs, const uint8_t *fresh) {
    size_t width = step->width;
    for (size_t row = 0; row < step->rows; row++) {
        if (fresh[row] != MEMORY_HELD)
            continue;
        memcpy(outputs + row * width, step->before + row * width, width * sizeof(float));
        float *z = step->from_input + (3 * row + 1) * width;
        for (size_t i = 0; i < width; i++)
            z[i] = 1;
    }
}

static void forward(const operation *self, const operation_pass *pass) {
    const nn_table *simd = SIMD_TABLE(nn, self->shape->math);
    const net_batch *batch = pass->batch;
    const gru_tape *tape = pass->tape;
    size_t rows = batch->rows, width = self->outputs, size = rows * width;
    float *outputs = pass->outputs;
    affine_forward(&pass->maps[OF_INPUT], tape->from_input, pass->inputs, pass->rows);

    for (size_t t = 0; t < batch->steps; t++) {
        gru_step step = step_of(tape, t, rows, width);
        if (t == 0)
            kernels_copy_rows(self->shape->math, step.before, width, pass->memory,
                              pass->memory_stride, rows, width);
        else
            memcpy(step.before, outputs + (t - 1) * size, size * sizeof(float));
        clear_fresh(step.before, batch, t, width);
        affine_forward(&pass->maps[OF_MEMORY], step.from_memory, step.before, rows);
        simd->gru_cell_forward(&step, outputs + t * size);
        if (batch->fresh)
            hold(&step, outputs + t * size, batch->fresh + t * rows);
    }
    if (batch->steps)
        kernels_copy_rows(self->shape->math, pass->memory, pass->memory_stride,
                          outputs + (batch->steps - 1) * size, width, rows, width);
}

/* No gradient reaches the memory from before the batch. */
static void backward(const operation *self, const operation_pass *pass) {
    const nn_table *simd = SIMD_TABLE(nn, self->shape->math);
    affine_pass *of_input = &pass->maps[OF_INPUT], *of_memory = &pass->maps[OF_MEMORY];
    const gru_tape *tape = pass->tape;
    size_t rows = pass->batch->rows, width = self->outputs, size = rows * width;
    memset(tape->carried, 0, size * sizeof(float));

    for (size_t t = pass->batch->steps; t--;) {
        gru_step step = step_of(tape, t, rows, width);
        simd->gru_cell_backward(&step, tape->carried, pass->output_gradients + t * size);
        if (t > 0) {
            affine_backward_inputs(of_memory, tape->carried, step.from_memory, rows, true);
            clear_fresh(tape->carried, pass->batch, t, width);
        }
    }
    affine_backward_parameters(of_memory, pass->gradient, tape->from_memory, tape->before, NULL,
                               pass->rows, pass->accumulate);
    affine_backward_parameters(of_input, pass->gradient, tape->from_input, pass->inputs, NULL,
                               pass->rows, pass->accumulate);
    if (pass->input_gradients)
        affine_backward_inputs(of_input, pass->input_gradients, tape->from_input, pass->rows,
                               false);
}

static const char source[] =
    "static float $_sigmoid(float value) {\n"
    "    return 0.5f + 0.5f * tanhf(0.5f * value);\n"
    "}\n"
    "\n"
    "/* The gates are in the order reset, update, new. */\n"
    "static void $_gru(float *out, const $_operation *self, const $_step *step) {\n"
    "    size_t width = self->outputs;\n"
    "    float *memory = step->memory + self->memory_offset;\n"
    "    for (size_t i = 0; i < width; i++) {\n"
    "        float seen[3], kept[3];\n"
    "        for (size_t gate = 0; gate < 3; gate++) {\n"
    "            seen[gate] = $_row(self, 0, gate * width + i, step->in, self->inputs);\n"
    "            kept[gate] = $_row(self, 1, gate * width + i, memory, width);\n"
    "        }\n"
    "        float fresh = tanhf(seen[2] + $_sigmoid(seen[0] + kept[0]) * kept[2]);\n"
    "        out[i] = fresh + $_sigmoid(seen[1] + kept[1]) * (memory[i] - fresh);\n"
    "    }\n"
    "    for (size_t i = 0; i < width; i++)\n"
    "        memory[i] = out[i];\n"
    "}\n";

/* Spelt out, as not every runtime has ONNX's own GRU. */
static graph_value write_graph(const operation *self, graph *out, graph_value in) {
    size_t width = self->outputs;
    graph_value seen = graph_affine(out, &self->maps[OF_INPUT], in, false);
    graph_value kept = graph_affine(out, &self->maps[OF_MEMORY], out->memory, false);
    graph_value gates = GRAPH_NODE(out, "Sigmoid", GRAPH_NODE(out, "Add", seen, kept));
    graph_value r = graph_slice(out, gates, 0, width), z = graph_slice(out, gates, width, width);
    graph_value n = GRAPH_NODE(out, "Mul", r, graph_slice(out, kept, 2 * width, width));
    n = GRAPH_NODE(out, "Tanh",
                   GRAPH_NODE(out, "Add", graph_slice(out, seen, 2 * width, width), n));
    graph_value held = GRAPH_NODE(out, "Mul", z, GRAPH_NODE(out, "Sub", out->memory, n));
    return out->memory = GRAPH_NODE(out, "Add", n, held);
}

const operation_kind gru_operation = {
    .name = "gru",
    .stage = STAGE_LAYER,
    .memory = 1,
    .describe = describe,
    .create_tape = create_tape,
    .forward = forward,
    .backward = backward,
    .source = source,
    .write_graph = write_graph,
};
