#include "job/evaluate.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "data/scaled.h"
#include "data/sparse/sparse.h"
#include "description/align.h"
#include "description/mode_options.h"
#include "dist/memory.h"
#include "job/deviance.h"
#include "job/influence.h"
#include "model/assess.h"

/* Zeros that are not listed are gone through too where that takes about a second, which gives their largest error, or
 * where the model's values there follow no formula. */
static bool goes_by_entries(const source *from, const model *m) {
    const double few_places = 0x1p28;
    model_extras extras = extras_of(m);
    bool is_centred = extras.scaling && scaling_is_centred(extras.scaling);
    if (!from->sparse || from->unlisted_are_missing) return from->sparse;
    return layout_places(&from->x.layout) > few_places && !is_centred && !extras.corrections && !from->facts.missing;
}

/* A streamed tensor is surveyed on the way, and one of extreme magnitude is then gone through again. A model's scale
 * already brings the entries into range. */
static tenfold_status assess_source(pool *owner, source *from, const expansion *e, bool by_entries,
                                    assessment_request *asked, assessment *found) {
    const scaling *by = e->extras.scaling;
    bool is_scaled = by && by->scaled_mode != NO_MODE;
    if (asked->mode == NO_MODE) asked->mode = is_scaled ? by->scaled_mode : 0;
    do {
        asked->exponent = is_scaled ? 0 : from->facts.exponent;
        TRY(by_entries ? assess_listed(owner, from->sparse, e, *asked, found)
                       : assess(owner, source_slabs(from), e, *asked, found));
    } while (!is_scaled && asked->exponent != from->facts.exponent);
    return TENFOLD_OK;
}

/* Entries that were held out of a completion are easily taken for a tensor of zeros. */
static tenfold_status warn_of_zeros(const json_t *meta, const source *from, json_t *summary) {
    const char *fitted = description_gap_mark(meta, "unlisted");
    bool is_list = json_object_get(from->description, "index_base");
    if (!is_list || from->unlisted_are_missing || !fitted || strcmp(fitted, "missing") != 0) return TENFOLD_OK;
    return json_warn(summary, "%s: what it does not list counts as 0, but the model was fitted with --unlisted missing",
                     from->name);
}

static tenfold_status summarise_errors(json_t *summary, const source *from, bool by_entries, bool lists_slices,
                                       const assessment *found) {
    TRY(json_put(summary, "relative_error", json_of_real(relative_error_of(found->residual, found->squares))));
    TRY(json_put(summary, by_entries && !from->unlisted_are_missing ? "max_listed_error" : "max_error",
                 json_of_real(found->largest)));
    for (int64_t i = 0; lists_slices && i < found->slices; i++)
        TRY(json_push_to(summary, "slice_errors", json_of_real(assessment_slice_error(found, i))));
    return TENFOLD_OK;
}

/* A tensor with no names goes by the model's. */
static tenfold_status meet_model(pool *owner, const model *m, const json_t *meta, const source *from,
                                 const tenfold_options *options, json_t *summary, alignment *meets, described *x) {
    alignment_rules rules = {option_is(options, "by-position", "true") || from->pairs_by_position,
                             .compares_values = true};
    *x = source_described(from);
    TRY(status_about(from->name, align(owner, described_on(&m->layout, meta), *x, rules, summary, meets)));
    if (!json_object_get(x->description, "modes")) x->description = meta;
    return TENFOLD_OK;
}

static tenfold_status choose_loss(const model *m, const source *from, const tenfold_options *options, loss *result) {
    loss own = extras_of(m).loss;
    TRY(status_about("--loss", loss_parse(option_text(options, "loss"), result)));
    if (!option_given(options, "loss") || (result->id == own.id && result->parameter == 0)) *result = own;
    const loss_kind *kind = loss_kind_of(*result);
    if (result->id == LOSS_SQUARES && own.id != LOSS_BERNOULLI && !option_given(options, "weights")) return TENFOLD_OK;
    if (loss_has_link(*result) != loss_has_link(own))
        return INVALID("--loss %s: the model's terms are %slog-odds", kind->name, loss_has_link(own) ? "" : "not ");
    if (kind->parameter_name && result->parameter == 0)
        return INVALID("--loss %s needs its %s here, as in %s=2", kind->name, kind->parameter_name, kind->name);
    if (dtype_is_complex(from->x.local.type))
        return INVALID("%s: is complex, and a loss or weights need real data", from->name);
    if (extras_of(m).scaling && !loss_is_of_residuals(*result))
        return INVALID("--loss %s: the model is of a centred or scaled tensor", kind->name);
    if (!has_large_core(&m->size, m->layout.order) && !extras_of(m).packed && !extras_of(m).corrections)
        return TENFOLD_OK;
    return INVALID("--loss and --weights take no packed model, and no core as large as can be spread over processes");
}

static tenfold_status prepare_for_loss(pool *owner, const model *m, const tenfold_options *options, source **from,
                                       const weighting **weights) {
    const scaling *by = extras_of(m).scaling;
    if ((*from)->sparse && !(*from)->unlisted_are_missing && by && scaling_is_centred(by))
        TRY(source_switch_to_dense(owner, "the deviance of a centred model", from));
    return source_weighted(owner, from, options, weights);
}

