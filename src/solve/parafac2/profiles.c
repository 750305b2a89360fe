/* The direct fit of Kiers, ten Berge and Bro (1999). With Nₖ = diag(cₖ) Hᵀ, the polar factor of Yₖ Nₖ is
 *
 *     Pₖ = Yₖ Wₖ,    Wₖ = Nₖ (Nₖᵀ YₖᵀYₖ Nₖ)^(−1/2),
 *
 * and then H and C take a sweep of ALS on the small tensor of the Zₖ. */
#include "solve/parafac2/profiles.h"

#include <float.h>
#include <math.h>

#include "dist/alike.h"
#include "dist/collectives.h"
#include "kernels/thin.h"
#include "linalg/factorise.h"
#include "solve/constraints/factor_problem.h"

tenfold_status profiles_create(pool *owner, const model *m, profiles *result) {
    int64_t rank = m->size.terms;
    *result = (profiles){.slices = m->size.stack};
    TRY(slices_split(owner, result->slices, m->layout.modes, &result->c.rows));
    TRY(factor_create(owner, &result->c.rows, m->type, rank, &result->c));
    TRY(matrix_create(owner, TENFOLD_FLOAT64, rank, rank, &result->h));
    matrix *squares[] = {&result->grams, &result->rotations, &result->projected};
    for (int i = 0; i < COUNT_OF(squares); i++)
        TRY(matrix_create(owner, TENFOLD_FLOAT64, result->c.local.rows, rank * rank, squares[i]));
    return TENFOLD_OK;
}

int profiles_threads(const profiles *p) {
    enum { WORK_FOR_A_THREAD = 1 << 13 };
    int64_t work = p->c.local.rows * p->h.rows * p->h.rows + p->y->local.rows * p->h.rows / 4;
    return (int)max64(1, min64(p->c.rows.along.team->cpu.threads, work / WORK_FOR_A_THREAD));
}

/* H is any root of Φ. */
tenfold_status profiles_take(const profiles *p, const model *m) {
    const double least_value = 1e-10; /* which keeps all the columns of Pₖ determined */
    SCOPED_POOL(scratch);
    double *values = NULL;
    matrix phi;
    matrix vectors;
    TRY(matrix_clone(&scratch, p->h, &phi));
    TRY(slices_separate(m, p->is_c_nonneg, &p->c, phi));
    TRY(POOL_NEW(&scratch, phi.rows, &values));
    TRY(matrix_eigen(&scratch, phi, phi.rows, values, &vectors));
    for (int64_t r = 0; r < phi.rows; r++) values[r] = sqrt(fmax(values[r], least_value));
    matrix_scale_columns(vectors, values);
    matrix_assign(p->h, vectors, TRANSPOSED);
    return team_unify_matrix(m->layout.team, p->h);
}

void profiles_measure(const profiles *p) {
#pragma omp parallel for num_threads(profiles_threads(p))
    for (int64_t k = 0; k < p->grams.rows; k++) {
        matrix y = slice_rows(p->slices, &p->c.rows, p->y, k);
        matrix_multiply(1, y, TRANSPOSED, y, PLAIN, 0, square_in_row(p->grams, k, p->h.rows));
    }
}

/* A score of 0 would leave its column of Pₖ open, and so could never grow. */
static void form_mixing(const profiles *p, int64_t k, int64_t flipped, double *mixing) {
    const double least_share = 1e-4;
    int64_t rank = p->h.rows;
    const double *c = matrix_at(p->c.local, k, 0);
    const double *h = p->h.data;
    double largest = 0;
    for (int64_t r = 0; r < rank; r++) largest = fabs(c[r]) > largest ? fabs(c[r]) : largest;
    for (int64_t r = 0; r < rank; r++) {
        double score = largest == 0                         ? 1
                       : fabs(c[r]) < least_share * largest ? copysign(least_share, c[r])
                                                            : c[r] / largest;
        for (int64_t s = 0; s < rank; s++) mixing[r * rank + s] = (r == flipped ? -score : score) * h[s * rank + r];
    }
}

