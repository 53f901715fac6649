/* The library's own matrix product: tiles of the result that stay in registers.
 *
 * Every tile adds its terms in the same order, so a row's bits do not depend on the batch. */
#ifndef MATH_PRODUCT_SIMD_H
#define MATH_PRODUCT_SIMD_H

#include "math/product.h"
#include "math/vector.h"

enum {
    /* The main tile fills three quarters of the registers; its operands take the rest. */
    TILE_ROWS = 6,
    TILE_VECTORS = REGISTERS / 8,
    TILE_COLUMNS = TILE_VECTORS * LANES,
    /* A tile of few rows is wider, to keep enough sums in flight. */
    MOST_VECTORS = 8,
    /* A panel of `right` of this many floats stays in the first cache while the rows go by. */
    PANEL_SIZE = 4096,
    PANEL_DEPTH = PANEL_SIZE / TILE_COLUMNS,
    PANEL_ROWS = 4 * TILE_ROWS /* Fewer would not repay copying a panel. */
};

/* `height` rows by `vectors` vectors, of which the last has `count` lanes. */
typedef struct tile_shape {
    size_t height, vectors, count;
} tile_shape;

static inline size_t lanes_of(tile_shape shape, size_t vector) {
    return vector + 1 < shape.vectors ? LANES : shape.count;
}

typedef floats tile_sums[TILE_ROWS][MOST_VECTORS];

#define EACH_SUM(shape, i, v)                                                                      \
    UNROLLED for (size_t i = 0; (i) < (shape).height; (i)++)                                       \
        UNROLLED for (size_t v = 0; (v) < (shape).vectors; (v)++)

SIMD_INLINE void tile_start(tile_sums sums, const product_job *job, size_t row, size_t column,
                            tile_shape shape) {
    if (job->accumulate) {
        const float *out = job->out + row * job->out_stride + column;
        EACH_SUM(shape, i, v) {
            sums[i][v] = load(out + i * job->out_stride + v * LANES, lanes_of(shape, v));
        }
    } else if (job->bias) {
        EACH_SUM(shape, i, v) {
            sums[i][v] = load(job->bias + column + v * LANES, lanes_of(shape, v));
        }
    } else {
        EACH_SUM(shape, i, v) {
            sums[i][v] = splat(0);
        }
    }
}

SIMD_INLINE void tile_finish(tile_sums sums, const product_job *job, size_t row, size_t column,
                             tile_shape shape) {
    size_t stride = job->out_stride, corner = row * stride + column;
    if (job->rectify) {
        EACH_SUM(shape, i, v) {
            sums[i][v] = larger(splat(0), sums[i][v]);
        }
    }
    if (job->gate) {
        EACH_SUM(shape, i, v) {
            floats gate = load(job->gate + corner + i * stride + v * LANES, lanes_of(shape, v));
            sums[i][v] = zero_unless(gate > 0, sums[i][v]);
        }
    }
    float *out = job->out + corner;
    EACH_SUM(shape, i, v) {
        store(out + i * stride + v * LANES, sums[i][v], lanes_of(shape, v));
    }
}

SIMD_INLINE void tile(const product_job *job, size_t row, size_t column, tile_shape shape) {
    size_t down = job->left.transposed ? 1 : job->left.stride;
    size_t along = job->left.transposed ? job->left.stride : 1;
    const float *left = job->left.values + row * down, *right = job->right.values + column;
    tile_sums sums;
    tile_start(sums, job, row, column, shape);
    for (size_t k = job->depth; k; k--, left += along, right += job->right.stride) {
        floats terms[MOST_VECTORS];
        UNROLLED for (size_t v = 0; v < shape.vectors; v++) {
            terms[v] = load(right + v * LANES, lanes_of(shape, v));
        }
        EACH_SUM(shape, i, v) {
            sums[i][v] += left[i * down] * terms[v];
        }
    }
    tile_finish(sums, job, row, column, shape);
}

/* Covers rows `first` to `end`, from `column` on, for as long as whole tiles fit.
 * Returns the first column left. */
SIMD_INLINE size_t tiles(const product_job *job, size_t first, size_t end, size_t column,
                         tile_shape shape) {
    size_t width = (shape.vectors - 1) * LANES + shape.count;
    for (; column + width <= job->columns; column += width)
        for (size_t row = first; row < end; row += shape.height)
            tile(job, row, column, shape);
    return column;
}

/* Covers as many rows from `first` on as tiles of this height can, with ever narrower tiles.
 * Returns the first row left. */
SIMD_INLINE size_t band(const product_job *job, size_t first, size_t height, size_t vectors) {
    size_t end = job->rows - (job->rows - first) % height;
    if (end == first)
        return end;
    size_t column = tiles(job, first, end, 0, (tile_shape){height, vectors, LANES});
    if (vectors > 4)
        column = tiles(job, first, end, column, (tile_shape){height, 4, LANES});
    if (vectors > 2)
        column = tiles(job, first, end, column, (tile_shape){height, 2, LANES});
    size_t left = job->columns - column, count = left % LANES;
    if (left > LANES)
        tiles(job, first, end, column, (tile_shape){height, 2, count});
    else if (left == LANES)
        tiles(job, first, end, column, (tile_shape){height, 1, LANES});
    else if (count)
        tiles(job, first, end, column, (tile_shape){height, 1, count});
    return end;
}

SIMD_FUNCTION void multiply_in_place(const product_job *job) {
    size_t row = band(job, 0, TILE_ROWS, TILE_VECTORS);
    row = band(job, row, 4, REGISTERS == 32 ? 4 : 3);
    row = band(job, row, 2, 4);
    band(job, row, 1, MOST_VECTORS);
}

/* For a large `right`: copies one panel of it at a time, so that the panel is aligned and dense
 * and stays in the cache whatever the stride. */
SIMD_FUNCTION void multiply_by_panels(const product_job *job) {
    _Alignas(floats) float panel[PANEL_DEPTH][TILE_COLUMNS];
    product_job part = *job;
    part.right = (matrix){panel[0], TILE_COLUMNS, false};
    for (size_t k = 0; k < job->depth; k += PANEL_DEPTH) {
        bool last = job->depth - k <= PANEL_DEPTH;
        part.depth = at_most(job->depth - k, PANEL_DEPTH);
        part.left.values = matrix_at(&job->left, 0, k);
        part.accumulate = job->accumulate || k;
        part.rectify = job->rectify && last;
        for (size_t column = 0; column < job->columns; column += TILE_COLUMNS) {
            part.columns = at_most(job->columns - column, TILE_COLUMNS);
            part.out = job->out + column;
            part.bias = job->bias ? job->bias + column : NULL;
            part.gate = job->gate && last ? job->gate + column : NULL;
            const float *from = matrix_at(&job->right, k, column);
            for (size_t i = 0; i < part.depth; i++, from += job->right.stride)
                for (size_t j = 0; j < part.columns; j += LANES)
                    store(&panel[i][j], load(from + j, part.columns - j), LANES);
            multiply_in_place(&part);
        }
    }
}

/* With few columns a tile would leave most lanes idle. Here the lanes run along the depth, for
 * two columns of DOT_ROWS rows at once, and are added up at the end. */
enum { DOT_ROWS = LANES / 2 };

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

SIMD_FUNCTION void multiply(const product_job *job) {
    if (job->right.transposed)
        multiply_by_dots(job);
    else if (job->rows >= PANEL_ROWS && job->depth * job->right.stride > 2 * (size_t)PANEL_SIZE)
        multiply_by_panels(job);
    else
        multiply_in_place(job);
}

#endif
