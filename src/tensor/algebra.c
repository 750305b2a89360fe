#include "tensor/algebra.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "dist/exchange.h"
#include "kernels/elements.h"
#include "linalg/fibre.h"

/* Σ (|x| / unit)^p over a block; for an infinite p, the largest |x|. */
static double sum_of_powers(const block *own, double unit, double p) {
    enum { RUN = 512 };
    double complex values[RUN];
    int64_t size = box_size(&own->box);
    double total = 0;
    for (int64_t first = 0; first < size; first += RUN) {
        int64_t count = min64(RUN, size - first);
        double sum = 0;
        elements(TENFOLD_COMPLEX128)
            ->convert(count, values, 1, own->type, dtype_advance(own->type, own->data, first), 1);
        for (int64_t i = 0; i < count; i++) {
            double ratio = cabs(values[i]) / unit;
            sum = isinf(p) ? fmax(sum, ratio) : sum + pow(ratio, p);
        }
        total = isinf(p) ? fmax(total, sum) : total + sum;
    }
    return total;
}

tenfold_status tensor_p_norm(const tensor *x, double p, double *norm) {
    double largest = sum_of_powers(&x->local, 1, INFINITY);
    TRY(group_reduce(&x->layout.team->all, MPI_MAX, 1, &largest));
    *norm = largest;
    if (isinf(p) || largest == 0) return TENFOLD_OK;
    double sum = sum_of_powers(&x->local, largest, p);
    TRY(team_total(x->layout.team, 1, &sum));
    *norm = largest * pow(sum, 1 / p);
    return TENFOLD_OK;
}

static bool lie_alike(const block *a, const block *b) {
    size_t bytes = (size_t)a->box.order * sizeof(int64_t);
    return a->storage == b->storage && memcmp(a->box.start, b->box.start, bytes) == 0 &&
           memcmp(a->box.extent, b->box.extent, bytes) == 0;
}

/* A copy of `b` whose entries lie as those of `a` do. */
static tenfold_status copy_like(pool *owner, const tensor *a, const tensor *b, tensor *result) {
    TRY(tensor_create_checked(owner, &a->layout, a->local.type, a->local.storage, result));
    return exchange(&a->layout.team->all, &b->local, &result->local);
}

tenfold_status tensor_inner(const tensor *a, const tensor *b, double complex *product) {
    SCOPED_POOL(scratch);
    tensor aligned = *b;
    bool differ = !lie_alike(&a->local, &b->local);
    TRY(team_any(a->layout.team, &differ));
    if (differ) TRY(copy_like(&scratch, a, b, &aligned));
    *product = matrix_inner(block_as_row(&a->local), block_as_row(&aligned.local));
    return team_total(a->layout.team, 2, (double *)product);
}

tenfold_status tensor_hadamard(pool *owner, const tensor *a, const tensor *b, tensor *result) {
    TRY(copy_like(owner, a, b, result));
    matrix_hadamard(block_as_row(&result->local), block_as_row(&a->local));
    return TENFOLD_OK;
}

tenfold_status tensor_set_outer(const tensor *x, const void *const *vectors) {
    enum { TILE = 1 << 14 };
    SCOPED_POOL(scratch);
    const block *own = &x->local;
    tiling tiles = tiling_of(&own->box, C_ORDER, TILE);
    matrix column;
    TRY(matrix_create(&scratch, own->type, TILE, 1, &column));
    for (int64_t i = 0; i < tiles.count; i++) {
        box tile = tiling_tile(&tiles, i);
        matrix parts[MAX_ORDER];
        for (int n = 0; n < tile.order; n++)
            parts[n] = matrix_over(own->type, tile.extent[n], 1, dtype_advance(own->type, vectors[n], tile.start[n]));
        matrix_khatri_rao(tile.order, parts, matrix_rows(column, 0, box_size(&tile)));
        block values = block_over(own->type, C_ORDER, &tile, column.data);
        block_copy(own, &values);
    }
    return TENFOLD_OK;
}

tenfold_status tensor_slice_squares(const tensor *x, int mode, double *squares) {
    const block *own = &x->local;
    int64_t parts = dtype_parts(own->type);
    fibre_values values;
    for (int64_t i = 0; i < x->layout.shape[mode]; i++) squares[i] = 0;
    for (fibre along = fibre_first(own); along.count > 0; fibre_next(&along)) {
        double *sums = &squares[along.index[mode]];
        fibre_load(&along, own, values);
        if (along.mode != mode) *sums += elements(TENFOLD_FLOAT64)->squares(parts * along.count, values);
        for (int64_t i = 0; along.mode == mode && i < along.count; i++)
            for (int64_t k = parts * i; k < parts * (i + 1); k++) sums[i] += values[k] * values[k];
    }
    return team_total(x->layout.team, x->layout.shape[mode], squares);
}

void tensor_clear_slices(const tensor *x, int mode, int64_t first) {
    const block *own = &x->local;
    sandwich sides = block_around(own, mode);
    matrix rows = matrix_over(own->type, sides.left, sides.depth * sides.right, own->data);
    int64_t kept = min64(rows.columns, max64(0, first - own->box.start[mode]) * sides.right);
    matrix_zero(matrix_columns(rows, kept, rows.columns - kept));
}
