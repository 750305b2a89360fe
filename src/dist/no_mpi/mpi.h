/* Stands in for MPI's header in a build with MPI_PACKAGE=none. Such an MPI is never running, so only local contexts can
 * be made, and those call none of it. */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

typedef int MPI_Comm, MPI_Datatype, MPI_Op, MPI_Fint;

enum {
    MPI_COMM_NULL,
    MPI_COMM_WORLD,
    MPI_COMM_TYPE_SHARED,
    MPI_ERRORS_ARE_FATAL,
    MPI_INFO_NULL,
    MPI_PROC_NULL,
    MPI_UNDEFINED
};
enum { MPI_DATATYPE_NULL, MPI_BYTE, MPI_INT, MPI_INT64_T, MPI_UINT64_T, MPI_FLOAT, MPI_DOUBLE, MPI_DOUBLE_INT };
enum { MPI_SUM, MPI_MIN, MPI_MAX, MPI_MINLOC, MPI_BOR };
enum { MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_MAX_LIBRARY_VERSION_STRING = 8 };
#define MPI_IN_PLACE NULL
#define MPI_STATUS_IGNORE NULL

#define MPI_Initialized(flag) (*(flag) = 0)
#define MPI_Finalized(flag) (*(flag) = 0)

/* What the program calls, as the only process. */
#define MPI_Init_thread(argc, argv, required, provided) ((void)(argc), (void)(argv), *(provided) = (required))
#define MPI_Comm_rank(communicator, rank) ((void)(communicator), *(rank) = 0)
#define MPI_Comm_size(communicator, size) ((void)(communicator), *(size) = 1)
#define MPI_Get_library_version(text, length) (*(length) = snprintf(text, MPI_MAX_LIBRARY_VERSION_STRING, "none"))
#define MPI_Finalize() ((void)0)
#define MPI_Bcast(...) mpi_does_nothing(0, __VA_ARGS__)

static inline int mpi_does_nothing(int unused, ...) {
    return unused;
}

static inline int mpi_is_absent(int unused, ...) {
    (void)unused;
    abort();
}

#define MPI_Allgather(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Allgatherv(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Allreduce(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Alltoall(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Comm_dup(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Comm_f2c(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Comm_free(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Comm_set_errhandler(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Comm_split(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Comm_split_type(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Init(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Query_thread(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Reduce(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Reduce_scatter_block(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Sendrecv(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Type_commit(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Type_contiguous(...) mpi_is_absent(0, __VA_ARGS__)
#define MPI_Type_free(...) mpi_is_absent(0, __VA_ARGS__)
