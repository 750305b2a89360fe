#include "solve/constraints/factor_problem.h"

#include <math.h>

#include "dist/collectives.h"
#include "kernels/rows.h"
#include "model/observed/grams.h"
#include "solve/constraints/program.h"
#include "solve/constraints/smooth.h"
#include "solve/constraints/unimodal.h"

void factor_problem_apply(const factor_problem *problem, matrix b, matrix result) {
    if (!problem->row_grams) matrix_multiply(1, b, PLAIN, problem->gram, PLAIN, 0, result);
    for (int64_t i = 0; problem->row_grams && i < b.rows; i++)
        for (int64_t s = 0; s < b.columns; s++) {
            double complex sum = 0;
            for (int64_t r = 0; r < b.columns; r++) sum += matrix_get(b, i, r) * gram_entry(problem, i, r, s);
            matrix_set(result, i, s, sum);
        }
}

static void solve_row(const quadratic *q, matrix b, const factor_problem *p, const shifts *added, int64_t i) {
    double *x = matrix_at(b, i, 0);
    const double *right = matrix_at(p->right->local, i, 0);
    for (int64_t s = 0; s < b.columns; s++)
        for (int64_t r = 0; r <= s; r++)
            enter_pair(q, r, s, gram_entry(p, i, r, s) + (r == s ? added->diagonal[r] : 0));
    for (int64_t j = 0; j < q->size; j++) q->linear[j] = right[j] + added->damping[j / q->parts] * x[j];
    quadratic_minimise(q, x);
}

/* Beyond that rank the matrices of a vector of rows leave the cache. */
static bool suits_lanes(matrix b, const factor_problem *p) {
    enum { MOST_RANK = 96 };
    return !dtype_is_complex(b.type) && (p->nonneg || p->l1 == 0) && b.columns <= MOST_RANK;
}

static tenfold_status pose_in_lanes(pool *owner, matrix b, const factor_problem *p, const shifts *added,
                                    row_programs *result) {
    matrix pairs = p->row_grams ? p->row_grams->local : (matrix){0};
    if (!p->row_grams) TRY(POOL_NEW(owner, pair_index(0, b.columns), (double **)&pairs.data));
    for (int64_t s = 0; !p->row_grams && s < b.columns; s++)
        for (int64_t r = 0; r <= s; r++) ((double *)pairs.data)[pair_index(r, s)] = creal(matrix_get(p->gram, r, s));
    *result = (row_programs){b.columns,       pairs.data,     pairs.stride, p->right->local.data,
                             added->diagonal, added->damping, b.data,       p->right->local.stride,
                             b.stride,        p->l1,          p->nonneg};
    return TENFOLD_OK;
}

static tenfold_status solve_some_rows(matrix b, const factor_problem *p, const shifts *added, int64_t first,
                                      int64_t end) {
    SCOPED_POOL(scratch);
    const row_loops *loops = kernel_row_loops(p->right->rows.along.team->cpu.kernel);
    double *workspace = NULL;
    row_programs programs;
    quadratic q;
    TRY(create_program(&scratch, p, b.columns, b.columns * dtype_parts(b.type) - 1, &q));
    if (suits_lanes(b, p)) TRY(pose_in_lanes(&scratch, b, p, added, &programs));
    if (suits_lanes(b, p)) TRY(pool_allocate(&scratch, programs_workspace(b.columns), sizeof *workspace, &workspace));
    for (; first < end; first += WIDEST_VECTOR) {
        int count = (int)min64(WIDEST_VECTOR, end - first);
        unsigned unsolved = workspace ? loops->solve_programs(&programs, first, count, workspace) : ~0U;
        for (int64_t i = first; i < first + count; i++, unsolved >>= 1U) {
            if (matrix_squares(matrix_rows(p->right->local, i, 1)) == 0) /* as in a slice with no observed entry */
                matrix_zero(matrix_rows(b, i, 1));
            else if (unsolved & 1U)
                solve_row(&q, b, p, added, i);
        }
    }
    return TENFOLD_OK;
}

/* The processes that hold the same rows, and their threads, each solve for a share of them. */
static tenfold_status solve_rows(const factor *b, const factor_problem *p, const shifts *added) {
    enum { NUMBERS_FOR_A_THREAD = 4096 };
    const double row_work = 1e4; /* measured, as is the next */
    const double pair_work = 200;
    SCOPED_POOL(scratch);
    const group *copies = &b->rows.across;
    int64_t first = factor_portion_start(b);
    int64_t count = factor_portion(b).rows;
    int shares = (int)max64(1, min64(copies->team->cpu.threads, count * b->local.columns / NUMBERS_FOR_A_THREAD));
    matrix solved;
    double rank = (double)b->local.columns;
    TRY(work_announce(copies->team, (double)b->rows.length * (row_work + rank * rank * (pair_work + rank))));
    TRY(matrix_create(&scratch, b->local.type, b->local.rows, b->local.columns, &solved));
    matrix_copy(matrix_rows(solved, first, count), matrix_rows(b->local, first, count));
    bool failed = false;
#pragma omp parallel for num_threads(shares) reduction(|| : failed)
    for (int share = 0; share < shares; share++) {
        int64_t end = first + even_split(count, shares, share + 1);
        failed = solve_some_rows(solved, p, added, first + even_split(count, shares, share), end) || failed;
    }
    if (failed) return OUT_OF_MEMORY(" while solving for a factor's rows");
    TRY(group_sum_rows(copies, b->rows.length, solved));
    matrix_copy(b->local, solved);
    return TENFOLD_OK;
}

static tenfold_status solve_linear(const factor *b, const factor_problem *p) {
    SCOPED_POOL(scratch);
    matrix shifted;
    TRY(matrix_clone(&scratch, p->gram, &shifted));
    for (int64_t r = 0; p->ridge && r < shifted.rows; r++)
        matrix_set(shifted, r, r, matrix_get(shifted, r, r) + p->ridge[r]);
    return factor_solve(b, p->right, shifted, p->precision);
}

tenfold_status factor_solve_constrained(const factor *b, const factor_problem *problem) {
    SCOPED_POOL(scratch);
    shifts added;
    TRY(find_shifts(&scratch, problem, &added));
    if (problem->unimodal) return solve_unimodal(b, problem, &added);
    if (problem->smooth > 0) return solve_smooth(b, problem, &added);
    if (problem->nonneg || problem->l1 > 0 || problem->row_grams) return solve_rows(b, problem, &added);
    return solve_linear(b, problem);
}

double constrained_solve_bytes(const job_share *share, const plan *job) {
    enum { UNIMODAL_COPIES = 3, UNIMODAL_COLUMNS = 8 }; /* of the gathered factor, and for one column's fit */
    double bytes = 0;
    for (int n = 0; n < job->order; n++) {
        double factor = (double)(share->own.box.extent[n] * job->size.terms) * number_bytes(share);
        int64_t copies = size_product(job->order, share->parts) / share->parts[n];
        double smoothing = smooth_workspace_bytes(job->type, job->shape[n], job->size.terms, share->parts[n], copies);
        double gathered =
            (double)(job->shape[n] * (UNIMODAL_COPIES * job->size.terms + UNIMODAL_COLUMNS)) * number_bytes(share);
        const mode_constraint *limit = &job->constraints.modes[n];
        bytes = fmax(bytes, limit->unimodal ? gathered : limit->smooth > 0 ? smoothing : factor);
    }
    return bytes;
}
