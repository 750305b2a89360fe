/* With X₍ₙ₎ ≈ A G Kᵀ as in model/unfolded_cores.h, the scores of complete data under least squares solve
 *
 *     A (G Kᵀ conj(K) Gᴴ) = X₍ₙ₎ conj(K) Gᴴ.
 *
 * Otherwise each row takes Newton steps of its own, which are halved where they overshoot. So no sample's scores depend
 * on the others. */
#include "study/scores.h"

#include <float.h>
#include <math.h>

#include "data/gaps.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "model/distance.h"
#include "model/observed.h"
#include "model/unfolded_cores.h"
#include "solve/constraints/factor_problem.h"
#include "solve/constraints/penalties.h"
#include "solve/loss/newton.h"
#include "solve/loss/scale.h"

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

static tenfold_status find_moments(pool *owner, const training *known, scoring *s) {
    const factor *a = &known->model->factors[known->mode];
    int64_t rank = a->local.columns;
    matrix own = factor_share(a);
    TRY(POOL_NEW(owner, 2 * rank, &s->means));
    double *squares = s->precisions = s->means + rank;
    for (int64_t i = 0; i < own.rows; i++)
        for (int64_t r = 0; r < rank; r++) {
            double score = creal(matrix_get(own, i, r)) * (known->model->weights ? known->model->weights[r] : 1);
            s->means[r] += score / (double)a->rows.length;
            squares[r] += score * score / (double)a->rows.length;
        }
    TRY(team_total(a->rows.along.team, 2 * rank, s->means));
    for (int64_t r = 0; r < rank; r++) {
        double variance = squares[r] - s->means[r] * s->means[r] * (1 - 1 / (double)a->rows.length);
        s->precisions[r] = variance > 0 ? known->noise / variance : 0;
    }
    return TENFOLD_OK;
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
        if (sums[0] <= pow(dtype_epsilon(m->type), 1.25) * sums[1]) break;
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
    const double *counts = NULL;
    TRY(POOL_NEW(owner, split_count(rows), shares));
    if (!data->missing || !loss_is_of_residuals(s->posed->misfit->loss)) return TENFOLD_OK;
    TRY(data->traits.has_slabs ? gaps_by_slice(data, s->mode, &counts)
                               : sparse_count_by_slice(owner, data->source->sparse, s->mode, (double **)&counts));
    for (int64_t i = 0; i < split_count(rows); i++) {
        double share = counts[split_start(rows) + i] / places;
        (*shares)[i] = data->traits.has_slabs ? share : 1 - share;
    }
    return TENFOLD_OK;
}

/* A sample with gaps is pulled toward the mean of the trained ones, as by a normal prior with their variance, and the
 * more, the more it lacks. Adds that to its sums, and returns its objective. */
static double complete_row(const scoring *s, const row_sums *sums, int64_t i, double gaps) {
    const double *row = matrix_at(s->model.factors[s->mode].local, i, 0);
    double *slopes = matrix_at(sums->slopes.local, i, 0);
    double *pairs = matrix_at(sums->curvatures.local, i, 0);
    double objective = creal(matrix_get(sums->fits.local, i, FIT_DEVIANCE));
    for (int64_t r = 0; r < sums->slopes.local.columns; r++) {
        double pull = gaps > 0 ? gaps * s->precisions[r] * s->posed->misfit->mean_weight : 0;
        slopes[r] += pull * (row[r] - s->means[r]);
        pairs[pair_index(r, r)] += pull;
        objective += pull * pow(row[r] - s->means[r], 2) + 2 * s->rules.l1 * fabs(row[r]) +
                     (s->rules.ridge ? s->rules.ridge[r] * row[r] * row[r] : 0);
    }
    return objective;
}

typedef struct descent {
    double *gaps, *objectives; /* the latter of the best scores so far */
    factor best;
    bool is_unsettled;
} descent;

