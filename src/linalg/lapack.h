/* Calling LAPACK with workspaces from a pool. Its last bits depend on their alignment, which LAPACKE's own malloc would
 * leave to chance. With a pool's, processes that solve the same problem with the same kernels get the same bits. */
#pragma once

#include "linalg/matrix.h"

enum { LAPACK_WIDEST_PANEL = 128 }; /* of its blocked algorithms, whose workspace holds one */

typedef struct lapack_workspace {
    int number_count, real_count, integer_count; /* LWORK, LRWORK and LIWORK, which are −1 in a query */
    void *numbers;                               /* of the matrix's type */
    double *reals;
    int *integers;
} lapack_workspace;

typedef struct lapack_call {
    const char *job;                                              /* for messages */
    int (*routine)(const void *arguments, lapack_workspace work); /* returns `info` */
    const void *arguments;
    tenfold_dtype type;
    int64_t reals, integers; /* the lengths of those arrays, where the routine has no query for them */
} lapack_call;

/* Calls the routine to ask for its workspace, and again with it. */
MUST_CHECK tenfold_status lapack_run(lapack_call call);

/* Fails if the matrix holds a NaN, on which LAPACK may print, stop the program or loop. */
MUST_CHECK tenfold_status lapack_check_input(const char *job, matrix a);

/* Turns LAPACK's `info` into a status. */
MUST_CHECK tenfold_status lapack_status(const char *job, int info);
