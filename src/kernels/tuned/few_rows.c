/* Scalars of x, times vectors of the thin matrix along its width, following a few long rows of x at a time.
 *
 * The processor's own prefetcher keeps up with that many, each line of x passes through the first-level cache once, and
 * the thin matrix stays there. The sums are carried through the depth with the width innermost, and transposed at its
 * end. A row's last group of fibers overlaps the one before. */
#include "kernels/tuned/blocks.h"
#include "kernels/tuned/methods.h"
#include "kernels/tuned/outer_tile.h"
#include "kernels/tuned/stream.h"

enum {
    LEAD = 3 * SCALAR_LANES,
    LEAST_RIGHT = 48 * SCALAR_LANES,
    SUMS_BYTES = KERNEL_WORKSPACE_BYTES / 2,
};

/* The width, padded with zeros to equal tiles, and what is kept for it. */
typedef struct panel {
    int64_t span;             /* neighbouring fibers in a row of a tile: 1, or a pair */
    int64_t group;            /* fibers that fill whole tiles, and whole vectors of the output */
    int64_t vectors, columns; /* in all, and in a tile */
    vector *thin;             /* [tile][row of the block][column] */
    vector *sums;             /* [span of the block][vector] */
    bool streams;
} panel;

INLINE void keep_sums(const outer_tile *tile, int rows, int columns, bool adds, vector *sums, int64_t stride) {
    UNROLLED for (int i = 0; i < rows; i++, sums += stride) {
        UNROLLED for (int v = 0; v < columns; v++) {
            vector result = outer_tile_result(tile, i, v);
            sums[v] = adds ? sums[v] + result : result;
        }
    }
}

/* `lead` is how far beyond each of its rows of x the tile prefetches. */
INLINE void sum_tile(outer_tile *tile, int rows, int columns, int span, operand x, int64_t depth, int64_t lead,
                     const vector *packed) {
    operand thin = packed_operand(columns, (const scalar *)packed);
    UNROLLED for (int i = 0; i < rows; i++) x.offsets[i] = i * span;
    outer_tile_clear(tile, rows, columns);
    const scalar *end = thin.start + depth * thin.stride;
    do {
        UNROLLED for (int offset = 0; offset < rows * span * SCALAR_BYTES; offset += CACHE_LINE)
            prefetch_near((uintptr_t)x.start + (uintptr_t)(lead * SCALAR_BYTES + offset));
        outer_tile_step(tile, rows, columns, &x, &thin);
    } while (thin.start != end);
}

/* Only the last tile of a fiber looks ahead, since the first has its own misses. */
INLINE void run_tiles(int columns, int span, const piece *part, const panel *wide, const block *at, const scalar *x,
                      int64_t lead, vector *sums) {
    if (columns > MOST_VECTORS) return;
    const int rows = TILE_SUMS / columns / PARTS;
    int64_t vectors = wide->vectors;
    for (const scalar *end = x + wide->group; x < end; x += rows * span, sums += rows * vectors) {
        for (int64_t v = 0; v < vectors; v += columns) {
            outer_tile tile;
            sum_tile(&tile, rows, columns, span, (operand){x, part->x_depth_stride, .is_paired = span == 2}, at->depth,
                     v + columns == vectors ? lead : 0, wide->thin + v * at->depth);
            if (at->d > 0)
                keep_sums(&tile, rows, columns, true, sums + v, vectors);
            else
                keep_sums(&tile, rows, columns, false, sums + v, vectors);
        }
    }
}

/* Apart from its callers, so that the loops have every register. */
static __attribute__((noinline)) void run_group(const piece *part, const panel *wide, const block *at, const scalar *x,
                                                int64_t lead, vector *sums) {
    if (outer_tile_takes_pairs(part))
        run_tiles(TILE_VECTORS, 2, part, wide, at, x, lead, sums);
    else if (wide->columns == 2)
        run_tiles(2, 1, part, wide, at, x, lead, sums);
    else if (wide->columns == 3)
        run_tiles(3, 1, part, wide, at, x, lead, sums);
    else
        run_tiles(4, 1, part, wide, at, x, lead, sums);
}

