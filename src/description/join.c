#include "description/join.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "description/pairing.h"

/* One piece's share of the mode. */
typedef struct part {
    int64_t number;
    const char *name;
    json_t *mode, *labels;
    conversion to_common;
    long double first, last; /* times, with their sign changed if they descend; NaN if they are none */
} part;

typedef struct parts {
    int64_t count;
    part *all;
    bool have_labels;
} parts;

static tenfold_status find_ends(part *p) {
    SCOPED_POOL(scratch);
    size_t count = json_array_size(p->labels);
    instant *dates = NULL;
    TRY(POOL_NEW(&scratch, (int64_t)count, &dates));
    TRY(mode_read_dates(p->mode, CALENDAR_GREGORIAN, dates));
    bool is_time = mode_is_time(p->mode);
    p->first = is_time ? label_value(json_array_get(p->labels, 0), p->to_common) : dates[0];
    p->last = is_time ? label_value(json_array_get(p->labels, count - 1), p->to_common) : dates[count - 1];
    return TENFOLD_OK;
}

static tenfold_status convert_part(const part *reference, part *p) {
    const char *name = mode_name(p->mode) ? mode_name(p->mode) : "coordinate";
    bool is_text = json_is_string(json_array_get(p->labels, 0));
    conversion unused;
    mismatch fault = modes_find_common_unit(p->mode, reference->mode, reference->name, &p->to_common, &unused);
    if (*fault.text) return INVALID("%s: its %s %s", p->name, name, fault.text);
    if (mode_counts_from_date(p->mode) != mode_counts_from_date(reference->mode))
        return INVALID("%s: its %s cannot follow that of %s, since only one of them counts from a date", p->name, name,
                       reference->name);
    if (is_text) p->to_common = (conversion){1, 0};
    return find_ends(p);
}

static tenfold_status take_parts(pool *owner, joining given, parts *result) {
    *result = (parts){(int64_t)json_array_size(given.parts), .have_labels = true};
    TRY(POOL_NEW(owner, result->count, &result->all));
    for (int64_t i = 0; i < result->count; i++) {
        json_t *mode = json_array_get(given.parts, (size_t)i);
        result->all[i] = (part){i, given.names[i], mode, json_object_get(mode, "labels"), .first = NAN, .last = NAN};
        result->have_labels &= json_array_size(result->all[i].labels) > 0;
    }
    for (int64_t i = 0; result->have_labels && i < result->count; i++) TRY(convert_part(result->all, &result->all[i]));
    return TENFOLD_OK;
}

static int compare_times(const void *first, const void *second) {
    const part *a = first;
    const part *b = second;
    return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
                                : (a->number > b->number) - (a->number < b->number);
}

static int compare_numbers(const void *a, const void *b) {
    return (((const part *)a)->number > ((const part *)b)->number) -
           (((const part *)a)->number < ((const part *)b)->number);
}

static bool are_timed(const parts *pieces) {
    for (const part *p = pieces->all; p < pieces->all + pieces->count; p++)
        if (isnan(p->first + p->last)) return false;
    return true;
}

/* Times that descend within the pieces, as ages do, descend across them. Returns the first part that begins before the
 * last one has ended, or NULL. */
static const part *sort_by_time(const parts *pieces) {
    const part *telling = pieces->all;
    while (telling + 1 < pieces->all + pieces->count && telling->first == telling->last) telling++;
    long double sign = telling->last < telling->first ? -1 : 1;
    for (part *p = pieces->all; p < pieces->all + pieces->count; p++) p->first *= sign, p->last *= sign;
    qsort(pieces->all, (size_t)pieces->count, sizeof *pieces->all, compare_times);
    for (const part *p = pieces->all + 1; p < pieces->all + pieces->count; p++)
        if (p->first <= p[-1].last) return p;
    return NULL;
}

/* Runs that each count their time from 0 follow each other as they are given, if the mode is a record mode. */
static tenfold_status judge_overlap(joining given, const part *later, json_t *notes) {
    const char *name = mode_name(later->mode) ? mode_name(later->mode) : "time";
    bool restarts = json_is_true(json_object_get(later->mode, "is_record")) && !mode_counts_from_date(later->mode);
    if (given.is_stacked) return TENFOLD_OK;
    if (given.is_asked_for || restarts)
        return json_warn(notes, "the %s of %s overlaps that of %s; the files are taken in the order given", name,
                         later->name, later[-1].name);
    return INVALID("%s: its %s overlaps that of %s; --join %s takes the files in the order given all the same",
                   later->name, name, later[-1].name, name);
}

/* Whether the first difference between two names is a number that falls. */
static bool number_falls(const char *earlier, const char *later) {
    size_t at = 0;
    while (earlier[at] && earlier[at] == later[at]) at++;
    while (at > 0 && isdigit((unsigned char)earlier[at - 1])) at--;
    if (!isdigit((unsigned char)earlier[at]) || !isdigit((unsigned char)later[at])) return false;
    if (at > 1 && earlier[at - 1] == '.' && isdigit((unsigned char)earlier[at - 2])) at--; /* a fraction */
    return text_strtod(later + at, NULL) < text_strtod(earlier + at, NULL);
}

