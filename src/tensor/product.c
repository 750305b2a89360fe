#include "tensor/product.h"

#include "dist/collectives.h"
#include "gpu/products.h"
#include "gpu/transfer.h"

double block_workspace_budget(const block *x) {
    return 0.15 * (double)box_size(&x->box) * (double)dtype_bytes(x->type) + 32e6;
}

double layout_workspace_budget(const layout *on, tenfold_dtype type) {
    int64_t average = size_product(on->order, on->shape) / on->team->all.size;
    return block_workspace_budget(&(block){.type = type, .box = box_whole(1, &average)});
}

tenfold_status metered_contract(team *crew, device *gpu, const contraction *job, bool paired) {
    double began = clock_seconds();
    double parts = (double)dtype_parts(job->type);
    TRY(gpu      ? device_contract(gpu, job, paired)
        : paired ? contract_paired(&crew->cpu, job)
                 : contract(&crew->cpu, job));
    crew->spent->contract_seconds += clock_seconds() - began;
    crew->spent->flops += 2 * parts * parts * (double)(job->left * job->depth * job->right) * (double)job->width;
    return TENFOLD_OK;
}

static contraction contraction_of(const block *x, int mode, matrix thin, void *out, bool width_first) {
    sandwich sides = block_around(x, mode);
    return (contraction){x->type, sides.left, sides.depth, sides.right, thin.columns,
                         x->data, thin.data,  out,         width_first};
}

tenfold_status block_multiply(pool *owner, const engine *cpu, const block *x, int mode, matrix a, transpose op,
                              int64_t start, block *result) {
    SCOPED_POOL(scratch);
    matrix thin;
    TRY(matrix_convert(&scratch, a, op == PLAIN ? TRANSPOSED : PLAIN, x->type, &thin));
    if (op == ADJOINT) matrix_conjugate(thin);
    box place = x->box;
    place.start[mode] = start;
    place.extent[mode] = thin.columns;
    block product;
    TRY(block_create(owner, x->type, x->storage, &place, &product));
    contraction job = contraction_of(x, mode, thin, product.data, false);
    *result = product;
    return contract(cpu, &job);
}

/* Copies [depth][left][right] into the block's own [left][depth][right]. */
static tenfold_status put_mode_back(const block *to, int mode, const void *mode_first) {
    sandwich sides = block_around(to, mode);
    box place = box_whole(3, (int64_t[]){sides.left, sides.depth, sides.right});
    block target = block_over(to->type, C_ORDER, &place, to->data);
    block source = block_over(to->type, C_ORDER, &place, mode_first);
    source.stride[0] = sides.right;
    source.stride[1] = sides.left * sides.right;
    target.device = to->device;
    return block_transfer(&target, &source);
}

/* Computes the partial sums for the parts first, ..., end − 1 in one pass, and sums each on its process. */
static tenfold_status multiply_parts(const tensor *x, int mode, matrix thin, int first, int end, const tensor *result) {
    SCOPED_POOL(scratch);
    const split *to = &result->layout.modes[mode];
    sandwich sides = block_around(&x->local, mode);
    int64_t base = split_start_of(to, first);
    matrix columns;
    TRY(matrix_clone(&scratch, matrix_columns(thin, base, split_start_of(to, end) - base), &columns));
    matrix partial = matrix_over(thin.type, columns.columns, sides.left * sides.right, NULL);
    TRY(pool_allocate(&scratch, partial.rows * partial.columns, dtype_bytes(thin.type), &partial.data));
    matrix made;
    TRY(matrix_stand_in(x->local.device, &scratch, partial, &made));
    contraction job = contraction_of(&x->local, mode, columns, made.data, true);
    TRY(metered_contract(x->layout.team, x->local.device, &job, false));
    TRY(matrix_download(x->local.device, made, partial));
    for (int part = first; part < end; part++) {
        int64_t start = split_start_of(to, part);
        matrix sum = matrix_rows(partial, start - base, split_start_of(to, part + 1) - start);
        TRY(group_sum_to(&to->along, part, sum));
        if (part == to->along.rank) TRY(put_mode_back(&result->local, mode, sum.data));
    }
    return TENFOLD_OK;
}

static tenfold_status multiply_in_batches(const tensor *x, int mode, matrix thin, const tensor *result) {
    const split *to = &result->layout.modes[mode];
    sandwich sides = block_around(&x->local, mode);
    double column_bytes = (double)(sides.left * sides.right * dtype_bytes(thin.type));
    double budget = block_workspace_budget(&x->local);
    for (int first = 0, end = 1; first < to->along.size; first = end++) {
        while (end < to->along.size &&
               column_bytes * (double)(split_start_of(to, end + 1) - split_start_of(to, first)) <= budget)
            end++;
        TRY(multiply_parts(x, mode, thin, first, end, result));
    }
    return TENFOLD_OK;
}

tenfold_status tensor_multiply(pool *owner, const tensor *x, int mode, matrix thin, const split *to, tensor *result) {
    SCOPED_POOL(scratch);
    layout on = x->layout;
    on.shape[mode] = to->length;
    on.modes[mode] = *to;
    tensor product = tensor_outline(&on, x->local.type, x->local.storage);
    box own = product.local.box;
    TRY(announce_passes(&x->layout, x->local.type, 1, (double)to->length));
    TRY(matrix_convert(&scratch, thin, PLAIN, x->local.type, &thin));
    TRY(block_create_on(x->local.device, owner, x->local.type, x->local.storage, &own, &product.local));
    contraction whole = contraction_of(&x->local, mode, thin, product.local.data, false);
    TRY(to->along.size == 1 ? metered_contract(on.team, x->local.device, &whole, false)
                            : multiply_in_batches(x, mode, thin, &product));
    *result = product;
    return TENFOLD_OK;
}

tenfold_status tensor_project(pool *owner, const tensor *x, int mode, const factor *u, tensor *result) {
    SCOPED_POOL(scratch);
    matrix thin;
    TRY(matrix_clone(&scratch, u->local, &thin));
    matrix_conjugate(thin);
    split to = {thin.columns, NULL, u->rows.along, u->rows.across};
    return tensor_multiply(owner, x, mode, thin, &to, result);
}

static double kept_share(const factor *u) {
    return (double)u->local.columns / (double)u->rows.length;
}

/* The mode that shrinks most goes first. */
tenfold_status tensor_project_modes(pool *owner, const tensor *x, const factor *factors, unsigned modes,
                                    tensor *result) {
    SCOPED_POOL(latest);
    int order = x->layout.order;
    unsigned done = every_mode(order) & ~modes;
    *result = *x;
    while (done != every_mode(order)) {
        SCOPED_POOL(next);
        int mode = 0;
        for (int n = 1; n < order; n++)
            if (!(done & 1U << n) && (done & 1U << mode || kept_share(&factors[n]) < kept_share(&factors[mode])))
                mode = n;
        TRY(tensor_project(&next, result, mode, &factors[mode], result));
        pool_release(&latest);
        pool_adopt(&latest, &next);
        done |= 1U << mode;
    }
    pool_adopt(owner, &latest);
    return TENFOLD_OK;
}

tenfold_status tensor_expand(pool *owner, const tensor *x, int mode, const factor *u, tensor *result) {
    SCOPED_POOL(scratch);
    matrix whole;
    matrix thin;
    TRY(factor_gather(&scratch, u, &whole));
    matrix own_columns = matrix_columns(whole, x->local.box.start[mode], x->local.box.extent[mode]);
    TRY(matrix_convert(&scratch, own_columns, TRANSPOSED, x->local.type, &thin));
    return tensor_multiply(owner, x, mode, thin, &u->rows, result);
}
