/* Variables that are not stored alike in all the steps. */
#pragma once

#include "archive/series.h"

/* Gives those that `needs_doubles` that type in the series' index. The windows so far stay as they are, and the index
 * keeps their form as "earlier". `notes` gains a warning. Local. */
MUST_CHECK tenfold_status series_unpack_where_needed(const set_series *all, json_t *notes);
