#include "tensor/tree.h"

#include <string.h>

#include "dist/collectives.h"
#include "gpu/transfer.h"
#include "tensor/product.h"
#include "tensor/tree_plan.h"

/* A partial contraction: for each term in turn, a dense array. Its slowest axes are the term's columns in the modes
 * that are done, the latest first, and its fastest are the other modes, in the order of the block. */
typedef struct node {
    int done[MAX_ORDER]; /* the earliest first */
    int done_count;
    unsigned done_mask;
    pool memory; /* kept for the next node at this level */
    int64_t capacity;
    void *data;
} node;

struct tree {
    tensor whole;
    const factor *factors;
    int64_t terms;
    const int64_t *ranks;
    node path[MAX_ORDER]; /* each is contracted from the one before it */
    int depth;
    const double *scales[MAX_ORDER]; /* of a factor's columns since the path contracted them, or NULL */
    double budget;                   /* for a pass over entries in memory */
};

static void release_node(node *at) {
    pool_release(&at->memory);
    at->data = NULL;
}

static void release_nodes(void *resource) {
    tree *t = resource;
    for (int level = 0; level < MAX_ORDER; level++) release_node(&t->path[level]);
}

tenfold_status tree_create(pool *owner, const tensor *x, tree **result) {
    TRY(POOL_NEW(owner, 1, result));
    (*result)->whole = *x;
    (*result)->budget = block_workspace_budget(&x->local);
    return pool_defer(owner, release_nodes, *result);
}

void tree_use(tree *t, const factor *factors, int64_t terms, const int64_t *ranks) {
    t->factors = factors;
    t->terms = terms;
    t->ranks = ranks;
    tree_forget(t);
}

term_factors tree_factors(const tree *t) {
    return term_factors_of(t->factors, t->whole.layout.order, t->terms, t->ranks);
}

void tree_forget(tree *t) {
    t->depth = 0;
    memset((void *)t->scales, 0, sizeof t->scales);
}

void tree_release(tree *t) {
    tree_forget(t);
    release_nodes(t);
}

static bool is_done(const node *at, int mode) {
    return at->done_mask & (1U << mode);
}

static void mark_done(node *at, int mode) {
    at->done[at->done_count++] = mode;
    at->done_mask |= 1U << mode;
}

static bool is_on_path(const tree *t, int mode) {
    return t->depth > 0 && is_done(&t->path[t->depth - 1], mode);
}

void tree_factor_changed(tree *t, int mode) {
    while (is_on_path(t, mode)) t->depth--;
    for (int n = 0; n < t->whole.layout.order; n++)
        if (!is_on_path(t, n)) t->scales[n] = NULL;
}

void tree_columns_scaled(tree *t, int mode, const double *by) {
    if (t->scales[mode]) tree_factor_changed(t, mode);
    if (is_on_path(t, mode)) t->scales[mode] = by;
}

static int64_t term_rank(const tree *t, int64_t term, int mode) {
    return t->ranks ? t->ranks[term * t->whole.local.box.order + mode] : 1;
}

int64_t tree_result_columns(const tree *t, int mode) {
    return contracted_columns(&(term_factors){.terms = t->terms, .ranks = t->ranks}, t->whole.local.box.order, mode);
}

/* One term's array around a mode that is not done. */
static sandwich term_around(const tree *t, const block *x, const node *at, int64_t term, int mode) {
    block rest = *x;
    int64_t columns = 1;
    for (int k = 0; k < at->done_count; k++) {
        rest.box.extent[at->done[k]] = 1;
        columns *= term_rank(t, term, at->done[k]);
    }
    sandwich sides = block_around(&rest, mode);
    sides.left *= columns;
    return sides;
}

static tenfold_status reserve(node *at, const block *x, int64_t count) {
    if (at->data && count <= at->capacity) return TENFOLD_OK;
    release_node(at);
    at->capacity = count;
    return allocate_on(x->device, &at->memory, count, dtype_bytes(x->type), &at->data);
}

