/* Vectors of x along `right`, times scalars of the thin matrix.
 *
 * x is taken in blocks that fit the second-level cache: a chunk of the depth, by either part of one slab's rows or
 * several whole slabs. The last vector of a row overlaps the one before, so there is no loop for a remainder. */
#include "kernels/tuned/blocks.h"
#include "kernels/tuned/methods.h"
#include "kernels/tuned/outer_tile.h"
#include "kernels/tuned/stream.h"

enum {
    SUMS_BYTES = KERNEL_WORKSPACE_BYTES / 2,
    ARITHMETIC_BOUND_WIDTH = 16,
    LEAST_COPIED_STRIPS = 48, /* in a piece, to repay the packing */
    COPY_BYTES = WHOLE_DEPTH * TILE_VECTORS * VECTOR_BYTES,
    PACKED_BYTES = KERNEL_WORKSPACE_BYTES - SUMS_BYTES - COPY_BYTES,
};

/* How a tile reads its strip. With few registers, many tiles read each strip, and its rows collide in the first-level
 * cache. The first tile therefore leaves a dense copy for the others, and the thin matrix is packed in the order of the
 * tiles. */
typedef enum reading { IN_PLACE, COPYING, FROM_COPY } reading;

/* The width in tiles: one that copies, if it has rows, and then the others, of which the first have one row more. */
typedef struct split {
    int64_t copying_rows, tiles, rows, longer_tiles;
} split;

/* TILE_VECTORS vectors of x through the depth of a block, and where their results go. */
typedef struct strip {
    const scalar *x[TILE_VECTORS];
    vector *copy; /* [depth][TILE_VECTORS] */
    scalar *out[TILE_VECTORS];
    const scalar *thin;
    scalar *packed; /* [tile][depth][its rows] */
    int64_t depth;
    vector *sums; /* [width][TILE_VECTORS], carried from one chunk of the depth to the next */
    bool is_first, is_last, streams, prefetches_output;
} strip;

INLINE void write_tile(const outer_tile *tile, int rows, bool streams, scalar *const *out, int64_t w, int64_t stride) {
    int64_t offsets[TILE_VECTORS];
    UNROLLED for (int v = 0; v < TILE_VECTORS; v++) offsets[v] = out[v] - out[0];
    scalar *row = out[0] + w * stride;
    UNROLLED for (int i = 0; i < rows; i++, row = advance(row, stride)) {
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) put(row + offsets[v], outer_tile_result(tile, i, v), streams);
    }
}

INLINE operand thin_operand(int rows, reading how, const piece *part, const strip *at, int64_t w) {
    operand thin = {.start = at->thin + w, .stride = part->thin_stride};
    if (how != IN_PLACE) thin = (operand){.start = at->packed + w * at->depth, .stride = rows};
    UNROLLED for (int i = 0; i < rows; i++) thin.offsets[i] = i;
    return thin;
}

INLINE operand strip_operand(reading how, const piece *part, const strip *at) {
    if (how == FROM_COPY) return packed_operand(TILE_VECTORS, (const scalar *)at->copy);
    operand x = {.start = at->x[0], .stride = part->x_depth_stride, .is_copied = how == COPYING, .copy = at->copy};
    UNROLLED for (int v = 0; v < TILE_VECTORS; v++) x.offsets[v] = at->x[v] - at->x[0];
    return x;
}

INLINE void run_tile(int rows, reading how, const piece *part, const strip *at, int64_t w, lookahead *ahead) {
    if (rows > TILE_ROWS) return;
    operand thin = thin_operand(rows, how, part, at, w), x = strip_operand(how, part, at);
    int64_t stride = part->out_width_stride;
    if (at->prefetches_output) prefetch_output(at->out[0] + w * stride, rows, stride, TILE_VECTORS * VECTOR_BYTES);
    outer_tile tile;
    outer_tile_sum(&tile, rows, TILE_VECTORS, at->depth, &thin, &x, ahead, TILE_VECTORS * VECTOR_BYTES);

    vector *sums = at->sums + w * TILE_VECTORS;
    bool is_first = at->is_first, is_last = at->is_last;
    if (!is_first) {
        UNROLLED for (int i = 0; i < rows * TILE_VECTORS; i++) {
            tile.sums[i / TILE_VECTORS * PARTS][i % TILE_VECTORS] += sums[i];
        }
    }
    if (!is_last) {
        UNROLLED for (int i = 0; i < rows * TILE_VECTORS; i++) {
            sums[i] = outer_tile_result(&tile, i / TILE_VECTORS, i % TILE_VECTORS);
        }
    } else if (at->streams) {
        write_tile(&tile, rows, true, at->out, w, stride);
    } else {
        write_tile(&tile, rows, false, at->out, w, stride);
    }
}

