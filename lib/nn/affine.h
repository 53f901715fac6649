/* outputs = inputs × W + b, with or without a ReLU. All that a net learns is in such maps. */
#ifndef NN_AFFINE_H
#define NN_AFFINE_H

#include "base/arena.h"
#include "math/kernels.h"

/* Which products round their operands to bf16. A narrow map's never do. */
typedef enum rounding {
    ROUND_ALIKE = -1, /* None, and a row's outputs have the same bits in any batch. Forward only. */
    ROUND_NONE,
    ROUND_BACKWARD,
    ROUND_HIDDEN, /* Forward too, except where the inputs are observations. */
    ROUND_ALL
} rounding;

typedef struct affine {
    const char *weight_name, *bias_name; /* In files, after `prefix`. */
    uint32_t inputs, outputs;            /* Without inputs, it is a free vector. */
    float gain;       /* Of the first weights, which are orthogonal; a head's comes from its net. */
    float first_bias; /* What each bias starts as. */
    uint32_t blocks;  /* If above 1, so many equal parts of the outputs are each orthogonal. */
    bool rectified;   /* It ends in a ReLU. */
    bool narrow;      /* It has few outputs and no ReLU, and keeps W as [outputs][inputs]. */
    bool first;       /* Its inputs are observations. */

    /* The net fills in the rest. */
    uint32_t encoded; /* So many of a first map's last inputs come from an encoder instead. */
    const kernels *math;
    const char *prefix;      /* "layers.L." in a layer or a head, and else empty. */
    const float *parameters; /* The net's block. */
    size_t weights, bias;    /* In such a block: W, [inputs][outputs], and b, [outputs]. */
} affine;

/* W as one kind of product reads it: rounded, or transposed, or both. */
typedef struct affine_copy {
    float *room; /* Null leaves each product to make its own. */
    bool made;
} affine_copy;

/* A map in one thread's hands. Whoever changes the map, its weights or the precision calls
 * affine_begin again. */
typedef struct affine_pass {
    const affine *map;
    rounding precision;
    affine_copy forward, backward;
} affine_pass;

/* Makes room for the copies. Failures stay in the arena's status. */
void affine_allocate(affine_pass *self, arena *memory, const affine *map, bool training);

static inline void affine_begin(affine_pass *self, const affine *map, rounding precision) {
    self->map = map;
    self->precision = precision;
    self->forward.made = self->backward.made = false;
}

/* `inputs` is [rows][inputs] and `outputs` is [rows][outputs]. */
void affine_forward(affine_pass *self, float *outputs, const float *inputs, size_t rows);

/* Each adds to its result or overwrites it. With a ReLU, call the first one first: it reads
 * `outputs`, and turns `output_gradients` into those before the ReLU, which the second takes. */
void affine_backward_parameters(const affine_pass *self, float *gradient, float *output_gradients,
                                const float *inputs, const float *outputs, size_t rows,
                                bool accumulate);
void affine_backward_inputs(affine_pass *self, float *input_gradients,
                            const float *output_gradients, size_t rows, bool accumulate);

#endif
