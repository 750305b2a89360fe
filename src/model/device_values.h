/* A model's values beside a block that is on a device, computed there tile by tile. Only the model crosses the bus. The
 * model is one of the slab, and all is local. */
#pragma once

#include "model/tile_values.h"

/* What model_compare and slab_fill do, for a model whose cores are whole. Adds to `squares`. */
MUST_CHECK tenfold_status device_compare(const model *m, const gap_rule *gaps, double *squares);
/* The same for values that are on the device already, in the slab's order. They span it in all modes but one. */
MUST_CHECK tenfold_status device_compare_stripe(const block *values, int mode, const gap_rule *gaps, double *squares);
MUST_CHECK tenfold_status device_fill_constant(const slab *part, double constant);

/* tables[mode] += the MTTKRP of the other wide tables with a tensor of ones for the slab's observed entries. Nothing is
 * conjugated. */
MUST_CHECK tenfold_status device_add_observed(const slab *part, int mode, const matrix *tables);
