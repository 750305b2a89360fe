/* The job of `tenfold compare` on an archive. */
#pragma once

#include "archive/series.h"

/* Measures it against sets that have some or all of its steps. `name` is the archive's. Collective. */
MUST_CHECK tenfold_status archive_verify(const archive *from, const char *name, team *crew, set_list sets,
                                         const tenfold_options *options, json_t *summary);
