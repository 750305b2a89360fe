/* Whether files belong together, and in this order. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/text.h"
#include "io/collection/collection.h"
#include "tensor/names.h"

static tenfold_status check_shape(const member *present) {
    const collection *all = present->of;
    const array_header *array = present->array;
    const array_header *first = &all->first;
    int differences = array->order == first->order ? 0 : MAX_ORDER;
    for (int n = 0; n < first->order; n++) differences += n != all->joined_mode && array->shape[n] != first->shape[n];
    if (differences == 0) return TENFOLD_OK;
    bool could_join = differences == 1 && all->joined_mode == NO_MODE && present->file > 0;
    return INVALID("%s is %s, but %s%s%s is %s%s", *array->name ? array->name : "the array",
                   shape_text(array->order, array->shape).text, first->name, *first->name ? " in " : "",
                   *all->files.paths, shape_text(first->order, first->shape).text,
                   could_join ? "; --join names a mode whose length may differ" : "");
}

/* One file may have a coordinate in single precision and another in double. */
static bool labels_agree(const json_t *mode, const json_t *other) {
    const json_t *a = json_object_get(mode, "labels");
    const json_t *b = json_object_get(other, "labels");
    if (!a || !b || json_equal(a, b)) return true;
    bool is_same_type = json_equal(json_object_get(mode, "dtype"), json_object_get(other, "dtype"));
    const char *type = json_text_at(mode, "dtype");
    double tolerance = is_same_type && !(type && strcmp(type, "float32") == 0) ? 0x1p-48 : 0x1p-23;
    double largest = 0;
    for (size_t i = 0; i < json_array_size(a); i++)
        largest = fmax(largest, fabs(json_number_value(json_array_get(a, i))));
    for (size_t i = 0; i < json_array_size(a); i++) {
        const json_t *x = json_array_get(a, i);
        const json_t *y = json_array_get(b, i);
        bool is_near = json_is_number(x) && json_is_number(y) &&
                       fabs(json_number_value(x) - json_number_value(y)) <= tolerance * largest;
        if (!is_near && !json_equal(x, y)) return false;
    }
    return true;
}

static bool is_called(const json_t *mode, const char *name) {
    return name && json_text_at(mode, "name") && strcmp(json_text_at(mode, "name"), name) == 0;
}

/* Variables on staggered grids have coordinates of their own, and are stacked with a note. */
static tenfold_status check_mode(const member *present, const json_t *description, const json_t *first, int n) {
    const collection *all = present->of;
    const json_t *mode = names_mode(description, n);
    const char *name = json_text_at(mode, "name");
    for (int other = 0; !is_called(names_mode(first, n), name) && other < all->first.order; other++)
        if (is_called(names_mode(first, other), name))
            return INVALID("%s has %s as mode %d, but %s in %s has it as mode %d", present->array->name, name, n,
                           all->first.name, *all->files.paths, other);
    if (n == all->joined_mode || present->file == 0 || labels_agree(mode, names_mode(first, n))) return TENFOLD_OK;
    return INVALID("its coordinate %s differs from that of %s%s", name ? name : "", *all->files.paths,
                   all->joined_mode == NO_MODE ? "; --join names a mode along which the files follow each other" : "");
}

static tenfold_status check_member(const member *present, const json_t *description, const json_t *first) {
    if (present->archive.modes && present->of->variable_count > 1)
        return INVALID("a table has one column of values, so --dataset names only one");
    TRY(check_shape(present));
    for (int n = 0; n < present->array->order; n++) TRY(check_mode(present, description, first, n));
    return TENFOLD_OK;
}

tenfold_status member_check(const member *present, const json_t *description, const json_t *first, json_t *notes) {
    const char *path = present->archive.path;
    const char *name = present->array->name;
    const char *units = names_units(description);
    TRY(status_about(path, check_member(present, description, first)));
    if (present->file > 0 && units && names_units(first) && strcmp(units, names_units(first)) != 0)
        return json_warn(notes, "%s: %s is in %s, but in %s it is in %s; no units are converted", path, name, units,
                         *present->of->files.paths, names_units(first));
    for (int n = 0; present->file == 0 && n < present->array->order; n++)
        if (!labels_agree(names_mode(description, n), names_mode(first, n)))
            return json_warn(notes, "%s: %s has other coordinates in mode %d than %s, whose are kept", path, name, n,
                             present->of->first.name);
    return TENFOLD_OK;
}

/* Whether the first difference between two names is a number that falls. */
static bool number_falls(const char *earlier, const char *later) {
    size_t at = 0;
    while (earlier[at] && earlier[at] == later[at]) at++;
    while (at > 0 && isdigit((unsigned char)earlier[at - 1])) at--;
    if (!isdigit((unsigned char)earlier[at]) || !isdigit((unsigned char)later[at])) return false;
    if (at > 1 && earlier[at - 1] == '.' && isdigit((unsigned char)earlier[at - 2])) at--; /* a fraction */
    return text_strtod(later + at, NULL) < text_strtod(earlier + at, NULL);
}

static bool is_time(const json_t *mode) {
    const char *name = json_text_at(mode, "name");
    const char *units = names_units(mode);
    return json_is_true(json_object_get(mode, "is_record")) || (name && strcasecmp(name, "time") == 0) ||
           (units && strstr(units, " since "));
}

static bool rises(const json_t *earlier, const json_t *later) {
    if (json_is_integer(earlier) && json_is_integer(later))
        return json_integer_value(later) > json_integer_value(earlier);
    return !json_is_number(earlier) || !json_is_number(later) || json_number_value(later) > json_number_value(earlier);
}

tenfold_status collection_note_order(const collection *all, const json_t *file_mode, json_t *remarks) {
    static const char advice[] = "the files are taken in the order given, and `ls -v` sorts them by number";
    const json_t *times = is_time(file_mode) ? json_object_get(file_mode, "labels") : NULL;
    const char *const *paths = all->files.paths;
    for (int64_t file = 1; file < all->files.count; file++) {
        size_t start = (size_t)all->starts[file];
        if (!rises(json_array_get(times, start - 1), json_array_get(times, start)))
            return json_warn(remarks, "the %s does not ascend from %s to %s; %s", json_text_at(file_mode, "name"),
                             paths[file - 1], paths[file], advice);
    }
    for (int64_t file = 1; file < all->files.count; file++)
        if (number_falls(paths[file - 1], paths[file]))
            return json_warn(remarks, "%s comes before %s; %s", paths[file - 1], paths[file], advice);
    return TENFOLD_OK;
}
