#include "tensor/tree_plan.h"

#include <math.h>

/* What a core does in the time that it streams one byte from memory, in double precision. Only the order of magnitude
 * matters. */
static const double flops_per_byte = 3.5;

/* A pass this deep shrinks the block at any rank that is small for the tensor, so it may exceed the budget. */
enum { DEEP_PASS = 128 };

typedef struct candidate {
    pass axes;
    double depth, width, cost;
} candidate;

static int modes_served(const pass_request *request, int first_axis, int end_axis) {
    int order = request->x->box.order;
    for (int served = 0;; served++) {
        int axis = axis_mode(request->x->storage, order, (request->mode + served) % order);
        if (axis >= first_axis && axis < end_axis) return served;
    }
}

static candidate appraise(const pass_request *request, int first_axis, int end_axis, int served) {
    const block *x = request->x;
    double size = (double)box_size(&x->box);
    double bytes = (double)dtype_bytes(x->type);
    double width = (double)request->widths[axis_mode(x->storage, x->box.order, first_axis)];
    double depth = 1;
    for (int axis = first_axis; axis < end_axis; axis++)
        depth *= (double)x->box.extent[axis_mode(x->storage, x->box.order, axis)];
    double result = size / depth * width * bytes;
    double thin = end_axis - first_axis > 1 ? depth * width * (bytes + 8.0 * (double)dtype_parts(x->type)) : 0;
    double stream = size * bytes * fmax(1, width * (double)dtype_parts(x->type) / (4 * flops_per_byte));
    /* The result is written once, and read once or twice. */
    double cost = stream + result * (1.5 + fmin(served, 2)) + 3 * thin;
    return (candidate){{first_axis, end_axis, result + thin}, depth, width, cost / served};
}

/* The budget is then a limit, so the nodes after the first count too. */
static candidate appraise_in_slabs(const pass_request *request, int first_axis, int end_axis, int served) {
    const double reading = 4; /* from a file in the page cache, as a multiple of streaming from memory */
    const block *x = request->x;
    block part = {x->type, x->storage, *request->slab, .data = NULL};
    pass_request of_slab = *request;
    of_slab.x = &part;
    candidate one = appraise(&of_slab, first_axis, end_axis, served);
    candidate all = appraise(request, first_axis, end_axis, served);
    double bytes = (double)box_size(&x->box) * (double)dtype_bytes(x->type);
    double shrinking = 0;
    for (int n = 0; n < x->box.order; n++)
        shrinking = fmax(shrinking, (request->columnwise ? 1 : (double)request->widths[n]) / (double)x->box.extent[n]);
    double node = bytes / all.depth * all.width;
    all.axes.bytes = one.axes.bytes;
    for (int level = end_axis - first_axis; level < x->box.order; level++, node *= shrinking) all.axes.bytes += node;
    all.cost = (bytes * (reading + 3 * one.width / one.depth)) / served;
    return all;
}

bool plan_pass(const pass_request *request, pass *result) {
    int order = request->x->box.order;
    double block_bytes = (double)(box_size(&request->x->box) * dtype_bytes(request->x->type));
    candidate cheapest = {.cost = INFINITY};
    candidate smallest = {.axes.bytes = INFINITY};
    for (int first = 0; first < order; first++)
        for (int end = first + 1; end <= (request->columnwise ? order : first + 1); end++) {
            int served = modes_served(request, first, end);
            if (served == 0) break;
            candidate next = (request->slab ? appraise_in_slabs : appraise)(request, first, end, served);
            double budget = fmax(request->budget, request->slab ? 0 : block_bytes * fmin(0.5, next.width / DEEP_PASS));
            if (next.axes.bytes <= budget && next.cost < cheapest.cost) cheapest = next;
            if (next.axes.bytes < smallest.axes.bytes) smallest = next;
        }
    *result = isfinite(cheapest.cost) ? cheapest.axes : smallest.axes;
    if (request->slab) return isfinite(cheapest.cost);
    bool wide_and_deep = smallest.depth >= DEEP_PASS && smallest.width >= DEEP_PASS / 2.0;
    return isfinite(cheapest.cost) || wide_and_deep || box_size(&request->x->box) == 1;
}

double slab_tree_budget(const box *slab, tenfold_dtype type) {
    const double small = 1e6; /* not worth halving a slab for */
    return fmax(small, (double)(box_size(slab) * dtype_bytes(type)) / 2);
}
