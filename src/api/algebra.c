/* The algebra of distributed tensors. */
#include "tensor/algebra.h"

#include <inttypes.h>

#include "api/handles.h"
#include "tensor/product.h"
#include "tensor/tree.h"

/* The tensor as a dense one, which must hold numbers alone. */
static tenfold_status open_operand(pool *owner, const tenfold_tensor *handle, tensor *result) {
    survey facts;
    tensor held;
    REQUIRE(handle);
    TRY(source_hold(owner, source_of(handle), &held));
    TRY(tensor_densify(owner, &held, result));
    TRY(survey_tensor(result, &facts));
    if (facts.missing) return INVALID("%s has %" PRId64 " missing entries (NaN)", handle->source.name, facts.missing);
    return facts.first_infinity < 0 ? TENFOLD_OK : INVALID("%s has an infinite entry", handle->source.name);
}

static tenfold_status open_pair(pool *owner, const tenfold_tensor *a, const tenfold_tensor *b, tensor operands[2]) {
    REQUIRE(b);
    TRY(check_alike(&a->source.x.layout, &b->source.x.layout));
    if (a->source.x.local.type != b->source.x.local.type)
        return INVALID("the types differ: %s and %s", dtype_name(a->source.x.local.type),
                       dtype_name(b->source.x.local.type));
    TRY(open_operand(owner, a, &operands[0]));
    return open_operand(owner, b, &operands[1]);
}

static tenfold_status find_norm(const tenfold_tensor *handle, double p, double *norm) {
    SCOPED_POOL(scratch);
    tensor x;
    REQUIRE(norm);
    if (!(p >= 1)) return INVALID("a p-norm needs p ≥ 1, not %g", p);
    TRY(open_operand(&scratch, handle, &x));
    return tensor_p_norm(&x, p, norm);
}

tenfold_status tenfold_norm(const tenfold_tensor *tensor, double p, double *norm) {
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, find_norm(tensor, p, norm), (results){0});
}

static tenfold_status inner(const tenfold_tensor *a, const tenfold_tensor *b, double product[2]) {
    SCOPED_POOL(scratch);
    tensor operands[2];
    double complex sum = 0;
    REQUIRE(product);
    TRY(open_pair(&scratch, a, b, operands));
    TRY(tensor_inner(&operands[0], &operands[1], &sum));
    product[0] = creal(sum);
    product[1] = cimag(sum);
    return TENFOLD_OK;
}

tenfold_status tenfold_inner(const tenfold_tensor *a, const tenfold_tensor *b, double product[2]) {
    REQUIRE(a);
    call c = call_begin(a->context);
    return call_end(&c, inner(a, b, product), (results){0});
}

static tenfold_status hadamard(call *c, const tenfold_tensor *a, const tenfold_tensor *b) {
    SCOPED_POOL(scratch);
    tensor operands[2];
    TRY(open_pair(&scratch, a, b, operands));
    TRY(call_new_tensor(c));
    return tensor_hadamard(&c->tensor->memory, &operands[0], &operands[1], &c->tensor->source.x);
}

tenfold_status tenfold_hadamard(const tenfold_tensor *a, const tenfold_tensor *b, tenfold_tensor **product) {
    results wanted = results_cleared((results){.tensor = product});
    REQUIRE(a);
    call c = call_begin(a->context);
    return call_end(&c, hadamard(&c, a, b), wanted);
}

static tenfold_status outer(call *c, tenfold_dtype dtype, int order, const int64_t *shape, const void *const *vectors) {
    REQUIRE(vectors);
    TRY(call_create_tensor(c, dtype, order, shape, NULL));
    for (int n = 0; n < order; n++) REQUIRE(vectors[n]);
    return tensor_set_outer(&c->tensor->source.x, vectors);
}

tenfold_status tenfold_outer(tenfold_context *context, tenfold_dtype dtype, int order, const int64_t *shape,
                             const void *const *vectors, tenfold_tensor **product) {
    results wanted = results_cleared((results){.tensor = product});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, outer(&c, dtype, order, shape, vectors), wanted);
}

static tenfold_status mode_product(call *c, const tenfold_tensor *handle, int mode, int64_t rows, const void *values) {
    SCOPED_POOL(scratch);
    tensor x;
    matrix thin;
    REQUIRE(values);
    TRY(check_mode(mode, handle->source.x.layout.order));
    layout on = layout_with_length(&handle->source.x.layout, mode, rows);
    TRY(shape_check(on.order, on.shape));
    TRY(tensor_check_memory(&on, handle->source.x.local.type));
    TRY(open_operand(&scratch, handle, &x));
    matrix whole = matrix_over(x.local.type, rows, x.layout.shape[mode], values);
    matrix own_columns = matrix_columns(whole, x.local.box.start[mode], x.local.box.extent[mode]);
    TRY(matrix_convert(&scratch, own_columns, TRANSPOSED, x.local.type, &thin));
    TRY(call_new_tensor(c));
    return tensor_multiply(&c->tensor->memory, &x, mode, thin, &on.modes[mode], &c->tensor->source.x);
}

tenfold_status tenfold_mode_product(const tenfold_tensor *tensor, int mode, int64_t rows, const void *matrix,
                                    tenfold_tensor **product) {
    results wanted = results_cleared((results){.tensor = product});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, mode_product(&c, tensor, mode, rows, matrix), wanted);
}

/* The mode's own factor is one of zeros. */
static tenfold_status deal_out_factors(pool *owner, const tensor *x, int mode, int64_t rank, const void *const *factors,
                                       factor *result) {
    TRY(factor_create(owner, &x->layout.modes[mode], x->local.type, rank, &result[mode]));
    for (int n = 0; n < x->layout.order; n++) {
        if (n == mode) continue;
        REQUIRE(factors[n]);
        matrix whole = matrix_over(x->local.type, x->layout.shape[n], rank, factors[n]);
        TRY(factor_of_matrix(owner, &x->layout.modes[n], whole, &result[n]));
    }
    return TENFOLD_OK;
}

static tenfold_status mttkrp(const tenfold_tensor *handle, int mode, int64_t rank, const void *const *factors,
                             void *product) {
    SCOPED_POOL(scratch);
    tensor x;
    factor own[MAX_ORDER];
    tree *contractions = NULL;
    matrix whole;
    REQUIRE(factors);
    REQUIRE(product);
    TRY(check_mode(mode, handle->source.x.layout.order));
    if (handle->source.x.layout.order < 2 || rank < 1 || rank > INT32_MAX)
        return INVALID("an MTTKRP needs at least 2 modes and a rank from 1 to %d", INT32_MAX);
    TRY(open_operand(&scratch, handle, &x));
    TRY(deal_out_factors(&scratch, &x, mode, rank, factors, own));
    TRY(tree_create(&scratch, &x, &contractions));
    tree_use(contractions, own, rank, NULL);
    TRY(tree_contract(contractions, mode, &own[mode]));
    TRY(factor_gather(&scratch, &own[mode], &whole));
    matrix_copy(matrix_over(x.local.type, whole.rows, rank, product), whole);
    return TENFOLD_OK;
}

tenfold_status tenfold_mttkrp(const tenfold_tensor *tensor, int mode, int64_t rank, const void *const *factors,
                              void *product) {
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, mttkrp(tensor, mode, rank, factors, product), (results){0});
}
