/* A panel of a dense block, a few rows at a time: its entries are fetched, the model's values computed, the loss
 * applied and its derivatives contracted, all within the first-level cache. */
#include "kernels/contract_piece.h"
#include "kernels/double/loops.h"
#include "kernels/double/products.h"

enum { TILE_NUMBERS = PANEL_ROWS * PANEL_COLUMNS };

typedef float narrow_vector __attribute__((vector_size(VECTOR_BYTES / 2), aligned(sizeof(float)), may_alias));

typedef struct panel_state {
    int64_t width, columns; /* both padded. The second is the stride of the tiles */
    double *z, *z_by_columns;
    double *x, *m, *weights, *deviances, *squares, *picked; /* tiles */
    double *own_by_columns, *pairs;
    int64_t pair_count, sample_count;
    int32_t sample[PANEL_COLUMNS];
    int64_t lines[PANEL_COLUMNS];
} panel_state;

/* Whether the LANES columns from j on follow each other in memory. */
INLINE bool are_neighbours(const int64_t *offsets, int64_t j) {
    int64_t apart = 0;
    UNROLLED for (int k = 1; k < LANES; k++) apart |= (offsets[j + k] - k) ^ offsets[j];
    return apart == 0;
}

INLINE double number_at(const unfolded *from, const mask_word *mask, int64_t place) {
    if (mask && mask_is_set(mask, place)) return NAN;
    return from->is_single ? ((const float *)from->data)[place] : ((const double *)from->data)[place];
}

INLINE vector vector_at(const unfolded *from, const mask_word *mask, int64_t place) {
    vector x = from->is_single
                   ? __builtin_convertvector(*(const narrow_vector *)((const float *)from->data + place), vector)
                   : load((const double *)from->data + place);
    return mask ? pick_lanes(lanes_of_bits(mask_bits_from(mask, place)), splat(NAN), x) : x;
}

/* LANES columns of some rows, where either the rows or the columns are neighbours in memory. */
INLINE bool gather_vectors(const unfolded *from, const mask_word *mask, int64_t first, int64_t rows, int64_t j,
                           double *tile, int64_t stride) {
    const int64_t *offsets = from->offsets + j;
    if (from->row_stride != 1 && are_neighbours(from->offsets, j)) {
        for (int64_t i = 0; i < rows; i++)
            store(tile + i * stride + j, vector_at(from, mask, (first + i) * from->row_stride + *offsets));
        return true;
    }
    if (from->row_stride != 1 || rows < PANEL_ROWS) return false;
    for (int64_t i = 0; i < PANEL_ROWS; i += LANES) {
        vector square[LANES];
        UNROLLED for (int k = 0; k < LANES; k++) square[k] = vector_at(from, mask, first + i + offsets[k]);
        transpose(square, 1);
        UNROLLED for (int k = 0; k < LANES; k++) store(tile + (i + k) * stride + j, square[k]);
    }
    return true;
}

/* The padding is missing. */
INLINE void gather(unfolded from, const mask_word *mask, int64_t first, int64_t rows, int64_t columns, double *tile) {
    int64_t stride = padded_width(columns);
    for (int64_t j = 0; j < stride; j += LANES) {
        if (j + LANES <= columns && !from.data) {
            for (int64_t i = 0; i < rows; i++) store(tile + i * stride + j, splat(0));
            continue;
        }
        if (j + LANES <= columns && gather_vectors(&from, mask, first, rows, j, tile, stride)) continue;
        for (int64_t k = j; k < j + LANES; k++)
            for (int64_t i = 0; i < rows; i++)
                tile[i * stride + k] = k >= columns ? NAN
                                       : from.data
                                           ? number_at(&from, mask, (first + i) * from.row_stride + from.offsets[k])
                                           : 0;
    }
}

static void gather_entries(const panel *part, int64_t first, int64_t rows, double *tile) {
    unfolded plain = part->x;
    plain.is_single = false;
    if (!part->mask && !part->x.is_single)
        gather(plain, NULL, first, rows, part->columns, tile);
    else
        gather(part->x, part->mask, first, rows, part->columns, tile);
}

static void gather_weights(const panel *part, int64_t first, int64_t rows, double *tile) {
    gather(part->weights, NULL, first, rows, part->columns, tile);
}

