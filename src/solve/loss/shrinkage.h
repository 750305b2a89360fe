/* The prior's part in a fit under a misfit. With the deviance D, a fit minimises
 *
 *     D + W Σ ‖term‖² + (D + D₀) q.
 *
 * As in driver/prior.h, the last part follows the noise: D stands for the dispersion, and D₀ for the least that it can
 * be. Toward a centre, q = k ‖M − C‖². For a positive CP model of R terms,
 *
 *     q = 2 α / (R n) Σᵣ Σₙ Σᵢ −log(Iₙ pᵢᵣⁿ),
 *
 * where pᵢᵣⁿ is row i's share of its column, and n is the deviance that Poisson's noise would leave. That is a
 * Dirichlet prior, with α pseudo-counts for each row times the dispersion. It keeps every mean above 0, and a term from
 * gathering in the gaps. */
#pragma once

#include "solve/driver/fit.h"

/* Of a CP model's columns, the same on every process. */
typedef struct column_sizes {
    double *norms[MAX_ORDER], *sums[MAX_ORDER];
    double logarithms[MAX_ORDER]; /* the sum of those of all a factor's entries, where q needs it */
} column_sizes;

/* The objective's gradient is data_weight times that of D plus the parts of the prior with these weights. */
typedef struct shrinkage {
    double data_weight;
    double ridge, pull;  /* W and that of ‖M − C‖² */
    double pseudo_count; /* for each entry of a factor */
} shrinkage;

/* Whether q has the logarithms of a mode's entries. */
bool shrinkage_evens_out(const problem *posed, int mode);

/* Gives the prior's part of the objective, and its weights at the present model. Collective. */
MUST_CHECK tenfold_status shrinkage_measure(const fit *f, const column_sizes *sizes, double deviance, double *penalty,
                                            shrinkage *result);
/* Adds this process's terms of the ridge and the pull to sums that misfit_sum_rows gave. Local. */
MUST_CHECK tenfold_status shrinkage_add_quadratic(const fit *f, const shrinkage *by, const row_request *asked,
                                                  const row_sums *sums);
/* Adds the pseudo-counts to whole sums, for a request whose design has unit columns. Local. */
MUST_CHECK tenfold_status shrinkage_add_counts(const fit *f, const shrinkage *by, const column_sizes *sizes,
                                               const row_request *asked, const row_sums *sums);
