/* The length of a classic NetCDF file (CDF-1, 2 or 5). The library reads zeros past the end of one that is cut short,
 * and does not tell where its variables lie, so the header is walked here. */
#pragma once

#include "base/pool.h"

/* Refuses a file whose header promises more than its `bytes`. Local. */
MUST_CHECK tenfold_status classic_check_length(const char *path, int64_t bytes);
