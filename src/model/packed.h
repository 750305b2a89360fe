/* Decoding a packed Tucker model. Its core is a coded tensor, and each factor a coded matrix of levels for
 * coding/basis.h, with a row for each column of the factor. */
#pragma once

#include "coding/factor_code.h"
#include "model/extras.h"

/* Refuses parts that do not make a model of that order, and gives its shape. Local. */
MUST_CHECK tenfold_status packed_shape(const packed_tucker *packed, int order, int64_t *shape);

/* The core may be nearly as large as the tensor, so it stays coded until it is needed. Such a model has no `cores`. */
static inline bool packed_core_is_deferred(const model *m) {
    return !m->weights && !m->cores;
}

/* What decoding the factors takes. Local. */
double packed_factors_bytes(const packed_tucker *packed);
/* These three are collective, and refuse what would not fit in memory. The first makes a model whose core is deferred,
 * which must then get extras with the same `packed`. */
MUST_CHECK tenfold_status packed_decode_factors(pool *owner, const packed_tucker *packed, const layout *on,
                                                model *result);
/* Decodes the core, if it is deferred. */
MUST_CHECK tenfold_status packed_decode_core(pool *owner, model *m);
/* model_move, for a deferred core. The result's is no larger than the slice, and the whole core is never held. */
MUST_CHECK tenfold_status packed_move(pool *owner, const model *m, const selection *s, tenfold_dtype type,
                                      const layout *to, model *result);
/* What that takes of this process. Local. */
double packed_move_bytes(const model *m, const selection *s, tenfold_dtype type, const layout *to);

/* From now on, what is decoded of the model is kept until `owner` is released, in a share of the memory. Collective. */
MUST_CHECK tenfold_status extras_keep_decoded(pool *owner, const model *m);

/* Of all that is coded. Local. */
int64_t extras_bytes(const model_extras *parts);
