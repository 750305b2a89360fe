#include "solve/loss/update.h"

#include <math.h>

#include "data/gaps.h"
#include "dist/alike.h"
#include "dist/collectives.h"
#include "model/observed/grams.h"
#include "solve/loss/newton.h"
#include "solve/loss/scale.h"

static const misfit *misfit_of(const updater *u) {
    return u->fit->run->problem.misfit;
}

static const mode_constraint *limit_of(const updater *u, int mode) {
    return &u->fit->run->problem.constraints.modes[mode];
}

tenfold_status updater_create(pool *owner, const fit *f, updater *result) {
    const model *m = &f->model;
    loss_scale scale = loss_scale_of(f->run->problem.misfit);
    *result = (updater){.fit = f};
    TRY(penalties_create(owner, &f->run->problem, m->size.terms, scale.norm, scale.curvature, &result->penalties));
    for (int n = 0; n < m->layout.order; n++) {
        TRY(POOL_NEW(owner, 2 * m->size.terms + 1, &result->sizes.norms[n]));
        result->sizes.sums[n] = result->sizes.norms[n] + m->size.terms;
        if (m->cores) TRY(factor_create(owner, &m->layout.modes[n], m->type, 1, &result->slice_weights[n]));
    }
    return TENFOLD_OK;
}

/* `totals` has the columns' squares, their sums, and the sum of all logarithms. */
static void add_sizes(const updater *u, int mode, matrix a, double *totals) {
    for (int64_t i = 0; i < a.rows; i++) {
        const double *row = matrix_at(a, i, 0);
#pragma omp simd
        for (int64_t r = 0; r < a.columns; r++) {
            totals[r] += row[r] * row[r];
            totals[a.columns + r] += row[r];
        }
    }
    if (shrinkage_evens_out(&u->fit->run->problem, mode))
        totals[2 * a.columns] =
            kernel_row_loops(u->fit->run->team->cpu.kernel)->sum_logarithms(a.rows * a.columns, a.data);
}

tenfold_status updater_refresh(updater *u, int mode) {
    SCOPED_POOL(scratch);
    const factor *a = &u->fit->model.factors[mode];
    int64_t rank = a->local.columns;
    int threads = factor_threads(a);
    matrix parts;
    if (u->fit->model.cores) return TENFOLD_OK;
    matrix totals = matrix_over(TENFOLD_FLOAT64, 1, 2 * rank + 1, u->sizes.norms[mode]);
    TRY(matrix_create(&scratch, totals.type, threads, padded_width(totals.columns), &parts));
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++)
        add_sizes(u, mode, matrix_part(factor_portion(a), threads, thread), matrix_at(parts, thread, 0));
    for (int thread = 0; thread < threads; thread++)
        matrix_axpby(1, matrix_columns(matrix_rows(parts, thread, 1), 0, totals.columns), thread > 0, totals);
    TRY(team_sum(u->fit->run->team, 1, &(summand){totals, false}));
    for (int64_t r = 0; r < rank; r++) u->sizes.norms[mode][r] = sqrt(u->sizes.norms[mode][r]);
    u->sizes.logarithms[mode] = u->sizes.sums[mode][rank];
    return penalties_measure(&u->penalties, mode, a, u->sizes.norms[mode]);
}

/* The product of a component's column norms in all modes but one, or NO_MODE. */
static double norm_beside(const updater *u, int mode, int64_t r) {
    double norm = 1;
    for (int n = 0; n < u->fit->model.layout.order; n++) norm *= n == mode ? 1 : u->sizes.norms[n][r];
    return norm;
}

/* The rows' matrices of a long mode would outweigh the tensor. */
curvature_form curvature_form_for(const plan *job, int mode, int64_t rank, double entries) {
    const double always_affordable = 1e6;
    const double entries_for_each_number = 16;
    const mode_constraint *limit = &job->constraints.modes[mode];
    double numbers = (double)job->shape[mode] * (double)pair_index(0, rank);
    if (!loss_kind_of(job->loss)->is_positive || limit->fixed || limit->unimodal || limit->smooth > 0 ||
        limit->sparse > 0)
        return CURVATURE_PAIRS;
    return numbers > fmax(always_affordable, entries / entries_for_each_number) ? CURVATURE_TIMES_ROW : CURVATURE_PAIRS;
}

