#include "kernels/thin.h"

#include "base/sizes.h"
#include "kernels/double/loops.h"

#if defined(ISA_avx512) || defined(ISA_avx2)
#include <immintrin.h>
#endif

enum { TILE_ROWS = REGISTERS / 4, MOST_VECTORS = 3, PACKED_NUMBERS = 3584, MOST_DEPTH = 256 };
enum { NARROW_VECTORS = 2 };

/* The first `count` lanes, which may be all, and zeros. */
INLINE vector load_first(const double *source, int64_t count) {
#if defined(ISA_avx512)
    return (vector)_mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), source);
#elif defined(ISA_avx2)
    return (vector)_mm256_maskload_pd(source, (__m256i)(lane_numbers() < count));
#else
    return (vector){source[0], count > 1 ? source[1] : 0};
#endif
}

INLINE void store_first(double *target, int64_t count, vector value) {
#if defined(ISA_avx512)
    _mm512_mask_storeu_pd(target, (__mmask8)((1U << count) - 1), (__m512d)value);
#elif defined(ISA_avx2)
    _mm256_maskstore_pd(target, (__m256i)(lane_numbers() < count), (__m256d)value);
#else
    for (int i = 0; i < count; i++) target[i] = value[i];
#endif
}

/* Some rows of b, padded with zeros to `width`. */
static void pack(const thin_product *p, int64_t first, int64_t depth, int64_t width, double *packed) {
    const double *b = p->b.data + first * p->b.row_step;
    for (int64_t j = 0; j < width; j += LANES) {
        int64_t count = min64(LANES, p->columns - j);
        for (int64_t d = 0; p->b.column_step == 1 && d < depth; d++)
            store(packed + d * width + j, load_first(b + d * p->b.row_step + j, count));
        for (int64_t d = 0; p->b.column_step != 1 && d < depth; d += LANES) {
            vector square[LANES];
            UNROLLED for (int k = 0; k < LANES; k++) square[k] =
                load_first(b + (j + min64(k, count - 1)) * p->b.column_step + d, min64(LANES, depth - d));
            transpose(square, 1);
            UNROLLED for (int k = 0; k < LANES; k++) store(packed + (d + k) * width + j, square[k]);
        }
    }
}

/* Here the rows of b are whole vectors. Spare rows of the tile repeat the last one. */
INLINE void multiply_tile(const thin_product *p, int64_t row, int rows, int64_t column, int vectors) {
    vector sums[TILE_ROWS][MOST_VECTORS] = {0};
    const double *a[TILE_ROWS];
    const double *b = p->b.data + column;
    int64_t step = p->a.column_step, width = p->b.row_step;
    UNROLLED for (int i = 0; i < rows; i++) a[i] = p->a.data + min64(row + i, p->rows - 1) * p->a.row_step;
    for (int64_t place = 0, left = p->depth; left > 0; left--, place += step, b += width) {
        vector own[MOST_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) own[v] = in_register(load(b + v * LANES));
        UNROLLED for (int i = 0; i < rows; i++) {
            UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] = add_product(sums[i][v], splat(a[i][place]), own[v]);
        }
    }
    double alpha = p->alpha, beta = p->beta;
    int64_t last = min64(LANES, p->columns - column - (vectors - 1) * LANES), stride = p->c_stride,
            left = p->rows - row;
    double *c = p->c + row * stride + column;
    UNROLLED for (int i = 0; i < rows; i++, c += stride) {
        if (i == left) return;
        UNROLLED for (int v = 0; v < vectors; v++) {
            vector value = alpha * sums[i][v];
            if (beta != 0) value += beta * (v < vectors - 1 ? load(c + v * LANES) : load_first(c + v * LANES, last));
            if (v < vectors - 1) store(c + v * LANES, value);
            if (v == vectors - 1) store_first(c + v * LANES, last, value);
        }
    }
}

/* Four vectors go as two and two, since a tile of one would wait for its loads. */
INLINE void multiply_rows(const thin_product *p, int64_t row, int rows) {
    for (int64_t column = 0, vectors = 0; column < p->columns; column += vectors * LANES) {
        int64_t left = ceil_div(p->columns - column, LANES);
        vectors = left == 4 ? 2 : min64(left, MOST_VECTORS);
        if (vectors == 3) multiply_tile(p, row, rows, column, 3);
        if (vectors == 2) multiply_tile(p, row, rows, column, 2);
        if (vectors == 1) multiply_tile(p, row, rows, column, 1);
    }
}

static void multiply_tiles(const thin_product *p) {
    int64_t row = 0;
    for (; p->rows - row > TILE_ROWS / 2; row += TILE_ROWS) multiply_rows(p, row, TILE_ROWS);
    if (row < p->rows) multiply_rows(p, row, TILE_ROWS / 2);
}

