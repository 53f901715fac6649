/* What a result comes from besides its keys: the task as the job named it, and a policy. */
#ifndef JOB_ORIGIN_H
#define JOB_ORIGIN_H

#include "job/job.h"

/* FNV-1a, of bytes and of a file. */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t hash_file(uint64_t hash, const char *path);
field hash_digits(uint64_t hash);

/* `text` in letters, digits, `.` and `-`, with `+XX` for any other byte. */
const char *safe_name(workspace *work, const char *text);

/* A file's name need not be UTF-8: this is the name if it is, and otherwise its safe_name. */
const char *plain_name(workspace *work, const char *name);

/* The file that e2c_policy_load opens for `name`. */
const char *policy_file(workspace *work, const char *name);

/* The `path` and `checksum` of a policy, and the `weights_checksum`, which a recorded verdict does
 * not change. */
json_t *origin_of_policy(workspace *work, const char *name);

/* Whether the policy called `name` has the weights of the one that `origin` describes. */
bool origin_is_policy(workspace *work, const json_t *origin, const char *name);

/* Fails unless the policy called `name` is in a file that can keep another verdict. */
e2c_status check_recordable(workspace *work, const char *name);

/* Adds the verdict of the job's test to that policy, which must still be the one that `origin`
 * describes. A test that only repeats a recorded one adds nothing. */
e2c_status record_verdict(const e2c_job *self, workspace *work, const char *name,
                          const json_t *origin, const e2c_verdict *verdict);

#endif
