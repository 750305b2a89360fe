#include "description/coupling.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "description/pairing.h"
#include "description/shown.h"

/* A label that stands twice pairs with nothing, and so would be taken for a new one. */
static tenfold_status refuse_repeats(const json_t *labels, piece part, int mode) {
    SCOPED_POOL(scratch);
    json_t *seen = NULL;
    TRY(json_own(&scratch, json_object(), &seen));
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const json_t *one = json_array_get(labels, i);
        label number;
        snprintf(number.text, sizeof number.text, "%.19Lg", label_value(one, (conversion){1, 0}));
        const char *key = json_is_string(one) ? json_string_value(one) : number.text;
        if (json_object_get(seen, key))
            return INVALID("%s: its %s has the label %.80s twice, or an earlier part has", part.name,
                           mode_title(part.x.description, mode).text, key);
        TRY(json_put(seen, key, json_true()));
    }
    return TENFOLD_OK;
}

/* Times become dates, so only their calendars matter. */
static bool units_allow_uniting(const json_t *own, const json_t *shared) {
    conversion units[2];
    if (*modes_find_common_unit(own, shared, "", &units[0], &units[1]).text) return false;
    return mode_counts_from_date(own) || mode_counts_from_date(shared) || (units->scale == 1 && units->offset == 0);
}

/* Gives the shared mode the part's labels that have no place in it yet, and gives those their `places`. */
static tenfold_status unite_labels(json_t *shared, const char *its_source, piece part, int mode, int64_t *places) {
    SCOPED_POOL(scratch);
    const json_t *own = description_mode(part.x.description, mode);
    json_t *known = NULL;
    json_t *given = NULL;
    int64_t common = 0;
    if (!units_allow_uniting(own, shared))
        return INVALID("%s: its %s is in other units or another calendar than in %s", part.name,
                       mode_title(part.x.description, mode).text, its_source);
    TRY(mode_shown_labels(&scratch, shared, json_count_at(shared, "length"), &known));
    TRY(mode_shown_labels(&scratch, own, part.x.shape[mode], &given));
    TRY(refuse_repeats(given, part, mode));
    for (size_t i = 0; i < json_array_size(given); i++) {
        common += places[i] >= 0;
        if (places[i] >= 0) continue;
        places[i] = (int64_t)json_array_size(known);
        TRY(json_push(known, json_incref(json_array_get(given, i))));
    }
    TRY(refuse_repeats(known, part, mode));
    if (common == 0)
        return INVALID("%s: its %s has no label in common with %s", part.name,
                       mode_title(part.x.description, mode).text, its_source);
    if (mode_counts_from_date(shared)) json_object_del(shared, "attributes");
    json_object_del(shared, "dtype");
    TRY(json_put(shared, "length", json_integer((json_int_t)json_array_size(known))));
    return json_put(shared, "labels", json_incref(known));
}

tenfold_status couple_mode(json_t *shared, const char *its_source, piece part, int mode, json_t **rows) {
    SCOPED_POOL(scratch);
    json_t *own = description_mode(part.x.description, mode);
    int64_t length = json_count_at(shared, "length");
    bool have_labels = described_labels(part.x, mode) && mode_labels(shared, length);
    pairing labels = {0};
    *rows = json_null();
    if (!have_labels && length > 0 && length != part.x.shape[mode])
        return INVALID("%s: its %s has a length of %" PRId64 ", and that of %s has %" PRId64
                       "; without labels in both they must be equal",
                       part.name, mode_title(part.x.description, mode).text, part.x.shape[mode], its_source, length);
    if (!have_labels && own && json_object_update_missing(shared, own) != 0) return OUT_OF_MEMORY(" for the labels");
    if (!have_labels) return json_put(shared, "length", json_integer(part.x.shape[mode]));
    TRY(labels_pair(&scratch, own, shared, its_source, &labels));
    if (!*labels.fault.text && labels.is_identity) return TENFOLD_OK;
    if (*labels.fault.text) TRY(unite_labels(shared, its_source, part, mode, labels.places));
    *rows = json_of_sizes(part.x.shape[mode], labels.places);
    return *rows ? TENFOLD_OK : OUT_OF_MEMORY(" for the labels");
}

