/* One actor as an ONNX model: a graph that its operations write, and the policy's metadata. */
#include "base/error.h"
#include "policy/monitor_export.h"
#include "policy/policy.h"
#include "report/history.h"
#include "storage/protobuf.h"
#include "system/fpmode.h"

#include <string.h>

enum {
    MODEL_IR_VERSION = 1,
    MODEL_PRODUCER = 2,
    MODEL_PRODUCER_VERSION = 3,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8,
    MODEL_METADATA = 14
};
enum { OPSET_VERSION = 2, GRAPH_NAME = 2, ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { NAME_SIZE = 32, HEAD_SIZE = 128 };

typedef struct onnx_exporter {
    arena memory;
    const e2c_policy *policy;
    uint32_t index; /* Of the actor. */
    bool sampled;
    graph_list *lists;
    file_writer out;
} onnx_exporter;

/* Unused slots may hold anything, NaN too. */
static graph_list take_list(graph *out, uint32_t index, size_t entity_size) {
    char entities_name[NAME_SIZE], slots_name[NAME_SIZE], count_name[NAME_SIZE];
    snprintf(entities_name, NAME_SIZE, "entities_%u", index);
    snprintf(slots_name, NAME_SIZE, "slots_%u", index);
    snprintf(count_name, NAME_SIZE, "count_%u", index);
    graph_value entities = graph_input(out, entities_name, GRAPH_FLOAT, slots_name, entity_size);
    graph_value count =
        graph_cast(out, graph_input(out, count_name, GRAPH_INT32, NULL, 1), GRAPH_FLOAT);
    graph_value slots =
        GRAPH_NODE(out, "Gather", GRAPH_NODE(out, "Shape", entities), graph_integer(out, 1));
    graph_value places =
        GRAPH_NODE(out, "Range", graph_integer(out, 0), slots, graph_integer(out, 1));
    places = graph_reshape(out, graph_cast(out, places, GRAPH_FLOAT), false, 1);
    graph_value used = GRAPH_NODE(out, "Less", places, graph_reshape(out, count, true, 1));
    return (graph_list){GRAPH_NODE(out, "Where", used, entities, graph_number(out, 0)),
                        graph_cast(out, used, GRAPH_FLOAT), count};
}

/* Gives the graph's size in bytes, and writes it if there is a file. */
static uint64_t walk_graph(const onnx_exporter *self, file_writer *file) {
    const actor *own = &self->policy->actors[self->index];
    const team_group *group = &self->policy->team.groups[own->group];
    graph out = {file, .lists = self->lists, .sampled = self->sampled};
    graph_value observation =
        graph_input(&out, "observation", GRAPH_FLOAT, NULL, group->observation_size);
    for (uint32_t l = 0; l < group->list_count; l++)
        self->lists[l] = take_list(&out, l, group->lists[l].entity_size);
    graph_value memory = graph_input(&out, "memory", GRAPH_FLOAT, NULL, net_state_size(own->net));

    graph_value values = observation, next_memory = {""};
    for (uint32_t i = 0; i < own->net->operation_count; i++) {
        const operation *each = &own->net->operations[i];
        size_t size = (size_t)each->kind->memory * each->outputs;
        out.memory =
            size ? graph_slice(&out, memory, each->memory_offset, size) : (graph_value){""};
        values = each->kind->write_graph(each, &out, values);
        next_memory = graph_join(&out, next_memory, out.memory);
    }
    graph_output(&out, "next_memory", GRAPH_FLOAT, net_state_size(own->net), next_memory);
    if (self->policy->monitor.episodes)
        monitor_graph(&out, &self->policy->monitor, own->group, observation);
    return out.size;
}

/* A null `value` leaves it out. */
static void write_entry(onnx_exporter *self, const char *key, const char *value) {
    if (!value)
        return;
    uint8_t heading[PROTOBUF_LONGEST_HEADING], start[HEAD_SIZE];
    size_t length = strlen(value);
    size_t size =
        (size_t)(protobuf_heading(protobuf_text(start, ENTRY_KEY, key), ENTRY_VALUE, length) -
                 start);
    file_write(&self->out, heading,
               (size_t)(protobuf_heading(heading, MODEL_METADATA, size + length) - heading));
    file_write(&self->out, start, size);
    file_write(&self->out, value, length);
}

static void write_number(onnx_exporter *self, const char *key, uint32_t value) {
    char text[NAME_SIZE];
    snprintf(text, sizeof text, "%u", value);
    write_entry(self, key, text);
}

static void write_metadata(onnx_exporter *self) {
    const e2c_policy *policy = self->policy;
    const actor *own = &policy->actors[self->index];
    const team_group *group = &policy->team.groups[own->group];
    char key[NAME_SIZE];
    write_entry(self, "task", policy->task);
    write_entry(self, "group", group->name);
    write_number(self, "first_agent", own->first_agent);
    write_number(self, "agents", own->agent_count);
    write_entry(self, "actions", self->sampled ? "sampled" : "greedy");
    for (uint32_t l = 0; l < group->list_count; l++) {
        snprintf(key, sizeof key, "list.%u", l);
        write_entry(self, key, group->lists[l].name);
    }
    write_number(self, "monitor_episodes", policy->monitor.episodes);
    for (uint32_t i = 0; e2c_policy_verdict_json_at(policy, i); i++) {
        snprintf(key, sizeof key, i ? "verdict.%u" : "verdict", i);
        write_entry(self, key, e2c_policy_verdict_json_at(policy, i));
        snprintf(key, sizeof key, i ? "conditions.%u" : "conditions", i);
        write_entry(self, key, e2c_policy_conditions_json_at(policy, i));
    }
}

static e2c_status write_model(onnx_exporter *self, const char *path) {
    TRY(policy_check_finite(self->policy, E2C_ERROR_NUMERIC));
    if (!ALLOCATE(&self->memory, self->lists, self->policy->team.list_count))
        return self->memory.status;
    uint8_t head[HEAD_SIZE], name[NAME_SIZE];
    size_t name_size = (size_t)(protobuf_text(name, GRAPH_NAME, "actor") - name);
    uint64_t size = name_size + walk_graph(self, NULL);
    if (size > INT32_MAX)
        return FAIL(E2C_ERROR_ARGUMENT, "the actor needs more than the 2 GiB of an ONNX file");
    uint8_t *end = protobuf_integer(head, MODEL_IR_VERSION, GRAPH_IR_VERSION);
    end = protobuf_text(protobuf_text(end, MODEL_PRODUCER, "libe2c"), MODEL_PRODUCER_VERSION,
                        E2C_VERSION);
    end = protobuf_wrap(end, protobuf_integer(end, OPSET_VERSION, GRAPH_OPSET), MODEL_OPSET);
    end = protobuf_heading(end, MODEL_GRAPH, size);

    file_begin(&self->out, path);
    file_write(&self->out, head, (size_t)(end - head));
    file_write(&self->out, name, name_size);
    walk_graph(self, &self->out);
    write_metadata(self);
    return file_finish(&self->out);
}

e2c_status e2c_policy_export_onnx(const e2c_policy *policy, const char *path, uint32_t actor_index,
                                  e2c_action_mode mode) {
    REQUIRE(policy);
    REQUIRE(path);
    if (actor_index >= policy->actor_count)
        return FAIL(E2C_ERROR_ARGUMENT, "there is no actor %u: the policy has %u", actor_index,
                    policy->actor_count);
    if ((unsigned)mode > E2C_ACTIONS_GREEDY)
        return FAIL(E2C_ERROR_ARGUMENT, "%d is not an e2c_action_mode", (int)mode);
    onnx_exporter *self = arena_object(sizeof *self, &policy->memory.hooks, policy->memory.limit);
    if (!self)
        return E2C_ERROR_MEMORY;
    self->policy = policy;
    self->index = actor_index;
    self->sampled = (mode == E2C_ACTIONS_TESTED ? policy->mode : mode) == E2C_ACTIONS_SAMPLED;
    fpmode host = fpmode_enter();
    e2c_status status = write_model(self, path);
    if (status == E2C_OK)
        status = history_warn(policy, &policy->memory.hooks);
    fpmode_restore(host);
    arena_release(&self->memory);
    return status;
}
