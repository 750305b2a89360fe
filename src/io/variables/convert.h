/* Between two forms of one variable, as when each file is packed by a scale of its own, or counts time from its own
 * date. All is local. */
#pragma once

#include "description/units.h"
#include "io/variables/schema.h"

typedef struct variable_conversion {
    encoding from, to;
    packing from_rules, to_rules;
    conversion units;
    bool has_fill_value; /* the new form, whose gaps are otherwise NaN */
    bool is_copy;        /* the items mean the same in both */
} variable_conversion;

/* For two variables of numbers, or two of one type. */
MUST_CHECK tenfold_status conversion_between(const variable *from, const variable *to, conversion units,
                                             variable_conversion *result);
/* Whether the new form holds any values of the old, but for one that it takes for a gap. */
bool conversion_keeps_digits(const variable_conversion *by);
/* Returns whether the new form holds every value exactly. One that is packed holds none. */
bool convert_items(const variable_conversion *by, const items *from, const items *to);

/* A new entry for the same variable as plain doubles, which hold those of any form. NULL if memory ran out. */
json_t *entry_unpacked(const json_t *entry);
