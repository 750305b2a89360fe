#include "cli/launch.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tenfold.h"

static bool is_limited(unsigned resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* As it loads, OpenBLAS starts a thread for each core, which Tenfold never uses. Each maps a large buffer, and hangs
 * the program if a ulimit forbids that. Only the environment can prevent it, so the program starts again. */
static void restart_without_blas_threads(int argc, char **argv, char **environment) {
    static char setting[] = "OPENBLAS_NUM_THREADS=1";
    size_t count = 0;
    (void)argc;
    if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return;
    for (; environment[count]; count++)
        if (strcmp(environment[count], setting) == 0) return;
    char **extended = (char **)calloc(count + 2, sizeof *extended);
    if (!extended) return;
    extended[0] = setting; /* of two settings, the first counts */
    memcpy((void *)(extended + 1), (void *)environment, count * sizeof *extended);
    execve((const char *)getauxval(AT_EXECFN), argv, extended); // NOLINT(performance-no-int-to-ptr)
    free((void *)extended);
}

__attribute__((used, section(".preinit_array"))) static void (*const before_the_libraries)(int, char **, char **) =
    restart_without_blas_threads;

/* With no launcher, Open MPI need not start a daemon or probe the network, which takes most of a second. The user's
 * own settings stay. */
static void spare_a_lone_process(void) {
    if (getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("OMPI_COMM_WORLD_SIZE")) return;
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0); /* lone runs would share one, and remove each other's */
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
}

/* What a launcher tells each of its processes. */
typedef struct launcher {
    const char *count, *rank;
} launcher;

/* An mpirun may run inside a step of srun, so it comes first. SLURM_NTASKS would not do: a batch script has it too. */
static const launcher launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    {"PMI_SIZE", "PMI_RANK"}, /* MPICH, Intel MPI, MVAPICH, Cray, Flux, and srun --mpi=pmi2 */
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
    {NULL, NULL},
};

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

/* Under another MPI's launcher each process takes itself for the whole job, and all would write the same output. The
 * shell of `srun --pty` is the first of its step's tasks too, but what is typed there runs once. */
static void refuse_a_foreign_launcher(void) {
    enum { SECONDS_FOR_THE_MESSAGE = 3 }; /* a launcher may kill all its processes as soon as one fails */
    const launcher *by = launchers;
    while (by->count && !getenv(by->count)) by++;
    if (!by->count || number_in(by->count) <= 1) return;
    bool is_first = number_in(by->rank) == 0;
    if (is_first && getenv("SLURM_PTY_PORT") && strcmp(by->rank, "SLURM_PROCID") == 0) return;
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(mpi, &length);
    if (is_first)
        fprintf(stderr,
                "tenfold: the launcher started %ld processes, but MPI sees each alone; use the mpirun of this build's "
                "MPI (%.*s) or an srun --mpi that suits it, or unset %s for separate jobs\n",
                number_in(by->count), (int)strcspn(mpi, ",\n"), mpi, by->count);
    else
        sleep(SECONDS_FOR_THE_MESSAGE);
    MPI_Finalize();
    exit(TENFOLD_INVALID);
}

bool start_mpi(int *argc, char ***argv) {
    int provided = 0;
    int rank = 0;
    int processes = 0;
    spare_a_lone_process();
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    if (processes == 1) refuse_a_foreign_launcher();
    return rank == 0;
}
