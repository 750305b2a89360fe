/* Two cautious models of a tensor with gaps, from which fits start and toward which they are pulled. Both are CP
 * models, whose first N components are the effects of the N modes' slices. Whatever returns a status is collective,
 * keeps its progress and its result in the section, and may return RUN_STOPPED. `error` is the result's, on the
 * observed entries.
 */
#pragma once

#include "solve/driver/run.h"

/* The effects alone: the slices' means. */
MUST_CHECK tenfold_status slice_means_model(run *r, const section *on, const model **result, double *error);

/* The effects and regularised_rank components. For start 0 that is the centre of the run's prior, if it is one. */
MUST_CHECK tenfold_status regularised_model(run *r, const section *on, int64_t start, const model **result,
                                            double *error);
/* More than the plan's model has, as far as their equations are affordable. */
int64_t regularised_rank(const plan *job);
/* The most observed entries that it is fitted to, unless they are a list. */
double regularised_entries(const plan *job);

/* Whether the observed entries are so few, for a model with that many numbers for each of them, that refilling the gaps
 * cannot find the signal. */
bool entries_are_few(const dataset *data, double load);
/* Whether it has enough components to stand for a Tucker model of these ranks. */
bool regularised_spans(const plan *job, const int64_t *ranks);
