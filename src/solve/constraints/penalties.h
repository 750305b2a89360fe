/* The penalties of the constraints "sparse" and "smooth" on a CP model. With weights λ and unit columns aᵣⁿ they are
 *
 *     Σₙ Σᵣ (2 l1ₙ λᵣ ‖aᵣⁿ‖₁ + smoothₙ λᵣ² ‖second differences of aᵣⁿ‖²),
 *
 * which no move of scale between the modes can change. */
#pragma once

#include "solve/driver/problem.h"

typedef struct penalties {
    int order;
    int64_t rank;
    double l1[MAX_ORDER], smooth[MAX_ORDER];
    double *linear[MAX_ORDER], *square[MAX_ORDER]; /* each component's coefficients of 2 λᵣ and of λᵣ² */
} penalties;

/* For a model whose norm over the observed entries is about `norm`, under a loss that is about `curvature` times the
 * squares. Local. */
MUST_CHECK tenfold_status penalties_create(pool *owner, const problem *posed, int64_t rank, double norm,
                                           double curvature, penalties *result);
/* Takes note of a factor whose columns have those norms, or for NULL of 1. Collective. */
MUST_CHECK tenfold_status penalties_measure(const penalties *p, int mode, const factor *a, const double *norms);

/* The rest is local. A component's coefficients, summed over all modes but one, or NO_MODE. */
double penalties_sum(const penalties *p, double *const *coefficients, int64_t r, int but);
double penalties_total(const penalties *p, const double *weights);
/* The other modes' penalties act on this one's column norms. This ridge bounds them, and touches them at that weight.
 */
double penalties_ridge(const penalties *p, int mode, int64_t r, double weight);
