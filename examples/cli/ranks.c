#include "ranks.h"

#include "memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define ADAPTER "libe2c-mpi.so"
#define SIZE_VARIABLE "OMPI_COMM_WORLD_SIZE"

static e2c_hooks hooks = {.struct_size = sizeof hooks};
static void (*stop_adapter)(e2c_hooks *);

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
    void (*stop)(e2c_hooks *) = start ? dlsym(adapter, "e2c_mpi_stop") : NULL;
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
        stop_adapter(&hooks);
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

/* A broadcast is a sum to which the other ranks bring zeros. */
outcome ranks_share(void *bytes, size_t size) {
    if (hooks.rank_count <= 1)
        return DONE;
    unsigned char *shared = bytes;
    float *values = allocate(size, sizeof *values);
    for (size_t i = 0; i < size && is_first_rank(); i++)
        values[i] = shared[i];
    outcome result = from_work(hooks.sum_ranks(values, size, E2C_FLOAT32, hooks.ranks_user));
    for (size_t i = 0; i < size && result == DONE; i++)
        shared[i] = (unsigned char)values[i];
    free(values);
    return result;
}

outcome ranks_agree(outcome own) {
    if (hooks.rank_count <= 1)
        return own;
    e2c_status status = own == DONE ? E2C_OK : e2c_fail(failure_message());
    status = e2c_ranks_agree(&hooks, own == BAD_INPUT ? E2C_ERROR_ARGUMENT : status);
    if (status == E2C_OK || (own != DONE && is_first_rank()))
        return own;
    return fail(status == E2C_ERROR_ARGUMENT ? BAD_INPUT : FAILED, "%s", e2c_error_message());
}
