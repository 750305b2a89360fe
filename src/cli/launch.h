/* Starting MPI. */
#pragma once

#include <stdbool.h>

/* Returns whether this is the process that prints. Ends the program if the launcher is another MPI's. */
bool start_mpi(int *argc, char ***argv);
