/* An archive's folder, as its one writer holds it. New windows and their records are written first. One rename of the
 * index then makes them part of the archive. All is local, for the root, and a message leaves out the folder's name. */
#pragma once

#include "io/archive/catalogue.h"

typedef struct folder folder;

/* Makes it if need be, and refuses a second writer. When `owner` is released, all that was neither committed nor staged
 * is removed. `index` and `staged` receive what it holds, or NULL. */
MUST_CHECK tenfold_status folder_take(pool *owner, const char *path, folder **result, json_t **index, json_t **staged);

const char *folder_path(const folder *in);

/* An empty file for a window, which stays open as long as `owner`. Any other job's staged windows are given up. */
MUST_CHECK tenfold_status folder_begin_window(pool *owner, folder *in, uint64_t *number, int *descriptor);
/* Enters a window that has been written in the catalogue, and in that copy of the index. */
MUST_CHECK tenfold_status folder_add_window(folder *in, window_head head, const json_t *record, json_t *index);

/* Saves an index for the same job to go on from, which no reader sees. */
MUST_CHECK tenfold_status folder_stage(folder *in, const json_t *index);
/* Says that the staged index is this job's, or that it is not worth keeping. */
void folder_adopt_staged(folder *in);
void folder_drop_staged(folder *in);
/* `drops_windows` says that the new index lacks some of the old one's. */
MUST_CHECK tenfold_status folder_commit(folder *in, const json_t *index, bool drops_windows);
