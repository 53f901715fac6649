/* Data-parallel training over MPI_COMM_WORLD. Link with -le2c-mpi, which brings in MPI;
 * libe2c itself never does. Make these calls, and those of the library, from one thread. */
#ifndef E2C_MPI_H
#define E2C_MPI_H

#include <e2c/hooks.h>

/* On every rank: starts MPI unless the host has, and fills `sum_ranks`, `rank`, `rank_count` and
 * `ranks_user`. The caller sets `struct_size`. The other hooks and `user` stay as they are. */
E2C_API e2c_status e2c_mpi_start(e2c_hooks *hooks);

/* On every rank, also after a failure: a rank that still waits for a sum then gets an error.
 * Clears those four fields, and ends MPI if e2c_mpi_start began it. Objects that were made with the
 * hooks must not run afterwards. Does nothing to hooks that are not started. */
E2C_API void e2c_mpi_stop(e2c_hooks *hooks);

#endif
