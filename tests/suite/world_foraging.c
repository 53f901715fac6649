/* Level-Based Foraging, with the rules of `lbforaging` 2.0.0, full sight and one reward for the
 * team: the players' sum, which comes to 1 for all the food.
 *
 * Food is loaded when the levels of the players beside it who load add up to its own. */
#include "suite/world.h"

#include <stdlib.h>

enum { SIDE, PLAYERS, FOODS, COOPERATIVE };
enum { MOST_PIECES = 9, PLACING_ATTEMPTS = 1000 };
enum { STAY, NORTH, SOUTH, WEST, EAST, LOAD, MOVE_COUNT };

typedef struct piece {
    int32_t row, column, level;
} piece;

typedef struct field {
    episode now;
    piece players[MOST_PIECES];
    piece foods[MOST_PIECES]; /* What is left, row by row. */
    int32_t food_count, first_total;
} field;

static int32_t setting(const world *self, int which) {
    return (int32_t)self->knobs[which].value;
}

static int32_t steps_between(piece a, piece b) {
    return abs(a.row - b.row) + abs(a.column - b.column);
}

static int32_t count_within(const piece *pieces, int32_t count, piece place, int32_t steps) {
    int32_t found = 0;
    for (int32_t i = 0; i < count; i++)
        found += steps_between(pieces[i], place) <= steps;
    return found;
}

static piece draw_place(const e2c_frame *frame, int32_t first, int32_t count) {
    int32_t row = first + draw_below(frame, count);
    return (piece){row, first + draw_below(frame, count), 0};
}

/* No food needs more than the three weakest players, whose levels are 1 or 2. */
static int32_t highest_food_level(const field *board, int32_t players) {
    int32_t weak = 0, counted = players < 3 ? players : 3;
    for (int32_t i = 0; i < players; i++)
        weak += board->players[i].level == 1;
    return 2 * counted - (weak < counted ? weak : counted);
}

static int compare_places(const void *left, const void *right) {
    const piece *a = left, *b = right;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

/* Food lies off the edge and more than two steps from other food, so no player is beside two. */
static void foraging_reset(const e2c_frame *frame, const world *self) {
    field *board = frame->instance;
    int32_t side = setting(self, SIDE), players = (int32_t)self->agents;
    for (int32_t i = 0; i < players; i++) {
        do
            board->players[i] = draw_place(frame, 0, side);
        while (count_within(board->players, i, board->players[i], 0));
        board->players[i].level = 1 + draw_below(frame, 2);
    }
    int32_t highest = highest_food_level(board, players);
    for (int i = 0; i < PLACING_ATTEMPTS && board->food_count < setting(self, FOODS); i++) {
        piece food = draw_place(frame, 1, side - 2);
        if (count_within(board->foods, board->food_count, food, 2) ||
            count_within(board->players, players, food, 0))
            continue;
        food.level = setting(self, COOPERATIVE) ? highest : 1 + draw_below(frame, highest);
        board->foods[board->food_count++] = food;
        board->first_total += food.level;
    }
    qsort(board->foods, board->food_count, sizeof(piece), compare_places);
}

/* Players who want the same cell all stay where they are. */
static void move_players(field *board, const int32_t *moves, int32_t players, int32_t side) {
    piece wanted[MOST_PIECES];
    for (int32_t i = 0; i < players; i++) {
        piece next = board->players[i];
        next.row += (moves[i] == SOUTH) - (moves[i] == NORTH);
        next.column += (moves[i] == EAST) - (moves[i] == WEST);
        bool inside = next.row >= 0 && next.row < side && next.column >= 0 && next.column < side;
        bool open = inside && !count_within(board->foods, board->food_count, next, 0);
        wanted[i] = open ? next : board->players[i];
    }
    for (int32_t i = 0; i < players; i++)
        if (count_within(wanted, players, wanted[i], 0) == 1)
            board->players[i] = wanted[i];
}

static void foraging_step(const e2c_frame *frame, const world *self) {
    field *board = frame->instance;
    move_players(board, frame->choices, (int32_t)self->agents, setting(self, SIDE));
    int32_t left = 0;
    for (int32_t i = 0; i < board->food_count; i++) {
        piece food = board->foods[i];
        int32_t strength = 0;
        for (uint32_t j = 0; j < self->agents; j++)
            if (frame->choices[j] == LOAD && steps_between(board->players[j], food) == 1)
                strength += board->players[j].level;
        if (strength >= food.level)
            *frame->rewards += (float)food.level / (float)board->first_total;
        else
            board->foods[left++] = food;
    }
    board->food_count = left;
    *frame->terminated = left == 0;
}

static float *show(float *next, piece shown) {
    *next++ = (float)shown.row;
    *next++ = (float)shown.column;
    *next++ = (float)shown.level;
    return next;
}

/* The food, the player itself, then the others. */
static void foraging_observe(const e2c_frame *frame, const world *self) {
    const field *board = frame->instance;
    float *next = frame->observations;
    for (uint32_t player = 0; player < self->agents; player++) {
        for (int32_t i = 0; i < setting(self, FOODS); i++)
            next = show(next, i < board->food_count ? board->foods[i] : (piece){-1, -1, 0});
        next = show(next, board->players[player]);
        for (uint32_t other = 0; other < self->agents; other++)
            if (other != player)
                next = show(next, board->players[other]);
    }
}

static void foraging_configure(world *self) {
    self->agents = setting(self, PLAYERS);
    self->inputs = 3 * (self->agents + setting(self, FOODS));
}

const world foraging_world = {.name = "foraging",
                              .choices = MOVE_COUNT,
                              .horizon = 50,
                              .terminates = true,
                              .state_size = sizeof(field),
                              .knobs = {[SIDE] = {"env.side", 8, 5, 100},
                                        [PLAYERS] = {"env.agents", 2, 2, MOST_PIECES},
                                        [FOODS] = {"env.foods", 2, 1, MOST_PIECES},
                                        [COOPERATIVE] = {"env.cooperative", 0, 0, 1}},
                              .configure = foraging_configure,
                              .reset = foraging_reset,
                              .step = foraging_step,
                              .observe = foraging_observe};
