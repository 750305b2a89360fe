#include "archive/unpack.h"

#include <stdio.h>
#include <string.h>

#include "archive/arrange.h"
#include "base/json.h"

static json_t *variables_of(const set_series *all) {
    return json_object_get(json_object_get(all->index, "schema"), "variables");
}

/* The coordinate whose bound it is, or else itself. */
static const char *parent_of(const set_series *all, const char *name) {
    const char *parent = json_text_at(all->to.bounded, name);
    return parent && json_object_get(variables_of(all), parent) ? parent : name;
}

/* A double holds ten minutes exactly in seconds, and not in days. So dates go on in seconds. Returns the factor. */
static double factor_to_seconds(const json_t *entry) {
    label step = {""};
    conversion by = {1, 0};
    if (!mode_counts_from_date(entry) || sscanf(attribute_text(entry, "units"), "%20s", step.text) != 1) return 1;
    return units_are_of_time(step.text) && units_convert(step.text, "seconds", &by) && by.scale > 1 ? (double)by.scale
                                                                                                    : 1;
}

static tenfold_status unpack(json_t *index, const char *name, json_t *entry, double factor) {
    json_t *variables = json_object_get(json_object_get(index, "schema"), "variables");
    const char *epoch = epoch_of_units(attribute_text(entry, "units"));
    json_int_t windows = json_count_at(index, "windows");
    TRY(json_put_in(index, "earlier", name,
                    json_pack("{sIsOsf}", "windows", windows, "variable", entry, "factor", factor)));
    TRY(json_put(variables, name, entry_unpacked(entry)));
    if (factor == 1 || !epoch) return TENFOLD_OK;
    return json_put_in(json_object_get(variables, name), "attributes", "units",
                       json_sprintf("seconds since %s", epoch + strspn(epoch, " ")));
}

/* By the names of the parents, since a coordinate and its bounds share their units. */
static tenfold_status find_factors(const set_series *all, json_t *factors) {
    const bool *is_needed = all->needs_doubles;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(variables_of(all), name, entry) {
        const char *parent = parent_of(all, name);
        double factor = factor_to_seconds(json_object_get(variables_of(all), parent));
        if (*is_needed++ && factor != 1) TRY(json_put(factors, parent, json_real(factor)));
    }
    return TENFOLD_OK;
}

tenfold_status series_unpack_where_needed(const set_series *all, json_t *notes) {
    SCOPED_POOL(scratch);
    const char *time = json_text_at(all->index, "time");
    const char *clock = time ? schema_find_clock(json_object_get(all->index, "schema"), time) : NULL;
    const bool *is_needed = all->needs_doubles;
    const char *name = NULL;
    const char *example = NULL;
    json_t *entry = NULL;
    json_t *factors = NULL;
    TRY(json_own(&scratch, json_object(), &factors));
    TRY(find_factors(all, factors));
    json_object_foreach(variables_of(all), name, entry) {
        const json_t *factor = json_object_get(factors, parent_of(all, name));
        if (!*is_needed++ && !factor) continue;
        TRY(unpack(all->index, name, entry, factor ? json_number_value(factor) : 1));
        example = example ? example : name;
    }
    if (clock && json_object_get(factors, clock))
        TRY(index_scale_times(all->index, json_number_value(json_object_get(factors, clock))));
    if (!example) return TENFOLD_OK;
    return json_warn(notes, "a variable that is not stored alike in all steps, such as %s, comes back as float64%s",
                     example, json_object_size(factors) > 0 ? ", and dates in seconds" : "");
}
