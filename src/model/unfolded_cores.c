#include "model/unfolded_cores.h"

static int64_t products_before(const model *m, int mode, int64_t term) {
    term_factors first = {.terms = term, .ranks = m->size.ranks};
    return contracted_columns(&first, m->layout.order, mode);
}

matrix unfolded_term(const model *m, int mode, int64_t term, matrix unfolded) {
    int order = m->layout.order;
    int64_t first = products_before(m, mode, term);
    matrix rows =
        matrix_rows(unfolded, columns_before(&m->size, order, term, mode), term_rank_of(&m->size, order, term, mode));
    return matrix_columns(rows, first, products_before(m, mode, term + 1) - first);
}

block unfolded_core(const model *m, int mode, int64_t term, matrix unfolded) {
    int order = m->layout.order;
    block core = block_of_unfolding(unfolded_term(m, mode, term, unfolded), mode, order, m->size.ranks + term * order);
    core.stride[mode] = unfolded.stride;
    return core;
}

tenfold_status model_unfold_cores(pool *owner, const model *m, int mode, matrix *result) {
    TRY(matrix_create(owner, dtype_wide(m->type), m->factors[mode].local.columns,
                      products_before(m, mode, m->size.terms), result));
    for (int64_t term = 0; m->weights && term < m->size.terms; term++)
        matrix_set(*result, term, term, m->weights[term]);
    for (int64_t term = 0; m->cores && term < m->size.terms; term++) {
        block core = unfolded_core(m, mode, term, *result);
        block_copy(&core, &m->cores[term]);
    }
    return TENFOLD_OK;
}
