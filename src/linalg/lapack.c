#include "linalg/lapack.h"

#include <limits.h>
#include <math.h>

tenfold_status lapack_status(const char *job, int info) {
    return info == 0 ? TENFOLD_OK : FAILED("%s broke down (LAPACK's info is %d)", job, info);
}

tenfold_status lapack_check_input(const char *job, matrix a) {
    return isnan(matrix_squares(a)) ? FAILED("%s broke down (its matrix holds a NaN)", job) : TENFOLD_OK;
}

static tenfold_status count_of(const char *job, double asked, int64_t least, int *count) {
    double wanted = fmax(asked, fmax(1, (double)least));
    if (asked < 0 || wanted > INT_MAX) return FAILED("%s exceeds LAPACK's 32-bit indices", job);
    *count = (int)wanted;
    return TENFOLD_OK;
}

tenfold_status lapack_run(lapack_call call) {
    SCOPED_POOL(scratch);
    double numbers[2] = {0};
    double reals = 0;
    int integers = 0;
    lapack_workspace work = {-1, -1, -1, numbers, &reals, &integers};
    TRY(lapack_status(call.job, call.routine(call.arguments, work)));
    TRY(count_of(call.job, numbers[0], 0, &work.number_count));
    TRY(count_of(call.job, reals, call.reals, &work.real_count));
    TRY(count_of(call.job, integers, call.integers, &work.integer_count));
    TRY(pool_allocate(&scratch, work.number_count, dtype_bytes(call.type), &work.numbers));
    TRY(pool_allocate(&scratch, work.real_count, sizeof *work.reals, &work.reals));
    TRY(pool_allocate(&scratch, work.integer_count, sizeof *work.integers, &work.integers));
    return lapack_status(call.job, call.routine(call.arguments, work));
}
