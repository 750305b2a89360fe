#include "kernels/gaps.h"

#include <math.h>

#include "kernels/tuned/outer_tile.h"

enum { FETCH_AHEAD = GAP_AHEAD_BYTES / SCALAR_BYTES, ROW_VECTORS = 8 };

/* The model's values in the missing lanes, and x in the others. */
INLINE vector filled(vector x, vector fitted, lane_indices missing) {
    return (vector)(((lane_indices)fitted & missing) | ((lane_indices)x & ~missing));
}

/* One word of the mask. So few squares are summed well enough in the elements' own precision. */
INLINE double impute_word(scalar *x, const scalar *values, mask_word bits) {
    vector squares = {0};
    double sum = 0;
    UNROLLED for (int i = 0; i < MASK_WORD_BITS; i += SCALAR_LANES) {
        vector fitted = load(values + i);
        vector kept = filled(load(x + i), fitted, lanes_of_bits(bits >> i));
        __builtin_prefetch(x + i + FETCH_AHEAD);
        if (bits) store(x + i, kept);
        squares += (kept - fitted) * (kept - fitted);
    }
    UNROLLED for (int lane = 0; lane < LANES; lane++) sum += squares[lane];
    return sum;
}

/* The compiler makes vectors of this loop. */
INLINE mask_word take_word(int64_t count, real *parts) {
    mask_word bits = 0;
    for (int64_t i = 0; i < count; i++) {
        real *entry = parts + i * PARTS;
        mask_word missing = (mask_word)isunordered(entry[0], entry[PARTS - 1]);
        bits |= missing << i;
        for (int part = 0; part < PARTS; part++) entry[part] = missing ? 0 : entry[part];
    }
    return bits;
}

static void take_missing(int64_t count, void *x, mask_word *mask) {
    scalar *own = x;
    for (; count >= MASK_WORD_BITS; count -= MASK_WORD_BITS, own += MASK_WORD_BITS)
        *mask++ = take_word(MASK_WORD_BITS, (real *)own);
    *mask = take_word(count, (real *)own);
}

static double impute(int64_t count, void *x, const void *values, const mask_word *mask, int64_t first_bit) {
    scalar *own = x;
    const scalar *fitted = values;
    double sum = 0;
    for (int64_t i = 0; i < count;) {
        if ((first_bit + i) % MASK_WORD_BITS == 0 && i + MASK_WORD_BITS <= count) {
            sum += impute_word(own + i, fitted + i, mask ? mask[(first_bit + i) / MASK_WORD_BITS] : 0);
            i += MASK_WORD_BITS;
            continue;
        }
        if (mask && mask_is_set(mask, first_bit + i)) own[i] = fitted[i];
        sum += squared(own[i] - fitted[i]);
        i++;
    }
    return sum;
}

/* A tile at an edge of x overlaps the one before it, and so begins with rows or lanes that are done. */
typedef struct corner {
    int64_t row, column;
    int64_t rows_done, lanes_done;
} corner;

INLINE void multiply_tile(outer_tile *tile, int vectors, const product_model *job, corner at) {
    operand slow = {.start = (const scalar *)job->slow + at.row, .stride = job->rows};
    operand fast = packed_operand(vectors, (const scalar *)job->fast + at.column);
    fast.stride = job->columns;
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) slow.offsets[i] = i;
    outer_tile_clear(tile, TILE_ROWS, vectors);
    for (int64_t d = job->depth; d > 0; d--) outer_tile_step(tile, TILE_ROWS, vectors, &slow, &fast);
}

INLINE vector impute_tile(int vectors, const product_model *job, corner at) {
    outer_tile tile;
    multiply_tile(&tile, vectors, job, at);
    vector squares = {0};
    lane_indices fresh = lane_numbers() >= (lane_index)at.lanes_done;
    int64_t columns = job->columns, place = at.row * columns + at.column;
    UNROLLED for (int i = 0; i < TILE_ROWS; i++, place += columns) {
        if (i < at.rows_done) continue;
        scalar *x = (scalar *)job->x + place;
        mask_word bits = job->mask ? mask_bits_from(job->mask, job->first_bit + place) : 0;
        UNROLLED for (int v = 0; v < vectors; v++, x += SCALAR_LANES, bits >>= SCALAR_LANES) {
            vector fitted = outer_tile_result(&tile, i, v);
            vector kept = filled(load(x), fitted, lanes_of_bits(bits));
            prefetch((uintptr_t)x + (uintptr_t)(TILE_ROWS * SCALAR_BYTES * columns));
            if (job->momentum != 0)
                store(x,
                      filled(load(x), load(x) + (real)job->momentum * (load(x) - fitted), lanes_of_bits(bits) & fresh));
            else if (job->fills)
                store(x, kept);
            squares += (kept - fitted) * (kept - fitted);
        }
    }
    return (vector)((lane_indices)squares & fresh);
}

