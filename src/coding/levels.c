#include "coding/levels.h"

#include <math.h>

#include "coding/range_coder.h"
#include "linalg/fibre.h"

/* All of these are part of the format. */
enum {
    FRACTION_BITS = 12, /* of a mean magnitude */
    GROUP = 16,         /* levels that one flag may declare to be all 0 */
    LONG_ROW = 32,
    UNARY_STEPS = 14,
    LEAST_CLASS_OCTAVE = 4,             /* all means below 2^-8 are alike */
    SHIFTED_OCTAVE = FRACTION_BITS + 2, /* from a mean of 4 on, the low bits of a magnitude are as good as random */
    CLASSES_IN_OCTAVE = 2,
    CLASS_COUNT = (SHIFTED_OCTAVE - LEAST_CLASS_OCTAVE + 1) * CLASSES_IN_OCTAVE,
};
static const uint64_t MOST_MAGNITUDE_IN_MEAN = (uint64_t)1 << 44U;
static const uint64_t SPARSE_GROUP_SUM = 1U << FRACTION_BITS; /* where less than one level in a group is expected */

typedef struct statistics {
    probability is_occupied[CLASS_COUNT];
    probability is_promised_here[GROUP + 1]; /* by the places that are left for the level that a flag has promised */
    probability goes_on[CLASS_COUNT][UNARY_STEPS];
    probability escape[64];
} statistics;

typedef struct magnitude_class {
    int number, shift;
} magnitude_class;

CODER_INLINE magnitude_class class_of(uint64_t mean) {
    mean |= (uint64_t)(mean >> LEAST_CLASS_OCTAVE == 0) << LEAST_CLASS_OCTAVE;
    int octave = 63 - __builtin_clzll(mean);
    int shift = octave < SHIFTED_OCTAVE ? 0 : octave - SHIFTED_OCTAVE + 1;
    int kept_octave = octave < SHIFTED_OCTAVE ? octave : SHIFTED_OCTAVE;
    return (magnitude_class){(kept_octave - LEAST_CLASS_OCTAVE) * CLASSES_IN_OCTAVE + (int)(mean >> (octave - 1) & 1U),
                             shift};
}

/* Elias's gamma code of value + 1, with adaptive bits for its length. */
CODER_INLINE uint64_t code_escape(range_coder *c, bool encodes, statistics *s, uint64_t value) {
    int length = 0;
    while (length < 62 && code_bit(c, encodes, &s->escape[length], (value + 1) >> (length + 1) != 0)) length++;
    return ((uint64_t)1 << length | code_plain_bits(c, encodes, length, value + 1)) - 1;
}

CODER_INLINE uint64_t code_magnitude(range_coder *c, bool encodes, statistics *s, int64_t places_left, uint64_t mean,
                                     uint64_t magnitude) {
    magnitude_class class = class_of(mean);
    probability *goes_on = s->goes_on[class.number];
    uint64_t given = magnitude >> class.shift;
    uint64_t high = 0;
    if (code_bit(c, encodes, places_left ? &s->is_promised_here[places_left] : goes_on, given > 0))
        for (high = 1; high < UNARY_STEPS && code_bit(c, encodes, &goes_on[high], given > high);) high++;
    if (high == UNARY_STEPS) high += code_escape(c, encodes, s, given - UNARY_STEPS);
    return high << class.shift | code_plain_bits(c, encodes, class.shift, magnitude);
}

/* A block as rows along one mode. For each of the other modes, a running mean along it of the coded rows' magnitudes
 * predicts the next row. */
typedef struct rows {
    int64_t length, stride, count;
    int axes; /* the other modes that are longer than 1, from the last */
    struct row_axis {
        int64_t extent, stride;
        int64_t period;  /* rows from one of its indices to the next */
        uint64_t *means; /* [period][length] */
    } axis[MAX_ORDER];
    uint64_t *expected;   /* in the present row */
    uint64_t *magnitudes; /* in the present row, with a place before it and one after */
} rows;

/* The last mode that is long, or else the longest. */
static int row_mode(const box *place) {
    int mode = place->order - 1;
    for (int n = place->order - 2; n >= 0 && place->extent[mode] < LONG_ROW; n--)
        if (place->extent[n] > place->extent[mode]) mode = n;
    return mode;
}