INLINE void write_group(int span, const piece *part, const panel *wide, const vector *sums, scalar *out) {
    const int side = SCALAR_LANES / span;
    for (int64_t w = 0; w < part->width; w += side) {
        for (int64_t r = 0; r < wide->group; r += SCALAR_LANES) {
            vector square[SCALAR_LANES];
            UNROLLED for (int i = 0; i < side; i++) square[i] = sums[(r / span + i) * wide->vectors + w / side];
            transpose(square, span * PARTS);
            UNROLLED for (int i = 0; i < side; i++) {
                if (w + i == part->width) break;
                put(out + (w + i) * part->out_width_stride + r, square[i], wide->streams);
            }
        }
    }
}

/* `count` entries, each repeated `span` times, and then zeros. */
INLINE vector pack_vector(const scalar *entries, int64_t count, int64_t span) {
    vector result = {0};
    if (count >= SCALAR_LANES)
        result = load(entries);
    else if (count > 0)
        memcpy(&result, entries, (size_t)count * sizeof(scalar));
    return span == 2 ? shuffle(result, result, lane_numbers() / 2) : result;
}

static void pack_thin(const piece *part, const panel *wide, const block *at) {
    for (int64_t v = 0, w = 0; v < wide->vectors; v++, w += SCALAR_LANES / wide->span) {
        const scalar *column = (const scalar *)part->thin + at->d * part->thin_stride + min64(w, part->width);
        vector *target = wide->thin + v / wide->columns * wide->columns * at->depth + v % wide->columns;
        for (int64_t d = 0; d < at->depth; d++)
            target[d * wide->columns] = pack_vector(column + d * part->thin_stride, part->width - w, wide->span);
    }
}

static void run_block(const piece *part, const panel *wide, const block *at, const block *next) {
    const scalar *x = block_start(part, at);
    scalar *out = (scalar *)part->out + at->l * part->out_left_stride + at->r;
    int64_t length = ceil_div(at->right, wide->group) * wide->group,
            group_sums = wide->group / wide->span * wide->vectors;
    int64_t wrapped_lead = next->left > 0 ? block_start(part, next) - x - length + LEAD : 0;
    vector *sums = wide->sums;
    pack_thin(part, wide, at);
    for (int64_t r = 0; r < at->right; r += wide->group, sums += group_sums) {
        int64_t start = min64(r, part->right - at->r - wide->group);
        run_group(part, wide, at, x + start, (r + LEAD < length ? LEAD : wrapped_lead) + r - start, sums);
        if (at->d + at->depth < part->depth) continue;
        if (outer_tile_takes_pairs(part))
            write_group(2, part, wide, sums, out + start);
        else
            write_group(1, part, wide, sums, out + start);
    }
}

static panel panel_shape(const piece *part) {
    if (outer_tile_takes_pairs(part)) return (panel){2, 2 * TILE_ROWS, TILE_VECTORS, .columns = TILE_VECTORS};
    int64_t vectors = ceil_div(part->width, SCALAR_LANES), tiles = ceil_div(vectors, MOST_VECTORS);
    int64_t columns = ceil_div(vectors, tiles);
    return (panel){1, TILE_VECTORS * SCALAR_LANES, tiles * columns, .columns = columns};
}

/* As measured: the gain is in the arithmetic of a wide tile that is nearly full, or in the reading of a great depth. */
bool TUNED(few_rows_suits)(const piece *part) {
    if (!part->has_few_fill_buffers || part->right < LEAST_RIGHT || part->width <= SCALAR_LANES) return false;
    if (part->width <= 2 * SCALAR_LANES) return part->depth >= 1024;
    return part->depth > 128 && 4 * panel_shape(part).vectors * SCALAR_LANES <= 5 * part->width;
}

void TUNED(few_rows)(const piece *part, void *workspace) {
    panel wide = panel_shape(part);
    wide.sums = workspace;
    wide.thin = wide.sums + SUMS_BYTES / VECTOR_BYTES;
    wide.streams = part->streams && piece_fills_lines(part);
    int64_t most_groups = SUMS_BYTES / (wide.group / wide.span * wide.vectors * VECTOR_BYTES);
    int64_t right = wide.group * even_chunk(ceil_div(part->right, wide.group), most_groups);
    block first = {.left = 1, .depth = even_chunk(part->depth, FOLLOWED_ROWS), .right = min64(part->right, right)};
    for (block at = first, next; at.left > 0; at = next) {
        next = next_block(part, &first, at);
        run_block(part, &wide, &at, &next);
    }
}
