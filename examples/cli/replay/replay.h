/* Episodes recorded as JSON, so that they can be animated without their task.
 *
 * A replay has `title`, `seed`, `steps`, `return`, `costs`, `frames`, `height` and `shapes`, a flat
 * array of whole numbers: those of `recorded_shape`, for one shape after another. */
#ifndef CLI_REPLAY_REPLAY_H
#define CLI_REPLAY_REPLAY_H

#include "../files.h"

#include <e2c/e2c.h>

/* Positions are in a picture this wide, with y pointing down. */
enum { SCENE_WIDTH = 1000, MOST_FRAMES = 161 };

/* For a box, (x, y) is the top left corner and (x2, y2) the size. */
typedef enum recorded_shape {
    SHAPE_FRAME,
    SHAPE_KIND,
    SHAPE_COLOUR,
    SHAPE_X,
    SHAPE_Y,
    SHAPE_X2,
    SHAPE_Y2,
    SHAPE_RADIUS,
    SHAPE_NUMBERS
} recorded_shape;

/* Plays one episode. A long or crowded one keeps only some of its frames, but marks from all. */
outcome replay_record(json_t **replay, const char *title, const e2c_policy *policy, e2c_env *env,
                      uint64_t seed, e2c_action_mode mode);

/* A typical episode of the test and the costliest. Null if the task cannot draw itself, or fails
 * in them, which costs only the pictures. */
json_t *replays_record(const e2c_policy *policy, e2c_env *env, const e2c_verdict *verdict,
                       e2c_action_mode mode);

/* Writes them, or for null removes any that are there. */
outcome replays_save(const char *directory, const json_t *replays);

/* Whether some of the test's episodes still go as they did. */
bool replays_match_test(const e2c_policy *policy, e2c_env *env, const e2c_verdict *verdict);

/* An SVG picture that plays the episode over and over, with no script. */
void replay_animate(FILE *out, const json_t *replay);

/* A sentence with the episode's seed, return and costs. */
path replay_caption(const json_t *replay);

#endif
