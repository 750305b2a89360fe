#include "data/stream/origin.h"

/* A collection checks its own files. */
tenfold_status origin_check(const origin *from, tenfold_status reading) {
    const container *file = from->file->file;
    const char *name = from->file->array->name;
    if (!file || file->is_collection) return reading;
    TRY(file_check_stamp(from->file->path, from->stamp, file->path));
    return status_about(file->path, *name ? status_about(name, reading) : reading);
}

tenfold_status origin_complete(const origin *from, const slab *part) {
    if (!from->model) return TENFOLD_OK;
    if (from->file) return expansion_fill_gaps(from->model, part, tensor_slabs(&part->x).workspace_bytes);
    slab all = slice_with_all_modes(&from->part, part);
    return expansion_write(from->model, &all);
}
