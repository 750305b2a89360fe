/* Models of a caller's own numbers. */
#include <string.h>

#include "api/handles.h"

static tenfold_status create_with_factors(call *c, const model_size *size, tenfold_dtype dtype, int order,
                                          const int64_t *shape, const void *const *factors) {
    layout on;
    REQUIRE(factors);
    TRY(check_dtype(dtype));
    TRY(layout_choose(c->team, NULL, order, shape, C_ORDER, &on));
    TRY(call_new_model(c));
    const model *m = &c->model->model;
    TRY(model_create(&c->model->memory, size, dtype, &on, &c->model->model));
    for (int n = 0; n < order; n++) {
        REQUIRE(factors[n]);
        matrix whole = matrix_over(dtype_wide(dtype), shape[n], m->factors[n].local.columns, factors[n]);
        matrix_copy(m->factors[n].local, matrix_rows(whole, split_start(&on.modes[n]), split_count(&on.modes[n])));
    }
    return TENFOLD_OK;
}

static tenfold_status check_finite(const model *m) {
    bool finite = false;
    TRY(model_is_finite(m, &finite));
    return finite ? TENFOLD_OK : INVALID("the model holds a NaN or an infinity");
}

static tenfold_status create_cp(call *c, tenfold_dtype dtype, int order, const int64_t *shape, int64_t rank,
                                const double *weights, const void *const *factors) {
    REQUIRE(shape);
    if (order < 2 || rank < 1) return INVALID("a CP model has at least 2 modes and a rank of at least 1");
    TRY(create_with_factors(c, &CP_SIZE(rank), dtype, order, shape, factors));
    if (weights) memcpy(c->model->model.weights, weights, (size_t)rank * sizeof *weights);
    return check_finite(&c->model->model);
}

tenfold_status tenfold_model_create_cp(tenfold_context *context, tenfold_dtype dtype, int order, const int64_t *shape,
                                       int64_t rank, const double *weights, const void *const *factors,
                                       tenfold_model **model) {
    results wanted = results_cleared((results){.model = model});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, create_cp(&c, dtype, order, shape, rank, weights, factors), wanted);
}

static tenfold_status create_terms(call *c, const model_size *size, tenfold_dtype dtype, int order,
                                   const int64_t *shape, const void *const *cores, const void *const *factors) {
    const int64_t *ranks = size->ranks;
    REQUIRE(shape);
    REQUIRE(ranks);
    REQUIRE(cores);
    TRY(check_kind(size->kind));
    if (!kind_of(size)->has_cores) return INVALID("a CP model has no cores; tenfold_model_create_cp makes one");
    TRY(shape_check(order, shape));
    TRY(model_size_check(size, order, shape));
    TRY(create_with_factors(c, size, dtype, order, shape, factors));
    for (int64_t term = 0; term < size->terms; term++) {
        REQUIRE(cores[term]);
        box place = box_whole(order, ranks + term * order);
        block whole = block_over(dtype_wide(dtype), C_ORDER, &place, cores[term]);
        block_copy(&c->model->model.cores[term], &whole);
    }
    return check_finite(&c->model->model);
}

tenfold_status tenfold_model_create_terms(tenfold_context *context, tenfold_kind kind, tenfold_dtype dtype, int order,
                                          const int64_t *shape, int64_t terms, const int64_t *ranks,
                                          const void *const *cores, const void *const *factors, tenfold_model **model) {
    results wanted = results_cleared((results){.model = model});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(
        &c, create_terms(&c, &(model_size){kind, terms, .ranks = ranks}, dtype, order, shape, cores, factors), wanted);
}
