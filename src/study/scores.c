/* With X₍ₙ₎ ≈ A G Kᵀ as in model/unfolded_cores.h, the scores of complete data under least squares solve
 *
 *     A (G Kᵀ conj(K) Gᴴ) = X₍ₙ₎ conj(K) Gᴴ.
 *
 * Otherwise the rows descend as in row_descent.h. */
#include "study/scores.h"

#include <float.h>
#include <math.h>

#include "data/gaps.h"
#include "dist/collectives.h"
#include "model/distance.h"
#include "model/unfolded_cores.h"
#include "solve/constraints/factor_problem.h"
#include "solve/constraints/penalties.h"
#include "solve/loss/scale.h"
#include "study/row_descent.h"

/* A CP model's weights are in its scores here, as the penalties are posed. */
typedef struct scoring {
    const problem *posed;
    model model;
    int mode;
    step_rules rules;
    double *means, *precisions; /* of the trained scores. The second is the noise over their variance */
} scoring;

bool scores_need_misfit(const dataset *data, const model *m) {
    return data->missing && !dtype_is_complex(data->type) && !m->core_layout;
}

/* The penalties that the trained scores were under. That on log-odds is the one of solve/loss/loss.c. */
static tenfold_status take_penalties(pool *owner, const training *known, scoring *s) {
    const model *m = known->model;
    const misfit *of = s->posed->misfit;
    double curvature = of ? loss_scale_of(of).curvature : 1;
    double *ridge = NULL;
    double squares = 0;
    double rows = 0;
    penalties all;
    s->rules = (step_rules){{.nonneg = known->constraints.modes[known->mode].nonneg},
                            .is_positive = of && loss_kind_of(of->loss)->is_positive,
                            .curvature = DBL_MIN};
    s->rules.limit.nonneg |= s->rules.is_positive;
    if (!m->weights) return TENFOLD_OK;
    if (!isfinite(curvature)) curvature = 0;
    TRY(model_squares(m, &squares, &(double){0}));
    problem trained = {&(dataset){.layout = m->layout}, .constraints = known->constraints};
    TRY(penalties_create(owner, &trained, m->size.terms, sqrt(squares), curvature, &all));
    for (int n = 0; n < m->layout.order; n++) TRY(penalties_measure(&all, n, &m->factors[n], NULL));
    for (int n = 0; n < m->layout.order; n++) rows += (double)m->layout.shape[n];
    double usual = of && loss_has_link(of->loss) ? rows / pow(USUAL_LOG_ODDS, 2) / layout_places(&m->layout) : 0;
    TRY(POOL_NEW(owner, m->size.terms, &ridge));
    for (int64_t r = 0; r < m->size.terms; r++)
        ridge[r] = penalties_ridge(&all, known->mode, r, m->weights[r]) +
                   (known->ridge > 0 ? known->ridge * curvature : usual);
    s->rules.ridge = ridge;
    s->rules.l1 = all.l1[known->mode];
    return TENFOLD_OK;
}

static tenfold_status solve_least_squares(const scoring *s, const factor *contracted, matrix cores, matrix gram) {
    SCOPED_POOL(scratch);
    const factor *b = &s->model.factors[s->mode];
    double precision = dtype_epsilon(s->model.type);
    factor right;
    TRY(data_contract(s->posed->data, s->mode, contracted));
    TRY(factor_clone(&scratch, b, &right));
    matrix_multiply(1, contracted->local, PLAIN, cores, ADJOINT, 0, right.local);
    if (!s->rules.limit.nonneg && s->rules.l1 == 0) return factor_solve(b, &right, gram, precision);
    return factor_solve_constrained(
        b, &(factor_problem){&right, gram, .l1 = s->rules.l1, .nonneg = s->rules.limit.nonneg, .precision = precision});
}

