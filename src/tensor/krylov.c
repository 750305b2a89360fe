#include "tensor/krylov.h"

#include <float.h>
#include <math.h>

#include "dist/collectives.h"
#include "linalg/factorise.h"

/* The root's. The orthonormal basis has up to three blocks: the best vectors so far, the direction that they came from,
 * and the newest one, which their residuals give. */
typedef struct subspace {
    matrix basis, image;          /* image = S Sᴴ basis */
    int64_t width;                /* of a block */
    int64_t filled;               /* columns */
    int64_t wanted;               /* of the first block's columns */
    double tolerance, negligible; /* for their residuals: relative, and absolute */
    double *squares;              /* the Ritz values */
} subspace;

/* a = a rotation, over as many columns as the rotation has. */
static tenfold_status rotate(matrix a, matrix rotation) {
    SCOPED_POOL(scratch);
    matrix rotated;
    TRY(matrix_product(&scratch, matrix_columns(a, 0, rotation.rows), PLAIN, rotation, PLAIN, &rotated));
    matrix_copy(matrix_columns(a, 0, rotation.columns), rotated);
    return TENFOLD_OK;
}

/* Shrinks the subspace to its Ritz vectors and the earlier ones. */
static tenfold_status keep_the_best(subspace *s) {
    SCOPED_POOL(scratch);
    matrix projected;
    matrix best;
    matrix both;
    matrix triangle;
    TRY(matrix_product(&scratch, matrix_columns(s->basis, 0, s->filled), ADJOINT,
                       matrix_columns(s->image, 0, s->filled), PLAIN, &projected));
    TRY(matrix_eigen(&scratch, projected, s->width, s->squares, &best));
    TRY(matrix_create(&scratch, best.type, s->filled, 2 * s->width, &both));
    matrix_copy(matrix_columns(both, 0, s->width), best);
    matrix_add_to_diagonal(matrix_columns(both, s->width, s->width), 1);
    TRY(matrix_qr(&scratch, both, &both, &triangle));
    s->filled = both.columns;
    TRY(rotate(s->basis, both));
    return rotate(s->image, both);
}

/* Appends the block `newest`, after making it orthonormal to the basis whatever its rank. */
static tenfold_status extend(subspace *s, matrix newest) {
    SCOPED_POOL(scratch);
    matrix place = matrix_columns(s->basis, s->filled, s->width);
    matrix q;
    matrix triangle;
    matrix_copy(place, newest);
    TRY(matrix_qr(&scratch, matrix_columns(s->basis, 0, s->filled + s->width), &q, &triangle));
    matrix_copy(newest, matrix_columns(q, s->filled, s->width));
    matrix_copy(place, newest);
    s->filled += s->width;
    return TENFOLD_OK;
}

/* Takes in the image of the newest block, and overwrites that block with the next. */
static tenfold_status advance(subspace *s, matrix image, matrix newest, bool *converged) {
    matrix_copy(matrix_columns(s->image, s->filled - s->width, s->width), image);
    TRY(keep_the_best(s));
    matrix_copy(newest, matrix_columns(s->basis, 0, s->width));
    matrix_scale_columns(newest, s->squares);
    matrix_axpby(1, matrix_columns(s->image, 0, s->width), -1, newest);
    *converged = true;
    for (int64_t j = 0; j < s->wanted; j++) {
        double residual = sqrt(matrix_squares(matrix_columns(newest, j, 1)));
        *converged &= residual <= s->tolerance * s->squares[j] + s->negligible + 200 * DBL_EPSILON * s->squares[0];
    }
    return extend(s, newest);
}

tenfold_status krylov_leading(pool *owner, const gram_operator *gram, int64_t count, double negligible, double *values,
                              matrix *vectors, bool *converged) {
    SCOPED_POOL(scratch);
    team *crew = gram->team;
    tenfold_dtype type = dtype_wide(gram->type);
    double tolerance = dtype_is_single(gram->type) ? 1e-7 : 1e-11;
    subspace s = {
        .width = count + KRYLOV_SPARE_COLUMNS, .wanted = count, .tolerance = tolerance, .negligible = negligible};
    matrix newest;
    matrix image;
    TRY(matrix_create(&scratch, type, gram->side, s.width, &newest));
    TRY(matrix_create(&scratch, type, gram->side, s.width, &image));
    TRY(matrix_create(&scratch, type, team_is_root(crew) ? gram->side : 0, 3 * s.width, &s.basis));
    TRY(matrix_clone(&scratch, s.basis, &s.image));
    TRY(POOL_NEW(&scratch, s.width, &s.squares));
    matrix_randomise(newest, random_stream(0, "krylov"), 0);
    if (team_is_root(crew)) TRY(extend(&s, newest));
    *converged = false;
    for (int step = 0; step < gram->most_steps && !*converged; step++) {
        TRY(team_share_matrix(crew, newest));
        TRY(gram->apply(gram->context, newest, image));
        if (team_is_root(crew)) TRY(advance(&s, image, newest, converged));
        TRY(team_share(crew, sizeof *converged, converged));
    }
    TRY(matrix_create(owner, type, gram->side, count, vectors));
    if (team_is_root(crew)) matrix_copy(*vectors, matrix_columns(s.basis, 0, count));
    for (int64_t j = 0; j < count; j++) values[j] = sqrt(fmax(0, s.squares[j]));
    TRY(team_share(crew, count * (int64_t)sizeof *values, values));
    return team_share_matrix(crew, *vectors);
}
