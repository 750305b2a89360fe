/* What a set says of one of its variables, as that tensor's description. */
#pragma once

#include "io/variables/schema.h"

/* Completes one that has the variable's name. Local. */
MUST_CHECK tenfold_status variable_describe(const variable_set *set, const char *name, json_t *description);
/* Gives one its "modes" alone. Local. */
MUST_CHECK tenfold_status variable_describe_modes(const variable_set *set, const variable *v, json_t *description);
