#include "base/floating_point.h"

#include <omp.h>
#include <stdbool.h>

/* OpenMP keeps its threads between regions, and the caller's own regions run on the same ones. */
static _Thread_local struct {
    fenv_t saved;
    bool is_saved;
} worker;

held_environment environment_hold(int threads) {
    held_environment held = {.threads = threads};
    fegetenv(&held.callers);
#pragma omp parallel num_threads(threads) if (threads > 1)
    if (omp_get_thread_num() > 0) {
        worker.is_saved = fegetenv(&worker.saved) == 0;
        fesetenv(FE_DFL_ENV);
    }
    fesetenv(FE_DFL_ENV);
    return held;
}

/* A thread that began during the call gets what it would have had from the caller. */
void environment_restore(const held_environment *held) {
#pragma omp parallel num_threads(held->threads) if (held->threads > 1)
    if (omp_get_thread_num() > 0) {
        fesetenv(worker.is_saved ? &worker.saved : &held->callers);
        worker.is_saved = false;
    }
    fesetenv(&held->callers);
}