/* The rows of a factor that `x` touches. It may be a slab of the tree's block. */
static matrix rows_for(const tree *t, const block *x, int mode) {
    return matrix_rows(t->factors[mode].local, x->box.start[mode] - t->whole.local.box.start[mode],
                       x->box.extent[mode]);
}

/* Dense, and `a` itself where that will do. */
static tenfold_status conjugate_as(pool *owner, matrix a, tenfold_dtype type, matrix *result) {
    *result = a;
    if (a.type == type && !dtype_is_complex(type) && a.stride == a.columns) return TENFOLD_OK;
    TRY(matrix_convert(owner, a, PLAIN, type, result));
    matrix_conjugate(*result);
    return TENFOLD_OK;
}

/* The pass over the block, which serves all the terms at once. */
static tenfold_status contract_block(tree *t, const block *x, pass axes, node *root) {
    SCOPED_POOL(scratch);
    matrix parts[MAX_ORDER] = {0};
    contraction job = {x->type, .left = 1, .depth = 1, .right = 1, .x = x->data, .width_first = true};
    root->done_count = 0;
    root->done_mask = 0;
    for (int axis = 0; axis < x->box.order; axis++) {
        int mode = axis_mode(x->storage, x->box.order, axis);
        *(axis < axes.first_axis ? &job.left : axis < axes.end_axis ? &job.depth : &job.right) *= x->box.extent[mode];
        if (axis < axes.first_axis || axis >= axes.end_axis) continue;
        parts[root->done_count] = rows_for(t, x, mode);
        mark_done(root, mode);
    }
    matrix thin = parts[0];
    if (root->done_count > 1) {
        TRY(matrix_create(&scratch, thin.type, job.depth, thin.columns, &thin));
        matrix_khatri_rao(root->done_count, parts, thin);
    }
    TRY(conjugate_as(&scratch, thin, x->type, &thin));
    TRY(reserve(root, x, size_times(thin.columns, job.left * job.right)));
    job.width = thin.columns;
    job.thin = thin.data;
    job.out = root->data;
    return metered_contract(t->whole.layout.team, x->device, &job, false);
}

/* Contracts one more mode of the latest node. CP's terms are all alike, and go in one call. */
static tenfold_status contract_node(tree *t, const block *x, int mode) {
    const node *from = &t->path[t->depth - 1];
    node *to = &t->path[t->depth];
    bool paired = !t->ranks;
    int64_t calls = paired ? 1 : t->terms;
    int64_t size = 0;
    for (int64_t term = 0; term < calls; term++) {
        sandwich sides = term_around(t, x, from, term, mode);
        size += sides.left * sides.right * (paired ? t->terms : term_rank(t, term, mode));
    }
    TRY(reserve(to, x, size));

    const void *in = from->data;
    void *out = to->data;
    for (int64_t term = 0, column = 0; term < calls; term++) {
        SCOPED_POOL(scratch);
        sandwich sides = term_around(t, x, from, term, mode);
        int64_t width = paired ? t->terms : term_rank(t, term, mode);
        matrix thin;
        TRY(conjugate_as(&scratch, matrix_columns(rows_for(t, x, mode), column, width), x->type, &thin));
        contraction job = {x->type, sides.left, sides.depth, sides.right, width, in, thin.data, out, true};
        TRY(metered_contract(t->whole.layout.team, x->device, &job, paired));
        in = dtype_advance(x->type, in, sides.left * sides.depth * sides.right);
        out = dtype_advance(x->type, out, sides.left * width * sides.right);
        column += width;
    }
    to->done_count = 0;
    to->done_mask = 0;
    for (int k = 0; k < from->done_count; k++) mark_done(to, from->done[k]);
    mark_done(to, mode);
    t->depth++;
    return TENFOLD_OK;
}

