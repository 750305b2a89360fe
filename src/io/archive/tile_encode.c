/* The field is coded a little within the promise, to leave room for the rounding to the variable's type. The code is
 * then decoded, and any entry that still breaks a promise is kept exactly, as an *exception*. */
#include <float.h>
#include <math.h>

#include "coding/spread.h"
#include "io/archive/tile_code.h"

/* Whoever checks a bound rounds too, perhaps in single precision. */
static const double SURE_SHARE = 1 - 0x1p-20;
/* Of the arithmetic that decodes a field, which another machine rounds otherwise, relative to the largest entry. */
static const double DECODING_ERROR = 256 * DBL_EPSILON;

typedef struct job {
    const engine *cpu;
    const number_form *form;
    promise bounds;
    const items *x;
    int64_t count;
    double *values;
    double observed, zeros;
    double least, most; /* of the values */
    double largest;     /* of their magnitudes */
} job;

tenfold_status values_of_items(pool *owner, const number_form *form, const items *x, double **values) {
    int64_t count = box_size(&x->box);
    TRY(pool_allocate(owner, count, sizeof **values, (void *)values));
    encoding_widen(form->stored, count, x->data, *values);
    packing_undo(&form->rules, count, *values);
    return TENFOLD_OK;
}

static void survey_values(job *j) {
    int64_t observed = 0;
    int64_t zeros = 0;
    j->least = INFINITY;
    j->most = -INFINITY;
    for (const double *value = j->values; value < j->values + j->count; value++) {
        if (!isfinite(*value)) continue;
        observed++;
        zeros += *value == 0;
        j->least = *value < j->least ? *value : j->least;
        j->most = *value > j->most ? *value : j->most;
    }
    j->observed = (double)observed;
    j->zeros = (double)zeros;
    j->largest = observed > 0 ? fmax(-j->least, j->most) : 0;
}

/* What readers of a packed variable may differ by, as they unpack it in one precision or another. */
static double unpacking_error(const job *j) {
    const packing *rules = &j->form->rules;
    bool is_single = rules->product_is_single || rules->sum_is_single;
    return packing_scales(rules) ? 2 * (is_single ? FLT_EPSILON : DBL_EPSILON) * (j->largest + fabs(rules->offset)) : 0;
}

/* The distance between two values that the type can store, at its largest. */
static double spacing(const job *j) {
    if (j->form->stored.kind != 'f') return fabs(j->form->rules.scale);
    return dtype_epsilon(encoding_dtype(j->form->stored)) * (j->largest + fabs(j->form->rules.offset));
}

/* How far a value may move, so that it is within the bound once it is stored. Storing moves it by half a spacing, and
 * never further than back to where it was. Whole numbers move by whole spacings. */
static double limit_before_storing(const job *j, double bound) {
    const double nearly_half = 0.499;
    double slack = unpacking_error(j) + DECODING_ERROR * j->largest;
    if (isinf(bound)) return bound;
    if (j->form->stored.kind == 'f') return fmax(bound - spacing(j) / 2, bound / 2) - slack;
    return (floor(fmax(0, bound - unpacking_error(j)) / spacing(j)) + nearly_half) * spacing(j) - slack;
}

/* What the field may lose, in the values' units. */
static promise linear_promise(const job *j, double rms) {
    promise allowed = {limit_before_storing(j, j->bounds.largest), INFINITY, INFINITY};
    double rounding = sqrt(rounding_squares(spacing(j))) + DECODING_ERROR * j->largest;
    if (rms > 2 * rounding) allowed.rms = rms * sqrt(1 - pow(rounding / rms, 2));
    if (rms <= 2 * rounding) allowed.largest = fmin(allowed.largest, limit_before_storing(j, rms));
    return allowed;
}

/* The other bounds hold if they hold for the largest entry. */
static double logarithmic_limit(const job *j, double rms) {
    const double widest_logarithm = 1500;
    double share = fmin(j->bounds.relative, fmin(j->bounds.largest, rms) / j->largest);
    bool is_plain = j->form->stored.kind == 'f' && !packing_scales(&j->form->rules);
    double rounding = is_plain ? (1 + share) * dtype_epsilon(encoding_dtype(j->form->stored)) / 2 : share / 2;
    return log1p(fmax(share - rounding, share / 2)) - DECODING_ERROR * widest_logarithm;
}

