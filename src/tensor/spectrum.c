#include "tensor/spectrum.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "dist/collectives.h"
#include "dist/eigen.h"
#include "dist/memory.h"
#include "linalg/factorise.h"
#include "tensor/krylov.h"

/* Refuses a job that needs that many square matrices on every process, and `more` on the root. */
static tenfold_status check_room(const unfolding *u, double each, double more) {
    const double least_checked_bytes = 4e6;
    SCOPED_POOL(scratch);
    team *crew = u->x.layout->team;
    double bytes = (double)u->side * (double)u->side * (double)dtype_bytes(dtype_wide(u->x.type));
    char *what = NULL;
    if (bytes < least_checked_bytes) return TENFOLD_OK;
    TRY(pool_format(&scratch, &what, "finding the singular values of an unfolding with %" PRId64 " of them", u->side));
    return team_check_memory(crew, bytes * (each + (team_is_root(crew) ? more : 0)), what);
}

/* `squares` receives ‖x‖², on the root. */
static tenfold_status solve_by_gram(pool *owner, spectrum *s, double *squares) {
    SCOPED_POOL(scratch);
    team *crew = s->of.x.layout->team;
    double share = (double)s->count / (double)s->of.side;
    matrix gram;
    TRY(check_room(&s->of, 1 + share, 1 + 3 * share));
    TRY(unfolding_gram(&scratch, &s->of, &gram));
    TRY(team_eigen(owner, crew, gram, s->count, s->values, &s->vectors));
    for (int64_t j = 0; j < s->count; j++) s->values[j] = sqrt(fmax(0, s->values[j]));
    *squares = matrix_trace(gram);
    return TENFOLD_OK;
}

static tenfold_status solve_by_qr(pool *owner, spectrum *s) {
    SCOPED_POOL(scratch);
    team *crew = s->of.x.layout->team;
    matrix triangle;
    TRY(check_room(&s->of, 2, 5));
    TRY(unfolding_triangle(&scratch, &s->of, &triangle));
    TRY(matrix_create(owner, triangle.type, triangle.rows, s->count, &s->vectors));
    if (team_is_root(crew)) {
        matrix u;
        double *values = NULL;
        TRY(POOL_NEW(&scratch, triangle.rows, &values));
        TRY(matrix_svd_in_place(&scratch, triangle, values, &u));
        matrix_copy(s->vectors, matrix_columns(u, 0, s->count));
        for (int64_t j = 0; j < s->count; j++) s->values[j] = values[j];
    }
    TRY(team_share(crew, s->count * (int64_t)sizeof *s->values, s->values));
    return team_share_matrix(crew, s->vectors);
}

/* Whether a tail of that share of ‖x‖² is lost in the rounding of the Gram matrix. */
static bool is_lost_in_gram(int64_t side, double share) {
    return share < 50 * DBL_EPSILON * (double)max64(100, side);
}

/* That matrix is in double precision, so it keeps all that single-precision data has. */
static bool is_beyond_gram(const unfolding *u, double share) {
    return !dtype_is_single(u->x.type) && is_lost_in_gram(u->side, share);
}

static tenfold_status begin_spectrum(pool *owner, slabs x, int mode, int64_t most, spectrum *s) {
    *s = (spectrum){.of = unfolding_of(x, mode)};
    s->count = min64(most, s->of.side);
    return POOL_NEW(owner, s->count, &s->values);
}

/* The square matrix and its factorisation would not fit the workspace. */
bool spectrum_suits_krylov(tenfold_dtype type, double workspace_bytes, int64_t side, int64_t count) {
    double square_bytes = (double)side * (double)side * (double)dtype_bytes(dtype_wide(type));
    return 20 * count <= side && 4 * square_bytes > workspace_bytes;
}

static bool suits_krylov(const spectrum *s) {
    return spectrum_suits_krylov(s->of.x.type, s->of.x.workspace_bytes, s->of.side, s->count);
}

static tenfold_status apply_gram(const void *of, matrix q, matrix result) {
    return unfolding_apply_gram(of, q, result);
}

static tenfold_status solve_by_krylov(pool *owner, spectrum *s, double negligible, bool *converged) {
    gram_operator gram = {s->of.x.layout->team, s->of.x.type, s->of.side, apply_gram, &s->of, KRYLOV_MOST_STEPS};
    return krylov_leading(owner, &gram, s->count, negligible, s->values, &s->vectors, converged);
}

