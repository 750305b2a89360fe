#include "description/pairing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "description/dates.h"

/* Coordinates that were printed with few digits, or summed step by step, stay well within this share of their spacing,
 * and a staggered grid lies far outside it. */
static const long double share_of_spacing = 0.01L;
static const long double single_rounding = 0x1p-24L;

/* What a label is looked up by: its text if it has one, and otherwise its value. */
typedef struct key {
    const char *text;
    size_t length;
    long double value, rounding;
    int64_t index;
} key;

typedef struct keys {
    int64_t count; /* of the labels that have a key; they come first once they are sorted */
    key *all;
} keys;

/* For messages. */
static label label_text(const json_t *one) {
    label result = {"NaN"};
    if (json_is_string(one)) snprintf(result.text, sizeof result.text, "'%.80s'", json_string_value(one));
    if (json_is_integer(one))
        snprintf(result.text, sizeof result.text, "%" JSON_INTEGER_FORMAT, json_integer_value(one));
    if (json_is_real(one)) snprintf(result.text, sizeof result.text, "%.12g", json_real_value(one));
    return result;
}

long double label_value(const json_t *one, conversion by) {
    if (!json_is_number(one)) return NAN;
    return by.scale * (json_is_integer(one) ? (long double)json_integer_value(one) : json_real_value(one)) + by.offset;
}

static const char *calendar_of(const json_t *mode) {
    return attribute_text(mode, "calendar") ? attribute_text(mode, "calendar") : "standard";
}

static bool have_one_calendar(const json_t *mode, const json_t *known) {
    if (mode_calendar(mode) == CALENDAR_UNKNOWN) return strcmp(calendar_of(mode), calendar_of(known)) == 0;
    return calendars_agree(mode_calendar(mode), mode_calendar(known));
}

mismatch modes_find_common_unit(const json_t *mode, const json_t *known, const char *owner_of_known, conversion *own,
                                conversion *of_known) {
    const char *units = attribute_text(mode, "units");
    const char *known_units = attribute_text(known, "units");
    mismatch fault = {""};
    if (mode_counts_from_date(mode) && mode_counts_from_date(known) && !have_one_calendar(mode, known))
        snprintf(fault.text, sizeof fault.text, "has the calendar %.40s, but %.200s has the calendar %.40s",
                 calendar_of(mode), owner_of_known, calendar_of(known));
    if (*fault.text || (mode_to_instants(mode, own) && mode_to_instants(known, of_known))) return fault;
    *own = *of_known = (conversion){1, 0};
    if (units && known_units && !units_convert(units, known_units, own))
        snprintf(fault.text, sizeof fault.text, "is in '%.80s', which does not convert to the '%.80s' of %.200s", units,
                 known_units, owner_of_known);
    return fault;
}

static tenfold_status read_dates(const json_t *mode, calendar in, instant *instants, date_reading *found) {
    SCOPED_POOL(scratch);
    const json_t *labels = json_object_get(mode, "labels");
    int64_t count = (int64_t)json_array_size(labels);
    const char **texts = NULL;
    if (!instants) TRY(POOL_NEW(&scratch, count, &instants));
    TRY(pool_zeroed(&scratch, count, sizeof(char *), (void *)&texts));
    for (int64_t i = 0; i < count; i++) texts[i] = json_string_value(json_array_get(labels, (size_t)i));
    return dates_read(count, texts, json_text_at(mode, "dates"), in, instants, found);
}

tenfold_status mode_read_dates(const json_t *mode, calendar in, instant *instants) {
    date_reading found;
    TRY(read_dates(mode, in, instants, &found));
    bool tells_no_days = found.pattern && (found.rival || !strchr(found.pattern, 'y'));
    for (size_t i = 0; tells_no_days && i < json_array_size(json_object_get(mode, "labels")); i++) instants[i] = NAN;
    return TENFOLD_OK;
}

/* 01/02/2023 is two days, if one mode has the day first and the other the month. */
static tenfold_status find_whether_spelt_otherwise(const json_t *modes[2], bool *result) {
    date_reading found[2];
    *result = json_text_at(modes[0], "dates") || json_text_at(modes[1], "dates");
    for (int i = 0; *result && i < 2; i++) {
        TRY(read_dates(modes[i], mode_calendar(modes[i]), NULL, &found[i]));
        *result = found[i].pattern && !found[i].rival;
    }
    *result = *result && strcmp(found[0].pattern, found[1].pattern) != 0;
    return TENFOLD_OK;
}

static bool holds_texts(const json_t *mode) {
    return json_is_string(json_array_get(json_object_get(mode, "labels"), 0));
}

static tenfold_status keys_create(pool *owner, const json_t *mode, keys *result) {
    result->count = 0;
    return POOL_NEW(owner, (int64_t)json_array_size(json_object_get(mode, "labels")), &result->all);
}

