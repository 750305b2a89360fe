#include "archive/match.h"

#include <inttypes.h>
#include <string.h>

#include "archive/arrange.h"
#include "base/json.h"
#include "io/archive/catalogue.h"
#include "io/variables/conventions.h"

static const json_t *schema_of(const target *to) {
    return json_object_get(to->index, "schema");
}

tenfold_status target_create(pool *owner, const json_t *index, const char *name, target *result) {
    const char *own = NULL;
    json_t *entry = NULL;
    *result = (target){index, .name = name};
    TRY(json_own(owner, json_object(), &result->bounded));
    json_object_foreach(json_object_get(schema_of(result), "variables"), own, entry)
        TRY(schema_add_companions(schema_of(result), own, result->bounded));
    return TENFOLD_OK;
}

static tenfold_status match_times(const target *to, const json_t *own, const json_t *theirs, conversion *result) {
    const char *calendars[] = {attribute_text(own, "calendar"), attribute_text(theirs, "calendar")};
    conversion from;
    conversion into;
    if (!calendars_agree(mode_calendar(own), mode_calendar(theirs)) &&
        !(calendars[0] && calendars[1] && strcmp(calendars[0], calendars[1]) == 0))
        return INVALID("is in the calendar %.40s, but in %s it is in %.40s", calendars[0] ? calendars[0] : "standard",
                       to->name, calendars[1] ? calendars[1] : "standard");
    if (mode_to_instants(own, &from) && mode_to_instants(theirs, &into))
        *result = (conversion){from.scale / into.scale, (from.offset - into.offset) / into.scale};
    return TENFOLD_OK;
}

/* Dates that name no calendar, such as the ends of an average, are in that of the steps. */
static tenfold_status with_calendar(pool *owner, const json_t *schema, const char *time, const json_t **entry) {
    json_t *copy = NULL;
    if (!time || !mode_counts_from_date(*entry) || attribute_text(*entry, "calendar")) return TENFOLD_OK;
    const json_t *clock = schema_entry(schema, "variables", schema_find_clock(schema, time));
    if (!attribute_text(clock, "calendar")) return TENFOLD_OK;
    TRY(json_own(owner, json_deep_copy(*entry), &copy));
    *entry = copy;
    return json_put_in(copy, "attributes", "calendar", json_string(attribute_text(clock, "calendar")));
}

/* Only times and durations are converted. Whether 10 °C is 283 K or a difference of 10 K is not for a program to guess.
 */
static tenfold_status match_units(const target *to, const json_t *schema, const char *name, conversion *result) {
    SCOPED_POOL(scratch);
    const char *parent = json_text_at(to->bounded, name);
    if (parent && !attribute_text(schema_entry(schema, "variables", name), "units")) name = parent;
    const json_t *own = schema_entry(schema, "variables", name);
    const json_t *theirs = schema_entry(schema_of(to), "variables", name);
    if (parent && !attribute_text(theirs, "units")) theirs = schema_entry(schema_of(to), "variables", parent);
    TRY(with_calendar(&scratch, schema, json_text_at(to->index, "time"), &own));
    TRY(with_calendar(&scratch, schema_of(to), json_text_at(to->index, "time"), &theirs));
    const char *units[] = {attribute_text(own, "units"), attribute_text(theirs, "units")};
    bool are_dates = mode_counts_from_date(own) && mode_counts_from_date(theirs);
    *result = (conversion){1, 0};
    if (are_dates) TRY(match_times(to, own, theirs, result));
    if (!units[0] || !units[1] || units_are_same(units[0], units[1])) return TENFOLD_OK;
    if (units_are_of_time(units[0]) && units_are_of_time(units[1]) && units_convert(units[0], units[1], result))
        return TENFOLD_OK;
    if (are_dates && mode_to_instants(own, &(conversion){0}) && mode_to_instants(theirs, &(conversion){0}))
        return TENFOLD_OK;
    return INVALID("is in '%.80s', but in %s it is in '%.80s'; bring them to the same units", units[0], to->name,
                   units[1]);
}

