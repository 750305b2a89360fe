#include "linalg/block.h"

#include "kernels/elements.h"

box box_whole(int order, const int64_t *shape) {
    box whole = {.order = order};
    for (int n = 0; n < order; n++) whole.extent[n] = shape[n];
    return whole;
}

box box_nothing(int order) {
    return (box){.order = order};
}

box box_collapse(box place, unsigned modes) {
    for (int n = 0; n < place.order; n++) {
        if (!(modes & 1U << n)) continue;
        place.start[n] = 0;
        place.extent[n] = 1;
    }
    return place;
}

unsigned unit_modes(int order, const int64_t *shape) {
    unsigned modes = 0;
    for (int n = 0; n < order; n++) modes |= (unsigned)(shape[n] == 1) << n;
    return modes;
}

box box_intersect(const box *a, const box *b) {
    box both = {.order = a->order};
    for (int n = 0; n < a->order; n++) {
        both.start[n] = max64(a->start[n], b->start[n]);
        both.extent[n] = max64(0, min64(a->start[n] + a->extent[n], b->start[n] + b->extent[n]) - both.start[n]);
    }
    return both;
}

bool box_has(const box *place, const int64_t *index) {
    for (int n = 0; n < place->order; n++)
        if (index[n] < place->start[n] || index[n] >= place->start[n] + place->extent[n]) return false;
    return true;
}

int64_t box_size(const box *a) {
    return size_product(a->order, a->extent);
}

tiling tiling_of(const box *whole, memory_order storage, int64_t most) {
    tiling tiles = {.whole = *whole, .storage = storage};
    int64_t inner = box_size(whole);
    if (inner == 0) return tiles;
    for (int64_t outer = 1;; tiles.cut_axis++) {
        int64_t extent = whole->extent[axis_mode(storage, whole->order, tiles.cut_axis)];
        inner /= extent;
        if (inner <= most) {
            tiles.cuts = ceil_div(extent, most / inner);
            tiles.count = outer * tiles.cuts;
            return tiles;
        }
        outer *= extent;
    }
}

box tiling_tile(const tiling *tiles, int64_t index) {
    box tile = tiles->whole;
    if (index >= tiles->count) return box_nothing(tile.order);
    for (int axis = tiles->cut_axis; axis >= 0; axis--) {
        int mode = axis_mode(tiles->storage, tile.order, axis);
        int64_t extent = tile.extent[mode];
        int64_t parts = axis == tiles->cut_axis ? tiles->cuts : extent;
        int64_t first = even_split(extent, parts, index % parts);
        tile.start[mode] += first;
        tile.extent[mode] = even_split(extent, parts, index % parts + 1) - first;
        index /= parts;
    }
    return tile;
}

block block_over(tenfold_dtype type, memory_order storage, const box *place, const void *data) {
    block result = {.type = type, .storage = storage, .box = *place, .data = (void *)data};
    int64_t stride = 1;
    for (int axis = place->order - 1; axis >= 0; axis--) {
        int mode = axis_mode(storage, place->order, axis);
        result.stride[mode] = stride;
        stride = size_times(stride, place->extent[mode]);
    }
    return result;
}

tenfold_status block_create(pool *owner, tenfold_dtype type, memory_order storage, const box *place, block *result) {
    *result = block_over(type, storage, place, NULL);
    return pool_allocate(owner, box_size(&result->box), dtype_bytes(type), &result->data);
}

tenfold_status block_convert(pool *owner, const block *a, tenfold_dtype type, memory_order storage, block *result) {
    block copy;
    TRY(block_create(owner, type, storage, &a->box, &copy));
    block_copy(&copy, a);
    *result = copy;
    return TENFOLD_OK;
}

block block_of_matrix(matrix a, int64_t first_row) {
    box place = {.order = 2, .start = {first_row, 0}, .extent = {a.rows, a.columns}};
    return (block){.type = a.type, .storage = C_ORDER, .box = place, .stride = {a.stride, 1}, .data = a.data};
}

block block_of_unfolding(matrix a, int mode, int order, const int64_t *shape) {
    box row = box_collapse(box_whole(order, shape), 1U << mode);
    block whole = block_over(a.type, C_ORDER, &row, a.data);
    whole.box.extent[mode] = a.rows;
    whole.stride[mode] = a.stride;
    return whole;
}

matrix block_as_row(const block *a) {
    return matrix_over(a->type, 1, box_size(&a->box), a->data);
}

bool block_is_dense(const block *a) {
    block dense = block_over(a->type, a->storage, &a->box, a->data);
    for (int n = 0; n < a->box.order; n++)
        if (a->box.extent[n] > 1 && a->stride[n] != dense.stride[n]) return box_size(&a->box) == 0;
    return true;
}

int64_t block_offset(const block *a, const int64_t *index) {
    int64_t offset = 0;
    for (int n = 0; n < a->box.order; n++) offset += (index[n] - a->box.start[n]) * a->stride[n];
    return offset;
}

block block_part(const block *a, const box *place) {
    block part = *a;
    part.box = box_intersect(&a->box, place);
    if (box_size(&part.box) > 0) part.data = dtype_advance(a->type, a->data, block_offset(a, part.box.start));
    return part;
}