static tenfold_status rows_create(pool *owner, const block *levels, rows *result) {
    int mode = row_mode(&levels->box);
    int64_t parts = dtype_parts(levels->type);
    rows all = {levels->box.extent[mode], parts * levels->stride[mode], .count = 1};
    for (int n = levels->box.order - 1; n >= 0; n--) {
        if (n == mode || levels->box.extent[n] == 1) continue;
        struct row_axis *axis = &all.axis[all.axes++];
        *axis = (struct row_axis){levels->box.extent[n], parts * levels->stride[n], all.count, NULL};
        TRY(POOL_NEW(owner, all.count * all.length, &axis->means));
        all.count *= axis->extent;
    }
    TRY(POOL_NEW(owner, all.length, &all.expected));
    TRY(POOL_NEW(owner, all.length + 2, &all.magnitudes));
    all.magnitudes++;
    *result = all;
    return TENFOLD_OK;
}

static int64_t index_along(const struct row_axis *axis, int64_t row) {
    return row / axis->period % axis->extent;
}

static uint64_t *means_at(const rows *all, const struct row_axis *axis, int64_t row) {
    return axis->means + row % axis->period * all->length;
}

/* Sums the means of the modes in which the row has a predecessor, and returns their number. */
static int predict_row(const rows *all, int64_t row) {
    uint64_t *restrict expected = all->expected;
    int64_t length = all->length;
    int known = 0;
    for (const struct row_axis *axis = all->axis; axis < all->axis + all->axes; axis++) {
        const uint64_t *restrict means = means_at(all, axis, row);
        if (index_along(axis, row) == 0) continue;
        uint64_t kept = known++ > 0 ? UINT64_MAX : 0;
#pragma omp simd
        for (int64_t k = 0; k < length; k++) expected[k] = (expected[k] & kept) + means[k];
    }
    return known;
}

static void learn_row(const rows *all, int64_t row) {
    uint64_t *restrict magnitudes = all->magnitudes;
    int64_t length = all->length;
    magnitudes[-1] = magnitudes[0];
    magnitudes[length] = magnitudes[length - 1];
    for (const struct row_axis *axis = all->axis; axis < all->axis + all->axes; axis++) {
        uint64_t *restrict means = means_at(all, axis, row);
        int64_t index = index_along(axis, row);
        unsigned memory = index < 2 ? (unsigned)index : 2; /* the new row weighs 1, a half, and then a quarter */
#pragma omp simd
        for (int64_t k = 0; k < length; k++) {
            uint64_t smooth = (magnitudes[k - 1] + 2 * magnitudes[k] + magnitudes[k + 1]) >> 2U;
            means[k] = ((means[k] << memory) - means[k] + smooth) >> memory;
        }
    }
}

/* The mean that a level is coded by: that of the other modes' means and of the running one along the row. */
typedef struct mixture {
    uint64_t of_others, of_row; /* in 64ths */
    uint64_t running;
} mixture;

static mixture mixture_of(const rows *all, int known) {
    if (known == 0) return (mixture){0, 64, 1U << FRACTION_BITS};
    uint64_t of_others = 64 * 3 / (3 * (uint64_t)known + 2);
    return (mixture){of_others, 64 - of_others * (uint64_t)known, all->expected[0] / (uint64_t)known};
}

CODER_INLINE void code_group(range_coder *c, bool encodes, statistics *s, const rows *all, mixture *mix, int64_t first,
                             double *row, const uint8_t *skipped) {
    int64_t end = min64(first + GROUP, all->length);
    uint64_t expected = 0;
    bool is_occupied = false;
    for (int64_t k = first; k < end; k++) expected += all->expected[k];
    expected = (mix->of_others * expected + mix->of_row * mix->running * (uint64_t)(end - first)) >> 6U;
    bool has_flag = expected < SPARSE_GROUP_SUM;
    for (int64_t k = first; encodes && has_flag && k < end; k++) is_occupied |= row[k * all->stride] != 0;
    if (has_flag && !code_bit(c, encodes, &s->is_occupied[class_of(expected).number], is_occupied)) {
        for (int64_t k = first; k < end; k++) all->magnitudes[k] = 0;
        for (int64_t k = first; !encodes && k < end; k++) row[k * all->stride] = 0;
        mix->running >>= 1U;
        return;
    }
    for (int64_t k = first; k < end; k++) {
        double *level = &row[k * all->stride];
        uint64_t mean = (mix->of_others * all->expected[k] + mix->of_row * mix->running) >> 6U;
        if (skipped && skipped[k * all->stride]) {
            all->magnitudes[k] = mean;
            if (!encodes) *level = 0;
            continue;
        }
        uint64_t magnitude =
            code_magnitude(c, encodes, s, has_flag ? end - k : 0, mean, encodes ? (uint64_t)(int64_t)fabs(*level) : 0);
        bool is_negative = magnitude > 0 && code_plain_bits(c, encodes, 1, encodes && *level < 0);
        if (!encodes) *level = is_negative ? -(double)magnitude : (double)magnitude;
        has_flag &= magnitude == 0;
        all->magnitudes[k] = (magnitude < MOST_MAGNITUDE_IN_MEAN ? magnitude : MOST_MAGNITUDE_IN_MEAN) << FRACTION_BITS;
        mix->running = (3 * mix->running + all->magnitudes[k]) >> 2U;
    }
}

