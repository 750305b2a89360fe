/* The job of `tenfold archive`. */
#pragma once

#include "archive/series.h"

/* Is asked after each window. It returns the word for a reason to stop, the same on every process, or sets NULL. */
typedef tenfold_status store_poll(void *state, int64_t steps_done, int64_t steps, const char **stop);

/* Makes an archive of the sets, or with the option "append" adds them to it. A job that stops or is killed goes on
 * where it was when it is run again, and changes the archive only at its end. Collective. */
MUST_CHECK tenfold_status archive_store(team *crew, set_list sets, const char *path, const tenfold_options *options,
                                        store_poll *poll, void *poll_state, json_t *summary);