/* The letters of one part. */
static tenfold_status find_letters(const char **indices, piece part, const char **letters) {
    *letters = *indices + strspn(*indices, " ");
    int count = 0;
    while (isalpha((unsigned char)(*letters)[count])) count++;
    *indices = *letters + count + strspn(*letters + count, " ");
    if (count != part.x.order || (**indices && **indices != ','))
        return INVALID("%s: has %d modes, and --indices needs a letter for each, as in ijk,il", part.name,
                       part.x.order);
    *indices += **indices == ',';
    return TENFOLD_OK;
}

typedef struct coupler {
    json_t *structure;
    json_t *numbers, *sources; /* of the modes, by their keys; and the first part that has each */
} coupler;

/* A mode with no key is the part's own. */
static tenfold_status add_mode(const coupler *c, piece part, int n, const char *key, json_t *result) {
    json_t *modes = json_object_get(c->structure, "modes");
    const json_t *known = key ? json_object_get(c->numbers, key) : NULL;
    size_t number = known ? (size_t)json_integer_value(known) : json_array_size(modes);
    json_t *rows = NULL;
    for (int earlier = 0; earlier < n; earlier++)
        if (json_integer_value(json_array_get(json_object_get(result, "modes"), (size_t)earlier)) == (json_int_t)number)
            return INVALID("%s: two of its modes are called %.60s", part.name, key);
    if (!known) TRY(json_push(modes, json_object()));
    if (!known) TRY(json_push(c->sources, json_of_text(part.name)));
    if (!known && key) TRY(json_put(c->numbers, key, json_integer((json_int_t)number)));
    json_t *shared = json_array_get(modes, number);
    tenfold_status status = couple_mode(shared, json_string_value(json_array_get(c->sources, number)), part, n, &rows);
    TRY(json_push_to(result, "rows", rows));
    TRY(status);
    if (key && !mode_name(shared)) TRY(json_put(shared, "name", json_string(key)));
    if (key) TRY(json_put(shared, "key", json_string(key)));
    return json_push_to(result, "modes", json_integer((json_int_t)number));
}

static bool are_linked(const json_t *a, const json_t *b) {
    for (size_t n = 0; n < json_array_size(a); n++)
        for (size_t m = 0; m < json_array_size(b); m++)
            if (json_equal(json_array_get(a, n), json_array_get(b, m))) return true;
    return false;
}

static tenfold_status check_links(const json_t *listed, const piece *parts) {
    SCOPED_POOL(scratch);
    size_t count = json_array_size(listed);
    size_t *reached = NULL;
    bool *is_reached = NULL;
    size_t found = 1;
    TRY(POOL_NEW(&scratch, (int64_t)count, &reached));
    TRY(POOL_NEW(&scratch, (int64_t)count, &is_reached));
    *is_reached = true;
    for (size_t next = 0; next < found; next++)
        for (size_t k = 0; k < count; k++) {
            const json_t *modes = json_object_get(json_array_get(listed, reached[next]), "modes");
            if (is_reached[k] || !are_linked(modes, json_object_get(json_array_get(listed, k), "modes"))) continue;
            is_reached[k] = true;
            reached[found++] = k;
        }
    for (size_t k = 0; k < count; k++)
        if (!is_reached[k])
            return INVALID(
                "%s: shares no mode with %s; give the shared modes one name, or one letter in --indices, as in ijk,il",
                parts[k].name, parts->name);
    return TENFOLD_OK;
}

static int by_label(const void *first, const void *second, void *labels) {
    const json_t *a = json_array_get(labels, (size_t) * (const int64_t *)first);
    const json_t *b = json_array_get(labels, (size_t) * (const int64_t *)second);
    if (json_is_string(a) && json_is_string(b)) return strcmp(json_string_value(a), json_string_value(b));
    return (json_number_value(a) > json_number_value(b)) - (json_number_value(a) < json_number_value(b));
}

