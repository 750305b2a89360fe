/* A simulation that traps faults, and rounds its own way, finds all that as it left it. */
#include <fenv.h>
#include <math.h>
#include <omp.h>

#include "support/fixtures.h"

enum { THREADS = 3, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static void set_on_this_thread(int traps, int rounding) {
    fesetenv(FE_DFL_ENV);
    fesetround(rounding);
    feenableexcept(traps);
}

/* LLVM's OpenMP undoes what the first thread sets in a parallel region. Not every processor can trap. */
static int set_on_every_thread(int traps, int rounding) {
#pragma omp parallel num_threads(THREADS)
    set_on_this_thread(traps, rounding);
    set_on_this_thread(traps, rounding);
    return fegetexcept();
}

static int count_threads_with(int traps, int rounding) {
    int count = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : count)
    count += fegetexcept() == traps && fegetround() == rounding && !fetestexcept(TRAPS);
    return count;
}

static tenfold_status fit_with_gaps(const tenfold_options *options, tenfold_kind kind, double *error) {
    tenfold_context *context = NULL;
    tenfold_tensor *x = NULL;
    tenfold_report *report = NULL;
    int64_t extents[3];
    tenfold_status status = tenfold_context_create(MPI_COMM_WORLD, options, &context);
    if (!status) status = tenfold_tensor_create(context, TENFOLD_FLOAT64, 3, (int64_t[]){61, 53, 47}, NULL, &x);
    double *block = status ? NULL : tenfold_tensor_block(x, NULL, extents, NULL);
    for (int64_t i = 0; block && i < extents[0] * extents[1] * extents[2]; i++)
        block[i] = i % 7 ? (double)(i % 13) : NAN;
    if (!status) status = tenfold_decompose(x, kind, options, NULL, NULL, &report);
    if (!status) *error = tenfold_report_number(report, "relative_error");
    tenfold_report_free(report);
    tenfold_tensor_free(x);
    tenfold_context_free(context);
    return status;
}

TEST(the_callers_traps_and_rounding_touch_no_result_and_stay) {
    SCOPED_POOL(memory);
    const tenfold_options *options[] = {
        [TENFOLD_CP] = test_options(&memory, "threads", "3", "rank", "2", "method", "als", "max-iters", "3", NULL),
        [TENFOLD_TUCKER] = test_options(&memory, "threads", "3", "ranks", "2,2,2", "max-iters", "3", NULL)};
    for (tenfold_kind kind = TENFOLD_CP; kind <= TENFOLD_TUCKER; kind++) {
        double errors[2] = {0, 1};
        EXPECT_OK(fit_with_gaps(options[kind], kind, &errors[0]));
        int traps = set_on_every_thread(TRAPS, FE_UPWARD);
        tenfold_status status = fit_with_gaps(options[kind], kind, &errors[1]);
        int untouched = count_threads_with(traps, FE_UPWARD);
        set_on_every_thread(0, FE_TONEAREST);
        EXPECT_OK(status);
        EXPECT(untouched == THREADS);
        EXPECT(errors[0] == errors[1]);
    }
}
