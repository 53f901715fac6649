/* `e2c export`: a policy as one C file, or as ONNX. */
#include "command.h"
#include "platform/disk.h"

#include <stdio.h>
#include <string.h>

static bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

/* Whether the file has content that does not start with `opening`. */
static bool is_foreign_file(const char *name, const char *opening) {
    FILE *in = disk_read_stream(name);
    if (!in)
        return false;
    phrase start = {""};
    size_t size = fread(start.text, 1, strlen(opening), in);
    fclose(in);
    return memcmp(start.text, opening, size) != 0;
}

static outcome refuse_foreign_file(const char *name, const char *opening) {
    if (!is_foreign_file(name, opening))
        return DONE;
    return fail(BAD_INPUT,
                "%s was not written by e2c, which would replace it; move it, or write elsewhere",
                name);
}

static outcome announce(const char *name, e2c_status status) {
    if (status == E2C_OK)
        say("Wrote %s\n", name);
    return status == E2C_ERROR_IO ? from_work(status) : from_input(status);
}

static outcome export_c(const e2c_policy *policy, const char *out, const char *prefix) {
    outcome result = refuse_foreign_file(out, "/* A policy exported by libe2c ");
    return result == DONE ? announce(out, e2c_policy_export(policy, out, prefix)) : result;
}

static phrase actor_file(const char *out, uint32_t actor, uint32_t count) {
    int stem = (int)(strlen(out) - strlen(".onnx"));
    return count == 1 ? phrase_of("%s", out) : phrase_of("%.*s-%u.onnx", stem, out, actor);
}

/* A model starts with its IR version and the name of its producer. */
static outcome export_onnx(const e2c_policy *policy, const char *out) {
    uint32_t count = e2c_policy_actor_count(policy);
    if (!has_suffix(actor_file(out, count - 1, count).text, ".onnx"))
        return fail(BAD_INPUT, "the path after --out is too long");
    outcome result = DONE;
    for (uint32_t actor = 0; actor < count && result == DONE; actor++)
        result = refuse_foreign_file(actor_file(out, actor, count).text, "\x08\x07\x12\x06libe2c");
    for (uint32_t actor = 0; actor < count && result == DONE; actor++) {
        phrase name = actor_file(out, actor, count);
        result = announce(name.text,
                          e2c_policy_export_onnx(policy, name.text, actor, E2C_ACTIONS_TESTED));
    }
    return result;
}

static outcome run_export(const arguments *given) {
    const char *out = given->flags[FLAG_OUT], *prefix = given->flags[FLAG_PREFIX];
    bool onnx = has_suffix(out, ".onnx");
    /* The suffix keeps a slip from replacing the policy itself, or another file of its run. */
    if (!onnx && !has_suffix(out, ".c") && !has_suffix(out, ".h"))
        return fail(
            BAD_INPUT,
            "--out must name a C file or an ONNX file, such as policy.c or policy.onnx, not %s",
            out);
    if (onnx && prefix)
        return fail(BAD_INPUT, "--prefix is for a C file, not for %s", out);
    e2c_config *config = NULL;
    e2c_policy *policy = NULL;
    outcome result = config_from(&config, given);
    if (result == DONE)
        result = from_input(e2c_policy_load(&policy, given->operands[0], config));
    if (result == DONE)
        result = onnx ? export_onnx(policy, out) : export_c(policy, out, prefix);
    e2c_policy_destroy(policy);
    e2c_config_destroy(config);
    return result;
}

const command export_command = {
    .name = "export",
    .run = run_export,
    .operands = {"POLICY"},
    .flags = {[FLAG_OUT] = "FILE.c or FILE.onnx. It replaces only an earlier export.",
              [FLAG_PREFIX] = "What the names in a C file start with. Default: policy."},
    .needs_out = true,
    .summary = "Write a policy as one C99 file that needs only libm, or as ONNX.",
};