/* Copies the last node, whose order of axes depends on the plan, into the result's order. */
static void copy_leaf(const tree *t, int mode, const void *values, matrix result) {
    const node *leaf = &t->path[t->depth - 1];
    if (!t->ranks) {
        matrix_assign(result, matrix_over(t->whole.local.type, result.columns, result.rows, values), TRANSPOSED);
        for (int n = 0; n < t->whole.layout.order; n++)
            if (t->scales[n]) matrix_scale_columns(result, t->scales[n]);
        return;
    }
    for (int64_t term = 0, column = 0; term < t->terms; term++) {
        box place = box_whole(t->whole.local.box.order, t->ranks + term * t->whole.local.box.order);
        place.extent[mode] = 1;
        int64_t columns = box_size(&place);
        block to = block_over(result.type, C_ORDER, &place, matrix_at(result, 0, column));
        to.box.extent[mode] = result.rows;
        to.stride[mode] = result.stride;
        block from = {t->whole.local.type, C_ORDER, to.box,
                      .data = dtype_advance(t->whole.local.type, values, column * result.rows)};
        int64_t stride = result.rows;
        from.stride[mode] = 1;
        for (int k = 0; k < leaf->done_count; stride *= place.extent[leaf->done[k++]])
            from.stride[leaf->done[k]] = stride;
        block_copy(&to, &from);
        column += columns;
    }
}

static tenfold_status contract_locally(tree *t, const block *x, int mode, matrix result);

/* Adds the contraction of a dense part of `x` to the result for all of `x`. */
static tenfold_status add_part(tree *t, const block *x, const block *part, int mode, matrix result) {
    SCOPED_POOL(scratch);
    matrix share;
    if (box_size(&part->box) == 0) return TENFOLD_OK;
    TRY(matrix_create(&scratch, result.type, part->box.extent[mode], result.columns, &share));
    TRY(contract_locally(t, part, mode, share));
    matrix_axpby(1, share, 1, matrix_rows(result, part->box.start[mode] - x->box.start[mode], share.rows));
    tree_forget(t);
    return TENFOLD_OK;
}

/* Where short modes would make every pass too large, halves of the block go through the tree one after the other. */
static tenfold_status contract_halves(tree *t, const block *x, int mode, matrix result) {
    tiling halves = tiling_of(&x->box, x->storage, box_size(&x->box) / 2);
    matrix_zero(result);
    for (int64_t i = 0; i < halves.count; i++) {
        box place = tiling_tile(&halves, i);
        block half = block_part(x, &place);
        TRY(add_part(t, x, &half, mode, result));
    }
    return TENFOLD_OK;
}

static bool plan_for(const tree *t, pass_request request, pass *axes) {
    int64_t widths[MAX_ORDER];
    for (int n = 0; n < request.x->box.order; n++) widths[n] = t->factors[n].local.columns;
    request.widths = widths;
    request.columnwise = !t->ranks;
    return plan_pass(&request, axes);
}

/* The modes that will be wanted last go first, so that the nodes on the way serve the next ones. */
static tenfold_status descend(tree *t, const block *x, int mode, matrix result) {
    SCOPED_POOL(scratch);
    int order = x->box.order;
    for (int ahead = order - 1; ahead > 0; ahead--)
        if (!is_done(&t->path[t->depth - 1], (mode + ahead) % order)) TRY(contract_node(t, x, (mode + ahead) % order));
    block leaf = block_of_matrix(matrix_over(x->type, result.columns, result.rows, t->path[t->depth - 1].data), 0);
    leaf.device = x->device;
    TRY(block_bring_to(NULL, &scratch, &leaf, &leaf));
    copy_leaf(t, mode, leaf.data, result);
    return TENFOLD_OK;
}

static tenfold_status contract_locally(tree *t, const block *x, int mode, matrix result) {
    tree_factor_changed(t, mode); /* a node that has contracted this mode is of no use to it */
    if (t->depth == 0) {
        pass axes;
        if (!plan_for(t, (pass_request){x, mode, .budget = t->budget}, &axes))
            return contract_halves(t, x, mode, result);
        TRY(contract_block(t, x, axes, t->path));
        t->depth = 1;
    }
    return descend(t, x, mode, result);
}

