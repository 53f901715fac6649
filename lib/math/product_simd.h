/* The library's own matrix product: which operands are copied, and in what pieces. */
#ifndef MATH_PRODUCT_SIMD_H
#define MATH_PRODUCT_SIMD_H

#include "math/packing_simd.h"
#include "math/tiles_simd.h"

enum {
    /* A panel of `right` of this many words stays in the first cache while the rows go by. */
    PANEL_SIZE = 4096,
    PANEL_DEPTH = PANEL_SIZE / TILE_COLUMNS,
    PANEL_ROWS = 4 * TILE_ROWS, /* Fewer would not repay copying a panel. */
    /* A block of `left` that is rounded at once: rows, and words of each. */
    BLOCK_ROWS = 22 * TILE_ROWS, /* All of a layer of 128. */
    BLOCK_DEPTH = 64
};

/* The part of a job that starts at an element of `out`, and takes `depth` terms from `first`. Its
 * sizes and operands are the caller's to set. */
static inline product_job part_of(const product_job *job, size_t row, size_t column, size_t first,
                                  size_t depth) {
    bool last = first + depth == job->depth;
    return (product_job){.out = job->out + row * job->out_stride + column,
                         .out_stride = job->out_stride,
                         .bias = job->bias ? job->bias + column : NULL,
                         .accumulate = job->accumulate || first,
                         .rectify = job->rectify && last};
}

static inline matrix matrix_from(const matrix *whole, size_t row, size_t column) {
    return (matrix){matrix_at(whole, row, column), whole->stride, whole->transposed};
}

/* For a large or transposed `right`: copies one panel of it at a time, so that the panel is aligned
 * and dense and stays in the cache whatever the stride. */
SIMD_FUNCTION void multiply_by_panels(const product_job *job) {
    _Alignas(floats) float panel[PANEL_SIZE];
    for (size_t k = 0; k < job->depth; k += PANEL_DEPTH) {
        size_t depth = at_most(job->depth - k, PANEL_DEPTH);
        for (size_t column = 0; column < job->columns; column += TILE_COLUMNS) {
            product_job part = part_of(job, 0, column, k, depth);
            part.rows = job->rows;
            part.columns = at_most(job->columns - column, TILE_COLUMNS);
            part.depth = depth;
            part.left = matrix_from(&job->left, 0, k);
            part.right = (matrix){panel, TILE_COLUMNS, false};
            pack_floats(panel, TILE_COLUMNS, matrix_from(&job->right, k, column), depth,
                        part.columns);
            multiply_floats(&part);
        }
    }
}

/* Rounds a block of `left` into `block`, in the layout that it has. */
SIMD_INLINE matrix round_left(float *block, matrix left, size_t rows, size_t depth) {
    if (left.transposed)
        pair_down(block, BLOCK_ROWS, left.values, left.stride, depth, rows);
    else
        pair_along(block, BLOCK_DEPTH, left.values, left.stride, rows, depth);
    return (matrix){block, left.transposed ? BLOCK_ROWS : BLOCK_DEPTH, left.transposed};
}

/* Rounds `left` a block at a time, and `right`, unless it is prepared, a panel at a time. */
SIMD_FUNCTION void multiply_in_bf16(const product_job *job) {
    _Alignas(floats) float block[BLOCK_ROWS * BLOCK_DEPTH], panel[BLOCK_DEPTH * TILE_COLUMNS];
    size_t width = job->paired ? job->columns : TILE_COLUMNS;
    for (size_t row = 0; row < job->rows; row += BLOCK_ROWS) {
        size_t rows = at_most(job->rows - row, BLOCK_ROWS);
        for (size_t k = 0; k < job->depth; k += 2 * (size_t)BLOCK_DEPTH) {
            size_t depth = at_most(job->depth - k, 2 * (size_t)BLOCK_DEPTH);
            matrix left = round_left(block, matrix_from(&job->left, row, k), rows, depth);
            for (size_t column = 0; column < job->columns; column += width) {
                product_job part = part_of(job, row, column, k, depth);
                part.rows = rows;
                part.columns = at_most(job->columns - column, width);
                part.depth = pairs_in(depth);
                part.left = left;
                part.right = job->paired ? matrix_from(&job->right, k / 2, column)
                                         : (matrix){panel, TILE_COLUMNS, false};
                if (!job->paired)
                    pack_pairs(panel, TILE_COLUMNS, matrix_from(&job->right, k, column), depth,
                               part.columns);
                multiply_pairs(&part);
            }
        }
    }
}

