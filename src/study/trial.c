#include "study/trial.h"

#include <math.h>

#include "base/json.h"
#include "data/halves.h"
#include "data/parts/ensemble.h"
#include "model/coupled.h"
#include "model/match.h"
#include "model/planted.h"
#include "solve/loss/loss.h"
#include "solve/missing/shrink.h"
#include "study/consistency.h"
#include "study/diagnosis.h"
#include "study/views.h"

/* A fit to a view, which lasts as long as its section's pool. */
typedef struct view_fit {
    section on;
    plan *job;
    view seen;
    const starting_point *given;
    run *run; /* NULL if the view holds only zeros */
} view_fit;

/* That of the whole data is made once. The study may have found its loss's parameter since. */
static tenfold_status pose_misfit(workplace *at, const view_fit *v, const misfit **result) {
    bool is_whole = v->seen.data == at->data && v->seen.weights == at->weights;
    pool *owner = is_whole ? &at->memory : v->on.owner;
    misfit *made = is_whole ? at->whole_misfit : NULL;
    if (!made) {
        TRY(misfit_create(owner, v->seen.data, v->job->loss, v->seen.weights, &made));
        TRY(misfit_prepare(owner, made, v->job->seed));
    }
    if (is_whole) at->whole_misfit = made;
    made->loss.parameter = loss_shifted(v->job->loss, -made->data->exponent).parameter;
    *result = made;
    return TENFOLD_OK;
}

static tenfold_status fit_view(workplace *at, view_fit *v) {
    dataset *data = v->seen.data;
    problem posed = {data, .constraints = v->job->constraints};
    if (data->norm == 0) return TENFOLD_OK;
    if (v->job->plain) TRY(pose_misfit(at, v, &posed.misfit));
    TRY(run_create(v->on.owner, posed, v->job, v->job->rules, &v->run));
    v->run->section = v->on;
    v->run->monitor = at->monitor;
    v->run->given = v->given;
    v->run->shared = data == at->data && !data->missing ? &at->shared : NULL;
    at->current = v->run;
    tenfold_status status = solve_under_prior(v->run);
    at->current = NULL;
    return status;
}

static void note_fit(const run *r, const fit *f, findings *found) {
    const misfit *of = r->problem.misfit;
    found->error = f->error;
    found->objective = fit_objective(f);
    found->penalty = f->penalty + f->prior_penalty;
    found->deviance = of ? misfit_for_user(of, f->deviance) : NAN;
    found->loss_parameter = of ? loss_shifted(of->loss, of->data->exponent).parameter : 0;
    found->stop = f->stop;
    found->keeps_order = r->limits.keep_order;
    found->keeps_phases = r->limits.keep_phases;
    found->keeps_bases = r->limits.keep_bases;
    found->fixes_phases = r->limits.fixes_tucker_phases;
}

static tenfold_status judge_whole(pool *owner, run *r, outcome *result) {
    const fit *f = r->best;
    const json_t *agreement = json_object_get(r->summary, "agreement");
    bool has_consistency = r->plan->chooses_rank && f->model.size.kind == TENFOLD_CP && !r->problem.misfit;
    TRY(diagnose(r));
    if (has_consistency) TRY(cp_core_consistency(r, &f->model, &result->found.consistency));
    result->found.agreement = json_is_number(agreement) ? json_number_value(agreement) : NAN;
    result->found.is_degenerate = json_object_get(r->summary, "degenerate") != NULL;
    TRY(series_extend(owner, &result->history, f->history.count, f->history.values));
    for (int64_t i = 0; i < f->deviances.count; i++)
        TRY(series_append(owner, &result->deviances, misfit_for_user(r->problem.misfit, f->deviances.values[i])));
    return json_to_text(owner, r->summary, (char **)&result->notes);
}

static tenfold_status try_whole(pool *owner, workplace *at, view_fit *v, outcome *result) {
    const starting_point *given = at->given;
    bool suits = given && model_sizes_equal(&given->model.size, &v->job->size, v->job->order);
    v->seen = (view){at->data, at->weights};
    v->given = suits ? given : NULL;
    tenfold_status status = fit_view(at, v);
    if (status != RUN_STOPPED) TRY(status);
    if (!run_leader(v->run)) return status;
    note_fit(v->run, run_leader(v->run), &result->found);
    TRY(POOL_NEW(owner, 1, &result->model));
    TRY(run_final_model(owner, v->run, result->model));
    return status == RUN_STOPPED ? status : judge_whole(owner, v->run, result);
}

/* The user's start may have been fitted to the hidden entries, so only its fixed factors are kept. A fold has gaps,
 * which a direct method cannot take. */
