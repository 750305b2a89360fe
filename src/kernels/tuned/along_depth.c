/* Dot products of contiguous rows of x with columns of the thin matrix, so that no width wastes lanes.
 *
 * A complex column t becomes two real ones, conj(t) and i conj(t), whose dot products with a row are the real and
 * imaginary parts of the result. The last vector of a row overlaps the one before, and meets zeros where it does. */
#include "kernels/tuned/lookahead.h"
#include "kernels/tuned/methods.h"
#include "kernels/tuned/stream.h"

enum {
    PACKED_BYTES = KERNEL_WORKSPACE_BYTES / 2,
    ROWS = IS_COMPLEX ? DOT_COMPLEX_ROWS : DOT_REAL_ROWS,
    COLUMNS = REGISTERS * 3 / 4 / ROWS / PARTS,
    SUMS = ROWS * COLUMNS * PARTS,
    GROUP_TILES = 4, /* whose output fills cache lines */
    GROUP_ROWS = GROUP_TILES * ROWS,
    BLOCK_ROWS = BLOCK_TILES * ROWS,
};

/* A range of the depth. */
typedef struct chunk {
    int64_t start, steps;
    int64_t last;                        /* where the last vector begins, from `start` */
    int64_t tiles, columns, wider_tiles; /* the first tiles have one column more */
    vector *packed;                      /* [tile][step][column][part] */
    bool streams;
} chunk;

/* Half of the result's lanes hold sums of two lanes of a, `distance` apart, and the other half those of b. */
INLINE vector fold(vector a, vector b, int distance) {
    lane_indices lanes = lane_numbers(), from_b = ((lanes & distance) != 0) & LANES;
    return shuffle(a, b, (lanes & ~distance) + from_b) + shuffle(a, b, (lanes | distance) + from_b);
}

INLINE int fold_pairs(vector *sums, int count, int distance) {
    if (distance >= LANES) return count;
    UNROLLED for (int i = 0; i < count; i += 2) sums[i / 2] = fold(sums[i], sums[i + (i + 1 < count)], distance);
    return (count + 1) / 2;
}

/* totals[i] is the sum of the lanes of sums[i]. It is written in whole vectors. */
INLINE void sum_lanes(vector *sums, int count, scalar *totals) {
    count = fold_pairs(sums, fold_pairs(sums, fold_pairs(sums, fold_pairs(sums, count, 1), 2), 4), 8);
    UNROLLED for (int i = 0; i < count; i++) store(totals + i * SCALAR_LANES, sums[i]);
}

INLINE void add_step(vector *sums, int columns, const scalar *const *x, int64_t offset, const vector *thin) {
    UNROLLED for (int i = 0; i < ROWS; i++) {
        vector row = in_register(load(x[i] + offset));
        UNROLLED for (int j = 0; j < columns * PARTS; j++) {
            sums[(j / PARTS * ROWS + i) * PARTS + j % PARTS] += row * thin[j];
        }
    }
}

/* totals is [column][row]. */
INLINE void run_tile(int columns, const chunk *range, const scalar *const *x, const vector *thin, scalar *totals,
                     lookahead *ahead) {
    if (columns > COLUMNS) return;
    uintptr_t next = ahead->next;
    vector sums[SUMS];
    UNROLLED for (int i = 0; i < ROWS * columns * PARTS; i++) sums[i] = (vector){0};
    for (int64_t offset = 0, last = range->last; offset < last; offset += SCALAR_LANES, thin += columns * PARTS) {
        add_step(sums, columns, x, offset, thin);
        next = lookahead_step(ahead, next, ROWS * VECTOR_BYTES);
    }
    add_step(sums, columns, x, range->last, thin);
    ahead->next = lookahead_step(ahead, next, ROWS * VECTOR_BYTES);
    sum_lanes(sums, ROWS * columns * PARTS, totals);
}

/* Apart from its callers, so that the loops have every register. */
static __attribute__((noinline)) void run_columns(int64_t columns, const chunk *range, const scalar *const *x,
                                                  const vector *thin, scalar *totals, lookahead *ahead) {
    switch (columns) {
    case 1:
        run_tile(1, range, x, thin, totals, ahead);
        break;
    case 2:
        run_tile(2, range, x, thin, totals, ahead);
        break;
    case 3:
        run_tile(3, range, x, thin, totals, ahead);
        break;
    case 4:
        run_tile(4, range, x, thin, totals, ahead);
        break;
    case 5:
        run_tile(5, range, x, thin, totals, ahead);
        break;
    case 6:
        run_tile(6, range, x, thin, totals, ahead);
        break;
    }
}

/* totals is [column][row]. Rows past the end repeat the last. */
static void run_rows(const piece *part, const chunk *range, int64_t l, scalar *totals, lookahead *ahead) {
    const scalar *x[ROWS];
    UNROLLED for (int i = 0; i < ROWS; i++) {
        x[i] = (const scalar *)part->x + min64(l + i, part->left - 1) * part->x_left_stride + range->start;
    }
    for (int64_t t = 0, w = 0; t < range->tiles; t++) {
        int64_t columns = range->columns + (t < range->wider_tiles);
        run_columns(columns, range, x, range->packed + w * PARTS * range->steps, totals + w * ROWS, ahead);
        w += columns;
    }
}

