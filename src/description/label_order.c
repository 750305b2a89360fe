#include "description/label_order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "description/dates.h"
#include "description/twins.h"

typedef struct sorted_label {
    enum { NUMBER, DATE, TEXT } kind;
    long double value;
    const char *text;
    int64_t serial;
} sorted_label;

static const char digits[] = "0123456789";

static const char *fraction_of(const char *number) {
    const char *sign = strpbrk(number, ".,");
    return sign ? sign + 1 : "";
}

/* A number would not be spelt 002, +44 or 12E3, and one beyond 2⁵³ may share its double with another. */
static bool is_code(const sorted_label *one) {
    const char *first = one->text + (*one->text == '-');
    const char *after = first + strspn(first, digits);
    bool has_bare_exponent = (*after == 'e' || *after == 'E') && after[1] != '+' && after[1] != '-';
    return *first == '+' || (*first == '0' && after > first + 1) || has_bare_exponent || fabsl(one->value) >= 0x1p53L;
}

/* A program pads all its numbers to as many decimals, or none. So 1.10 beside 1.2 is a code. */
static bool are_numbers(int64_t count, const sorted_label *all) {
    bool is_padded = false;
    bool is_even = true;
    for (const sorted_label *one = all; one < all + count; one++) {
        if (one->kind != NUMBER || is_code(one)) return false;
        const char *fraction = fraction_of(one->text);
        size_t decimals = strspn(fraction, digits);
        is_padded |=
            decimals > 0 && !fraction[decimals] && fraction[decimals - 1] == '0' && one->value != floorl(one->value);
        is_even &= decimals == strspn(fraction_of(all->text), digits);
    }
    return is_even || !is_padded;
}

static int compare_labels(const void *first, const void *second) {
    const sorted_label *a = first;
    const sorted_label *b = second;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    if (a->kind != TEXT && a->value != b->value) return a->value < b->value ? -1 : 1;
    return strcmp(a->text, b->text);
}

static const char *pattern_in_words(const char *pattern) {
    return *pattern == 'd'              ? "the day first"
           : *pattern == 'y'            ? "the year first"
           : strcmp(pattern, "my") == 0 ? "a month and a year"
                                        : "the month before the day";
}

static tenfold_status judge_dates(date_reading found, const char *name, json_t *notes) {
    if (!found.pattern && found.example)
        return INVALID("in %s, '%.40s' is no date, or is spelt in another order than the other dates; "
                       "mend it, or give --dates none if these are codes",
                       name, found.example);
    if (!found.pattern) return TENFOLD_OK;
    if (found.rival && found.rival_reorders)
        return INVALID("in %s, dates such as '%.40s' could have %s or %s; say which with --dates %s or "
                       "--dates %s, or give --dates none if these are codes",
                       name, found.example, pattern_in_words(found.pattern), pattern_in_words(found.rival),
                       found.pattern, found.rival);
    if (found.rival)
        TRY(json_warn(notes,
                      "in %s, dates such as '%.40s' could have %s or %s. Their order is the same "
                      "either way, and --dates %s or --dates %s says which",
                      name, found.example, pattern_in_words(found.pattern), pattern_in_words(found.rival),
                      found.pattern, found.rival));
    if (!found.stranger) return TENFOLD_OK;
    return json_warn(notes, "in %s, '%.40s' is not a date, and comes after the dates", name, found.stranger);
}

/* `all` is sorted, so that nothing depends on the order that the labels came in. A climate model's dates may include 30
 * February. */
static tenfold_status find_dates(unordered_labels given, json_t *mode, json_t *notes, sorted_label *all) {
    SCOPED_POOL(scratch);
    const char **texts = NULL;
    instant *instants = NULL;
    date_reading found;
    date_reading modelled;
    TRY(pool_zeroed(&scratch, given.count, sizeof(char *), (void *)&texts));
    TRY(POOL_NEW(&scratch, given.count, &instants));
    for (int64_t i = 0; i < given.count; i++) texts[i] = all[i].text;
    TRY(dates_read(given.count, texts, given.dates, CALENDAR_GREGORIAN, instants, &found));
    if (!found.pattern && found.example) {
        TRY(dates_read(given.count, texts, given.dates, CALENDAR_360_DAY, instants, &modelled));
        if (modelled.pattern) found = modelled;
    }
    TRY(judge_dates(found, given.title, notes));
    if (!found.pattern) return TENFOLD_OK;
    for (int64_t i = 0; i < given.count; i++)
        if (!isnan(instants[i])) all[i] = (sorted_label){DATE, instants[i], texts[i], all[i].serial};
    qsort(all, (size_t)given.count, sizeof *all, compare_labels);
    return given.dates ? json_put(mode, "dates", json_string(given.dates)) : TENFOLD_OK;
}

