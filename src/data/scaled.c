#include "data/scaled.h"

#include "data/edited.h"

static tenfold_status apply_scaling(const void *by, const block *x) {
    scaling_apply(by, x);
    return TENFOLD_OK;
}

static void undo_scaling(void *resource) {
    const source *scaled = resource;
    scaling_undo(scaled->scaling, 0, &scaled->x.local);
    scaled->original->facts.known = false;
}

tenfold_status source_scaled(pool *owner, source *from, scaling *by, source **result) {
    edit scales = {apply_scaling, by, false};
    tensor held;
    TRY(source_derive(owner, from, " (centred and scaled)", result));
    source *scaled = *result;
    scaled->scaling = by;
    if (from->sparse) return source_list_edited(scaled, scales);
    if (source_streams_file(from)) return source_stream_edited(scaled, NULL, scales);

    TRY(source_hold(owner, from, &held));
    bool is_copy = held.local.data != from->x.local.data;
    if (!is_copy && !from->may_be_overwritten) return source_stream_edited(scaled, &held, scales);
    scaled->x = held;
    scaling_apply(by, &held.local);
    return is_copy ? TENFOLD_OK : pool_defer(owner, undo_scaling, scaled);
}
