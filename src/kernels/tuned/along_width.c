/* Scalars of x, times vectors of the thin matrix along its width: for a width that fills them, or where
 * neither axis of x does.
 *
 * A fiber is the depth of x at one (l, r). The rows of a tile are consecutive fibers, from one slab or several. */
#include "kernels/tuned/methods.h"
#include "kernels/tuned/outer_tile.h"

enum {
    PACKED_BYTES = KERNEL_WORKSPACE_BYTES / 2,
    GROUP_TILES = 4,
    TILE_WIDTH = TILE_VECTORS * SCALAR_LANES,
    WIDE_ROWS = TILE_SUMS / MOST_VECTORS / PARTS, /* for a width that is a multiple of MOST_VECTORS vectors */
};

/* A range of the depth. */
typedef struct chunk {
    int64_t start, depth;
    int64_t rows, tile_width; /* of a tile; the last may be narrower */
    scalar *packed;           /* [tile][depth][its whole vectors], padded with zeros */
} chunk;

/* Fewer than a tile's rows are filled out by repeating the last. */
typedef struct fibers {
    int count;
    const scalar *x[TILE_ROWS];
    scalar *out[TILE_ROWS];
} fibers;

/* `results` is [count][columns] vectors. */
INLINE void scatter(int count, int columns, const piece *part, const chunk *range, const fibers *rows, int64_t w,
                    const scalar *results) {
    int64_t tile_width = columns * SCALAR_LANES;
    int64_t width = min64(tile_width, part->width - w), stride = part->out_width_stride;
    for (int64_t j = 0, offset = w * stride; j < width; j++, offset += stride) {
        if (range->start == 0) {
            UNROLLED for (int i = 0; i < count; i++) rows->out[i][offset] = results[i * tile_width + j];
        } else {
            for (int i = 0; i < rows->count; i++) rows->out[i][offset] += results[i * tile_width + j];
        }
    }
}

INLINE operand fiber_operand(int count, const fibers *rows, int64_t stride) {
    operand x = {.start = rows->x[0], .stride = stride};
    UNROLLED for (int i = 0; i < count; i++) x.offsets[i] = rows->x[i] - rows->x[0];
    return x;
}

INLINE void run_tile(int count, int columns, const piece *part, const chunk *range, const fibers *rows, int64_t w,
                     lookahead *ahead) {
    operand x = fiber_operand(count, rows, part->x_depth_stride);
    operand thin = packed_operand(columns, range->packed + w * range->depth);
    int64_t stride = part->out_width_stride;
    if (part->streams && stride > 1)
        prefetch_output(rows->out[0] + w * stride, columns * SCALAR_LANES, stride, count * SCALAR_BYTES);
    outer_tile tile;
    outer_tile_sum(&tile, count, columns, range->depth, &x, &thin, ahead, count * SCALAR_BYTES);

    _Alignas(vector) scalar results[TILE_ROWS * TILE_WIDTH];
    bool is_direct = stride == 1 && range->start == 0 && w + columns * SCALAR_LANES <= part->width;
    UNROLLED for (int i = 0; i < count; i++) {
        scalar *target = is_direct ? rows->out[i] + w : results + i * columns * SCALAR_LANES;
        UNROLLED for (int v = 0; v < columns; v++) store(target + v * SCALAR_LANES, outer_tile_result(&tile, i, v));
    }
    if (!is_direct) scatter(count, columns, part, range, rows, w, results);
}

static bool takes_pairs(const piece *part) {
    return outer_tile_takes_pairs(part) && part->x_depth_stride == 1;
}

/* Two indices of the depth at a step. The last step of an odd depth overlaps the one before. */
static __attribute__((noinline)) void run_pairs(const piece *part, const chunk *range, const fibers *rows,
                                                lookahead *ahead) {
    operand x = fiber_operand(TILE_ROWS, rows, 2);
    operand thin = packed_operand(TILE_VECTORS, range->packed);
    x.is_paired = true;
    outer_tile tile;
    outer_tile_sum(&tile, TILE_ROWS, TILE_VECTORS, range->depth / 2, &x, &thin, ahead, 2 * TILE_ROWS * SCALAR_BYTES);
    x.start--;
    if (range->depth % 2) outer_tile_step(&tile, TILE_ROWS, TILE_VECTORS, &x, &thin);

    _Alignas(vector) scalar results[TILE_ROWS * 2 * SCALAR_LANES];
    lane_indices even = 2 * lane_numbers();
    UNROLLED for (int i = 0; i < 2 * TILE_ROWS; i++) {
        vector low = tile.sums[i / 2][i % 2 ? TILE_VECTORS - 1 : 0], high = tile.sums[i / 2][1];
        store(results + i * SCALAR_LANES, shuffle(low, high, even) + shuffle(low, high, even + 1));
    }
    scatter(TILE_ROWS, 2, part, range, rows, 0, results);
}

static int64_t tile_vectors(const piece *part, const chunk *range, int64_t w) {
    return ceil_div(min64(range->tile_width, part->width - w), SCALAR_LANES);
}