/* The number that a text such as "10 days" or "−5" starts with, or NaN. */
static double read_quantity(const char *text, const char **unit) {
    static const char minus[] = "−";
    bool is_negative = strncmp(text, minus, strlen(minus)) == 0;
    const char *number = text + (is_negative ? strlen(minus) : 0);
    *unit = number + (*number == '-');
    if (!strspn(*unit, digits)) return NAN;
    *unit += strspn(*unit, "0123456789.");
    bool stands_apart = !**unit || **unit == ' ';
    *unit += **unit == ' ';
    return !stands_apart ? NAN : is_negative ? -text_strtod(number, NULL) : text_strtod(number, NULL);
}

static bool is_same_unit(const char *a, const char *b) {
    size_t lengths[2] = {strcspn(a, " "), strcspn(b, " ")};
    if (lengths[0] > 1 && a[lengths[0] - 1] == 's') lengths[0]--;
    if (lengths[1] > 1 && b[lengths[1] - 1] == 's') lengths[1]--;
    return lengths[0] == lengths[1] && strncmp(a, b, lengths[0]) == 0;
}

static int compare_quantities(const void *first, const void *second) {
    const char *unit = NULL;
    double a = read_quantity(((const sorted_label *)first)->text, &unit);
    double b = read_quantity(((const sorted_label *)second)->text, &unit);
    return a != b ? (a > b) - (a < b) : compare_labels(first, second);
}

/* Texts that are all numbers of one unit go by their numbers. */
static void sort_quantities(int64_t count, sorted_label *all) {
    const char *units[2] = {"", ""};
    for (int64_t i = 0; i < count; i++) {
        if (all[i].kind == DATE || isnan(read_quantity(all[i].text, &units[i > 0]))) return;
        if (i > 0 && !is_same_unit(units[0], units[1])) return;
    }
    qsort(all, (size_t)count, sizeof *all, compare_quantities);
}

static tenfold_status note_twins(const char *name, const char *a, const char *b, const char *how, json_t *notes) {
    return json_warn(notes, "in %s, '%.60s' and '%.60s' %s", name, a, b, how);
}

static bool is_as_before(const sorted_label *one) {
    return one->kind != TEXT && one->kind == one[-1].kind && one->value == one[-1].value &&
           fabsl(one->value) < (one->kind == DATE ? INFINITY : 0x1p53L);
}

static json_t *json_of_label(const sorted_label *one, bool as_number) {
    if (!as_number) return json_string(one->text);
    return one->value == floorl(one->value) ? json_integer((json_int_t)one->value) : json_real((double)one->value);
}

/* Among numbers, 95 and 95.0 are one label. */
static tenfold_status number_labels(unordered_labels given, const sorted_label *all, json_t *mode, json_t *notes,
                                    int32_t *places) {
    bool as_numbers = given.values && are_numbers(given.count, all);
    const sorted_label *twin = NULL;
    TRY(json_put(mode, "labels", json_array()));
    json_t *labels = json_object_get(mode, "labels");
    for (const sorted_label *one = all; one < all + given.count; one++) {
        bool repeats = one > all && is_as_before(one);
        if (repeats && !twin) twin = one;
        if (!repeats || !as_numbers) TRY(json_push(labels, json_of_label(one, as_numbers)));
        places[one->serial] = (int32_t)json_array_size(labels) - 1;
    }
    if (!twin) return TENFOLD_OK;
    return note_twins(given.title, twin[-1].text, twin->text,
                      as_numbers ? "are taken for one label" : "have one value, and are taken for two labels", notes);
}

tenfold_status labels_put_in_order(unordered_labels given, json_t *mode, json_t *notes, int32_t *places) {
    SCOPED_POOL(scratch);
    sorted_label *all = NULL;
    const char *twins[2] = {NULL, NULL};
    int64_t numbers = 0;
    TRY(POOL_NEW(&scratch, given.count, &all));
    for (int64_t i = 0; i < given.count; i++) {
        double value = NAN;
        if (given.values) value = given.values[i];
        if (!given.values && !text_to_real(given.texts[i], &value)) value = NAN;
        all[i] = (sorted_label){isnan(value) ? TEXT : NUMBER, value, given.texts[i], i};
        numbers += !isnan(value);
    }
    qsort(all, (size_t)given.count, sizeof *all, compare_labels);
    if (2 * numbers < given.count) TRY(find_dates(given, mode, notes, all));
    if (numbers < given.count) sort_quantities(given.count, all);
    TRY(number_labels(given, all, mode, notes, places));
    if (numbers < given.count) TRY(find_twins(given.count, given.texts, twins));
    if (!*twins) return TENFOLD_OK;
    return note_twins(given.title, twins[0], twins[1],
                      "differ only by case, spaces or Unicode form, and are taken for two labels", notes);
}
