/* HDF5's identifiers, errors and types, in the terms of pools and statuses. */
#pragma once

#include <hdf5.h>

#include "io/format.h"

/* Keeps the library from printing its errors until `owner` is released. */
MUST_CHECK tenfold_status hdf5_silence(pool *owner);
/* Turns a negative result into a refusal, with the library's own account of the cause. */
MUST_CHECK tenfold_status hdf5_check(int64_t result);
/* The same for a new identifier, which is closed when `owner` is released. */
MUST_CHECK tenfold_status hdf5_own(pool *owner, hid_t made, hid_t *result);
/* The properties for opening a file without a lock, which some parallel file systems refuse. Tenfold needs none, since
 * it writes only to files that no one else knows of yet. */
MUST_CHECK tenfold_status hdf5_file_access(pool *owner, hid_t *access);
/* The same for a dataset, which an external link may put in another file. */
MUST_CHECK tenfold_status hdf5_dataset_access(pool *owner, hid_t *access);
/* Silences the library too. */
MUST_CHECK tenfold_status hdf5_open_to_read(pool *owner, const char *path, hid_t *file);

/* The type in memory. A complex one is a compound with these two names, the real part's first. */
MUST_CHECK tenfold_status hdf5_type_of(pool *owner, tenfold_dtype type, const char *const names[2], hid_t *result);
/* The type that a dataset's values are computed in, and that type in memory: -1 if they are not numbers. */
MUST_CHECK tenfold_status hdf5_match_type(pool *owner, hid_t stored, tenfold_dtype *type, hid_t *in_memory);

/* Puts sizes in the order of the file's axes, which are MATLAB's modes reversed. */
void hdf5_axes(const array_header *array, const int64_t *by_mode, hsize_t *by_axis);

/* The one string of a dataset or an attribute, or NULL if it holds anything else. */
MUST_CHECK tenfold_status hdf5_read_text(pool *owner, hid_t holder, char **text);
/* The same for the object's attribute of that name, if it has one. */
MUST_CHECK tenfold_status hdf5_attribute_text(pool *owner, hid_t object, const char *name, char **text);

/* HDF5 1.10 cannot close a file that it failed to extend, and then crashes when the program ends. So this finds out
 * first whether there is room for its own records, and whether a file may be as long as this one. */
MUST_CHECK tenfold_status hdf5_try_the_disk(const char *path, const container_contents *contents);

/* The `read` and `find_pieces` of a container. */
MUST_CHECK tenfold_status hdf5_read(const container *file, int index, const block *wanted);
MUST_CHECK tenfold_status hdf5_find_pieces(pool *owner, struct piece_reader *pieces);