static void transpose_design(const panel_state *s, int64_t count) {
    memset(s->z + count * s->width, 0, (size_t)((s->columns - count) * s->width) * sizeof *s->z);
    for (int64_t j = 0; j < s->columns; j += LANES)
        for (int64_t r = 0; r < s->width; r += LANES) {
            vector square[LANES];
            UNROLLED for (int k = 0; k < LANES; k++) square[k] = load(s->z + (j + k) * s->width + r);
            transpose(square, 1);
            UNROLLED for (int k = 0; k < LANES; k++) store(s->z_by_columns + (r + k) * s->columns + j, square[k]);
        }
}

/* Lists the columns that count toward H. `chances` receives each column's chance of that. */
static void draw_sample(const panel *part, int64_t rank, panel_state *s, double *chances) {
    for (int64_t j = 0; j < s->columns; j += LANES) {
        vector squares = {0};
        for (int64_t r = 0; part->draws && r < rank; r++) {
            vector z = load(s->z_by_columns + r * s->columns + j);
            squares += z * z;
        }
        vector chance = part->draws ? part->least_chance + part->leverage_chance * squares : splat(1);
        store(chances + j, pick_lanes(chance < 1, chance, splat(1)));
    }
    for (int32_t j = 0; j < part->columns; j++) {
        s->sample[s->sample_count] = j;
        s->sample_count += !part->draws || part->draws[j] < chances[j];
    }
}

/* Each store runs on into the place of the next, and the last leaves zeros. */
static void sample_pairs(const panel *part, int64_t rank, panel_state *s) {
    double *chances = s->picked;
    draw_sample(part, rank, s, chances);
    for (int64_t k = 0; k < s->sample_count; k++) {
        const double *z = s->z + s->sample[k] * s->width;
        double times = 1 / chances[s->sample[k]];
        double *pairs = s->pairs + k * s->pair_count;
        for (int64_t t = 0; t < rank; pairs += ++t)
            for (int64_t r = 0; r <= t; r += LANES) store(pairs + r, z[t] * times * load(z + r));
        for (int r = 0; r < WIDEST_VECTOR; r += LANES) store(pairs + r, splat(0));
    }
}

/* The lines of PANEL_ROWS rows, in their order in memory, spread over the steps of the products. */
static fetch_list list_lines(const row_job *job, const panel *part, panel_state *s) {
    int64_t bytes = part->x.is_single ? sizeof(float) : sizeof(double);
    int64_t steps = small_product_steps(job->design.width, s->columns) +
                    (job->slopes_at >= 0 ? small_product_steps(part->columns, s->width) : 0);
    int64_t count = 0;
    for (int64_t j = 0; part->x.row_stride == 1 && j < part->columns; j++)
        s->lines[count++] = bytes * (part->x.offsets[j] + PANEL_ROWS - 1);
    for (int64_t i = 0; part->x.row_stride != 1 && i < PANEL_ROWS; i++)
        for (int64_t j = 0; j < part->columns; j += CACHE_LINE / bytes)
            s->lines[count++] = bytes * (i * part->x.row_stride + part->x.offsets[j]);
    return (fetch_list){.offsets = s->lines, .pace = (count << PACE_BITS) / (steps + 1)};
}

static void add_fits(const row_job *job, const panel_state *s, const loss_batch *batch, double *sums, int64_t stride) {
    job->kind->measure(batch, s->deviances, s->squares);
    for (int64_t first = 0; first < batch->count; first += s->columns, sums += stride) {
        vector deviance = {0};
        vector squares = {0};
        for (int64_t j = first; j < first + s->columns; j += LANES) {
            deviance += load(s->deviances + j);
            squares += load(s->squares + j);
        }
        sums[job->fit_at] += sum_of_lanes(deviance);
        sums[job->fit_at + 1] += sum_of_lanes(squares);
    }
}

/* `slopes` is the product that has summed the slopes, and the curvatures' is made from it. */
static void add_curvatures(const row_job *job, const panel_state *s, small_product slopes) {
    small_product p = slopes;
    p.a = s->x;
    p.c += job->curvatures_at - job->slopes_at;
    if (job->form == CURVATURE_PAIRS) {
        p.b = s->pairs;
        p.width = p.b_stride = s->pair_count;
        p.depth = s->sample_count;
    }
    for (int64_t k = 0; p.depth < slopes.depth && k < p.depth; k++)
        for (int64_t i = 0; i < p.rows; i++) s->picked[i * s->columns + k] = s->x[i * s->columns + s->sample[k]];
    if (p.depth < slopes.depth) p.a = s->picked;
    if (p.rows == PANEL_ROWS && p.a_stride == PANEL_COLUMNS && p.depth > 0)
        multiply_small((small_product){PANEL_ROWS, p.depth, p.width, p.a, p.b, p.c, PANEL_COLUMNS, p.b_stride,
                                       p.c_stride, true, false},
                       NULL);
    else if (p.depth > 0)
        multiply_small(p, NULL);
}

