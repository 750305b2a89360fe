#include "solve/btd/sizes.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/text.h"

void spanned_shape(const model_size *size, int order, const int64_t *shape, int64_t *spans) {
    for (int n = 0; n < order; n++) spans[n] = min64(shape[n], columns_before(size, order, size->terms, n));
}

/* A mode whose rank exceeds the product of the others, which no core can reach; or NO_MODE. */
static int unreachable_mode(const int64_t *ranks, int order) {
    for (int n = 0; n < order; n++)
        if (ranks[n] > size_product(order, ranks) / ranks[n]) return n;
    return NO_MODE;
}

/* For generic slices of a × b, the unknowns less the equations. Square pencils have more: one for each eigenvalue. */
static int64_t freedom_of(int64_t a, int64_t b, int64_t slices) {
    if (slices == 2 && a == b) return a;
    return max64(1, a * a + b * b - size_times(slices, a * b));
}

/* One process does the work, which grows with the cube of the ranks' sums. */
static bool is_affordable(const mode_pair *pair, int64_t terms, double rows, double columns) {
    enum { MOST_PENCIL_ROWS = 512, SPARE_VECTORS = 16 };
    const double most_work = 0x1p27; /* of one product with the commutant's map */
    return pair->is_pencil ? rows <= MOST_PENCIL_ROWS
                           : (double)(terms + SPARE_VECTORS) * rows * columns * columns <= most_work;
}

static bool appraise_pair(const model_size *size, int order, const int64_t *shape, int p, int q, mode_pair *pair) {
    int64_t rows = columns_before(size, order, size->terms, p);
    int64_t columns = columns_before(size, order, size->terms, q);
    int64_t slices = size_product(order, shape) / shape[p] / shape[q];
    if (rows > shape[p] || columns > shape[q] || (slices < 2 && size->terms > 1)) return false;
    *pair = rows <= columns ? (mode_pair){p, q, 0, true} : (mode_pair){q, p, 0, true};
    for (int64_t r = 0; r < size->terms; r++) {
        const int64_t *ranks = size->ranks + r * order;
        int64_t own_slices = size_product(order, ranks) / ranks[p] / ranks[q];
        if (unreachable_mode(ranks, order) != NO_MODE) return false;
        pair->freedom += freedom_of(ranks[p], ranks[q], own_slices);
        pair->is_pencil &= own_slices == 1;
    }
    return size->terms == 1 ||
           is_affordable(pair, size->terms, (double)min64(rows, columns), (double)max64(rows, columns));
}

/* Terms that stay whole are the easiest to tell apart, and then a small problem is the quickest. */
static bool is_better(const model_size *size, int order, const mode_pair *a, const mode_pair *b) {
    if (a->freedom != b->freedom) return a->freedom < b->freedom;
    return columns_before(size, order, size->terms, a->rows) < columns_before(size, order, size->terms, b->rows);
}

int find_mode_pairs(const model_size *size, int order, const int64_t *shape, mode_pair *pairs) {
    int count = 0;
    for (int p = 0; p < order; p++)
        for (int q = p + 1; q < order; q++) {
            mode_pair next;
            if (!appraise_pair(size, order, shape, p, q, &next)) continue;
            int place = count;
            count += count < MOST_MODE_PAIRS;
            for (; place > 0 && is_better(size, order, &next, &pairs[place - 1]); place--)
                if (place < count) pairs[place] = pairs[place - 1];
            if (place < count) pairs[place] = next;
        }
    return count;
}

/* Whether the terms have more free numbers than the space that they span. */
static bool is_overdrawn(const model_size *size, int order, const int64_t *shape) {
    int64_t spans[MAX_ORDER];
    double numbers = 0;
    spanned_shape(size, order, shape, spans);
    for (int64_t r = 0; r < size->terms; r++) {
        const int64_t *ranks = size->ranks + r * order;
        numbers += (double)size_product(order, ranks);
        for (int n = 0; n < order; n++) numbers += (double)(ranks[n] * (spans[n] - ranks[n]));
    }
    return numbers > (double)size_product(order, spans);
}

/* Whether something can pass from one of two terms to the other. It can if their spans meet in every mode. */
static bool can_trade(const int64_t *first, const int64_t *second, int order, const int64_t *shape) {
    int64_t ranks[2 * MAX_ORDER];
    bool always_meet = true;
    for (int n = 0; n < order; n++) {
        ranks[n] = first[n];
        ranks[order + n] = second[n];
        always_meet &= first[n] + second[n] > shape[n];
    }
    return always_meet || is_overdrawn(&(model_size){TENFOLD_BTD, 2, .ranks = ranks}, order, shape);
}

/* L × L × 2, in any order and with any further modes of rank 1. */
static bool is_square_pencil(const int64_t *ranks, int order) {
    int64_t largest = 0;
    int holders = 0;
    for (int n = 0; n < order; n++) largest = max64(largest, ranks[n]);
    for (int n = 0; n < order; n++) holders += ranks[n] == largest;
    return holders > 1 && size_product(order, ranks) == 2 * largest * largest;
}

tenfold_status warn_unless_unique(json_t *summary, const model_size *size, int order, const int64_t *shape) {
    for (int64_t r = 0; r < size->terms; r++) {
        const int64_t *ranks = size->ranks + r * order;
        int mode = unreachable_mode(ranks, order);
        if (mode != NO_MODE)
            return json_warn(summary,
                             "a %s term is not unique: its rank in mode %d exceeds the product of the others, so some "
                             "of its columns are arbitrary",
                             shape_text(order, ranks).text, mode);
        if (is_square_pencil(ranks, order))
            return json_warn(summary,
                             "a %s term is not a unique block: a core of two square slices splits into smaller terms",
                             shape_text(order, ranks).text);
    }
    if (is_overdrawn(size, order, shape))
        return json_warn(summary, "the terms are not unique: they have more free numbers than a %s tensor determines",
                         shape_text(order, shape).text);
    for (int64_t r = 0; r < size->terms; r++)
        for (int64_t s = r + 1; s < size->terms; s++)
            if (can_trade(size->ranks + r * order, size->ranks + s * order, order, shape))
                return json_warn(summary,
                                 "terms %" PRId64 " and %" PRId64 " are not unique: in a %s tensor they overlap, so a "
                                 "part can pass from one to the other",
                                 r, s, shape_text(order, shape).text);
    return TENFOLD_OK;
}
