#include "linalg/fibre.h"

#include "kernels/elements.h"

/* The fastest mode that is long enough to repay a fibre's set-up, or else the longest. */
static int choose_mode(const block *a) {
    enum { LONG_ENOUGH = 16 };
    int mode = axis_mode(a->storage, a->box.order, a->box.order - 1);
    for (int axis = a->box.order - 2; axis >= 0 && a->box.extent[mode] < LONG_ENOUGH; axis--) {
        int slower = axis_mode(a->storage, a->box.order, axis);
        if (a->box.extent[slower] > a->box.extent[mode]) mode = slower;
    }
    return mode;
}

static void set_count(fibre *along) {
    int64_t end = along->within.start[along->mode] + along->within.extent[along->mode];
    along->count = min64(FIBRE_CAPACITY, end - along->index[along->mode]);
}

fibre fibre_first(const block *a) {
    fibre first = {a->box, a->storage, .mode = choose_mode(a)};
    for (int n = 0; n < a->box.order; n++) first.index[n] = a->box.start[n];
    if (box_size(&a->box) > 0) set_count(&first);
    return first;
}

void fibre_next(fibre *along) {
    const box *within = &along->within;
    for (int axis = within->order - 1; axis >= 0; axis--) {
        int mode = axis_mode(along->storage, within->order, axis);
        along->index[mode] += mode == along->mode ? along->count : 1;
        if (along->index[mode] < within->start[mode] + within->extent[mode]) {
            set_count(along);
            return;
        }
        along->index[mode] = within->start[mode];
    }
    along->count = 0;
}

void *fibre_start(const fibre *along, const block *a) {
    return dtype_advance(a->type, a->data, block_offset(a, along->index));
}

void fibre_load(const fibre *along, const block *a, double *values) {
    elements(dtype_wide(a->type))
        ->convert(along->count, values, 1, a->type, fibre_start(along, a), a->stride[along->mode]);
}

void fibre_load_for_parts(const fibre *along, const block *a, int64_t parts, double *values) {
    for (int64_t part = 0; part < parts; part++)
        elements(TENFOLD_FLOAT64)
            ->convert(along->count, values + part, parts, a->type, fibre_start(along, a), a->stride[along->mode]);
}

void fibre_store(const fibre *along, const double *values, const block *a) {
    elements(a->type)->convert(along->count, fibre_start(along, a), a->stride[along->mode], dtype_wide(a->type), values,
                               1);
}
