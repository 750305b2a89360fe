/* With an orthonormal basis U for the columns, and Xₖ U = Qₖ Rₖ, a model of the small triangles Rₖ is one of the
 * slices. The attempts fit some of those, side by side. Most begin with C ≥ 0, which keeps them from minima with a
 * wrong sign. The best then goes on with all the triangles. */
#include "solve/parafac2/search.h"

#include <math.h>

#include "dist/collectives.h"
#include "linalg/factorise.h"
#include "model/normal_form.h"
#include "model/planted.h"
#include "model/slices.h"
#include "solve/driver/iterate.h"
#include "solve/missing/guess.h"
#include "solve/parafac2/methods.h"
#include "solve/search/compress.h"

/* A slice with fewer rows than the others' triangles gets rows of zeros. */
typedef struct triangles {
    stack slices;
    tensor x;
} triangles;

typedef struct searching {
    run *run;
    int64_t start, rank, side;
    factor columns; /* U */
    split own;      /* of the slices */
    factor bases;   /* the Qₖ */
    triangles all, sample;
} searching;

/* Each Bₖ is the top of an identity. */
tenfold_status parafac2_start_random(random_key key, double norm, const model *m) {
    const stack *slices = m->size.stack;
    const factor *b = m->factors;
    factor_randomise(&m->factors[1], key);
    matrix_zero(b->local);
    for (int64_t j = 0, row = split_start(&b->rows); j < b->local.rows; j++, row++) {
        int64_t r = row - slices->starts[stack_first_from(slices, row + 1) - 1];
        if (r < m->size.terms) matrix_set(b->local, j, r, 1);
    }
    TRY(model_unit_columns(m));
    for (int64_t r = 0; r < m->size.terms; r++) m->weights[r] = norm / sqrt((double)m->size.terms);
    return TENFOLD_OK;
}

tenfold_status parafac2_start_positive(random_key key, double norm, const model *m) {
    model_randomise(m, key);
    for (int n = 0; n < 2; n++) {
        matrix a = m->factors[n].local;
        for (int64_t i = 0; i < a.rows * a.columns; i++) ((double *)a.data)[i] = fabs(((double *)a.data)[i]);
    }
    TRY(model_unit_columns(m));
    for (int64_t r = 0; r < m->size.terms; r++) m->weights[r] = norm / (double)m->size.terms;
    return TENFOLD_OK;
}

static tenfold_status create_triangles(pool *owner, team *crew, int64_t count, const int64_t *first_slices,
                                       const searching *s, triangles *result) {
    int64_t height = max64(s->rank, s->side);
    int64_t *starts = NULL;
    layout on;
    TRY(POOL_NEW(owner, count + 1, &starts));
    for (int64_t k = 0; k <= count; k++) starts[k] = k * height;
    result->slices = (stack){count, starts, count, NULL};
    TRY(slices_layout(crew, &result->slices, first_slices, s->side, &on));
    TRY(tensor_create(owner, &on, TENFOLD_FLOAT64, C_ORDER, &result->x));
    block_fill(&result->x.local, 0);
    return TENFOLD_OK;
}

static matrix triangle_at(const triangles *all, int64_t k) {
    int64_t side = all->x.layout.shape[1];
    return matrix_over(TENFOLD_FLOAT64, all->slices.starts[1], side,
                       (double *)all->x.local.data + all->slices.starts[k] * side);
}

static tenfold_status factorise_slice(const searching *s, int64_t k) {
    SCOPED_POOL(scratch);
    matrix rows = slice_rows(s->run->plan->size.stack, &s->own, &s->bases, k);
    matrix q;
    matrix r;
    TRY(matrix_qr(&scratch, rows, &q, &r));
    matrix_copy(matrix_rows(triangle_at(&s->all, k), 0, r.rows), r);
    matrix_zero(rows);
    matrix_copy(matrix_columns(rows, 0, q.columns), q);
    return TENFOLD_OK;
}