static tenfold_status take_newton_step(const scoring *s, descent *d) {
    const double settled = 1e-11;
    SCOPED_POOL(scratch);
    const factor *b = &s->model.factors[s->mode];
    row_request asked = {.model = &s->model, s->mode, true, true, true, CURVATURE_PAIRS};
    row_sums sums;
    factor halved;
    bool *overshot = NULL;
    TRY(misfit_sum_rows(&scratch, s->posed->misfit, asked, &sums));
    TRY(factor_sum_copies(&sums.fits));
    TRY(factor_sum_copies(&sums.slopes));
    TRY(factor_sum_copies(&sums.curvatures));
    TRY(POOL_NEW(&scratch, b->local.rows, &overshot));
    d->is_unsettled = false;
    for (int64_t i = 0; i < b->local.rows; i++) {
        double objective = complete_row(s, &sums, i, d->gaps[i]);
        d->is_unsettled |= !(fabs(objective - d->objectives[i]) <= settled * (fabs(objective) + settled));
        overshot[i] = !(objective <= d->objectives[i]);
        if (overshot[i]) continue;
        d->objectives[i] = objective;
        matrix_copy(matrix_rows(d->best.local, i, 1), matrix_rows(b->local, i, 1));
    }
    TRY(factor_clone(&scratch, b, &halved));
    matrix_axpby(0.5, d->best.local, 0.5, halved.local);
    TRY(step_rows(b, CURVATURE_PAIRS, &sums, &s->rules));
    for (int64_t i = 0; i < b->local.rows; i++)
        if (overshot[i]) matrix_copy(matrix_rows(b->local, i, 1), matrix_rows(halved.local, i, 1));
    TRY(factor_unify(b));
    return team_any(s->model.layout.team, &d->is_unsettled);
}

/* One step is exact for squares. */
static tenfold_status score_by_newton(const scoring *s) {
    enum { MOST_STEPS = 200 };
    SCOPED_POOL(scratch);
    const factor *b = &s->model.factors[s->mode];
    double row_bytes = 2 * (double)row_sums_workspace(b->local.columns, CURVATURE_PAIRS) * sizeof(double);
    descent d = {.is_unsettled = true};
    TRY(team_check_memory(s->model.layout.team, (double)b->local.rows * row_bytes, "the equations of each sample"));
    TRY(find_gaps(&scratch, s, &d.gaps));
    TRY(POOL_NEW(&scratch, b->local.rows, &d.objectives));
    for (int64_t i = 0; i < b->local.rows; i++) {
        matrix_copy(matrix_rows(b->local, i, 1), matrix_over(TENFOLD_FLOAT64, 1, b->local.columns, s->means));
        d.objectives[i] = INFINITY;
    }
    TRY(factor_clone(&scratch, b, &d.best));
    if (s->posed->misfit->loss.id == LOSS_SQUARES) return take_newton_step(s, &d);
    for (int step = 0; step < MOST_STEPS && d.is_unsettled; step++) TRY(take_newton_step(s, &d));
    matrix_copy(b->local, d.best.local);
    return TENFOLD_OK;
}

tenfold_status find_scores(const problem *posed, const training *known, const model *m, int mode) {
    SCOPED_POOL(scratch);
    scoring s = {posed, *m, .mode = mode};
    if (m->weights) TRY(POOL_NEW(&scratch, m->size.terms, &s.model.weights));
    for (int64_t r = 0; m->weights && r < m->size.terms; r++) s.model.weights[r] = m->weights[r] != 0;
    TRY(find_moments(&scratch, known, &s));
    TRY(take_penalties(&scratch, known, &s));
    TRY(posed->misfit ? score_by_newton(&s) : score_by_contraction(&s));
    if (!m->weights) return TENFOLD_OK;
    for (int64_t r = 0; r < m->size.terms; r++) s.model.weights[r] = m->weights[r] != 0 ? 1 / m->weights[r] : 0;
    factor_scale_columns(&m->factors[mode], s.model.weights);
    return TENFOLD_OK;
}