INLINE void run_rows(int64_t rows, reading how, const piece *part, const strip *at, int64_t w, lookahead *ahead) {
    switch (rows) {
    case 1:
        run_tile(1, how, part, at, w, ahead);
        break;
    case 2:
        run_tile(2, how, part, at, w, ahead);
        break;
    case 3:
        run_tile(3, how, part, at, w, ahead);
        break;
    case 4:
        run_tile(4, how, part, at, w, ahead);
        break;
    case 5:
        run_tile(5, how, part, at, w, ahead);
        break;
    case 6:
        run_tile(6, how, part, at, w, ahead);
        break;
    case 7:
        run_tile(7, how, part, at, w, ahead);
        break;
    case 8:
        run_tile(8, how, part, at, w, ahead);
        break;
    }
}

/* These three stand apart from their callers, so that the loops have every register. */
static __attribute__((noinline)) void run_tile_in_place(int64_t rows, const piece *part, const strip *at, int64_t w,
                                                        lookahead *ahead) {
    run_rows(rows, IN_PLACE, part, at, w, ahead);
}

static __attribute__((noinline)) void run_copying_tile(int64_t rows, const piece *part, const strip *at,
                                                       lookahead *ahead) {
    run_rows(rows, COPYING, part, at, 0, ahead);
}

static __attribute__((noinline)) void run_tile_on_copy(int64_t rows, const piece *part, const strip *at, int64_t w,
                                                       lookahead *ahead) {
    if (COPIES_STRIPS) run_rows(rows, FROM_COPY, part, at, w, ahead);
}

/* The tile that copies waits for x, so it is the short one. The others are nearly equal. */
static split split_width(int64_t width, int64_t strips) {
    bool copies = COPIES_STRIPS && width > TILE_ROWS && strips >= LEAST_COPIED_STRIPS;
    int64_t first = copies ? max64(TILE_ROWS * 2 / 3, (width - 1) % TILE_ROWS + 1) : 0;
    int64_t tiles = ceil_div(width - first, TILE_ROWS);
    return (split){first, tiles, .rows = (width - first) / tiles, .longer_tiles = (width - first) % tiles};
}

static void run_strip(const piece *part, split width, const strip *at, lookahead *ahead) {
    bool copies = COPIES_STRIPS && width.copying_rows > 0;
    if (copies) run_copying_tile(width.copying_rows, part, at, ahead);
    for (int64_t t = 0, w = width.copying_rows; t < width.tiles; t++) {
        int64_t rows = width.rows + (t < width.longer_tiles);
        (copies ? run_tile_on_copy : run_tile_in_place)(rows, part, at, w, ahead);
        w += rows;
    }
}

static void pack_tile(const piece *part, const strip *at, int64_t w, int64_t rows) {
    const scalar *from = at->thin + w;
    scalar *to = at->packed + w * at->depth;
    for (int64_t d = 0; d < at->depth; d++, from += part->thin_stride, to += rows) {
        UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
            if (i < rows) to[i] = from[i];
        }
    }
}

static void pack_thin(const piece *part, split width, const strip *at) {
    pack_tile(part, at, 0, width.copying_rows);
    for (int64_t t = 0, w = width.copying_rows; t < width.tiles; t++) {
        int64_t rows = width.rows + (t < width.longer_tiles);
        pack_tile(part, at, w, rows);
        w += rows;
    }
}

static int64_t block_strips(const block *at) {
    return ceil_div(at->left * ceil_div(at->right, SCALAR_LANES), TILE_VECTORS);
}

