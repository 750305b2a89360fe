#include "archive/promises.h"

#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "description/units.h"
#include "io/variables/conventions.h"

static const struct {
    const char *option, *key;
} kinds[] = {{"error", "error"}, {"max-error", "max_error"}, {"max-relative-error", "max_relative_error"}};

/* Coordinates and their bounds are always exact, and so are numbers that a double cannot hold. */
static bool may_be_bounded(const variable *v, const json_t *companions) {
    bool is_plain = encoding_is_number(encoding_of_type(v->type)) && (v->stored.kind == 'f' || v->stored.bytes < 8);
    return is_plain && !json_object_get(companions, v->name);
}

static bool matches(const char *text, const char *pattern, int flags) {
    regex_t compiled;
    if (!text) return false;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | flags) != 0) return true; /* exact is safe */
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

/* Many files name no coordinates, and mark their latitudes and longitudes only by units or by names such as XLAT_U,
 * lon2d or latVertex. A field that is taken for one costs only bytes. */
static bool tells_place(const variable *v) {
    const char *units = attribute_text(v->entry, "units");
    const char *short_name = "([Ll](at|on|ong)s?([^a-z]|$)|L(AT|ON|ONG)S?([^A-Za-z]|$))";
    const char *names[] = {v->name, attribute_text(v->entry, "standard_name"), attribute_text(v->entry, "long_name")};
    if (matches(units, "^deg(ree)?s?[_ ]?(n|e|north|east|south|west)$", REG_ICASE)) return true;
    if (units && *units && !matches(units, "^(deg|rad)[a-z]*$", REG_ICASE)) return false;
    bool is_called_so = matches(last_name_of(v->name), short_name, 0);
    for (int i = 0; i < COUNT_OF(names); i++) is_called_so |= matches(names[i], "latitude|longitude", REG_ICASE);
    return is_called_so;
}

static tenfold_status bound_if_it_may(json_t *index, const json_t *companions, const char *name, bool is_named,
                                      const char *key, double bound) {
    array_header header = {0};
    packing rules;
    variable v;
    TRY(schema_variable(json_object_get(index, "schema"), name, &v));
    if (is_named && !encoding_is_number(v.stored)) return INVALID("%s holds no plain numbers", name);
    if (!may_be_bounded(&v, companions)) return TENFOLD_OK;
    TRY(variable_packing(&v, &header, &rules));
    bool is_field = v.dimension_count >= 2 && (v.stored.kind == 'f' || packing_scales(&rules)) && !tells_place(&v);
    bool is_sound = !*header.flaw && isfinite(rules.scale + rules.offset) && rules.scale != 0;
    if (!is_sound || !(is_named || is_field)) return TENFOLD_OK;
    if (!schema_entry(index, "bounds", v.name)) TRY(json_put_in(index, "bounds", v.name, json_object()));
    return json_put(schema_entry(index, "bounds", v.name), key, json_real(bound));
}

static tenfold_status refuse_name(const json_t *variables, const char *name) {
    char list[MESSAGE_CAPACITY / 4] = "";
    const char *own = NULL;
    json_t *entry = NULL;
    json_object_foreach((json_t *)variables, own, entry) {
        size_t used = strlen(list);
        if (json_array_size(json_object_get(entry, "dimensions")) > 1)
            snprintf(list + used, sizeof list - used, " %s", own);
    }
    return INVALID("there is no variable %s; those of several dimensions are:%s", name, *list ? list : " none");
}

static tenfold_status take_list(char *list, const char *key, const json_t *companions, json_t *index) {
    SCOPED_POOL(scratch);
    json_t *variables = json_object_get(json_object_get(index, "schema"), "variables");
    json_t *seen = NULL;
    TRY(json_own(&scratch, json_object(), &seen));
    while (list) {
        const char *name = NULL;
        json_t *entry = NULL;
        double bound = 0;
        option_next_bound(&list, &name, &bound);
        if (!name)
            json_object_foreach(variables, name, entry)
                TRY(bound_if_it_may(index, companions, name, false, key, bound));
        if (!name) continue;
        const char *plain = name + (*name == '/');
        if (!json_object_get(variables, plain)) return refuse_name(variables, name);
        if (json_object_get(seen, plain)) return INVALID("%s is named twice", name);
        TRY(json_put(seen, plain, json_true()));
        TRY(bound_if_it_may(index, companions, name, true, key, bound));
    }
    return TENFOLD_OK;
}

static double bound_of(const json_t *bounds, int kind) {
    const json_t *bound = json_object_get(bounds, kinds[kind].key);
    return bound ? json_number_value(bound) : INFINITY;
}

static variable_promise promise_in(const json_t *bounds) {
    variable_promise own = {false, {bound_of(bounds, 1), bound_of(bounds, 2), INFINITY}, bound_of(bounds, 0)};
    double least = fmin(own.error, fmin(own.bounds.largest, own.bounds.relative));
    own.is_bounded = least > 0 && !isinf(least);
    return own;
}

/* What holds for all the steps is the looser of the earlier promise and the new bounds. */
static tenfold_status loosen_promise(json_t *index, const char *name, const json_t *bounds) {
    json_t *earlier = schema_entry(index, "promises", name);
    if (!promise_in(bounds).is_bounded) return TENFOLD_OK;
    if (!promise_in(earlier).is_bounded) return json_put_in(index, "promises", name, json_deep_copy(bounds));
    for (int k = 0; k < COUNT_OF(kinds); k++)
        if (bound_of(bounds, k) > bound_of(earlier, k) && !isinf(bound_of(bounds, k)))
            TRY(json_put(earlier, kinds[k].key, json_real(bound_of(bounds, k))));
    return TENFOLD_OK;
}

tenfold_status promises_take_options(const tenfold_options *options, json_t *index) {
    SCOPED_POOL(scratch);
    const json_t *schema = json_object_get(index, "schema");
    const char *name = NULL;
    json_t *entry = NULL;
    json_t *companions = NULL;
    TRY(json_own(&scratch, json_object(), &companions));
    json_object_foreach(json_object_get(schema, "variables"), name, entry) {
        TRY(schema_add_companions(schema, name, companions));
        if (mode_counts_from_date(entry)) TRY(json_put(companions, name, json_null()));
    }
    for (int k = 0; k < COUNT_OF(kinds); k++) {
        char *list = NULL;
        label option;
        if (!option_given(options, kinds[k].option)) continue;
        snprintf(option.text, sizeof option.text, "--%s", kinds[k].option);
        TRY(pool_format(&scratch, &list, "%s", option_text(options, kinds[k].option)));
        TRY(status_about(option.text, take_list(list, kinds[k].key, companions, index)));
    }
    json_object_foreach(json_object_get(index, "bounds"), name, entry) TRY(loosen_promise(index, name, entry));
    return TENFOLD_OK;
}

variable_promise promise_of(const json_t *index, const char *name) {
    return promise_in(schema_entry(index, "promises", name));
}

variable_promise promise_for_new_steps(const json_t *index, const char *name) {
    return promise_in(schema_entry(index, "bounds", name));
}

label promise_text(const json_t *index, const char *name) {
    const json_t *own = schema_entry(index, "promises", name);
    label words = {""};
    for (int k = 0; k < COUNT_OF(kinds); k++) {
        size_t used = strlen(words.text);
        if (isinf(bound_of(own, k))) continue;
        snprintf(words.text + used, sizeof words.text - used, "%s%s %.15g", used ? ", " : "", kinds[k].option,
                 bound_of(own, k));
    }
    return promise_in(own).is_bounded ? words : (label){"exact"};
}
