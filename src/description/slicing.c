#include "description/slicing.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "description/companions.h"

/* Or -1. A label that is a number goes by its value. */
static int64_t place_of_label(const json_t *labels, const char *word, bool takes_numbers) {
    double value = 0;
    takes_numbers &= text_to_real(word, &value);
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const json_t *own = json_array_get(labels, i);
        if (json_is_string(own) && strcmp(json_string_value(own), word) == 0) return (int64_t)i;
        if (takes_numbers && json_is_number(own) && json_number_value(own) == value) return (int64_t)i;
    }
    return -1;
}

/* A whole number is an index, but a code such as 002 is a label. */
static tenfold_status find_label(const void *state, int mode, const char *word, int64_t *index) {
    const described *x = state;
    const json_t *labels = described_labels(*x, mode);
    bool are_texts = json_is_string(json_array_get(labels, 0));
    bool is_code = *word == '0' && isdigit((unsigned char)word[1]);
    int64_t number = 0;
    bool is_whole = text_to_integer(word, &number);
    *index = place_of_label(labels, word, is_code);
    if (*index < 0 && *word == '=') *index = place_of_label(labels, word + 1, true);
    if (*index < 0 && (*word == '=' || (is_code && is_whole && are_texts)))
        return INVALID("%s has no label %s", mode_title(x->description, mode).text, word + (*word == '='));
    bool is_index_too = is_whole && !(is_code && are_texts) && number >= -x->shape[mode] && number < x->shape[mode];
    if (*index < 0 || !is_index_too || *index == number) return TENFOLD_OK;
    return INVALID("%s is both a label of %s and an index; write =%s for the label, or %+" PRId64 " for the index",
                   word, mode_title(x->description, mode).text, word, number < 0 ? number + x->shape[mode] : number);
}

tenfold_status described_parse_slice(described x, const char *text, slice *result) {
    return slice_parse((slice_labels){find_label, &x}, text, x.order, x.shape, result);
}

static json_t *select_items(const json_t *list, range indices) {
    json_t *selected = json_array();
    for (int64_t i = 0; i < indices.count; i++)
        if (json_array_append(selected, json_array_get(list, (size_t)(indices.start + i * indices.step))) != 0) {
            json_decref(selected);
            return NULL;
        }
    return selected;
}

tenfold_status description_of_slice(pool *owner, described x, const slice *part, json_t **result) {
    int variable_mode = described_variable_mode(x);
    json_t *variables = json_object_get(x.description, "variables");
    json_t *scalars = json_object_get(x.description, "scalars");
    json_t *attributes = json_object_get(x.description, "attributes");
    TRY(json_own(owner, json_object(), result));
    if (json_is_array(scalars)) TRY(json_put(*result, "scalars", json_deep_copy(scalars)));
    if (json_is_object(attributes)) TRY(json_put(*result, "attributes", json_incref(attributes)));
    TRY(companions_slice(x, part, *result));
    if (variable_mode != NO_MODE)
        TRY(json_put(*result, "variables", select_items(variables, part->ranges[variable_mode])));
    else if (json_array_size(variables) == 1)
        TRY(json_put(*result, "variables", json_incref(variables)));
    for (int n = 0; json_object_get(x.description, "modes") && n < part->order; n++) {
        json_t *whole = description_mode(x.description, n);
        const json_t *labels = described_labels(x, n);
        if (part->dropped[n] && (n == variable_mode || !labels)) continue;
        json_t *mode = json_of_members(whole);
        TRY(json_push_to(*result, part->dropped[n] ? "scalars" : "modes", mode));
        json_object_del(mode, "labels");
        json_object_del(mode, "auxiliary");
        if (labels) TRY(json_put(mode, "labels", select_items(labels, part->ranges[n])));
    }
    return TENFOLD_OK;
}