/* A file is the same sample in another folder or format, so with `are_stems` its label goes without those. */
static void take_texts(const json_t *mode, bool are_stems, keys *result) {
    const json_t *labels = json_object_get(mode, "labels");
    result->count = 0;
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const char *text = json_string_value(json_array_get(labels, i));
        if (!text) continue;
        if (are_stems && strrchr(text, '/')) text = strrchr(text, '/') + 1;
        size_t length = are_stems && strrchr(text, '.') ? (size_t)(strrchr(text, '.') - text) : strlen(text);
        result->all[result->count++] = (key){text, length, .index = (int64_t)i};
    }
}

static long double value_of_text(const char *text, conversion by) {
    int64_t whole = 0;
    double real = 0;
    if (text_to_integer(text, &whole)) return by.scale * (long double)whole + by.offset;
    return text_to_real(text, &real) ? by.scale * real + by.offset : NAN;
}

/* Texts count as dates beside times and other texts, and as numbers beside numbers. */
static tenfold_status take_values(const json_t *mode, const json_t *other, conversion by, keys *result) {
    SCOPED_POOL(scratch);
    const json_t *labels = json_object_get(mode, "labels");
    const char *dtype = json_text_at(mode, "dtype");
    long double precision = dtype && strcmp(dtype, "float32") == 0 ? single_rounding : 0;
    bool are_dates = holds_texts(mode) && (holds_texts(other) || mode_counts_from_date(other));
    instant *instants = NULL;
    TRY(POOL_NEW(&scratch, are_dates ? (int64_t)json_array_size(labels) : 0, &instants));
    if (are_dates) TRY(mode_read_dates(mode, mode_calendar(other), instants));
    result->count = 0;
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const json_t *one = json_array_get(labels, i);
        long double value = are_dates             ? instants[i]
                            : json_is_string(one) ? value_of_text(json_string_value(one), by)
                                                  : label_value(one, by);
        if (isnan(value)) continue;
        result->all[result->count++] = (key){.value = value, precision * fabsl(value - by.offset), (int64_t)i};
    }
    return TENFOLD_OK;
}

static int compare_keys(const void *first, const void *second) {
    const key *a = first;
    const key *b = second;
    if (!a->text) return (a->value > b->value) - (a->value < b->value);
    int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static long double sort_for_spacing(const keys *k) {
    long double least = INFINITY;
    qsort(k->all, (size_t)k->count, sizeof *k->all, compare_keys);
    for (int64_t i = 1; i < k->count; i++)
        if (k->all[i].value > k->all[i - 1].value) least = fminl(least, k->all[i].value - k->all[i - 1].value);
    return least;
}

typedef struct nearness {
    long double spacing; /* the least of either mode; infinite if each has a single label */
    bool are_instants;
} nearness;

static bool are_near(const key *a, const key *b, nearness by) {
    if (a->text) return compare_keys(a, b) == 0;
    long double unit = by.are_instants ? SECOND : 1;
    bool are_whole = fmodl(a->value, unit) == 0 && fmodl(b->value, unit) == 0;
    long double alone = by.are_instants ? share_of_spacing * SECOND : single_rounding * fabsl(a->value);
    long double allowed = are_whole ? 0 : isinf(by.spacing) ? alone : share_of_spacing * by.spacing;
    return fabsl(a->value - b->value) <= fmaxl(allowed, fminl(a->rounding + b->rounding, by.spacing / 4));
}

/* A label that is known twice, or that two labels take, pairs with neither. Returns how many are paired. */
static int64_t pair_keys(const keys *own, const keys *known, bool are_instants, int64_t *places) {
    nearness by = {fminl(sort_for_spacing(own), sort_for_spacing(known)), are_instants};
    const key *next = known->all;
    const key *end = known->all + known->count;
    int64_t paired = 0;
    for (const key *one = own->all; one < own->all + own->count; one++) {
        while (next < end && compare_keys(next, one) < 0 && !are_near(next, one, by)) next++;
        if (next == end || !are_near(next, one, by) || (next + 1 < end && compare_keys(next, next + 1) == 0)) continue;
        places[one->index] = next++->index;
        paired++;
    }
    return paired;
}

static bool holds_files(const json_t *mode) {
    return mode_name(mode) && strcmp(mode_name(mode), FILE_MODE_NAME) == 0;
}

typedef enum key_kind { BY_TEXT, BY_STEM, BY_VALUE, KEY_KINDS } key_kind;

static tenfold_status pair_by(key_kind kind, const json_t *modes[2], const conversion by[2], int64_t *places,
                              int64_t *paired) {
    SCOPED_POOL(scratch);
    keys both[2];
    conversion unused;
    bool has_times = mode_to_instants(modes[0], &unused) || mode_to_instants(modes[1], &unused);
    bool has_texts = holds_texts(modes[0]) || holds_texts(modes[1]);
    for (int i = 0; i < 2; i++) {
        conversion own = by[i];
        if (has_texts && !mode_to_instants(modes[i], &own)) own = by[i];
        TRY(keys_create(&scratch, modes[i], &both[i]));
        if (kind == BY_VALUE) TRY(take_values(modes[i], modes[1 - i], own, &both[i]));
        if (kind == BY_TEXT || (kind == BY_STEM && holds_files(modes[i])))
            take_texts(modes[i], kind == BY_STEM, &both[i]);
    }
    bool are_instants = has_texts ? has_times || holds_texts(modes[0]) == holds_texts(modes[1])
                                  : mode_to_instants(modes[0], &unused) && mode_to_instants(modes[1], &unused);
    *paired = pair_keys(&both[0], &both[1], are_instants, places);
    return TENFOLD_OK;
}

static int64_t count_of_label(const json_t *labels, const json_t *one) {
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(labels); i++) count += json_equal(json_array_get(labels, i), one);
    return count;
}

