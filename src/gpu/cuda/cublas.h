/* Matrix products by cuBLAS. The library is large, so it is loaded only when a GPU is asked for. */
#pragma once

#include "gpu/device.h"

/* Sets the device's `state`, until `owner` is released. */
MUST_CHECK tenfold_status cublas_open(pool *owner, device *gpu);
MUST_CHECK tenfold_status cublas_multiply(device *gpu, const gemm *product, const batches *many);
