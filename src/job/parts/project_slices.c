#include <math.h>

#include "base/json.h"
#include "description/mode_options.h"
#include "job/influence.h"
#include "job/parts/project.h"
#include "job/parts/slices.h"
#include "model/parts.h"
#include "model/slices.h"
#include "solve/parafac2/scores.h"

/* The trained model as one of its stacked slices. */
static tenfold_status restack_trained(pool *owner, const projection *whole, projection *result) {
    const model *m = &whole->trained;
    scaling *const *by = extras_of(m).part_scalings;
    layout of_scaling = parts_scaling_layout(m, 0);
    layout on;
    TRY(slices_layout(m->layout.team, m->size.stack, NULL, m->layout.shape[2], &on));
    TRY(slices_restack(owner, m, NULL, &on, &result->trained));
    TRY(POOL_NEW(owner, 1, &result->trained.extras));
    if (by && *by) TRY(scaling_move(owner, *by, &of_scaling, NULL, m->type, &on, &result->trained.extras->scaling));
    TRY(parts_describe_stacked(owner, whole->meta, (json_t **)&result->meta));
    json_object_del(description_mode(result->meta, 0), "labels");
    return TENFOLD_OK;
}

/* Φ is the mean of the slices' cross products. */
static tenfold_status find_cross_products(pool *owner, const model *m, matrix *phi) {
    TRY(matrix_create(owner, TENFOLD_FLOAT64, m->size.terms, m->size.terms, phi));
    TRY(factor_cross(&m->factors[1], &m->factors[1], *phi));
    matrix_scale(*phi, 1 / (double)m->size.stack->count);
    return TENFOLD_OK;
}

/* Gives the model the trained weights again, and the trained cross products, from which a column that has changed its
 * sign in both B and C would depart. */
static tenfold_status restore_scales(const model *trained, matrix phi, const model *m) {
    const double negligible = 1e-6;
    SCOPED_POOL(scratch);
    double *signs = NULL;
    matrix own;
    TRY(find_cross_products(&scratch, m, &own));
    TRY(POOL_NEW(&scratch, m->size.terms, &signs));
    for (int64_t r = 0; r < m->size.terms; r++) {
        double agreement = 0;
        for (int64_t t = 0; t < r; t++) agreement += signs[t] * creal(matrix_get(own, r, t) * matrix_get(phi, r, t));
        signs[r] = agreement < -negligible ? -1 : 1;
    }
    factor_scale_columns(&m->factors[1], signs);
    for (int64_t r = 0; r < m->size.terms; r++) {
        signs[r] *= trained->weights[r] > 0 ? m->weights[r] / trained->weights[r] : 0;
        m->weights[r] = trained->weights[r];
    }
    factor_scale_columns(&m->factors[0], signs);
    return TENFOLD_OK;
}

static tenfold_status describe_slices(pool *owner, const json_t *trained, const json_t *given, json_t **meta) {
    const json_t *options = json_object_get(trained, "options");
    TRY(json_own(owner, json_pack("{ss}", "version", TENFOLD_VERSION), meta));
    TRY(description_copy(*meta, trained));
    json_object_del(*meta, "modes");
    for (int n = 0; n < 3; n++)
        TRY(json_push_to(*meta, "modes", json_of_members(description_mode(n < 2 ? given : trained, n))));
    if (options) TRY(json_put(*meta, "options", json_deep_copy(options)));
    return json_put(*meta, "structure", json_deep_copy(description_structure(given)));
}

static tenfold_status judge_slices(const projection *whole, const dataset *data, const model *stacked,
                                   const fitted_samples *result) {
    SCOPED_POOL(scratch);
    const json_t *fitted = json_object_get(whole->meta, "summary");
    const json_t *deviance = json_object_get(fitted, "deviance");
    const int64_t *shape = whole->trained.layout.shape;
    double observed = (double)shape[1] * (double)shape[2] - json_number_value(json_object_get(fitted, "missing"));
    reference trained = {whole->trained.factors,
                         json_is_number(deviance) ? json_number_value(deviance) / observed : NAN};
    assessment found;
    TRY(slices_assess(&scratch, data, stacked, &found));
    TRY(json_put(result->summary, "relative_error", json_of_real(relative_error_of(found.residual, found.squares))));
    TRY(json_put(result->summary, "deviance", json_of_real(ldexp(found.residual, 2 * data->exponent))));
    TRY(summarise_missing(result->summary, "missing", data->source));
    return summarise_influence(result->summary, result->model, &(pick){0, {0, 1, found.slices}, NULL},
                               mode_labels(description_mode(result->meta, 0), found.slices), &found, data->exponent,
                               &trained);
}

static tenfold_status check_request(const projection *whole) {
    int mode = 0;
    TRY(status_about("--along",
                     described_find_mode(described_trained(whole), option_text(whole->options, "along"), &mode)));
    if (mode != 0) return INVALID("--along: the samples of a parafac2 model are its slices, mode 0");
    bool is_weighted = option_given(whole->options, "weights") || option_given(whole->options, "for-part");
    return is_weighted ? INVALID("a parafac2 model takes no --weights and no --for-part") : TENFOLD_OK;
}

tenfold_status project_slices(pool *owner, projection whole, fitted_samples *result) {
    SCOPED_POOL(scratch);
    tenfold_options options = options_with(whole.options, "along", "0");
    posed_job job = {&scratch, owner, .from = whole.from};
    projection p = {.options = &options};
    const weighting *none = NULL;
    constraints limits;
    stack *slices = NULL;
    model fitted;
    model stacked;
    matrix phi;
    TRY(check_request(&whole));
    TRY(recall_constraints(&whole.trained, whole.meta, &limits));
    limits = (constraints){{limits.modes[1], {.fixed = true}}, limits.modes[0].nonneg};
    TRY(restack_trained(&scratch, &whole, &p));
    TRY(slices_prepare(&job, whole.trained.size.terms, &options, &slices));
    const scaling *by = extras_of(&p.trained).scaling;
    if (job.from->sparse && !job.from->unlisted_are_missing && by && scaling_is_centred(by))
        TRY(slices_make_dense(&scratch, "a centred model", &job.from));
    p.from = job.from;
    p.trained.size.stack = slices;
    TRY(samples_meet(&scratch, &p, result->summary));
    if (p.mode_of_data != 0) return INVALID("%s: has the model's columns as its rows; transpose it", p.from->name);
    TRY(samples_open(&scratch, &scratch, &p, &job.data, &none, &fitted));
    TRY(find_cross_products(&scratch, &whole.trained, &phi));
    TRY(parafac2_find_scores(&(problem){job.data, .constraints = limits}, phi, &fitted));
    TRY(samples_make_model(&scratch, &p, fitted.factors, &stacked));
    for (int64_t r = 0; r < stacked.size.terms; r++) stacked.weights[r] = ldexp(fitted.weights[r], job.data->exponent);
    TRY(slices_for_user(owner, &stacked, &limits, result->model));
    TRY(restore_scales(&whole.trained, phi, result->model));
    TRY(describe_slices(owner, whole.meta, job.description, &result->meta));
    return judge_slices(&whole, job.data, &fitted, result);
}
