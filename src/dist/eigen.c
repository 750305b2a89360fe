#include "dist/eigen.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dist/alike.h"
#include "dist/collectives.h"
#include "dist/scalapack.h"
#include "linalg/cholesky.h"
#include "linalg/dominant.h"
#include "linalg/factorise.h"

tenfold_status eigen_verify(matrix hermitian, const double *values, matrix vectors, bool *holds) {
    SCOPED_POOL(scratch);
    matrix mixture;
    matrix mixed;
    matrix back;
    matrix residual;
    TRY(matrix_create(&scratch, vectors.type, 1, vectors.columns, &mixture));
    matrix_randomise(mixture, random_stream(0, "verification"), 0);
    double tolerance = 100 * DBL_EPSILON * (double)hermitian.rows * sqrt(matrix_squares(mixture));
    TRY(matrix_product(&scratch, vectors, PLAIN, mixture, TRANSPOSED, &mixed));
    TRY(matrix_product(&scratch, vectors, ADJOINT, mixed, PLAIN, &back));
    matrix_axpby(-1, matrix_over(mixture.type, mixture.columns, 1, mixture.data), 1, back);
    TRY(matrix_product(&scratch, hermitian, PLAIN, mixed, PLAIN, &residual));
    matrix_scale_columns(mixture, values);
    matrix_multiply(-1, vectors, PLAIN, mixture, TRANSPOSED, 1, residual);
    *holds = sqrt(matrix_squares(back)) <= tolerance &&
             sqrt(matrix_squares(residual)) <= tolerance * sqrt(matrix_squares(hermitian));
    return TENFOLD_OK;
}

#ifndef WITHOUT_SCALAPACK
/* ScaLAPACK must find all the pairs, at several times the work that LAPACK needs for a few. */
static tenfold_status is_for_scalapack(const team *crew, int64_t size, int64_t count, bool *is) {
    enum { LEAST_SIZE = 1000, WORK_RATIO = 8 };
    const char *setting = getenv("TENFOLD_SCALAPACK_SIZE");
    int64_t least = 0;
    *is = size >= LEAST_SIZE && crew->all.size * (size + 2 * count) >= WORK_RATIO * size;
    if (!setting || !*setting) return TENFOLD_OK;
    if (!text_to_integer(setting, &least) || least < 1)
        return INVALID("TENFOLD_SCALAPACK_SIZE must be a positive whole number, not '%s'", setting);
    *is = size >= least;
    return TENFOLD_OK;
}

static tenfold_status try_scalapack(team *crew, matrix hermitian, double *values, matrix vectors, bool *solved) {
    bool suits = false;
    if (crew->all.size == 1 || hermitian.rows == 1) return TENFOLD_OK;
    if (team_is_root(crew)) TRY(is_for_scalapack(crew, hermitian.rows, vectors.columns, &suits));
    TRY(team_share(crew, sizeof suits, &suits));
    if (!suits) return TENFOLD_OK;
    TRY(team_share_matrix(crew, hermitian));
    matrix_mirror_upper(hermitian);
    TRY(scalapack_eigen(crew, hermitian, values, vectors));
    if (team_is_root(crew)) TRY(eigen_verify(hermitian, values, vectors, solved));
    return team_share(crew, sizeof *solved, solved);
}
#endif

static tenfold_status try_dominant(matrix gram, double *values, matrix vectors, bool *solved) {
    enum { FEW = 8 }; /* rows for each pair, from which a failed try costs little beside LAPACK */
    if (vectors.columns == 0 || FEW * vectors.columns > gram.rows) return TENFOLD_OK;
    matrix_mirror_upper(gram);
    return matrix_dominant_pairs(gram, values, vectors, solved);
}

static tenfold_status solve_some(matrix gram, int64_t first, int64_t count, double *values, matrix vectors) {
    SCOPED_POOL(scratch);
    matrix found;
    TRY(matrix_eigen_after(&scratch, gram, first, count, values + first, &found));
    matrix_copy(matrix_columns(vectors, first, count), found);
    return TENFOLD_OK;
}

tenfold_status team_eigen(pool *owner, team *crew, matrix gram, int64_t count, double *values, matrix *vectors) {
    bool solved = false;
    TRY(matrix_create(owner, gram.type, gram.rows, count, vectors));
#ifndef WITHOUT_SCALAPACK
    TRY(try_scalapack(crew, gram, values, *vectors, &solved));
#endif
    if (solved) return TENFOLD_OK;
    if (team_is_root(crew)) TRY(try_dominant(gram, values, *vectors, &solved));
    if (team_is_root(crew) && !solved) TRY(solve_some(gram, 0, count, values, *vectors));
    TRY(team_share(crew, count * (int64_t)sizeof *values, values));
    return team_share_matrix(crew, *vectors);
}

/* Every process repeats the reduction to tridiagonal form, which is about half the work, and then finds its own pairs.
 * Those of different processes are less orthogonal than rounding, or in a cluster not even independent. */
static tenfold_status try_dividing(team *crew, matrix gram, double *values, matrix vectors, bool *solved) {
    enum { LEAST_SIZE = 128, LEAST_PROCESSES = 4 }; /* below which it saves less than the sum costs */
    const double most_inflation = 1.01;
    SCOPED_POOL(scratch);
    int64_t count = vectors.columns;
    int64_t first = even_split(count, crew->all.size, crew->all.rank);
    int64_t own = even_split(count, crew->all.size, crew->all.rank + 1) - first;
    double inflation = 0;
    matrix overlaps;
    matrix upper;
    if (gram.rows < LEAST_SIZE || crew->all.size < LEAST_PROCESSES || 4 * count > gram.rows) return TENFOLD_OK;
    matrix_zero(vectors);
    memset(values, 0, (size_t)count * sizeof *values);
    TRY(solve_some(gram, first, own, values, vectors));
    TRY(team_sum(crew, 2, (summand[]){{vectors, false}, summand_of_numbers(count, values)}));
    TRY(matrix_product(&scratch, vectors, ADJOINT, vectors, PLAIN, &overlaps));
    TRY(matrix_clone(&scratch, overlaps, &upper));
    TRY(matrix_cholesky(overlaps, upper, &inflation));
    *solved = inflation < most_inflation;
    if (*solved) matrix_divide_by_upper(vectors, upper);
    return team_unify(crew, sizeof *solved, solved);
}

tenfold_status team_eigen_together(team *crew, matrix gram, double *values, matrix vectors) {
    bool solved = false;
    TRY(try_dominant(gram, values, vectors, &solved));
    TRY(team_unify(crew, sizeof solved, &solved));
    if (!solved) TRY(try_dividing(crew, gram, values, vectors, &solved));
    if (!solved) TRY(solve_some(gram, 0, vectors.columns, values, vectors));
    TRY(team_unify(crew, vectors.columns * (int64_t)sizeof *values, values));
    return team_unify_matrix(crew, vectors);
}
