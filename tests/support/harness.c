#include "support/harness.h"

#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "kernels/blas_threads.h"

enum { MOST_TESTS = 2048, NAME_CAPACITY = 128 };

static struct entry {
    char suite[NAME_CAPACITY];
    const TTest *test;
    bool one_process_only;
} entries[MOST_TESTS];
static int entry_count;

void harness_register(const char *file, const TTest *test, bool one_process_only) {
    if (entry_count == MOST_TESTS) abort();
    struct entry *entry = &entries[entry_count++];
    const char *name = file + strlen("tests/");
    snprintf(entry->suite, sizeof entry->suite, "%.*s", (int)(strlen(name) - strlen(".c")), name);
    entry->test = test;
    entry->one_process_only = one_process_only;
}

bool harness_all(bool holds) {
    MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
    return holds;
}

static SRunner *create_runner(int processes) {
    SRunner *runner = srunner_create(NULL);
    const char *current = "";
    Suite *suite = NULL;
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
        if (entry->one_process_only && processes > 1) continue;
        if (strcmp(entry->suite, current) != 0) {
            current = entry->suite;
            suite = suite_create(current);
            srunner_add_suite(runner, suite);
        }
        TCase *test_case = tcase_create(entry->test->name);
        tcase_add_test(test_case, entry->test);
        suite_add_tcase(suite, test_case);
    }
    return runner;
}

int main(int argc, char **argv) {
    int provided = 0;
    int rank = 0;
    int processes = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    int threads = blas_hold_threads().openmp;
    omp_set_num_threads(threads); /* which a new team's share of the cores heeds */
    SRunner *runner = create_runner(processes);
    srunner_set_fork_status(runner, CK_NOFORK); /* MPI does not survive a fork */
    srunner_run_all(runner, rank == 0 ? CK_ENV : CK_SILENT);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    harness_clean_up();
#ifdef __SANITIZE_ADDRESS__
    __lsan_do_leak_check(); /* now and not at exit, since MPI_Finalize loses memory of its own */
#endif
    MPI_Finalize();
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
