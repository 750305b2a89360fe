/* A decomposition from its beginning to its end. */
#pragma once

#include "job/pose.h"

typedef struct fitted {
    model model; /* in normal form and the tensor's units */
    json_t *summary;
    const json_t *description; /* which may be the source's */
} fitted;

/* Collective. */
MUST_CHECK tenfold_status decompose(pool *owner, source *from, const decomposition *asked, fitted *result);