static tenfold_status name_stranger(const json_t *mode, const json_t *known, const char *owner_of_known,
                                    const int64_t *places, mismatch *fault) {
    const json_t *labels = json_object_get(mode, "labels");
    const char *units = attribute_text(mode, "units");
    date_reading dates;
    TRY(read_dates(mode, mode_calendar(mode), NULL, &dates));
    size_t index = 0;
    while (places[index] >= 0) index++;
    const json_t *one = json_array_get(labels, index);
    bool is_repeated = count_of_label(labels, one) > 1 || count_of_label(json_object_get(known, "labels"), one) > 1;
    snprintf(fault->text, sizeof fault->text, "has the label %.90s%s%.60s, which %s%.200s%s%s", label_text(one).text,
             units ? " " : "", units ? units : "", is_repeated ? "stands twice here or in " : "", owner_of_known,
             is_repeated ? "" : " lacks", dates.rival ? " (its dates read two ways, and --dates says which)" : "");
    return TENFOLD_OK;
}

/* The message is of the kind of key that paired the most. */
static tenfold_status find_places(const json_t *modes[2], const conversion by[2], key_kind first, int64_t count,
                                  int64_t *places, int64_t *paired) {
    SCOPED_POOL(scratch);
    int64_t *tried = NULL;
    TRY(POOL_NEW(&scratch, count, &tried));
    *paired = -1;
    for (key_kind kind = first; kind < KEY_KINDS && *paired < count; kind++) {
        int64_t found = 0;
        for (int64_t i = 0; i < count; i++) tried[i] = -1;
        TRY(pair_by(kind, modes, by, tried, &found));
        if (found > *paired) memcpy(places, tried, (size_t)count * sizeof *places);
        *paired = max64(*paired, found);
    }
    return TENFOLD_OK;
}

tenfold_status labels_pair(pool *owner, const json_t *mode, const json_t *known, const char *owner_of_known,
                           pairing *result) {
    const json_t *labels = json_object_get(mode, "labels");
    const json_t *known_labels = json_object_get(known, "labels");
    int64_t count = (int64_t)json_array_size(labels);
    int64_t paired = count;
    const json_t *modes[2] = {mode, known};
    bool spellings_mislead = false;
    conversion by[2];
    *result = (pairing){.fault = modes_find_common_unit(mode, known, owner_of_known, &by[0], &by[1])};
    if (*result->fault.text) return TENFOLD_OK;
    TRY(POOL_NEW(owner, count, &result->places));
    for (int64_t i = 0; i < count; i++) result->places[i] = i;
    TRY(find_whether_spelt_otherwise(modes, &spellings_mislead));
    if (spellings_mislead || by[0].scale != by[1].scale || by[0].offset != by[1].offset ||
        !json_equal(labels, known_labels))
        TRY(find_places(modes, by, spellings_mislead ? BY_VALUE : BY_TEXT, count, result->places, &paired));
    if (paired < count) TRY(name_stranger(mode, known, owner_of_known, result->places, &result->fault));
    result->is_identity = paired == count && json_array_size(known_labels) == (size_t)count;
    for (int64_t i = 0; i < count; i++) result->is_identity &= result->places[i] == i;
    return TENFOLD_OK;
}

tenfold_status auxiliaries_pair(pool *owner, described x, int mode, described known, int known_mode,
                                const char *owner_of_known, pairing *result) {
    const json_t *own = json_object_get(description_mode(x.description, mode), "auxiliary");
    const json_t *other = json_object_get(description_mode(known.description, known_mode), "auxiliary");
    bool are_one = mode_name(own) && mode_name(other) && strcmp(mode_name(own), mode_name(other)) == 0;
    if (!are_one || !mode_labels(own, x.shape[mode]) || !mode_labels(other, known.shape[known_mode])) return TENFOLD_OK;
    return labels_pair(owner, own, other, owner_of_known, result);
}
