#include "coding/prediction.h"

#include <math.h>

#include "coding/spread.h"

/* These are part of the format. Values are held as whole numbers of units above the origin. */
enum { UNITS_IN_STEP = 256, WEIGHT_BITS = 12, MOST_WEIGHT = 1 << 20 };
static const double MOST_UNITS = 0x1p52;

typedef struct lattice {
    double origin, unit;
    int64_t top; /* a prediction lies between 0 and this */
} lattice;

/* The walk through a field, which is the same in both directions. */
typedef struct walk {
    const field *x;
    lattice on;
    stencil *stencils;
    int64_t (*weights)[MOST_TAPS];
    double threshold;
    block levels;
    int64_t *decoded; /* in units */
    uint64_t *sums;   /* for the present row; they may wrap around */
} walk;

/* The mean of the entries before it in the last two modes, which does not grow wild across a wide gap. Where there are
 * none, both are the one before it in the nearest mode. */
static void find_fillers(const block *x, const int64_t *index, int64_t *back) {
    int last = x->box.order - 1;
    int found = 0;
    back[0] = back[1] = 0;
    for (int n = last; n >= 0 && (found == 0 || n == last - 1); n--)
        if (index[n] > 0) back[found++] = x->stride[n];
    if (found == 1) back[1] = back[0];
}

static int64_t units_of(const lattice *on, double value) {
    return (int64_t)fmax(0, fmin(floor((value - on->origin) / on->unit + 0.5), (double)on->top));
}

static int64_t prediction_of_sum(const lattice *on, uint64_t sum, int64_t first) {
    int64_t change = (int64_t)(sum - ((uint64_t)first << WEIGHT_BITS) + (1U << (WEIGHT_BITS - 1))) >> WEIGHT_BITS;
    return max64(0, min64(first + change, on->top));
}

static int64_t predict_one(const walk *w, unsigned edge, const int64_t *index) {
    const stencil *taps = &w->stencils[edge];
    uint64_t sum = 0;
    if (taps->count == 0) return w->on.top / 2;
    for (int k = 0; k < taps->count; k++)
        sum +=
            (uint64_t)w->weights[edge][k] * (uint64_t)w->decoded[stencil_place(&w->x->values, index, taps->offsets[k])];
    return prediction_of_sum(&w->on, sum, w->decoded[stencil_place(&w->x->values, index, taps->offsets[0])]);
}

/* The taps in earlier rows, for the entries of a row but its first. The taps in the row itself are the first ones. */
static int sum_earlier_rows(const walk *w, unsigned edge, int64_t *index) {
    const block *x = &w->x->values;
    const stencil *taps = &w->stencils[edge];
    int last = x->box.order - 1;
    int64_t length = x->box.extent[last];
    uint64_t *restrict sums = w->sums;
    int in_row = stencil_reach(x->box.order);
    for (int64_t i = 0; i < length; i++) sums[i] = 0;
    for (int k = in_row; k < taps->count; k++) {
        int64_t shift = taps->offsets[k][last];
        uint64_t weight = (uint64_t)w->weights[edge][k];
        if (weight == 0) continue;
        index[last] = -shift;
        const uint64_t *restrict row = (const uint64_t *)w->decoded + stencil_place(x, index, taps->offsets[k]);
        int64_t first = min64(max64(0, -shift), length);
        int64_t end = max64(first, length - max64(0, shift));
        for (int64_t i = 0; i < first; i++) sums[i] += weight * row[0];
        for (int64_t i = first; i < end; i++) sums[i] += weight * row[i + shift];
        for (int64_t i = end; i < length; i++) sums[i] += weight * row[length - 1];
    }
    return in_row;
}

