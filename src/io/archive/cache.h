/* Reading any part of an archive's variables. Tiles are decoded once, and kept for as long as there is room. All is
 * local, and a message leaves out the archive's name. */
#pragma once

#include "io/archive/reader.h"

typedef struct tile_cache tile_cache;

/* It keeps to so many bytes, those of decoding included, as far as a single tile allows. */
MUST_CHECK tenfold_status tile_cache_create(pool *owner, const archive *from, double bytes, tile_cache **result);
/* Fills a box of a selection, whose lists ascend. Items of varying size get their bytes in `owner`. */
MUST_CHECK tenfold_status tile_cache_read(pool *owner, tile_cache *cache, const variable *v, const selection *s,
                                          const items *wanted);
/* How many tiles it has decoded. */
int64_t tile_cache_misses(const tile_cache *cache);

/* The archive as a set of variables, which reads through the cache. */
variable_set tile_cache_as_set(tile_cache *cache);
