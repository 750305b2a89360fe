/* Products of what lies on a device. */
#pragma once

#include "gpu/device.h"
#include "kernels/contract.h"

/* For matrices that are all on the device, or without one all on the host. A depth of 0 needs a beta of 1. */
MUST_CHECK tenfold_status multiply_on(device *gpu, gemm product);

/* As contract or contract_paired, where `x` and `out` are on the device and `thin` is on the host. It is done when it
 * returns. */
MUST_CHECK tenfold_status device_contract(device *gpu, const contraction *job, bool paired);
/* The same with the transpose of `thin` on the device already. It may still be running. */
MUST_CHECK tenfold_status device_contract_with(device *gpu, const contraction *job, matrix transposed, bool paired);