static inline __attribute__((always_inline)) void walk_row(const walk *w, bool encodes, int64_t start) {
    const block *x = &w->x->values;
    int last = x->box.order - 1;
    int64_t index[FIELD_ORDER];
    int64_t back[2];
    unsigned edge = stencil_locate(x, start, index);
    unsigned inner = edge & ~(1U << last);
    const double *values = (const double *)x->data + start;
    double *levels = (double *)w->levels.data + start;
    int64_t *row = w->decoded + start;
    int64_t predicted = predict_one(w, edge, index);
    double per_unit = 1 / w->on.unit;
    int in_row = sum_earlier_rows(w, inner, index);
    for (int64_t i = 0; i < x->box.extent[last]; i++) {
        if (i < 2) index[last] = i, find_fillers(x, index, back);
        if (!entry_is_coded(w->x, start + i)) {
            int64_t filled = back[0] ? (row[i - back[0]] + row[i - back[1]]) / 2 : predicted;
            row[i] = w->x->roles[start + i] == ENTRY_KNOWN ? units_of(&w->on, values[i]) : filled;
            levels[i] = 0;
            continue;
        }
        uint64_t sum = w->sums[i];
        for (int k = 0; k < in_row; k++) sum += (uint64_t)w->weights[inner][k] * (uint64_t)row[max64(0, i - 1 - k)];
        if (i > 0) predicted = prediction_of_sum(&w->on, sum, row[i - 1]);
        if (encodes)
            levels[i] =
                level_of(((values[i] - w->on.origin) * per_unit - (double)predicted) / UNITS_IN_STEP, w->threshold);
        double level = levels[i] < -MOST_UNITS ? -MOST_UNITS : levels[i] > MOST_UNITS ? MOST_UNITS : levels[i];
        row[i] = max64(0, min64(predicted + (int64_t)level * UNITS_IN_STEP, w->on.top));
    }
}

static tenfold_status create_stencils(pool *owner, int order, stencil **stencils) {
    TRY(POOL_NEW(owner, 1 << order, stencils));
    for (unsigned edge = 0; edge < 1U << order; edge++) stencil_of_edge(order, edge, &(*stencils)[edge]);
    return TENFOLD_OK;
}

static tenfold_status prepare_walk(pool *owner, walk *w) {
    const box *whole = &w->x->values.box;
    TRY(POOL_NEW(owner, 1 << whole->order, &w->weights));
    TRY(block_create(owner, TENFOLD_FLOAT64, C_ORDER, whole, &w->levels));
    TRY(pool_allocate(owner, box_size(whole), sizeof *w->decoded, (void *)&w->decoded));
    w->decoded[0] = 0;
    return POOL_NEW(owner, whole->extent[whole->order - 1], &w->sums);
}

/* The first tap has what the others leave of a sum of 1. */
static void complete_weights(int count, int64_t *weights) {
    weights[0] = 1 << WEIGHT_BITS;
    for (int k = 1; k < count; k++) weights[0] -= weights[k];
}

static void fill_free_entries(const field *x, double otherwise) {
    double *values = x->values.data;
    int64_t length = x->values.box.extent[x->values.box.order - 1];
    for (int64_t start = 0; x->roles && start < box_size(&x->values.box); start += length) {
        int64_t index[FIELD_ORDER];
        int64_t back[2] = {0};
        stencil_locate(&x->values, start, index);
        for (int64_t i = start; i < start + length; i++) {
            if (i < start + 2) index[x->values.box.order - 1] = i - start, find_fillers(&x->values, index, back);
            if (x->roles[i] == ENTRY_FREE)
                values[i] = back[0] ? (values[i - back[0]] + values[i - back[1]]) / 2 : otherwise;
        }
    }
}

