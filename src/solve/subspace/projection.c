#include "solve/subspace/projection.h"

#include "tensor/product.h"

tenfold_status projection_of_terms(pool *owner, const factor *term, projection *result) {
    const group *copies = &term->rows.across;
    int64_t width = ceil_div(term->local.columns, copies->size);
    *result = (projection){term->rows, {width * copies->size, NULL, *copies, term->rows.along}, term->local};
    if (copies->size == 1) return TENFOLD_OK;
    TRY(matrix_create(owner, term->local.type, term->local.rows, width, &result->own));
    return group_scatter_sum(copies, term->rows.length, term->local, result->own);
}

/* By the streaming kernels, since y is large beside `a`. Along mode 0 this is aᴴ y, and along mode 1 y a. */
static tenfold_status multiply_thin(pool *owner, const team *crew, matrix y, int mode, matrix a, matrix *result) {
    block whole = block_of_matrix(y, 0);
    block product;
    TRY(block_multiply(owner, &crew->cpu, &whole, mode, a, mode == 0 ? ADJOINT : TRANSPOSED, 0, &product));
    *result = matrix_over(product.type, product.box.extent[0], product.box.extent[1], product.data);
    return TENFOLD_OK;
}

tenfold_status projection_multiply(const projection *y, transpose op, const factor *from, const factor *to, int count,
                                   const summand *others) {
    SCOPED_POOL(scratch);
    summand parts[1 + MOST_OTHER_SUMMANDS] = {{to->local, false}};
    matrix product;
    TRY(multiply_thin(&scratch, y->rows.along.team, y->own, op == PLAIN, from->local, &product));
    matrix_assign(to->local, product, op);
    for (int k = 0; k < count; k++) parts[1 + k] = others[k];
    return group_sum_parts(&from->rows.along, to->rows.length, 1 + count, parts);
}

tenfold_status projection_reduce(pool *owner, const factor *term, const factor *u, matrix *result) {
    const team *crew = u->rows.along.team;
    TRY(multiply_thin(owner, crew, term->local, 0, u->local, result));
    return group_sum(&crew->all, *result);
}

tenfold_status probe_rows(pool *owner, matrix rows, int64_t first, matrix *products) {
    SCOPED_POOL(scratch);
    matrix probe;
    TRY(matrix_create(&scratch, rows.type, rows.rows, 1, &probe));
    matrix_randomise(probe, random_stream(0, "phases"), first);
    return matrix_product(owner, probe, ADJOINT, rows, PLAIN, products);
}

tenfold_status probe_columns(pool *owner, const factor *u, matrix *products) {
    return probe_rows(owner, factor_portion(u), split_start(&u->rows) + factor_portion_start(u), products);
}

void turn_by_probe(matrix columns, matrix products) {
    for (int64_t j = 0; j < products.columns; j++) {
        double complex product = matrix_get(products, 0, j);
        matrix_set(products, 0, j, product == 0 ? 1 : conj(product) / cabs(product));
    }
    matrix_multiply_rows(columns, products);
}