static __attribute__((noinline)) void run_fibers(const piece *part, const chunk *range, const fibers *rows,
                                                 lookahead *ahead) {
    for (int64_t w = 0; w < part->width; w += range->tile_width) {
        int64_t columns = tile_vectors(part, range, w);
        if (columns == 1)
            run_tile(TILE_ROWS, 1, part, range, rows, w, ahead);
        else if (columns == TILE_VECTORS)
            run_tile(TILE_ROWS, TILE_VECTORS, part, range, rows, w, ahead);
        else if (REGISTERS == 32 && columns == MOST_VECTORS)
            run_tile(WIDE_ROWS, MOST_VECTORS, part, range, rows, w, ahead);
        else if (TILE_VECTORS > 2)
            run_tile(TILE_ROWS, 2, part, range, rows, w, ahead);
    }
}

static void run_slabs(const piece *part, const chunk *range, int64_t l, int64_t end, lookahead *ahead) {
    const scalar *x = (const scalar *)part->x + range->start * part->x_depth_stride;
    for (int64_t r = 0; l < end;) {
        fibers rows;
        rows.count = 0;
        UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
            if (i == range->rows) break;
            int64_t slab = l < end ? l : end - 1, place = l < end ? r : part->right - 1;
            rows.x[i] = x + slab * part->x_left_stride + place;
            rows.out[i] = (scalar *)part->out + slab * part->out_left_stride + place;
            rows.count += l < end;
            if (++r < part->right) continue;
            r = 0;
            l++;
        }
        (takes_pairs(part) ? run_pairs : run_fibers)(part, range, &rows, ahead);
    }
}

static void run_chunk(const piece *part, const chunk *range, int64_t begin, int64_t end) {
    const scalar *x = (const scalar *)part->x + range->start * part->x_depth_stride;
    int64_t length = range->depth * part->x_depth_stride, stride = part->x_left_stride;
    int64_t group = GROUP_TILES * range->rows, lead = lookahead_lead(length, range->rows, group);
    int64_t steps = GROUP_TILES * part->right * ceil_div(part->width, range->tile_width) *
                    outer_tile_steps(takes_pairs(part) ? range->depth / 2 : range->depth);
    for (int64_t l = begin; l < end; l += group) {
        lookahead ahead = l + lead < part->left ? lookahead_over(x + (l + lead) * stride, group, length, stride, steps)
                                                : lookahead_idle(range->packed);
        run_slabs(part, range, l, min64(end, l + group), &ahead);
    }
}

/* The last vector of a row is padded with zeros. */
static void pack_thin(const piece *part, const chunk *range) {
    int64_t width = part->width, stride = part->thin_stride, depth = range->depth;
    const scalar *thin = (const scalar *)part->thin + range->start * stride;
    for (int64_t w = 0; w < width; w += range->tile_width) {
        int64_t used = min64(range->tile_width, width - w), padded = tile_vectors(part, range, w) * SCALAR_LANES;
        int64_t whole = used - used % SCALAR_LANES;
        scalar *packed = range->packed + w * depth;
        for (int64_t d = 0; d < depth; d++, packed += padded) {
            const scalar *row = thin + d * stride + w;
            for (int64_t j = 0; j < whole; j += SCALAR_LANES) store(packed + j, in_register(load(row + j)));
            if (whole == used) continue;
            store(packed + whole, (vector){0});
            memcpy(packed + whole, row + whole, (size_t)(used - whole) * sizeof(scalar));
        }
    }
}

static void pack_pairs(const piece *part, const chunk *range) {
    const scalar *thin = (const scalar *)part->thin + range->start * part->thin_stride;
    memset(range->packed, 0, (size_t)(ceil_div(range->depth, 2) * TILE_WIDTH) * sizeof(scalar));
    for (int64_t d = 0; d < range->depth; d++) {
        scalar *step = range->packed + d / 2 * TILE_WIDTH + (d % 2 || d == range->depth - 1);
        for (int64_t w = 0; w < part->width; w++) step[2 * w] = thin[d * part->thin_stride + w];
    }
}

void TUNED(along_width)(const piece *part, void *workspace) {
    int64_t vectors = ceil_div(part->width, SCALAR_LANES);
    bool is_wide = REGISTERS == 32 && vectors % MOST_VECTORS == 0;
    int64_t chunk_depth = even_chunk(
        part->depth, min64(takes_pairs(part) ? 2 * MAX_TERMS : MAX_TERMS, PACKED_BYTES / (vectors * VECTOR_BYTES)));
    int64_t block_slabs = chunk_depth < part->depth ? ceil_div(BLOCK_FIBERS, part->right) : part->left;
    chunk range = {.rows = is_wide ? WIDE_ROWS : TILE_ROWS,
                   .tile_width = (is_wide ? MOST_VECTORS : TILE_VECTORS) * SCALAR_LANES,
                   .packed = workspace};
    for (int64_t l = 0; l < part->left; l += block_slabs) {
        for (range.start = 0; range.start < part->depth; range.start += chunk_depth) {
            range.depth = min64(chunk_depth, part->depth - range.start);
            (takes_pairs(part) ? pack_pairs : pack_thin)(part, &range);
            run_chunk(part, &range, l, min64(part->left, l + block_slabs));
        }
    }
}
