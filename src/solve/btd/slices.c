#include "solve/btd/slices.h"

#include <float.h>
#include <math.h>

#include "linalg/factorise.h"
#include "tensor/product.h"

/* A dense copy with the modes in another order. */
static tenfold_status permute(pool *owner, const block *x, const int *modes, block *result) {
    block view = *x;
    for (int axis = 0; axis < x->box.order; axis++) {
        view.box.extent[axis] = x->box.extent[modes[axis]];
        view.stride[axis] = x->stride[modes[axis]];
    }
    return block_convert(owner, &view, x->type, C_ORDER, result);
}

tenfold_status slices_mix(pool *owner, const engine *cpu, const slices *t, int64_t count, random_key key,
                          slices *result) {
    SCOPED_POOL(scratch);
    matrix weights;
    TRY(matrix_create(&scratch, t->type, count, t->box.extent[SLICE_AXIS], &weights));
    matrix_randomise(weights, key, 0);
    return block_multiply(owner, cpu, t, SLICE_AXIS, weights, PLAIN, 0, result);
}

tenfold_status slices_of(pool *owner, const tensor *x, int rows, int columns, random_key key, slices *result) {
    enum { MOST_SLICES = 64 };
    SCOPED_POOL(scratch);
    const int64_t *shape = x->layout.shape;
    int modes[MAX_ORDER] = {rows};
    int count = 1;
    for (int n = 0; n < x->layout.order; n++)
        if (n != rows && n != columns) modes[count++] = n;
    modes[count] = columns;
    int64_t depth = box_size(&x->local.box) / shape[rows] / shape[columns];
    box stacked = box_whole(3, (int64_t[]){shape[rows], depth, shape[columns]});
    block all;
    TRY(permute(depth > MOST_SLICES ? &scratch : owner, &x->local, modes, &all));
    *result = block_over(all.type, C_ORDER, &stacked, all.data);
    if (depth <= MOST_SLICES) return TENFOLD_OK;
    return slices_mix(owner, &x->layout.team->cpu, result, MOST_SLICES, key, result);
}

tenfold_status slices_whiten(pool *owner, const engine *cpu, const slices *t, int axis, double floor,
                             matrix *whitener) {
    SCOPED_POOL(scratch);
    int64_t length = t->box.extent[axis];
    block turned;
    matrix gram;
    matrix vectors;
    double *values = NULL;
    TRY(permute(&scratch, t, (int[MAX_ORDER]){axis, (axis + 1) % 3, (axis + 2) % 3}, &turned));
    TRY(matrix_product(&scratch, slices_wide(&turned), PLAIN, slices_wide(&turned), ADJOINT, &gram));
    TRY(POOL_NEW(&scratch, length, &values));
    TRY(matrix_eigen(&scratch, gram, length, values, &vectors));
    double least = fmax(floor * floor * values[0], DBL_MIN);
    /* The Hermitian root, since rounding alone chooses the eigenvectors of slices that are nearly white already. */
    for (int64_t j = 0; j < length; j++) values[j] = pow(fmax(values[j], least), -0.25);
    matrix_scale_columns(vectors, values);
    TRY(matrix_product(&scratch, vectors, PLAIN, vectors, ADJOINT, &vectors));
    TRY(block_multiply(&scratch, cpu, t, axis, vectors, ADJOINT, 0, &turned));
    block_copy(t, &turned);
    return whitener ? matrix_convert(owner, vectors, ADJOINT, vectors.type, whitener) : TENFOLD_OK;
}
