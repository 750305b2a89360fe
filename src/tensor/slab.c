#include "tensor/slab.h"

#include <math.h>

#include "dist/exchange.h"
#include "tensor/product.h"

slab slab_of_tensor(const tensor *x) {
    return (slab){*x, x->local.box, NULL};
}

block slab_block(const slab *part) {
    block own = part->x.local;
    own.box = part->place;
    return own;
}

factor slab_rows(const slab *part, int mode, const factor *a) {
    int64_t first = part->place.start[mode] - split_start(&a->rows);
    return (factor){part->x.layout.modes[mode], matrix_rows(a->local, first, part->place.extent[mode])};
}

slab slab_without_mode(const slab *part, slice_index only) {
    int64_t depth = only.index - part->place.start[only.mode];
    bool is_here = depth >= 0 && depth < part->place.extent[only.mode] && box_size(&part->place) > 0;
    slab kept = *part;
    block *own = &kept.x.local;
    if (is_here) own->data = dtype_advance(own->type, own->data, depth * own->stride[only.mode]);
    kept.place.order = own->box.order = --kept.x.layout.order;
    for (int n = only.mode; n < kept.place.order; n++) {
        kept.x.layout.shape[n] = part->x.layout.shape[n + 1];
        kept.x.layout.modes[n] = part->x.layout.modes[n + 1];
        kept.place.start[n] = part->place.start[n + 1];
        own->box.start[n] = part->x.local.box.start[n + 1];
        own->box.extent[n] = kept.place.extent[n] = part->place.extent[n + 1];
        own->stride[n] = part->x.local.stride[n + 1];
    }
    if (!is_here) own->box = box_nothing(own->box.order);
    return kept;
}

static tenfold_status read_whole(void *x, pass_wishes wishes, slab_action *action, void *job) {
    (void)wishes;
    slab whole = slab_of_tensor(x);
    return action(&whole, job);
}

slabs tensor_slabs(const tensor *x) {
    const layout *on = &x->layout;
    double budget = layout_workspace_budget(on, x->local.type);
    return (slabs){on, x->local.type, x->local.storage, budget, read_whole, (void *)x, x->local.device};
}

static tenfold_status deliver(const slab *part, void *wanted) {
    block held = slab_block(part);
    return exchange(&part->x.layout.team->all, &held, wanted);
}

tenfold_status slabs_gather(slabs x, const block *wanted) {
    return slabs_visit(x, (pass_wishes){0}, deliver, (void *)wanted);
}

static int64_t first_cut(const slab_grid *grid, int mode, int part) {
    return split_start_of(&grid->whole.modes[mode], part) / grid->align[mode] * grid->align[mode];
}

/* Where a part's cell begins, which is where the one before it ends. */
static int64_t cell_start(const slab_grid *grid, int mode, int part, int64_t cell) {
    const split *rows = &grid->whole.modes[mode];
    if (cell == 0 || cell == grid->cells[mode]) return split_start_of(rows, part + (cell > 0));
    return min64(first_cut(grid, mode, part) + cell * grid->step[mode], split_start_of(rows, part + 1));
}

slab_grid slab_grid_of(const layout *whole, memory_order sequence, const int64_t *step, const int64_t *align) {
    slab_grid grid = {.whole = *whole, .sequence = sequence, .count = 1};
    for (int n = 0; n < whole->order; n++) {
        const split *rows = &whole->modes[n];
        grid.step[n] = max64(1, step[n]);
        grid.align[n] = align && step[n] % align[n] == 0 ? align[n] : 1;
        grid.cells[n] = 1;
        for (int part = 0; part < rows->along.size; part++) {
            int64_t end = split_start_of(rows, part + 1);
            if (end - split_start_of(rows, part) > step[n])
                grid.cells[n] = max64(grid.cells[n], ceil_div(end - first_cut(&grid, n, part), grid.step[n]));
        }
        grid.count *= grid.cells[n];
    }
    return grid;
}

static void find_cells(const slab_grid *grid, int64_t index, int64_t *cells) {
    for (int axis = grid->whole.order - 1; axis >= 0; axis--) {
        int mode = axis_mode(grid->sequence, grid->whole.order, axis);
        int64_t count = max64(1, grid->cells[mode]);
        cells[mode] = index % count;
        index /= count;
    }
}

