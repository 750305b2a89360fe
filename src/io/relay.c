#include "io/relay.h"

#include "dist/exchange.h"

int64_t relay_tile_capacity(const array_header *array) {
    return min64(size_product(array->order, array->shape), PIECE_BYTES / dtype_bytes(array->type));
}

tenfold_status relay_create(pool *owner, team *crew, const array_header *array, int handlers, relay *result) {
    box whole = box_whole(array->order, array->shape);
    int64_t most = relay_tile_capacity(array);
    tiling tiles = tiling_of(&whole, array->storage, most);
    *result = (relay){crew, tiles, ceil_div(tiles.count, handlers), .tile.type = array->type};
    return pool_allocate(owner, crew->all.rank < handlers ? most : 0, dtype_bytes(array->type), &result->tile.data);
}

bool relay_next(relay *flow) {
    reading_advance(&flow->team->reading, flow->next_round, max64(1, flow->rounds));
    if (flow->next_round == flow->rounds) return false;
    /* Runs, and not turns, so that the tiles of one round belong to different processes' blocks. */
    box place = tiling_tile(&flow->tiles, flow->team->all.rank * flow->rounds + flow->next_round++);
    block whole = block_over(flow->tile.type, flow->tiles.storage, &flow->tiles.whole, NULL);
    flow->tile = block_over(flow->tile.type, flow->tiles.storage, &place, flow->tile.data);
    flow->first = block_offset(&whole, place.start);
    return true;
}

tenfold_status relay_collect(const relay *flow, const block *held) {
    return exchange(&flow->team->all, held, &flow->tile);
}

tenfold_status relay_deliver(const relay *flow, const block *wanted) {
    return exchange(&flow->team->all, &flow->tile, wanted);
}

tenfold_status relay_from_root(team *crew, const array_header *array, tile_reader *read, void *source,
                               const block *wanted) {
    SCOPED_POOL(scratch);
    relay flow;
    TRY(relay_create(&scratch, crew, array, 1, &flow));
    while (relay_next(&flow)) {
        if (team_is_root(crew)) TRY(read(source, flow.first, &flow.tile));
        TRY(relay_deliver(&flow, wanted));
    }
    return TENFOLD_OK;
}
