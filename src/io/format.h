/* What each file format provides. Its messages leave out the path, which container.c puts in front. */
#pragma once

#include "io/container.h"

enum { META_CAPACITY = 1 << 30 };

/* The first bytes of a file, and zeros past its end. */
typedef struct file_head {
    int64_t file_bytes;
    int64_t length;
    char bytes[4096];
    bool is_archive; /* the folder of one, which has no bytes */
    bool is_hdf5;    /* whose signature may lie further on */
} file_head;

/* Collective. Fills in `file`, whose team, path and head are set. */
typedef tenfold_status format_open(pool *owner, const tenfold_options *options, container *file);
/* Collective. The path is that of an empty temporary file. */
typedef tenfold_status format_write(team *crew, const char *path, const container_contents *contents);

format_open archive_open_container, npy_open, npz_open, hdf5_open, mat73_open, mat5_open, netcdf_open, table_open,
    text_open, raw_open;
format_write npy_write, npz_write, hdf5_write, mat73_write, mat5_write, netcdf_write, raw_write, coordinates_write;

bool hdf5_refers_to(const char *path, const char *other);

/* Both refuse a format that is unknown, or that this build has left out. */
MUST_CHECK tenfold_status format_find_reader(const file_head *head, const tenfold_options *options,
                                             format_open **reader);
MUST_CHECK tenfold_status format_find_writer(const char *extension, bool for_model, format_write **writer);
/* The refusal of an unknown format, which lists the known ones. */
MUST_CHECK tenfold_status format_refuse_unknown(void);
MUST_CHECK tenfold_status format_refuse_left_out(const char *what, const char *library);

/* Appends a header of one mode and no entries. Earlier headers may move. */
MUST_CHECK tenfold_status container_add(pool *owner, container *file, const char *name, array_header **array);
void array_set_flaw(array_header *array, const char *format, ...) PRINTF_LIKE(2);
void array_set_note(array_header *array, const char *format, ...) PRINTF_LIKE(2);
/* Sets a flaw, and returns false, if there are too many modes. */
bool array_set_order(array_header *array, int order);
/* Gives every process the headers and the meta that the root has read. Collective. */
MUST_CHECK tenfold_status container_share_headers(pool *owner, container *file);
