/* POSIX files, with transfers of any size. A descriptor is closed when its pool is released. */
#pragma once

#include "base/pool.h"

MUST_CHECK tenfold_status file_open_to_read(pool *owner, const char *path, int *descriptor, int64_t *bytes);
/* The file must exist. It can be read too. */
MUST_CHECK tenfold_status file_open_to_write(pool *owner, const char *path, int *descriptor);
MUST_CHECK tenfold_status file_read(int descriptor, int64_t offset, int64_t bytes, void *data);
/* A hint that these bytes will soon be read. */
void file_expect(int descriptor, int64_t offset, int64_t bytes);
MUST_CHECK tenfold_status file_write(int descriptor, int64_t offset, int64_t bytes, const void *data);
/* Fails if the file's disk says that it lacks room for so many bytes. */
MUST_CHECK tenfold_status file_check_room(int descriptor, double bytes);
MUST_CHECK tenfold_status file_flush(int descriptor);
/* Makes its name last. Some file systems cannot flush a folder, and the file is whole either way. */
void file_flush_folder_of(const char *path);
MUST_CHECK tenfold_status file_length(int descriptor, int64_t *bytes);
MUST_CHECK tenfold_status file_cut(int descriptor, int64_t bytes);

/* One that no other call, process or run is likely to get. */
uint64_t file_unique_number(void);

/* A name for the file that still holds if the caller changes its folder. */
MUST_CHECK tenfold_status file_absolute_path(pool *owner, const char *path, const char **result);

/* What changes when a file is written to or replaced. All zero if there is no such file. */
typedef struct file_stamp {
    int64_t inode, bytes, seconds, nanoseconds;
} file_stamp;

file_stamp file_stamp_of(const char *path);
/* Fails if the file is no longer as it was. `name` is for the message. */
MUST_CHECK tenfold_status file_check_stamp(const char *path, file_stamp earlier, const char *name);
/* Whether two names lead to one file that exists. */
bool files_are_same(const char *a, const char *b);
