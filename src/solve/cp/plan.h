/* Which start and which method: what the commands cp and rank share. */
#pragma once

#include "solve/compress/compress.h"
#include "solve/solver.h"
#include "solve/starts.h"

/* Refuses the options that cannot be honoured together. Local. */
MUST_CHECK tenfold_status cp_check_options(const request *job, const model_size *size);
/* The shape of the core for models up to that rank. False if the options have no use for one, or it cannot help. */
bool cp_core_shape(const request *job, int64_t rank, int64_t *core_shape);

/* The rest is collective. Compresses the tensor to that shape, or else gives NULL. */
MUST_CHECK tenfold_status cp_compress(run *r, int64_t rank, const compression **result);
/* Fits `count` starts of one rank. */
MUST_CHECK tenfold_status cp_fit_starts(run *r, const shelf *on, const compression *compressed, int64_t rank,
                                        int64_t count, contest *result);
