/* Preloaded, counts the calls that send something, and at the end writes their number to $COUNT_FILE. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static long calls;

#define COUNTED(name, parameters, arguments)                                                                           \
    int MPI_##name parameters {                                                                                        \
        calls++;                                                                                                       \
        return PMPI_##name arguments;                                                                                  \
    }

COUNTED(Allreduce, (const void *a, void *b, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c), (a, b, n, t, op, c))
COUNTED(Reduce, (const void *a, void *b, int n, MPI_Datatype t, MPI_Op op, int to, MPI_Comm c), (a, b, n, t, op, to, c))
COUNTED(Reduce_scatter_block, (const void *a, void *b, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c),
        (a, b, n, t, op, c))
COUNTED(Bcast, (void *a, int n, MPI_Datatype t, int from, MPI_Comm c), (a, n, t, from, c))
COUNTED(Allgather, (const void *a, int n, MPI_Datatype t, void *b, int m, MPI_Datatype u, MPI_Comm c),
        (a, n, t, b, m, u, c))
COUNTED(Sendrecv,
        (const void *a, int n, MPI_Datatype t, int to, int tag, void *b, int m, MPI_Datatype u, int from, int wanted,
         MPI_Comm c, MPI_Status *status),
        (a, n, t, to, tag, b, m, u, from, wanted, c, status))

int MPI_Finalize(void) {
    const char *path = getenv("COUNT_FILE");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file || fprintf(file, "%ld\n", calls) < 0 || fclose(file) != 0) abort();
    return PMPI_Finalize();
}