/* Gaps are refilled from the scores until those settle. */
static tenfold_status score_by_contraction(const scoring *s) {
    enum { MOST_REFILLS = 2000 };
    const double settled = pow(dtype_epsilon(s->model.type), 1.25); /* the change's squares over those of the scores */
    SCOPED_POOL(scratch);
    const dataset *data = s->posed->data;
    const model *m = &s->model;
    const factor *b = &m->factors[s->mode];
    model whole;
    matrix cores;
    matrix gram;
    factor contracted;
    factor before;
    TRY(model_with_whole_cores(&scratch, m, &whole));
    TRY(model_unfold_cores(&scratch, &whole, s->mode, &cores));
    TRY(model_design_gram(&scratch, &whole, s->mode, cores, &gram));
    for (int64_t r = 0; s->rules.ridge && r < gram.rows; r++)
        matrix_set(gram, r, r, matrix_get(gram, r, r) + s->rules.ridge[r]);
    TRY(factor_create(&scratch, &b->rows, m->type, cores.columns, &contracted));
    TRY(factor_clone(&scratch, b, &before));
    data_use_factors(data, m->factors, m->size.terms, m->size.ranks);
    for (int refills = 0; refills < MOST_REFILLS; refills++) {
        TRY(data_fill(data, (filling){.model = m}));
        data_invalidate_all(data);
        TRY(solve_least_squares(s, &contracted, cores, gram));
        if (!data->missing) break;
        matrix_axpby(1, b->local, -1, before.local);
        double sums[] = {matrix_squares(factor_share(&before)), matrix_squares(factor_share(b))};
        TRY(team_total(m->layout.team, COUNT_OF(sums), sums));
        if (sums[0] <= settled * sums[1]) break;
        matrix_copy(before.local, b->local);
    }
    data_release_cache(data);
    return TENFOLD_OK;
}

/* The share of each local row's entries that are missing. */
static tenfold_status find_gaps(pool *owner, const scoring *s, double **shares) {
    dataset *data = s->posed->data;
    const split *rows = &data->layout.modes[s->mode];
    double places = layout_places(&data->layout) / (double)rows->length;
    double *counts = NULL;
    TRY(POOL_NEW(owner, split_count(rows), shares));
    if (!data->missing || !loss_is_of_residuals(s->posed->misfit->loss)) return TENFOLD_OK;
    TRY(gaps_count_observed(owner, data, s->mode, &counts));
    for (int64_t i = 0; i < split_count(rows); i++) (*shares)[i] = 1 - counts[split_start(rows) + i] / places;
    return TENFOLD_OK;
}

static tenfold_status sum_rows(pool *owner, const void *state, row_sums *sums) {
    const scoring *s = state;
    return sum_rows_of_samples(owner, s->posed->misfit, &s->model, s->mode, sums);
}

static tenfold_status score_by_newton(const scoring *s) {
    SCOPED_POOL(scratch);
    const misfit *of = s->posed->misfit;
    row_descent d = {&s->model.factors[s->mode], s->rules, of->loss.id == LOSS_SQUARES, sum_rows, s, s->means,
                     .precisions = s->precisions};
    double *gaps = NULL;
    TRY(find_gaps(&scratch, s, &gaps));
    for (int64_t i = 0; i < d.rows->local.rows; i++) gaps[i] *= of->mean_weight;
    d.pulls = gaps;
    return descend_rows(&d);
}

tenfold_status find_scores(const problem *posed, const training *known, const model *m, int mode) {
    SCOPED_POOL(scratch);
    scoring s = {posed, *m, .mode = mode};
    if (m->weights) TRY(POOL_NEW(&scratch, m->size.terms, &s.model.weights));
    for (int64_t r = 0; m->weights && r < m->size.terms; r++) s.model.weights[r] = m->weights[r] != 0;
    TRY(find_moments(&scratch, &known->model->factors[known->mode], known->model->weights, known->noise, &s.means,
                     &s.precisions));
    TRY(take_penalties(&scratch, known, &s));
    TRY(posed->misfit ? score_by_newton(&s) : score_by_contraction(&s));
    if (!m->weights) return TENFOLD_OK;
    for (int64_t r = 0; r < m->size.terms; r++) s.model.weights[r] = m->weights[r] != 0 ? 1 / m->weights[r] : 0;
    factor_scale_columns(&m->factors[mode], s.model.weights);
    return TENFOLD_OK;
}
