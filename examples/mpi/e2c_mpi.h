/* Data-parallel training over MPI_COMM_WORLD. Link with -le2c-mpi, which brings in MPI;
 * libe2c itself never does. Make these calls, and those of the library, from one thread. */
#ifndef E2C_MPI_H
#define E2C_MPI_H

#include <e2c/hooks.h>

/* On every rank: starts MPI unless the host has, and fills `sum_ranks`, `rank` and `rank_count`.
 * The caller sets `struct_size`. The other hooks and `user` stay as they are. */
E2C_API e2c_status e2c_mpi_start(e2c_hooks *hooks);

/* On every rank, also after a failure: a rank that still waits for a sum then gets an error.
 * Ends MPI if e2c_mpi_start began it. Does nothing if the adapter is not running. */
E2C_API void e2c_mpi_stop(void);

#endif
