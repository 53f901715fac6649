/* One entry in a network's list, and what each kind of entry provides. A kind is one file and one
 * row of operations.def; nothing else knows it by name. docs/architecture.md has the recipe. */
#ifndef NN_OPERATION_H
#define NN_OPERATION_H

#include "nn/graph.h"
#include "nn/net.h"

/* The list runs through these in order. Gradients train those from the encoder to the head. */
typedef enum operation_stage {
    STAGE_NORMALISE,
    STAGE_ENCODE,
    STAGE_LAYER,
    STAGE_HEAD,
    STAGE_DISTRIBUTION
} operation_stage;

struct operation {
    const operation_kind *kind;
    const net_shape *shape;
    uint32_t inputs, outputs; /* Floats in a row. */
    uint32_t memory_offset;   /* In a row of the net's memory. */
    char prefix[24];          /* Of its tensors' names. */
    bool first;               /* Nothing before it learns, so its inputs need no gradient. */

    affine *maps; /* All that it learns. */
    uint32_t map_count;
    uint32_t exported_scratch; /* Floats that its C source needs in `step->scratch`. */
};

/* One operation's part in a batch. Arrays are [steps][rows][its inputs or outputs]. */
typedef struct operation_pass {
    const net_batch *batch;
    size_t rows; /* Of all steps. */
    const float *inputs;
    float *outputs;
    affine_pass *maps; /* In the order of its own. */
    void *tape;
    float *memory; /* Its own in the first sequence, if it has any. */
    size_t memory_stride;

    /* For `backward` alone. */
    float *output_gradients; /* A hidden operation may overwrite them. */
    float *input_gradients;  /* Null for the first. */
    float *gradient;         /* Laid out like the net's parameters. */
    bool accumulate;         /* Whether to add to `gradient`, or to overwrite its maps' part. */
} operation_pass;

/* An array that exported code needs beside the maps. A group's actors all have the same. */
typedef struct operation_constant {
    const char *name;
    tensor_type type; /* TENSOR_F32 or TENSOR_U32. */
    size_t count;
    const void *values;
} operation_constant;

enum { MOST_CONSTANTS = 8 };

struct operation_kind {
    const char *name;
    operation_stage stage;
    uint32_t memory; /* Floats that a sequence remembers for each output. */

    /* Whether a net of this shape has one; null if all do. The user asks for a layer by name. */
    bool (*wanted)(const net_shape *shape);

    /* Calls operation_add_maps, and may change `outputs`, which start as a layer's width or else as
     * `inputs`. It allocates little, as a file's claims are not yet checked. May be null. */
    void (*describe)(operation *self, arena *memory);

    /* Room for one thread, in batches up to this size. May be null. */
    void *(*create_tape)(const operation *self, arena *memory, size_t steps, size_t rows,
                         bool training);
    void (*forward)(const operation *self, const operation_pass *pass);
    void (*backward)(const operation *self, const operation_pass *pass); /* If it is trained. */

    /* For one row of an exported C file, with `$` for the prefix, this defines
     *     static void $_NAME(float *out, const $_operation *self, const $_step *step)
     * `self->arrays` holds each map's weight and bias as PyTorch has them, then the constants. */
    const char *source;
    size_t (*constants)(const operation *self, operation_constant *list); /* May be null. */

    /* Adds its forward pass to an ONNX graph, and gives its outputs. */
    graph_value (*write_graph)(const operation *self, graph *out, graph_value in);
};

/* The table, which ends with a null. */
extern const operation_kind *const operation_kinds[];

/* The kind that the first `length` bytes of `name` spell, or null. */
const operation_kind *operation_find(const char *name, size_t length);

/* Copies the descriptions of all the operation's maps. */
void operation_add_maps(operation *self, arena *memory, const affine *maps, uint32_t count);

#endif
