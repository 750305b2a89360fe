#include "description/description.h"

#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "description/typed.h"

json_t *description_mode(const json_t *description, int mode) {
    return json_array_get(json_object_get(description, "modes"), (size_t)mode);
}

json_t *description_variable(const json_t *description, int64_t index) {
    return json_array_get(json_object_get(description, "variables"), (size_t)index);
}

int described_variable_mode(described x) {
    size_t count = json_array_size(json_object_get(x.description, "variables"));
    for (int n = 0; n < x.order; n++) {
        bool holds_variables = json_is_true(json_object_get(description_mode(x.description, n), "holds_variables"));
        if (holds_variables && count == (size_t)x.shape[n]) return n;
    }
    return NO_MODE;
}

json_t *mode_labels(const json_t *mode, int64_t length) {
    json_t *labels = json_object_get(mode, "labels");
    return json_array_size(labels) == (size_t)length ? labels : NULL;
}

json_t *described_labels(described x, int mode) {
    return mode_labels(description_mode(x.description, mode), x.shape[mode]);
}

/* The stems are those of Tenfold, xarray, NetCDF and pandas. */
const char *mode_name(const json_t *mode) {
    static const char *const stems[] = {"mode_", "dim_", "phony_dim_", "level_"};
    const char *name = json_text_at(mode, "name");
    for (int i = 0; name && i < COUNT_OF(stems); i++) {
        size_t length = strlen(stems[i]);
        if (strncmp(name, stems[i], length) == 0 && text_to_integer(name + length, &(int64_t){0})) return NULL;
    }
    return name && *name ? name : NULL;
}

label mode_title(const json_t *description, int mode) {
    const char *name = mode_name(description_mode(description, mode));
    label title = {""};
    if (name) snprintf(title.text, sizeof title.text, "%.60s", name);
    if (!name) snprintf(title.text, sizeof title.text, "mode %d", mode);
    return title;
}

const char *attribute_text(const json_t *mode_or_variable, const char *name) {
    const char *text = typed_text(json_object_get(json_object_get(mode_or_variable, "attributes"), name));
    return text && text[strspn(text, " ")] ? text : NULL;
}

tenfold_status description_add_variable(json_t *description, const char *name, json_t *attributes) {
    if (!*name) return TENFOLD_OK;
    return json_push_to(description, "variables",
                        json_pack("{sosO*}", "name", json_of_text(name), "attributes", attributes));
}

json_t *mode_of_variables(const json_t *description) {
    json_t *mode = json_pack("{sss[]sb}", "name", VARIABLE_MODE_NAME, "labels", "holds_variables", true);
    for (int64_t i = 0; mode && description_variable(description, i); i++) {
        json_t *name = json_object_get(description_variable(description, i), "name");
        if (json_array_append(json_object_get(mode, "labels"), name) == 0) continue;
        json_decref(mode);
        return NULL;
    }
    return mode;
}

tenfold_status description_copy(json_t *to, const json_t *from) {
    static const char *const keys[] = {"modes", "variables",  "scalars", "companions", "attributes",
                                       "gaps",  "index_base", "python",  "structure"};
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(from, keys[i])) TRY(json_put(to, keys[i], json_incref(json_object_get(from, keys[i]))));
    return TENFOLD_OK;
}

const char *description_gap_mark(const json_t *description, const char *key) {
    return json_text_at(json_object_get(description, "gaps"), key);
}

tenfold_status description_mark_gaps(json_t *description, const char *key, const char *mark) {
    return json_put_in(description, "gaps", key, json_of_text(mark));
}

tenfold_status summarise_description(json_t *summary, described x) {
    for (int n = 0; json_object_get(x.description, "modes") && n < x.order; n++) {
        const json_t *mode = description_mode(x.description, n);
        const json_t *labels = described_labels(x, n);
        TRY(json_push_to(summary, "modes",
                         json_pack("{sisO?sIsO?sO?ss?}", "mode", n, "name", json_object_get(mode, "name"), "length",
                                   (json_int_t)x.shape[n], "first", json_array_get(labels, 0), "last",
                                   json_array_get(labels, (size_t)x.shape[n] - 1), "units",
                                   attribute_text(mode, "units"))));
    }
    for (int64_t i = 0; description_variable(x.description, i); i++) {
        const json_t *variable = description_variable(x.description, i);
        TRY(json_push_to(
            summary, "variables",
            json_pack("{ss?ss?}", "name", json_text_at(variable, "name"), "units", attribute_text(variable, "units"))));
    }
    return TENFOLD_OK;
}
