#include "model/unfolded_cores.h"
#include "dist/exchange.h"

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

tenfold_status model_with_whole_cores(pool *owner, const model *m, model *result) {
    *result = *m;
    if (!m->core_layout) return TENFOLD_OK;
    box whole = box_whole(m->layout.order, m->size.ranks);
    result->core_layout = NULL;
    TRY(POOL_NEW(owner, 1, &result->cores));
    TRY(block_create(owner, dtype_wide(m->type), C_ORDER, &whole, result->cores));
    return exchange(&m->layout.team->all, m->cores, result->cores);
}

/* Term r's core times the cross products with term s. Each product moves its mode from the front to the end. */
static tenfold_status carry_core(pool *owner, const model *m, int mode, const matrix *crosses, const int64_t *pair,
                                 matrix *core) {
    int order = m->layout.order;
    int64_t rank = core->rows;
    TRY(matrix_convert(owner, *core, TRANSPOSED, core->type, core));
    for (int n = 0; n < order; n++) {
        if (n == mode) continue;
        int64_t rows = term_rank_of(&m->size, order, pair[0], n);
        matrix cross =
            matrix_columns(matrix_rows(crosses[n], columns_before(&m->size, order, pair[0], n), rows),
                           columns_before(&m->size, order, pair[1], n), term_rank_of(&m->size, order, pair[1], n));
        matrix front = matrix_over(core->type, rows, core->rows * core->columns / rows, core->data);
        TRY(matrix_product(owner, front, TRANSPOSED, cross, PLAIN, core));
    }
    *core = matrix_over(core->type, rank, core->rows * core->columns / rank, core->data);
    return TENFOLD_OK;
}

tenfold_status model_design_gram(pool *owner, const model *m, int mode, matrix unfolded, matrix *result) {
    SCOPED_POOL(scratch);
    matrix crosses[MAX_ORDER] = {0};
    for (int n = 0; n < m->layout.order; n++) {
        const factor *a = &m->factors[n];
        if (n == mode) continue;
        TRY(matrix_create(&scratch, unfolded.type, a->local.columns, a->local.columns, &crosses[n]));
        TRY(factor_cross(a, a, crosses[n]));
        matrix_conjugate(crosses[n]);
    }
    TRY(matrix_create(owner, unfolded.type, unfolded.rows, unfolded.rows, result));
    for (int64_t r = 0; r < m->size.terms; r++)
        for (int64_t s = 0; s < m->size.terms; s++) {
            SCOPED_POOL(products);
            matrix carried = unfolded_term(m, mode, r, unfolded);
            matrix other = unfolded_term(m, mode, s, unfolded);
            TRY(carry_core(&products, m, mode, crosses, (int64_t[]){r, s}, &carried));
            matrix rows = matrix_rows(*result, columns_before(&m->size, m->layout.order, r, mode), carried.rows);
            matrix_multiply(1, carried, PLAIN, other, ADJOINT, 0,
                            matrix_columns(rows, columns_before(&m->size, m->layout.order, s, mode), other.rows));
        }
    return TENFOLD_OK;
}
