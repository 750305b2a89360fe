/* The threads of BLAS and LAPACK. The cores belong to the processes and to Tenfold's own threads, so each public call
 * holds those libraries to one, and then gives the caller's settings back. */
#pragma once

typedef struct blas_threads {
    int openmp, openblas, mkl, blis;
} blas_threads;

/* Returns the settings before. OpenMP's default is among them, so every parallel region must name its own count. */
blas_threads blas_hold_threads(void);
void blas_restore_threads(blas_threads before);
