#include "dist/layout.h"

#include <string.h>

#include "dist/collectives.h"
#include "dist/partition.h"

/* The communicators of one partition, kept for the team's lifetime. */
struct grid {
    struct grid *next;
    partition cut;
    group along[MAX_ORDER], across[MAX_ORDER];
};

static void free_communicators(void *resource) {
    struct grid *grid = resource;
    for (int n = 0; n < grid->cut.order; n++) {
        if (grid->along[n].size > 1 && grid->across[n].size > 1) {
            MPI_Comm_free(&grid->along[n].communicator);
            MPI_Comm_free(&grid->across[n].communicator);
        } else if (grid->along[n].size > 1) {
            MPI_Comm_free(&grid->along[n].communicator);
        }
    }
}

static group split_team(team *crew, int64_t colour, int64_t key) {
    MPI_Comm communicator = MPI_COMM_NULL;
    MPI_Comm_split(crew->all.communicator, (int)colour, (int)key, &communicator);
    return group_of(crew, communicator);
}

static void connect_grid(team *crew, struct grid *grid) {
    const partition *cut = &grid->cut;
    int64_t cell = cut->cells ? cut->cells[crew->all.rank] : crew->all.rank;
    int64_t stride = 1;
    for (int n = cut->order - 1; n >= 0; stride *= cut->parts[n--]) {
        int64_t part = cell / stride % cut->parts[n];
        int64_t line = cell - part * stride;
        grid->along[n] = cut->parts[n] == 1 ? group_alone(crew) : split_team(crew, line, part);
        if (cut->parts[n] == 1)
            grid->across[n] = crew->all;
        else
            grid->across[n] = cut->parts[n] == crew->all.size ? group_alone(crew) : split_team(crew, part, line);
    }
}

/* Finds or makes the grid. A new one takes over `memory`, which holds the arrays of `cut`. */
static tenfold_status layout_of_partition(team *crew, pool *memory, const int64_t *shape, const partition *cut,
                                          layout *result) {
    struct grid *grid = crew->grids;
    while (grid && !partition_equals(&grid->cut, cut, crew->all.size)) grid = grid->next;
    if (!grid) {
        TRY(POOL_NEW(memory, 1, &grid));
        TRY(pool_defer(memory, free_communicators, grid));
        TRY(team_agree(crew, TENFOLD_OK));
        *grid = (struct grid){.next = crew->grids, .cut = *cut};
        connect_grid(crew, grid);
        crew->grids = grid;
        pool_adopt(&crew->memory, memory);
    }
    *result = (layout){.team = crew, .order = cut->order};
    for (int n = 0; n < cut->order; n++) {
        result->shape[n] = shape[n];
        result->modes[n] = (split){shape[n], grid->cut.bounds[n], grid->along[n], grid->across[n]};
    }
    return TENFOLD_OK;
}

tenfold_status layout_on_grid(team *crew, int order, const int64_t *shape, const int64_t *parts, layout *result) {
    SCOPED_POOL(memory);
    partition cut = {.order = order};
    memcpy(cut.parts, parts, (size_t)order * sizeof *parts);
    return layout_of_partition(crew, &memory, shape, &cut, result);
}

tenfold_status layout_of_boxes(team *crew, const int64_t *shape, const box *own, layout *result) {
    SCOPED_POOL(scratch);
    SCOPED_POOL(memory);
    box *boxes = NULL;
    partition cut;
    TRY(POOL_NEW(&scratch, crew->all.size, &boxes));
    TRY(group_gather(&crew->all, sizeof *own, own, boxes));
    TRY(partition_of_boxes(&memory, shape, crew->all.size, boxes, &cut));
    return layout_of_partition(crew, &memory, shape, &cut, result);
}

layout layout_solo(team *crew, int order, const int64_t *shape) {
    layout result = {.team = crew->solo, .order = order};
    for (int n = 0; n < order; n++) {
        result.shape[n] = shape[n];
        result.modes[n] = (split){shape[n], NULL, crew->solo->all, crew->solo->all};
    }
    return result;
}

split split_resized(const split *rows, int64_t length) {
    return length == rows->length ? *rows : (split){length, NULL, rows->along, rows->across};
}

layout layout_with_length(const layout *from, int mode, int64_t length) {
    layout result = *from;
    result.shape[mode] = length;
    result.modes[mode] = split_resized(&from->modes[mode], length);
    return result;
}

box layout_box(const layout *of) {
    box own = {.order = of->order};
    for (int n = 0; n < of->order; n++) {
        own.start[n] = split_start(&of->modes[n]);
        own.extent[n] = split_count(&of->modes[n]);
    }
    return own;
}

box layout_largest_box(const layout *of) {
    box largest = {.order = of->order};
    for (int n = 0; n < of->order; n++) largest.extent[n] = ceil_div(of->shape[n], of->modes[n].along.size);
    return largest;
}

void layout_grid(const layout *of, int64_t *parts) {
    for (int n = 0; n < of->order; n++) parts[n] = of->modes[n].along.size;
}
