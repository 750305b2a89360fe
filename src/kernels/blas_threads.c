#include "kernels/blas_threads.h"

#include <omp.h>
#include <stdbool.h>
#include <stdint.h>

/* Which BLAS is loaded may be settled only when the program starts. The functions of the others are then NULL. */
#define IF_LOADED __attribute__((weak, visibility("default")))
IF_LOADED int openblas_get_parallel(void);
IF_LOADED int openblas_get_num_threads(void);
IF_LOADED void openblas_set_num_threads(int count);
IF_LOADED int MKL_Get_Max_Threads(void);
IF_LOADED void MKL_Set_Num_Threads(int count);
IF_LOADED int64_t bli_thread_get_num_threads(void);
IF_LOADED void bli_thread_set_num_threads(int64_t count);

/* An OpenMP build follows OpenMP's count instead, whatever its own is. */
static bool openblas_has_own_threads(void) {
    enum { POSIX_THREADS = 1 };
    return openblas_get_parallel && openblas_get_parallel() == POSIX_THREADS;
}

static blas_threads current(void) {
    return (blas_threads){
        .openmp = omp_get_max_threads(),
        .openblas = openblas_has_own_threads() ? openblas_get_num_threads() : 1,
        .mkl = MKL_Get_Max_Threads ? MKL_Get_Max_Threads() : 1,
        .blis = bli_thread_get_num_threads ? (int)bli_thread_get_num_threads() : 1,
    };
}

static void change(blas_threads from, blas_threads to) {
    if (from.openblas != to.openblas) openblas_set_num_threads(to.openblas);
    if (from.mkl != to.mkl) MKL_Set_Num_Threads(to.mkl);
    if (from.blis != to.blis) bli_thread_set_num_threads(to.blis);
    omp_set_num_threads(to.openmp);
}

static const blas_threads held = {1, 1, 1, 1};

blas_threads blas_hold_threads(void) {
    blas_threads before = current();
    change(before, held);
    return before;
}

void blas_restore_threads(blas_threads before) {
    change(held, before);
}
