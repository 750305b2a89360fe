/* What the readers and writers of MATLAB's files share. */
#pragma once

#include "io/container.h"

enum { MAT_HEADER_BYTES = 128, MAT_VERSION_5 = 0x100, MAT_VERSION_73 = 0x200 };

/* Of the header that these MAT_HEADER_BYTES are, or else 0. Version 7 is version 5 with compression. */
int mat_version(const char *header);
/* Whether the file is in the other byte order than this machine's. */
bool mat_is_swapped(const char *header);
/* It has no signature, so this goes by the header of its first matrix. */
bool mat_is_version_4(const char *bytes, int64_t length);
void mat_format_header(int version, char header[MAT_HEADER_BYTES]);

/* The array in Fortran order, and as a column if it is a vector. */
held_array mat_array_of(const held_array *array);
/* A view of the real (0) or imaginary (1) parts, which version 5 stores apart. */
block mat_part_of(const block *a, int part);
/* Whether an object of the class is an array, in this field, with some description about it. */
bool mat_class_wraps_array(const char *class);
#define MAT_WRAPPED_FIELD "data"
/* Flaws that tell what to save instead. */
void mat_flag_object(array_header *array);
void mat_flag_sparse(array_header *array);

bool mat5_can_hold(const container_contents *contents);
