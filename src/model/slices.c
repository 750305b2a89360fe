#include "model/slices.h"

#include <float.h>
#include <math.h>

#include "dist/collectives.h"

static tenfold_status deal_rows(pool *owner, int64_t processes, const stack *slices, const int64_t *first_slices,
                                int64_t **bounds) {
    TRY(POOL_NEW(owner, processes + 1, bounds));
    for (int64_t p = 0; p <= processes; p++) {
        int64_t even = even_split(slices->starts[slices->count], processes, p);
        int64_t k = first_slices ? first_slices[p] : stack_first_from(slices, even);
        bool is_earlier_nearer = !first_slices && k > 0 && even - slices->starts[k - 1] < slices->starts[k] - even;
        (*bounds)[p] = slices->starts[k - is_earlier_nearer];
    }
    return TENFOLD_OK;
}

tenfold_status slices_layout(team *crew, const stack *slices, const int64_t *first_slices, int64_t columns,
                             layout *result) {
    SCOPED_POOL(scratch);
    partition cut = {2, .parts = {crew->all.size, 1}};
    TRY(deal_rows(&scratch, crew->all.size, slices, first_slices, &cut.bounds[0]));
    return layout_of_partition(crew, (int64_t[]){slices->starts[slices->count], columns}, &cut, result);
}

tenfold_status slices_split(pool *owner, const stack *slices, const split *rows, split *result) {
    int64_t *bounds = NULL;
    TRY(POOL_NEW(owner, rows->along.size + 1, &bounds));
    for (int p = 0; p <= rows->along.size; p++) bounds[p] = stack_first_from(slices, split_start_of(rows, p));
    *result = (split){slices->count, bounds, rows->along, rows->across};
    return TENFOLD_OK;
}

/* Each slice's cross products, and in `c` its columns' norms. */
static void measure_slices(const model *stacked, const factor *c, matrix grams) {
    int64_t rank = stacked->size.terms;
#pragma omp parallel for num_threads(factor_threads(stacked->factors))
    for (int64_t k = 0; k < grams.rows; k++) {
        matrix rows = slice_rows(stacked->size.stack, &c->rows, stacked->factors, k);
        matrix gram = square_in_row(grams, k, rank);
        matrix_multiply(1, rows, TRANSPOSED, rows, PLAIN, 0, gram);
        for (int64_t r = 0; r < rank; r++) matrix_set(c->local, k, r, sqrt(creal(matrix_get(gram, r, r))));
    }
}

/* The cosines of the slice in which the components are all strongest. Of equal ones the first counts. */
static tenfold_status find_reference(const factor *c, matrix grams, matrix reference) {
    const group *along = &c->rows.along;
    double best = -INFINITY;
    int64_t chosen = 0;
    for (int64_t k = 0; k < grams.rows; k++) {
        double score = 0;
        for (int64_t r = 0; r < c->local.columns; r++) score += log(creal(matrix_get(c->local, k, r)) + DBL_MIN);
        if (score > best) chosen = k;
        best = fmax(best, score);
    }
    double overall = best;
    TRY(group_reduce(along, MPI_MAX, 1, &overall));
    double holder = best == overall ? (double)along->rank : INFINITY;
    TRY(group_reduce(along, MPI_MIN, 1, &holder));
    for (int64_t r = 0; holder == along->rank && grams.rows > 0 && r < reference.rows; r++)
        for (int64_t s = 0; s < reference.rows; s++) {
            double norms = creal(matrix_get(c->local, chosen, r) * matrix_get(c->local, chosen, s));
            matrix_set(reference, r, s, norms > 0 ? matrix_get(grams, chosen, r * reference.rows + s) / norms : 0);
        }
    return group_sum(along, reference);
}

/* Each next component is the one that is most like an earlier one, so that its sign is clearest. */
static void order_by_likeness(matrix reference, int64_t *order) {
    for (int64_t r = 0; r < reference.rows; r++) order[r] = r;
    for (int64_t known = 1; known < reference.rows; known++) {
        double most = -1;
        for (int64_t next = known; next < reference.rows; next++)
            for (int64_t earlier = 0; earlier < known; earlier++) {
                int64_t r = order[next];
                if (!(cabs(matrix_get(reference, r, order[earlier])) > most)) continue;
                most = cabs(matrix_get(reference, r, order[earlier]));
                order[next] = order[known];
                order[known] = r;
            }
    }
}

static void choose_signs(const double *gram, matrix reference, const int64_t *order, double *c) {
    int64_t rank = reference.rows;
    for (int64_t next = 1; next < rank; next++) {
        int64_t r = order[next];
        double agreement = 0;
        for (const int64_t *s = order; s < order + next; s++)
            if (c[*s] != 0) agreement += gram[r * rank + *s] * ((const double *)reference.data)[r * rank + *s] / c[*s];
        if (agreement < 0) c[r] = -c[r];
    }
}

