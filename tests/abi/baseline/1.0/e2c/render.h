/* Simple shapes for replays, in the simulator's own units, with y pointing up.
 * Colours are 0xRRGGBBAA. */
#ifndef E2C_RENDER_H
#define E2C_RENDER_H

#include "base.h"

/* What an environment's `render` callback draws on. */
typedef struct e2c_canvas e2c_canvas;

E2C_API void e2c_canvas_circle(e2c_canvas *canvas, float x, float y, float radius, uint32_t colour);

/* A filled rectangle between two opposite corners. */
E2C_API void e2c_canvas_box(e2c_canvas *canvas, float x, float y, float x2, float y2,
                            uint32_t colour);
E2C_API void e2c_canvas_line(e2c_canvas *canvas, float x, float y, float x2, float y2,
                             uint32_t colour);

/* Marks a place where a cost arises in this step, such as a collision. */
E2C_API void e2c_canvas_mark(e2c_canvas *canvas, float x, float y, float radius);

typedef enum e2c_shape_kind {
    E2C_SHAPE_CIRCLE = 0,
    E2C_SHAPE_BOX = 1,
    E2C_SHAPE_LINE = 2,
    E2C_SHAPE_MARK = 3
} e2c_shape_kind;

/* One drawing call, as a viewer receives it. Skip kinds that you do not know. */
typedef struct e2c_shape {
    uint64_t struct_size;
    uint32_t kind; /* An e2c_shape_kind. */
    uint32_t colour;
    float x, y, x2, y2;
    float radius;
    uint32_t reserved;
} e2c_shape;

#endif
