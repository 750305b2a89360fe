#include "dist/cores.h"

#include <math.h>
#include <omp.h>
#include <sched.h>

/* Under OMP_PROC_BIND the main thread is bound to one place already, and the places tell what the process has. */
static void mark_own_cores(int owned[CPU_SETSIZE]) {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    sched_getaffinity(0, sizeof mask, &mask);
    for (size_t core = 0; core < CPU_SETSIZE; core++) owned[core] = CPU_ISSET(core, &mask) != 0;
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cores[CPU_SETSIZE];
        int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE) continue;
        omp_get_place_proc_ids(place, cores);
        for (int i = 0; i < count; i++) owned[cores[i] % CPU_SETSIZE] = 1;
    }
}

/* A core that k of the node's processes may use counts as 1/k, so that the node is never oversubscribed. */
int share_of_cores(const group *node) {
    int owned[CPU_SETSIZE];
    int users[CPU_SETSIZE];
    mark_own_cores(owned);
    mark_own_cores(users);
    if (node->size > 1) MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node->communicator);
    double share = 1e-6; /* so that rounding does not leave the sum just short of a whole core */
    for (int core = 0; core < CPU_SETSIZE; core++) share += owned[core] ? 1.0 / users[core] : 0;
    return (int)fmax(1, fmin(share, omp_get_max_threads()));
}
