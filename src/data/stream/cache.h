/* The slabs that a process has in memory: those that it keeps between passes, and two buffers for the others.
 *
 * It keeps the first slabs that there is room for, since a pass would drive out the most recent ones before their turn
 * came again. They give way when the work needs the memory. All is local. */
#pragma once

#include "base/pool.h"
#include "kernels/mask.h"

typedef struct held_slab {
    pool memory;
    int64_t capacity; /* in bytes */
    void *values;     /* NULL if it has no memory */
    mask_word *mask;  /* NULL until one is needed */
    bool is_in_use;
    bool is_loaded;
    bool is_conditioned; /* see data/survey.h */
    int64_t filling;     /* the number of the filling that its gaps hold: see pass.h */
} held_slab;

typedef struct slab_cache {
    int64_t count; /* of the first slabs, which may be kept */
    held_slab *kept;
    held_slab buffers[2];
    double headroom; /* bytes that keeping a slab must leave free */
} slab_cache;

MUST_CHECK tenfold_status cache_create(pool *owner, int64_t count, double headroom, slab_cache *result);
/* A kept slab whose entries are loaded, or NULL. */
held_slab *cache_find(const slab_cache *cache, int64_t index);
/* Memory to keep that slab in, or NULL if there is no room. */
MUST_CHECK tenfold_status cache_admit(slab_cache *cache, int64_t index, int64_t bytes, held_slab **result);
/* Gives a slab that much memory, and no entries. */
MUST_CHECK tenfold_status held_slab_reset(held_slab *held, int64_t bytes);
void held_slab_release(held_slab *held);
/* For a ceiling: gives up one slab that is not in use. */
bool cache_evict(void *cache);
