#include "gpu/transfer.h"

#include <string.h>

static tenfold_status copy_within(const block *to, const block *from) {
    strided_box place = {0};
    for (int axis = to->box.order - 1; axis >= 0; axis--) {
        int mode = axis_mode(to->storage, to->box.order, axis);
        if (to->box.extent[mode] == 1) continue;
        place.extent[place.axes] = to->box.extent[mode];
        place.to_stride[place.axes] = to->stride[mode];
        place.from_stride[place.axes++] = from->stride[mode];
    }
    return DEVICE_LOOP(to->device, copy, number_type_of(to->type), to->data, number_type_of(from->type), from->data,
                       place);
}

/* The piece crosses in the type and order that it has on the device. If it has gaps there, it stops on the way. */
static tenfold_status cross(const block *on_device, const block *on_host, bool is_upload) {
    SCOPED_POOL(scratch);
    device *gpu = on_device->device;
    int64_t bytes = box_size(&on_device->box) * dtype_bytes(on_device->type);
    block pinned = block_over(on_device->type, on_device->storage, &on_device->box, gpu->pinned);
    block dense = *on_device;
    bool stops = !block_is_dense(on_device);
    if (stops) TRY(block_create_on(gpu, &scratch, pinned.type, pinned.storage, &pinned.box, &dense));
    if (is_upload) {
        block_copy(&pinned, on_host);
        TRY(gpu->runtime->status_of(gpu->runtime->upload(dense.data, pinned.data, bytes)));
        return stops ? copy_within(on_device, &dense) : TENFOLD_OK;
    }
    if (stops) TRY(copy_within(&dense, on_device));
    TRY(gpu->runtime->status_of(gpu->runtime->download(pinned.data, dense.data, bytes)));
    block_copy(on_host, &pinned);
    return TENFOLD_OK;
}

tenfold_status block_transfer(const block *to, const block *from) {
    if (!to->device && !from->device) {
        block_copy(to, from);
        return TENFOLD_OK;
    }
    block target = block_part(to, &from->box);
    block source = block_part(from, &to->box);
    if (box_size(&target.box) == 0) return TENFOLD_OK;
    if (to->device && from->device) return copy_within(&target, &source);
    const block *on_device = to->device ? &target : &source;
    tiling pieces = tiling_of(&target.box, on_device->storage, PINNED_BYTES / dtype_bytes(on_device->type));
    for (int64_t i = 0; i < pieces.count; i++) {
        box place = tiling_tile(&pieces, i);
        block piece = block_part(on_device, &place);
        TRY(cross(&piece, to->device ? &source : &target, to->device != NULL));
    }
    return TENFOLD_OK;
}

tenfold_status block_bring_to(device *gpu, pool *owner, const block *a, block *result) {
    block copy = *a;
    if (a->device != gpu) {
        TRY(block_create_on(gpu, owner, a->type, a->storage, &a->box, &copy));
        TRY(block_transfer(&copy, a));
    }
    *result = copy;
    return TENFOLD_OK;
}

tenfold_status matrix_upload(device *gpu, pool *owner, matrix a, transpose op, tenfold_dtype type, matrix *result) {
    SCOPED_POOL(scratch);
    block copy;
    if (op != PLAIN) TRY(matrix_convert(&scratch, a, op, type, &a));
    block given = block_of_matrix(a, 0);
    TRY(block_create_on(gpu, owner, type, C_ORDER, &given.box, &copy));
    *result = matrix_over(type, a.rows, a.columns, copy.data);
    return block_transfer(&copy, &given);
}

tenfold_status matrix_download(device *gpu, matrix from, matrix to) {
    block source = block_of_matrix(from, 0);
    block target = block_of_matrix(to, 0);
    source.device = gpu;
    return !gpu && from.data == to.data ? TENFOLD_OK : block_transfer(&target, &source);
}

tenfold_status matrix_stand_in(device *gpu, pool *owner, matrix target, matrix *result) {
    *result = target;
    return gpu ? matrix_create_on(gpu, owner, target.type, target.rows, target.columns, result) : TENFOLD_OK;
}

tenfold_status device_fetch_bytes(device *gpu, const void *from, int64_t bytes, void *to) {
    for (int64_t done = 0; done < bytes; done += PINNED_BYTES) {
        int64_t size = min64(PINNED_BYTES, bytes - done);
        TRY(gpu->runtime->status_of(gpu->runtime->download(gpu->pinned, (const char *)from + done, size)));
        memcpy((char *)to + done, gpu->pinned, (size_t)size);
    }
    return TENFOLD_OK;
}
