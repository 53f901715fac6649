/* What a result comes from besides its keys: the task as the command named it, and a policy. */
#ifndef CLI_ORIGIN_H
#define CLI_ORIGIN_H

#include "run.h"

/* A bundled name, or a plug-in's file name without its directory. */
const char *task_file_name(const char *task);

/* Sets the member `plugin`, if the task is one. Several may give their environment one name. */
void origin_add_plugin(json_t *object, const char *task);

/* The `path` and `checksum` of a policy that policy_open has accepted. */
json_t *origin_of_policy(const char *name);

/* The origin of a run: its `task`, and the policy of a warm start as `start`. A run that has begun
 * keeps its own, which `task` must agree with. `from` may be null. The caller releases the origin,
 * also after a failure. */
outcome origin_of_run(json_t **origin, const run_place *place, const char *task, const char *from);

/* Fails unless the run started from the policy `from`, wherever that is now. */
outcome origin_check_start(const json_t *origin, const run_place *place, const char *from);

#endif
