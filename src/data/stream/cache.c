#include "data/stream/cache.h"

#include <stddef.h>

#include "base/ceiling.h"

void held_slab_release(held_slab *held) {
    pool_release(&held->memory);
    *held = (held_slab){0};
}

static void release_all(void *resource) {
    slab_cache *cache = resource;
    for (int64_t i = 0; i < cache->count; i++) held_slab_release(&cache->kept[i]);
    for (int i = 0; i < 2; i++) held_slab_release(&cache->buffers[i]);
}

tenfold_status cache_create(pool *owner, int64_t count, double headroom, slab_cache *result) {
    *result = (slab_cache){.headroom = headroom};
    TRY(POOL_NEW(owner, count, &result->kept));
    result->count = count;
    return pool_defer(owner, release_all, result);
}

held_slab *cache_find(const slab_cache *cache, int64_t index) {
    return index < cache->count && cache->kept[index].is_loaded ? &cache->kept[index] : NULL;
}

tenfold_status held_slab_reset(held_slab *held, int64_t bytes) {
    held->is_loaded = held->is_conditioned = false;
    if (held->values && bytes <= held->capacity) return TENFOLD_OK;
    held_slab_release(held);
    void *values = NULL;
    TRY(pool_allocate(&held->memory, bytes, 1, &values));
    held->values = values;
    held->capacity = bytes;
    return TENFOLD_OK;
}

tenfold_status cache_admit(slab_cache *cache, int64_t index, int64_t bytes, held_slab **result) {
    *result = NULL;
    if (index >= cache->count || ceiling_room() < (double)bytes + cache->headroom) return TENFOLD_OK;
    *result = &cache->kept[index];
    return held_slab_reset(*result, bytes);
}

/* The buffers go last, since the next pass will want them again. */
bool cache_evict(void *cache) {
    slab_cache *own = cache;
    for (int64_t i = own->count - 1; i >= -2; i--) {
        held_slab *held = i >= 0 ? &own->kept[i] : &own->buffers[i + 2];
        if (!held->values || held->is_in_use) continue;
        held_slab_release(held);
        return true;
    }
    return false;
}