/* Some slices, with one score's sign changed or with -1 for none. `gains` receives the nuclear norms of their Yₖ Nₖ,
 * for scores whose largest is 1. The workspace has three squares for each, after the kernel's own. */
static void rotate_some(const profiles *p, int64_t first, int64_t flipped, double *gains, double *workspace) {
    int64_t rank = p->h.rows;
    int count = (int)min64(ROOTS_AT_ONCE, p->grams.rows - first);
    matrix all = matrix_over(TENFOLD_FLOAT64, 3 * ROOTS_AT_ONCE, rank * rank, workspace + roots_workspace(rank));
    for (int i = 0; i < count; i++) {
        matrix mixing = square_in_row(all, ROOTS_AT_ONCE + i, rank);
        matrix mixed = square_in_row(all, 2 * ROOTS_AT_ONCE + i, rank);
        form_mixing(p, first + i, flipped, mixing.data);
        matrix_multiply(1, mixing, TRANSPOSED, square_in_row(p->grams, first + i, rank), PLAIN, 0, mixed);
        matrix_multiply(1, mixed, PLAIN, mixing, PLAIN, 0, square_in_row(all, i, rank));
    }
    thin_loops_of(NULL)->inverse_roots(count, rank, all.data, gains + first, workspace);
    for (int i = 0; flipped < 0 && i < count; i++) {
        matrix root = square_in_row(all, i, rank);
        matrix_multiply(1, square_in_row(all, ROOTS_AT_ONCE + i, rank), PLAIN, root, PLAIN, 0,
                        square_in_row(p->rotations, first + i, rank));
        matrix_multiply(1, root, PLAIN, square_in_row(all, 2 * ROOTS_AT_ONCE + i, rank), PLAIN, 0,
                        square_in_row(p->projected, first + i, rank));
    }
}

static tenfold_status rotate_all(const profiles *p, int64_t flipped, double *gains) {
    const double work_of_root = 40; /* times the rank's cube; measured, as is the next */
    const double work_of_slice = 4000;
    SCOPED_POOL(scratch);
    int64_t rank = p->h.rows;
    int threads = profiles_threads(p);
    int64_t each = roots_workspace(rank) + 3 * ROOTS_AT_ONCE * rank * rank;
    int64_t batches = ceil_div(p->grams.rows, ROOTS_AT_ONCE);
    double *workspaces = NULL;
    TRY(work_announce(p->c.rows.along.team,
                      (double)p->slices->count * (work_of_slice + work_of_root * pow((double)rank, 3))));
    TRY(pool_allocate(&scratch, threads * each, sizeof *workspaces, &workspaces));
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++)
        for (int64_t i = even_split(batches, threads, thread); i < even_split(batches, threads, thread + 1); i++)
            rotate_some(p, i * ROOTS_AT_ONCE, flipped, gains, workspaces + thread * each);
    return TENFOLD_OK;
}

tenfold_status profiles_rotate(const profiles *p) {
    SCOPED_POOL(scratch);
    double *gains = NULL;
    TRY(POOL_NEW(&scratch, p->grams.rows, &gains));
    return rotate_all(p, -1, gains);
}

/* H = (Σₖ Zₖ diag(cₖ)) (V ∗ CᵀC)† */
static tenfold_status solve_for_h(const profiles *p) {
    SCOPED_POOL(scratch);
    team *crew = p->c.rows.along.team;
    int64_t rank = p->h.rows;
    matrix gram;
    matrix right;
    TRY(matrix_create(&scratch, p->h.type, rank, rank, &gram));
    TRY(matrix_create(&scratch, p->h.type, rank, rank, &right));
    for (int64_t k = 0; k < p->grams.rows; k++) {
        const double *c = matrix_at(p->c.local, k, 0);
        const double *z = matrix_at(p->projected, k, 0);
        for (int64_t s = 0; s < rank; s++)
            for (int64_t r = 0; r < rank; r++) ((double *)right.data)[s * rank + r] += z[s * rank + r] * c[r];
    }
    TRY(team_sum(crew, 2, (summand[]){{right, false}, factor_cross_part(&p->c, &p->c, gram)}));
    matrix_hadamard(gram, p->v);
    factor h = {{rank, NULL, group_alone(crew), crew->all}, p->h};
    return factor_solve(&h, &(factor){h.rows, right}, gram, DBL_EPSILON);
}

