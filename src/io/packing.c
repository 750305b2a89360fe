#include "io/packing.h"

#include <math.h>

packing packing_none(void) {
    return (packing){.least = -INFINITY, .most = INFINITY, .scale = 1};
}

static bool is_mark(const packing *rules, double value) {
    bool found = false;
    for (int m = 0; m < rules->mark_count; m++) found |= value == rules->marks[m];
    return found;
}

tenfold_status packing_add_mark(packing *rules, double mark) {
    if (isnan(mark) || is_mark(rules, mark)) return TENFOLD_OK;
    if (rules->mark_count == MOST_MARKS) return INVALID("has more than the limit of %d missing values", MOST_MARKS);
    rules->marks[rules->mark_count++] = mark;
    return TENFOLD_OK;
}

bool packing_scales(const packing *rules) {
    return rules->scale != 1 || rules->offset != 0;
}

bool packings_equal(const packing *a, const packing *b) {
    bool same = a->mark_count == b->mark_count && a->wrap == b->wrap && a->least == b->least && a->most == b->most &&
                a->scale == b->scale && a->offset == b->offset;
    for (int m = 0; same && m < a->mark_count; m++) same = is_mark(b, a->marks[m]);
    return same;
}

bool packing_changes_values(const packing *rules) {
    packing none = packing_none();
    return !packings_equal(rules, &none);
}

static double unscaled(const packing *rules, double number) {
    double product = rules->scale * number;
    if (rules->product_is_single) product = (float)product;
    double sum = product + rules->offset;
    return rules->sum_is_single ? (float)sum : sum;
}

void packing_undo(const packing *rules, int64_t count, double *values) {
    const packing own = *rules; /* a copy, which the compiler knows to be apart from the values */
    bool scales = packing_scales(&own);
    for (int64_t i = 0; i < count; i++) {
        double stored = values[i];
        double number = own.wrap != 0 && stored < 0 ? stored + own.wrap : stored;
        bool is_missing = number < own.least || number > own.most || is_mark(&own, stored) ||
                          (own.wrap != 0 && is_mark(&own, number));
        values[i] = is_missing ? NAN : scales ? unscaled(&own, number) : number;
    }
}
