/* An array passing between a file and the processes' blocks in bounded tiles, each contiguous in the file. */
#pragma once

#include "io/pieces.h"

typedef struct relay {
    team *team;
    tiling tiles;
    int64_t rounds;
    block tile;    /* this process's in the current round, in the header's type and order; may be empty */
    int64_t first; /* its place in the array, in elements */
    int64_t next_round;
} relay;

/* The most elements that a tile of the array has. */
int64_t relay_tile_capacity(const array_header *array);

/* The first `handlers` processes each take a run of the tiles, in order, one in each round. */
MUST_CHECK tenfold_status relay_create(pool *owner, team *crew, const array_header *array, int handlers, relay *result);
/* Moves on to the next round's tile; false after the last. */
bool relay_next(relay *flow);
/* Collective: fill the tiles from the blocks, or the blocks from the tiles. */
MUST_CHECK tenfold_status relay_collect(const relay *flow, const block *held);
MUST_CHECK tenfold_status relay_deliver(const relay *flow, const block *wanted);

/* For a format that only the root reads: passes on its tiles, in order. Collective. */
MUST_CHECK tenfold_status relay_from_root(team *crew, const array_header *array, tile_reader *read, void *source,
                                          const block *wanted);
