/* NetCDF's identifiers, errors and types, in the terms of pools and statuses. */
#pragma once

#include <netcdf.h>

#include "io/encoding.h"
#include "io/pieces.h"

typedef struct netcdf_variable {
    int group, number;
} netcdf_variable;

/* Turns one of the library's codes into a refusal. */
MUST_CHECK tenfold_status netcdf_check(int code);
/* A name for the file that the library cannot take for a URL, and does not rewrite. It lasts as long as `owner`. */
MUST_CHECK tenfold_status netcdf_plain_name(pool *owner, const char *path, char **name);
/* The file is closed when `owner` is released. With `code`, the library's refusal goes there and is no failure. */
MUST_CHECK tenfold_status netcdf_open_to_read(pool *owner, const char *path, int *file, int *code);
/* The root keeps a container's file open, since opening takes longer than reading a small variable. */
static inline int netcdf_root_of(const container *file) {
    return *(const int *)file->state;
}
/* Whether a dimension is unlimited. */
MUST_CHECK tenfold_status netcdf_find_whether_record(int group, int dimension, bool *is_record);
/* By a name such as "group/variable". Returns the library's code. */
int netcdf_find_variable(int file, const char *name, netcdf_variable *result);

/* It has no kind if the type is not a number, and is of kind 'S' for text. */
encoding netcdf_encoding(int group, nc_type type);
/* Turns values as the library gives them into doubles. */
void netcdf_widen(encoding stored, int64_t count, void *raw, double *values);

/* The `describe`, `read` and `find_pieces` of a container. */
MUST_CHECK tenfold_status netcdf_describe(const container *file, const array_header *array, json_t *description);
MUST_CHECK tenfold_status netcdf_read(const container *file, int index, const block *wanted);
MUST_CHECK tenfold_status netcdf_find_pieces(pool *owner, piece_reader *pieces);