tenfold_status predictor_create(pool *owner, const field *x, double step, predictor *result) {
    const double *values = x->values.data;
    double least = INFINITY;
    double most = -INFINITY;
    for (int64_t i = 0, count = box_size(&x->values.box); i < count; i++) {
        if (x->roles && x->roles[i] == ENTRY_FREE) continue;
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    *result = (predictor){x, least, most, .edges = 1 << x->values.box.order};
    fill_free_entries(x, (least + most) / 2);
    TRY(create_stencils(owner, x->values.box.order, &result->stencils));
    TRY(POOL_NEW(owner, result->edges, &result->weights));
    for (unsigned edge = 0; edge < result->edges; edge++)
        TRY(stencil_fit(x, edge, &result->stencils[edge], sqrt(rounding_squares(step)), result->weights[edge] + 1));
    return TENFOLD_OK;
}

/* As levels of a list, whose signs are coded with them. */
static block weights_as_block(const walk *w, double *numbers) {
    int64_t count = 0;
    for (int edge = 0; edge < 1 << w->levels.box.order; edge++) count += max64(0, w->stencils[edge].count - 1);
    return block_over(TENFOLD_FLOAT64, C_ORDER, &(box){1, .extent = {count}}, numbers);
}

static void take_weights(const walk *w, const double *numbers) {
    for (int edge = 0; edge < 1 << w->levels.box.order; edge++) {
        for (int k = 1; k < w->stencils[edge].count; k++)
            w->weights[edge][k] = (int64_t)fmax(-MOST_WEIGHT, fmin(*numbers++, MOST_WEIGHT));
        complete_weights(w->stencils[edge].count, w->weights[edge]);
    }
}

static double value_of_units(const lattice *on, int64_t units) {
    return on->origin + on->unit * (double)units;
}

tenfold_status prediction_encode(const predictor *fitted, double step, double threshold, byte_writer *to,
                                 double *squares) {
    SCOPED_POOL(scratch);
    const field *x = fitted->x;
    const double *values = x->values.data;
    int64_t count = box_size(&x->values.box);
    double unit = fmax(step / UNITS_IN_STEP, (fitted->most - fitted->least) / MOST_UNITS);
    walk w = {x,
              {fitted->least, unit, (int64_t)fmin(ceil((fitted->most - fitted->least) / unit), MOST_UNITS)},
              fitted->stencils,
              .threshold = threshold};
    double numbers[MOST_TAPS << FIELD_ORDER];
    double *next = numbers;
    TRY(prepare_walk(&scratch, &w));
    for (int edge = 0; edge < fitted->edges; edge++)
        for (int k = 1; k < w.stencils[edge].count; k++)
            *next++ = round(fmax(-MOST_WEIGHT, fmin(ldexp(fitted->weights[edge][k], WEIGHT_BITS), MOST_WEIGHT)));
    take_weights(&w, numbers);
    for (int64_t start = 0; start < count; start += x->values.box.extent[x->values.box.order - 1])
        walk_row(&w, true, start);
    *squares = 0;
    for (int64_t i = 0; i < count; i++) {
        double error = entry_is_coded(x, i) ? values[i] - value_of_units(&w.on, w.decoded[i]) : 0;
        *squares += error * error;
    }
    block weights = weights_as_block(&w, numbers);
    TRY(put_real(to, w.on.origin));
    TRY(put_real(to, w.on.unit));
    TRY(put_count(to, w.on.top));
    TRY(put_levels(to, &weights, NULL));
    return put_levels(to, &w.levels, x->roles);
}

tenfold_status prediction_decode(byte_reader *from, const field *x) {
    SCOPED_POOL(scratch);
    double *values = x->values.data;
    int64_t count = box_size(&x->values.box);
    double numbers[MOST_TAPS << FIELD_ORDER] = {0};
    walk w = {.x = x};
    TRY(create_stencils(&scratch, x->values.box.order, &w.stencils));
    TRY(prepare_walk(&scratch, &w));
    block weights = weights_as_block(&w, numbers);
    TRY(get_real(from, &w.on.origin));
    TRY(get_real(from, &w.on.unit));
    TRY(get_count(from, (int64_t)MOST_UNITS, &w.on.top));
    TRY(get_levels(from, &weights, NULL));
    TRY(get_levels(from, &w.levels, x->roles));
    take_weights(&w, numbers);
    for (int64_t start = 0; start < count; start += x->values.box.extent[x->values.box.order - 1])
        walk_row(&w, false, start);
    for (int64_t i = 0; i < count; i++) values[i] = value_of_units(&w.on, w.decoded[i]);
    return TENFOLD_OK;
}
