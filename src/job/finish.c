#include "job/finish.h"

#include <math.h>

#include "base/json.h"
#include "description/description.h"
#include "solve/driver/fit.h"
#include "solve/pack/mask.h"
#include "solve/pack/pack.h"

/* `found` may already be by that mode's slices. */
static tenfold_status assess_slices(pool *owner, const run *r, const model *m, int mode, assessment *found) {
    if (found->slices > 0 && found->mode == mode) return TENFOLD_OK;
    expansion values = {*m, r->problem.data->exponent, extras_of(m), NULL};
    values.extras.mask = NULL;
    model_shift(m, -r->problem.data->exponent);
    TRY(data_assess(owner, r->problem.data, &values, (assessment_request){.mode = mode}, found));
    model_shift(m, r->problem.data->exponent);
    return TENFOLD_OK;
}

/* A variable of small numbers adds little to the whole error, however wrong it is. */
static tenfold_status warn_of_lost_variable(const run *r, const json_t *description, const assessment *found) {
    enum { ROUNDINGS = 100 };
    const double far_above = 4;
    int64_t worst = assessment_worst_slice(found);
    double whole = sqrt(found->residual / found->squares);
    double own = assessment_slice_error(found, worst);
    const char *name = json_text_at(description_variable(description, worst), "name");
    if (own == 0 || own <= far_above * fmax(whole, ROUNDINGS * dtype_epsilon(r->problem.data->type)) ||
        own <= r->plan->error)
        return TENFOLD_OK;
    return json_warn(r->summary,
                     "the variable %s has an error of %.2g of its own, against %.2g for the whole; --standardize "
                     "%s weighs all variables alike",
                     name, own, whole, VARIABLE_MODE_NAME);
}

static tenfold_status report_slices(const run *r, const model *m, assessment found) {
    SCOPED_POOL(scratch);
    const source *from = r->problem.data->source;
    int scaled_mode = from->scaling ? from->scaling->scaled_mode : NO_MODE;
    int variable_mode = r->plan->variable_mode;
    if (scaled_mode != NO_MODE) {
        TRY(assess_slices(&scratch, r, m, scaled_mode, &found));
        for (int64_t i = 0; i < found.slices; i++)
            TRY(json_push_to(r->summary, "slice_errors", json_of_real(assessment_slice_error(&found, i))));
    }
    if (variable_mode == NO_MODE || variable_mode == scaled_mode) return TENFOLD_OK;
    TRY(assess_slices(&scratch, r, m, variable_mode, &found));
    return warn_of_lost_variable(r, from->description, &found);
}

/* Its few numbers are not worth packing. */
static tenfold_status report_model_at_rest(const run *r, const model *m) {
    TRY(json_put(r->summary, "bytes", json_integer((int64_t)model_parameters(m) * dtype_bytes(m->type))));
    return json_put(r->summary, "max_error", json_real(0));
}

tenfold_status finish_model(pool *owner, run *r, bool has_ended, model *result) {
    bool packs = has_ended && r->plan->packs && r->problem.data->norm > 0;
    model_extras *extras = NULL;
    assessment found = {0};
    TRY(POOL_NEW(owner, 1, &extras));
    *extras = run_extras(r);
    TRY(packs ? pack_model(owner, r, result, extras, &found) : run_final_model(owner, r, result));
    result->extras = extras;
    if (r->intervals) TRY(intervals_clone(owner, result, r->intervals, &extras->intervals));
    if (r->plan->by_accuracy && r->problem.data->missing) TRY(mask_encode(owner, r->problem.data, &extras->mask));
    if (packs) {
        r->best->error = sqrt(found.residual / found.squares);
        TRY(json_put(r->summary, "max_error", json_of_real(found.largest)));
    }
    if (has_ended && r->plan->packs && !packs) TRY(report_model_at_rest(r, result));
    return has_ended ? report_slices(r, result, found) : TENFOLD_OK;
}
