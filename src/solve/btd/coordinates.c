#include "solve/btd/coordinates.h"

#include <math.h>

#include "dist/alike.h"
#include "solve/optimise/objective.h"

static int64_t basis_size(const factor *a) {
    return min64(a->rows.length, 2 * a->local.columns);
}

/* An iteration takes about 8 flops for each row and pair of columns. */
bool coordinates_pay(const unknowns *point, int order) {
    const double flops = 8;
    const double three_messages = 1e-4 * WORK_PER_SECOND;
    double spread = point->team->all.size > 1 ? three_messages : 0;
    double alone = 0;
    for (const factor *a = point->parts; a < point->parts + order; a++) {
        double row = flops * (double)(a->local.columns * a->local.columns);
        spread += row * (double)ceil_div(a->rows.length, a->rows.along.size);
        alone += row * (double)basis_size(a);
    }
    return alone < fmin(spread, MOST_UNSHARED_WORK);
}

tenfold_status coordinates_create(pool *owner, const unknowns *point, int order, coordinates *result) {
    SCOPED_POOL(scratch);
    team *solo = point->team->solo;
    unknowns like = {solo, point->count, NULL};
    result->order = order;
    TRY(POOL_NEW(&scratch, like.count, &like.parts));
    for (int64_t k = 0; k < like.count; k++) {
        const factor *a = &point->parts[k];
        like.parts[k] = (factor){{k < order ? basis_size(a) : 1, NULL, solo->all, solo->all}, a->local};
        if (k < order) TRY(factor_create(owner, &a->rows, a->local.type, basis_size(a), &result->bases[k]));
    }
    TRY(unknowns_create(owner, &like, &result->point));
    TRY(unknowns_create(owner, &like, &result->gradient));
    return unknowns_create(owner, &like, &result->direction);
}

/* A short mode keeps its own rows. */
static tenfold_status find_basis(const factor *basis, matrix a, matrix gradient) {
    if (basis->local.columns == basis->rows.length) {
        matrix_zero(basis->local);
        matrix_add_to_diagonal(matrix_columns(basis->local, split_start(&basis->rows), a.rows), 1);
        return TENFOLD_OK;
    }
    matrix_copy(matrix_columns(basis->local, 0, a.columns), a);
    matrix_copy(matrix_columns(basis->local, a.columns, a.columns), gradient);
    return factor_orthonormalise(basis, NULL);
}

tenfold_status coordinates_find(const coordinates *c, const unknowns *point, const unknowns *gradient) {
    summand parts[MAX_ORDER][2];
    for (int n = 0; n < c->order; n++) {
        TRY(find_basis(&c->bases[n], point->parts[n].local, gradient->parts[n].local));
        parts[n][0] = factor_cross_part(&c->bases[n], &point->parts[n], c->point.parts[n].local);
        parts[n][1] = factor_cross_part(&c->bases[n], &gradient->parts[n], c->gradient.parts[n].local);
    }
    for (int64_t k = c->order; k < point->count; k++) {
        matrix_copy(c->point.parts[k].local, point->parts[k].local);
        matrix_copy(c->gradient.parts[k].local, gradient->parts[k].local);
    }
    return team_sum(point->team, 2 * c->order, (const summand *)parts);
}

tenfold_status coordinates_lift(const coordinates *c, const unknowns *direction) {
    for (int64_t k = 0; k < direction->count; k++) {
        matrix small = c->direction.parts[k].local;
        TRY(team_unify_matrix(direction->team, small));
        if (k < c->order)
            matrix_multiply(1, c->bases[k].local, PLAIN, small, PLAIN, 0, direction->parts[k].local);
        else
            matrix_copy(direction->parts[k].local, small);
    }
    return TENFOLD_OK;
}
