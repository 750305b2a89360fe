#include "io/variables/valid_range.h"

#include <math.h>

typedef struct limits {
    double ends[2];
    bool are_storable, are_real;
} limits;

/* A variable that is not packed can mean nothing else by a limit that it cannot store. */
static tenfold_status take_limit(const packed_variable *of, const packing *rules, const char *name, int first_end,
                                 size_t count, limits *found) {
    attribute given;
    TRY(attribute_numbers(of, name, &given));
    bool is_storable = attribute_is_storable(of, &given);
    if (given.count > 0 && !is_storable && !(given.has_numbers && packing_scales(rules))) {
        note_unstorable(of, name);
        return TENFOLD_OK;
    }
    if (given.count < count || (count == 2 && given.count > 2)) return TENFOLD_OK;
    for (size_t i = 0; i < count; i++) found->ends[(size_t)first_end + i] = given.values[i];
    found->are_storable &= is_storable;
    found->are_real |= given.is_real;
    return TENFOLD_OK;
}

/* Whether the limits lie near what the packed numbers can stand for at all. */
static bool could_be_unpacked(encoding stored, const packing *rules, const limits *found) {
    double span = stored.kind == 'f' ? INFINITY : ldexp(1, 8 * (int)stored.bytes);
    double middle = stored.kind == 'u' || rules->wrap != 0 ? span / 2 : 0;
    for (int end = 0; end < 2; end++)
        if (isfinite(found->ends[end]) && fabs((found->ends[end] - rules->offset) / rules->scale - middle) > span)
            return false;
    return true;
}

static void limit_as_stored(const limits *found, packing *rules) {
    rules->least = found->ends[0] + (found->ends[0] < 0 ? rules->wrap : 0);
    rules->most = found->ends[1] + (found->ends[1] < 0 ? rules->wrap : 0);
}

/* A value at the very limit may have been rounded outward. */
static void limit_as_unpacked(encoding stored, const limits *found, packing *rules) {
    double rounding = stored.kind == 'f' ? 0 : 0.5;
    double first = (found->ends[0] - rules->offset) / rules->scale;
    double second = (found->ends[1] - rules->offset) / rules->scale;
    rules->least = fmin(first, second) - rounding;
    rules->most = fmax(first, second) + rounding;
}

tenfold_status valid_range_read(const packed_variable *of, packing *rules, packing *rival) {
    limits found = {{-INFINITY, INFINITY}, .are_storable = true};
    TRY(take_limit(of, rules, "valid_range", 0, 2, &found));
    bool has_range = isfinite(found.ends[0]) || isfinite(found.ends[1]);
    if (!has_range) TRY(take_limit(of, rules, "valid_min", 0, 1, &found));
    if (!has_range) TRY(take_limit(of, rules, "valid_max", 1, 1, &found));
    packing as_stored = *rules;
    packing as_unpacked = *rules;
    limit_as_stored(&found, &as_stored);
    limit_as_unpacked(of->stored, &found, &as_unpacked);
    if (!found.are_storable) as_stored = as_unpacked;
    bool has_limits = isfinite(found.ends[0]) || isfinite(found.ends[1]);
    if (!has_limits || !packing_scales(rules) || !could_be_unpacked(of->stored, rules, &found)) as_unpacked = as_stored;
    bool has_unpacked_type = found.are_real && of->stored.kind != 'f';
    *rules = has_unpacked_type ? as_unpacked : as_stored;
    *rival = has_unpacked_type ? as_stored : as_unpacked;
    return TENFOLD_OK;
}

/* From the middle of the variable, and whole in its last modes as far as that goes. */
static tenfold_status read_sample(pool *owner, const variable_set *set, const variable *v, int64_t *count,
                                  double **values) {
    enum { SAMPLE_ENTRIES = 1 << 16 };
    box middle = v->whole;
    items raw;
    *count = 1;
    for (int n = middle.order - 1; n >= 0; n--) {
        middle.extent[n] = min64(v->whole.extent[n], SAMPLE_ENTRIES / max64(1, *count));
        middle.start[n] = (v->whole.extent[n] - middle.extent[n]) / 2;
        *count *= middle.extent[n];
    }
    TRY(POOL_NEW(owner, *count, values));
    TRY(variable_read(owner, set, v, &middle, &raw));
    encoding_widen(v->stored, *count, raw.data, *values);
    return TENFOLD_OK;
}

static bool is_hidden(const packing *rules, double stored) {
    packing_undo(rules, 1, &stored);
    return isnan(stored);
}

/* A range that is meant hides flags, which are few numbers, and not a share of many different values. */
tenfold_status valid_range_check(const variable_set *set, const variable *v, const packing *rules,
                                 const packing *rival) {
    SCOPED_POOL(scratch);
    const double telling_share = 0.1;
    packing flags = packing_none();
    int64_t count = 0;
    int64_t kept = 0;
    int64_t lost = 0;
    double *sample = NULL;
    if (packings_equal(rules, rival)) return TENFOLD_OK;
    TRY(read_sample(&scratch, set, v, &count, &sample));
    for (int64_t i = 0; i < count; i++) {
        bool is_lost = is_hidden(rules, sample[i]) && !is_hidden(rival, sample[i]);
        kept += !is_hidden(rules, sample[i]);
        lost += is_lost;
        if (is_lost && flags.mark_count < MOST_MARKS) TRY(packing_add_mark(&flags, sample[i]));
    }
    if (flags.mark_count < MOST_MARKS || (double)lost < telling_share * (double)(lost + kept)) return TENFOLD_OK;
    return INVALID(
        "its valid_range, valid_min or valid_max would hide %.0f%% of the values that were sampled, and seems "
        "to be in other units than its type says; give it the variable's type for stored numbers and the "
        "scale_factor's for unpacked ones, or delete it",
        100 * (double)lost / (double)(lost + kept));
}
