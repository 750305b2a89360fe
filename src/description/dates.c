#include "description/dates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "description/date_text.h"

/* The labels that look like dates. */
typedef struct column {
    int64_t count;
    struct candidate {
        date_text spelt;
        int64_t label;
    } * dates;
    calendar in;
} column;

typedef struct dated {
    instant when;
    int64_t date; /* of the column */
} dated;

typedef struct reading {
    const char *pattern;
    dated *sorted;
    int64_t misfit; /* the first date that the pattern cannot read, or -1 */
} reading;

/* A field that no code such as 1001-13-2 is likely to have. */
static bool has_sure_field(const date_text *spelt) {
    enum { FIRST_LIKELY_YEAR = 1800, LAST_LIKELY_YEAR = 2299 };
    for (const struct date_field *field = spelt->fields; field < spelt->fields + spelt->count; field++)
        if (field->digits == 0 || (field->value >= FIRST_LIKELY_YEAR && field->value <= LAST_LIKELY_YEAR)) return true;
    return false;
}

static bool looks_like_date(const date_text *spelt) {
    const struct date_field *last = &spelt->fields[MOST_DATE_FIELDS - 1];
    if (spelt->count == 1) return spelt->fields->digits == 0;
    if (spelt->count == 2)
        return spelt->separator == '/' || (has_sure_field(spelt) && spelt->separator != '.') ||
               spelt->fields[0].digits == 0 || spelt->fields[1].digits == 0;
    return spelt->count == 0 || last->digits == 2 || last->digits == 4 || spelt->fields->digits == 4;
}

static int compare_dated(const void *first, const void *second) {
    const dated *a = first;
    const dated *b = second;
    return a->when != b->when ? (a->when > b->when) - (a->when < b->when) : (a->date > b->date) - (a->date < b->date);
}

/* A date that starts with its whole year is ISO's under any pattern. */
static tenfold_status read_as(pool *owner, const column *all, const char *pattern, reading *result) {
    *result = (reading){pattern, .misfit = -1};
    TRY(POOL_NEW(owner, all->count, &result->sorted));
    for (int64_t i = 0; i < all->count && result->misfit < 0; i++) {
        const date_text *spelt = &all->dates[i].spelt;
        bool is_iso = spelt->count == MOST_DATE_FIELDS && spelt->fields->digits == 4 && strlen(pattern) == 3;
        date when;
        bool fits = date_text_read(spelt, is_iso ? "ymd" : pattern, &when);
        result->sorted[i] = (dated){fits ? calendar_instant(all->in, when) : NAN, i};
        if (isnan(result->sorted[i].when)) result->misfit = i;
    }
    if (result->misfit < 0) qsort(result->sorted, (size_t)all->count, sizeof *result->sorted, compare_dated);
    return TENFOLD_OK;
}

static instant span_of(const column *all, const reading *r) {
    return r->sorted[all->count - 1].when - r->sorted->when;
}

/* Nearly any 14/09/23 could be of 2014, and Sep-23 a day. The rarer reading counts only where the data speak for it. */
static bool overrules(const column *all, const reading *usual, const reading *rare) {
    if (strcmp(rare->pattern, "ymd") == 0) return span_of(all, usual) < span_of(all, rare);
    instant span_of_months = (instant)(all->count - 1) * 31 * DAY; /* if they are consecutive */
    if (strcmp(rare->pattern, "ym") != 0)
        return strcmp(usual->pattern, "my") == 0 && span_of(all, usual) <= span_of_months;
    bool is_in_same_order = usual->sorted->date == rare->sorted->date;
    return is_in_same_order || span_of(all, rare) > span_of_months;
}

static void note_rival(const column *all, const reading *taken, const reading *rival, const char *const *texts,
                       date_reading *result) {
    for (int64_t i = 0; i < all->count && !result->rival_reorders; i++) {
        if (compare_dated(&taken->sorted[i], &rival->sorted[i]) == 0) continue;
        result->rival_reorders = taken->sorted[i].date != rival->sorted[i].date;
        result->rival = rival->pattern;
        result->example = texts[all->dates[taken->sorted[i].date].label];
    }
}

/* `taken` is left with the pattern that got furthest, if none reads them all. */
static tenfold_status choose_reading(pool *owner, const column *all, const char *const *texts, const char *asked,
                                     reading *taken, date_reading *result) {
    static const char *const patterns[] = {"dmy", "mdy", "ymd", "my", "dm", "md", "ym", "m", ""};
    size_t fields = (size_t)all->dates->spelt.count;
    if (asked && strlen(asked) == fields) TRY(read_as(owner, all, asked, taken));
    if (taken->pattern && (taken->misfit < 0 || fields == MOST_DATE_FIELDS)) return TENFOLD_OK;
    for (int i = 0; i < COUNT_OF(patterns); i++) {
        reading next;
        if (strlen(patterns[i]) != fields) continue;
        TRY(read_as(owner, all, patterns[i], &next));
        if (!taken->pattern || (taken->misfit >= 0 && (next.misfit < 0 || next.misfit > taken->misfit)))
            *taken = next;
        else if (next.misfit < 0 && !overrules(all, taken, &next))
            note_rival(all, taken, &next, texts, result);
    }
    return TENFOLD_OK;
}

static tenfold_status find_dates(pool *owner, int64_t count, const char *const *texts, column *all,
                                 const char **stranger) {
    for (int64_t i = 0; i < count && 2 * (i - all->count) < count; i++) {
        date_text spelt;
        bool is_date = texts[i] && date_text_split(texts[i], &spelt) && looks_like_date(&spelt);
        if (is_date && !all->dates) TRY(POOL_NEW(owner, count - i, &all->dates));
        if (is_date) all->dates[all->count++] = (struct candidate){spelt, i};
        if (!is_date && !*stranger) *stranger = texts[i];
    }
    return TENFOLD_OK;
}

tenfold_status dates_read(int64_t count, const char *const *texts, const char *asked, calendar in, instant *instants,
                          date_reading *result) {
    SCOPED_POOL(scratch);
    column all = {.in = in};
    const char *stranger = NULL;
    reading taken = {0};
    *result = (date_reading){0};
    for (int64_t i = 0; i < count; i++) instants[i] = NAN;
    if (!asked || strcmp(asked, "none") != 0) TRY(find_dates(&scratch, count, texts, &all, &stranger));
    if (!all.dates || 2 * all.count <= count) return TENFOLD_OK;
    TRY(choose_reading(&scratch, &all, texts, asked, &taken, result));
    if (taken.misfit >= 0) {
        const struct candidate *misfit = &all.dates[taken.misfit];
        bool are_surely_dates = has_sure_field(&all.dates->spelt) && all.dates->spelt.count == MOST_DATE_FIELDS;
        result->example = are_surely_dates || 2 * taken.misfit > all.count ? texts[misfit->label] : NULL;
        return TENFOLD_OK;
    }
    for (int64_t i = 0; i < all.count; i++) instants[all.dates[taken.sorted[i].date].label] = taken.sorted[i].when;
    result->pattern = taken.pattern;
    result->stranger = stranger;
    return TENFOLD_OK;
}