/* By subspace iteration, U ← orth(Xᵀ X U). It leaves X U in the bases. */
static tenfold_status find_column_basis(pool *owner, searching *s) {
    const dataset *data = s->run->problem.data;
    TRY(guess_gaps(s->run, (int64_t[]){s->side, s->side}));
    TRY(factor_create(owner, &data->layout.modes[0], data->type, s->side, &s->bases));
    TRY(factor_create(owner, &data->layout.modes[1], data->type, s->side, &s->columns));
    factor both[] = {s->bases, s->columns};
    factor_randomise(&s->columns, run_key(s->run, "compression", 0));
    data_use_factors(data, both, s->side, NULL);
    tenfold_status status = TENFOLD_OK;
    for (int pass = 0; pass <= 2 * BASIS_ITERATIONS && status == TENFOLD_OK; pass++) {
        if (pass % 2 == 0) TRY(factor_orthonormalise(&s->columns, NULL));
        data_invalidate_all(data);
        status = data_contract(data, pass % 2, &both[pass % 2]);
    }
    data_release_cache(data);
    return status;
}

static tenfold_status compress_slices(pool *owner, searching *s) {
    const stack *slices = s->run->plan->size.stack;
    first_failure failure = {0};
    TRY(find_column_basis(owner, s));
    TRY(slices_split(owner, slices, s->run->problem.data->layout.modes, &s->own));
    TRY(create_triangles(owner, s->run->team, slices->count, s->own.bounds, s, &s->all));
#pragma omp parallel for num_threads(factor_threads(&s->bases))
    for (int64_t k = 0; k < split_count(&s->own); k++) failure_note(&failure, factorise_slice(s, k));
    return failure_raise(&failure);
}

/* Slice i of the sample. Odd and even ones take turns, since a split half has zeros in place of either. */
static int64_t sampled(const searching *s, int64_t i) {
    int64_t first = even_split(s->all.slices.count, s->sample.slices.count, i);
    return min64(first + (first + i) % 2, even_split(s->all.slices.count, s->sample.slices.count, i + 1) - 1);
}

static tenfold_status gather_sample(pool *owner, searching *s) {
    enum { MOST_SLICES = 96 };
    TRY(create_triangles(owner, s->run->team->solo, min64(MOST_SLICES, s->all.slices.count), NULL, s, &s->sample));
    for (int64_t i = 0; i < s->sample.slices.count; i++) {
        int64_t k = sampled(s, i) - split_start(&s->own);
        if (k >= 0 && k < split_count(&s->own)) matrix_copy(triangle_at(&s->sample, i), triangle_at(&s->all, k));
    }
    return group_sum(&s->run->team->all, block_as_row(&s->sample.x.local));
}

/* `r` only lends its monitor, or is NULL. */
static tenfold_status improve(const run *r, const tensor *x, constraints limits, stop_rules rules, const model *m,
                              double *error) {
    SCOPED_POOL(scratch);
    problem posed = {.constraints = limits};
    run *inner = NULL;
    const fit *f = NULL;
    TRY(dataset_of_tensor(&scratch, x, &posed.data));
    if (posed.data->norm == 0) return TENFOLD_OK;
    rules.max_work += x->layout.team->work.done;
    TRY(run_create(&scratch, posed, NULL, rules, &inner));
    inner->monitor = r ? r->monitor : NULL;
    TRY(iterate(inner, &inner->section, &parafac2_extrapolated_als, start_at(m), &f));
    *error = f->error;
    return TENFOLD_OK;
}

/* The first takes the leading singular vectors for A. */
static tenfold_status make_attempt(const searching *s, int64_t number, const model *result, double *error) {
    const stop_rules first = {60, .tol = 1e-4, .max_work = WORK_PER_SECOND / 8};
    const stop_rules then = {300, .tol = 3e-6, .max_work = WORK_PER_SECOND / 4};
    SCOPED_POOL(scratch);
    bool is_c_nonneg = s->run->problem.constraints.has_nonneg_core;
    tensor x = s->sample.x;
    team *alone = NULL;
    model m;
    TRY(team_create_private(&scratch, &alone));
    x.layout = layout_solo(alone, 2, x.layout.shape);
    TRY(model_create(&scratch, &result->size, TENFOLD_FLOAT64, &x.layout, &m));
    TRY(parafac2_start_random(random_branch(run_key(s->run, "attempt", s->start), number),
                              sqrt(block_squares(&x.local, 1)), &m));
    if (number == 0 && s->start == 0 && s->side >= s->rank) {
        matrix_zero(m.factors[1].local);
        matrix_add_to_diagonal(matrix_rows(m.factors[1].local, 0, s->rank), 1);
    }
    TRY(improve(NULL, &x, (constraints){.has_nonneg_core = is_c_nonneg || number % 4 != 3}, first, &m, error));
    TRY(improve(NULL, &x, (constraints){.has_nonneg_core = is_c_nonneg}, then, &m, error));
    model_copy(result, &m);
    return TENFOLD_OK;
}

