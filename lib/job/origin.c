#include "job/origin.h"

#include "base/text.h"
#include "job/task.h"
#include "policy/policy.h"
#include "report/history.h"
#include "system/file.h"

#include <string.h>

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static uint64_t hash_rest(uint64_t hash, FILE *in) {
    char chunk[4096];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, in));)
        hash = hash_bytes(hash, chunk, size);
    return hash;
}

uint64_t hash_file(uint64_t hash, const char *path) {
    FILE *in = disk_read_stream(path);
    if (!in)
        return hash;
    hash = hash_rest(hash, in);
    fclose(in);
    return hash;
}

field hash_digits(uint64_t hash) {
    return field_of("%08x", (unsigned)(hash ^ hash >> 32));
}

const char *safe_name(workspace *work, const char *text) {
    draft out = draft_begin(work);
    for (; *text; text++)
        draft_print(&out, is_letter_or_digit(*text) || strchr(".-", *text) ? "%c" : "+%02X",
                    (unsigned char)*text);
    return out.text;
}

const char *plain_name(workspace *work, const char *name) {
    return text_is_plain(name) ? name : safe_name(work, name);
}

const char *policy_file(workspace *work, const char *name) {
    return is_directory(name) ? path_in(work, name, POLICY_FILE) : name;
}

/* The metadata of a policy's file, as docs/formats.md lays it out. Its tensors join the hash
 * `weights`, if any, in the same opening, since another process may replace the file. */
static json_t *read_metadata(workspace *work, uint64_t *weights, const char *path) {
    enum { LARGEST_HEADER = 100 * 1000 * 1000 };
    uint64_t size = 0;
    FILE *in = disk_read_stream(path);
    if (!in)
        return NULL;
    char *header = fread(&size, sizeof size, 1, in) && size <= LARGEST_HEADER
                       ? work_array(work, size, 1)
                       : NULL;
    bool whole = header && fread(header, 1, size, in) == size;
    if (whole && weights)
        *weights = hash_rest(*weights, in);
    fclose(in);
    return whole ? json_object_get(work_parse(work, header, size, path), "__metadata__") : NULL;
}

json_t *origin_of_policy(workspace *work, const char *name) {
    uint64_t weights = EMPTY_HASH;
    json_t *metadata = read_metadata(work, &weights, policy_file(work, name));
    return work_keep(work, json_pack("{s:s, s:s, s:s}", "path", plain_name(work, name), "checksum",
                                     text_at(metadata, "e2c_checksum"), "weights_checksum",
                                     hash_digits(weights).text));
}

bool origin_is_policy(workspace *work, const json_t *origin, const char *name) {
    const char *key = json_object_get(origin, "weights_checksum") ? "weights_checksum" : "checksum";
    return json_equal(json_object_get(origin, key),
                      json_object_get(origin_of_policy(work, name), key));
}

e2c_status check_recordable(workspace *work, const char *name) {
    const char *path = policy_file(work, name), *directory = directory_of(work, path);
    bool unfinished = strcmp(path_name(path), POLICY_FILE) == 0 &&
                      holds(work, directory, ORIGIN_FILE) && !holds(work, directory, RESULT_FILE);
    if (unfinished || json_object_get(read_metadata(work, NULL, path), "run"))
        return FAIL(E2C_ERROR_ARGUMENT,
                    "%s cannot keep a verdict, since its run will write it again; record in the "
                    "policy of a finished run, or in a copy of " POLICY_FILE,
                    path);
    return disk_is_writable(path) && disk_is_writable(directory)
               ? E2C_OK
               : file_failure("record a verdict in", path);
}

/* The first verdict has no note, so that is left out of the comparison. */
static bool last_is_repeat(workspace *work, const e2c_policy *policy) {
    json_t *history = history_of(work, policy), *each;
    size_t i, count = json_array_size(history);
    bool repeat = false;
    json_array_foreach(history, i, each) {
        json_object_del(json_object_get(each, "conditions"), "note");
    }
    for (i = 0; i + 1 < count; i++)
        repeat |= json_equal(json_array_get(history, i), json_array_get(history, count - 1));
    return repeat;
}

static e2c_status add_to_file(const e2c_job *self, workspace *work, const char *path,
                              const e2c_verdict *verdict) {
    const char *build = work_format(work, "%s %s", task_label(self, work), self->build.text);
    e2c_policy *policy = NULL;
    if (work_require(work, e2c_policy_load(&policy, path, self->config)) &&
        work_require(work, e2c_policy_add_verdict(policy, verdict, self->env, self->config,
                                                  self->is_plugin ? build : NULL)) &&
        !last_is_repeat(work, policy) && work->status == E2C_OK) {
        if (self->trainer) /* Its new test has fitted a new monitor. */
            monitor_copy(&policy->monitor, &e2c_trainer_policy(self->trainer)->monitor);
        work_require(work, e2c_policy_save(policy, path));
    }
    e2c_policy_destroy(policy);
    return work_status(work);
}

/* Its holder removes the file, so a process that had to wait for its turn may find another there.
 */
static int lock_file(const char *path) {
    for (;;) {
        int held = disk_open(path, DISK_WRITE | DISK_CREATE | DISK_NO_LINK);
        if (held < 0 || !disk_lock(held, true) || disk_is_named(held, path))
            return held;
        disk_close(held);
    }
}

e2c_status record_verdict(const e2c_job *self, workspace *work, const char *name,
                          const json_t *origin, const e2c_verdict *verdict) {
    const char *path = policy_file(work, name);
    /* Beside the policy, since not every system can replace a file that is open. */
    char resolved[PATH_SIZE];
    const char *lock =
        work_format(work, "%s.e2c-lock", disk_resolve(resolved, path) ? resolved : path);
    int held = lock_file(lock);
    e2c_status status =
        origin_is_policy(work, origin, name)
            ? add_to_file(self, work, path, verdict)
            : FAIL(E2C_ERROR_STATE,
                   "%s is no longer the policy that was tested, so the verdict is not recorded",
                   path);
    if (held >= 0) {
        disk_remove(lock);
        disk_close(held);
    }
    return status;
}
