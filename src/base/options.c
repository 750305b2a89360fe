#include "base/options.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"

static const char size_separators[] = "xX,";

static int find_option(const char *name) {
    for (int i = 0; i < option_count; i++)
        if (strcmp(option_table[i].info.name, name) == 0)
            return option_table[i].same_as ? find_option(option_table[i].same_as) : i;
    return -1;
}

static bool within(const option_row *row, double value) {
    return value >= row->least && value <= row->most && (row->type != OPTION_POSITIVE || value > 0);
}

static bool are_sizes(const option_row *row, const char *value) {
    int64_t sizes[MAX_ORDER];
    int count = text_to_integers(value, size_separators, MAX_ORDER, sizes);
    for (int n = 0; n < count; n++)
        if (!within(row, (double)sizes[n])) return false;
    return count > 0;
}

/* Whether they exist is for the tensor to say. */
static bool are_modes(const option_row *row, const char *value) {
    int count = 0;
    for (const char *item = value; item; item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL, count++)
        if (strspn(item, " ") == strcspn(item, ",")) return false;
    return count <= row->most;
}

static tenfold_status refuse_number(const option_row *row, const char *noun, const char *value) {
    const char *name = row->info.name;
    const char *bound = row->type == OPTION_POSITIVE ? "above" : "of at least";
    if (isinf(row->least)) return INVALID("--%s takes a finite number, not '%s'", name, value);
    if (isinf(row->most)) return INVALID("--%s takes %s %s %g, not '%s'", name, noun, bound, row->least, value);
    return INVALID("--%s takes %s %s %g and at most %.10g, not '%s'", name, noun, bound, row->least, row->most, value);
}

bool option_next_bound(char **list, const char **name, double *bound) {
    char *item = strsep(list, ",");
    char *sign = strrchr(item, '=');
    if (sign) *sign = '\0';
    *name = sign ? text_trim(item) : NULL;
    return text_to_real(text_trim(sign ? sign + 1 : item), bound) && (!sign || **name);
}

/* A comma between digits is a decimal one, which must not pass for two bounds. */
static tenfold_status check_bounds(const option_row *row, const char *value) {
    SCOPED_POOL(scratch);
    char *list = NULL;
    TRY(pool_format(&scratch, &list, "%s", value));
    for (int count = 0; list; count++) {
        const char *name = NULL;
        double bound = 0;
        if (!option_next_bound(&list, &name, &bound) || !within(row, bound) || (!name && bound == 0))
            return refuse_number(&(option_row){row->info, .type = OPTION_POSITIVE, .most = row->most},
                                 strchr(value, '=') ? "NAME=number, with a number" : "a number", value);
        if (!name && count > 0)
            return INVALID("--%s '%s': a bound without a name must come first, and a decimal takes a point",
                           row->info.name, value);
    }
    return TENFOLD_OK;
}

static tenfold_status check_value(const option_row *row, const char *value) {
    const char *name = row->info.name;
    const char *choices = row->type == OPTION_FLAG ? "true false" : row->choices;
    int64_t integer = 0;
    double real = 0;
    switch (row->type) {
    case OPTION_INTEGER:
        if (text_to_integer(value, &integer) && within(row, (double)integer)) return TENFOLD_OK;
        return refuse_number(row, "a whole number", value);
    case OPTION_MARK:
        return text_to_real(value, &real) || strcmp(value, "nan") == 0 ? TENFOLD_OK
                                                                       : refuse_number(row, "a number", value);
    case OPTION_REAL:
    case OPTION_POSITIVE:
        return text_to_real(value, &real) && within(row, real) ? TENFOLD_OK : refuse_number(row, "a number", value);
    case OPTION_BOUNDS:
        return check_bounds(row, value);
    case OPTION_SIZES:
        if (are_sizes(row, value)) return TENFOLD_OK;
        return INVALID("--%s takes %s, up to %d whole numbers from %g to %.10g, not '%s'", name, row->info.placeholder,
                       MAX_ORDER, row->least, row->most, value);
    case OPTION_MODES:
        if (are_modes(row, value)) return TENFOLD_OK;
        return INVALID("--%s takes %s, by number or by name, not '%s'", name, row->most > 1 ? "modes" : "one mode",
                       value);
    case OPTION_BYTES:
        if (text_to_bytes(value, &real) && real > 0) return TENFOLD_OK;
        return INVALID("--%s takes a size such as 300M or 8G, not '%s'", name, value);
    case OPTION_FLAG:
    case OPTION_CHOICE:
        return text_has_word(choices, value) ? TENFOLD_OK
                                             : INVALID("--%s '%s' is not one of: %s", name, value, choices);
    default:
        return *value ? TENFOLD_OK : INVALID("--%s needs a value", name);
    }
}

