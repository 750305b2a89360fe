#include "cli/print.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/printable.h"
#include "cli/command.h"

enum { NAME_WIDTH = 18, CELL_WIDTH = 12, MOST_SLICES = 30 };

/* A key's underscores stand for blanks. */
static int print_text(const char *text, bool is_key) {
    int width = 0;
    while (*text) {
        char shown[ESCAPE_BYTES];
        text = printable_next(text, shown);
        width += printf("%s", is_key && *shown == '_' ? " " : shown);
    }
    return width;
}

static int print_name(const char *key) {
    return print_text(key, true);
}

static int print_items(json_t *value, bool as_shape, size_t most);

static int print_value(json_t *value, bool as_shape) {
    return print_items(value, as_shape, SIZE_MAX);
}

static int print_items(json_t *value, bool as_shape, size_t most) {
    if (json_is_string(value)) return print_text(json_string_value(value), false);
    if (json_is_integer(value)) return printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value)) return printf("%.6g", json_real_value(value));
    if (json_is_boolean(value)) return printf(json_is_true(value) ? "yes" : "no");
    if (json_is_null(value)) return printf("-");
    int width = 0;
    size_t index = 0;
    const char *key = NULL;
    json_t *item = NULL;
    json_array_foreach(value, index, item) {
        if (index == most) return width + printf(" and %zu more (see --json)", json_array_size(value) - most);
        if (index > 0) width += printf(as_shape && json_is_integer(item) ? "x" : ", ");
        width += print_value(item, as_shape);
    }
    json_object_foreach(value, key, item) {
        if (width > 0) width += printf(", ");
        width += print_name(key) + printf(" ");
        width += json_is_real(item) ? printf("%.3g", json_real_value(item)) : print_value(item, as_shape);
    }
    return width;
}

/* With a NULL row, the heading. */
static void print_row(json_t *columns, json_t *row) {
    const char *key = NULL;
    json_t *unused = NULL;
    int gap = 2;
    json_object_foreach(columns, key, unused) {
        int width = (int)strlen(key) > CELL_WIDTH ? (int)strlen(key) : CELL_WIDTH;
        printf("%*s", gap > 1 ? gap : 1, "");
        gap = width + 2 - (row ? print_value(json_object_get(row, key), strcmp(key, "shape") == 0) : print_name(key));
    }
    putchar('\n');
}

static bool is_by_slice(const char *key) {
    return strncmp(key, "slice_", strlen("slice_")) == 0 || strcmp(key, "leverage") == 0 ||
           strcmp(key, "labels") == 0 || strcmp(key, "part_errors") == 0;
}

static void print_entry(const char *key, json_t *value) {
    json_t *first_row = json_array_get(value, 0);
    int width = print_name(key);
    if (!json_is_object(first_row)) {
        bool as_shape = strcmp(key, "shape") == 0 || strcmp(key, "grid") == 0 || strcmp(key, "blocks") == 0;
        printf("%*s", width < NAME_WIDTH ? NAME_WIDTH - width : 1, "");
        print_items(value, as_shape, is_by_slice(key) ? MOST_SLICES : SIZE_MAX);
        putchar('\n');
        return;
    }
    putchar('\n');
    print_row(first_row, NULL);
    for (size_t i = 0; i < json_array_size(value); i++) print_row(first_row, json_array_get(value, i));
}

/* The deviance of plain least squares only repeats the error. */
static bool has_loss(const json_t *summary) {
    const char *loss = json_string_value(json_object_get(summary, "loss"));
    return json_object_get(summary, "weighted") || (loss && strcmp(loss, "squares") != 0);
}

static bool is_worth_showing(const json_t *summary, const char *key, const json_t *value) {
    if (strcmp(key, "loss") == 0 || strcmp(key, "deviance") == 0) return has_loss(summary);
    if (strcmp(key, "missing") == 0 || strcmp(key, "resumed_from") == 0) return json_integer_value(value) != 0;
    if (strcmp(key, "relative_error") == 0) return !json_is_null(value);
    if (strcmp(key, "device") == 0) return strcmp(json_string_value(value), "cpu") != 0;
    return !has_word("command warnings calibration", key) && !strstr(key, "history");
}

void print_summary(json_t *summary) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(summary, key, value) {
        if (is_worth_showing(summary, key, value)) print_entry(key, value);
    }
}