/* Φ is the least-squares solution of Gₖ = cₖᵀcₖ ∗ Φ, with the slices weighted by their size. */
tenfold_status slices_separate(const model *stacked, bool is_nonneg, const factor *c, matrix phi) {
    SCOPED_POOL(scratch);
    int64_t rank = stacked->size.terms;
    int64_t *order = NULL;
    matrix grams;
    matrix reference;
    matrix sizes;
    TRY(matrix_create(&scratch, phi.type, c->local.rows, rank * rank, &grams));
    TRY(matrix_create(&scratch, phi.type, rank, rank, &reference));
    TRY(matrix_create(&scratch, phi.type, rank, rank, &sizes));
    TRY(POOL_NEW(&scratch, rank, &order));
    measure_slices(stacked, c, grams);
    if (!is_nonneg) TRY(find_reference(c, grams, reference));
    if (!is_nonneg) order_by_likeness(reference, order);
    matrix_zero(phi);
    for (int64_t k = 0; k < grams.rows; k++) {
        const double *gram = matrix_at(grams, k, 0);
        double *own = matrix_at(c->local, k, 0);
        if (!is_nonneg) choose_signs(gram, reference, order, own);
        for (int64_t r = 0; r < rank; r++)
            for (int64_t s = r; s < rank; s++) {
                ((double *)phi.data)[r * rank + s] += own[r] * own[s] < 0 ? -gram[r * rank + s] : gram[r * rank + s];
                ((double *)sizes.data)[r * rank + s] += fabs(own[r] * own[s]);
            }
    }
    TRY(team_sum(stacked->layout.team, 2, (summand[]){{phi, true}, {sizes, true}}));
    for (int64_t r = 0; r < rank; r++)
        for (int64_t s = 0; s < rank; s++)
            matrix_set(phi, r, s, r == s ? 1 : matrix_get(phi, r, s) / fmax(DBL_MIN, creal(matrix_get(sizes, r, s))));
    factor_scale_columns(c, stacked->weights);
    return TENFOLD_OK;
}

/* A row or a column of C may change its sign, if the Bₖ do too. As much as can be is made positive. */
static tenfold_status make_mostly_positive(const factor *c) {
    SCOPED_POOL(scratch);
    int64_t rank = c->local.columns;
    double *sums = NULL;
    TRY(POOL_NEW(&scratch, rank, &sums));
    for (int64_t k = 0; k < c->local.rows; k++)
        for (int64_t r = 0; r < rank; r++) sums[r] += creal(matrix_get(c->local, k, r) * matrix_get(c->local, k, 0));
    TRY(team_total(c->rows.along.team, rank, sums));
    for (int64_t r = 0; r < rank; r++) sums[r] = sums[r] < 0 ? -1 : 1;
    factor_scale_columns(c, sums);
    for (int64_t k = 0; k < c->local.rows; k++) {
        double sum = 0;
        for (int64_t r = 0; r < rank; r++) sum += creal(matrix_get(c->local, k, r));
        if (sum < 0) matrix_scale(matrix_rows(c->local, k, 1), -1);
    }
    return TENFOLD_OK;
}

/* Overwrites the stacked rows with the Bₖ. */
static void divide_by_scores(const stack *slices, const factor *b, const factor *c, bool are_nonneg) {
    for (int64_t k = 0; k < c->local.rows; k++)
        for (int64_t r = 0; r < c->local.columns; r++) {
            matrix column = matrix_columns(slice_rows(slices, &c->rows, b, k), r, 1);
            double *score = matrix_at(c->local, k, r);
            double sum = 0;
            for (int64_t j = 0; are_nonneg && j < column.rows; j++) sum += creal(matrix_get(column, j, 0));
            if (are_nonneg) *score = sum < 0 ? -fabs(*score) : fabs(*score);
            for (int64_t j = 0; *score != 0 && j < column.rows; j++) *(double *)matrix_at(column, j, 0) /= *score;
        }
}

tenfold_status slices_unstack(pool *owner, const model *stacked, bool are_nonneg, bool is_c_nonneg, model *result) {
    SCOPED_POOL(scratch);
    const stack *slices = stacked->size.stack;
    int64_t rank = stacked->size.terms;
    team *crew = stacked->layout.team;
    layout on;
    model own;
    factor c;
    matrix phi;
    TRY(slices_layout(crew, slices, NULL, stacked->layout.shape[1], &on));
    TRY(model_move(&scratch, stacked, NULL, stacked->type, &on, &own));
    for (int64_t r = 0; r < rank; r++) own.weights[r] = 1;
    TRY(slices_split(&scratch, slices, on.modes, &c.rows));
    TRY(factor_create(&scratch, &c.rows, own.type, rank, &c));
    TRY(matrix_create(&scratch, c.local.type, rank, rank, &phi));
    TRY(slices_separate(&own, is_c_nonneg || are_nonneg, &c, phi));
    if (!is_c_nonneg && !are_nonneg) TRY(make_mostly_positive(&c));
    divide_by_scores(slices, own.factors, &c, are_nonneg);
    TRY(layout_on_grid(crew, 3, (int64_t[]){slices->count, on.shape[0], on.shape[1]}, (int64_t[]){1, crew->all.size, 1},
                       &on));
    TRY(model_create(owner, &stacked->size, own.type, &on, result));
    for (int64_t r = 0; r < rank; r++) result->weights[r] = stacked->weights[r];
    for (int n = 0; n < 3; n++) TRY(factor_select(&result->factors[n], n == 0 ? &c : &own.factors[n - 1], NULL));
    return TENFOLD_OK;
}

tenfold_status slices_restack(pool *owner, const model *m, const pick *columns, const layout *on, model *result) {
    SCOPED_POOL(scratch);
    const stack *slices = m->size.stack;
    matrix c;
    TRY(model_create(owner, &m->size, m->type, on, result));
    model_copy_cores(result, m);
    TRY(factor_gather(&scratch, &m->factors[0], &c));
    TRY(factor_select(&result->factors[0], &m->factors[1], NULL));
    TRY(factor_select(&result->factors[1], &m->factors[2], columns));
    for (int64_t j = 0; j < result->factors->local.rows; j++) {
        int64_t slice = stack_first_from(slices, split_start(on->modes) + j + 1) - 1;
        matrix_hadamard(matrix_rows(result->factors->local, j, 1), matrix_rows(c, slice, 1));
    }
    return TENFOLD_OK;
}
