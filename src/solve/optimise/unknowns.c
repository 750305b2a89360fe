#include "solve/optimise/unknowns.h"

#include "base/text.h"
#include "dist/collectives.h"

tenfold_status unknowns_of_model(pool *owner, const model *m, unknowns *result) {
    team *crew = m->layout.team;
    int order = m->layout.order;
    split replicated = {.length = 1, .along = group_alone(crew), .across = crew->all};
    *result = (unknowns){.team = crew, .count = order + (m->cores ? m->size.terms : 0)};
    TRY(POOL_NEW(owner, result->count, &result->parts));
    for (int64_t k = 0; k < result->count; k++)
        result->parts[k] = k < order ? m->factors[k] : (factor){replicated, block_as_row(&m->cores[k - order])};
    return TENFOLD_OK;
}

tenfold_status unknowns_create(pool *owner, const unknowns *like, unknowns *result) {
    *result = (unknowns){.team = like->team, .count = like->count};
    TRY(POOL_NEW(owner, like->count, &result->parts));
    for (int64_t k = 0; k < like->count; k++) {
        const factor *part = &like->parts[k];
        TRY(factor_create(owner, &part->rows, part->local.type, part->local.columns, &result->parts[k]));
    }
    return TENFOLD_OK;
}

void unknowns_copy(const unknowns *to, const unknowns *from) {
    unknowns_axpby(1, from, 0, to);
}

void unknowns_axpby(double alpha, const unknowns *x, double beta, const unknowns *y) {
    for (int64_t k = 0; k < y->count; k++) matrix_axpby(alpha, x->parts[k].local, beta, y->parts[k].local);
}

double unknowns_inner_part(const unknowns *a, const unknowns *b) {
    double product = 0;
    for (int64_t k = 0; k < a->count; k++)
        product += creal(matrix_inner(factor_portion(&a->parts[k]), factor_portion(&b->parts[k])));
    return product;
}

tenfold_status unknowns_inner(const unknowns *a, const unknowns *b, double *product) {
    *product = unknowns_inner_part(a, b);
    return team_total(a->team, 1, product);
}

tenfold_status unknowns_cross(const unknowns *a, const unknowns *b, int order, const matrix *products) {
    summand parts[MAX_ORDER];
    for (int n = 0; n < order; n++) parts[n] = factor_cross_part(&a->parts[n], &b->parts[n], products[n]);
    return team_sum(a->team, order, parts);
}

tenfold_status unknowns_unify(const unknowns *a) {
    for (int64_t k = 0; k < a->count; k++) TRY(factor_unify(&a->parts[k]));
    return TENFOLD_OK;
}

tenfold_status unknowns_create_kept(const section *on, const char *name, const unknowns *like, unknowns *result) {
    TRY(unknowns_create(on->owner, like, result));
    for (int64_t k = 0; k < like->count; k++) TRY(keep_factor(on, numbered_text(name, k).text, &result->parts[k]));
    return TENFOLD_OK;
}