/* A whole group's totals for one column, where they are contiguous in the output. */
INLINE void write_column(const piece *part, const chunk *range, const scalar *restrict totals, scalar *restrict out) {
    int64_t tile_stride = part->width * ROWS;
    if (range->streams && starts_line(out)) {
        UNROLLED for (int i = 0; i < GROUP_ROWS; i += QUANTUM)
            stream_quantum(out + i, totals + i / ROWS * tile_stride + i % ROWS);
        return;
    }
    if (range->start > 0) {
        UNROLLED for (int i = 0; i < GROUP_ROWS; i++) out[i] += totals[i / ROWS * tile_stride + i % ROWS];
    } else {
        UNROLLED for (int t = 0; t < GROUP_TILES; t++)
            memcpy(out + t * ROWS, totals + t * tile_stride, ROWS * sizeof(scalar));
    }
    UNROLLED for (int i = 0; i < GROUP_ROWS; i += LINE_SCALARS)
        prefetch((uintptr_t)(out + i) + 2 * GROUP_ROWS * sizeof(scalar));
}

static void write_group(const piece *part, const chunk *range, int64_t l, const scalar *totals) {
    int64_t rows = min64(GROUP_ROWS, part->left - l), width = part->width, stride = part->out_width_stride;
    scalar *out = (scalar *)part->out + l * part->out_left_stride;
    if (rows == GROUP_ROWS && part->out_left_stride == 1) {
        for (int64_t w = 0; w < width; w++) write_column(part, range, totals + w * ROWS, out + w * stride);
        return;
    }
    for (int64_t i = 0; i < rows; i++, out += part->out_left_stride) {
        const scalar *row = totals + i / ROWS * width * ROWS + i % ROWS;
        for (int64_t w = 0; w < width; w++)
            out[w * stride] = range->start > 0 ? out[w * stride] + row[w * ROWS] : row[w * ROWS];
    }
}

/* The first `skip` lanes are zero. */
INLINE void pack_vector(const scalar *column, int64_t stride, int64_t skip, vector *packed) {
    real *lanes = (real *)packed;
    UNROLLED for (int i = 0; i < LANES; i += PARTS) {
        const real *value = (const real *)(column + i / PARTS * stride);
        bool is_kept = i / PARTS >= skip;
        lanes[i] = is_kept ? value[0] : 0;
        if (!IS_COMPLEX) continue;
        lanes[LANES + i + 1] = lanes[i];
        lanes[LANES + i] = is_kept ? value[1] : 0;
        lanes[i + 1] = -lanes[LANES + i];
    }
}

static void pack_thin(const piece *part, const chunk *range) {
    int64_t stride = part->thin_stride, overlap = (range->steps - 1) * SCALAR_LANES - range->last;
    const scalar *thin = (const scalar *)part->thin + range->start * stride;
    vector *packed = range->packed;
    for (int64_t t = 0; t < range->tiles; t++) {
        int64_t columns = range->columns + (t < range->wider_tiles);
        for (int64_t d = 0; d < range->last; d += SCALAR_LANES)
            for (int64_t j = 0; j < columns; j++, packed += PARTS)
                pack_vector(thin + d * stride + j, stride, 0, packed);
        for (int64_t j = 0; j < columns; j++, packed += PARTS)
            pack_vector(thin + range->last * stride + j, stride, overlap, packed);
        thin += columns;
    }
}

static void run_chunk(const piece *part, const chunk *range, int64_t begin, int64_t end) {
    int64_t length = range->last + SCALAR_LANES, stride = part->x_left_stride;
    int64_t lead = lookahead_lead(length, ROWS, GROUP_ROWS);
    int64_t steps = GROUP_TILES * range->tiles * range->steps;
    const scalar *x = (const scalar *)part->x + range->start;
    scalar *totals = (scalar *)range->packed + PACKED_BYTES / SCALAR_BYTES; /* [tile of rows][column][row] */
    for (int64_t l = begin; l < end; l += GROUP_ROWS) {
        lookahead ahead = l + lead < part->left
                              ? lookahead_over(x + (l + lead) * stride, GROUP_ROWS, length, stride, steps)
                              : lookahead_idle(totals);
        for (int64_t i = 0; i < GROUP_ROWS && l + i < end; i += ROWS)
            run_rows(part, range, l + i, totals + i * part->width, &ahead);
        write_group(part, range, l, totals);
    }
}

void TUNED(along_depth)(const piece *part, void *workspace) {
    int64_t chunk_bytes = min64(CHUNK_BYTES, PACKED_BYTES / (part->width * PARTS));
    int64_t steps = even_chunk(ceil_div(part->depth, SCALAR_LANES), min64(MAX_TERMS, chunk_bytes / VECTOR_BYTES));
    int64_t chunk_depth = steps * SCALAR_LANES, block_rows = chunk_depth < part->depth ? BLOCK_ROWS : part->left;
    int64_t tiles = ceil_div(part->width, COLUMNS);
    chunk range = {.tiles = tiles,
                   .columns = part->width / tiles,
                   .wider_tiles = part->width % tiles,
                   .packed = workspace,
                   .streams = part->streams && chunk_depth >= part->depth};
    for (int64_t l = 0; l < part->left; l += block_rows) {
        for (range.start = 0; range.start < part->depth; range.start += chunk_depth) {
            int64_t length = min64(chunk_depth, part->depth - range.start);
            range.steps = ceil_div(length, SCALAR_LANES);
            range.last = length - SCALAR_LANES;
            pack_thin(part, &range);
            run_chunk(part, &range, l, min64(part->left, l + block_rows));
        }
    }
}