box slab_grid_place(const slab_grid *grid, int64_t index) {
    int64_t cells[MAX_ORDER] = {0};
    box place = {.order = grid->whole.order};
    find_cells(grid, index, cells);
    for (int n = 0; n < place.order; n++) {
        int part = grid->whole.modes[n].along.rank;
        place.start[n] = cell_start(grid, n, part, cells[n]);
        place.extent[n] = cell_start(grid, n, part, cells[n] + 1) - place.start[n];
    }
    return place;
}

int slab_grid_rest(const slab_grid *grid, int64_t index, box *boxes) {
    if (index == grid->count) return 0;
    box own = layout_box(&grid->whole);
    box done = slab_grid_place(grid, index);
    for (int axis = own.order - 1; axis >= 0; axis--) {
        int mode = axis_mode(grid->sequence, own.order, axis);
        boxes[axis] = done;
        if (axis < own.order - 1) boxes[axis].start[mode] += done.extent[mode];
        boxes[axis].extent[mode] = own.start[mode] + own.extent[mode] - boxes[axis].start[mode];
        done.start[mode] = own.start[mode];
        done.extent[mode] = own.extent[mode];
    }
    return own.order;
}

bool slab_grid_meets(const slab_grid *grid, int64_t index, const slice_index *slice) {
    int64_t cells[MAX_ORDER] = {0};
    int holder = split_part_of(&grid->whole.modes[slice->mode], slice->index);
    find_cells(grid, index, cells);
    return slice->index >= cell_start(grid, slice->mode, holder, cells[slice->mode]) &&
           slice->index < cell_start(grid, slice->mode, holder, cells[slice->mode] + 1);
}

tenfold_status slab_grid_slab(pool *owner, const slab_grid *grid, int64_t index, tenfold_dtype type,
                              memory_order storage, void *values, slab *result) {
    int64_t cells[MAX_ORDER] = {0};
    layout on = grid->whole;
    find_cells(grid, index, cells);
    for (int n = 0; n < on.order; n++) {
        split *rows = &on.modes[n];
        int64_t *bounds = NULL;
        if (grid->cells[n] == 1) continue;
        TRY(POOL_NEW(owner, rows->along.size + 1, &bounds));
        for (int p = 0; p < rows->along.size; p++)
            bounds[p + 1] = bounds[p] + cell_start(grid, n, p, cells[n] + 1) - cell_start(grid, n, p, cells[n]);
        on.shape[n] = rows->length = bounds[rows->along.size];
        rows->bounds = bounds;
    }
    box own = layout_box(&on);
    *result = (slab){{on, block_over(type, storage, &own, values)}, slab_grid_place(grid, index), NULL};
    return TENFOLD_OK;
}

static box largest_part(const layout *on) {
    box largest = box_nothing(on->order);
    for (int n = 0; n < on->order; n++) largest.extent[n] = split_largest_count(&on->modes[n]);
    return largest;
}

tenfold_status slab_visit_parts(const slab *whole, double workspace_bytes, slab_action *action, void *job) {
    enum { LEAST_PART_BYTES = 1 << 20 }; /* which a streamed run has room for, however little it has to spare */
    SCOPED_POOL(scratch);
    const block *own = &whole->x.local;
    int64_t most = (int64_t)fmax(workspace_bytes / 2, LEAST_PART_BYTES) / dtype_bytes(own->type);
    box largest = largest_part(&whole->x.layout);
    tiling tiles = tiling_of(&largest, own->storage, most);
    box step = tiling_tile(&tiles, 0);
    void *values = NULL;
    if (tiles.count == 0) return TENFOLD_OK;
    slab_grid grid = slab_grid_of(&whole->x.layout, own->storage, step.extent, NULL);
    TRY(pool_allocate(&scratch, min64(box_size(&step), box_size(&own->box)), dtype_bytes(own->type), &values));
    for (int64_t i = 0; i < grid.count; i++) {
        SCOPED_POOL(memory);
        slab part;
        TRY(slab_grid_slab(&memory, &grid, i, own->type, own->storage, values, &part));
        for (int n = 0; n < part.place.order; n++)
            part.place.start[n] += whole->place.start[n] - split_start(&whole->x.layout.modes[n]);
        TRY(action(&part, job));
    }
    return TENFOLD_OK;
}
