#include "coding/basis.h"

#include <math.h>

#include "base/sizes.h"
#include "coding/quantiser.h"

enum { PANEL = 32 }; /* reflections that are applied together, by matrix products */

/* Overwrites a row of levels with the unit normal of the reflection that takes it to the first axis. Levels that are
 * all 0 give no reflection. */
static void make_normal(matrix row) {
    double norm = sqrt(matrix_squares(row));
    if (norm == 0) return;
    double complex first = matrix_get(row, 0, 0);
    matrix_set(row, 0, 0, first + norm * (first == 0 ? 1 : first / cabs(first)));
    matrix_scale(row, 1 / sqrt(matrix_squares(row)));
}

/* Reflects each row x to x − 2 (x wᴴ) w by each normal w in turn, from the first or from the last. */
static tenfold_status reflect(matrix normals, bool from_last, matrix rows) {
    SCOPED_POOL(scratch);
    int64_t count = normals.rows;
    matrix overlaps;
    matrix amounts;
    if (rows.rows == 0) return TENFOLD_OK;
    TRY(matrix_product(&scratch, normals, PLAIN, normals, ADJOINT, &overlaps));
    TRY(matrix_product(&scratch, rows, PLAIN, normals, ADJOINT, &amounts));
    for (int64_t turn = 1; turn < count; turn++) {
        int64_t k = from_last ? count - 1 - turn : turn;
        int64_t first = from_last ? k + 1 : 0;
        matrix_multiply(-2, matrix_columns(amounts, first, turn), PLAIN,
                        matrix_columns(matrix_rows(overlaps, first, turn), k, 1), PLAIN, 1,
                        matrix_columns(amounts, k, 1));
    }
    matrix_multiply(-2, amounts, PLAIN, normals, PLAIN, 1, rows);
    return TENFOLD_OK;
}

/* The part of some rows from a column on. */
static matrix corner(matrix a, int64_t first_row, int64_t rows, int64_t first_column) {
    return matrix_columns(matrix_rows(a, first_row, rows), first_column, a.columns - first_column);
}

/* Sets the normal of vector j, in a panel that begins with the vector `first`. */
static void place_normal(matrix levels, int64_t first, int64_t j, matrix panel) {
    matrix normal = corner(panel, j - first, 1, j - first);
    matrix_copy(normal, matrix_columns(matrix_rows(levels, j, 1), 0, normal.columns));
    make_normal(normal);
}

static void quantise_row(matrix row, double step, matrix levels) {
    const double threshold = 0.62;
    const double *x = row.data;
    double *result = levels.data;
    for (int64_t i = 0; i < row.columns * dtype_parts(row.type); i++) result[i] = level_of(x[i] / step, threshold);
}

tenfold_status basis_quantise(matrix vectors, const double *steps, matrix levels) {
    matrix_zero(levels);
    for (int64_t first = 0; first < vectors.rows; first += PANEL) {
        SCOPED_POOL(scratch);
        int64_t end = min64(first + PANEL, vectors.rows);
        matrix panel;
        TRY(matrix_create(&scratch, vectors.type, end - first, vectors.columns - first, &panel));
        for (int64_t j = first; j < end; j++) {
            quantise_row(corner(vectors, j, 1, j), steps[j], matrix_rows(levels, j, 1));
            place_normal(levels, first, j, panel);
            TRY(reflect(matrix_rows(panel, j - first, 1), false, corner(vectors, j + 1, end - j - 1, first)));
        }
        TRY(reflect(panel, false, corner(vectors, end, vectors.rows - end, first)));
    }
    return TENFOLD_OK;
}

tenfold_status basis_from_levels(matrix levels, matrix vectors) {
    matrix_zero(vectors);
    for (int64_t j = 0; j < vectors.rows; j++) matrix_set(vectors, j, j, 1);
    for (int64_t first = (vectors.rows - 1) / PANEL * PANEL; first >= 0; first -= PANEL) {
        SCOPED_POOL(scratch);
        int64_t end = min64(first + PANEL, vectors.rows);
        matrix panel;
        TRY(matrix_create(&scratch, vectors.type, end - first, vectors.columns - first, &panel));
        for (int64_t j = first; j < end; j++) place_normal(levels, first, j, panel);
        TRY(reflect(panel, true, corner(vectors, first, vectors.rows - first, first)));
    }
    return TENFOLD_OK;
}

/* Row k has √((2 − [k = 0]) / n) cos(π k (2i + 1) / 2n). `cosines` has that of each of the 4n angles. */
static void fill_waves(const double *cosines, int64_t first, matrix waves) {
    int64_t n = waves.columns;
    for (int64_t k = first; k < first + waves.rows; k++) {
        double size = sqrt((k == 0 ? 1.0 : 2.0) / (double)n);
        for (int64_t i = 0, angle = k; i < n; i++, angle += 2 * k - (angle + 2 * k >= 4 * n ? 4 * n : 0))
            matrix_set(waves, k - first, i, size * cosines[angle]);
    }
}

tenfold_status cosine_transform(pool *owner, matrix rows, bool inverts, matrix *result) {
    enum { STRIP = 256 }; /* rows of the transform's matrix that exist at a time */
    SCOPED_POOL(scratch);
    int64_t n = rows.columns;
    double *cosines = NULL;
    matrix strip;
    TRY(POOL_NEW(&scratch, 4 * n, &cosines));
    TRY(matrix_create(&scratch, rows.type, min64(STRIP, n), n, &strip));
    TRY(matrix_create(owner, rows.type, rows.rows, n, result));
    for (int64_t angle = 0; angle < 4 * n; angle++) cosines[angle] = cos(M_PI * (double)angle / (double)(2 * n));
    for (int64_t first = 0; first < n; first += STRIP) {
        matrix waves = matrix_rows(strip, 0, min64(STRIP, n - first));
        fill_waves(cosines, first, waves);
        if (inverts)
            matrix_multiply(1, matrix_columns(rows, first, waves.rows), PLAIN, waves, PLAIN, 1, *result);
        else
            matrix_multiply(1, rows, PLAIN, waves, TRANSPOSED, 0, matrix_columns(*result, first, waves.rows));
    }
    return TENFOLD_OK;
}
