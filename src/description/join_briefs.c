/* What pieces say beside their modes: their variables and scalar coordinates. */
#include "description/join.h"

#include <string.h>

#include "base/json.h"
#include "description/pairing.h"

static size_t count_pieces(joining given) {
    return json_array_size(given.briefs);
}

static json_t *variable_in(joining given, size_t piece_number, int64_t index) {
    return description_variable(json_array_get(given.briefs, piece_number), index);
}

static const char *name_of(const json_t *named) {
    return json_text_at(named, "name") ? json_text_at(named, "name") : "the array";
}

/* Whether 10 °C is 283 K or a difference of 10 K is not for a program to guess, so values are never converted. */
static tenfold_status join_variable(joining given, int64_t index, json_t *whole) {
    size_t telling = 0; /* the first piece that has units */
    for (size_t i = 1; i < count_pieces(given); i++) {
        const json_t *own = variable_in(given, i, index);
        const json_t *known = variable_in(given, telling, index);
        const char *units = attribute_text(own, "units");
        const char *known_units = attribute_text(known, "units");
        if (given.names_variables && !given.is_asked_for && strcmp(name_of(own), name_of(known)) != 0)
            return INVALID("%s: holds %s, but %s holds %s; give the files of one variable, or one file for each",
                           given.names[i], name_of(own), given.names[telling], name_of(known));
        if (units && known_units && !units_are_same(units, known_units))
            return INVALID("%s: %s is in '%.80s', but in %s it is in '%.80s'; bring the files to the same units",
                           given.names[i], name_of(own), units, given.names[telling], known_units);
        if (units && !known_units) telling = i;
    }
    return json_push_to(whole, "variables", json_incref(variable_in(given, telling, index)));
}

static tenfold_status stack_variables(joining given, json_t *whole) {
    SCOPED_POOL(scratch);
    json_t *holders = NULL;
    TRY(json_own(&scratch, json_object(), &holders));
    for (size_t i = 0; i < count_pieces(given); i++) {
        json_t *own = variable_in(given, i, 0);
        const char *earlier = json_text_at(holders, name_of(own));
        if (earlier || !own)
            return INVALID("%s: holds %s, as %s does; give the files of one variable, or one file for each",
                           given.names[i], name_of(own), earlier ? earlier : "no other");
        TRY(json_put(holders, name_of(own), json_of_text(given.names[i])));
        TRY(json_push_to(whole, "variables", json_incref(own)));
    }
    return TENFOLD_OK;
}

tenfold_status join_variables(joining given, bool are_stacked, json_t *whole) {
    if (are_stacked) return stack_variables(given, whole);
    for (int64_t index = 0; variable_in(given, 0, index); index++) TRY(join_variable(given, index, whole));
    return TENFOLD_OK;
}

static const json_t *find_scalar(const json_t *brief, const char *name) {
    const json_t *scalars = json_object_get(brief, "scalars");
    for (size_t i = 0; i < json_array_size(scalars); i++)
        if (strcmp(name_of(json_array_get(scalars, i)), name) == 0) return json_array_get(scalars, i);
    return NULL;
}

static bool tells_time(const json_t *scalar) {
    const char *units = attribute_text(scalar, "units");
    return mode_is_time(scalar) || (units && units_convert(units, "seconds", &(conversion){0}));
}

/* Steps of a series have their own times, but one level. */
static tenfold_status find_whether_shared(joining given, const json_t *scalar, bool *is_shared) {
    bool must_agree = !given.is_stacked && !given.is_asked_for && !tells_time(scalar);
    *is_shared = true;
    for (size_t i = 1; i < count_pieces(given); i++) {
        SCOPED_POOL(scratch);
        const json_t *own = find_scalar(json_array_get(given.briefs, i), name_of(scalar));
        pairing found = {0};
        if (own) TRY(labels_pair(&scratch, own, scalar, *given.names, &found));
        if (*found.fault.text && must_agree)
            return INVALID("%s: its %s %s; --join names a mode to join them along all the same", given.names[i],
                           name_of(scalar), found.fault.text);
        *is_shared &= found.is_identity;
    }
    return TENFOLD_OK;
}

tenfold_status join_scalars(joining given, json_t *whole) {
    const json_t *scalars = json_object_get(json_array_get(given.briefs, 0), "scalars");
    for (size_t i = 0; i < json_array_size(scalars); i++) {
        bool is_shared = false;
        TRY(find_whether_shared(given, json_array_get(scalars, i), &is_shared));
        if (is_shared) TRY(json_push_to(whole, "scalars", json_incref(json_array_get(scalars, i))));
    }
    return TENFOLD_OK;
}
