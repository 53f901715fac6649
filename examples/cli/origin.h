/* What a result comes from besides its keys: the task as the command named it, and a policy. */
#ifndef CLI_ORIGIN_H
#define CLI_ORIGIN_H

#include "run.h"

/* Sets the member `plugin`, if the task is one. Several may give their environment one name. */
void origin_add_plugin(json_t *object, const char *task);

/* The `path` and `checksum` of a policy that policy_open has accepted, and the `weights_checksum`,
 * which a recorded verdict does not change. */
json_t *origin_of_policy(const char *name);

/* Whether the policy called `name` has the weights of the one that `origin` describes. */
bool origin_is_policy(const json_t *origin, const char *name);

/* Whether a file that policy_open has accepted holds a whole run. */
bool is_checkpoint(const char *name);

/* The origin of a run: its `task`, and the policy of a warm start as `start`. A run that has begun
 * keeps its own, which `task` must agree with. `from` may be null. The caller releases the origin,
 * also after a failure. */
outcome origin_of_run(json_t **origin, const run_place *place, const char *task, const char *from);

/* The release that wrote an origin or a result. Release 1.0 did not say. */
const char *origin_version(const json_t *origin);

/* The TASK that the run in `directory` was last given. */
outcome origin_find_task(path *task, const char *directory);

/* Notes where the open plug-in is, and its build. Returns whether that replaces another. */
bool origin_note_plugin(json_t *origin, const char *task);

/* Fails unless the run started from the policy `from`, wherever that is now. */
outcome origin_check_start(const json_t *origin, const run_place *place, const char *from);

#endif
