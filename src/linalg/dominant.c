#include "linalg/dominant.h"

#include <float.h>
#include <math.h>

#include "linalg/factorise.h"

/* A step shrinks the error by this factor at least, so that so many steps reach rounding level. */
static const double most_rest = 0.1;
enum { MOST_STEPS = 16 };

/* From the `image` G V of the last vectors to the Ritz pairs in its span, and their image. */
static tenfold_status take_step(matrix gram, double *values, matrix vectors, matrix image) {
    SCOPED_POOL(scratch);
    matrix basis;
    matrix triangle;
    matrix basis_image;
    matrix projected;
    matrix rotation;
    TRY(matrix_qr(&scratch, image, &basis, &triangle));
    TRY(matrix_product(&scratch, gram, PLAIN, basis, PLAIN, &basis_image));
    TRY(matrix_product(&scratch, basis, ADJOINT, basis_image, PLAIN, &projected));
    TRY(matrix_eigen(&scratch, projected, projected.rows, values, &rotation));
    matrix_multiply(1, basis, PLAIN, rotation, PLAIN, 0, vectors);
    matrix_multiply(1, basis_image, PLAIN, rotation, PLAIN, 0, image);
    return TENFOLD_OK;
}

/* What the trace has left bounds every other eigenvalue. */
static bool dominate(matrix gram, const double *values, int64_t count) {
    double rest = matrix_trace(gram);
    for (int64_t j = 0; j < count; j++) rest -= values[j];
    return rest < most_rest * values[count - 1];
}

/* If so few pairs dominate, tr G < (1 + most_rest / count) Σ λ over them, which is at most √count ‖G‖. */
static bool may_dominate(matrix gram, int64_t count) {
    double squares = matrix_squares(gram);
    return !isnormal(squares) || matrix_trace(gram) <= ((double)count + most_rest) * sqrt(squares / (double)count);
}

/* ‖G V − V Λ‖ / ‖G‖₂ */
static double relative_residual(const double *values, matrix vectors, matrix image, matrix work) {
    matrix_copy(work, vectors);
    matrix_scale_columns(work, values);
    matrix_axpby(1, image, -1, work);
    matrix_scale(work, 1 / values[0]);
    return sqrt(matrix_squares(work));
}

tenfold_status matrix_dominant_pairs(matrix gram, double *values, matrix vectors, bool *found) {
    SCOPED_POOL(scratch);
    matrix image;
    matrix work;
    *found = false;
    if (!may_dominate(gram, vectors.columns)) return TENFOLD_OK;
    matrix_randomise(vectors, random_stream(0, "dominant"), 0);
    TRY(matrix_clone(&scratch, vectors, &work));
    TRY(matrix_product(&scratch, gram, PLAIN, vectors, PLAIN, &image));
    for (int step = 0; step < MOST_STEPS && !*found; step++) {
        TRY(take_step(gram, values, vectors, image));
        if (!dominate(gram, values, vectors.columns)) break;
        *found = relative_residual(values, vectors, image, work) <= 16 * DBL_EPSILON * sqrt((double)vectors.columns);
    }
    return TENFOLD_OK;
}