tenfold_status tree_contract_locally(tree *t, int mode, matrix result) {
    if (box_size(&t->whole.local.box) > 0) return contract_locally(t, &t->whole.local, mode, result);
    matrix_zero(result);
    return TENFOLD_OK;
}

tenfold_status tree_contract(tree *t, int mode, const factor *result) {
    const layout *on = &t->whole.layout;
    TRY(announce_passes(on, t->whole.local.type, 1.0 / (on->order - 1), (double)t->factors[mode].local.columns));
    TRY(tree_contract_locally(t, mode, result->local));
    return factor_sum_copies(result);
}

/* One contraction of a tensor in slabs. */
typedef struct slab_pass {
    tree *tree;
    int mode;
    matrix result;
    pass axes;
    node share; /* of one slab in the first node */
} slab_pass;

static tenfold_status add_slab_to_result(const slab *part, void *job) {
    slab_pass *p = job;
    block own = slab_block(part);
    p->tree->budget = slab_tree_budget(&own.box, own.type);
    return add_part(p->tree, &p->tree->whole.local, &own, p->mode, p->result);
}

/* One column of the first node of `x`, under the indices of the modes that are left. */
static block node_column(const node *at, const block *x, int64_t column) {
    box left = box_collapse(x->box, at->done_mask);
    return block_over(x->type, x->storage, &left, dtype_advance(x->type, at->data, column * box_size(&left)));
}

static tenfold_status add_slab_to_root(const slab *part, void *job) {
    slab_pass *p = job;
    const block *whole = &p->tree->whole.local;
    const node *root = p->tree->path;
    block own = slab_block(part);
    bool is_first = true;
    if (box_size(&own.box) == 0) return TENFOLD_OK;
    TRY(contract_block(p->tree, &own, p->axes, &p->share));
    for (int k = 0; k < root->done_count; k++)
        is_first &= own.box.start[root->done[k]] == whole->box.start[root->done[k]];
    for (int64_t column = 0; column < p->tree->factors[root->done[0]].local.columns; column++) {
        block to = node_column(root, whole, column);
        block from = node_column(&p->share, &own, column);
        (is_first ? block_copy : block_add)(&to, &from);
    }
    return TENFOLD_OK;
}

/* The nodes of earlier passes are given up, so that the new ones stay within the budget. */
static tenfold_status gather_root(slab_pass *p, slabs x) {
    tree *t = p->tree;
    const block *whole = &t->whole.local;
    node *root = t->path;
    for (int level = 1; level < whole->box.order; level++) release_node(&t->path[level]);
    root->done_count = 0;
    root->done_mask = 0;
    for (int axis = p->axes.first_axis; axis < p->axes.end_axis; axis++)
        mark_done(root, axis_mode(whole->storage, whole->box.order, axis));
    block column = node_column(root, whole, 0);
    int64_t size = t->factors[root->done[0]].local.columns * box_size(&column.box);
    if (root->capacity > 2 * size) release_node(root);
    TRY(reserve(root, whole, size));
    if (box_size(&whole->box) == 0) memset(root->data, 0, (size_t)(size * dtype_bytes(whole->type)));
    tenfold_status status = slabs_visit(x, (pass_wishes){0}, add_slab_to_root, p);
    release_node(&p->share);
    t->depth = status == TENFOLD_OK;
    return status;
}

tenfold_status tree_contract_slabs(tree *t, slabs x, const box *slab_size, double budget, int mode,
                                   const factor *result) {
    block largest = {x.type, x.storage, layout_largest_box(x.layout), .data = NULL};
    slab_pass job = {t, mode, .result = result->local};
    tree_factor_changed(t, mode);
    pass_request request = {&largest, mode, .budget = budget, .slab = slab_size};
    if (t->depth > 0 || plan_for(t, request, &job.axes)) {
        if (t->depth == 0) TRY(gather_root(&job, x));
        TRY(descend(t, &t->whole.local, mode, result->local));
    } else {
        tree_release(t);
        matrix_zero(result->local);
        TRY(slabs_visit(x, (pass_wishes){0}, add_slab_to_result, &job));
    }
    return factor_sum_copies(result);
}