static bool has_only_bits(const block *levels) {
    fibre_values x;
    for (fibre along = fibre_first(levels); along.count > 0; fibre_next(&along)) {
        fibre_load(&along, levels, x);
        for (int64_t i = 0; i < along.count; i++)
            if (x[i] != 0 && x[i] != 1) return false;
    }
    return true;
}

static double *row_start(const rows *all, const block *levels, int64_t row) {
    double *values = levels->data;
    for (int a = 0; a < all->axes; a++) values += index_along(&all->axis[a], row) * all->axis[a].stride;
    return values;
}

/* A mask has sharp edges, which the neighbours themselves predict far better than their mean. The context is the two
 * bits before in the row, the next one in the row before, and the one before along each of the nearest modes. */
CODER_INLINE void code_bits(range_coder *c, bool encodes, const rows *all, const block *levels) {
    enum { NEAREST = 4 };
    probability is_set[8 << NEAREST] = {0};
    for (int64_t row = 0; row < all->count; row++) {
        double *bits = row_start(all, levels, row);
        const double *before[NEAREST] = {0};
        unsigned latest = 0;
        for (int a = 0; a < min64(NEAREST, all->axes); a++)
            if (index_along(&all->axis[a], row) > 0) before[a] = bits - all->axis[a].stride;
        for (int64_t k = 0, at = 0; k < all->length; k++, at += all->stride) {
            unsigned context = latest << 1U | (before[0] && k + 1 < all->length && before[0][at + all->stride] != 0);
            for (int a = 0; a < NEAREST; a++) context = context << 1U | (before[a] && before[a][at] != 0);
            bool bit = code_bit(c, encodes, &is_set[context], encodes && bits[at] != 0);
            if (!encodes) bits[at] = bit;
            latest = (latest << 1U | bit) & 3U;
        }
    }
}

/* The real parts come first, and then any imaginary ones. */
CODER_INLINE tenfold_status code_block(range_coder *result, bool encodes, const block *levels, const uint8_t *skipped) {
    SCOPED_POOL(scratch);
    range_coder c = *result;
    statistics s = {0};
    rows all;
    TRY(rows_create(&scratch, levels, &all));
    bool are_bits =
        !dtype_is_complex(levels->type) && code_plain_bits(&c, encodes, 1, encodes && has_only_bits(levels));
    if (are_bits) code_bits(&c, encodes, &all, levels);
    for (int64_t part = 0; !are_bits && part < dtype_parts(levels->type); part++)
        for (int64_t row = 0; row < all.count; row++) {
            double *values = row_start(&all, levels, row) + part;
            const uint8_t *skips = skipped ? skipped + (values - (double *)levels->data) : NULL;
            mixture mix = mixture_of(&all, predict_row(&all, row));
            for (int64_t first = 0; first < all.length; first += GROUP)
                code_group(&c, encodes, &s, &all, &mix, first, values, skips);
            learn_row(&all, row);
        }
    *result = c;
    return TENFOLD_OK;
}

/* Few blocks need more than a word for each level, and those are coded again. */
tenfold_status levels_encode(pool *owner, const block *levels, const uint8_t *skipped, int64_t *count,
                             uint32_t **words) {
    SCOPED_POOL(scratch);
    range_coder c = {.count = box_size(&levels->box) + 2};
    while (c.count > c.capacity) {
        TRY(pool_allocate(&scratch, c.count, sizeof **words, (void *)&c.words));
        c = coder_begin(true, c.words, c.count);
        TRY(code_block(&c, true, levels, skipped));
        coder_finish(&c);
    }
    *count = c.count;
    TRY(pool_allocate(owner, c.count, sizeof **words, (void *)words));
    for (int64_t i = 0; i < c.count; i++) (*words)[i] = c.words[i];
    return TENFOLD_OK;
}

tenfold_status levels_decode(int64_t count, const uint32_t *words, const block *levels, const uint8_t *skipped) {
    range_coder c = coder_begin(false, (uint32_t *)words, count);
    return code_block(&c, false, levels, skipped);
}
