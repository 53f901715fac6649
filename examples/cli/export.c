/* `e2c export`: a policy as one C file. */
#include "history.h"
#include "setup.h"

/* The file's first lines say so too, but it may go to a robot unread. */
static void warn_unless_met(const e2c_policy *policy) {
    json_t *history = history_of(policy);
    if (json_array_size(history) > 1)
        history_show(history);
    if (json_array_size(history) == 0)
        note("e2c: this policy has NOT BEEN TESTED against any limit");
    else if (history_has_miss(history))
        note("e2c: in a test, this policy's limits were NOT MET; the file's first lines say which");
    json_decref(history);
}

static outcome run_export(const arguments *given) {
    const char *out = given->flags[FLAG_OUT];
    /* The suffix keeps a slip from replacing the policy itself, or another file of its run. */
    if (!has_suffix(out, ".c") && !has_suffix(out, ".h"))
        return fail(BAD_INPUT, "--out must name a C file, such as policy.c, not %s", out);
    if (refuse_foreign_file(out, "/* A policy exported by libe2c ") != DONE)
        return BAD_INPUT;
    e2c_policy *policy = NULL;
    outcome result = policy_open(&policy, given->operands[0], NULL);
    if (result == DONE) {
        e2c_status status = e2c_policy_export(policy, out, given->flags[FLAG_PREFIX]);
        result = status == E2C_ERROR_IO ? from_work(status) : from_input(status);
    }
    if (result == DONE) {
        say("Wrote %s\n", out);
        warn_unless_met(policy);
    }
    e2c_policy_destroy(policy);
    return result;
}

const command export_command = {
    .name = "export",
    .run = run_export,
    .operands = {"POLICY"},
    .flags = {[FLAG_OUT] = "The file to write. It replaces only an earlier export.",
              [FLAG_PREFIX] = "What the names in the file start with. Default: policy."},
    .needs_out = true,
    .summary = "Write a policy as one C99 file that needs only libm.",
};
