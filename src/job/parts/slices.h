/* PARAFAC2 as its user sees it, with the modes of C, B and A, around the fit of the stacked slices. All is collective.
 */
#pragma once

#include "job/pose.h"
#include "model/stack.h"

MUST_CHECK tenfold_status pose_slices(const decomposition *asked, posed_job *job);
/* Replaces the stacked model by the user's, and completes the summary. */
MUST_CHECK tenfold_status finish_slices(const posed_job *job, model *m, json_t *summary);

/* The rest serves a projection too. The first replaces the source by its stacked slices, and refuses one that has fewer
 * rows than the rank. It gives their stack, and the user's description. */
MUST_CHECK tenfold_status slices_prepare(posed_job *job, int64_t rank, const tenfold_options *options, stack **slices);
MUST_CHECK tenfold_status slices_make_dense(pool *owner, const char *needs, source **from);
/* The user's model of a stacked one, with its scaling. */
MUST_CHECK tenfold_status slices_for_user(pool *owner, const model *stacked, const constraints *limits, model *result);
/* By slices, for a stacked model in the data's units. */
MUST_CHECK tenfold_status slices_assess(pool *owner, const dataset *data, const model *m, assessment *result);