/* Lays the factor's rows out by columns, so that in a product one pointer serves them all. */
INLINE void transpose_rows(const double *own, int64_t rows, const panel_state *s) {
    for (int64_t i = 0; i < PANEL_ROWS; i += LANES)
        for (int64_t r = 0; r < s->width; r += LANES) {
            vector square[LANES];
            UNROLLED for (int k = 0; k < LANES; k++) square[k] = load(own + min64(i + k, rows - 1) * s->width + r);
            transpose(square, 1);
            UNROLLED for (int k = 0; k < LANES; k++) store(s->own_by_columns + (r + k) * PANEL_ROWS + i, square[k]);
        }
}

/* `columns` is s->columns, passed apart so that it can be a constant. */
INLINE void add_rows(const row_job *job, const panel *part, const panel_state *s, int64_t first, int64_t rows,
                     int64_t columns, fetch_list ahead) {
    int64_t bytes = part->x.is_single ? sizeof(float) : sizeof(double);
    double *sums = part->sums + first * part->sums_stride;
    loss_batch batch = {job->loss, rows * columns, s->x, s->m, part->weights.data ? s->weights : NULL};
    ahead.base = (uintptr_t)part->x.data + (uintptr_t)(bytes * (first + PANEL_ROWS) * part->x.row_stride);
    gather_entries(part, first, rows, s->x);
    if (part->weights.data) gather_weights(part, first, rows, s->weights);
    transpose_rows(job->own + first * s->width, rows, s);
    multiply_small((small_product){rows, job->design.width, columns, s->own_by_columns, s->z_by_columns, s->m, 0,
                                   columns, columns, false, true},
                   &ahead);
    if (job->fit_at >= 0) add_fits(job, s, &batch, sums, part->sums_stride);
    if (job->slopes_at < 0) return;
    job->kind->derive(&batch, job->form == CURVATURE_TIMES_ROW);
    small_product slopes = {rows,    part->columns, s->width,          s->m, s->z, sums + job->slopes_at,
                            columns, s->width,      part->sums_stride, true, false};
    multiply_small(slopes, &ahead);
    if (job->form != NO_CURVATURE) add_curvatures(job, s, slopes);
}

/* A whole tile has constant strides, which leaves the registers to the sums. */
static void add_tile(const row_job *job, const panel *part, const panel_state *s, int64_t first, fetch_list ahead) {
    int64_t rows = min64(PANEL_ROWS, part->end_row - first);
    if (rows == PANEL_ROWS && s->columns == PANEL_COLUMNS)
        add_rows(job, part, s, first, PANEL_ROWS, PANEL_COLUMNS, ahead);
    else
        add_rows(job, part, s, first, rows, s->columns, ahead);
}

void TUNED(add_panel)(const row_job *job, const panel *part, double *workspace) {
    int64_t rank = job->design.width;
    panel_state s = {padded_width(rank), padded_width(part->columns),
                     .pair_count = padded_width(rank * (rank + 1) / 2)};
    double **tiles[] = {&s.x, &s.m, &s.weights, &s.deviances, &s.squares, &s.picked};
    for (int i = 0; i < COUNT_OF(tiles); i++) *tiles[i] = workspace + i * TILE_NUMBERS;
    s.z = workspace + COUNT_OF(tiles) * TILE_NUMBERS;
    s.z_by_columns = s.z + PANEL_COLUMNS * s.width;
    s.own_by_columns = s.z_by_columns + PANEL_COLUMNS * s.width;
    s.pairs = s.own_by_columns + PANEL_ROWS * s.width;
    TUNED(design_rows)(&job->design, part->index, part->columns, s.z, s.pairs);
    transpose_design(&s, part->columns);
    if (job->form == CURVATURE_PAIRS) sample_pairs(part, rank, &s);
    fetch_list ahead = list_lines(job, part, &s);
    for (int64_t first = part->first_row; first < part->end_row; first += PANEL_ROWS)
        add_tile(job, part, &s, first, ahead);
}
