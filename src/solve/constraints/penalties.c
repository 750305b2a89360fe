#include "solve/constraints/penalties.h"

#include <math.h>

#include "dist/collectives.h"

/* A weight of 1 puts the threshold at the typical entry of λᵣ aᵣ. Like the error, the penalties shrink with the
 * observed share, so that a weight means the same whatever is missing. */
tenfold_status penalties_create(pool *owner, const problem *posed, int64_t rank, double norm, double curvature,
                                penalties *result) {
    const layout *on = &posed->data->layout;
    double share = data_observed_share(posed->data);
    *result = (penalties){on->order, .rank = rank};
    for (int n = 0; n < on->order; n++) {
        const mode_constraint *limit = &posed->constraints.modes[n];
        result->l1[n] = curvature * limit->sparse * norm * sqrt(share / ((double)on->shape[n] * (double)rank));
        result->smooth[n] = curvature * limit->smooth * share;
        TRY(POOL_NEW(owner, rank, &result->linear[n]));
        TRY(POOL_NEW(owner, rank, &result->square[n]));
    }
    return TENFOLD_OK;
}

static double inverse_norm(const double *norms, int64_t r) {
    return !norms ? 1 : norms[r] > 0 ? 1 / norms[r] : 0;
}

tenfold_status penalties_measure(const penalties *p, int mode, const factor *a, const double *norms) {
    matrix own = factor_share(a);
    if (p->smooth[mode] > 0) TRY(factor_roughness(a, p->square[mode]));
    for (int64_t r = 0; p->smooth[mode] > 0 && r < p->rank; r++)
        p->square[mode][r] *= p->smooth[mode] * inverse_norm(norms, r) * inverse_norm(norms, r);
    if (p->l1[mode] == 0) return TENFOLD_OK;
    for (int64_t r = 0; r < p->rank; r++) p->linear[mode][r] = 0;
    for (int64_t i = 0; i < own.rows; i++)
        for (int64_t r = 0; r < p->rank; r++)
            p->linear[mode][r] += p->l1[mode] * cabs(matrix_get(own, i, r)) * inverse_norm(norms, r);
    return team_total(a->rows.along.team, p->rank, p->linear[mode]);
}

double penalties_sum(const penalties *p, double *const *coefficients, int64_t r, int but) {
    double sum = 0;
    for (int n = 0; n < p->order; n++) sum += n == but ? 0 : coefficients[n][r];
    return sum;
}

double penalties_total(const penalties *p, const double *weights) {
    double sum = 0;
    for (int64_t r = 0; r < p->rank; r++)
        sum += weights[r] *
               (2 * penalties_sum(p, p->linear, r, NO_MODE) + weights[r] * penalties_sum(p, p->square, r, NO_MODE));
    return sum;
}

/* Their part 2 c λ is bounded by c (λ² / λ₀ + λ₀). */
double penalties_ridge(const penalties *p, int mode, int64_t r, double weight) {
    const double least_weight = 1e-6; /* over c, so that a collapsed component can recover */
    double linear = penalties_sum(p, p->linear, r, mode);
    return penalties_sum(p, p->square, r, mode) + (linear > 0 ? linear / fmax(weight, least_weight * linear) : 0);
}