static tenfold_status make_attempts(pool *owner, const searching *s, model *best) {
    enum { ATTEMPTS = 12 };
    team *crew = s->run->team;
    model_size size = {TENFOLD_PARAFAC2, s->rank, .stack = &s->sample.slices};
    int64_t count = s->start == 0 && s->run->plan->is_auto ? ATTEMPTS : 1;
    double errors[ATTEMPTS] = {0};
    model results[ATTEMPTS];
    first_failure failure = {0};
    int64_t chosen = 0;
    for (int64_t i = 0; i < count; i++)
        TRY(model_create(owner, &size, TENFOLD_FLOAT64, &s->sample.x.layout, &results[i]));
#pragma omp parallel for num_threads(crew->cpu.threads) schedule(dynamic)
    for (int64_t i = crew->all.rank; i < count; i += crew->all.size)
        failure_note(&failure, make_attempt(s, i, &results[i], &errors[i]));
    TRY(failure_raise(&failure));
    TRY(team_total(crew, count, errors));
    for (int64_t i = 1; i < count; i++) chosen = errors[i] < errors[chosen] ? i : chosen;
    *best = results[chosen];
    return model_broadcast(crew, (int)(chosen % crew->all.size), best);
}

/* A slice that was not in the sample begins as the one before it that was. */
static tenfold_status fit_all_triangles(pool *owner, const searching *s, const model *best, model *result) {
    const stop_rules rules = {100, .tol = 1e-6, .max_work = WORK_PER_SECOND};
    const stop_rules settling = {3, .max_work = INFINITY};
    int64_t height = s->all.slices.starts[1];
    model_size size = {TENFOLD_PARAFAC2, s->rank, .stack = &s->all.slices};
    double error = 0;
    TRY(model_create(owner, &size, TENFOLD_FLOAT64, &s->all.x.layout, result));
    model_copy_cores(result, best);
    matrix_copy(result->factors[1].local, best->factors[1].local);
    for (int64_t k = 0, i = 0; k < split_count(&s->own); k++) {
        while (i + 1 < s->sample.slices.count && sampled(s, i + 1) <= split_start(&s->own) + k) i++;
        matrix_copy(matrix_rows(result->factors->local, k * height, height),
                    matrix_rows(best->factors->local, i * height, height));
    }
    if (s->sample.slices.count == s->all.slices.count) return TENFOLD_OK;
    constraints limits = {.modes[1].fixed = true, .has_nonneg_core = s->run->problem.constraints.has_nonneg_core};
    TRY(improve(s->run, &s->all.x, limits, settling, result, &error));
    limits.modes[1].fixed = false;
    return improve(s->run, &s->all.x, limits, rules, result, &error);
}

static void expand(const searching *s, const model *small, const model *m) {
    int64_t height = s->all.slices.starts[1];
    model_copy_cores(m, small);
    matrix_multiply(1, s->columns.local, PLAIN, small->factors[1].local, PLAIN, 0, m->factors[1].local);
    for (int64_t k = 0; k < split_count(&s->own); k++)
        matrix_multiply(1, slice_rows(m->size.stack, &s->own, &s->bases, k), PLAIN,
                        matrix_rows(small->factors->local, k * height, s->side), PLAIN, 0,
                        slice_rows(m->size.stack, &s->own, m->factors, k));
}

tenfold_status parafac2_search(run *r, int64_t start, const model *m) {
    enum { SPARE_COLUMNS = 4 };
    SCOPED_POOL(scratch);
    searching s = {
        r, start, m->size.terms,
        .side = min64(min64(m->layout.shape[0], m->layout.shape[1]), oversampled_rank(m->size.terms) + SPARE_COLUMNS)};
    model best;
    model small;
    TRY(compress_slices(&scratch, &s));
    TRY(gather_sample(&scratch, &s));
    TRY(make_attempts(&scratch, &s, &best));
    TRY(fit_all_triangles(&scratch, &s, &best, &small));
    expand(&s, &small, m);
    return TENFOLD_OK;
}
