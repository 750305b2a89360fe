/* Reading an archive, a tile at a time. It is a snapshot: what is appended later is not seen. All but opening is local,
 * and a message leaves out the archive's name. */
#pragma once

#include "io/archive/catalogue.h"
#include "io/archive/tile.h"
#include "io/variables/schema.h"

typedef struct archive {
    const char *folder; /* absolute */
    engine cpu;
    json_t *index;
    json_t *schema;
    const char *time; /* the dimension along which it grows, or NULL */
    int64_t steps;
    int64_t window_count; /* window 0 has the variables that lack that dimension */
    window_head *windows;
    int catalogue;
} archive;

/* It lasts as long as `owner`. Collective. */
MUST_CHECK tenfold_status archive_open(pool *owner, team *crew, const char *path, archive **result);
/* Returns `status`. If it is a failure, names the window in its message. */
tenfold_status about_window(const archive *from, int64_t window, tenfold_status status);

/* A box cut into tiles of one shape, but for those at its far ends. They are numbered in C order. */
typedef struct tile_grid {
    box whole;
    int64_t shape[MAX_ORDER];
} tile_grid;

int64_t tile_grid_count(const tile_grid *grid);
box tile_grid_box(const tile_grid *grid, int64_t number);

/* Where a tile is. */
typedef struct tile {
    const variable *v;
    int64_t window, number;
    box stored, counted; /* the second lacks any steps that no longer count */
    int64_t offset, bytes;
    uint32_t checksum;
    const char *digits; /* its code, if that is in the record itself */
} tile;

typedef struct wanted_variable {
    variable v; /* first, so that a tile's variable leads here */
    selection part;
} wanted_variable;

/* Puts those of a window that meet the selections in a list. They last as long as `owner` and `wanted`. */
MUST_CHECK tenfold_status archive_add_tiles(pool *owner, const archive *from, int64_t window, int count,
                                            const wanted_variable *wanted, byte_writer *list);
/* The same for one variable in all the windows. */
MUST_CHECK tenfold_status archive_find_tiles(pool *owner, const archive *from, const wanted_variable *wanted,
                                             int64_t *count, tile **tiles);
/* That of a variable's first tile, or ones. */
MUST_CHECK tenfold_status archive_tile_shape(const archive *from, const variable *v, int64_t *shape);

/* A tile's stored box, in memory of its own. */
typedef struct decoded_tile {
    pool memory;
    const tile *place;
    items values;
} decoded_tile;

/* What decoding a tile takes at the most, with its result. */
double tile_decoding_bytes(const tile *place);
/* Side by side, on threads. The caller releases their pools. */
MUST_CHECK tenfold_status archive_decode(const archive *from, int count, decoded_tile *batch);
