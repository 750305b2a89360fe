/* How a tensor's indices are dealt out to a grid of processes. Layouts and splits are values, which stay valid to the
 * end of the public call that made them, or as long as they are held (grid.h). */
#pragma once

#include "dist/partition.h"
#include "dist/team.h"

/* One mode's indices, cut into along.size parts. This process has part along.rank. */
typedef struct split {
    int64_t length;
    const int64_t *bounds; /* where each part starts, then the length; NULL for even parts */
    group along;           /* one process for each part: a line of the grid */
    group across;          /* the processes that have this same part */
} split;

typedef struct layout {
    team *team;
    int order;
    int64_t shape[MAX_ORDER];
    split modes[MAX_ORDER];
} layout;

static inline int64_t split_start_of(const split *rows, int part) {
    return rows->bounds ? rows->bounds[part] : even_split(rows->length, rows->along.size, part);
}

static inline int64_t split_start(const split *rows) {
    return split_start_of(rows, rows->along.rank);
}

static inline int64_t split_count(const split *rows) {
    return split_start_of(rows, rows->along.rank + 1) - split_start(rows);
}

static inline int64_t split_largest_count(const split *rows) {
    int64_t most = 0;
    for (int part = 0; part < rows->along.size; part++)
        most = max64(most, split_start_of(rows, part + 1) - split_start_of(rows, part));
    return most;
}

/* The part that has an index. */
static inline int split_part_of(const split *rows, int64_t index) {
    int part = 0;
    while (split_start_of(rows, part + 1) <= index) part++;
    return part;
}

/* Of the processes that have the same part, the primary one counts in sums over the team and in files. */
static inline bool split_is_primary(const split *rows) {
    return rows->across.rank == 0;
}

/* Collective. */
MUST_CHECK tenfold_status layout_of_partition(team *crew, const int64_t *shape, const partition *cut, layout *result);
/* Even parts on a grid with parts[n] processes along mode n. Collective. */
MUST_CHECK tenfold_status layout_on_grid(team *crew, int order, const int64_t *shape, const int64_t *parts,
                                         layout *result);
/* The Cartesian partition that the processes' own boxes form, or a refusal if they form none. Where no grid `fits` both
 * them and the processes with empty boxes, there is no result. Collective. */
MUST_CHECK tenfold_status layout_of_boxes(team *crew, const int64_t *shape, const box *own, layout *result, bool *fits);
/* The whole tensor on this process, as its solo team. */
layout layout_solo(team *crew, int order, const int64_t *shape);
/* The same grid, with another length of one mode. If it keeps its length, it keeps its parts. */
layout layout_with_length(const layout *from, int mode, int64_t length);

static inline double layout_places(const layout *of) {
    return shape_places(of->order, of->shape);
}

/* This process's indices. */
box layout_box(const layout *of);
/* As large a box as any process has in even parts. The same on every process. */
box layout_largest_box(const layout *of);
void layout_grid(const layout *of, int64_t *parts);
