/* Going through an archive's tiles, window by window, with the processes and their threads side by side. */
#pragma once

#include "io/archive/reader.h"

/* Gets this process's tiles of a round, which may be none. Collective. */
typedef tenfold_status tile_action(void *state, int count, const decoded_tile *batch);

/* Those that meet the selections. The action may take as much memory as decoding did. `name` is the archive's.
 * Collective. */
MUST_CHECK tenfold_status archive_visit(const archive *from, const char *name, team *crew, int count,
                                        const wanted_variable *wanted, tile_action *act, void *state);
/* Refuses an archive whose largest tile would not fit in memory. Collective. */
MUST_CHECK tenfold_status archive_check_memory(const archive *from, team *crew);