static curvature_form choose_form(const updater *u, int mode) {
    const fit *f = u->fit;
    const misfit *of = misfit_of(u);
    double entries = u->multiplies ? 0 : f->data->traits.has_slabs ? layout_places(&f->data->layout) : of->nonzeros;
    int64_t rank = u->multiplies ? INT32_MAX : f->model.factors[mode].local.columns;
    if (u->needs_pairs) return CURVATURE_PAIRS;
    return curvature_form_for(f->run->plan, mode, rank, entries);
}

/* H takes R / 4 times the arithmetic of the slopes, and need not be exact. With 256 R entries in each row its error is
 * a few percent. Weights can put all of a row's curvature in a few entries, so they get no sample. */
static tenfold_status choose_sample(const updater *u, row_request *asked) {
    const double entries_for_each_rank = 256;
    const fit *f = u->fit;
    const layout *on = &f->data->layout;
    slice_census slices = {.observed = 1};
    if (asked->form != CURVATURE_PAIRS || misfit_of(u)->weights || !f->data->traits.has_slabs) return TENFOLD_OK;
    if (f->data->missing) TRY(gaps_census(f->data, asked->mode, 0, &slices));
    double telling = loss_is_of_residuals(misfit_of(u)->loss) ? 1 : misfit_of(u)->nonzeros / data_observed(f->data);
    double columns = ldexp(entries_for_each_rank, (int)u->sample_doublings) * (double)f->model.size.terms /
                     slices.observed / telling;
    if (2 * columns < layout_places(on) / (double)on->shape[asked->mode]) asked->sampled_columns = columns;
    return TENFOLD_OK;
}

static tenfold_status create_view(pool *owner, const updater *u, int mode, model *view) {
    SCOPED_POOL(scratch);
    const model *m = &u->fit->model;
    double *lengths = NULL;
    *view = *m;
    TRY(factor_clone(owner, &m->factors[mode], &view->factors[mode]));
    if (m->cores) return TENFOLD_OK;
    TRY(POOL_NEW(owner, m->size.terms, &view->weights));
    TRY(POOL_NEW(&scratch, m->size.terms, &lengths));
    for (int64_t r = 0; r < m->size.terms; r++) {
        lengths[r] = m->weights[r] * norm_beside(u, mode, r);
        view->weights[r] = lengths[r] > 0 ? 1 / norm_beside(u, mode, r) : 0;
    }
    factor_scale_columns(&view->factors[mode], lengths);
    return TENFOLD_OK;
}

static tenfold_status measure(updater *u, const row_sums *sums, measurement *found) {
    SCOPED_POOL(scratch);
    const model *m = &u->fit->model;
    double *norms = NULL;
    double penalty = 0;
    TRY(misfit_add_up(&sums->fits, &found->misfit));
    TRY(shrinkage_measure(u->fit, &u->sizes, found->misfit.deviance, &penalty, &u->shrinks));
    TRY(POOL_NEW(&scratch, m->size.terms, &norms));
    for (int64_t r = 0; m->weights && r < m->size.terms; r++) norms[r] = m->weights[r] * norm_beside(u, NO_MODE, r);
    found->objective = found->misfit.deviance + penalty + penalties_total(&u->penalties, norms);
    return team_unify(m->layout.team, sizeof *found, found);
}

tenfold_status updater_pose(pool *owner, updater *u, int mode, equations *result, measurement *found) {
    TRY(create_view(owner, u, mode, &result->view));
    result->asked = (row_request){
        .model = &result->view, .mode = mode, .measures = found != NULL, .derives = true, .form = choose_form(u, mode)};
    TRY(choose_sample(u, &result->asked));
    TRY(misfit_sum_rows(owner, misfit_of(u), result->asked, &result->sums));
    return found ? measure(u, &result->sums, found) : TENFOLD_OK;
}

tenfold_status updater_measure(updater *u, measurement *found) {
    SCOPED_POOL(scratch);
    row_sums sums;
    TRY(misfit_sum_rows(&scratch, misfit_of(u), (row_request){.model = &u->fit->model, .measures = true}, &sums));
    return measure(u, &sums, found);
}

static void note_slice_weights(const factor *curvatures, int64_t rank, matrix result) {
    matrix_zero(result);
    for (int64_t r = 0; r < rank; r++)
        matrix_axpby(1, matrix_columns(curvatures->local, pair_index(r, r), 1), 1, result);
}

