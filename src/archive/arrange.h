/* A set of variables as an archive takes it: some of its variables, and steps along one dimension. All is local, and
 * changes the schema in place. */
#pragma once

#include "io/variables/schema.h"

/* Keeps the variables of a list such as "T,ps", their companions, and the dimensions that these have. */
MUST_CHECK tenfold_status schema_keep_variables(json_t *schema, const char *list);

/* The dimension of the times, or else a record dimension; NULL if there is neither. */
const char *schema_find_time(const json_t *schema);
/* The variable that tells the times along a dimension, which may be NULL; or NULL. */
const char *schema_find_clock(const json_t *schema, const char *time);

/* What to call the new dimension of a set that is a single step: as its scalar time, or else "step". */
const char *schema_name_for_steps(const json_t *schema);
/* Makes such a set one with that dimension, of length 1. All its variables get it but those of its grid. */
MUST_CHECK tenfold_status set_add_steps(pool *owner, const char *time, variable_set *set);
