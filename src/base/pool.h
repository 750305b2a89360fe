/* Memory. Every allocation belongs to a pool, and a pool is released as a whole.
 *
 * A function keeps its temporaries in `SCOPED_POOL(scratch);`, which is released on every way out of the scope, and
 * puts its results in a pool that the caller passes. */
#pragma once

#include "base/status.h"

typedef struct pool {
    struct pool_entry *newest;
} pool;

#define SCOPED_POOL(name) pool name __attribute__((cleanup(pool_release))) = {0}

/* Points `*pointer` at `count` zeroed items. */
#define POOL_NEW(owner, count, pointer) pool_zeroed(owner, count, (int64_t)sizeof **(pointer), pointer)

/* `result` is the address of a pointer. The memory is aligned to a cache line, on huge pages if it is large, and not
 * NULL even for a count of 0. */
MUST_CHECK tenfold_status pool_allocate(pool *owner, int64_t count, int64_t item_bytes, void *result);
MUST_CHECK tenfold_status pool_zeroed(pool *owner, int64_t count, int64_t item_bytes, void *result);
MUST_CHECK tenfold_status pool_format(pool *owner, char **result, const char *format, ...) PRINTF_LIKE(3);

/* Makes the pool call `release(resource)` when it is released. If this fails, it calls it at once. */
MUST_CHECK tenfold_status pool_defer(pool *owner, void (*release)(void *), void *resource);

/* Makes `owner` release `inner`, which must lie in memory that lasts until then. */
MUST_CHECK tenfold_status pool_enclose(pool *owner, pool *inner);

/* Moves everything in `from` to `to`. */
void pool_adopt(pool *to, pool *from);

/* Releases everything, the newest first, and leaves the pool empty and usable. */
void pool_release(pool *owner);
