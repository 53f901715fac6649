/* The inside of a net, shared by the files that implement net.h. */
#ifndef NN_LAYOUT_H
#define NN_LAYOUT_H

#include "nn/dense.h"
#include "nn/net.h"

#include <pthread.h>

/* A dense layer and the head are one part each. A GRU is two: for its input, and for its memory. */
enum { NET_MAX_PARTS = 2 * NET_MAX_LAYERS + 1 };

typedef struct net_layer {
    layer_kind kind;
    uint32_t width;
    uint32_t first_part;
    uint32_t state_offset;
} net_layer;

/* Room for one tensor in PyTorch's layout. Threads may save one net at once, so they take turns. */
typedef struct net_staging {
    pthread_mutex_t lock;
    float *values;
} net_staging;

struct net {
    uint32_t layer_count, part_count; /* With the head, which is last. */
    net_layer layers[NET_MAX_LAYERS + 1];
    dense parts[NET_MAX_PARTS];
    uint32_t state_size, extras;
    float *parameters;
    size_t parameter_count, extras_offset;
    net_staging *staging;
};

#endif