static double impute_product(const product_model *given) {
    typedef double wide_vector __attribute__((vector_size(LANES * sizeof(double))));
    enum { TILE_COLUMNS = TILE_VECTORS * SCALAR_LANES };
    const product_model job = *given; /* which no store to x can change */
    wide_vector squares = {0};
    double sum = 0;
    for (int64_t row = 0; row < job.rows; row += TILE_ROWS) {
        corner at = {.row = min64(row, job.rows - TILE_ROWS)};
        at.rows_done = row - at.row;
        for (; at.column + TILE_COLUMNS <= job.columns; at.column += TILE_COLUMNS)
            squares += __builtin_convertvector(impute_tile(TILE_VECTORS, &job, at), wide_vector);
        for (int64_t column = at.column; column < job.columns; column += SCALAR_LANES) {
            at.column = min64(column, job.columns - SCALAR_LANES);
            at.lanes_done = (column - at.column) * PARTS;
            squares += __builtin_convertvector(impute_tile(1, &job, at), wide_vector);
        }
    }
    UNROLLED for (int lane = 0; lane < LANES; lane++) sum += squares[lane];
    return sum;
}

INLINE vector product(vector a, vector b) {
    if (!IS_COMPLEX) return a * b;
    return shuffle(a, a, lane_numbers() & ~1) * b + times_i(shuffle(a, a, lane_numbers() | 1) * b);
}

/* These two take as many columns from `first` on as fill some vectors, which stay in registers. */
INLINE void sum_vectors(int vectors, run_table runs, int64_t first, const scalar *row, scalar *sums) {
    vector totals[ROW_VECTORS] = {0};
    for (int64_t run = 0; run < runs.count; run++) {
        const scalar *start = (const scalar *)runs.table + runs.edges[2 * run] * runs.width + first;
        const scalar *end = (const scalar *)runs.table + runs.edges[2 * run + 1] * runs.width + first;
        UNROLLED for (int v = 0; v < vectors; v++) {
            totals[v] += load(end + v * SCALAR_LANES) - load(start + v * SCALAR_LANES);
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++, first += SCALAR_LANES)
        store(sums + first, load(sums + first) + product(load(row + first), totals[v]));
}

INLINE void spread_vectors(int vectors, run_table runs, int64_t first, const scalar *a, const scalar *b) {
    vector values[ROW_VECTORS] = {0};
    UNROLLED for (int v = 0; v < vectors; v++) values[v] =
        product(load(a + first + v * SCALAR_LANES), load(b + first + v * SCALAR_LANES));
    for (int64_t run = 0; run < runs.count; run++) {
        scalar *start = (scalar *)runs.table + runs.edges[2 * run] * runs.width + first;
        scalar *end = (scalar *)runs.table + runs.edges[2 * run + 1] * runs.width + first;
        UNROLLED for (int v = 0; v < vectors; v++) {
            store(start + v * SCALAR_LANES, load(start + v * SCALAR_LANES) + values[v]);
            store(end + v * SCALAR_LANES, load(end + v * SCALAR_LANES) - values[v]);
        }
    }
}

static void sum_runs(const run_table *runs, const void *row, void *sums) {
    int64_t j = 0;
    for (; j + ROW_VECTORS * SCALAR_LANES <= runs->width; j += ROW_VECTORS * SCALAR_LANES)
        sum_vectors(ROW_VECTORS, *runs, j, row, sums);
    for (; j < runs->width; j += SCALAR_LANES) sum_vectors(1, *runs, j, row, sums);
}

static void spread_runs(const run_table *runs, const void *a, const void *b) {
    int64_t j = 0;
    for (; j + ROW_VECTORS * SCALAR_LANES <= runs->width; j += ROW_VECTORS * SCALAR_LANES)
        spread_vectors(ROW_VECTORS, *runs, j, a, b);
    for (; j < runs->width; j += SCALAR_LANES) spread_vectors(1, *runs, j, a, b);
}

enum { LISTED_AT_ONCE = 8 };

typedef struct row_list {
    int64_t count, width;
    const scalar *table;
    uint16_t index[MOST_CHOSEN_ROWS + LISTED_AT_ONCE];
} row_list;

/* A loop that ended at each word's last bit would be mispredicted each time. So it writes a few places too many. */
INLINE int64_t list_bits(const mask_word *words, int64_t count, uint16_t *list) {
    const mask_word last = (mask_word)1 << (MASK_WORD_BITS - 1);
    int64_t length = 0;
    for (int64_t w = 0; w < count; length += __builtin_popcountll(words[w++])) {
        mask_word bits = words[w];
        uint16_t *next = list + length;
        do {
            UNROLLED for (int i = 0; i < LISTED_AT_ONCE; i++, bits &= bits - 1) {
                *next++ = (uint16_t)(w * MASK_WORD_BITS + __builtin_ctzll(bits | last));
                __asm__("" : "+r"(next)); /* or the compiler would gather the places into a vector, which is slower */
            }
        } while (bits);
    }
    return length;
}

enum { GRAM_ROWS = REGISTERS / 4 / PARTS, FIRST_TILE_IS_ONE_VECTOR = GRAM_ROWS == (int)SCALAR_LANES };

INLINE void add_to_square(outer_tile *tile, int rows, int vectors, int64_t width, scalar *sums) {
    UNROLLED for (int i = 0; i < rows; i++, sums += width) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            if (IS_COMPLEX) tile->sums[i * PARTS + IS_COMPLEX][v] *= -1; /* which conjugates the left */
            store(sums + v * SCALAR_LANES, load(sums + v * SCALAR_LANES) + outer_tile_result(tile, i, v));
        }
    }
}

