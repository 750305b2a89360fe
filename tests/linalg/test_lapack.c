#include <math.h>
#include <stdint.h>
#include <string.h>

#include "linalg/factorise.h"
#include "linalg/pencil.h"
#include "support/fixtures.h"

/* Asks for as many numbers as its argument says, and for three integers. Its `info` counts the faults of what it gets.
 */
static int inspect_workspace(const void *wanted, lapack_workspace w) {
    if (w.number_count == -1) {
        *(double *)w.numbers = *(const double *)wanted;
        *w.integers = 3;
        return 0;
    }
    memset(w.numbers, 0, (size_t)w.number_count * sizeof(double complex));
    return (w.number_count != *(const double *)wanted) + (w.real_count != 5) + (w.integer_count != 3) +
           (((uintptr_t)w.numbers | (uintptr_t)w.reals | (uintptr_t)w.integers) % 64 != 0);
}

static tenfold_status run_asking_for(double numbers) {
    return lapack_run((lapack_call){"a trial", inspect_workspace, &numbers, TENFOLD_COMPLEX128, .reals = 5});
}

SERIAL_TEST(workspaces_are_aligned_and_as_long_as_asked) {
    for (int numbers = 1; numbers < 1 << 20; numbers = 3 * numbers + 1) EXPECT_OK(run_asking_for(numbers));
}

SERIAL_TEST(a_workspace_beyond_32_bits_is_refused) {
    EXPECT(run_asking_for(0x1p31) == TENFOLD_FAILED && strstr(status_message(), "32-bit"));
    EXPECT(run_asking_for(-7) == TENFOLD_FAILED && strstr(status_message(), "32-bit"));
}

static bool blames_a_nan(tenfold_status status) {
    return status == TENFOLD_FAILED && strstr(status_message(), "NaN");
}

SERIAL_TEST(a_nan_never_reaches_lapack) {
    for (int is_complex = 0; is_complex < 2; is_complex++) {
        SCOPED_POOL(memory);
        matrix a, left, right;
        pencil_spectrum pencil;
        double values[3], *found = NULL;
        EXPECT_OK(matrix_create(&memory, dtype_of(is_complex, false), 3, 3, &a));
        matrix_set(a, 2, 1, NAN);
        EXPECT_OK(matrix_eigen(&memory, a, 3, values, &left)); /* which reads the upper triangle */
        matrix_set(a, 1, 2, NAN);
        EXPECT(blames_a_nan(matrix_eigen(&memory, a, 3, values, &left)));
        EXPECT(blames_a_nan(matrix_qr(&memory, a, &left, &right)));
        EXPECT(blames_a_nan(matrix_svd(&memory, a, &left, &found, &right)));
        EXPECT(blames_a_nan(pencil_eigen(&memory, a, a, &pencil)));
    }
}
