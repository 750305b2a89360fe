/* A model's values in a tile that is small enough for a core's cache. One thread computes them, and nothing is
 * communicated. */
#pragma once

#include "model/model.h"

/* What one tile leaves to the next. It starts as zeros, but for its pool. */
typedef struct tile_memo {
    pool *memory; /* which holds nothing else */
    box place;    /* of the fast axes, with the others empty */
    matrix fast;  /* their weighted Khatri-Rao product, transposed */
} tile_memo;

/* Both overwrite the dense `values`, which must lie within this process's block. */
MUST_CHECK tenfold_status tile_values_cp(const model *m, tile_memo *memo, const block *values);
/* `cores` are the model's, in the type and order of the values. */
MUST_CHECK tenfold_status tile_values_terms(const model *m, const block *cores, const block *values);

/* How a model meets a slab's missing entries: see evaluate.h. */
typedef struct gap_rule {
    const slab *part;
    bool fills;
    double momentum;
} gap_rule;

/* What model_compare or slab_fill does to a tile of the slab, with no buffer for the values. Adds to `squares`. The
 * tile must not be too narrow. */
bool tile_suits_product(const model *m, const block *tile);
MUST_CHECK tenfold_status tile_impute(const model *m, const block *cores, tile_memo *memo, const gap_rule *gaps,
                                      const block *tile, double *squares);

/* Of the modes not yet expanded, the one that makes the core grow least. */
int cheapest_expansion(const int64_t *ranks, const int64_t *extents, int order, unsigned done);
