#include "model/evaluate.h"

#include "gpu/transfer.h"
#include "kernels/elements.h"
#include "kernels/gaps.h"
#include "model/device_values.h"
#include "tensor/product.h"

enum { TILE_BYTES = 256 << 10 }; /* the values stay in a core's cache until they are used */
enum { MOST_STRIPES = 8 };

/* What is done with each tile of the tensor and the model's values there, which may be overwritten. */
typedef struct tile_action {
    /* `offset` is the tile's place in the block. Returns a summand. */
    double (*apply)(const struct tile_action *action, const block *tile, const block *values, int64_t offset);
    gap_rule gaps; /* with no slab, the tile is only written */
} tile_action;

typedef struct visit {
    const model *m;
    const block *cores; /* in the tensor's type and order; for a large core, the values of the stripe that is visited */
    const block *x;
    tile_action action;
    tiling tiles;
} visit;

static tenfold_status visit_tiles(const visit *job, int64_t first, int64_t end, double *sum) {
    enum { MOST_ENTRY_BYTES = sizeof(double complex) };
    SCOPED_POOL(scratch);
    SCOPED_POOL(remembered);
    tile_memo memo = {.memory = &remembered};
    void *buffer = NULL;
    TRY(pool_allocate(&scratch, first < end ? min64(TILE_BYTES, MOST_ENTRY_BYTES * box_size(&job->x->box)) : 0, 1,
                      &buffer));
    for (int64_t i = first; i < end; i++) {
        box place = tiling_tile(&job->tiles, i);
        block tile = block_part(job->x, &place);
        if (job->action.gaps.part && tile_suits_product(job->m, &tile)) {
            TRY(tile_impute(job->m, job->cores, &memo, &job->action.gaps, &tile, sum));
            continue;
        }
        block values = block_over(tile.type, tile.storage, &place, buffer);
        if (job->m->core_layout)
            block_copy(&values, job->cores);
        else
            TRY(job->cores ? tile_values_terms(job->m, job->cores, &values) : tile_values_cp(job->m, &memo, &values));
        *sum += job->action.apply(&job->action, &tile, &values, block_offset(job->x, place.start));
    }
    return TENFOLD_OK;
}

static tenfold_status visit_in_threads(const visit *job, double *sum) {
    SCOPED_POOL(scratch);
    team *crew = job->m->layout.team;
    int shares = (int)max64(1, min64(crew->cpu.threads, job->tiles.count));
    double *sums = NULL;
    TRY(POOL_NEW(&scratch, shares, &sums));
    double began = clock_seconds();
    bool failed = false;
#pragma omp parallel for num_threads(shares) reduction(|| : failed)
    for (int share = 0; share < shares; share++) {
        int64_t end = even_split(job->tiles.count, shares, share + 1);
        failed = visit_tiles(job, even_split(job->tiles.count, shares, share), end, &sums[share]) || failed;
    }
    crew->spent->contract_seconds += clock_seconds() - began;
    if (failed) return OUT_OF_MEMORY(" while computing the model's values");
    for (int share = 0; share < shares; share++) *sum += sums[share];
    return TENFOLD_OK;
}

/* One of `count` stripes into which every process cuts its rows of a mode. */
typedef struct stripe {
    int mode;
    int64_t index, count;
} stripe;

/* The first stripe of the slowest mode that is long enough, or else of the longest. */
static stripe choose_stripes(const layout *on, memory_order storage) {
    stripe best = {0};
    for (int axis = 0; axis < on->order; axis++) {
        int mode = axis_mode(storage, on->order, axis);
        int64_t count = min64(MOST_STRIPES, ceil_div(on->shape[mode], on->modes[mode].along.size));
        if (count > best.count) best = (stripe){mode, 0, count};
    }
    return best;
}

/* The stripe's rows of all the processes, as a factor of their own. */
static tenfold_status rows_of_stripe(pool *owner, const factor *a, stripe part, factor *result) {
    const group *along = &a->rows.along;
    int64_t *bounds = NULL;
    TRY(POOL_NEW(owner, along->size + 1, &bounds));
    for (int p = 0; p < along->size; p++) {
        int64_t rows = split_start_of(&a->rows, p + 1) - split_start_of(&a->rows, p);
        bounds[p + 1] =
            bounds[p] + even_split(rows, part.count, part.index + 1) - even_split(rows, part.count, part.index);
    }
    result->rows = (split){bounds[along->size], bounds, *along, a->rows.across};
    result->local =
        matrix_rows(a->local, even_split(a->local.rows, part.count, part.index), split_count(&result->rows));
    return TENFOLD_OK;
}