static tenfold_status gram_of_scores(pool *owner, const profiles *p, matrix *gram) {
    TRY(matrix_product(owner, p->h, TRANSPOSED, p->h, PLAIN, gram));
    matrix_hadamard(*gram, p->v);
    return TENFOLD_OK;
}

/* cₖ = diag(Hᵀ Zₖ) (V ∗ HᵀH)† */
tenfold_status profiles_solve(const profiles *p) {
    SCOPED_POOL(scratch);
    matrix gram;
    factor right;
    if (!p->keeps_h) TRY(solve_for_h(p));
    TRY(gram_of_scores(&scratch, p, &gram));
    TRY(factor_create(&scratch, &p->c.rows, p->h.type, p->h.rows, &right));
    for (int64_t k = 0; k < p->grams.rows; k++)
        matrix_add_column_products(p->h, square_in_row(p->projected, k, p->h.rows), matrix_at(right.local, k, 0));
    return factor_solve_constrained(
        &p->c, &(factor_problem){&right, gram, .nonneg = p->is_c_nonneg, .precision = DBL_EPSILON});
}

/* At its best scale, a row of C takes gain² / (c (V ∗ HᵀH) cᵀ) off the squares. Its largest score is 1 in both. */
static double squares_taken(const profiles *p, matrix gram, int64_t k, int64_t flipped, double gain) {
    const double *c = matrix_at(p->c.local, k, 0);
    double squares = 0;
    double largest = 0;
    for (int64_t r = 0; r < gram.rows; r++) {
        largest = fmax(largest, fabs(c[r]));
        for (int64_t s = 0; s < gram.rows; s++)
            squares += ((r == flipped) != (s == flipped) ? -1 : 1) * c[r] * c[s] * creal(matrix_get(gram, r, s));
    }
    return squares > 0 ? pow(gain * largest, 2) / squares : 0;
}

tenfold_status profiles_try_signs(const profiles *p) {
    const double clear_gain = 1 + 1e-9;
    SCOPED_POOL(scratch);
    double *gains = NULL;
    double *best = NULL;
    int64_t *chosen = NULL;
    matrix gram;
    TRY(gram_of_scores(&scratch, p, &gram));
    TRY(POOL_NEW(&scratch, p->grams.rows, &gains));
    TRY(POOL_NEW(&scratch, p->grams.rows, &best));
    TRY(POOL_NEW(&scratch, p->grams.rows, &chosen));
    for (int64_t flipped = -1; flipped < gram.rows; flipped++) {
        TRY(rotate_all(p, flipped, gains));
        for (int64_t k = 0; k < p->grams.rows; k++) {
            double taken = squares_taken(p, gram, k, flipped, gains[k]);
            if (flipped >= 0 && !(taken > clear_gain * best[k])) continue;
            best[k] = taken;
            chosen[k] = flipped;
        }
    }
    for (int64_t k = 0; k < p->grams.rows; k++)
        if (chosen[k] >= 0) *(double *)matrix_at(p->c.local, k, chosen[k]) *= -1;
    return TENFOLD_OK;
}

/* The Zₖ give way to Wₖ H diag(cₖ). */
void profiles_write(const profiles *p, const factor *result) {
    int64_t rank = p->h.rows;
#pragma omp parallel for num_threads(profiles_threads(p))
    for (int64_t k = 0; k < p->grams.rows; k++) {
        matrix mixing = square_in_row(p->projected, k, rank);
        matrix_multiply(1, square_in_row(p->rotations, k, rank), PLAIN, p->h, PLAIN, 0, mixing);
        matrix_scale_columns(mixing, matrix_at(p->c.local, k, 0));
        matrix_multiply(1, slice_rows(p->slices, &p->c.rows, p->y, k), PLAIN, mixing, PLAIN, 0,
                        slice_rows(p->slices, &p->c.rows, result, k));
    }
}