/* Values of one sign, such as rain, flicker between 0 and next to nothing. Their mask is far simpler if the least of
 * them count as zeros too. The result is the size up to which they do, and `squares` their share of what is allowed. */
static double reach_of_zero(const job *j, promise allowed, double *squares) {
    const double in_rms = 1.7; /* as far as a quantiser of that error rounds */
    const double most_share = 0.5;
    double reach = fmin(fmin(allowed.largest, j->bounds.largest - unpacking_error(j)), in_rms * allowed.rms);
    *squares = 0;
    if (j->zeros == 0 || (j->least < 0 && j->most > 0) || !(reach > 0)) return 0;
    for (int64_t i = 0; !isinf(allowed.rms) && i < j->count; i++)
        if (fabs(j->values[i]) <= reach) *squares += pow(j->values[i] / allowed.rms, 2) / j->observed;
    if (*squares <= most_share) return reach;
    *squares = 0;
    return 0;
}

/* Turns the values into the field, in place. */
static void make_field(const job *j, double zero_reach, tile_header *head, uint8_t *kinds, uint8_t *signs) {
    head->least = INFINITY;
    head->most = -INFINITY;
    for (int64_t i = 0; i < j->count; i++) {
        double value = j->values[i];
        kinds[i] = !isfinite(value) ? ENTRY_FREE : fabs(value) <= zero_reach ? ENTRY_KNOWN : ENTRY_CODED;
        j->values[i] = 0;
        if (kinds[i] != ENTRY_CODED) continue;
        if (head->method == TILE_LOGARITHMIC) signs[i] = value < 0 ? MARK_NEGATIVE : 0;
        j->values[i] = value = head->method == TILE_LOGARITHMIC ? log(fabs(value)) : value / head->unit;
        head->least = value < head->least ? value : head->least;
        head->most = value > head->most ? value : head->most;
    }
    if (head->least > head->most) head->least = head->most = 0;
}

/* A bound far beyond the field's range is no harder to keep than one that is just beyond it. */
static tolerance within_range(tolerance allowed, const tile_header *head, int64_t count) {
    double range = 4 * (head->most - head->least);
    if (!isinf(allowed.largest)) allowed.largest = fmin(allowed.largest, range);
    if (!isinf(allowed.squares)) allowed.squares = fmin(allowed.squares, range * range * (double)count);
    if (isinf(allowed.largest) && isinf(allowed.squares)) allowed.largest = range;
    return allowed;
}

/* Writes nothing if the type's rounding leaves no room. It uses up the values. */
static tenfold_status put_body(const job *j, double rms, byte_writer *to) {
    SCOPED_POOL(scratch);
    bool is_linear = isinf(j->bounds.relative) || j->largest == 0;
    box shape = field_shape_of(&j->x->box);
    tile_header head = {is_linear ? TILE_LINEAR : TILE_LOGARITHMIC,
                        is_linear && j->largest > 0 ? ldexp(1, ilogb(j->largest)) : 1, .scale = j->form->rules.scale,
                        j->form->rules.offset};
    promise allowed = is_linear ? linear_promise(j, rms) : (promise){logarithmic_limit(j, rms), INFINITY, INFINITY};
    double spent = 0;
    uint8_t *kinds = NULL;
    uint8_t *signs = NULL;
    TRY(POOL_NEW(&scratch, j->count, &kinds));
    TRY(POOL_NEW(&scratch, is_linear ? 0 : j->count, &signs));
    make_field(j, is_linear ? reach_of_zero(j, allowed, &spent) : 0, &head, kinds, signs);
    if (head.least < head.most && !(allowed.largest > 0)) return TENFOLD_OK;
    tolerance scaled = {allowed.largest / head.unit, (1 - spent) * j->observed * pow(allowed.rms / head.unit, 2)};
    const double numbers[] = {head.unit, head.least, head.most, head.scale, head.offset};
    field x = {block_over(TENFOLD_FLOAT64, C_ORDER, &shape, j->values), NULL};
    TRY(put_count(to, head.method));
    for (int i = 0; i < COUNT_OF(numbers); i++) TRY(put_real(to, numbers[i]));
    TRY(put_mask(to, &shape, kinds, ENTRY_FREE));
    TRY(put_mask(to, &shape, kinds, ENTRY_KNOWN));
    if (!is_linear) TRY(put_mask(to, &shape, signs, MARK_NEGATIVE));
    TRY(roles_in_field(&scratch, head.method, j->count, kinds, &x.roles));
    if (head.least < head.most) TRY(field_encode(j->cpu, &x, within_range(scaled, &head, j->count), to));
    return put_marked_items(to, j->x, kinds, ENTRY_FREE);
}

