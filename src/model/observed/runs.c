/* The matrices are the MTTKRP of the mask with each factor's products of pairs of columns. Along the mode that is
 * fastest in memory the mask is a series of runs, and running sums make a run cost the same whatever its length. */
#include "kernels/elements.h"
#include "kernels/gaps.h"
#include "model/observed/ways.h"

typedef struct traversal {
    const slab *part;
    int order, wanted; /* the axis of the mode whose matrices are wanted */
    /* For each axis a row for each index, and one more. The wanted axis gathers the result, and the others have the
     * products of pairs. The last axis has the sums of the rows before each, or gathers the differences between rows.
     */
    matrix tables[MAX_ORDER];
    int64_t *edges; /* of one fibre's runs */
} traversal;

static void add_row(matrix from, int64_t i, matrix to, int64_t j) {
    elements(to.type)->axpby(to.columns, 1, matrix_at(from, i, 0), 1, matrix_at(to, j, 0));
}

static void multiply_rows(matrix a, int64_t i, matrix b, int64_t j, matrix to, int64_t k) {
    elements(to.type)->multiply(to.columns, matrix_at(a, i, 0), matrix_at(b, j, 0), matrix_at(to, k, 0));
}

/* The last two axes. Row `axis` of `partial` holds the product over the slower axes, and the next is free for a sum. */
static void visit_fibres(const traversal *t, matrix partial, int64_t place, int64_t wanted_row) {
    int axis = t->order - 2;
    matrix rows = t->tables[axis];
    matrix table = t->tables[axis + 1];
    const gap_loops *loops = kernel_gap_loops(t->part->x.layout.team->cpu.kernel, table.type);
    run_table runs = {.edges = t->edges, .width = table.columns, .table = table.data};
    void *slower = matrix_at(partial, axis, 0);
    matrix_zero(matrix_rows(partial, axis + 1, 1));
    for (int64_t i = 0; i < rows.rows - 1; i++) {
        runs.count =
            mask_clear_runs(t->part->mask, (place * (rows.rows - 1) + i) * (table.rows - 1), table.rows - 1, t->edges);
        if (runs.count == 0) continue;
        if (t->wanted > axis)
            loops->spread_runs(&runs, slower, matrix_at(rows, i, 0));
        else if (t->wanted == axis)
            loops->sum_runs(&runs, slower, matrix_at(rows, i, 0));
        else
            loops->sum_runs(&runs, matrix_at(rows, i, 0), matrix_at(partial, axis + 1, 0));
    }
    if (t->wanted >= axis) return;
    multiply_rows(partial, axis, partial, axis + 1, partial, axis + 1);
    add_row(partial, axis + 1, t->tables[t->wanted], wanted_row);
}

/* `place` counts through the slower axes' indices. */
static void visit_axis(const traversal *t, matrix partial, int axis, int64_t place, int64_t wanted_row) {
    int64_t extent = t->tables[axis].rows - 1;
    if (axis == t->order - 2) {
        visit_fibres(t, partial, place, wanted_row);
        return;
    }
    if (axis == t->wanted) matrix_copy(matrix_rows(partial, axis + 1, 1), matrix_rows(partial, axis, 1));
    for (int64_t i = 0; i < extent; i++) {
        if (axis != t->wanted) multiply_rows(partial, axis, t->tables[axis], i, partial, axis + 1);
        visit_axis(t, partial, axis + 1, place * extent + i, axis == t->wanted ? i : wanted_row);
    }
}

static void accumulate_rows(matrix a) {
    for (int64_t i = 1; i < a.rows; i++) add_row(a, i - 1, a, i);
}

/* The traversal for `count` pairs from `first` on, which one thread takes. */
static tenfold_status visit_pairs(const slab *part, int mode, const matrix *pairs, int64_t first, int64_t count) {
    SCOPED_POOL(scratch);
    memory_order storage = part->x.local.storage;
    int order = part->x.layout.order;
    traversal t = {.part = part, .order = order, .wanted = axis_mode(storage, order, mode)};
    int64_t width = padded_width(count);
    matrix partial;
    TRY(matrix_create(&scratch, pairs[mode].type, order, width, &partial));
    matrix_fill(matrix_rows(partial, 0, 1), 1);
    for (int axis = 0; axis < order; axis++) {
        matrix own = matrix_columns(pairs[axis_mode(storage, order, axis)], first, count);
        TRY(matrix_create(&scratch, own.type, own.rows + 1, width, &t.tables[axis]));
        if (axis == t.wanted) continue;
        matrix_copy(matrix_columns(matrix_rows(t.tables[axis], axis == order - 1, own.rows), 0, count), own);
    }
    TRY(POOL_NEW(&scratch, t.tables[order - 1].rows, &t.edges));
    if (t.wanted != order - 1) accumulate_rows(t.tables[order - 1]);
    visit_axis(&t, partial, 0, 0, 0);
    if (t.wanted == order - 1) accumulate_rows(t.tables[order - 1]);
    matrix sums = matrix_rows(t.tables[t.wanted], 0, pairs[mode].rows);
    matrix_axpby(1, matrix_columns(sums, 0, count), 1, matrix_columns(pairs[mode], first, count));
    return TENFOLD_OK;
}

tenfold_status grams_by_runs(const slab *part, int mode, const matrix *pairs) {
    enum { PAIRS_FOR_A_THREAD = 8 };
    int64_t count = pairs[mode].columns;
    int shares = (int)max64(1, min64(part->x.layout.team->cpu.threads, count / PAIRS_FOR_A_THREAD));
    bool failed = false;
#pragma omp parallel for num_threads(shares) reduction(|| : failed)
    for (int share = 0; share < shares; share++) {
        int64_t first = even_split(count, shares, share);
        failed = visit_pairs(part, mode, pairs, first, even_split(count, shares, share + 1) - first) || failed;
    }
    return failed ? OUT_OF_MEMORY(" while summing over the observed entries") : TENFOLD_OK;
}