/* With few columns a tile would leave most lanes idle. Here the lanes run along the depth, for
 * two columns of DOT_ROWS rows at once, and are added up at the end. */
enum { DOT_ROWS = LANES / 2, DOT_COLUMNS = 16 };

SIMD_INLINE void add_dot_terms(floats sums[LANES], const float *const left[DOT_ROWS],
                               const float *const right[2], size_t k, size_t count) {
    floats first = load(right[0] + k, count), second = load(right[1] + k, count);
    UNROLLED for (size_t i = 0; i < DOT_ROWS; i++) {
        floats values = load(left[i] + k, count);
        sums[2 * i] += values * first;
        sums[2 * i + 1] += values * second;
    }
}

/* Lane 2i + j is the dot product of left[i] and right[j]. */
SIMD_INLINE floats dots(const float *const left[DOT_ROWS], const float *const right[2],
                        size_t depth) {
    floats sums[LANES];
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        sums[i] = splat(0);
    }
    size_t k = 0;
    for (; k + LANES <= depth; k += LANES)
        add_dot_terms(sums, left, right, k, LANES);
    if (k < depth)
        add_dot_terms(sums, left, right, k, depth % LANES);
    /* A tree of additions, whose nodes follow its leaves in one array. */
    floats tree[2 * LANES - 1];
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        tree[i] = sums[i];
    }
    UNROLLED for (size_t i = 0; i < LANES - 1; i++) {
        tree[LANES + i] = evens(tree[2 * i], tree[2 * i + 1]) + odds(tree[2 * i], tree[2 * i + 1]);
    }
    return tree[2 * LANES - 2];
}

/* out = left × right + bias, for a transposed `right`. Edge tiles repeat their last line. */
SIMD_FUNCTION void multiply_by_dots(const product_job *job) {
    size_t stride = job->out_stride;
    for (size_t row = 0; row < job->rows; row += DOT_ROWS) {
        size_t height = at_most(job->rows - row, DOT_ROWS);
        const float *left[DOT_ROWS];
        UNROLLED for (size_t i = 0; i < DOT_ROWS; i++) {
            left[i] = job->left.values + (row + at_most(i, height - 1)) * job->left.stride;
        }
        for (size_t column = 0; column < job->columns; column += 2) {
            size_t next = at_most(column + 1, job->columns - 1);
            const float *right[2] = {job->right.values + column * job->right.stride,
                                     job->right.values + next * job->right.stride};
            floats sums = dots(left, right, job->depth);
            if (job->bias)
                sums += choose((lane_numbers() & 1) == 0, splat(job->bias[column]),
                               splat(job->bias[next]));
            float pairs[DOT_ROWS][2], *out = job->out + row * stride + column;
            memcpy(pairs, &sums, sizeof pairs);
            for (size_t i = 0; i < height; i++, out += stride)
                if (next > column)
                    memcpy(out, pairs[i], sizeof pairs[i]);
                else
                    *out = pairs[i][0];
        }
    }
}

static inline bool suits_dots(const product_job *job) {
    return job->right.transposed && job->columns < DOT_COLUMNS && !job->left.transposed &&
           !job->accumulate && !job->rectify;
}

SIMD_FUNCTION void multiply(const product_job *job) {
    bool large = job->rows >= PANEL_ROWS && job->depth * job->right.stride > 2 * (size_t)PANEL_SIZE;
    if (job->depth && job->bf16)
        multiply_in_bf16(job);
    else if (suits_dots(job))
        multiply_by_dots(job);
    else if (job->depth && (job->right.transposed || large))
        multiply_by_panels(job);
    else
        multiply_floats(job);
}

SIMD_FUNCTION void prepare(const product_job *job, float *room, size_t stride) {
    if (job->bf16)
        pack_pairs(room, stride, job->right, job->depth, job->columns);
    else
        pack_floats(room, stride, job->right, job->depth, job->columns);
}

#endif
