/* Along one mode a tile is a matrix: that mode's factor times the *fibre weights*, which are the model expanded in all
 * the other modes. */
#include "model/device_values.h"

#include "gpu/products.h"
#include "gpu/transfer.h"

/* A block in tiles: each is a stretch of the fibres along a mode, for a part of the face across it. */
typedef struct fibre_tiles {
    const block *x;
    int mode;
    int64_t stretch;
    tiling faces;
} fibre_tiles;

/* A stretch is long, so that the weights are few beside the values. */
static fibre_tiles fibre_tiles_of(const block *x, int mode, tenfold_dtype type, int64_t columns) {
    enum { LONG_STRETCH = 1024 };
    int64_t entries = x->device->cached_tile_bytes / dtype_bytes(type);
    box face = x->box;
    face.extent[mode] = 1;
    int64_t stretch = min64(x->box.extent[mode], max64(LONG_STRETCH, entries / box_size(&face)));
    return (fibre_tiles){x, mode, stretch, tiling_of(&face, x->storage, max64(1, entries / max64(stretch, columns)))};
}

static box tile_at(const fibre_tiles *tiles, box face, int64_t first_row) {
    face.start[tiles->mode] += first_row;
    face.extent[tiles->mode] = min64(tiles->stretch, tiles->x->box.extent[tiles->mode] - first_row);
    return face;
}

/* With the values in the block's own order. */
static loop_region region_of(const block *x, int mode, const box *place) {
    block tile = block_part(x, place);
    sandwich own = block_around(&tile, mode);
    sandwich whole = block_around(x, mode);
    return (loop_region){block_offset(x, place->start),
                         {own.left, own.depth, own.right},
                         {whole.depth * whole.right, whole.right, 1},
                         {own.depth * own.right, own.right, 1}};
}

/* A tile's values as a matrix. It has a row for each fibre if those run along the memory, and otherwise a column. */
typedef struct tile_matrix {
    loop_region region;
    bool has_fibres_as_rows;
    matrix values;
} tile_matrix;

static tenfold_status create_tile(pool *owner, const fibre_tiles *tiles, const box *place, tenfold_dtype type,
                                  tile_matrix *result) {
    loop_region region = region_of(tiles->x, tiles->mode, place);
    int64_t length = region.extent[1];
    int64_t fibres = region.extent[0] * region.extent[2];
    *result = (tile_matrix){region, region.extent[2] == 1, matrix_over(type, fibres, length, NULL)};
    if (!result->has_fibres_as_rows) {
        result->values = matrix_over(type, length, fibres, NULL);
        result->region.values_stride[0] = region.extent[2];
        result->region.values_stride[1] = fibres;
    }
    return allocate_on(tiles->x->device, owner, fibres * length, dtype_bytes(type), &result->values.data);
}

/* The factors but one, one below the other. */
typedef struct factor_stack {
    matrix rows;
    int64_t first[MAX_ORDER];
} factor_stack;

static tenfold_status upload_stack(pool *owner, const block *x, int mode, const matrix *factors, factor_stack *result) {
    SCOPED_POOL(scratch);
    int64_t rows = 0;
    matrix stack;
    for (int n = 0; n < x->box.order; n++) {
        result->first[n] = rows;
        rows += n == mode ? 0 : factors[n].rows;
    }
    TRY(matrix_create(&scratch, factors[mode].type, rows, factors[mode].columns, &stack));
    for (int n = 0; n < x->box.order; n++)
        if (n != mode) matrix_copy(matrix_rows(stack, result->first[n], factors[n].rows), factors[n]);
    return matrix_upload(x->device, owner, stack, PLAIN, stack.type, &result->rows);
}

static tenfold_status weigh_by_khatri_rao(const fibre_tiles *tiles, const factor_stack *stack, const box *face,
                                          matrix weights) {
    const block *x = tiles->x;
    stacked_rows rows = {.columns = stack->rows.columns};
    for (int axis = face->order - 1; axis >= 0; axis--) {
        int n = axis_mode(x->storage, face->order, axis);
        if (n == tiles->mode) continue;
        rows.first[rows.factors] = stack->first[n] + face->start[n] - x->box.start[n];
        rows.count[rows.factors++] = face->extent[n];
    }
    return DEVICE_LOOP(x->device, khatri_rao, number_type_of(weights.type), rows, stack->rows.data, weights.data);
}

/* A model on the device. All but the stack has the tensor's type. */
typedef struct resident_model {
    const model *m;
    fibre_tiles tiles;
    matrix factors[MAX_ORDER]; /* CP has only that of the tiles' mode, with the weights in it, and the stack */
    factor_stack stack;
    block *cores; /* each with the tiles' mode as its slowest axis, and the others in the tensor's order */
} resident_model;