/* Labels that a later part brought lie at the end. Numbers and times are put in order, as a smooth factor needs. */
static tenfold_status order_labels(json_t *shared, bool are_ordered, int64_t *places) {
    SCOPED_POOL(scratch);
    json_t *labels = NULL;
    int64_t length = json_count_at(shared, "length");
    int64_t *order = NULL;
    for (int64_t i = 0; i < length; i++) places[i] = i;
    if (!are_ordered) return TENFOLD_OK;
    TRY(json_own(&scratch, json_incref(json_object_get(shared, "labels")), &labels));
    TRY(POOL_NEW(&scratch, length, &order));
    memcpy(order, places, (size_t)length * sizeof *order);
    qsort_r(order, (size_t)length, sizeof *order, by_label, labels);
    json_object_del(shared, "labels");
    for (int64_t i = 0; i < length; i++) {
        places[order[i]] = i;
        TRY(json_push_to(shared, "labels", json_incref(json_array_get(labels, (size_t)order[i]))));
    }
    return TENFOLD_OK;
}

/* A mode that has grown is no longer all of an earlier part's. */
static tenfold_status settle_mode(json_t *structure, size_t number, const piece *parts) {
    SCOPED_POOL(scratch);
    json_t *shared = json_array_get(json_object_get(structure, "modes"), number);
    json_t *listed = json_object_get(structure, "parts");
    int64_t *places = NULL;
    for (size_t k = 0; k < json_array_size(listed); k++)
        for (size_t n = 0; n < (size_t)parts[k].x.order; n++) {
            json_t *rows = json_object_get(json_array_get(listed, k), "rows");
            const json_t *labels = described_labels(parts[k].x, (int)n);
            if (json_integer_value(json_array_get(json_object_get(json_array_get(listed, k), "modes"), n)) !=
                (json_int_t)number)
                continue;
            if (!places && parts[k].x.shape[n] == json_count_at(shared, "length")) return TENFOLD_OK;
            if (!labels)
                return INVALID("%s: its %s needs labels, since the other parts have different ones", parts[k].name,
                               mode_title(parts[k].x.description, (int)n).text);
            bool is_first = !places;
            if (is_first) TRY(POOL_NEW(&scratch, json_count_at(shared, "length"), &places));
            if (is_first) TRY(order_labels(shared, json_is_number(json_array_get(labels, 0)), places));
            json_t *moved = NULL;
            TRY(json_own(&scratch, json_array(), &moved));
            for (size_t i = 0; i < (size_t)parts[k].x.shape[n]; i++) {
                const json_t *row = json_array_get(json_array_get(rows, n), i);
                TRY(json_push(moved, json_integer(places[row ? json_integer_value(row) : (json_int_t)i])));
            }
            json_array_set(rows, n, moved);
        }
    return TENFOLD_OK;
}

tenfold_status couple_descriptions(pool *owner, int64_t count, const piece *parts, const char *indices,
                                   json_t **structure) {
    SCOPED_POOL(scratch);
    coupler c;
    TRY(json_own(owner, json_pack("{s[]s[]}", "modes", "parts"), structure));
    c.structure = *structure;
    TRY(json_own(&scratch, json_object(), &c.numbers));
    TRY(json_own(&scratch, json_array(), &c.sources));
    for (const piece *part = parts; part < parts + count; part++) {
        const char *letters = NULL;
        json_t *own = json_pack("{sos{}}", "name", json_of_text(part->name), "description");
        TRY(json_push_to(*structure, "parts", own));
        TRY(description_copy(json_object_get(own, "description"), part->x.description));
        if (indices) TRY(find_letters(&indices, *part, &letters));
        for (int n = 0; n < part->x.order; n++) {
            char letter[] = {letters ? letters[n] : '\0', '\0'};
            TRY(add_mode(&c, *part, n, letters ? letter : mode_name(description_mode(part->x.description, n)), own));
        }
    }
    if (indices && *indices) return INVALID("--indices names more parts than the %" PRId64 " that there are", count);
    for (size_t number = 0; number < json_array_size(c.sources); number++) TRY(settle_mode(*structure, number, parts));
    return check_links(json_object_get(*structure, "parts"), parts);
}