tenfold_status tensor_spectrum(pool *owner, slabs x, int mode, double squares, double tail, spectrum *result) {
    enum { FIRST_COUNT = 16 };
    unfolding u = unfolding_of(x, mode);
    bool needs_qr = is_beyond_gram(&u, tail / squares);
    for (int64_t count = FIRST_COUNT; !needs_qr; count *= 2) {
        bool converged = false;
        TRY(begin_spectrum(owner, x, mode, count, result));
        if (!suits_krylov(result)) break;
        TRY(solve_by_krylov(owner, result, 1e-4 * tail, &converged));
        result->rest = fmax(0, squares - spectrum_tail(result, 0));
        if (converged && 2 * spectrum_rank(result, tail) < count) return TENFOLD_OK;
    }
    TRY(begin_spectrum(owner, x, mode, INT64_MAX, result));
    return needs_qr ? solve_by_qr(owner, result) : solve_by_gram(owner, result, &squares);
}

double spectrum_tail(const spectrum *s, int64_t rank) {
    double tail = s->rest;
    for (int64_t j = s->count - 1; j >= rank; j--) tail += s->values[j] * s->values[j];
    return tail;
}

int64_t spectrum_rank(const spectrum *s, double squares) {
    int64_t rank = s->count;
    for (double tail = s->rest; rank > 1; rank--) {
        tail += s->values[rank - 1] * s->values[rank - 1];
        if (tail > squares) break;
    }
    return rank;
}

/* A tall unfolding's products with its short side's vectors, in the first `known` columns, become those of its long
 * side. Random columns complete them, so that no grid affects the result. */
static tenfold_status finish_long_side(const factor *vectors, int64_t known) {
    factor rest = factor_columns(vectors, known, vectors->local.columns - known);
    factor_randomise(&rest, random_stream(0, "completion"));
    TRY(factor_orthonormalise(vectors, NULL));
    return factor_fix_phases(vectors);
}

static tenfold_status cross_to_long_side(const spectrum *s, const factor *vectors) {
    SCOPED_POOL(scratch);
    int64_t known = min64(s->count, vectors->local.columns);
    factor products;
    TRY(factor_create(&scratch, &vectors->rows, vectors->local.type, known, &products));
    TRY(unfolding_multiply(&s->of, matrix_columns(s->vectors, 0, known), &products));
    matrix_copy(matrix_columns(vectors->local, 0, known), products.local);
    pool_release(&scratch);
    return finish_long_side(vectors, known);
}

tenfold_status spectrum_vectors(const spectrum *s, const factor *vectors) {
    if (s->of.is_tall) return cross_to_long_side(s, vectors);
    matrix leading = matrix_columns(s->vectors, 0, vectors->local.columns);
    matrix_copy(vectors->local, matrix_rows(leading, split_start(&vectors->rows), vectors->local.rows));
    return factor_fix_phases(vectors);
}

tenfold_status factor_fix_phases(const factor *a) {
    SCOPED_POOL(scratch);
    matrix phases;
    TRY(matrix_create(&scratch, a->local.type, 1, a->local.columns, &phases));
    TRY(factor_leading_phases(a, phases));
    matrix_conjugate(phases);
    matrix_multiply_rows(a->local, phases);
    return TENFOLD_OK;
}

/* The Gram matrix blurs the vectors of small values, which shows only where they leave next to nothing out. */
static bool blurs(int64_t side, double least_over_largest, double tail_share) {
    return least_over_largest < 1e-2 && is_lost_in_gram(side, tail_share);
}

bool gram_blurs_vectors(int64_t side, double trace, int64_t count, const double *eigenvalues) {
    double tail = trace;
    for (int64_t j = 0; j < count; j++) tail -= eigenvalues[j];
    return !(trace > 0) || blurs(side, sqrt(fmax(0, eigenvalues[count - 1]) / eigenvalues[0]), tail / trace);
}

static bool needs_more_digits(const spectrum *s, double squares) {
    return !dtype_is_single(s->of.x.type) &&
           blurs(s->of.side, s->values[s->count - 1] / s->values[0], 1 - spectrum_tail(s, 0) / squares);
}

