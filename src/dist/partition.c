#include "dist/partition.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct interval {
    int64_t start, extent;
} interval;

static int compare_intervals(const void *a, const void *b) {
    const interval *first = a;
    const interval *second = b;
    if (first->start != second->start) return first->start < second->start ? -1 : 1;
    return (first->extent > second->extent) - (first->extent < second->extent);
}

static tenfold_status not_cartesian(int mode) {
    return INVALID("the processes' blocks do not form a Cartesian partition: they overlap or leave a gap in mode %d",
                   mode);
}

/* Sorted, the processes' intervals come in equal runs, one for each part. An empty part counts as lying at 0. */
static tenfold_status find_bounds(pool *owner, int64_t length, int processes, const box *boxes, int mode,
                                  partition *cut) {
    SCOPED_POOL(scratch);
    interval *sorted = NULL;
    TRY(POOL_NEW(&scratch, processes, &sorted));
    for (int p = 0; p < processes; p++)
        sorted[p] = (interval){boxes[p].extent[mode] ? boxes[p].start[mode] : 0, boxes[p].extent[mode]};
    qsort(sorted, (size_t)processes, sizeof *sorted, compare_intervals);
    int run = 1;
    while (run < processes && compare_intervals(&sorted[processes - 1], &sorted[processes - 1 - run]) == 0) run++;
    if (processes % run != 0) return not_cartesian(mode);
    cut->parts[mode] = processes / run;
    TRY(POOL_NEW(owner, cut->parts[mode] + 1, &cut->bounds[mode]));
    int64_t *bounds = cut->bounds[mode];
    for (int p = 0; p < processes; p++) {
        int part = p / run;
        if (p % run == 0) bounds[part + 1] = bounds[part] + sorted[p].extent;
        if (sorted[p].start != bounds[part] || sorted[p].extent != bounds[part + 1] - bounds[part])
            return not_cartesian(mode);
    }
    return bounds[cut->parts[mode]] == length ? TENFOLD_OK : not_cartesian(mode);
}

/* The first free cell whose parts are those of `own`, or -1. Only empty parts can match more than once. */
static int64_t find_cell(const partition *cut, const box *own, const bool *taken, int mode, int64_t cell) {
    if (mode == cut->order) return taken[cell] ? -1 : cell;
    const int64_t *bounds = cut->bounds[mode];
    for (int64_t part = 0; part < cut->parts[mode]; part++) {
        if (bounds[part + 1] - bounds[part] != own->extent[mode]) continue;
        if (own->extent[mode] > 0 && bounds[part] != own->start[mode]) continue;
        int64_t found = find_cell(cut, own, taken, mode + 1, cell * cut->parts[mode] + part);
        if (found >= 0) return found;
    }
    return -1;
}

static tenfold_status recognise(pool *owner, const int64_t *shape, int processes, const box *boxes, partition *result) {
    SCOPED_POOL(scratch);
    bool *taken = NULL;
    *result = (partition){.order = boxes[0].order};
    for (int n = 0; n < result->order; n++) TRY(find_bounds(owner, shape[n], processes, boxes, n, result));
    if (size_product(result->order, result->parts) != processes)
        return INVALID("the blocks of %d processes do not form a Cartesian partition: their borders make a %s grid",
                       processes, shape_text(result->order, result->parts).text);
    TRY(POOL_NEW(&scratch, processes, &taken));
    TRY(POOL_NEW(owner, processes, &result->cells));
    for (int p = 0; p < processes; p++) {
        result->cells[p] = find_cell(result, &boxes[p], taken, 0, 0);
        if (result->cells[p] < 0)
            return INVALID("the processes' blocks do not form a Cartesian partition: process %d repeats another's", p);
        taken[result->cells[p]] = true;
    }
    return TENFOLD_OK;
}

/* Finds a grid of `left` processes with at least the cut's parts in each mode from that one on. */
static bool widen(const partition *cut, int mode, int64_t left, int64_t *parts) {
    if (mode == cut->order) return left == 1;
    int64_t needed_later = size_product(cut->order - mode - 1, cut->parts + mode + 1);
    for (parts[mode] = left / needed_later; parts[mode] >= max64(1, cut->parts[mode]); parts[mode]--)
        if (left % parts[mode] == 0 && widen(cut, mode + 1, left / parts[mode], parts)) return true;
    return false;
}

static int64_t cell_in_wider(const partition *narrow, const partition *wide, int64_t cell) {
    int64_t result = 0;
    int64_t stride = 1;
    for (int n = narrow->order - 1; n >= 0; stride *= wide->parts[n--]) {
        result += cell % narrow->parts[n] * stride;
        cell /= narrow->parts[n];
    }
    return result;
}

/* Completes `wide` with empty parts after those of `narrow`, for the processes that `narrow` leaves out. */
static tenfold_status add_empty_parts(pool *owner, const partition *narrow, int processes, const box *boxes,
                                      partition *wide) {
    SCOPED_POOL(scratch);
    bool *taken = NULL;
    for (int n = 0; n < wide->order; n++) {
        TRY(POOL_NEW(owner, wide->parts[n] + 1, &wide->bounds[n]));
        for (int64_t part = 0; part <= wide->parts[n]; part++)
            wide->bounds[n][part] = narrow->bounds[n][min64(part, narrow->parts[n])];
    }
    TRY(POOL_NEW(&scratch, processes, &taken));
    TRY(POOL_NEW(owner, processes, &wide->cells));
    for (int p = 0, holder = 0; p < processes; p++) {
        if (box_size(&boxes[p]) == 0) continue;
        wide->cells[p] = cell_in_wider(narrow, wide, narrow->cells[holder++]);
        taken[wide->cells[p]] = true;
    }
    for (int p = 0, cell = 0; p < processes; p++) {
        if (box_size(&boxes[p]) > 0) continue;
        while (taken[cell]) cell++;
        wide->cells[p] = cell++;
    }
    return TENFOLD_OK;
}

/* Empty boxes that have their places in a grid keep them, since the caller may know that grid. */
tenfold_status partition_of_boxes(pool *owner, const int64_t *shape, int processes, const box *boxes,
                                  partition *result) {
    box *filled = NULL;
    int holders = 0;
    tenfold_status as_given = recognise(owner, shape, processes, boxes, result);
    if (as_given != TENFOLD_INVALID) return as_given;
    TRY(POOL_NEW(owner, processes, &filled));
    for (int p = 0; p < processes; p++)
        if (box_size(&boxes[p]) > 0) filled[holders++] = boxes[p];
    if (holders == 0) return INVALID("every process's block is empty");
    TRY(recognise(owner, shape, holders, filled, result));
    partition narrow = *result;
    if (widen(&narrow, 0, processes, result->parts)) return add_empty_parts(owner, &narrow, processes, boxes, result);
    *result = narrow;
    return TENFOLD_OK;
}

static bool same_numbers(const int64_t *a, const int64_t *b, int64_t count) {
    return a && b ? memcmp(a, b, (size_t)count * sizeof *a) == 0 : a == b;
}

bool partitions_share_grid(const partition *a, const partition *b, int processes) {
    return a->order == b->order && same_numbers(a->parts, b->parts, a->order) &&
           same_numbers(a->cells, b->cells, processes);
}