tenfold_status options_set(tenfold_options *options, const char *name, const char *value) {
    int index = find_option(name);
    if (index < 0) return INVALID("unknown option --%s", name);
    char *copy = NULL;
    if (value) {
        TRY(check_value(&option_table[index], value));
        const char *earlier = option_table[index].type == OPTION_REPEATED ? options->values[index] : NULL;
        TRY(pool_format(&options->memory, &copy, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", value));
    }
    options->values[index] = copy;
    return TENFOLD_OK;
}

tenfold_status options_copy(pool *owner, const tenfold_options *options, tenfold_options **result) {
    TRY(POOL_NEW(owner, 1, result));
    TRY(pool_enclose(owner, &(*result)->memory));
    for (int i = 0; options && i < option_count; i++)
        if (options->values[i]) TRY(pool_format(owner, (char **)&(*result)->values[i], "%s", options->values[i]));
    return TENFOLD_OK;
}

tenfold_options options_with(const tenfold_options *options, const char *name, const char *value) {
    tenfold_options view = {0};
    if (options) memcpy((void *)view.values, (const void *)options->values, sizeof view.values);
    view.values[find_option(name)] = value;
    return view;
}

tenfold_status options_check_for(const tenfold_options *options, const char *command) {
    for (int i = 0; options && i < option_count; i++)
        if (options->values[i] && !text_has_word(option_table[i].info.commands, command))
            return INVALID("--%s is not an option of %s", option_table[i].info.name, command);
    return TENFOLD_OK;
}

json_t *options_to_json(const tenfold_options *options) {
    json_t *object = json_object();
    for (int i = 0; options && i < option_count; i++) {
        if (!options->values[i]) continue;
        if (json_object_set_new(object, option_table[i].info.name, json_of_text(options->values[i])) == 0) continue;
        json_decref(object);
        return NULL;
    }
    return object;
}

bool option_given(const tenfold_options *options, const char *name) {
    int index = find_option(name);
    return options && index >= 0 && options->values[index];
}

const char *option_text(const tenfold_options *options, const char *name) {
    int index = find_option(name);
    if (index < 0) return NULL;
    return options && options->values[index] ? options->values[index] : option_table[index].info.default_value;
}

bool option_is(const tenfold_options *options, const char *name, const char *value) {
    const char *text = option_text(options, name);
    return text && strcmp(text, value) == 0;
}

int64_t option_integer(const tenfold_options *options, const char *name) {
    const char *text = option_text(options, name);
    int64_t value = 0;
    return text && text_to_integer(text, &value) ? value : 0;
}

double option_real(const tenfold_options *options, const char *name) {
    const char *text = option_text(options, name);
    return text ? text_strtod(text, NULL) : 0;
}

double option_bytes(const tenfold_options *options, const char *name) {
    const char *text = option_text(options, name);
    double bytes = 0;
    return text && text_to_bytes(text, &bytes) ? bytes : 0;
}

int option_sizes(const tenfold_options *options, const char *name, int64_t *sizes) {
    const char *text = option_text(options, name);
    return text ? text_to_integers(text, size_separators, MAX_ORDER, sizes) : 0;
}

tenfold_dtype option_dtype(const tenfold_options *options, tenfold_dtype otherwise) {
    for (int type = 0; type < DTYPE_COUNT; type++)
        if (option_is(options, "dtype", dtype_name((tenfold_dtype)type))) return (tenfold_dtype)type;
    return otherwise;
}

tenfold_options options_without(const tenfold_options *options, const char *names) {
    tenfold_options view = {0};
    for (int i = 0; options && i < option_count; i++)
        if (!text_has_word(names, option_table[i].info.name)) view.values[i] = options->values[i];
    return view;
}
