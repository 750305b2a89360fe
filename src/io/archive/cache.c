#include "io/archive/cache.h"

#include <string.h>

typedef struct kept_tile {
    pool memory; /* which holds this too */
    struct kept_tile *older;
    const json_t *entry; /* of its variable */
    int64_t window, number;
    items values;
    double bytes;
} kept_tile;

struct tile_cache {
    const archive *from;
    double most_bytes;
    kept_tile *newest;
    int64_t misses;
};

/* Drops the tiles that were used longest ago, until the rest take no more than so many bytes. */
static void shrink_to(tile_cache *cache, double bytes) {
    kept_tile **link = &cache->newest;
    for (; *link && (*link)->bytes <= bytes; link = &(*link)->older) bytes -= (*link)->bytes;
    while (*link) {
        kept_tile *dropped = *link;
        *link = dropped->older;
        pool_release(&dropped->memory);
    }
}

static void empty_cache(void *cache) {
    shrink_to(cache, -1);
}

tenfold_status tile_cache_create(pool *owner, const archive *from, double bytes, tile_cache **result) {
    TRY(POOL_NEW(owner, 1, result));
    **result = (tile_cache){from, .most_bytes = bytes};
    return pool_defer(owner, empty_cache, *result);
}

static const items *find_kept(tile_cache *cache, const tile *place) {
    for (kept_tile **link = &cache->newest; *link; link = &(*link)->older) {
        kept_tile *kept = *link;
        if (kept->entry != place->v->entry || kept->window != place->window || kept->number != place->number) continue;
        *link = kept->older;
        kept->older = cache->newest;
        cache->newest = kept;
        return &kept->values;
    }
    return NULL;
}

static tenfold_status keep(tile_cache *cache, decoded_tile *decoded) {
    enum { LEAST_BYTES = 64 << 10 }; /* that a tile counts as, which keeps the list short */
    const tile *place = decoded->place;
    kept_tile *kept = NULL;
    TRY(POOL_NEW(&decoded->memory, 1, &kept));
    *kept = (kept_tile){decoded->memory,
                        cache->newest,
                        place->v->entry,
                        place->window,
                        place->number,
                        decoded->values,
                        (double)max64(LEAST_BYTES, items_room(&decoded->values))};
    decoded->memory = (pool){0};
    cache->newest = kept;
    return TENFOLD_OK;
}

typedef struct request {
    pool *owner;
    const selection *s;
    const items *wanted;
} request;

/* A tile's texts must outlast its place in the cache. */
static tenfold_status deliver(const request *asked, const tile *place, const items *values) {
    SCOPED_POOL(scratch);
    box met = selection_within(asked->s, &place->counted);
    items part = {box_intersect(&met, &asked->wanted->box), values->item_bytes, NULL};
    bool is_direct = values->item_bytes != VARYING_BYTES && box_size(&place->counted) == box_size(&place->stored);
    if (!is_direct) TRY(items_create(&scratch, part.item_bytes, &part.box, &part));
    items_select(is_direct ? asked->wanted : &part, asked->s, values);
    if (is_direct) return TENFOLD_OK;
    TRY(items_keep_bytes(asked->owner, &part));
    items_select(asked->wanted, NULL, &part);
    return TENFOLD_OK;
}

/* Takes as many of the tiles as there are threads and room for. */
static tenfold_status decode_some(tile_cache *cache, const request *asked, int64_t count, const tile *tiles,
                                  int64_t *taken) {
    SCOPED_POOL(scratch);
    decoded_tile *batch = NULL;
    double bytes = 0;
    int size = 0;
    TRY(POOL_NEW(&scratch, min64(count, cache->from->cpu.threads), &batch));
    for (; size < min64(count, cache->from->cpu.threads); bytes += tile_decoding_bytes(&tiles[size++])) {
        if (size > 0 && bytes + tile_decoding_bytes(&tiles[size]) > cache->most_bytes) break;
        batch[size].place = &tiles[size];
        TRY(pool_enclose(&scratch, &batch[size].memory));
    }
    shrink_to(cache, cache->most_bytes - bytes);
    TRY(archive_decode(cache->from, size, batch));
    for (int i = 0; i < size; i++) {
        TRY(deliver(asked, batch[i].place, &batch[i].values));
        TRY(keep(cache, &batch[i]));
    }
    cache->misses += *taken = size;
    return TENFOLD_OK;
}

/* What is at hand goes first, since decoding the rest may push it out. */
tenfold_status tile_cache_read(pool *owner, tile_cache *cache, const variable *v, const selection *s,
                               const items *wanted) {
    SCOPED_POOL(scratch);
    request asked = {owner, s, wanted};
    wanted_variable own = {*v, *s};
    tile *tiles = NULL;
    int64_t count = 0;
    int64_t lacking = 0;
    TRY(archive_find_tiles(&scratch, cache->from, &own, &count, &tiles));
    for (int64_t i = 0; i < count; i++) {
        const items *values = find_kept(cache, &tiles[i]);
        if (values) TRY(deliver(&asked, &tiles[i], values));
        if (!values) tiles[lacking++] = tiles[i];
    }
    for (int64_t done = 0, taken = 0; done < lacking; done += taken)
        TRY(decode_some(cache, &asked, lacking - done, tiles + done, &taken));
    return TENFOLD_OK;
}

int64_t tile_cache_misses(const tile_cache *cache) {
    return cache->misses;
}

static tenfold_status read_box(pool *owner, const variable_set *set, const variable *v, const items *wanted) {
    range ranges[MAX_ORDER];
    items from_zero = *wanted;
    for (int n = 0; n < wanted->box.order; n++) ranges[n] = (range){wanted->box.start[n], 1, wanted->box.extent[n]};
    memset(from_zero.box.start, 0, sizeof from_zero.box.start);
    selection s = selection_of_ranges(wanted->box.order, ranges);
    return tile_cache_read(owner, set->state, v, &s, &from_zero);
}

variable_set tile_cache_as_set(tile_cache *cache) {
    return (variable_set){NULL, cache->from->schema, read_box, cache};
}
