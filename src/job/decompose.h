/* A decomposition from its beginning to its end. */
#pragma once

#include "job/request.h"
#include "job/start.h"
#include "job/watch.h"

typedef struct decomposition {
    bool chooses_rank;
    tenfold_kind kind;
    const tenfold_options *options;
    described_model start; /* a NULL model leaves it to the option "init" */
    observer observer;
} decomposition;

/* Collective. The model is in normal form and the tensor's units. */
MUST_CHECK tenfold_status decompose(pool *owner, source *from, const decomposition *asked, model *result,
                                    json_t **summary);
