/* A net's parameters as PyTorch names and shapes them. */
#include "nn/layout.h"

#include <stdio.h>
#include <string.h>

typedef struct tensor_place {
    uint32_t layer;
    const dense *part;
    bool is_bias;
    const char *suffix;
} tensor_place;

/* A layer lists the weights of its parts, and then their biases. */
static tensor_place place_of(const net *self, uint32_t index) {
    uint32_t layer = self->layer_count - 1;
    while (2 * self->layers[layer].first_part > index)
        layer--;
    uint32_t first = self->layers[layer].first_part, within = index - 2 * first;
    if (self->layers[layer].kind == LAYER_DENSE)
        return (tensor_place){layer, &self->parts[first], within == 1, ""};
    return (tensor_place){layer, &self->parts[first + within % 2], within >= 2,
                          within % 2 ? "_hh" : "_ih"};
}

uint32_t net_tensor_count(const net *self) {
    return 2 * self->part_count;
}

net_tensor net_tensor_at(const net *self, uint32_t index) {
    tensor_place place = place_of(self, index);
    net_tensor tensor = {.rows = place.part->outputs,
                         .columns = place.is_bias ? 0 : place.part->inputs};
    snprintf(tensor.name, sizeof tensor.name, "%u.%s%s", place.layer,
             place.is_bias ? "bias" : "weight", place.suffix);
    return tensor;
}

void net_tensor_get(float *tensor, const net *self, const float *block, uint32_t index) {
    tensor_place place = place_of(self, index);
    const dense *part = place.part;
    if (place.is_bias)
        memcpy(tensor, block + part->bias, part->outputs * sizeof(float));
    else if (part->narrow)
        memcpy(tensor, block + part->weights, sizeof(float) * part->outputs * part->inputs);
    else
        kernels_transpose(part->math, tensor, block + part->weights, part->inputs, part->outputs);
}

void net_tensor_set(float *block, const net *self, const float *tensor, uint32_t index) {
    tensor_place place = place_of(self, index);
    const dense *part = place.part;
    if (place.is_bias)
        memcpy(block + part->bias, tensor, part->outputs * sizeof(float));
    else if (part->narrow)
        memcpy(block + part->weights, tensor, sizeof(float) * part->outputs * part->inputs);
    else
        kernels_transpose(part->math, block + part->weights, tensor, part->outputs, part->inputs);
}