static tenfold_status solve_by_square_matrix(pool *owner, spectrum *s) {
    double squares = 0;
    TRY(solve_by_gram(owner, s, &squares));
    bool again = needs_more_digits(s, squares);
    TRY(team_share(s->of.x.layout->team, sizeof again, &again));
    return again ? solve_by_qr(owner, s) : TENFOLD_OK;
}

static tenfold_status leading_spectrum(pool *owner, slabs x, int mode, int64_t count, spectrum *s) {
    bool solved = false;
    TRY(begin_spectrum(owner, x, mode, count, s));
    if (suits_krylov(s)) TRY(solve_by_krylov(owner, s, 0, &solved));
    return solved ? TENFOLD_OK : solve_by_square_matrix(owner, s);
}

tenfold_status tensor_leading_vectors(slabs x, int mode, const factor *vectors, double *values) {
    SCOPED_POOL(scratch);
    spectrum s;
    if (vectors->local.columns == 0) return TENFOLD_OK;
    TRY(leading_spectrum(&scratch, x, mode, vectors->local.columns, &s));
    for (int64_t j = 0; values && j < vectors->local.columns; j++) values[j] = j < s.count ? s.values[j] : 0;
    return spectrum_vectors(&s, vectors);
}

/* The processes that hold copies of the same rows share out the columns, which makes the matrix a tensor. */
static tenfold_status wide_leading_vectors(const factor *a, const factor *vectors) {
    split columns = {a->local.columns, NULL, a->rows.across, a->rows.along};
    tensor x = {.layout = {a->rows.along.team, 2, {a->rows.length, columns.length}, {a->rows, columns}}};
    box own = layout_box(&x.layout);
    x.local = block_of_matrix(matrix_columns(a->local, own.start[1], own.extent[1]), own.start[0]);
    x.local.box = own;
    return tensor_leading_vectors(tensor_slabs(&x), 0, vectors, NULL);
}

/* Here they share out the rows, so none is exchanged. The short side's spectrum does not depend on which process has
 * which rows, so the layout need not say. */
static tenfold_status tall_leading_vectors(const factor *a, const factor *vectors) {
    SCOPED_POOL(scratch);
    team *crew = a->rows.along.team;
    split rows = {a->rows.length, NULL, crew->all, group_alone(crew)};
    split columns = {a->local.columns, NULL, group_alone(crew), crew->all};
    tensor x = {.layout = {crew, 2, {rows.length, columns.length}, {rows, columns}}};
    spectrum s;
    x.local = block_of_matrix(factor_portion(a), split_start(&a->rows) + factor_portion_start(a));
    TRY(leading_spectrum(&scratch, tensor_slabs(&x), 0, vectors->local.columns, &s));
    matrix_conjugate(s.vectors);
    matrix_multiply(1, a->local, PLAIN, matrix_columns(s.vectors, 0, s.count), PLAIN, 0,
                    matrix_columns(vectors->local, 0, s.count));
    return finish_long_side(vectors, s.count);
}

tenfold_status factor_leading_vectors(const factor *a, const factor *vectors) {
    return a->local.columns < a->rows.length ? tall_leading_vectors(a, vectors) : wide_leading_vectors(a, vectors);
}

tenfold_status tensor_mode_rank(slabs x, int mode, double tolerance, int64_t *rank) {
    SCOPED_POOL(scratch);
    spectrum s;
    matrix triangle;
    TRY(begin_spectrum(&scratch, x, mode, INT64_MAX, &s));
    TRY(check_room(&s.of, 2, 0));
    TRY(unfolding_triangle(&scratch, &s.of, &triangle));
    *rank = 0;
    if (team_is_root(x.layout->team)) {
        TRY(matrix_svd_in_place(&scratch, triangle, s.values, NULL));
        /* The data's own rounding moves a value by at most ε ‖x‖, and that of the QR grows slowly with the size. */
        double size = (double)size_product(x.layout->order, x.layout->shape);
        double rounding = (4 * dtype_epsilon(x.type) + 4 * DBL_EPSILON * cbrt(size)) * sqrt(spectrum_tail(&s, 0));
        while (*rank < s.count && s.values[*rank] > (tolerance > 0 ? tolerance * s.values[0] : rounding)) ++*rank;
    }
    return team_share(x.layout->team, sizeof *rank, rank);
}
