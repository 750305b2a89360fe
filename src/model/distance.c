#include "model/distance.h"

#include "model/evaluate.h"
#include "model/match.h"
#include "tensor/algebra.h"

static tenfold_status sum_products(const model *a, const model *b, double *all, double *diagonal) {
    SCOPED_POOL(scratch);
    matrix products;
    TRY(model_term_products(&scratch, a, b, &products));
    *all = *diagonal = 0;
    for (int64_t r = 0; r < products.rows; r++)
        for (int64_t s = 0; s < products.columns; s++) {
            *all += creal(matrix_get(products, r, s));
            if (r == s) *diagonal += creal(matrix_get(products, r, s));
        }
    return TENFOLD_OK;
}

tenfold_status model_squares(const model *m, double *whole, double *by_terms) {
    if (!m->core_layout) return sum_products(m, m, whole, by_terms);
    tensor core = model_core(m, 0);
    TRY(tensor_squares(&core, whole));
    *by_terms = *whole;
    return TENFOLD_OK;
}

tenfold_status model_inner_with_cp(const model *m, const model *cp, double *inner) {
    SCOPED_POOL(scratch);
    double complex product = 0;
    tensor projected;
    if (!m->core_layout) return sum_products(cp, m, inner, &(double){0});
    tensor core = model_core(m, 0);
    TRY(cp_project(&scratch, cp, m->factors, every_mode(m->layout.order), &core, &projected));
    TRY(tensor_inner(&core, &projected, &product));
    *inner = creal(product);
    return TENFOLD_OK;
}

tenfold_status cp_project(pool *owner, const model *cp, const factor *factors, unsigned modes, const tensor *like,
                          tensor *result) {
    SCOPED_POOL(scratch);
    model small = *cp;
    small.layout = like->layout;
    small.type = like->local.type;
    for (int n = 0; n < small.layout.order; n++) {
        matrix whole;
        if (!(modes & 1U << n)) continue;
        TRY(matrix_create(&scratch, dtype_wide(cp->type), factors[n].local.columns, cp->size.terms, &whole));
        TRY(factor_cross(&factors[n], &cp->factors[n], whole));
        TRY(factor_of_matrix(&scratch, &small.layout.modes[n], whole, &small.factors[n]));
    }
    TRY(tensor_create(owner, &like->layout, like->local.type, like->local.storage, result));
    return model_reconstruct(&small, result);
}
