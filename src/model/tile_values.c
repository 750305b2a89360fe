#include "model/tile_values.h"

#include "kernels/gaps.h"
#include "tensor/product.h"

/* The rows of a factor that a tile touches. */
static matrix rows_in(const factor *a, const box *tile, int mode) {
    return matrix_rows(a->local, tile->start[mode] - split_start(&a->rows), tile->extent[mode]);
}

/* Transposed, and in the tile's type. */
static tenfold_status khatri_rao_of_axes(pool *owner, const model *m, const block *tile, int first, int end,
                                         const double *weights, matrix *result) {
    SCOPED_POOL(scratch);
    matrix parts[MAX_ORDER];
    matrix product;
    int64_t rows = 1;
    for (int axis = first; axis < end; axis++) {
        int mode = axis_mode(tile->storage, tile->box.order, axis);
        parts[axis - first] = rows_in(&m->factors[mode], &tile->box, mode);
        rows *= tile->box.extent[mode];
    }
    TRY(matrix_create(&scratch, dtype_wide(m->type), rows,
                      m->factors[axis_mode(tile->storage, tile->box.order, first)].local.columns, &product));
    matrix_khatri_rao(end - first, parts, product);
    if (weights) matrix_scale_columns(product, weights);
    return matrix_convert(owner, product, TRANSPOSED, tile->type, result);
}

/* The first of the fast axes, when the tile is a matrix that is as square as its axes allow. */
static int squarest_border(const block *tile) {
    int64_t size = box_size(&tile->box);
    int border = 0;
    for (int64_t rows = 1; border < tile->box.order - 1; border++) {
        int64_t more = rows * tile->box.extent[axis_mode(tile->storage, tile->box.order, border)];
        if (more + size / more > rows + size / rows) break;
        rows = more;
    }
    return border;
}

static tenfold_status recall_fast_axes(const model *m, const block *tile, int border, tile_memo *memo) {
    bool is_known = true;
    for (int axis = 0; axis < tile->box.order; axis++) {
        int mode = axis_mode(tile->storage, tile->box.order, axis);
        int64_t start = axis < border ? 0 : tile->box.start[mode];
        int64_t extent = axis < border ? 0 : tile->box.extent[mode];
        is_known &= memo->place.start[mode] == start && memo->place.extent[mode] == extent;
        memo->place.start[mode] = start;
        memo->place.extent[mode] = extent;
    }
    if (is_known) return TENFOLD_OK;
    pool_release(memo->memory);
    return khatri_rao_of_axes(memo->memory, m, tile, border, tile->box.order, m->weights, &memo->fast);
}

/* As a matrix, the tile is the product of the Khatri-Rao products of its slow and its fast axes. */
static tenfold_status factorise_tile(pool *owner, const model *m, tile_memo *memo, const block *tile, matrix *slow) {
    int border = squarest_border(tile);
    TRY(recall_fast_axes(m, tile, border, memo));
    return khatri_rao_of_axes(owner, m, tile, 0, border, NULL, slow);
}

tenfold_status tile_values_cp(const model *m, tile_memo *memo, const block *values) {
    SCOPED_POOL(scratch);
    matrix slow;
    TRY(factorise_tile(&scratch, m, memo, values, &slow));
    return contract(&(engine){m->layout.team->cpu.kernel, 1},
                    &(contraction){values->type, 1, slow.rows, memo->fast.columns, slow.columns, memo->fast.data,
                                   slow.data, .out = values->data});
}

int cheapest_expansion(const int64_t *ranks, const int64_t *extents, int order, unsigned done) {
    int best = 0;
    for (int n = 1; n < order; n++)
        if (!(done & 1U << n) && (done & 1U << best || extents[n] * ranks[best] < extents[best] * ranks[n])) best = n;
    return best;
}

/* A term's core times its rows of the factors, in all modes but those whose bits are set in `done`. */
static tenfold_status expand_term(pool *owner, const model *m, const block *cores, int64_t term, const box *tile,
                                  unsigned done, block *result) {
    engine one_thread = {m->layout.team->cpu.kernel, 1};
    *result = cores[term];
    while (done != every_mode(tile->order)) {
        int mode = cheapest_expansion(cores[term].box.extent, tile->extent, tile->order, done);
        factor columns = model_term_factor(m, term, mode);
        TRY(block_multiply(owner, &one_thread, result, mode, rows_in(&columns, tile, mode), PLAIN, tile->start[mode],
                           result));
        done |= 1U << mode;
    }
    return TENFOLD_OK;
}

tenfold_status tile_values_terms(const model *m, const block *cores, const block *values) {
    for (int64_t term = 0; term < m->size.terms; term++) {
        SCOPED_POOL(scratch);
        block part;
        TRY(expand_term(&scratch, m, cores, term, &values->box, 0, &part));
        matrix_axpby(1, block_as_row(&part), term == 0 ? 0 : 1, block_as_row(values));
    }
    return TENFOLD_OK;
}

/* As a matrix, the tile is the terms, expanded in all but the fastest mode, times that mode's factor. */
static tenfold_status factorise_terms(pool *owner, const model *m, const block *cores, tile_memo *memo,
                                      const block *tile, matrix *slow) {
    int order = tile->box.order;
    int last = axis_mode(tile->storage, order, order - 1);
    int64_t rows = box_size(&tile->box) / tile->box.extent[last];
    TRY(recall_fast_axes(m, tile, order - 1, memo));
    TRY(matrix_create(owner, tile->type, memo->fast.rows, rows, slow));
    for (int64_t term = 0, first = 0; term < m->size.terms; first += cores[term++].box.extent[last]) {
        int64_t rank = cores[term].box.extent[last];
        block part;
        TRY(expand_term(owner, m, cores, term, &tile->box, 1U << last, &part));
        matrix_assign(matrix_rows(*slow, first, rank), matrix_over(part.type, rows, rank, part.data), TRANSPOSED);
    }
    return TENFOLD_OK;
}

bool tile_suits_product(const model *m, const block *tile) {
    int border = m->weights ? squarest_border(tile) : tile->box.order - 1;
    sandwich sides = block_around(tile, axis_mode(tile->storage, tile->box.order, border));
    return !m->core_layout && sides.left >= LEAST_PRODUCT_ROWS && sides.depth * sides.right >= LEAST_PRODUCT_COLUMNS;
}

tenfold_status tile_impute(const model *m, const block *cores, tile_memo *memo, const gap_rule *gaps, const block *tile,
                           double *squares) {
    SCOPED_POOL(scratch);
    matrix slow;
    TRY(cores ? factorise_terms(&scratch, m, cores, memo, tile, &slow)
              : factorise_tile(&scratch, m, memo, tile, &slow));
    product_model job = {.rows = slow.columns,
                         .columns = memo->fast.columns,
                         .depth = slow.rows,
                         .x = tile->data,
                         .slow = slow.data,
                         .fast = memo->fast.data,
                         .mask = gaps->part->mask,
                         .first_bit = block_offset(&gaps->part->x.local, tile->box.start),
                         .fills = gaps->fills && gaps->part->mask,
                         .momentum = gaps->momentum};
    *squares += kernel_gap_loops(m->layout.team->cpu.kernel, tile->type)->impute_product(&job);
    return TENFOLD_OK;
}
