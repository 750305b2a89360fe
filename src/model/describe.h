/* The keys of a summary that describe a tensor or a model. */
#pragma once

#include <jansson.h>

#include "model/model.h"

/* Adds "shape" and "dtype". */
MUST_CHECK tenfold_status summarise_shape(json_t *summary, const layout *of, tenfold_dtype type);
/* Adds "processes", "grid", "threads" and "kernel". */
MUST_CHECK tenfold_status summarise_grid(json_t *summary, const layout *of);
/* Adds "rank", "ranks" or "blocks", and "compression": the tensor's entries over the model's numbers. For a packed
 * model that is a ratio of bytes, and "bytes" are those of its code. */
MUST_CHECK tenfold_status summarise_size(json_t *summary, const model *m);
