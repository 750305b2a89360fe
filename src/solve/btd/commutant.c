/* The stacks {P Tₖ} and {Tₖ Q} are two subspaces, and the solutions are where they meet. Projecting from the first to
 * the second and back is a Hermitian map with eigenvalues in [0, 1], whose top is found by filtered subspace iteration.
 */
#include "solve/btd/commutant.h"

#include <math.h>

#include "linalg/factorise.h"

typedef struct round_trip {
    team *team;
    const slices *by_rows, *by_columns;
    slices stack;
    matrix q;
} round_trip;

/* images = alpha map(vectors) + beta images, row by row. */
static tenfold_status apply(const round_trip *trip, double alpha, matrix vectors, double beta, matrix images) {
    enum { PRODUCTS = 4 };
    int64_t side = trip->stack.box.extent[ROW_AXIS];
    for (int64_t i = 0; i < vectors.rows; i++) {
        matrix p = matrix_over(vectors.type, side, side, matrix_at(vectors, i, 0));
        matrix image = matrix_over(vectors.type, side, side, matrix_at(images, i, 0));
        TRY(work_announce(trip->team,
                          work_of_pass(p.type, (double)box_size(&trip->stack.box), PRODUCTS * (double)side)));
        matrix_multiply(1, p, PLAIN, slices_wide(trip->by_rows), PLAIN, 0, slices_wide(&trip->stack));
        matrix_multiply(1, slices_tall(trip->by_columns), ADJOINT, slices_tall(&trip->stack), PLAIN, 0, trip->q);
        matrix_multiply(1, slices_tall(trip->by_columns), PLAIN, trip->q, PLAIN, 0, slices_tall(&trip->stack));
        matrix_multiply(alpha, slices_wide(&trip->stack), PLAIN, slices_wide(trip->by_rows), ADJOINT, beta, image);
    }
    return TENFOLD_OK;
}

/* A Chebyshev polynomial that stays small on [0, cut]. `images` are those of `vectors`; both are overwritten. */
static tenfold_status filter(const round_trip *trip, double cut, matrix vectors, matrix images) {
    enum { DOUBLE_STEPS = 3 };
    matrix_axpby(-1, vectors, 2 / cut, images);
    for (int step = 0; step < 2 * DOUBLE_STEPS - 1; step++) {
        matrix newer = step % 2 ? vectors : images;
        matrix older = step % 2 ? images : vectors;
        TRY(apply(trip, 2 * (2 / cut), newer, -1, older));
        matrix_axpby(-2, newer, 1, older);
    }
    return TENFOLD_OK;
}

/* Replaces the vectors by the Ritz vectors of their span, the best first. */
static tenfold_status rotate_to_ritz(const round_trip *trip, matrix vectors, matrix images, double *values) {
    SCOPED_POOL(scratch);
    matrix basis;
    matrix triangle;
    matrix mapped;
    matrix projected;
    matrix turn;
    TRY(matrix_convert(&scratch, vectors, TRANSPOSED, vectors.type, &basis));
    TRY(matrix_qr(&scratch, basis, &basis, &triangle));
    matrix_assign(vectors, basis, TRANSPOSED);
    TRY(matrix_clone(&scratch, vectors, &mapped));
    TRY(apply(trip, 1, vectors, 0, mapped));
    TRY(matrix_product(&scratch, basis, ADJOINT, mapped, TRANSPOSED, &projected));
    TRY(matrix_eigen(&scratch, projected, projected.rows, values, &turn));
    matrix_multiply(1, turn, TRANSPOSED, basis, TRANSPOSED, 0, vectors);
    matrix_multiply(1, turn, TRANSPOSED, mapped, PLAIN, 0, images);
    return TENFOLD_OK;
}

/* Noise of size σ lowers an eigenvalue by σ² and moves its vector by σ, so no more accuracy than that is of use. */
static bool has_settled(matrix vectors, matrix images, const double *values, int64_t count) {
    const double least_angle = 1e-6;
    const double share_of_noise = 0.1;
    const double rounding = 1e-14;
    double gap = values[count - 1] - values[vectors.rows - 1];
    double enough = gap * fmax(least_angle, share_of_noise * sqrt(fmax(0, 1 - values[count - 1])));
    for (int64_t i = 0; i < count; i++)
        if (matrix_squares(matrix_rows(images, i, 1)) - values[i] * values[i] > fmax(enough * enough, rounding))
            return false;
    return true;
}

tenfold_status find_commutant(pool *owner, team *solo, const slices *by_rows, const slices *by_columns, int64_t count,
                              random_key key, matrix *result) {
    const double least_cut = 0.05; /* between these, the filter neither overflows nor stalls */
    const double most_cut = 0.999;
    enum { SPARE_VECTORS = 3, WHOLE_SPACE = 150, MOST_ROUNDS = 15 };
    SCOPED_POOL(scratch);
    round_trip trip = {.team = solo, .by_rows = by_rows, .by_columns = by_columns};
    int64_t columns = by_rows->box.extent[COLUMN_AXIS];
    int64_t dimension = by_rows->box.extent[ROW_AXIS] * by_rows->box.extent[ROW_AXIS];
    int64_t width = dimension <= WHOLE_SPACE ? dimension : min64(dimension, count + SPARE_VECTORS);
    matrix vectors;
    matrix images;
    double *values = NULL;
    TRY(block_create(&scratch, by_rows->type, C_ORDER, &by_rows->box, &trip.stack));
    TRY(matrix_create(&scratch, by_rows->type, columns, columns, &trip.q));
    TRY(matrix_create(owner, by_rows->type, width, dimension, &vectors));
    TRY(matrix_create(&scratch, by_rows->type, width, dimension, &images));
    TRY(POOL_NEW(&scratch, width, &values));
    matrix_randomise(vectors, key, 0);
    TRY(rotate_to_ritz(&trip, vectors, images, values));
    for (int round = 0; round < MOST_ROUNDS && !has_settled(vectors, images, values, count); round++) {
        TRY(filter(&trip, fmin(most_cut, fmax(least_cut, values[width - 1])), vectors, images));
        TRY(rotate_to_ritz(&trip, vectors, images, values));
    }
    *result = matrix_rows(vectors, 0, count);
    return TENFOLD_OK;
}