static tenfold_status plan_fold(const workplace *at, view_fit *v) {
    bool keeps_factors = v->job->has_fixed_modes;
    starting_point *start = NULL;
    for (plan *job = v->job; job; job = job->plain) {
        job->has_start = job->has_fixed_modes;
        job->init = job->init == INIT_FILE && !job->has_start ? INIT_AUTO : job->init;
        job->init_name = job->init == INIT_AUTO ? "auto" : job->init_name;
        job->widest_rank = 0;
        if (!job->by_accuracy && plan_method_for(job, TAKES_GAPS)) continue;
        job->shrinks |= !option_given(job->options, "ridge");
        job->by_accuracy = job->packs = false;
        job->is_auto = true;
        job->method_name = "auto";
        job->learning_rate = 0;
        TRY(plan_choose_method(job));
    }
    if (!keeps_factors) return TENFOLD_OK;
    TRY(POOL_NEW(v->on.owner, 1, &start));
    TRY(model_clone(v->on.owner, &at->given->model, &start->model));
    model_randomise(&start->model, random_stream(v->job->seed, "start"));
    for (int n = 0; n < v->job->order; n++)
        if (v->job->constraints.modes[n].fixed)
            matrix_copy(start->model.factors[n].local, at->given->model.factors[n].local);
    v->given = start;
    return TENFOLD_OK;
}

/* `m` is in the user's units. */
static tenfold_status judge_on_fold(const view *hidden, const plan *job, const model *m, findings *found) {
    SCOPED_POOL(scratch);
    const dataset *data = hidden->data;
    misfit *of = NULL;
    misfit_totals totals = {0};
    model_shift(m, -data->exponent);
    if (job->plain) TRY(misfit_create(&scratch, data, job->loss, hidden->weights, &of));
    TRY(data->ensemble ? ensemble_measure(data->ensemble, m, &totals)
        : of           ? misfit_measure(of, m, &totals)
                       : data_residual(data, m, false, &totals.squares));
    found->held_out_residual = ldexp(sqrt(totals.squares), data->exponent);
    found->held_out_norm = ldexp(data->norm, data->exponent);
    found->held_out_deviance = of ? misfit_for_user(of, totals.deviance) : data->ensemble ? totals.deviance : NAN;
    return TENFOLD_OK;
}

/* The training entries give way to the hidden ones, so that there is one copy at a time. */
static tenfold_status try_fold(workplace *at, view_fit *v, int64_t fold, findings *found) {
    SCOPED_POOL(scratch);
    SCOPED_POOL(training);
    scaling **by = NULL;
    model fitted;
    view hidden;
    TRY(plan_fold(at, v));
    TRY(fold_scalings_create(&scratch, at, v->job, &by));
    TRY(view_at_fold(&training, at, v->job, fold, false, by, &v->seen));
    TRY(fit_view(at, v));
    TRY(v->run ? run_final_model(&scratch, v->run, &fitted)
               : model_create(&scratch, &v->job->size, at->data->type, &at->data->layout, &fitted));
    pool_release(&training);
    TRY(view_at_fold(&scratch, at, v->job, fold, true, by, &hidden));
    return judge_on_fold(&hidden, v->job, &fitted, found);
}

/* Tucker models have no terms to match. Theirs is the least, over the other modes, of the mean squared cosine between
 * the two subspaces. */
static tenfold_status match_subspaces(const model *halves, int skipped, findings *found) {
    found->match = 1;
    found->terms_at_odds = 0;
    for (int n = 0; n < halves->layout.order; n++) {
        SCOPED_POOL(scratch);
        int64_t rank = halves->size.ranks[n];
        matrix cosines;
        if (n == skipped) continue;
        for (int parity = 0; parity < 2; parity++) TRY(factor_orthonormalise(&halves[parity].factors[n], NULL));
        TRY(matrix_create(&scratch, halves->factors[n].local.type, rank, rank, &cosines));
        TRY(factor_cross(&halves[0].factors[n], &halves[1].factors[n], cosines));
        found->match = fmin(found->match, matrix_squares(cosines) / (double)rank);
        found->terms_at_odds = fmax(found->terms_at_odds, (double)rank - matrix_squares(cosines));
    }
    return TENFOLD_OK;
}

