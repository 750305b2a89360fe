#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"

/* Jansson has this lookup only from version 2.14. */
static const json_t *member(const json_t *object, const char *name, size_t length) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value) {
        if (strncmp(key, name, length) == 0 && key[length] == '\0') return value;
    }
    return NULL;
}

static const json_t *follow(const tenfold_report *report, const char *path) {
    const json_t *value = report && path ? report->summary : NULL;
    while (value) {
        size_t length = strcspn(path, ".");
        char *end = NULL;
        size_t index = strtoul(path, &end, 10);
        bool is_index = json_is_array(value) && length > 0 && end == path + length;
        value = is_index ? json_array_get(value, index) : member(value, path, length);
        if (!path[length]) break;
        path += length + 1;
    }
    return value;
}

const char *tenfold_report_json(const tenfold_report *report) {
    return report ? report->text : NULL;
}

double tenfold_report_number(const tenfold_report *report, const char *path) {
    const json_t *value = follow(report, path);
    if (json_is_boolean(value)) return json_is_true(value);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *tenfold_report_text(const tenfold_report *report, const char *path) {
    return json_string_value(follow(report, path));
}

int64_t tenfold_report_length(const tenfold_report *report, const char *path) {
    return (int64_t)json_array_size(follow(report, path));
}

void tenfold_report_free(tenfold_report *report) {
    if (report) pool_release(&report->memory);
}