static tenfold_status note_falling_names(const parts *pieces, json_t *notes) {
    for (const part *p = pieces->all + 1; p < pieces->all + pieces->count; p++)
        if (number_falls(p[-1].name, p->name))
            return json_warn(notes,
                             "%s comes before %s; the files are taken in the order given, and `ls -v` sorts "
                             "them by number",
                             p[-1].name, p->name);
    return TENFOLD_OK;
}

static tenfold_status put_in_order(joining given, parts *pieces, json_t *notes) {
    if (!are_timed(pieces)) return note_falling_names(pieces, notes);
    const part *later = sort_by_time(pieces);
    if (!later) return TENFOLD_OK;
    TRY(judge_overlap(given, later, notes));
    qsort(pieces->all, (size_t)pieces->count, sizeof *pieces->all, compare_numbers);
    pieces->have_labels = !given.is_stacked;
    return note_falling_names(pieces, notes);
}

static bool share_their_unit(const parts *pieces) {
    conversion first = pieces->all->to_common;
    for (const part *p = pieces->all; p < pieces->all + pieces->count; p++)
        if (p->to_common.scale != first.scale || p->to_common.offset != first.offset) return false;
    return true;
}

/* Times that were stored as fractions are taken to the microsecond. */
static bool are_whole_in(const parts *pieces, conversion unit) {
    for (const part *p = pieces->all; p < pieces->all + pieces->count; p++)
        for (size_t i = 0; i < json_array_size(p->labels); i++) {
            const json_t *one = json_array_get(p->labels, i);
            long double steps = (label_value(one, p->to_common) - unit.offset) / unit.scale;
            long double slack = json_is_real(one) ? 1e-6L * SECOND / unit.scale : 0;
            if (!(fabsl(steps - roundl(steps)) <= slack && fabsl(steps) < 0x1p63L)) return false;
        }
    return true;
}

/* 01:00 is no exact number of days, so times count in the longest step that keeps them all whole. */
static tenfold_status choose_step(const parts *pieces, json_t *mode, conversion *unit, bool *is_whole) {
    const char *epoch = epoch_of_units(attribute_text(pieces->all->mode, "units"));
    for (const time_step *step = time_steps; step < time_steps + time_step_count; step++) {
        if (step->length > unit->scale || !are_whole_in(pieces, (conversion){step->length, unit->offset})) continue;
        json_t *attributes = json_of_members(json_object_get(mode, "attributes"));
        TRY(json_put(mode, "attributes", attributes));
        unit->scale = step->length;
        *is_whole = true;
        return json_put(attributes, "units", json_sprintf("%s since %s", step->name, epoch));
    }
    return TENFOLD_OK;
}

static tenfold_status join_labels(const parts *pieces, json_t *mode) {
    conversion unit = pieces->all->to_common;
    bool is_converted = !share_their_unit(pieces);
    bool is_whole = false;
    if (is_converted && mode_counts_from_date(mode)) TRY(choose_step(pieces, mode, &unit, &is_whole));
    TRY(json_put(mode, "labels", json_array()));
    for (const part *p = pieces->all; p < pieces->all + pieces->count; p++) {
        if (is_converted || !json_object_get(p->mode, "dtype")) json_object_del(mode, "dtype");
        for (size_t i = 0; i < json_array_size(p->labels); i++) {
            json_t *one = json_array_get(p->labels, i);
            long double value = (label_value(one, p->to_common) - unit.offset) / unit.scale;
            TRY(json_push_to(mode, "labels",
                             !is_converted || isnan(value) ? json_incref(one)
                             : is_whole                    ? json_integer(llroundl(value))
                                                           : json_of_real((double)value)));
        }
    }
    return TENFOLD_OK;
}

static tenfold_status label_by_names(const parts *pieces, json_t *mode) {
    json_object_clear(mode);
    TRY(json_put(mode, "name", json_string(FILE_MODE_NAME)));
    for (const part *p = pieces->all; p < pieces->all + pieces->count; p++)
        TRY(json_push_to(mode, "labels", json_of_text(p->name)));
    return TENFOLD_OK;
}

tenfold_status join(pool *owner, joining given, json_t *notes, int64_t *sequence, json_t **mode) {
    SCOPED_POOL(scratch);
    parts pieces;
    TRY(take_parts(&scratch, given, &pieces));
    TRY(put_in_order(given, &pieces, notes));
    for (int64_t i = 0; i < pieces.count; i++) sequence[i] = pieces.all[i].number;
    TRY(json_own(owner, json_of_members(pieces.all->mode), mode));
    json_object_del(*mode, "labels");
    if (pieces.count > 1) json_object_del(*mode, "auxiliary");
    if (pieces.have_labels) return join_labels(&pieces, *mode);
    return given.is_stacked ? label_by_names(&pieces, *mode) : TENFOLD_OK;
}
