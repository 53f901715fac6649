#include "ranks.h"

#include "memory.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ADAPTER "libe2c-mpi.so"
#define SIZE_VARIABLE "OMPI_COMM_WORLD_SIZE"

static e2c_hooks hooks = {.struct_size = sizeof hooks};
static void (*stop_adapter)(void);

static bool launched_first(void) {
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    return !rank || strcmp(rank, "0") == 0;
}

outcome ranks_start(void) {
    if (!getenv(SIZE_VARIABLE))
        return DONE;
    /* Global, because Open MPI's own plug-ins look for its symbols there. */
    void *adapter = dlopen(ADAPTER, RTLD_NOW | RTLD_GLOBAL);
    e2c_status (*start)(e2c_hooks *) = adapter ? dlsym(adapter, "e2c_mpi_start") : NULL;
    void (*stop)(void) = start ? dlsym(adapter, "e2c_mpi_stop") : NULL;
    if (!stop)
        return fail(FAILED, "running under mpirun needs the MPI adapter, " ADAPTER ": %s",
                    dlerror());
    if (from_work(start(&hooks)) != DONE)
        return FAILED;
    stop_adapter = stop;
    if (!is_first_rank())
        console_mute();
    return DONE;
}

void ranks_stop(void) {
    if (stop_adapter)
        stop_adapter();
}

bool ranks_leave_to_first(void) {
    bool first = !getenv(SIZE_VARIABLE) || launched_first();
    unsetenv(SIZE_VARIABLE);
    return first;
}

e2c_hooks ranks_hooks(void) {
    return hooks;
}

bool is_first_rank(void) {
    return hooks.rank == 0;
}

static outcome sum(float *values, size_t count) {
    return from_work(hooks.sum_ranks(values, count, E2C_FLOAT32, hooks.user));
}

/* A broadcast is a sum to which the other ranks bring zeros. */
static outcome share_from(uint32_t source, unsigned char *bytes, size_t size) {
    float *values = allocate(size, sizeof *values);
    for (size_t i = 0; i < size && hooks.rank == source; i++)
        values[i] = bytes[i];
    outcome result = sum(values, size);
    for (size_t i = 0; i < size && result == DONE; i++)
        bytes[i] = (unsigned char)values[i];
    free(values);
    return result;
}

outcome ranks_share(void *bytes, size_t size) {
    return hooks.rank_count > 1 ? share_from(0, bytes, size) : DONE;
}

static outcome share_failure(uint32_t source, outcome kind) {
    char text[MESSAGE_SIZE] = "";
    snprintf(text, sizeof text, "%s", failure_message());
    if (share_from(source, (unsigned char *)text, sizeof text) != DONE)
        return FAILED;
    return source ? fail(kind, "rank %u: %s", source, text) : fail(kind, "%s", text);
}

outcome ranks_agree(outcome own) {
    if (hooks.rank_count <= 1)
        return own;
    float *outcomes = allocate(hooks.rank_count, sizeof *outcomes);
    outcomes[hooks.rank] = (float)own;
    outcome result = sum(outcomes, hooks.rank_count);
    for (uint32_t rank = 0; rank < hooks.rank_count && result == DONE; rank++)
        if (outcomes[rank] != 0)
            result = share_failure(rank, (outcome)outcomes[rank]);
    free(outcomes);
    return result;
}
