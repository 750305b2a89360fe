/* NetCDF's identifiers, errors and types, in the terms of pools and statuses. */
#pragma once

#include <netcdf.h>

#include "io/pieces.h"
#include "io/variables/schema.h"

typedef struct netcdf_variable {
    int group, number;
} netcdf_variable;

/* Turns one of the library's codes into a refusal. */
MUST_CHECK tenfold_status netcdf_check(int code);
/* A name for the file that the library cannot take for a URL, and does not rewrite. It lasts as long as `owner`. */
MUST_CHECK tenfold_status netcdf_plain_name(pool *owner, const char *path, char **name);
/* The file is closed when `owner` is released. With `code`, the library's refusal goes there and is no failure. */
MUST_CHECK tenfold_status netcdf_open_to_read(pool *owner, const char *path, int *file, int *code);
/* The file's set of variables. What cannot be read is left out, and the schema's "flaw" tells of the first. */
MUST_CHECK tenfold_status netcdf_set_of_file(pool *owner, int file, variable_set *result);
static inline int netcdf_file_of(const variable_set *set) {
    return *(const int *)set->state;
}

/* By a path such as "outer/inner", or "" for the root. Returns the library's code. */
int netcdf_find_group(int file, size_t letters, const char *path, int *group);
/* By a name such as "group/variable". Returns the library's code. */
int netcdf_find_variable(int file, const char *name, netcdf_variable *result);

/* The `read` of such a set. */
MUST_CHECK tenfold_status netcdf_read_items(pool *owner, const variable_set *set, const variable *v,
                                            const items *wanted);
/* The `read` and `find_pieces` of a container, whose state on the root is a variable_set. */
MUST_CHECK tenfold_status netcdf_read(const container *file, int index, const block *wanted);
MUST_CHECK tenfold_status netcdf_find_pieces(pool *owner, piece_reader *pieces);
