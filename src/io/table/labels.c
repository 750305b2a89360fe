#include "io/table/labels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/table/cells.h"

typedef struct sorted_label {
    const char *text;
    json_t *index;
    bool is_number;
    double number;
} sorted_label;

tenfold_status labels_add(json_t *labels, const char *text) {
    if (json_object_get(labels, text)) return TENFOLD_OK;
    if (!*text) return INVALID("the label is empty; every row needs one for each mode");
    json_t *unicode = json_string(text);
    if (!unicode) return INVALID("the label is not UTF-8 text; save the file as UTF-8");
    json_decref(unicode);
    return json_put(labels, text, json_integer(0));
}

/* Longer numbers, such as identifiers, may differ and yet be the same double. */
static bool is_exact(const sorted_label *label) {
    return label->is_number && fabs(label->number) < 0x1p53;
}

static int compare_labels(const void *first, const void *second) {
    const sorted_label *a = first;
    const sorted_label *b = second;
    if (a->is_number != b->is_number) return a->is_number ? -1 : 1;
    if (a->is_number && a->number != b->number) return a->number < b->number ? -1 : 1;
    return is_exact(a) ? 0 : strcmp(a->text, b->text);
}

static json_t *json_of_label(const sorted_label *label, bool as_number) {
    if (!as_number) return json_string(label->text);
    return label->number == floor(label->number) ? json_integer((json_int_t)label->number) : json_real(label->number);
}

tenfold_status labels_sort(json_t *labels, char delimiter, json_t *in_order) {
    SCOPED_POOL(scratch);
    sorted_label *all = NULL;
    size_t count = 0;
    decimal_signs seen = {0};
    const char *text = NULL;
    json_t *index = NULL;
    bool are_numbers = true;
    TRY(POOL_NEW(&scratch, (int64_t)json_object_size(labels), &all));
    json_object_foreach(labels, text, index) {
        sorted_label *label = &all[count++];
        *label = (sorted_label){text, .index = index};
        label->is_number = cell_to_number(text, &seen, &label->number);
    }
    for (sorted_label *label = all; label < all + count; label++) {
        if (strchr(label->text, ',') && !decimal_signs_are_clear(seen, delimiter)) label->is_number = false;
        are_numbers &= is_exact(label);
    }
    qsort(all, count, sizeof *all, compare_labels);
    for (sorted_label *label = all; label < all + count; label++) {
        if (label == all || compare_labels(label - 1, label) != 0)
            TRY(json_push(in_order, json_of_label(label, are_numbers)));
        json_integer_set(label->index, (json_int_t)json_array_size(in_order) - 1);
    }
    return TENFOLD_OK;
}

int64_t labels_index(const json_t *labels, const char *text) {
    const json_t *index = json_object_get(labels, text);
    return index ? json_integer_value(index) : -1;
}
