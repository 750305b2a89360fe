/* The entries of a model's extras: its scalings, mask, corrections, intervals and packed terms. Its meta lists those
 * that it has, since no checksum covers an entry's name. */
#pragma once

#include "io/container.h"
#include "model/extras.h"

enum { MOST_EXTRA_ARRAYS = 3 * MAX_ORDER + 5 };

/* All three are local. */
bool container_holds_packed_model(const container *file);
void extras_add_arrays(const model *m, container_contents *contents);
/* Sets "parts", "scaled_parts", "intervals" and "loss", or removes them. */
MUST_CHECK tenfold_status extras_list_parts(const model *m, json_t *meta);

/* Both are collective. The first decodes the factors of a file whose meta lists them as packed, and otherwise leaves
 * `packed` NULL. The second reads the other parts, for a model that has its terms. */
MUST_CHECK tenfold_status extras_read_packed(pool *owner, const container *file, const json_t *meta,
                                             double memory_limit, packed_tucker **packed, model *result);
MUST_CHECK tenfold_status extras_read(pool *owner, const container *file, const json_t *meta, packed_tucker *packed,
                                      model *m);
