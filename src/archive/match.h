/* Whether more steps go with an archive's, and how their items become its own. All is local. */
#pragma once

#include "io/variables/convert.h"

/* The index of an archive, or of one that is about to be made from a first file. */
typedef struct target {
    const json_t *index;
    const char *name; /* for messages: "the archive", or that file's */
    json_t *bounded;  /* for each variable that is a bound, the name of its coordinate */
} target;

MUST_CHECK tenfold_status target_create(pool *owner, const json_t *index, const char *name, target *result);

/* Refuses a schema with other variables, on another grid, or in other units. `notes` gains a warning of attributes that
 * differ, unless it has one. A message follows the name of the steps' file. */
MUST_CHECK tenfold_status match_schema(const target *to, const json_t *schema, json_t *notes);
/* The same for the values of a variable that has no steps, by their items_digest. */
MUST_CHECK tenfold_status match_digest(const target *to, const char *name, uint64_t digest);
/* For a variable of a schema that matches. */
MUST_CHECK tenfold_status match_variable(const target *to, const json_t *schema, const char *name, variable *own,
                                         variable *theirs, variable_conversion *result);