static tenfold_status upload_cp(pool *owner, resident_model *r) {
    SCOPED_POOL(scratch);
    const block *x = r->tiles.x;
    int mode = r->tiles.mode;
    matrix factors[MAX_ORDER] = {0};
    for (int n = 0; n < x->box.order; n++) factors[n] = r->m->factors[n].local;
    TRY(upload_stack(owner, x, mode, factors, &r->stack));
    TRY(matrix_clone(&scratch, factors[mode], &factors[mode]));
    matrix_scale_columns(factors[mode], r->m->weights);
    return matrix_upload(x->device, owner, factors[mode], PLAIN, x->type, &r->factors[mode]);
}

static tenfold_status upload_terms(pool *owner, resident_model *r) {
    const block *x = r->tiles.x;
    int mode = r->tiles.mode;
    for (int n = 0; n < x->box.order; n++)
        TRY(matrix_upload(x->device, owner, r->m->factors[n].local, PLAIN, x->type, &r->factors[n]));
    TRY(POOL_NEW(owner, r->m->size.terms, &r->cores));
    for (int64_t term = 0; term < r->m->size.terms; term++) {
        const block *given = &r->m->cores[term];
        block *core = &r->cores[term];
        box slice = given->box;
        slice.extent[mode] = 1;
        *core = block_over(x->type, x->storage, &slice, NULL);
        core->box = given->box;
        core->stride[mode] = box_size(&slice);
        core->device = x->device;
        TRY(allocate_on(x->device, owner, box_size(&core->box), dtype_bytes(x->type), &core->data));
        TRY(block_transfer(core, given));
    }
    return TENFOLD_OK;
}

/* Writes the term's rows of the weights: its core times its rows of the other factors. */
static tenfold_status expand_term(const resident_model *r, int64_t term, const box *face, matrix weights) {
    SCOPED_POOL(scratch);
    const block *x = r->tiles.x;
    int order = face->order;
    block slice = r->cores[term];
    int64_t slices = slice.box.extent[r->tiles.mode];
    slice.box.extent[r->tiles.mode] = 1;
    for (unsigned done = 1U << r->tiles.mode; done != every_mode(order);) {
        int n = cheapest_expansion(slice.box.extent, face->extent, order, done);
        sandwich sides = block_around(&slice, n);
        matrix rows = matrix_rows(r->factors[n], face->start[n] - x->box.start[n], face->extent[n]);
        contraction job = {x->type, slices * sides.left, sides.depth, sides.right, rows.rows, .x = slice.data};
        done |= 1U << n;
        job.out = matrix_at(weights, columns_before(&r->m->size, order, term, r->tiles.mode), 0);
        if (done != every_mode(order))
            TRY(allocate_on(x->device, &scratch, job.left * job.width * job.right, dtype_bytes(x->type), &job.out));
        rows = matrix_columns(rows, columns_before(&r->m->size, order, term, n), sides.depth);
        TRY(device_contract_with(x->device, &job, rows, false));
        slice.box.extent[n] = rows.rows;
        slice.data = job.out;
    }
    return TENFOLD_OK;
}

static tenfold_status compare_region(const gap_rule *gaps, loop_region region, const void *values, double constant) {
    const block *x = &gaps->part->x.local;
    device_tally *tallies = device_tallies(x->device, size_product(3, region.extent));
    return DEVICE_LOOP(x->device, compare, number_type_of(x->type), region, x->data, gaps->part->mask, values,
                       (loop_filling){gaps->fills, constant, gaps->momentum}, tallies);
}

static tenfold_status compare_tile(const resident_model *r, const gap_rule *gaps, const box *place, matrix weights) {
    SCOPED_POOL(scratch);
    const block *x = r->tiles.x;
    int mode = r->tiles.mode;
    matrix rows = matrix_rows(r->factors[mode], place->start[mode] - x->box.start[mode], place->extent[mode]);
    tile_matrix tile;
    TRY(create_tile(&scratch, &r->tiles, place, x->type, &tile));
    TRY(multiply_on(x->device, tile.has_fibres_as_rows ? (gemm){weights, TRANSPOSED, rows, TRANSPOSED, 0, tile.values}
                                                       : (gemm){rows, PLAIN, weights, PLAIN, 0, tile.values}));
    return compare_region(gaps, tile.region, tile.values.data, 0);
}

