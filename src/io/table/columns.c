#include "io/table/columns.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "description/description.h"
#include "io/table/cells.h"

/* numpy.savetxt puts a # in front of the header. */
static const char *name_in(const table_row *names, int column) {
    const char *cell = names->cells[column];
    return column == 0 && cell[0] == '#' && cell[1] == ' ' ? cell + 2 : cell;
}

static int kept_width(const table_row *row) {
    return (int)min64(row->width, MOST_CELLS);
}

static int column_named(const table_row *names, const char *name, size_t length) {
    for (int column = 0; column < kept_width(names); column++)
        if (strlen(name_in(names, column)) == length && strncmp(name_in(names, column), name, length) == 0)
            return column;
    return -1;
}

/* The first of a list's names, without the blanks around it, and then the rest. A name may hold commas if it is all of
 * the list. */
static int take_column(const table_row *names, const char **list, bool is_first) {
    const char *name = *list + strspn(*list, " ");
    size_t length = is_first && column_named(names, name, strlen(name)) >= 0 ? strlen(name) : strcspn(name, ",");
    *list = name[length] ? name + length + 1 : NULL;
    while (length > 0 && name[length - 1] == ' ') length--;
    return column_named(names, name, length);
}

static const char *first_absent(const table_row *names, const char *list) {
    for (const char *rest = list; rest;) {
        const char *name = rest;
        if (take_column(names, &rest, rest == list) < 0) return name;
    }
    return NULL;
}

bool columns_are_there(const table_row *names, const tenfold_options *options) {
    return !first_absent(names, option_text(options, "modes")) && !first_absent(names, option_text(options, "dataset"));
}

static tenfold_status refuse_absent(const table_row *names, const char *option, const char *name) {
    SCOPED_POOL(scratch);
    char *list = "";
    for (int column = 0; column < kept_width(names) && strlen(list) < MESSAGE_CAPACITY; column++)
        TRY(pool_format(&scratch, &list, "%s%s%.60s", list, *list ? ", " : "", name_in(names, column)));
    return INVALID("has no column '%.*s'; choose with --%s among: %s", (int)min64(60, (int64_t)strcspn(name, ",")),
                   name, option, list);
}

/* The choice as far as it has come, in the columns of the header's own row. */
typedef struct choice {
    const table_row *names;
    table_header *header;
    bool *is_taken;
} choice;

static tenfold_status take_listed(choice *made, const tenfold_options *options, const char *option, int most,
                                  int *count, int *columns) {
    const char *list = option_text(options, option);
    if (first_absent(made->names, list)) return refuse_absent(made->names, option, first_absent(made->names, list));
    for (const char *rest = list; rest;) {
        int column = take_column(made->names, &rest, rest == list);
        const char *name = name_in(made->names, column);
        if (made->is_taken[column]) return INVALID("--modes and --dataset name the column %.60s twice", name);
        if (*count == most) return INVALID("--%s names more than the limit of %d columns", option, most);
        for (int other = column + 1; other < kept_width(made->names); other++)
            if (strcmp(name_in(made->names, other), name) == 0) return INVALID("has two columns called %.60s", name);
        made->is_taken[column] = true;
        columns[(*count)++] = column;
    }
    return TENFOLD_OK;
}

/* pandas and R leave the column of row numbers without a name, and pandas and readr invent one when they read it. */
static bool holds_row_numbers(const char *name) {
    return !*name || strncmp(name, "Unnamed: ", strlen("Unnamed: ")) == 0 || strcmp(name, "...1") == 0;
}

static bool is_left(const choice *made, int column) {
    return !made->is_taken[column] && !holds_row_numbers(name_in(made->names, column));
}

static int last_left(const choice *made, int end) {
    while (--end >= 0 && !is_left(made, end)) continue;
    return end;
}

static int count_left(const choice *made) {
    int count = 0;
    for (int column = 0; column < kept_width(made->names); column++) count += is_left(made, column);
    return count;
}

/* Beside --modes, a column of means may well be followed by one of deviations. */
static tenfold_status take_last_as_values(choice *made, const table_row *first, json_t *description) {
    table_header *header = made->header;
    int column = last_left(made, kept_width(made->names));
    if (column < 0) return INVALID_LINE(header->line, "has no column left for %s", "the values");
    made->is_taken[column] = true;
    header->value_columns[header->value_count++] = column;
    for (int other = last_left(made, column); header->order > 0 && other >= 0; other = last_left(made, other)) {
        int cell = other + header->lacks_corner;
        if (cell >= first->count || !cell_to_number(first->cells[cell], &(decimal_signs){0}, &(double){0})) continue;
        return json_warn(description,
                         "the values are taken from the column %.60s, and not from %.60s; --dataset chooses",
                         name_in(made->names, column), name_in(made->names, other));
    }
    return TENFOLD_OK;
}

static tenfold_status take_rest_as_modes(choice *made, int most) {
    table_header *header = made->header;
    if (count_left(made) > most || made->names->width > MOST_CELLS)
        return INVALID_LINE(header->line,
                            "has %" PRId64 " columns; a long table has one for each of up to %d modes, and one for the "
                            "values. --modes picks some, and a matrix needs a header of numbers",
                            made->names->width, MAX_ORDER);
    for (int column = 0; column < kept_width(made->names); column++)
        if (is_left(made, column)) header->mode_columns[header->order++] = column;
    return header->order > 0 ? TENFOLD_OK : INVALID_LINE(header->line, "names no column for %s", "a mode");
}

static tenfold_status describe_columns(const choice *made, json_t *description) {
    table_header *header = made->header;
    for (int i = 0; i < header->value_count; i++)
        TRY(description_add_variable(description, name_in(made->names, header->value_columns[i]), NULL));
    if (header->value_count > 1) TRY(json_push_to(description, "modes", mode_of_variables(description)));
    for (int n = 0; n < header->order; n++)
        TRY(json_push_to(description, "modes",
                         json_pack("{so}", "name", json_of_text(name_in(made->names, header->mode_columns[n])))));
    for (int i = 0; i < header->value_count; i++) header->value_columns[i] += header->lacks_corner;
    for (int n = 0; n < header->order; n++) header->mode_columns[n] += header->lacks_corner;
    return TENFOLD_OK;
}

tenfold_status columns_assign(const table_row *names, const table_row *first, const tenfold_options *options,
                              int places_order, table_header *header, json_t *description) {
    SCOPED_POOL(scratch);
    choice made = {names, header, NULL};
    TRY(POOL_NEW(&scratch, kept_width(names), &made.is_taken));
    TRY(take_listed(&made, options, "dataset", MOST_VALUE_COLUMNS, &header->value_count, header->value_columns));
    int most_modes = MAX_ORDER - (header->value_count > 1);
    TRY(take_listed(&made, options, "modes", most_modes, &header->order, header->mode_columns));
    bool gives_places = places_order > 0 && (header->order > 0 || count_left(&made) == places_order);
    if (header->value_count == 0 && !gives_places) TRY(take_last_as_values(&made, first, description));
    if (header->order == 0) TRY(take_rest_as_modes(&made, most_modes));
    return describe_columns(&made, description);
}