static void run_block(const piece *part, split width, const block *at, vector *workspace, lookahead *ahead) {
    strip each = {.thin = (const scalar *)part->thin + at->d * part->thin_stride,
                  .depth = at->depth,
                  .packed = (scalar *)(workspace + (SUMS_BYTES + COPY_BYTES) / VECTOR_BYTES),
                  .sums = workspace,
                  .copy = workspace + SUMS_BYTES / VECTOR_BYTES,
                  .streams = part->streams && piece_fills_lines(part),
                  .is_first = at->d == 0,
                  .is_last = at->d + at->depth == part->depth};
    each.prefetches_output = each.is_last && part->streams && !each.streams;
    bool has_new_rows = at->depth < part->depth || (at->l == 0 && at->r == 0);
    if (width.copying_rows > 0 && has_new_rows) pack_thin(part, width, &each);
    int64_t l = at->l, r = at->r;
    for (int64_t strips = block_strips(at); strips > 0; strips--) {
        for (int v = 0; v < TILE_VECTORS; v++) {
            int64_t start = min64(r, part->right - SCALAR_LANES);
            each.x[v] = (const scalar *)part->x + l * part->x_left_stride + at->d * part->x_depth_stride + start;
            each.out[v] = (scalar *)part->out + l * part->out_left_stride + start;
            /* The last strip is filled by repeating the last vector. */
            if (r + SCALAR_LANES < at->r + at->right) {
                r += SCALAR_LANES;
            } else if (l + 1 < at->l + at->left) {
                l++;
                r = at->r;
            }
        }
        run_strip(part, width, &each, ahead);
        if (at->depth < part->depth) each.sums += part->width * TILE_VECTORS;
    }
}

static int64_t deepest_copied_chunk(const piece *part, bool is_bound_by_memory) {
    int64_t whole_rows = BLOCK_BYTES / (part->right * SCALAR_BYTES);
    if (is_bound_by_memory && part->depth > min64(WHOLE_DEPTH, whole_rows)) return whole_rows < 24 ? 16 : 24;
    if (part->depth <= WHOLE_DEPTH) return WHOLE_DEPTH;
    return part->width * PARTS < 48 ? 40 : 64;
}

/* Memory prefers few, long runs. Arithmetic prefers the whole depth at once, with no sums to carry. */
static int64_t deepest_chunk(const piece *part) {
    if (piece_aliases(part)) return 32;
    if (part->has_few_fill_buffers && part->depth > 128 && part->width * PARTS <= 64)
        return part->width * PARTS <= 24 ? 32 : 64;
    bool is_bound_by_memory = part->width * PARTS < ARITHMETIC_BOUND_WIDTH;
    if (COPIES_STRIPS) return deepest_copied_chunk(part, is_bound_by_memory);
    if (is_bound_by_memory) return part->depth <= 128 ? 128 : 64;
    return part->depth <= 400 ? 400 : 128;
}

/* The first block, which is as large as any. */
static block first_block(const piece *part) {
    int64_t deepest = min64(MAX_TERMS, deepest_chunk(part));
    if (COPIES_STRIPS) deepest = min64(deepest, PACKED_BYTES / (part->width * SCALAR_BYTES));
    block first = {.left = 1, .depth = even_chunk(part->depth, deepest), .right = part->right};
    /* Many tiles take so long over a block that the third-level cache will do, and longer runs prefetch better. */
    int64_t row_bytes = (COPIES_STRIPS && part->width > 4 * TILE_ROWS ? 2 : 1) * BLOCK_BYTES / first.depth;
    if (first.depth < part->depth) row_bytes = min64(row_bytes, SUMS_BYTES / part->width);
    int64_t strips = row_bytes / (TILE_VECTORS * VECTOR_BYTES), row_vectors = ceil_div(part->right, SCALAR_LANES);
    if (row_vectors > strips * TILE_VECTORS) {
        first.right = even_chunk(ceil_div(row_vectors, TILE_VECTORS), strips) * TILE_VECTORS * SCALAR_LANES;
    } else if (part->right == part->x_depth_stride) {
        int64_t slabs = strips * TILE_VECTORS / row_vectors;
        first.left = min64(part->left, slabs < TILE_VECTORS ? slabs : slabs - slabs % TILE_VECTORS);
    }
    return first;
}

static lookahead lookahead_for(const piece *part, const block *next, int64_t steps) {
    if (next->left == 0) return lookahead_idle(part->thin);
    const scalar *start = block_start(part, next);
    if (next->left == 1) return lookahead_over(start, next->depth, next->right, part->x_depth_stride, steps);
    return lookahead_over(start, next->left, next->depth * next->right, part->x_left_stride, steps);
}

void TUNED(along_right)(const piece *part, void *workspace) {
    block first = first_block(part);
    split width = split_width(part->width, block_strips(&(block){.left = part->left, .right = part->right}));
    for (block at = first, next; at.left > 0; at = next) {
        next = next_block(part, &first, at);
        lookahead ahead = lookahead_for(
            part, &next, block_strips(&at) * ceil_div(part->width, TILE_ROWS) * outer_tile_steps(at.depth));
        run_block(part, width, &at, workspace, &ahead);
    }
}