static tenfold_status compare_face(const resident_model *r, const gap_rule *gaps, const box *face) {
    SCOPED_POOL(scratch);
    const block *x = r->tiles.x;
    matrix weights = matrix_over(x->type, r->factors[r->tiles.mode].columns, box_size(face), NULL);
    TRY(allocate_on(x->device, &scratch, weights.rows * weights.columns, dtype_bytes(x->type), &weights.data));
    if (!r->cores) TRY(weigh_by_khatri_rao(&r->tiles, &r->stack, face, weights));
    for (int64_t term = 0; r->cores && term < r->m->size.terms; term++) TRY(expand_term(r, term, face, weights));
    for (int64_t first = 0; first < x->box.extent[r->tiles.mode]; first += r->tiles.stretch) {
        box place = tile_at(&r->tiles, *face, first);
        TRY(compare_tile(r, gaps, &place, weights));
    }
    return TENFOLD_OK;
}

static tenfold_status add_tallied(device *gpu, double *squares) {
    device_tally tally;
    TRY(device_take_tally(gpu, &tally));
    *squares += tally.squares;
    return TENFOLD_OK;
}

/* The mode that the factor expands most has the fewest weights. */
static int widest_expansion(const model *m) {
    int best = 0;
    for (int n = 1; n < m->layout.order; n++) {
        matrix own = m->factors[n].local;
        if (own.rows * m->factors[best].local.columns > m->factors[best].local.rows * own.columns) best = n;
    }
    return best;
}

tenfold_status device_compare(const model *m, const gap_rule *gaps, double *squares) {
    SCOPED_POOL(scratch);
    const block *x = &gaps->part->x.local;
    int mode = widest_expansion(m);
    if (box_size(&x->box) == 0) return TENFOLD_OK;
    resident_model r = {m, .tiles = fibre_tiles_of(x, mode, x->type, m->factors[mode].local.columns)};
    TRY(m->cores ? upload_terms(&scratch, &r) : upload_cp(&scratch, &r));
    for (int64_t i = 0; i < r.tiles.faces.count; i++) {
        box face = tiling_tile(&r.tiles.faces, i);
        TRY(compare_face(&r, gaps, &face));
    }
    return add_tallied(x->device, squares);
}

tenfold_status device_compare_stripe(const block *values, int mode, const gap_rule *gaps, double *squares) {
    TRY(compare_region(gaps, region_of(&gaps->part->x.local, mode, &values->box), values->data, 0));
    return add_tallied(values->device, squares);
}

tenfold_status device_fill_constant(const slab *part, double constant) {
    const block *x = &part->x.local;
    double unused = 0;
    TRY(compare_region(&(gap_rule){part, true, 0}, region_of(x, 0, &x->box), NULL, constant));
    return add_tallied(x->device, &unused);
}

static tenfold_status add_observed_face(const slab *part, const fibre_tiles *tiles, const factor_stack *stack,
                                        const box *face, matrix sums) {
    SCOPED_POOL(scratch);
    device *gpu = tiles->x->device;
    matrix weights = matrix_over(sums.type, sums.columns, box_size(face), NULL);
    TRY(allocate_on(gpu, &scratch, weights.rows * weights.columns, dtype_bytes(sums.type), &weights.data));
    TRY(weigh_by_khatri_rao(tiles, stack, face, weights));
    for (int64_t first = 0; first < sums.rows; first += tiles->stretch) {
        SCOPED_POOL(own);
        box place = tile_at(tiles, *face, first);
        tile_matrix tile;
        TRY(create_tile(&own, tiles, &place, sums.type, &tile));
        TRY(DEVICE_LOOP(gpu, mark_observed, (int)dtype_parts(sums.type), tile.region, part->mask, tile.values.data));
        TRY(multiply_on(gpu, (gemm){tile.values, tile.has_fibres_as_rows ? TRANSPOSED : PLAIN, weights, TRANSPOSED, 1,
                                    matrix_rows(sums, first, place.extent[tiles->mode])}));
    }
    return TENFOLD_OK;
}

tenfold_status device_add_observed(const slab *part, int mode, const matrix *tables) {
    SCOPED_POOL(scratch);
    const block *x = &part->x.local;
    factor_stack stack;
    matrix sums;
    if (box_size(&x->box) == 0) return TENFOLD_OK;
    fibre_tiles tiles = fibre_tiles_of(x, mode, tables[mode].type, tables[mode].columns);
    TRY(upload_stack(&scratch, x, mode, tables, &stack));
    TRY(matrix_upload(x->device, &scratch, tables[mode], PLAIN, tables[mode].type, &sums));
    for (int64_t i = 0; i < tiles.faces.count; i++) {
        box face = tiling_tile(&tiles.faces, i);
        TRY(add_observed_face(part, &tiles, &stack, &face, sums));
    }
    return matrix_download(x->device, sums, tables[mode]);
}
