#include "data/broadcast.h"

#include <string.h>

#include "description/pairing.h"

static int mode_named(described x, const char *name) {
    for (int n = 0; name && n < x.order; n++) {
        const char *own = mode_name(description_mode(x.description, n));
        if (own && strcmp(own, name) == 0) return n;
    }
    return NO_MODE;
}

static tenfold_status refuse_shape(described array, described x) {
    return INVALID("its shape %s does not broadcast to the tensor's, %s", shape_text(array.order, array.shape).text,
                   shape_text(x.order, x.shape).text);
}

static tenfold_status pair_mode(described array, described x, int m, bool by_position, bool leads, int *mode) {
    const char *name = by_position ? NULL : mode_name(description_mode(array.description, m));
    *mode = mode_named(x, name);
    if (*mode != NO_MODE) return TENFOLD_OK;
    *mode = leads ? m : m + x.order - array.order;
    if (*mode < 0 || *mode >= x.order) return refuse_shape(array, x);
    if (!name || !mode_name(description_mode(x.description, *mode))) return TENFOLD_OK;
    return INVALID("has the mode %.60s, which the tensor lacks; --by-position pairs them by their order", name);
}

static tenfold_status pair_indices(pool *owner, described array, described x, int m, bool by_position, broadcast *how) {
    int n = how->modes[m];
    pairing labels;
    if (by_position || !described_labels(array, m) || !described_labels(x, n))
        return array.shape[m] == x.shape[n] ? TENFOLD_OK : refuse_shape(array, x);
    TRY(labels_pair(owner, description_mode(x.description, n), description_mode(array.description, m), "this file",
                    &labels));
    if (*labels.fault.text) return INVALID("the tensor's %s %s", mode_title(x.description, n).text, labels.fault.text);
    how->rows.picks[m] = (pick){m, {0, 1, x.shape[n]}, labels.is_identity ? NULL : labels.places};
    return TENFOLD_OK;
}

tenfold_status broadcast_find(pool *owner, described array, described x, bool by_position, bool leads,
                              broadcast *result) {
    *result = (broadcast){.repeated = every_mode(x.order), .rows = selection_of_all(array.order, array.shape)};
    for (int m = 0; m < array.order; m++) {
        result->modes[m] = NO_MODE;
        if (array.shape[m] == 1) continue;
        TRY(pair_mode(array, x, m, by_position, leads, &result->modes[m]));
        if (!(result->repeated & 1U << result->modes[m])) return refuse_shape(array, x);
        result->repeated &= ~(1U << result->modes[m]);
        TRY(pair_indices(owner, array, x, m, by_position, result));
    }
    return TENFOLD_OK;
}

block broadcast_view(const broadcast *how, const block *a) {
    block view = *a;
    view.box = (box){.order = how->rows.order};
    for (int m = 0; m < view.box.order; m++) {
        int n = how->modes[m];
        view.box.start[m] = n == NO_MODE ? 0 : a->box.start[n];
        view.box.extent[m] = n == NO_MODE ? 1 : a->box.extent[n];
        view.stride[m] = n == NO_MODE ? 1 : a->stride[n];
    }
    if (box_size(&a->box) == 0) view.box = box_nothing(view.box.order);
    return view;
}