/* Vector k of the rows of some columns. */
INLINE vector interleave(const vector *columns, int count, int k) {
    lane_indices places = lane_numbers() + k * LANES, column = places % count;
    lane_indices source = places / count + (column & 1) * LANES;
    vector result = shuffle(columns[0], columns[1], source);
    UNROLLED for (int j = 2; j < count; j += 2) result =
        shuffle(result, shuffle(columns[j], columns[j + 1], source), lane_numbers() + ((column >= j) & LANES));
    return result;
}

INLINE void multiply_narrow_tile(const thin_product *p, int columns, int64_t row, int vectors) {
    vector sums[NARROW_VECTORS][LANES] = {0};
    int64_t last = min64(LANES, p->rows - row - (vectors - 1) * LANES);
    const double *a = p->a.data + row, *b = p->b.data;
    for (int64_t left = p->depth; left > 0; left--, a += p->a.column_step, b += p->b.row_step) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            vector own = v < vectors - 1 || last == LANES ? load(a + v * LANES) : load_first(a + v * LANES, last);
            UNROLLED for (int j = 0; j < columns; j++) sums[v][j] =
                add_product(sums[v][j], splat(b[j * p->b.column_step]), own);
        }
    }
    double alpha = p->alpha, beta = p->beta, *c = p->c + row * columns;
    int64_t left = (p->rows - row) * columns;
    UNROLLED for (int k = 0; k < vectors * columns; k++, c += LANES, left -= LANES) {
        vector value = alpha * interleave(sums[k / columns], columns, k % columns);
        if (left > 0 && beta != 0) value += beta * load_first(c, min64(left, LANES));
        if (left >= LANES) store(c, value);
        if (left > 0 && left < LANES) store_first(c, left, value);
    }
}

/* So few columns would leave most of a vector empty. Here the vectors run down the rows, and nothing is packed. */
INLINE void multiply_narrow(const thin_product *p, int columns) {
    int64_t row = 0;
    for (; p->rows - row > LANES; row += NARROW_VECTORS * LANES) multiply_narrow_tile(p, columns, row, NARROW_VECTORS);
    if (row < p->rows) multiply_narrow_tile(p, columns, row, 1);
}

static __attribute__((noinline)) void multiply_packed(const thin_product *whole) {
    _Alignas(64) double packed[PACKED_NUMBERS];
    int64_t width = ceil_div(whole->columns, LANES) * LANES;
    int64_t most = min64(MOST_DEPTH, PACKED_NUMBERS / width / LANES * LANES);
    thin_product p = *whole;
    p.b = (strided){packed, width, 1};
    for (int64_t first = 0; first < whole->depth; first += most, p.beta = 1) {
        p.depth = min64(most, whole->depth - first);
        p.a.data = whole->a.data + first * p.a.column_step;
        pack(whole, first, p.depth, width, packed);
        multiply_tiles(&p);
    }
}

static void multiply(const thin_product *p) {
    /* So few rows do not repay packing b, and so short a depth stays in the cache without it. */
    enum { FEW = 4 * TILE_ROWS };
    if (p->b.column_step == 1 && p->columns % LANES == 0 && p->rows <= FEW && p->depth <= FEW)
        multiply_tiles(p);
    else if (p->columns > LANES || p->a.row_step != 1 || p->c_stride != p->columns)
        multiply_packed(p);
    else
        UNROLLED for (int columns = 1; columns <= LANES; columns++) if (p->columns == columns)
            multiply_narrow(p, columns);
}

static void scale_columns(int64_t rows, int64_t columns, double *x, int64_t stride, const double *factors) {
    enum { STRIP = 64 };
    for (int64_t first = 0; first < rows; first += STRIP)
        for (int64_t j = 0; j < columns; j += LANES) {
            int64_t count = min64(LANES, columns - j);
            vector by = load_first(factors + j, count);
            for (int64_t i = first, end = min64(rows, first + STRIP); i < end; i++)
                store_first(x + i * stride + j, count, by * load_first(x + i * stride + j, count));
        }
}

static void add_column_products(int64_t rows, int64_t columns, strided x, strided y, double *sums) {
    enum { STRIP = 32 };
    for (int64_t first = 0; first < rows; first += STRIP)
        for (int64_t j = 0; j < columns; j += LANES) {
            int64_t count = min64(LANES, columns - j);
            vector sum = {0};
            for (int64_t i = first, end = min64(rows, first + STRIP); i < end; i++)
                sum += load_first(x.data + i * x.row_step + j, count) * load_first(y.data + i * y.row_step + j, count);
            store_first(sums + j, count, sum + load_first(sums + j, count));
        }
}

const thin_loops TUNED(thin) = {LANES >= 4, multiply, scale_columns, add_column_products, TUNED(inverse_roots)};
