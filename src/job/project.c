#include "job/project.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "job/evaluate.h"
#include "job/parts/project.h"
#include "job/samples.h"
#include "model/describe.h"
#include "model/distance.h"
#include "model/packed.h"
#include "model/parts.h"
#include "study/scores.h"

/* `mean` is that of the trained samples' squares or deviances. */
static tenfold_status recall_training(pool *owner, const projection *p, int exponent, training *result, double *mean) {
    const json_t *summary = json_object_get(p->meta, "summary");
    const json_t *given = json_object_get(p->meta, "options");
    const json_t *error = json_object_get(summary, "relative_error");
    const layout *on = &p->trained.layout;
    model *shifted = NULL;
    double squares = 0;
    TRY(POOL_NEW(owner, 1, &shifted));
    TRY(model_clone(owner, &p->trained, shifted));
    model_shift(shifted, -exponent);
    *result = (training){shifted, .mode = p->mode};
    TRY(recall_constraints(&p->trained, p->meta, &result->constraints));
    if (json_text_at(given, "ridge") && !text_to_real(json_text_at(given, "ridge"), &result->ridge)) result->ridge = 0;
    TRY(model_squares(shifted, &squares, &(double){0}));
    double left = json_is_number(error) && json_number_value(error) < 1 ? pow(json_number_value(error), 2) : NAN;
    double noise = left / (1 - left) * squares / layout_places(on);
    double observed = layout_places(on) - json_number_value(json_object_get(summary, "missing"));
    const json_t *deviance = json_object_get(summary, "deviance");
    bool has_weights = json_object_get(summary, "weighted") || option_given(p->options, "weights");
    bool is_comparable =
        json_is_number(deviance) && (!has_weights || extras_of(&p->trained).loss.id != LOSS_SQUARES ||
                                     (json_object_get(summary, "weighted") && option_given(p->options, "weights")));
    *mean = is_comparable ? json_number_value(deviance) / observed : ldexp(noise, 2 * exponent);
    result->noise = isnan(noise) ? 0 : noise;
    return TENFOLD_OK;
}

/* Gives the factor on the data's layout. */
static tenfold_status score_samples(pool *owner, projection *p, factor *scores, double *mean) {
    SCOPED_POOL(scratch);
    loss by = extras_of(&p->trained).loss;
    const weighting *weights = NULL;
    problem posed = {0};
    misfit *of = NULL;
    training known;
    model m;
    TRY(samples_open(owner, &scratch, p, &posed.data, &weights, &m));
    bool has_loss = by.id != LOSS_SQUARES || weights;
    if (has_loss && (dtype_is_complex(m.type) || m.core_layout))
        return INVALID("%s: a loss or weights need real data, and a core that each process holds whole", p->from->name);
    if (has_loss || scores_need_misfit(posed.data, &m)) TRY(misfit_create(&scratch, posed.data, by, weights, &of));
    if (of) TRY(misfit_prepare(&scratch, of, 0));
    posed.misfit = of;
    TRY(recall_training(&scratch, p, posed.data->exponent, &known, mean));
    *scores = m.factors[p->mode_of_data];
    return find_scores(&posed, &known, &m, p->mode_of_data);
}

static tenfold_status project_tensor(pool *owner, projection p, fitted_samples *result) {
    SCOPED_POOL(scratch);
    reference trained = {0};
    json_t *notes = NULL;
    char *by = NULL;
    factor scores;
    if (option_given(p.options, "for-part")) return INVALID("--for-part is for a coupled model");
    TRY(packed_decode_core(&scratch, &p.trained));
    TRY(json_own(&scratch, json_object(), &notes)); /* which the assessment gives again */
    TRY(samples_meet(&scratch, &p, notes));
    TRY(score_samples(&scratch, &p, &scores, &trained.mean));
    TRY(samples_make_model(owner, &p, &scores, result->model));
    TRY(samples_describe(owner, &p, &result->meta));
    TRY(summarise_shape(result->summary, &result->model->layout, result->model->type));
    TRY(summarise_size(result->summary, result->model));
    TRY(pool_format(&scratch, &by, "%d", p.mode_of_data));
    tenfold_options asked = options_with(p.options, "along", NULL);
    asked = options_with(&asked, "by", by);
    trained.scores = &p.trained.factors[p.mode];
    return evaluate_model(result->model, result->meta, p.from, &asked, false, &trained, result->summary);
}

/* A model's file keeps no list that is as long as its samples. */
static tenfold_status remember_summary(json_t *meta, json_t *summary) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(summary, key, value) {
        bool is_by_slice = strncmp(key, "slice_", strlen("slice_")) == 0 || text_has_word("leverage labels", key);
        if (!is_by_slice) TRY(json_put_in(meta, "summary", key, json_deep_copy(value)));
    }
    return TENFOLD_OK;
}

tenfold_status project(pool *owner, described_model trained, source *from, const tenfold_options *options,
                       model *result, json_t **meta, json_t *summary) {
    const kind_traits *kind = kind_of(&trained.model->size);
    tenfold_options asked =
        options_with(options, "along", option_given(options, "along") ? option_text(options, "along") : "0");
    projection p = {*trained.model, trained.description, &asked, .from = from};
    fitted_samples found = {result, NULL, summary};
    TRY(options_check_for(options, "project"));
    team_take_memory_option(from->x.layout.team, options);
    TRY(json_put(summary, "command", json_string("project")));
    TRY((kind->stacks_modes ? project_coupled : kind->has_parts ? project_slices : project_tensor)(owner, p, &found));
    if (kind->has_parts) TRY(summarise_size(summary, result));
    if (kind->has_parts) TRY(summarise_parts(summary, result));
    *meta = found.meta;
    return remember_summary(*meta, summary);
}