static tenfold_status match_dimensions(const target *to, const variable *own, const variable *theirs) {
    int time_mode = variable_mode_of(theirs, json_text_at(to->index, "time"));
    if (!json_equal(json_object_get(own->entry, "dimensions"), json_object_get(theirs->entry, "dimensions")))
        return INVALID("has other dimensions than in %s, or has them in another order", to->name);
    for (int n = 0; n < own->dimension_count; n++)
        if (n != time_mode && own->whole.extent[n] != theirs->whole.extent[n])
            return INVALID("is on another grid: %s has the length %" PRId64 ", and in %s %" PRId64,
                           variable_dimension(own, n), own->whole.extent[n], to->name, theirs->whole.extent[n]);
    return TENFOLD_OK;
}

static tenfold_status match_forms(const target *to, const json_t *schema, const variable *own, const variable *theirs,
                                  variable_conversion *result) {
    conversion units;
    bool has_steps = variable_mode_of(theirs, json_text_at(to->index, "time")) != NO_MODE;
    bool are_numbers =
        encoding_is_number(encoding_of_type(own->type)) && encoding_is_number(encoding_of_type(theirs->type));
    const json_t *defined = schema_entry(schema, "types", own->type);
    bool is_same_type = strcmp(own->type, theirs->type) == 0 &&
                        (!defined || json_equal(defined, schema_entry(schema_of(to), "types", own->type)));
    TRY(match_dimensions(to, own, theirs));
    if (!is_same_type && !(are_numbers && has_steps))
        return INVALID("has the type %s, unlike that of %s, %s", own->type, to->name, theirs->type);
    TRY(match_units(to, schema, own->name, &units));
    TRY(conversion_between(own, theirs, units, result));
    bool means_same = units.scale == 1 && units.offset == 0 && result->from_rules.scale == result->to_rules.scale &&
                      result->from_rules.offset == result->to_rules.offset;
    return result->is_copy || (has_steps ? are_numbers : means_same)
               ? TENFOLD_OK
               : INVALID("is stored otherwise than in %s", to->name);
}

tenfold_status match_variable(const target *to, const json_t *schema, const char *name, variable *own, variable *theirs,
                              variable_conversion *result) {
    TRY(schema_variable(schema, name, own));
    TRY(schema_variable(schema_of(to), name, theirs));
    TRY(status_about(name, match_forms(to, schema, own, theirs, result)));
    result->is_copy |= variable_mode_of(theirs, json_text_at(to->index, "time")) == NO_MODE;
    return TENFOLD_OK;
}

static tenfold_status note_attributes(const target *to, const char *holder, const json_t *own, const json_t *theirs,
                                      json_t *notes) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(own, "attributes"), name, value) {
        bool is_matched = text_has_word(packing_attributes, name) ||
                          (text_has_word("units calendar", name) && schema_entry(theirs, "attributes", name));
        if (is_matched || json_object_get(notes, "warnings") ||
            json_equal(value, schema_entry(theirs, "attributes", name)))
            continue;
        TRY(json_warn(notes,
                      "some attributes, such as %s:%s, differ from those of %s, which are the ones that are kept",
                      holder, name, to->name));
    }
    return TENFOLD_OK;
}

tenfold_status match_schema(const target *to, const json_t *schema, json_t *notes) {
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(json_object_get(schema_of(to), "variables"), name, entry) {
        if (!schema_entry(schema, "variables", name))
            return INVALID("lacks the variable %s, which %s has", name, to->name);
    }
    json_object_foreach(json_object_get(schema, "variables"), name, entry) {
        variable own;
        variable theirs;
        variable_conversion by;
        if (!schema_entry(schema_of(to), "variables", name))
            return INVALID("has the variable %s, which %s lacks; --dataset chooses among them", name, to->name);
        TRY(match_variable(to, schema, name, &own, &theirs, &by));
        TRY(note_attributes(to, name, own.entry, theirs.entry, notes));
    }
    json_object_foreach(json_object_get(schema, "groups"), name, entry)
        TRY(note_attributes(to, name, entry, schema_entry(schema_of(to), "groups", name), notes));
    return TENFOLD_OK;
}

tenfold_status match_digest(const target *to, const char *name, uint64_t digest) {
    if (file_number_at(json_object_get(to->index, "digests"), name) == digest) return TENFOLD_OK;
    if (json_object_get(to->bounded, name))
        return INVALID("is on another grid: its %s differs from that of %s", name, to->name);
    return INVALID(
        "its %s differs from that of %s, and has no steps that could hold both; --dataset chooses the variables", name,
        to->name);
}