/* A link's errors in unlisted zeros follow no formula, so they come from here too. */
static tenfold_status assess_under_loss(pool *owner, source *from, const expansion *e, loss by,
                                        const weighting *weights, assessment *found, json_t *summary) {
    SCOPED_POOL(scratch);
    dataset *data = NULL;
    misfit *of = NULL;
    model terms;
    matrix fits;
    misfit_totals totals;
    if (e->extras.scaling) TRY(source_scaled(&scratch, from, e->extras.scaling, &from));
    TRY(source_survey(from));
    TRY(dataset_open(&scratch, from, (data_use){0}, &data));
    TRY(misfit_create(&scratch, data, by, weights, &of));
    TRY(model_clone(&scratch, &e->terms, &terms));
    model_shift(&terms, e->exponent - data->exponent);
    TRY(misfit_assess(&scratch, of, &terms, found->mode, &fits, &totals));
    TRY(POOL_NEW(owner, found->slices, &found->slice_deviances));
    for (int64_t i = 0; i < found->slices; i++) {
        found->slice_deviances[i] = misfit_for_user(of, fmax(0, creal(matrix_get(fits, i, FIT_DEVIANCE))));
        if (loss_has_link(by)) found->slice_residuals[i] = fmax(0, creal(matrix_get(fits, i, FIT_SQUARES)));
    }
    if (loss_has_link(by)) found->residual = totals.squares;
    TRY(summarise_deviance(summary, of, totals));
    if (isfinite(totals.deviance)) return TENFOLD_OK;
    return json_warn(summary, "the deviance is infinite: the model gives a mean of 0 or less to an entry above 0");
}

static tenfold_status expand_beside(pool *owner, const model *m, const alignment *meets, const source *from,
                                    bool by_entries, expansion **result) {
    const layout *whole = &from->x.layout;
    bool needs_whole_core = by_entries && has_large_core(&m->size, whole->order);
    layout on = needs_whole_core ? layout_solo(m->layout.team, whole->order, whole->shape) : *whole;
    double listed = from->sparse ? (double)from->sparse->local.count * LISTED_VALUE_BYTES : 0;
    if (needs_whole_core && dtype_is_single(from->x.local.type)) /* its core is widened */
        listed += model_bytes_on(&m->size, m->type, &on);
    TRY(expansion_check_memory(m, &meets->of_model, from->x.local.type, &on, source_pass_bytes(from) + listed));
    return expansion_create(owner, m, &meets->of_model, from->x.local.type, &on, false, result);
}

tenfold_status evaluate_model(const model *m, const json_t *meta, source *from, const tenfold_options *options,
                              bool fills, const reference *trained, json_t *summary) {
    SCOPED_POOL(scratch);
    tenfold_options numbered;
    alignment meets;
    described x;
    expansion *e = NULL;
    assessment found;
    loss by = {LOSS_SQUARES, 0, 0};
    const weighting *weights = NULL;
    if (fills && extras_of(m).mask)
        return INVALID("the model was made by --error, which fills gaps so as to compress well and does not estimate "
                       "them; fit one by --ranks to fill them");
    team_take_memory_option(m->layout.team, options);
    source_lend_memory_limit(from);
    TRY(meet_model(&scratch, m, meta, from, options, summary, &meets, &x));
    TRY(options_number_modes(&scratch, x, options, &numbered));
    assessment_request asked = {.mode = option_mode(&numbered, "by")};
    bool is_by_mode = asked.mode != NO_MODE;
    if (fills && from->sparse) TRY(source_make_dense(from->memory, from, "--fill, unlike --at,", from));
    if (!fills) TRY(choose_loss(m, from, options, &by));
    if (by.id != LOSS_SQUARES || option_given(options, "weights") || option_given(options, "weights-dataset"))
        TRY(prepare_for_loss(&scratch, m, options, &from, &weights));
    if (!source_is_streamed(from)) TRY(source_survey(from));
    bool by_entries = goes_by_entries(from, m);
    TRY(expand_beside(&scratch, m, &meets, from, by_entries, &e));
    TRY(assess_source(&scratch, from, e, by_entries, &asked, &found));
    if (!fills && !trained && found.residual > 0 && by.id == LOSS_SQUARES) TRY(source_check_signal(from));
    if (by.id != LOSS_SQUARES || weights)
        TRY(assess_under_loss(&scratch, from, e, by, weights, &found, summary));
    else if (!fills)
        TRY(summarise_squares(summary, sqrt(found.residual), asked.exponent));
    bool is_scaled = e->extras.scaling && e->extras.scaling->scaled_mode != NO_MODE;
    TRY(summarise_errors(summary, from, by_entries, is_scaled && !is_by_mode, &found));
    if (is_by_mode)
        TRY(summarise_influence(summary, m, &meets.of_model.picks[asked.mode], described_labels(x, asked.mode), &found,
                                asked.exponent, trained));
    TRY(summarise_missing(summary, fills ? "filled" : "missing", from));
    TRY(summarise_storage(summary, from, NULL));
    TRY(warn_of_zeros(meta, from, summary));
    if (!fills || from->facts.missing == 0) return TENFOLD_OK;
    if (source_is_streamed(from)) pool_adopt(from->memory, &scratch);
    return source_fill(from, e);
}
