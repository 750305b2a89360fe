/* Whether pieces belong together, and along which mode. */
#include "description/join.h"

#include <string.h>

#include "base/json.h"
#include "description/pairing.h"

static bool is_record(const json_t *mode) {
    return json_is_true(json_object_get(mode, "is_record"));
}

static bool has_attribute(const json_t *mode, const char *name, const char *value) {
    return attribute_text(mode, name) && strcmp(attribute_text(mode, name), value) == 0;
}

static bool is_called_time(const json_t *mode) {
    return mode_name(mode) && text_has_word("time Time TIME t", mode_name(mode));
}

bool mode_is_time(const json_t *mode) {
    if (!json_is_number(json_array_get(json_object_get(mode, "labels"), 0))) return false;
    return mode_counts_from_date(mode) || is_called_time(mode) || has_attribute(mode, "axis", "T") ||
           has_attribute(mode, "standard_name", "time");
}

static tenfold_status compare_labels(piece first, described x, int n, pairing *result) {
    SCOPED_POOL(scratch);
    *result = (pairing){.is_identity = true};
    if (!described_labels(first.x, n) || !described_labels(x, n)) return TENFOLD_OK;
    return labels_pair(&scratch, description_mode(x.description, n), description_mode(first.x.description, n),
                       first.name, result);
}

tenfold_status join_choose_mode(piece first, piece second, int *mode) {
    *mode = NO_MODE;
    for (int n = 0; n < first.x.order; n++) {
        const json_t *own = description_mode(first.x.description, n);
        pairing times = {.is_identity = true};
        if (mode_is_time(own) && second.x.order == first.x.order) TRY(compare_labels(first, second.x, n, &times));
        bool repeats_dates = mode_counts_from_date(own) && times.is_identity && second.x.order == first.x.order &&
                             described_labels(second.x, n);
        if (!times.is_identity || (is_record(own) && !repeats_dates && *mode == NO_MODE)) *mode = n;
        if (!times.is_identity) break;
    }
    return TENFOLD_OK;
}

static const char *variable_of(described x) {
    const char *name = json_text_at(description_variable(x.description, 0), "name");
    return name ? name : "the array";
}

static tenfold_status check_shape(piece first, described x, int mode, bool could_join) {
    int differences = x.order == first.x.order ? 0 : MAX_ORDER;
    for (int n = 0; n < x.order && n < first.x.order; n++) differences += n != mode && x.shape[n] != first.x.shape[n];
    if (differences == 0) return TENFOLD_OK;
    return INVALID("%s is %s, but %s in %s is %s%s", variable_of(x), shape_text(x.order, x.shape).text,
                   variable_of(first.x), first.name, shape_text(first.x.order, first.x.shape).text,
                   could_join && differences == 1 ? "; --join names a mode whose length may differ" : "");
}

static bool is_called(const json_t *description, int mode, const char *name) {
    const char *own = mode_name(description_mode(description, mode));
    return name && own && strcmp(own, name) == 0;
}

static tenfold_status check_mode_order(piece first, described x) {
    for (int n = 0; n < x.order; n++) {
        const char *name = mode_name(description_mode(x.description, n));
        for (int other = 0; !is_called(first.x.description, n, name) && other < first.x.order; other++)
            if (is_called(first.x.description, other, name))
                return INVALID("%s has %s as mode %d, but %s in %s has it as mode %d", variable_of(x), name, n,
                               variable_of(first.x), first.name, other);
    }
    return TENFOLD_OK;
}

/* Pieces that lie side by side, as ships' tracks do, may each have their own places, but not the same in another order.
 */
static tenfold_status compare_auxiliaries(piece first, described x, int n, bool is_stacked, pairing *result) {
    SCOPED_POOL(scratch);
    TRY(auxiliaries_pair(&scratch, x, n, first.x, n, first.name, result));
    result->is_identity |= is_stacked && *result->fault.text;
    return TENFOLD_OK;
}

tenfold_status join_check(piece first, described x, int mode) {
    TRY(check_shape(first, x, mode, mode == NO_MODE));
    TRY(check_mode_order(first, x));
    for (int n = 0; n < x.order; n++) {
        pairing labels = {.is_identity = true};
        if (n != mode) TRY(compare_labels(first, x, n, &labels));
        if (n != mode && labels.is_identity) TRY(compare_auxiliaries(first, x, n, mode == NO_MODE, &labels));
        if (labels.is_identity) continue;
        return INVALID("its coordinate %s differs from that of %s: it %s%s", mode_title(x.description, n).text,
                       first.name, *labels.fault.text ? labels.fault.text : "has the same labels in another order",
                       *labels.fault.text && mode == NO_MODE
                           ? "; --join names a mode along which the files follow each other"
                           : "");
    }
    return TENFOLD_OK;
}

tenfold_status join_check_variable(piece first, piece next, json_t *notes) {
    TRY(check_shape(first, next.x, NO_MODE, false));
    TRY(check_mode_order(first, next.x));
    for (int n = 0; n < next.x.order; n++) {
        pairing labels;
        TRY(compare_labels(first, next.x, n, &labels));
        if (labels.is_identity) continue;
        if (!*labels.fault.text)
            return INVALID("%s has the labels of %s in another order than %s", variable_of(next.x),
                           mode_title(next.x.description, n).text, variable_of(first.x));
        return json_warn(notes, "%s: %s has other coordinates in mode %d than %s, whose are kept", next.name,
                         variable_of(next.x), n, variable_of(first.x));
    }
    return TENFOLD_OK;
}

/* A forecast also has the time at which it was made, so the names come first. */
json_t *join_part(const json_t *description, int mode) {
    const json_t *scalars = json_object_get(description, "scalars");
    json_t *found = NULL;
    if (mode != NO_MODE) return description_mode(description, mode);
    for (size_t i = 0; i < json_array_size(scalars); i++) {
        json_t *scalar = json_array_get(scalars, i);
        bool is_named = is_called_time(scalar) || has_attribute(scalar, "standard_name", "time");
        if (mode_is_time(scalar) && is_named) return scalar;
        if (mode_is_time(scalar) && !found) found = scalar;
    }
    return found;
}
