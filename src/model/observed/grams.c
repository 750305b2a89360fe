#include "model/observed/grams.h"

#include <math.h>

#include "model/device_values.h"
#include "model/observed/ways.h"

bool observed_grams_fit(int order, const int64_t *shape, int64_t rank) {
    enum { MOST_RANK = 32, SMALL_WORKSPACE = 1 << 22 };
    int64_t rows = 0;
    for (int n = 0; n < order; n++) rows += shape[n];
    return rank <= MOST_RANK && rows * pair_index(0, rank) <= max64(SMALL_WORKSPACE, size_product(order, shape) / 8);
}

/* Shares of a slab's places. */
typedef struct mask_sample {
    double gaps, runs; /* the latter of observed entries */
} mask_sample;

static mask_sample sample_mask(const slab *part) {
    enum { WORDS = 1024 };
    const block *x = &part->x.local;
    int64_t words = box_size(&x->box) / MASK_WORD_BITS;
    int64_t count = min64(words, WORDS);
    int64_t fibre = x->box.extent[axis_mode(x->storage, x->box.order, x->box.order - 1)];
    mask_sample found = {0};
    for (int64_t i = 0; i < count; i++) {
        mask_word bits = part->mask[even_split(words, count, i)];
        found.gaps += __builtin_popcountll(bits) / (double)(MASK_WORD_BITS * count);
        found.runs += __builtin_popcountll(bits << 1 & ~bits) / (double)(MASK_WORD_BITS * count);
    }
    found.runs += (1 - found.gaps) / (double)fibre;
    return found;
}

/* The costs are cycles for each place, measured on Zen 5. Scattered gaps favour entries, and bands runs. */
static bool entries_cost_less(const slab *part, int mode, mask_sample shares, double pairs) {
    const double run = 10 + pairs / 2, entry = 5 + pairs / 10, word = 10, slice = 20 * sqrt(pairs);
    sandwich sides = block_around(&part->x.local, mode);
    double listing = word / (double)min64(sides.depth, MASK_WORD_BITS) + slice / (double)(sides.left * sides.right) +
                     (sides.right > 1 ? word / (double)min64(sides.right, MASK_WORD_BITS) : 0);
    return entry * fmin(shares.gaps, 1 - shares.gaps) + listing < run * shares.runs;
}

static void multiply_pairs(matrix a, matrix pairs) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t s = 0; s < a.columns; s++)
            for (int64_t r = 0; r <= s; r++)
                matrix_set(pairs, i, pair_index(r, s), matrix_get(a, i, r) * conj(matrix_get(a, i, s)));
}

static tenfold_status add_grams(const slab *part, int mode, const matrix *rows, matrix sums) {
    SCOPED_POOL(scratch);
    bool is_on_host = !part->x.local.device;
    mask_sample shares = is_on_host ? sample_mask(part) : (mask_sample){0};
    matrix pairs[MAX_ORDER] = {0};
    if (is_on_host && entries_cost_less(part, mode, shares, (double)sums.columns))
        return grams_by_entries(part, mode, rows, shares.gaps < 0.5, sums);
    pairs[mode] = sums;
    for (int n = 0; n < part->place.order; n++) {
        if (n == mode) continue;
        TRY(matrix_create(&scratch, sums.type, rows[n].rows, sums.columns, &pairs[n]));
        multiply_pairs(rows[n], pairs[n]);
    }
    return is_on_host ? grams_by_runs(part, mode, pairs) : device_add_observed(part, mode, pairs);
}

tenfold_status observed_grams_add(const model *m, const slab *part, int mode, const factor *sums) {
    matrix rows[MAX_ORDER] = {0};
    double began = clock_seconds();
    if (box_size(&part->place) == 0) return TENFOLD_OK;
    for (int n = 0; n < m->layout.order; n++) rows[n] = slab_rows(part, n, &m->factors[n]).local;
    TRY(add_grams(part, mode, rows, slab_rows(part, mode, sums).local));
    m->layout.team->spent->contract_seconds += clock_seconds() - began;
    return TENFOLD_OK;
}