/* `with_first` sums the square's first tile in the same loop. Alone, it would wait for each row to come from the cache.
 */
INLINE void add_gram_tile(int rows, int vectors, bool with_first, const row_list *z, int64_t row, int64_t column,
                          scalar *square) {
    outer_tile tile, first;
    int64_t width = z->width;
    operand left = {0};
    operand right = packed_operand(vectors, NULL);
    UNROLLED for (int i = 0; i < GRAM_ROWS; i++) left.offsets[i] = i;
    outer_tile_clear(&tile, rows, vectors);
    outer_tile_clear(&first, GRAM_ROWS, with_first);
    for (int64_t k = 0; k < z->count; k++) {
        const scalar *chosen = z->table + z->index[k] * width;
        left.start = right.start = chosen;
        if (with_first) outer_tile_step(&first, GRAM_ROWS, 1, &left, &right);
        left.start = chosen + row;
        right.start = chosen + column;
        outer_tile_step(&tile, rows, vectors, &left, &right);
    }
    add_to_square(&first, GRAM_ROWS, with_first, width, square);
    add_to_square(&tile, rows, vectors, width, square + row * width + column);
}

INLINE void add_gram_rows(int rows, const row_list *z, int64_t row, scalar *square) {
    if (FIRST_TILE_IS_ONE_VECTOR && row == GRAM_ROWS) {
        add_gram_tile(rows, 2, true, z, GRAM_ROWS, 0, square);
        return;
    }
    for (int64_t column = 0; column < row + rows; column += 3 * SCALAR_LANES) {
        int64_t vectors = ceil_div(row + rows - column, SCALAR_LANES);
        if (vectors >= 3) add_gram_tile(rows, 3, false, z, row, column, square);
        if (vectors == 2) add_gram_tile(rows, 2, false, z, row, column, square);
        if (vectors == 1) add_gram_tile(rows, 1, false, z, row, column, square);
    }
}

static void add_gram(const chosen_rows *chosen, void *square) {
    int64_t row = FIRST_TILE_IS_ONE_VECTOR && chosen->columns > GRAM_ROWS ? GRAM_ROWS : 0;
    row_list z;
    z.count = list_bits(chosen->bits, chosen->words, z.index);
    z.width = chosen->width;
    z.table = chosen->table;
    if (z.count == 0) return;
    for (; chosen->columns - row > GRAM_ROWS / 2; row += GRAM_ROWS) add_gram_rows(GRAM_ROWS, &z, row, square);
    if (row < chosen->columns) add_gram_rows(GRAM_ROWS / 2, &z, row, square);
}

const gap_loops TUNED(gaps) = {.take_missing = take_missing,
                               .impute = impute,
                               .impute_product = impute_product,
                               .sum_runs = sum_runs,
                               .spread_runs = spread_runs,
                               .add_gram = add_gram};