/* How many of a range's indices come before the range passes `border`, which lies between border − 1 and border. */
static int64_t count_before(range indices, int64_t border) {
    int64_t distance = indices.step > 0 ? border - indices.start : indices.start + 1 - border;
    int64_t pace = indices.step > 0 ? indices.step : -indices.step;
    return min64(indices.count, ceil_div(max64(distance, 0), pace));
}

block block_slice(const block *a, const range *ranges) {
    block slice = *a;
    int64_t corner[MAX_ORDER];
    for (int n = 0; n < a->box.order; n++) {
        int64_t low = count_before(ranges[n], a->box.start[n]);
        int64_t high = count_before(ranges[n], a->box.start[n] + a->box.extent[n]);
        slice.box.start[n] = min64(low, high);
        slice.box.extent[n] = max64(low, high) - min64(low, high);
        slice.stride[n] *= slice.box.extent[n] > 1 ? ranges[n].step : 1;
        corner[n] = slice.box.extent[n] > 0 ? ranges[n].start + slice.box.start[n] * ranges[n].step : 0;
    }
    if (box_size(&slice.box) > 0) slice.data = dtype_advance(a->type, a->data, block_offset(a, corner));
    return slice;
}

block block_spread(const block *a, unsigned modes, const box *place) {
    block view = *a;
    for (int n = 0; n < place->order; n++) {
        if (!(modes & 1U << n)) continue;
        view.box.start[n] = place->start[n];
        view.box.extent[n] = place->extent[n];
        view.stride[n] = 0;
    }
    return block_part(&view, place);
}

/* The nested loops of a copy, the innermost first. Modes that run on from each other in both blocks are one loop. */
typedef struct copy_loop {
    int64_t count, to_stride, from_stride;
} copy_loop;

static int plan_copy(const block *to, const block *from, copy_loop *loops) {
    int depth = 0;
    loops[0] = (copy_loop){1, 1, 1};
    for (int axis = to->box.order - 1; axis >= 0; axis--) {
        int mode = axis_mode(to->storage, to->box.order, axis);
        copy_loop next = {to->box.extent[mode], to->stride[mode], from->stride[mode]};
        copy_loop *last = &loops[depth];
        if (next.count == 1) continue;
        if (last->count == 1)
            *last = next;
        else if (next.to_stride == last->to_stride * last->count && next.from_stride == last->from_stride * last->count)
            last->count *= next.count;
        else
            loops[++depth] = next;
    }
    /* In a transposition, the loop that reads on along the same cache lines comes next to the innermost. */
    enum { CACHED_LINES = 256 };
    for (int i = depth; i > 1; i--) {
        if (loops[i].from_stride != 1 || loops[0].count > CACHED_LINES) continue;
        copy_loop reading = loops[i];
        loops[i] = loops[i - 1];
        loops[i - 1] = reading;
    }
    return depth;
}

typedef void innermost_loop(copy_loop loop, tenfold_dtype to_type, void *to, tenfold_dtype from_type, const void *from);

static void copy_elements(copy_loop loop, tenfold_dtype to_type, void *to, tenfold_dtype from_type, const void *from) {
    elements(to_type)->convert(loop.count, to, loop.to_stride, from_type, from, loop.from_stride);
}

static void add_elements(copy_loop loop, tenfold_dtype type, void *to, tenfold_dtype from_type, const void *from) {
    int64_t run = loop.to_stride == 1 && loop.from_stride == 1 ? loop.count : 1;
    for (int64_t i = 0; i < loop.count; i += run)
        blas_add(type, run, dtype_advance(from_type, from, i * loop.from_stride),
                 dtype_advance(type, to, i * loop.to_stride));
}

static void run_loops(const copy_loop *loops, int depth, innermost_loop *innermost, tenfold_dtype to_type, void *to,
                      tenfold_dtype from_type, const void *from) {
    copy_loop loop = loops[depth];
    if (depth == 0) innermost(loop, to_type, to, from_type, from);
    for (int64_t i = 0; depth > 0 && i < loop.count; i++)
        run_loops(loops, depth - 1, innermost, to_type, dtype_advance(to_type, to, i * loop.to_stride), from_type,
                  dtype_advance(from_type, from, i * loop.from_stride));
}

static void combine_blocks(const block *to, const block *from, innermost_loop *innermost) {
    block target = block_part(to, &from->box);
    block source = block_part(from, &to->box);
    if (box_size(&target.box) == 0) return;
    copy_loop loops[MAX_ORDER];
    int depth = plan_copy(&target, &source, loops);
    run_loops(loops, depth, innermost, target.type, target.data, source.type, source.data);
}

void block_copy(const block *to, const block *from) {
    combine_blocks(to, from, copy_elements);
}

void block_fill(const block *to, double value) {
    block_copy(to, &(block){.type = TENFOLD_FLOAT64, .box = to->box, .data = &value}); /* strides of 0 */
}

void block_add(const block *to, const block *from) {
    combine_blocks(to, from, add_elements);
}

sandwich block_around(const block *a, int mode) {
    sandwich sides = {1, a->box.extent[mode], 1};
    for (int n = 0; n < a->box.order; n++)
        if (n != mode) *((n < mode) == (a->storage == C_ORDER) ? &sides.left : &sides.right) *= a->box.extent[n];
    return sides;
}
