/* SOAP (Vyas et al., 2024): Adam, run in the eigenbases of a weight matrix's gradient statistics.
 * There the gradient's entries are nearly uncorrelated, so Adam's one scale for each is enough.
 *
 * A map's matrix has a row for each input and a last one for the bias. It is cut into blocks of
 * bounded size, so that time and memory are linear in the parameters. */
#ifndef OPTIMISE_SOAP_H
#define OPTIMISE_SOAP_H

#include "nn/adam.h"
#include "nn/net.h"

/* The rows or the columns of a block. */
typedef struct soap_side {
    uint32_t first, size;
    float *basis;      /* [size][size] Orthonormal rows: the identity at first. */
    float *statistics; /* [size][size] A fading sum of G Gᵀ, or of Gᵀ G. */
} soap_side;

typedef struct soap_block {
    const affine *map;
    soap_side rows, columns;
} soap_block;

/* One network's. */
typedef struct soap_state {
    soap_block *blocks;
    uint32_t block_count;
    float *bases, *statistics; /* [size] Of each block's rows and then its columns. */
    size_t size;
} soap_state;

/* Arrays in the layout of the network's parameters. The moments are in the blocks' bases. */
typedef struct soap_arrays {
    float *parameters, *first_moment, *second_moment, *gradient;
} soap_arrays;

/* Failures stay in the arena's status. */
void soap_init(soap_state *self, arena *memory, const net *network);

/* Floats for one thread, which serve any block. */
size_t soap_scratch_size(const soap_state *self);

/* One step moves a block's parameters, and notes its gradient in the statistics. These two, and
 * those of all blocks, may run in any order or at once. */
void soap_step(const soap_block *block, const adam_step *step, soap_arrays arrays, float *scratch);
void soap_note(const soap_block *block, const adam_step *step, soap_arrays arrays, float *scratch);

/* After both, in some steps, each block's bases turn toward its statistics. */
bool soap_turn_is_due(uint64_t step);
void soap_turn(const soap_block *block, soap_arrays arrays, float *scratch);

#endif
