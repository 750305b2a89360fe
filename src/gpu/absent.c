/* What a build without CUDA has in the place of src/gpu/cuda. */
#include "gpu/device.h"

tenfold_status device_connect(pool *owner, int place, device *gpu) {
    (void)owner;
    (void)place;
    (void)gpu;
    return INVALID("this build has no CUDA; `make CUDA=1` makes one that has");
}
