#include "linalg/selection.h"

#include <string.h>

selection selection_of_all(int order, const int64_t *shape) {
    selection all = {.order = order};
    for (int n = 0; n < order; n++) all.picks[n] = (pick){n, {0, 1, shape[n]}, NULL};
    return all;
}

selection selection_of_ranges(int order, const range *ranges) {
    selection s = {.order = order};
    for (int n = 0; n < order; n++) s.picks[n] = (pick){n, ranges[n], NULL};
    return s;
}

tenfold_status selection_clone(pool *owner, const selection *s, const selection **result) {
    selection *copy = NULL;
    TRY(POOL_NEW(owner, 1, &copy));
    *copy = *s;
    for (pick *p = copy->picks; p < copy->picks + s->order; p++) {
        int64_t *list = NULL;
        if (!p->list) continue;
        TRY(POOL_NEW(owner, p->indices.count, &list));
        p->list = memcpy(list, p->list, (size_t)p->indices.count * sizeof *list);
    }
    *result = copy;
    return TENFOLD_OK;
}

unsigned selection_modes(const selection *s, unsigned old_modes) {
    unsigned modes = 0;
    for (int n = 0; n < s->order; n++) modes |= (old_modes >> s->picks[n].mode & 1U) << n;
    return modes;
}

selection selection_collapsed(const selection *s, unsigned old_modes) {
    selection result = *s;
    for (pick *p = result.picks; p < result.picks + s->order; p++)
        if (old_modes & 1U << p->mode) *p = (pick){p->mode, {0, 1, 1}, NULL};
    return result;
}

bool selection_has_lists(const selection *s) {
    for (int n = 0; n < s->order; n++)
        if (s->picks[n].list) return true;
    return false;
}

static void copy_mode(block *to, int to_mode, const block *from, int from_mode) {
    to->box.start[to_mode] = from->box.start[from_mode];
    to->box.extent[to_mode] = from->box.extent[from_mode];
    to->stride[to_mode] = from->stride[from_mode];
}

block block_select(const block *a, const selection *s) {
    block turned = *a;
    range ranges[MAX_ORDER];
    for (int n = 0; n < s->order; n++) {
        copy_mode(&turned, n, a, s->picks[n].mode);
        ranges[n] = s->picks[n].list ? (range){0, 1, turned.box.start[n] + turned.box.extent[n]} : s->picks[n].indices;
    }
    return block_slice(&turned, ranges);
}

block block_in_old_modes(const block *a, const selection *s) {
    block turned = *a;
    for (int n = 0; n < s->order; n++) copy_mode(&turned, s->picks[n].mode, a, n);
    return turned;
}

box selection_span(const selection *s, const box *wanted) {
    box span = *wanted;
    for (int n = 0; n < s->order; n++) {
        if (!s->picks[n].list || wanted->extent[n] == 0) continue;
        const int64_t *own = s->picks[n].list + wanted->start[n];
        int64_t last = *own;
        span.start[n] = *own;
        for (int64_t i = 1; i < wanted->extent[n]; i++) {
            span.start[n] = min64(span.start[n], own[i]);
            last = max64(last, own[i]);
        }
        span.extent[n] = last + 1 - span.start[n];
    }
    return span;
}

typedef struct list_visit {
    const selection *s;
    const box *wanted;
    block_action *action;
    void *job;
} list_visit;

static bool has_index(const block *a, int mode, int64_t index) {
    return index >= a->box.start[mode] && index < a->box.start[mode] + a->box.extent[mode];
}

/* Each run of evenly spaced indices is one view. */
static tenfold_status visit_from_mode(const list_visit *v, const block *view, int mode) {
    while (mode < v->s->order && !v->s->picks[mode].list) mode++;
    if (mode == v->s->order) return v->action(view, v->job);
    const int64_t *list = v->s->picks[mode].list;
    int64_t end = v->wanted->start[mode] + v->wanted->extent[mode];
    for (int64_t first = v->wanted->start[mode], next = 0; first < end; first = next) {
        next = first + 1;
        if (!has_index(view, mode, list[first])) continue;
        int64_t step = next < end ? list[next] - list[first] : 1;
        while (next < end && list[next] - list[next - 1] == step && has_index(view, mode, list[next])) next++;
        block run = *view;
        run.data = dtype_advance(view->type, view->data, (list[first] - view->box.start[mode]) * view->stride[mode]);
        run.box.start[mode] = first;
        run.box.extent[mode] = next - first;
        run.stride[mode] *= step;
        TRY(visit_from_mode(v, &run, mode + 1));
    }
    return TENFOLD_OK;
}

tenfold_status block_visit_lists(const block *view, const selection *s, const box *wanted, block_action *action,
                                 void *job) {
    if (box_size(&view->box) == 0) return TENFOLD_OK;
    return visit_from_mode(&(list_visit){s, wanted, action, job}, view, 0);
}

tenfold_status block_copy_into(const block *values, void *job) {
    block_copy(job, values);
    return TENFOLD_OK;
}
