/* Copies between the host and a device, and within either. */
#pragma once

#include "gpu/device.h"

/* As block_copy, wherever the two are. Within a device, both are real or both complex. */
MUST_CHECK tenfold_status block_transfer(const block *to, const block *from);
/* `a` itself if it is there already, and otherwise a dense copy. */
MUST_CHECK tenfold_status block_bring_to(device *gpu, pool *owner, const block *a, block *result);

/* A dense copy of op(a) on the device, converted. */
MUST_CHECK tenfold_status matrix_upload(device *gpu, pool *owner, matrix a, transpose op, tenfold_dtype type,
                                        matrix *result);
/* to = from, converted, where `from` is on the device. Without one, they may be the same matrix. */
MUST_CHECK tenfold_status matrix_download(device *gpu, matrix from, matrix to);
/* For a result that will be downloaded: zeros on the device, or without one the `target` itself, as it is. */
MUST_CHECK tenfold_status matrix_stand_in(device *gpu, pool *owner, matrix target, matrix *result);

MUST_CHECK tenfold_status device_fetch_bytes(device *gpu, const void *from, int64_t bytes, void *to);
