#include "tensor/names.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"

json_t *names_mode(const json_t *names, int mode) {
    return json_array_get(json_object_get(names, "modes"), (size_t)mode);
}

json_t *mode_labels(const json_t *mode, int64_t length) {
    json_t *labels = json_object_get(mode, "labels");
    return json_array_size(labels) == (size_t)length ? labels : NULL;
}

const char *names_units(const json_t *mode_or_variable) {
    return json_text_at(json_object_get(mode_or_variable, "attributes"), "units");
}

int names_variable_mode(const json_t *names, int order, const int64_t *shape) {
    size_t count = json_array_size(json_object_get(names, "variables"));
    for (int n = 0; n < order; n++)
        if (json_is_true(json_object_get(names_mode(names, n), "holds_variables")) && count == (size_t)shape[n])
            return n;
    return NO_MODE;
}

tenfold_status names_add_variable(json_t *names, const char *name, json_t *attributes) {
    if (!*name) return TENFOLD_OK;
    return json_push_to(names, "variables", json_pack("{sosO*}", "name", json_of_text(name), "attributes", attributes));
}

tenfold_status names_copy(json_t *to, const json_t *from) {
    static const char *const keys[] = {"modes", "variables", "scalars", "index_base"};
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(from, keys[i])) TRY(json_put(to, keys[i], json_incref(json_object_get(from, keys[i]))));
    return TENFOLD_OK;
}

tenfold_status names_find_mode(const json_t *names, int order, const char *text, int *mode) {
    SCOPED_POOL(scratch);
    int64_t number = 0;
    char *known = "";
    bool is_number = text_to_integer(text, &number);
    if (!is_number) number = -1;
    for (int n = 0; n < order && !is_number; n++) {
        const char *name = json_text_at(names_mode(names, n), "name");
        if (!name) continue;
        TRY(pool_format(&scratch, &known, "%s%s %d %.60s", known, *known ? "," : "", n, name));
        if (strcmp(name, text) != 0) continue;
        if (number >= 0)
            return INVALID("modes %" PRId64 " and %d are both called '%s'; give a number", number, n, text);
        number = n;
    }
    *mode = (int)number;
    if (number >= 0 && number < order) return TENFOLD_OK;
    if (is_number) return INVALID("there is no mode %" PRId64 "; the tensor's modes are 0 to %d", number, order - 1);
    if (*known) return INVALID("no mode is called '%s'; the modes are%s", text, known);
    return INVALID("'%s' is not a mode's number, and the tensor's modes have no names", text);
}

/* Each item is a mode. With `is_prefix`, only what stands before a colon is. */
static tenfold_status number_list(pool *owner, const json_t *names, int order, bool is_prefix, const char **list) {
    char *items = NULL;
    char *numbered = "";
    TRY(pool_format(owner, &items, "%s", *list));
    for (const char *comma = ""; items; comma = ",") {
        char *item = strsep(&items, ",");
        char *colon = is_prefix ? strrchr(item, ':') : NULL;
        int64_t unused = 0;
        int mode = 0;
        if (colon) *colon = '\0';
        bool stays = is_prefix && (!colon || text_to_integer(item, &unused));
        if (!stays) TRY(names_find_mode(names, order, text_trim(item), &mode));
        if (!stays) TRY(pool_format(owner, &item, "%d", mode));
        TRY(pool_format(owner, &numbered, "%s%s%s%s%s", numbered, comma, item, colon ? ":" : "",
                        colon ? colon + 1 : ""));
    }
    *list = numbered;
    return TENFOLD_OK;
}

tenfold_status names_number_modes(pool *owner, const json_t *names, int order, const tenfold_options *options,
                                  tenfold_options *result) {
    *result = (tenfold_options){0};
    for (int i = 0; options && i < option_count; i++) {
        const char *name = option_table[i].info.name;
        bool is_prefix = strcmp(name, "constraint") == 0;
        bool lists_modes = option_table[i].type == OPTION_MODES && strcmp(name, "join") != 0; /* that is of the files */
        int64_t unused[MAX_ORDER];
        char *subject = NULL;
        result->values[i] = options->values[i];
        if (!options->values[i] || !(lists_modes || is_prefix)) continue;
        TRY(pool_format(owner, &subject, "--%s", name));
        if (strcmp(name, "fix") == 0 && option_sizes(options, name, unused) > 0) continue; /* as 0x1, too */
        TRY(status_about(subject, number_list(owner, names, order, is_prefix, &result->values[i])));
    }
    return TENFOLD_OK;
}

unsigned option_modes(const tenfold_options *options, const char *name) {
    int64_t listed[MAX_ORDER];
    unsigned modes = 0;
    for (int i = option_sizes(options, name, listed) - 1; i >= 0; i--) modes |= 1U << listed[i];
    return modes;
}

int option_mode(const tenfold_options *options, const char *name) {
    unsigned modes = option_modes(options, name);
    return modes ? __builtin_ctz(modes) : NO_MODE;
}

static bool find_label(const void *names, int mode, const char *text, int64_t *index) {
    const json_t *labels = json_object_get(names_mode(names, mode), "labels");
    for (*index = 0; (size_t)*index < json_array_size(labels); ++*index) {
        const char *label = json_string_value(json_array_get(labels, (size_t)*index));
        if (label && strcmp(label, text) == 0) return true;
    }
    return false;
}

tenfold_status names_parse_slice(const json_t *names, const char *text, int order, const int64_t *shape,
                                 slice *result) {
    return slice_parse_with((slice_labels){find_label, names}, text, order, shape, result);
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

tenfold_status names_of_slice(pool *owner, const json_t *names, const int64_t *shape, const slice *part,
                              json_t **result) {
    int variable_mode = names_variable_mode(names, part->order, shape);
    json_t *variables = json_object_get(names, "variables");
    TRY(json_own(owner, json_object(), result));
    if (variable_mode != NO_MODE)
        TRY(json_put(*result, "variables", select_items(variables, part->ranges[variable_mode])));
    else if (json_array_size(variables) == 1)
        TRY(json_put(*result, "variables", json_incref(variables)));
    for (int n = 0; json_object_get(names, "modes") && n < part->order; n++) {
        const json_t *labels = mode_labels(names_mode(names, n), shape[n]);
        if (part->dropped[n] && (n == variable_mode || !labels)) continue;
        json_t *mode = json_is_object(names_mode(names, n)) ? json_copy(names_mode(names, n)) : json_object();
        TRY(json_push_to(*result, part->dropped[n] ? "scalars" : "modes", mode));
        json_object_del(mode, "labels");
        if (labels) TRY(json_put(mode, "labels", select_items(labels, part->ranges[n])));
    }
    return TENFOLD_OK;
}

tenfold_status summarise_names(json_t *summary, const json_t *names, int order, const int64_t *shape) {
    const json_t *variables = json_object_get(names, "variables");
    for (int n = 0; json_object_get(names, "modes") && n < order; n++) {
        const json_t *mode = names_mode(names, n);
        const json_t *labels = mode_labels(mode, shape[n]);
        TRY(json_push_to(summary, "modes",
                         json_pack("{sisO?sIsO?sO?ss?}", "mode", n, "name", json_object_get(mode, "name"), "length",
                                   (json_int_t)shape[n], "first", json_array_get(labels, 0), "last",
                                   json_array_get(labels, (size_t)shape[n] - 1), "units", names_units(mode))));
    }
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *variable = json_array_get(variables, i);
        TRY(json_push_to(
            summary, "variables",
            json_pack("{ss?ss?}", "name", json_text_at(variable, "name"), "units", names_units(variable))));
    }
    return TENFOLD_OK;
}
