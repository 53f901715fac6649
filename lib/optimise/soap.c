#include "optimise/soap.h"

#include "base/integers.h"
#include "base/tuning.h"
#include "math/product.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Checkpoints depend on it. */
enum { LARGEST_SIDE = 96 };

static const float RIDGE = 1e-5f; /* Of the statistics' trace: keeps the power step of full rank. */

enum { SCRATCH_MATRICES = 5 };

static uint32_t count_pieces(uint32_t size) {
    return DIVIDE_UP(size, LARGEST_SIDE);
}

static soap_side piece_of(uint32_t size, uint32_t index) {
    uint32_t pieces = count_pieces(size), first = (uint32_t)((uint64_t)index * size / pieces);
    return (soap_side){.first = first,
                       .size = (uint32_t)((uint64_t)(index + 1) * size / pieces) - first};
}

static size_t square(size_t size) {
    return size * size;
}

static void list_blocks(soap_state *self, const affine *map) {
    for (uint32_t i = 0; i < count_pieces(map->inputs + 1); i++) {
        for (uint32_t j = 0; j < count_pieces(map->outputs); j++) {
            soap_block block = {map, piece_of(map->inputs + 1, i), piece_of(map->outputs, j)};
            self->blocks[self->block_count++] = block;
            self->size += square(block.rows.size) + square(block.columns.size);
        }
    }
}

static void place_side(soap_side *side, size_t *place, const soap_state *self) {
    side->basis = self->bases + *place;
    side->statistics = self->statistics + *place;
    *place += square(side->size);
    for (size_t i = 0; i < side->size; i++)
        side->basis[i * side->size + i] = 1;
}

void soap_init(soap_state *self, arena *memory, const net *network) {
    size_t count = 0, place = 0;
    for (uint32_t i = 0; i < network->map_count; i++)
        count += (size_t)count_pieces(network->maps[i]->inputs + 1) *
                 count_pieces(network->maps[i]->outputs);
    if (!ALLOCATE(memory, self->blocks, count))
        return;
    for (uint32_t i = 0; i < network->map_count; i++)
        list_blocks(self, network->maps[i]);
    if (!ALLOCATE(memory, self->bases, self->size) ||
        !ALLOCATE(memory, self->statistics, self->size))
        return;
    for (uint32_t i = 0; i < self->block_count; i++) {
        place_side(&self->blocks[i].rows, &place, self);
        place_side(&self->blocks[i].columns, &place, self);
    }
}

static size_t matrix_room(const soap_block *block) {
    return square(MAX(block->rows.size, block->columns.size));
}

size_t soap_scratch_size(const soap_state *self) {
    size_t room = 0;
    for (uint32_t i = 0; i < self->block_count; i++)
        room = MAX(room, matrix_room(&self->blocks[i]));
    return SCRATCH_MATRICES * room;
}

typedef enum transfer { GATHER, SCATTER, SCATTER_ADD } transfer;

/* Between a block's own matrix, [rows][columns], and its places in an array of the network. */
static void move(const soap_block *block, float *restrict own, float *restrict array,
                 transfer direction) {
    const affine *map = block->map;
    size_t count = block->columns.size;
    for (size_t row = block->rows.first; row < block->rows.first + block->rows.size; row++) {
        bool bias = row == map->inputs;
        size_t stride = map->narrow && !bias ? map->inputs : 1;
        size_t start = bias ? map->bias : map->weights + (map->narrow ? row : row * map->outputs);
        float *at = array + start + block->columns.first * stride;
        for (size_t i = 0; direction == GATHER && i < count; i++)
            own[i] = at[i * stride];
        for (size_t i = 0; direction == SCATTER && i < count; i++)
            at[i * stride] = own[i];
        for (size_t i = 0; direction == SCATTER_ADD && i < count; i++)
            at[i * stride] += own[i];
        own += count;
    }
}

/* A whole matrix of [rows][columns], or its transpose. */
typedef struct factor {
    const float *values;
    size_t rows, columns;
    bool transposed;
} factor;

static factor transpose(factor of) {
    return (factor){of.values, of.columns, of.rows, !of.transposed};
}

static factor multiply(const kernels *math, float *out, factor left, factor right, bool add) {
    product_job job = {
        .rows = left.rows,
        .depth = left.columns,
        .columns = right.columns,
        .left = {left.values, left.transposed ? left.rows : left.columns, left.transposed},
        .right = {right.values, right.transposed ? right.rows : right.columns, right.transposed},
        .out = out,
        .out_stride = right.columns,
        .accumulate = add};
    product_run(math, &job);
    return (factor){out, left.rows, right.columns, false};
}

static factor side_matrix(const float *values, const soap_side *side) {
    return (factor){values, side->size, side->size, false};
}

static factor block_matrix(const float *values, const soap_block *block) {
    return (factor){values, block->rows.size, block->columns.size, false};
}

/* values = left × values × rightᵀ */
static void rotate(const soap_block *block, float *values, factor left, factor right, float *room) {
    const kernels *math = block->map->math;
    factor half = multiply(math, room, left, block_matrix(values, block), false);
    multiply(math, values, half, transpose(right), false);
}