static tenfold_status expand_stripe(pool *owner, const model *m, tensor core, stripe part, block *values) {
    SCOPED_POOL(latest);
    const factor *whole = &m->factors[part.mode];
    int order = m->layout.order;
    factor rows;
    TRY(rows_of_stripe(owner, whole, part, &rows));
    for (unsigned done = 0; done != every_mode(order);) {
        SCOPED_POOL(next);
        int mode = done ? cheapest_expansion(m->size.ranks, m->layout.shape, order, done) : part.mode;
        TRY(tensor_expand(&next, &core, mode, done ? &m->factors[mode] : &rows, &core));
        pool_release(&latest);
        pool_adopt(&latest, &next);
        done |= 1U << mode;
    }
    pool_adopt(owner, &latest);
    *values = core.local;
    values->box.start[part.mode] = split_start(&whole->rows) + even_split(whole->local.rows, part.count, part.index);
    return TENFOLD_OK;
}

/* A large core is expanded by distributed mode products, a stripe at a time so that the block is not held twice. */
static tenfold_status visit_stripes(const model *m, const block *x, tile_action action, double *sum) {
    SCOPED_POOL(scratch);
    tensor core = model_core(m, 0);
    if (core.local.type != x->type || x->device) {
        block given = core.local;
        TRY(block_create_on(x->device, &scratch, x->type, x->storage, &given.box, &core.local));
        TRY(block_transfer(&core.local, &given));
    }
    for (stripe part = choose_stripes(&m->layout, x->storage); part.index < part.count; part.index++) {
        SCOPED_POOL(own);
        block values;
        TRY(expand_stripe(&own, m, core, part, &values));
        if (x->device) {
            TRY(device_compare_stripe(&values, part.mode, &action.gaps, sum));
            continue;
        }
        int64_t unbroken = values.box.extent[part.mode] * block_around(x, part.mode).right;
        int64_t most = max64(1, min64(unbroken, TILE_BYTES / dtype_bytes(x->type)));
        TRY(visit_in_threads(&(visit){m, &values, x, action, tiling_of(&values.box, x->storage, most)}, sum));
    }
    return TENFOLD_OK;
}

static tenfold_status visit_on_device(const model *m, const gap_rule *gaps, double *sum) {
    double began = clock_seconds();
    TRY(device_compare(m, gaps, sum));
    m->layout.team->spent->contract_seconds += clock_seconds() - began;
    return TENFOLD_OK;
}

static tenfold_status visit_block(const model *m, const block *x, tile_action action, double *sum) {
    SCOPED_POOL(scratch);
    block *cores = NULL;
    if (m->core_layout) return visit_stripes(m, x, action, sum);
    if (x->device) return visit_on_device(m, &action.gaps, sum);
    if (m->cores) TRY(POOL_NEW(&scratch, m->size.terms, &cores));
    for (int64_t term = 0; m->cores && term < m->size.terms; term++)
        TRY(block_convert(&scratch, &m->cores[term], x->type, x->storage, &cores[term]));
    tiling tiles = tiling_of(&x->box, x->storage, TILE_BYTES / dtype_bytes(x->type));
    return visit_in_threads(&(visit){m, cores, x, action, tiles}, sum);
}

static double store_values(const tile_action *action, const block *tile, const block *values, int64_t offset) {
    (void)action;
    (void)offset;
    block_copy(tile, values);
    return 0;
}

static double compare_values(const tile_action *action, const block *tile, const block *values, int64_t offset) {
    const slab *part = action->gaps.part;
    const gap_loops *loops = kernel_gap_loops(part->x.layout.team->cpu.kernel, tile->type);
    int64_t count = box_size(&tile->box);
    return action->gaps.fills ? loops->impute(count, tile->data, values->data, part->mask, offset)
                              : loops->impute(count, values->data, tile->data, part->mask, offset);
}

static double push_values(const tile_action *action, const block *tile, const block *values, int64_t offset) {
    matrix_axpby(1 + action->gaps.momentum, block_as_row(tile), -action->gaps.momentum, block_as_row(values));
    return compare_values(action, tile, values, offset);
}

tenfold_status model_reconstruct(const model *m, const tensor *x) {
    double unused = 0;
    return visit_block(m, &x->local, (tile_action){.apply = store_values}, &unused);
}

tenfold_status model_compare(const model *m, const slab *part, bool fills, double *squares) {
    model own = model_of_slab(m, part);
    return visit_block(&own, &part->x.local, (tile_action){compare_values, {part, fills, 0}}, squares);
}

tenfold_status slab_fill(const slab *part, const filling *with) {
    const block *own = &part->x.local;
    double unused = 0;
    if (!with->model && own->device) return device_fill_constant(part, with->constant);
    if (!with->model) {
        elements(own->type)->set_missing(box_size(&own->box), own->data, part->mask, with->constant);
        return TENFOLD_OK;
    }
    model view = model_of_slab(with->model, part);
    tile_action action = {with->momentum != 0 ? push_values : compare_values, {part, true, with->momentum}};
    return visit_block(&view, own, action, &unused);
}
