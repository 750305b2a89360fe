/* A pass over a streamed source. */
#pragma once

#include "data/source.h"
#include "data/stream/cache.h"
#include "data/stream/origin.h"
#include "data/stream/sizing.h"
#include "model/evaluate.h"

/* A constant or a model, and then any steps of momentum. */
typedef struct filling_step {
    filling with;
    struct filling_step *next;
} filling_step;

/* What lasts from pass to pass. */
typedef struct stream {
    source *source;
    origin *origin;
    bool conditions; /* for a dataset; otherwise the entries stay as they were given */

    stream_geometry geometry;
    stream_budget budget;
    box slab_size; /* of the usual slabs, which are the ones that can be kept */
    slab_grid grid;
    slab_cache cache;

    pool filling_memory;
    filling_step *first_step, *last_step; /* NULL before the first */
    int64_t filling, fillings;            /* the number of the present one, or 0 for zeros; and the highest so far */
} stream;

/* As a storage's `read`. The first pass makes the source's survey, and refuses an infinity. If the survey shows that
 * the entries needed conditioning, the action has not seen them all, and it `is_void`. Collective. */
MUST_CHECK tenfold_status stream_pass(stream *s, pass_wishes wishes, slab_action *action, void *job, bool *is_void);
