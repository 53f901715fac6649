/* A network as a list of operations (operation.h), over batches of sequences. An actor's runs from
 * raw observations to actions: normalise, encode, layers, head, distribution. A critic's has only
 * the middle, which gradients train. Every batch is [steps][rows][values], without padding. */
#ifndef NN_NET_H
#define NN_NET_H

#include "nn/affine.h"
#include "nn/views.h"
#include "platform/threads.h"

enum { NET_MAX_LAYERS = 8, NET_MAX_WIDTH = 4096 };

typedef struct operation operation;
typedef struct operation_kind operation_kind;

typedef struct net_layers {
    uint32_t count;
    struct {
        const operation_kind *kind;
        uint32_t width;
    } at[NET_MAX_LAYERS];
} net_layers;

/* Reads "dense128-gru128-dense128". An error names `key`. */
e2c_status net_layers_parse(net_layers *layers, const char *text, const char *key);

/* What a list follows from. Whatever it points to outlives the net. */
typedef struct net_shape {
    const kernels *math;
    net_layers layers;
    uint32_t inputs, outputs; /* Of the first operation, and of the head. */

    const net_views *views; /* In the order of their offsets. */
    uint32_t view_count;

    /* Null in a critic. */
    const normaliser *normaliser;
    const action_space *actions;
    const float *cutoff; /* See distribution.h. */
} net_shape;

/* Room for one tensor in PyTorch's layout. Threads may save one net at once, so they take turns. */
typedef struct net_staging {
    thread_mutex lock;
    float *values;
} net_staging;

typedef struct net {
    net_shape shape;
    operation *operations;
    uint32_t operation_count, first_trained, head; /* The last two are places in the list. */
    affine **maps;                                 /* Of all operations, in order. */
    uint32_t map_count, state_size;
    float *parameters;
    size_t parameter_count;
    net_staging *staging;
} net;

/* A net is built in two steps, between which net_serialise can verify that a file holds its
 * tensors. net_create takes both. Each gives null on failure, which stays in the arena's status. */
net *net_describe(arena *memory, const net_shape *shape);
net *net_allocate(arena *memory, net *self);
net *net_create(arena *memory, const net_shape *shape);

/* Random orthogonal weights, times each map's gain, or `head_gain`. Biases start as their maps say.
 */
void net_initialise(net *self, uint64_t seed, float head_gain);

/* All parameters are one block, in a layout of the net's own, which gradients share. Its padding
 * is zero and has zero gradient. The size is a multiple of 16. */
float *net_parameters(const net *self);
size_t net_parameter_count(const net *self);

/* Where an actor's block has the log standard deviations. */
size_t net_extras_offset(const net *self);

/* Floats of recurrent memory for each sequence. */
uint32_t net_state_size(const net *self);

/* Makes one output scale × what it was + shift. */
void net_rescale_output(net *self, uint32_t output, float scale, float shift);

/* Each map's weight and then its bias, as PyTorch names and shapes them: "layers.0.weight",
 * "layers.0.bias", "layers.1.weight_ih", ..., "log_std". Some may be empty. */
typedef struct net_tensor {
    char name[64];
    uint32_t rows, columns; /* `columns` is 0 for a bias. */
    size_t size;
} net_tensor;

uint32_t net_tensor_count(const net *self);
net_tensor net_tensor_at(const net *self, uint32_t index);

/* Copies a tensor, in PyTorch's layout, out of or into any block with the net's layout. */
void net_tensor_get(float *tensor, const net *self, const float *block, uint32_t index);
void net_tensor_set(float *block, const net *self, const float *tensor, uint32_t index);

/* Serialises a block as the tensors that are not empty, each named "PREFIX.NAME". */
void net_serialise(archive *file, const net *self, float *block, const char *prefix);

/* One thread's activations. It serves any net with the same shape as the one it was made for. */
typedef struct net_tape net_tape;

/* For batches of at most `rows` sequences and `steps` steps; `training` allows net_backward. */
net_tape *net_tape_create(arena *memory, const net *self, uint32_t steps, uint32_t rows,
                          bool training);

/* Gives a tape, if it is not null, room to round or transpose the weights once for many products.
 * One for training has it already. */
void net_tape_copy_weights(net_tape *tape, arena *memory, const net *self);

/* What a step does with a sequence's memory. */
enum {
    MEMORY_CARRIED, /* Goes on from it. */
    MEMORY_CLEARED, /* Goes on from zeros. */
    MEMORY_HELD     /* Passes it on unchanged, and its gradient too, whatever the inputs. */
};

typedef struct net_batch {
    size_t steps, rows;
    const float *inputs;
    bool raw;             /* Whether they are yet to be normalised. */
    float *state;         /* [rows][state size]: the memory before the first step, then the last. */
    const uint8_t *fresh; /* [steps][rows] MEMORY_ values; null carries the memory through all. */
    rounding precision;
    uint64_t
        edition; /* Unless 0, promises the same weights as in the last batch with this number. */

    /* [rows] in a batch of one step on a tape that is not for training, or null for all. Other rows
     * do not run: their memory stays, and the head's outputs for them are 0. */
    const uint8_t *wanted;

    /* For net_act, as distribution_sample has them. */
    const uint8_t *masks;
    const uint64_t *streams;
    int32_t *choices;
    float *draws, *log_probabilities;
} net_batch;

/* Runs an actor's list to its end. The rollout, the test and e2c_agent all act through this. */
void net_act(const net *self, net_tape *tape, const net_batch *batch);

/* Runs the list up to the head, and returns its outputs, which last until the tape's next use. */
const float *net_evaluate(const net *self, net_tape *tape, const net_batch *batch);

/* That for all rows of normalised inputs, in single precision. */
const float *net_forward(const net *self, net_tape *tape, const float *inputs, uint32_t steps,
                         uint32_t rows, float *state, const uint8_t *fresh);

/* Backpropagates, once, through the tape's last batch, whose `inputs` and `fresh` must still
 * be there. Adds to `gradient` if `accumulate`; else overwrites all of it, the log standard
 * deviations with zeros. */
void net_backward(const net *self, net_tape *tape, float *output_gradients, float *gradient,
                  bool accumulate);

#endif
