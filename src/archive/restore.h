/* The job of `tenfold reconstruct` on an archive. */
#pragma once

#include "io/archive/reader.h"

/* Writes it as NetCDF-4: all, or by the options "dataset" and "slice" a part. `name` is the archive's. Collective. */
MUST_CHECK tenfold_status archive_restore(const archive *from, const char *name, team *crew,
                                          const tenfold_options *options, const char *path, json_t *summary);
