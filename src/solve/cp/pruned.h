/* The start for a sparse tensor. */
#pragma once

#include "solve/driver/iterate.h"

/* The largest rank that it fits on the way, where there are no gaps. */
int64_t cp_overcomplete_rank(int64_t rank);
/* Overwrites `m`. It keeps its progress in the section, and may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status cp_start_pruned(run *r, const section *on, int64_t start, const model *m);