static tenfold_status put_exceptions(const job *j, byte_writer *to, tally *found) {
    SCOPED_POOL(scratch);
    box shape = field_shape_of(&j->x->box);
    byte_reader body = reader_of(to);
    double slack = unpacking_error(j);
    items stored;
    double *values = NULL;
    double *decoded = NULL;
    uint8_t *flags = NULL;
    TRY(items_create(&scratch, j->x->item_bytes, &j->x->box, &stored));
    TRY(tile_decode_body(j->cpu, j->form->stored, &body, &stored));
    TRY(values_of_items(&scratch, j->form, j->x, &values));
    TRY(values_of_items(&scratch, j->form, &stored, &decoded));
    TRY(POOL_NEW(&scratch, j->count, &flags));
    for (int64_t i = 0; i < j->count; i++) {
        double error = fabs(decoded[i] - values[i]);
        if (!isfinite(values[i]) || error == 0) continue;
        bool holds = error + slack <= j->bounds.largest && error + slack <= j->bounds.relative * fabs(values[i]);
        if (holds && values[i] != 0 && decoded[i] >= j->least && decoded[i] <= j->most) continue;
        flags[i] = MARK_EXCEPTION;
        decoded[i] = values[i];
    }
    *found = tally_of(j->count, values, decoded);
    TRY(put_mask(to, &shape, flags, MARK_EXCEPTION));
    return put_marked_items(to, j->x, flags, MARK_EXCEPTION);
}

static tenfold_status try_bounded(job *j, double rms, byte_writer *to, tally *found) {
    SCOPED_POOL(scratch);
    TRY(values_of_items(&scratch, j->form, j->x, &j->values));
    survey_values(j);
    TRY(put_body(j, rms, to));
    pool_release(&scratch);
    return to->count > 0 ? put_exceptions(j, to, found) : TENFOLD_OK;
}

static tenfold_status put_exactly(const items *x, byte_writer *to) {
    TRY(put_count(to, TILE_EXACT));
    return put_items(to, x);
}

/* `code` stays empty if no try keeps the promise. */
static tenfold_status encode_bounded(job *j, byte_writer *code, tally *found) {
    enum { MOST_TRIES = 4 };
    const double caution = 0.98;
    double rms = j->bounds.rms;
    for (int count = 0; count < MOST_TRIES; count++, code->count = 0) {
        TRY(try_bounded(j, rms, code, found));
        if (code->count == 0 || found->rms_error <= j->bounds.rms) break;
        rms *= pow(caution * j->bounds.rms / found->rms_error, count + 1);
    }
    return TENFOLD_OK;
}

tenfold_status tile_encode(const engine *cpu, const number_form *form, promise bounds, const items *x, byte_writer *to,
                           tally *found) {
    enum { CLEAR_RATIO = 3, SMALL_BYTES = 256 }; /* above that ratio and size, deflating does not win */
    SCOPED_POOL(scratch);
    job j = {cpu,
             form,
             {SURE_SHARE * bounds.largest, SURE_SHARE * bounds.relative, SURE_SHARE * bounds.rms},
             x,
             .count = box_size(&x->box)};
    byte_writer code = {.memory = &scratch};
    byte_writer exact = {.memory = &scratch};
    *found = (tally){0};
    if (!form) return put_exactly(x, to);
    TRY(encode_bounded(&j, &code, found));
    bool may_lose =
        code.count == 0 || CLEAR_RATIO * code.count > items_room(x) || items_room(x) < CLEAR_RATIO * SMALL_BYTES;
    if (may_lose) TRY(put_exactly(x, &exact));
    if (!may_lose || (code.count > 0 && code.count < exact.count)) return put_bytes(to, code.count, code.data);
    TRY(values_of_items(&scratch, form, x, &j.values));
    *found = tally_of(j.count, j.values, NULL);
    return put_bytes(to, exact.count, exact.data);
}
