/* The times of steps. They are a variable's numbers, or else dates that are written out, as WRF and MPAS have them.
 * All is local. */
#pragma once

#include "io/archive/reader.h"

/* One for each step along `time`, with NaN for one that has none; or NULL if the set has no times. Numbers are in the
 * units of their variable, `clock`, which is NULL for texts. */
MUST_CHECK tenfold_status set_read_times(pool *owner, const variable_set *set, const char *time, const char *clock,
                                         double **times);
MUST_CHECK tenfold_status archive_read_times(pool *owner, const archive *from, double **times);

/* A time that has been through a text or other units is the same to this share of itself. */
static const double TIME_ROUNDING = 1e-14;
