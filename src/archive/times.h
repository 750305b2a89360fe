/* An archive's times. */
#pragma once

#include "io/archive/reader.h"

/* One for each step, or NULL if it has none. Local. */
MUST_CHECK tenfold_status archive_read_times(pool *owner, const archive *from, double **times);

/* A time that has been through a text or other units is the same to this share of itself. */
static const double TIME_ROUNDING = 1e-12;
