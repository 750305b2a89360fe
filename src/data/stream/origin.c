#include "data/stream/origin.h"

#include <string.h>

#include "data/survey.h"
#include "kernels/gaps.h"
#include "model/evaluate.h"

tenfold_status origin_check(const origin *from, tenfold_status reading) {
    const char *path = from->file->file->path;
    const char *name = from->file->array->name;
    file_stamp now = file_stamp_of(from->file->path);
    if (memcmp(&now, &from->stamp, sizeof now) != 0)
        return FAILED("%s: the file %s while it was being streamed", path,
                      now.bytes ? "changed" : "vanished or was emptied");
    return status_about(path, *name ? status_about(name, reading) : reading);
}

static tenfold_status fill_gaps(const origin *from, const slab *part) {
    SCOPED_POOL(scratch);
    const block *own = &part->x.local;
    int64_t size = box_size(&own->box);
    model view = model_of_slab(from->model, part);
    tensor values;
    mask_word *mask = NULL;
    TRY(tensor_create(&scratch, &part->x.layout, own->type, own->storage, &values));
    TRY(POOL_NEW(&scratch, mask_words(size), &mask));
    TRY(model_reconstruct(&view, &values));
    block_restore(&values.local, NULL, from->exponent);
    block_condition(&part->x.layout.team->cpu, own, mask, 0);
    kernel_gap_loops(part->x.layout.team->cpu.kernel, own->type)->impute(size, own->data, values.local.data, mask, 0);
    return TENFOLD_OK;
}

tenfold_status origin_complete(const origin *from, const slab *part) {
    if (!from->model) return TENFOLD_OK;
    if (from->file) return fill_gaps(from, part);
    slab all = slice_with_all_modes(&from->part, part);
    model view = model_of_slab(from->model, &all);
    return model_reconstruct(&view, &all.x);
}
