#include "solve/subspace/subspace.h"

#include <math.h>

#include "dist/collectives.h"
#include "linalg/factorise.h"
#include "tensor/product.h"
#include "tensor/spectrum.h"

/* By the streaming kernels, since y is large beside `a`. Along mode 0 this is op(a) y, and along mode 1 y op(a)ᵀ. */
static tenfold_status multiply_thin(pool *owner, const factor *y, int mode, matrix a, transpose op, matrix *result) {
    block whole = block_of_matrix(y->local, 0);
    block product;
    TRY(block_multiply(owner, &y->rows.along.team->cpu, &whole, mode, a, op, 0, &product));
    *result = matrix_over(product.type, product.box.extent[0], product.box.extent[1], product.data);
    return TENFOLD_OK;
}

tenfold_status subspace_project(pool *owner, const factor *y, const factor *u, matrix *result) {
    TRY(multiply_thin(owner, y, 0, u->local, ADJOINT, result));
    return group_sum(&y->rows.along, *result);
}

/* v = yᴴ u */
static tenfold_status find_right_side(const factor *y, const factor *u, const factor *v) {
    SCOPED_POOL(scratch);
    matrix projection;
    TRY(subspace_project(&scratch, y, u, &projection));
    matrix_assign(v->local, projection, ADJOINT);
    return TENFOLD_OK;
}

/* Rotates u, where y v = u triangle, into the singular vectors within its span. `least` receives the last value. */
static tenfold_status order_by_strength(const factor *u, matrix triangle, double *least) {
    SCOPED_POOL(scratch);
    team *crew = u->rows.along.team;
    matrix rotation = triangle;
    matrix unordered;
    if (team_is_root(crew)) {
        matrix v_adjoint;
        double *values = NULL;
        TRY(matrix_svd(&scratch, triangle, &rotation, &values, &v_adjoint));
        *least = values[triangle.rows - 1];
    }
    TRY(team_share_matrix(crew, rotation));
    TRY(matrix_clone(&scratch, u->local, &unordered));
    matrix_multiply(1, unordered, PLAIN, rotation, PLAIN, 0, u->local);
    return TENFOLD_OK;
}

/* From v = yᴴ u to the next u and v. Both sides are made orthonormal, so that no digits are lost. `suffices` says that
 * its second half gained little, or the rest of y so weak beside the span that one step has done all there is to do. */
static tenfold_status take_step(const factor *y, const factor *u, const factor *v, double total, double small_gain,
                                bool *suffices) {
    SCOPED_POOL(scratch);
    matrix triangle;
    matrix product;
    double least = 0;
    TRY(matrix_create(&scratch, u->local.type, u->local.columns, u->local.columns, &triangle));
    TRY(factor_orthonormalise(v, NULL));
    TRY(multiply_thin(&scratch, y, 1, v->local, TRANSPOSED, &product));
    matrix_copy(u->local, product);
    TRY(factor_orthonormalise(u, &triangle));
    double rest = total - matrix_squares(triangle);
    TRY(order_by_strength(u, triangle, &least));
    TRY(factor_fix_phases(u));
    TRY(find_right_side(y, u, v));
    double latest_gain = fabs(matrix_squares(v->local) - (total - rest));
    *suffices = rest < 0.02 * least * least || latest_gain < small_gain * rest;
    return team_share(u->rows.along.team, sizeof *suffices, suffices);
}

static tenfold_status iterate_subspace(const factor *y, const factor *u, const factor *v, subspace_effort effort) {
    double total = matrix_squares(factor_share(y));
    bool suffices = false;
    TRY(team_total(u->rows.along.team, 1, &total));
    for (int step = 0; step < effort.least_steps || (step < effort.most_steps && !suffices); step++)
        TRY(take_step(y, u, v, total, effort.small_gain, &suffices));
    return TENFOLD_OK;
}

tenfold_status subspace_improve(pool *owner, const factor *y, const factor *u, subspace_effort effort, double *gain,
                                matrix *projection) {
    SCOPED_POOL(scratch);
    team *crew = u->rows.along.team;
    split whole = {y->local.columns, NULL, group_alone(crew), crew->all};
    factor v;
    TRY(factor_create(&scratch, &whole, u->local.type, u->local.columns, &v));
    TRY(find_right_side(y, u, &v));
    double before = matrix_squares(v.local);
    if (subspace_is_found_exactly(min64(y->rows.length, y->local.columns), u->local.columns)) {
        TRY(factor_leading_vectors(y, u));
        TRY(find_right_side(y, u, &v));
    } else {
        TRY(iterate_subspace(y, u, &v, effort));
    }
    *gain = matrix_squares(v.local) - before;
    if (projection) TRY(matrix_convert(owner, v.local, ADJOINT, v.local.type, projection));
    return team_share(crew, sizeof *gain, gain);
}
