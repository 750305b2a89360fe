#include <string.h>

#include "coding/index.h"
#include "coding/levels.h"
#include "dist/collectives.h"
#include "linalg/fibre.h"

typedef struct built_piece {
    struct built_piece *next;
    pool memory;
    coded_piece entry;
    uint32_t *words;
} built_piece;

/* The smallest box with all the levels that are not 0. */
static box occupied_box(const block *levels) {
    int order = levels->box.order;
    int64_t parts = dtype_parts(levels->type);
    int64_t end[MAX_ORDER] = {0};
    box place = {.order = order};
    for (int n = 0; n < order; n++) place.start[n] = INT64_MAX;
    for (fibre along = fibre_first(levels); along.count > 0; fibre_next(&along)) {
        const double *x = fibre_start(&along, levels);
        int64_t stride = parts * levels->stride[along.mode];
        int64_t first = 0;
        int64_t past = along.count;
        while (first < past && x[first * stride] == 0 && x[first * stride + parts - 1] == 0) first++;
        while (first < past && x[(past - 1) * stride] == 0 && x[(past - 1) * stride + parts - 1] == 0) past--;
        for (int n = 0; first < past && n < order; n++) {
            place.start[n] = min64(place.start[n], along.index[n] + (n == along.mode ? first : 0));
            end[n] = max64(end[n], along.index[n] + (n == along.mode ? past : 1));
        }
    }
    for (int n = 0; n < order; n++) place.extent[n] = end[n] - place.start[n];
    return end[0] > 0 ? place : box_nothing(order);
}

static tenfold_status encode_piece(const block *levels, built_piece *piece) {
    piece->entry.place = occupied_box(levels);
    if (box_size(&piece->entry.place) == 0) return TENFOLD_OK;
    block occupied = block_part(levels, &piece->entry.place);
    TRY(levels_encode(&piece->memory, &occupied, NULL, &piece->entry.words, &piece->words));
    piece->entry.checksum = words_checksum(piece->entry.words, piece->words);
    return TENFOLD_OK;
}

tenfold_status coded_add_pieces(coded_builder *builder, int threads, int count, const block *levels) {
    built_piece *pieces = NULL;
    bool failed = false;
    TRY(POOL_NEW(builder->memory, count, &pieces));
    for (int i = 0; i < count; i++) TRY(pool_enclose(builder->memory, &pieces[i].memory));
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(|| : failed) if (count > 1)
    for (int i = 0; i < count; i++) failed = encode_piece(&levels[i], &pieces[i]) || failed;
    if (failed) return OUT_OF_MEMORY(" while coding");
    for (built_piece *piece = pieces; piece < pieces + count; piece++) {
        if (!piece->words) continue;
        *(builder->last ? &builder->last->next : &builder->first) = piece;
        builder->last = piece;
        builder->piece_count++;
        for (int n = 0; n < piece->entry.place.order; n++)
            builder->ends[n] = max64(builder->ends[n], piece->entry.place.start[n] + piece->entry.place.extent[n]);
        builder->word_count += piece->entry.words;
    }
    return TENFOLD_OK;
}

tenfold_status coded_add_block(coded_builder *builder, int threads, const block *levels) {
    tiling tiles = tiling_of(&levels->box, C_ORDER, PIECE_ENTRIES);
    for (int64_t first = 0; first < tiles.count; first += threads) {
        SCOPED_POOL(scratch);
        int count = (int)min64(threads, tiles.count - first);
        block *batch = NULL;
        TRY(POOL_NEW(&scratch, count, &batch));
        for (int i = 0; i < count; i++) {
            box place = tiling_tile(&tiles, first + i);
            block part = block_part(levels, &place);
            TRY(block_convert(&scratch, &part, dtype_wide(part.type), C_ORDER, &batch[i]));
        }
        TRY(coded_add_pieces(builder, threads, count, batch));
    }
    return TENFOLD_OK;
}

/* Every process gets all the entries, in the order of the ranks. */
static tenfold_status gather_entries(pool *owner, team *crew, int order, const coded_builder *builder, int64_t *count,
                                     uint32_t **entries) {
    int64_t length = index_entry_words(order);
    uint32_t *own = NULL;
    int64_t i = 0;
    TRY(POOL_NEW(owner, builder->piece_count * length, &own));
    for (const built_piece *piece = builder->first; piece; piece = piece->next)
        index_put_entry(&piece->entry, own + length * i++);
    return group_gather_lists(owner, &crew->all, length * (int64_t)sizeof *own, builder->piece_count, own, count,
                              (void *)entries);
}

/* The root's stretch begins with the index. */
tenfold_status coded_finish(pool *owner, team *crew, const coded_header *header, const coded_builder *builder,
                            coded **result) {
    SCOPED_POOL(scratch);
    int order = header->whole.order;
    int64_t piece_count = 0;
    int64_t first = 0;
    int64_t total = 0;
    int64_t *counts = NULL;
    uint32_t *entries = NULL;
    uint32_t *words = NULL;
    TRY(gather_entries(&scratch, crew, order, builder, &piece_count, &entries));
    int64_t used = team_is_root(crew) ? index_words(order, piece_count) : 0;
    int64_t count = used + builder->word_count;
    TRY(POOL_NEW(&scratch, crew->all.size, &counts));
    TRY(group_gather(&crew->all, sizeof count, &count, counts));
    for (int p = 0; p < crew->all.size; total += counts[p++])
        if (p == crew->all.rank) first = total;
    TRY(POOL_NEW(owner, count, &words));
    if (team_is_root(crew)) index_put(header, piece_count, entries, words);
    for (const built_piece *piece = builder->first; piece; used += piece->entry.words, piece = piece->next)
        memcpy(words + used, piece->words, (size_t)piece->entry.words * sizeof *words);
    block own = block_of_words(first, count, words);
    return coded_open(owner, crew, total, &own, result);
}
