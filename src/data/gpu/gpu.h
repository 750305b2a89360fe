/* GPU storage: a dataset whose block is a copy, on the process's GPU, of a source in the host's memory. */
#pragma once

#include "data/dataset.h"
#include "dist/memory.h"
#include "gpu/device.h"

/* What a GPU needs for such a block and a solver's workspace. */
double gpu_bytes_needed(double block_bytes, double workspace_bytes);
/* Whether each process has a GPU with room for its own number of `bytes`, beside those that share it. If not, `result`
 * says why in a sentence. Collective, with the same result everywhere. */
MUST_CHECK tenfold_status gpu_find_shortage(team *crew, double bytes, shortage *result);

/* Completes a dataset, as a storage's `open` does, on a GPU that is open already. Collective. */
MUST_CHECK tenfold_status gpu_take_source(device *gpu, dataset *data);
/* Fails unless each operation on a small tensor gives what it does on the host. Local. */
MUST_CHECK tenfold_status gpu_check_operations(device *gpu, team *solo, tenfold_dtype type, memory_order order);
