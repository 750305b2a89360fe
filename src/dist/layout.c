#include "dist/layout.h"

#include <string.h>

#include "dist/collectives.h"
#include "dist/grid.h"

tenfold_status layout_of_partition(team *crew, const int64_t *shape, const partition *cut, layout *result) {
    *result = (layout){.team = crew, .order = cut->order};
    memcpy(result->shape, shape, (size_t)cut->order * sizeof *shape);
    return grid_connect(cut, result);
}

tenfold_status layout_on_grid(team *crew, int order, const int64_t *shape, const int64_t *parts, layout *result) {
    partition cut = {.order = order};
    memcpy(cut.parts, parts, (size_t)order * sizeof *parts);
    return layout_of_partition(crew, shape, &cut, result);
}

tenfold_status layout_of_boxes(team *crew, const int64_t *shape, const box *own, layout *result, bool *fits) {
    SCOPED_POOL(scratch);
    box *boxes = NULL;
    partition cut;
    TRY(POOL_NEW(&scratch, crew->all.size, &boxes));
    TRY(group_gather(&crew->all, sizeof *own, own, boxes));
    TRY(partition_of_boxes(&scratch, shape, crew->all.size, boxes, &cut));
    *fits = size_product(cut.order, cut.parts) == crew->all.size;
    return *fits ? layout_of_partition(crew, shape, &cut, result) : TENFOLD_OK;
}

layout layout_solo(team *crew, int order, const int64_t *shape) {
    layout result = {.team = crew->solo, .order = order};
    for (int n = 0; n < order; n++) {
        result.shape[n] = shape[n];
        result.modes[n] = (split){shape[n], NULL, crew->solo->all, crew->solo->all};
    }
    return result;
}

/* Another length, in even parts on the same processes. */
static split split_resized(const split *rows, int64_t length) {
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