/* With every factor fixed, the penalties act on the weights alone, and enter as a ridge on b. */
static tenfold_status solve_weights(const updater *u, const equations *posed, const step_rules *rules) {
    SCOPED_POOL(scratch);
    const model *m = &u->fit->model;
    const factor *b = &posed->view.factors[posed->asked.mode];
    double *scales = NULL;
    TRY(POOL_NEW(&scratch, m->size.terms, &scales));
    for (int64_t r = 0; r < m->size.terms; r++) {
        double ridge = penalties_ridge(&u->penalties, NO_MODE, r, m->weights[r]) / u->shrinks.data_weight;
        matrix_axpby(ridge, matrix_columns(b->local, r, 1), 1, matrix_columns(posed->sums.slopes.local, r, 1));
        for (int64_t i = 0; i < b->local.rows; i++)
            *(double *)matrix_at(posed->sums.curvatures.local, i, pair_index(r, r)) += ridge;
    }
    TRY(step_scales(b, &posed->sums, rules, scales));
    for (int64_t r = 0; r < m->size.terms; r++) m->weights[r] *= scales[r];
    return TENFOLD_OK;
}

/* A component that has vanished in another mode keeps its direction in this one, from which it may recover. */
static tenfold_status take_back(const model *m, const model *view, int mode) {
    SCOPED_POOL(scratch);
    const factor *a = &m->factors[mode];
    const factor *b = &view->factors[mode];
    double *ratios = NULL;
    TRY(POOL_NEW(&scratch, m->size.terms, &ratios));
    for (int64_t r = 0; m->weights && r < m->size.terms; r++) {
        ratios[r] = view->weights[r] > 0 ? view->weights[r] / m->weights[r] : 1;
        if (view->weights[r] == 0) matrix_copy(matrix_columns(b->local, r, 1), matrix_columns(a->local, r, 1));
    }
    if (m->weights) factor_scale_columns(b, ratios);
    matrix_copy(a->local, b->local);
    return factor_unify(a);
}

static tenfold_status complete(pool *owner, const updater *u, bool needs_all_rows, equations *posed,
                               step_rules *rules) {
    const fit *f = u->fit;
    const model *m = &f->model;
    int mode = posed->asked.mode;
    double weight = u->shrinks.data_weight;
    double *ridge = NULL;
    TRY(shrinkage_add_quadratic(f, &u->shrinks, &posed->asked, &posed->sums));
    TRY((needs_all_rows ? factor_sum_copies : factor_sum_portion)(&posed->sums.slopes));
    TRY((needs_all_rows ? factor_sum_copies : factor_sum_portion)(&posed->sums.curvatures));
    TRY(shrinkage_add_counts(f, &u->shrinks, &u->sizes, &posed->asked, &posed->sums));
    if (m->cores)
        note_slice_weights(&posed->sums.curvatures, m->factors[mode].local.columns, u->slice_weights[mode].local);
    if (m->weights) TRY(POOL_NEW(owner, m->size.terms, &ridge));
    for (int64_t r = 0; m->weights && r < m->size.terms; r++)
        ridge[r] = penalties_ridge(&u->penalties, mode, r, m->weights[r] * norm_beside(u, NO_MODE, r)) / weight;
    *rules = (step_rules){*limit_of(u, mode),
                          u->penalties.l1[mode] / weight,
                          u->penalties.smooth[mode] / weight,
                          ridge,
                          loss_kind_of(misfit_of(u)->loss)->is_positive,
                          loss_scale_of(misfit_of(u)).curvature * data_observed_share(f->data),
                          .damping = u->damping};
    return TENFOLD_OK;
}

tenfold_status updater_complete(pool *owner, const updater *u, equations *posed, step_rules *rules) {
    return complete(owner, u, true, posed, rules);
}

/* Where each row has a problem of its own, the processes that hold it each solve those of a portion. */
tenfold_status updater_solve(const updater *u, equations *posed) {
    SCOPED_POOL(scratch);
    int mode = posed->asked.mode;
    step_rules rules;
    bool goes_by_rows = posed->asked.form == CURVATURE_PAIRS && !u->fit->model.cores && !limit_of(u, mode)->fixed &&
                        !mode_ties_rows(limit_of(u, mode));
    TRY(complete(&scratch, u, !goes_by_rows, posed, &rules));
    if (rules.limit.fixed) return solve_weights(u, posed, &rules);
    TRY(step_rows(&posed->view.factors[mode], posed->asked.form, &posed->sums, &rules));
    return take_back(&u->fit->model, &posed->view, mode);
}

double updater_length(const updater *u, int mode, int64_t r) {
    return u->fit->model.weights[r] * norm_beside(u, mode, r);
}
