/* How many cores a process has to itself. */
#pragma once

#include <mpi.h>

/* Collective over the processes of a node. */
int share_of_cores(MPI_Comm node);