static tenfold_status fit_half(pool *owner, workplace *at, const view_fit *both, int parity, model *result) {
    SCOPED_POOL(scratch);
    int mode = both->job->split_mode;
    view_fit v = {section_within(&both->on, numbered_text("half", parity).text, NULL), .given = NULL};
    bool is_shorter = !halves_keep_shape(both->job);
    layout even = !is_shorter
                      ? at->data->layout
                      : layout_with_length(&at->data->layout, mode, half_length(both->job->shape[mode], parity));
    model fitted;
    TRY(plan_resized(v.on.owner, both->job, both->job->size, &v.job));
    for (plan *job = v.job; job && is_shorter; job = job->plain) job->shape[mode] = even.shape[mode];
    TRY(view_of_half(v.on.store ? v.on.owner : &scratch, at, both->job, parity, &v.seen));
    TRY(fit_view(at, &v));
    if (!v.run) return TENFOLD_OK;
    TRY(run_final_model(&scratch, v.run, &fitted));
    return model_move(owner, &fitted, NULL, fitted.type, &even, result);
}

static tenfold_status try_halves(workplace *at, const view_fit *v, findings *found) {
    SCOPED_POOL(scratch);
    int mode = v->job->split_mode;
    model halves[2] = {0};
    for (int parity = 0; parity < 2; parity++) {
        TRY(fit_half(&scratch, at, v, parity, &halves[parity]));
        if (halves[parity].size.terms > 0) continue;
        found->empty_half = parity;
        return TENFOLD_OK;
    }
    if (kind_of(&v->job->size)->has_one_term) return match_subspaces(halves, mode, found);
    for (int parity = 0; v->job->parts && parity < 2; parity++) coupled_flatten_mode(&halves[parity], mode);
    TRY(model_match_apart(&halves[0], &halves[1], NULL, v->job->parts ? 0 : 1U << mode, &found->match, NULL));
    found->terms_at_odds = (1 - found->match) * (double)v->job->size.terms;
    return TENFOLD_OK;
}

/* Puts the components in the order of the reference's, and gives each column the sign or phase of its partner. */
static tenfold_status align_with(const model *reference, int skipped, const model *m, double *score) {
    SCOPED_POOL(scratch);
    int64_t rank = m->size.terms;
    int64_t *partners = NULL;
    model given;
    matrix overlaps;
    matrix phases;
    TRY(POOL_NEW(&scratch, rank, &partners));
    TRY(model_match_apart(reference, m, NULL, 1U << skipped, score, partners));
    TRY(model_clone(&scratch, m, &given));
    TRY(matrix_create(&scratch, dtype_wide(m->type), rank, rank, &overlaps));
    TRY(matrix_create(&scratch, overlaps.type, 1, rank, &phases));
    for (int n = 0; n < m->layout.order; n++) {
        matrix_select_columns(m->factors[n].local, given.factors[n].local, partners);
        TRY(factor_cross(&m->factors[n], &reference->factors[n], overlaps));
        for (int64_t r = 0; r < rank; r++) {
            double complex overlap = matrix_get(overlaps, r, r);
            matrix_set(phases, 0, r, overlap == 0 ? 1 : overlap / cabs(overlap));
        }
        matrix_multiply_rows(m->factors[n].local, phases);
    }
    return TENFOLD_OK;
}

static tenfold_status try_resample(pool *owner, workplace *at, view_fit *v, int64_t number, outcome *result) {
    SCOPED_POOL(scratch);
    starting_point *start = NULL;
    TRY(POOL_NEW(v->on.owner, 1, &start));
    TRY(model_clone(v->on.owner, &at->given->model, &start->model));
    if (resample_is_weighted(v->job) && !v->job->plain) TRY(loss_take_over_plan(v->on.owner, v->job));
    TRY(view_of_resample(&scratch, at, v->job, number, &start->model, &v->seen));
    model_shift(&start->model, at->data->exponent - v->seen.data->exponent);
    v->given = start;
    TRY(fit_view(at, v));
    if (!v->run) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, &result->model));
    TRY(run_final_model(owner, v->run, result->model));
    return align_with(&at->given->model, v->job->resampled_mode, result->model, &result->found.match);
}

tenfold_status trial_run(pool *owner, const section *on, workplace *at, const plan *job, const trial *t,
                         outcome *result) {
    view_fit v = {.on = *on};
    *result = (outcome){.notes = "{}"};
    for (int i = 0; i < FINDING_COUNT; i++) result->found.numbers[i] = NAN;
    TRY(plan_resized(on->owner, job, t->size, &v.job));
    if (t->start != ALL_STARTS) v.job->first_start = t->start;
    if (t->start != ALL_STARTS) v.job->starts = 1;
    switch (t->view) {
    case VIEW_WHOLE:
        return try_whole(owner, at, &v, result);
    case VIEW_FOLD:
        return try_fold(at, &v, t->number, &result->found);
    case VIEW_HALVES:
        return try_halves(at, &v, &result->found);
    default:
        return try_resample(owner, at, &v, t->number, result);
    }
}
