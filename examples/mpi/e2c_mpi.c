/* The hook `sum_ranks` on MPI. */
#include "e2c_mpi.h"

#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

/* MPI is one per process, so this is too. It leaves the hooks' `user` to the host. */
static struct {
    bool running;
    bool owns_mpi;
    MPI_Comm ranks; /* A copy of the world, so that the host's own messages never meet ours. */
    int rank;
    char parted[128]; /* Why no more sums can follow; empty while they can. */
} adapter;

enum { LEAVING = -1 };

static e2c_status status_of(int code) {
    if (code == MPI_SUCCESS)
        return E2C_OK;
    char reason[MPI_MAX_ERROR_STRING] = "MPI failed";
    int length = 0;
    MPI_Error_string(code, reason, &length);
    return e2c_fail(reason);
}

/* Each rank says what it is about to do: a sum of some shape, or LEAVING. Without this, a rank that
 * fails outside the library, say on a file that only its machine lacks, would hang the others. */
static e2c_status agree_on(int64_t intent) {
    if (adapter.parted[0])
        return e2c_fail(adapter.parted);
    int64_t most[] = {intent, -intent, intent == LEAVING ? adapter.rank : -1};
    e2c_status status =
        status_of(MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_INT64_T, MPI_MAX, adapter.ranks));
    if (status != E2C_OK || most[0] == -most[1])
        return status;
    if (most[2] >= 0)
        snprintf(adapter.parted, sizeof adapter.parted, "rank %d has left the run", (int)most[2]);
    else
        snprintf(adapter.parted, sizeof adapter.parted,
                 "the ranks are out of step: give them all the same settings");
    return intent == LEAVING ? E2C_OK : e2c_fail(adapter.parted); /* Keep a leaver's own error. */
}

/* MPI_Allreduce is free to round differently on each rank, and the weights would then drift apart.
 * So one rank holds the sum, and the others copy it. */
static e2c_status sum_ranks(void *values, size_t count, e2c_number_type type, void *user) {
    (void)user;
    if (!adapter.running)
        return e2c_fail("a sum over ranks came after e2c_mpi_stop");
    if (count > INT_MAX)
        return e2c_fail("a sum over ranks has more values than MPI can count");
    MPI_Datatype number = type == E2C_FLOAT64 ? MPI_DOUBLE : MPI_FLOAT;
    const void *own = adapter.rank == 0 ? MPI_IN_PLACE : values;
    e2c_status status = agree_on(2 * (int64_t)count + (type == E2C_FLOAT64));
    if (status == E2C_OK)
        status = status_of(MPI_Reduce(own, values, (int)count, number, MPI_SUM, 0, adapter.ranks));
    if (status == E2C_OK)
        status = status_of(MPI_Bcast(values, (int)count, number, 0, adapter.ranks));
    return status;
}

static e2c_status join_ranks(void) {
    int begun = 0;
    int ended = 0;
    MPI_Initialized(&begun);
    MPI_Finalized(&ended);
    if (ended)
        return e2c_fail("MPI has ended in this process, and cannot start again");
    int threading = 0; /* The library's workers never call MPI. */
    int code = begun ? MPI_SUCCESS : MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    if (code == MPI_SUCCESS)
        code = MPI_Comm_dup(MPI_COMM_WORLD, &adapter.ranks);
    if (code != MPI_SUCCESS)
        return status_of(code);
    MPI_Comm_set_errhandler(adapter.ranks, MPI_ERRORS_RETURN);
    MPI_Comm_rank(adapter.ranks, &adapter.rank);
    adapter.running = true;
    adapter.owns_mpi = !begun;
    adapter.parted[0] = '\0';
    return E2C_OK;
}

e2c_status e2c_mpi_start(e2c_hooks *hooks) {
    if (!hooks || hooks->struct_size < offsetof(e2c_hooks, rank_count) + sizeof hooks->rank_count) {
        e2c_fail("e2c_mpi_start: hooks is null, or its struct_size is not set");
        return E2C_ERROR_ARGUMENT;
    }
    e2c_status status = adapter.running ? E2C_OK : join_ranks();
    if (status != E2C_OK)
        return status;
    int rank_count = 0;
    MPI_Comm_size(adapter.ranks, &rank_count);
    hooks->sum_ranks = sum_ranks;
    hooks->rank = (uint32_t)adapter.rank;
    hooks->rank_count = (uint32_t)rank_count;
    return E2C_OK;
}

void e2c_mpi_stop(void) {
    if (!adapter.running)
        return;
    if (!adapter.parted[0])
        agree_on(LEAVING);
    MPI_Comm_free(&adapter.ranks);
    adapter.running = false;
    if (adapter.owns_mpi)
        MPI_Finalize();
}
