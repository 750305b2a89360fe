#include "io/lattice.h"

#include "dist/collectives.h"

typedef struct lattice_axis lattice_axis;

tenfold_status lattice_of_array(pool *owner, const array_header *array, lattice *result) {
    stretch *whole = NULL;
    TRY(POOL_NEW(owner, array->order, &whole));
    *result = (lattice){array->order, array->storage, .size = size_product(array->order, array->shape)};
    for (int axis = 0; axis < array->order; axis++) {
        int64_t length = whole[axis].extent = array->shape[axis_mode(array->storage, array->order, axis)];
        result->axes[axis] = (lattice_axis){length, length, 1, &whole[axis]};
    }
    return TENFOLD_OK;
}

static tenfold_status gather_stretches(pool *owner, const split *rows, int64_t start, lattice_axis *result) {
    stretch own = {split_start(rows), start, split_count(rows)};
    stretch *all = NULL;
    TRY(POOL_NEW(owner, rows->along.size, &all));
    TRY(group_gather(&rows->along, sizeof own, &own, all));
    int count = 0;
    for (int part = 0; part < rows->along.size; part++) {
        if (count > 0 && all[count - 1].start + all[count - 1].extent == all[part].start)
            all[count - 1].extent += all[part].extent;
        else if (all[part].extent > 0)
            all[count++] = all[part];
    }
    *result = (lattice_axis){rows->length, result->length, count, all};
    return TENFOLD_OK;
}

tenfold_status lattice_of_slab(pool *owner, const array_header *array, const slab *part, lattice *result) {
    const layout *on = &part->x.layout;
    TRY(lattice_of_array(owner, array, result));
    result->size = size_product(on->order, on->shape);
    for (int axis = 0; axis < on->order; axis++) {
        int mode = axis_mode(array->storage, on->order, axis);
        TRY(gather_stretches(owner, &on->modes[mode], part->place.start[mode], &result->axes[axis]));
    }
    return TENFOLD_OK;
}

/* The last stretch that starts at or before an index, which is the lattice's own or the array's; or else the first. */
static const stretch *stretch_at(const lattice_axis *along, int64_t index, bool is_own) {
    const stretch *found = along->stretches;
    for (int count = along->count; count > 1; count -= count / 2) {
        const stretch *middle = found + count / 2;
        if ((is_own ? middle->own_start : middle->start) <= index) found = middle;
    }
    return found;
}

int64_t lattice_position(const lattice *of, int64_t serial) {
    int64_t position = 0;
    int64_t stride = 1;
    for (int axis = of->order - 1; axis >= 0; axis--) {
        const lattice_axis *along = &of->axes[axis];
        int64_t index = serial % along->own_length;
        const stretch *within = stretch_at(along, index, true);
        position += (within->start + index - within->own_start) * stride;
        serial /= along->own_length;
        stride *= along->length;
    }
    return position;
}

int64_t lattice_serial(const lattice *of, int64_t position) {
    int64_t serial = 0;
    int64_t stride = 1;
    for (int axis = of->order - 1; axis >= 0 && of->size > 0; axis--) {
        const lattice_axis *along = &of->axes[axis];
        int64_t index = position % along->length;
        const stretch *within = stretch_at(along, index, false);
        int64_t depth = index - within->start;
        if (depth < 0 || depth >= within->extent) serial = 0; /* the faster axes do not count in a gap */
        serial += (within->own_start + max64(0, min64(depth, within->extent))) * stride;
        position /= along->length;
        stride *= along->own_length;
    }
    return position > 0 ? of->size : serial;
}

int64_t lattice_run(const lattice *of, int64_t serial) {
    int64_t stride = 1;
    for (int axis = of->order - 1; axis >= 0; stride *= of->axes[axis--].length) {
        const lattice_axis *along = &of->axes[axis];
        if (along->own_length == along->length) continue;
        int64_t index = serial / stride % along->own_length;
        const stretch *within = stretch_at(along, index, true);
        return (within->own_start + within->extent - index) * stride - serial % stride;
    }
    return of->size - serial;
}

box lattice_box(const lattice *of, int64_t serial, int64_t end) {
    box place = box_nothing(of->order);
    int64_t wanted = end - serial;
    for (int axis = of->order - 1; axis >= 0 && wanted > 0; axis--) {
        int mode = axis_mode(of->storage, of->order, axis);
        int64_t length = of->axes[axis].own_length;
        place.start[mode] = serial % length;
        place.extent[mode] = min64(wanted, length - place.start[mode]);
        wanted = place.extent[mode] == length ? wanted / length : 1;
        serial /= length;
    }
    return place;
}
