/* Timing a solver on a generated tensor. */
#pragma once

#include "job/decompose.h"

/* As tenfold_bench. Collective. */
MUST_CHECK tenfold_status bench_job(pool *owner, team *crew, tenfold_kind kind, const tenfold_options *options,
                                    observer watcher, json_t **summary);
