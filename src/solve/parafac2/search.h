/* The start of a PARAFAC2 fit. */
#pragma once

#include "solve/driver/run.h"

enum { BASIS_ITERATIONS = 2 }; /* of two passes each, and one more follows */

/* All overwrite a stacked model, and are collective. The first has a random A, and scores of 1. */
MUST_CHECK tenfold_status parafac2_start_random(random_key key, double norm, const model *m);

/* This one has random positive factors. */
MUST_CHECK tenfold_status parafac2_start_positive(random_key key, double norm, const model *m);

/* The best of several attempts on the compressed slices. It may return RUN_STOPPED. */
MUST_CHECK tenfold_status parafac2_search(run *r, int64_t start, const model *m);