/* Makes row `index` a unit vector, orthogonal to those above. Gram-Schmidt twice is as exact as
 * single precision allows. */
static void orthonormalise(const kernels *math, float *basis, size_t size, size_t index) {
    float *row = basis + index * size, overlaps[LARGEST_SIDE], squared;
    factor own = {row, 1, size, false}, above = {basis, index, size, false};
    for (int pass = 0; index && pass < 2; pass++) {
        factor parts = transpose(multiply(math, overlaps, above, transpose(own), false));
        for (size_t i = 0; i < index; i++)
            overlaps[i] = -overlaps[i];
        multiply(math, row, parts, above, true);
    }
    multiply(math, &squared, own, transpose(own), false);
    float scale = 1 / sqrtf(squared + FLT_MIN);
    for (size_t i = 0; i < size; i++)
        row[i] *= scale;
}

/* One step of orthogonal iteration toward the statistics' eigenvectors, from the largest
 * eigenvalue down. Writes the rotation from the old basis to the new into `change`. */
static void turn_basis(const kernels *math, const soap_side *side, float *change, float *room,
                       float *turned) {
    size_t size = side->size, order[LARGEST_SIDE];
    float trace = FLT_MIN, eigenvalues[LARGEST_SIDE];
    factor basis = side_matrix(side->basis, side);
    for (size_t i = 0; i < size; i++)
        trace += side->statistics[i * size + i];
    multiply(math, room, basis, side_matrix(side->statistics, side), false);
    for (size_t i = 0; i < square(size); i++) {
        room[i] = room[i] / trace + RIDGE * side->basis[i];
        side->statistics[i] *= (float)STATISTICS_KEPT;
    }
    for (size_t i = 0; i < size; i++) {
        multiply(math, &eigenvalues[i], (factor){room + i * size, 1, size, false},
                 (factor){side->basis + i * size, size, 1, true}, false);
        size_t place = i;
        for (; place && eigenvalues[order[place - 1]] < eigenvalues[i]; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    for (size_t i = 0; i < size; i++) {
        memcpy(turned + i * size, room + order[i] * size, size * sizeof *room);
        orthonormalise(math, turned, size, i);
    }
    multiply(math, change, side_matrix(turned, side), transpose(basis), false);
    memcpy(side->basis, turned, square(size) * sizeof *turned);
}

/* More often at first. */
static bool is_due(uint64_t step, uint64_t period) {
    return step % period == 0 || (step < period && (step & (step - 1)) == 0);
}

bool soap_turn_is_due(uint64_t step) {
    return is_due(step, TURN_PERIOD);
}

/* The first moment turns with the bases. The second is a variance, and turns by the squares. */
void soap_turn(const soap_block *block, soap_arrays arrays, float *scratch) {
    if (!block->map->inputs) /* A free vector, such as the log deviations, keeps Adam's basis. */
        return;
    size_t size = matrix_room(block);
    float *left = scratch, *right = left + size, *moment = right + size, *room = moment + size;
    turn_basis(block->map->math, &block->rows, left, moment, room);
    turn_basis(block->map->math, &block->columns, right, moment, room);
    float *const moments[] = {arrays.first_moment, arrays.second_moment};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        move(block, moment, moments[i], GATHER);
        rotate(block, moment, side_matrix(left, &block->rows), side_matrix(right, &block->columns),
               room);
        move(block, moment, moments[i], SCATTER);
        for (size_t j = 0; j < square(block->rows.size); j++)
            left[j] *= left[j];
        for (size_t j = 0; j < square(block->columns.size); j++)
            right[j] *= right[j];
    }
}

void soap_note(const soap_block *block, const adam_step *step, soap_arrays arrays, float *scratch) {
    if (!is_due(step->number, STATISTICS_PERIOD))
        return;
    move(block, scratch, arrays.gradient, GATHER);
    float scale = step->gradient_scale;
    for (size_t i = 0; i < (size_t)block->rows.size * block->columns.size; i++)
        scratch[i] *= scale;
    factor clipped = block_matrix(scratch, block);
    multiply(block->map->math, block->rows.statistics, clipped, transpose(clipped), true);
    multiply(block->map->math, block->columns.statistics, transpose(clipped), clipped, true);
}

void soap_step(const soap_block *block, const adam_step *step, soap_arrays arrays, float *scratch) {
    size_t size = matrix_room(block), count = (size_t)block->rows.size * block->columns.size;
    float *gradient = scratch, *first = gradient + size, *second = first + size;
    float *change = second + size, *room = change + size;
    factor left = side_matrix(block->rows.basis, &block->rows);
    factor right = side_matrix(block->columns.basis, &block->columns);
    move(block, gradient, arrays.gradient, GATHER);
    rotate(block, gradient, left, right, room);

    move(block, first, arrays.first_moment, GATHER);
    move(block, second, arrays.second_moment, GATHER);
    memset(change, 0, count * sizeof *change);
    adam_apply(block->map->math, step, change, first, second, gradient, count);
    move(block, first, arrays.first_moment, SCATTER);
    move(block, second, arrays.second_moment, SCATTER);

    rotate(block, change, transpose(left), transpose(right), room);
    move(block, change, arrays.parameters, SCATTER_ADD);
}
