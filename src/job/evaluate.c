#include "job/evaluate.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "data/sparse/sparse.h"
#include "job/influence.h"
#include "model/assess.h"
#include "tensor/names.h"

/* Zeros that are not listed are gone through too where that takes about a second, which gives their largest error, or
 * where the model's values there follow no formula. */
static bool goes_by_entries(const source *from, const model *m) {
    const double few_places = 0x1p28;
    model_extras extras = extras_of(m);
    bool is_centred = extras.scaling && (extras.scaling->centred_modes != every_mode(m->layout.order) ||
                                         matrix_squares(block_as_row(&extras.scaling->offset)) != 0);
    if (!from->sparse || from->unlisted_are_missing) return from->sparse;
    return layout_places(&m->layout) > few_places && !is_centred && !extras.corrections && !from->facts.missing;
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
    const char *fitted = json_text_at(json_object_get(meta, "options"), "unlisted");
    bool is_list = json_object_get(from->remarks, "index_base");
    if (!is_list || from->unlisted_are_missing || !fitted || strcmp(fitted, "missing") != 0) return TENFOLD_OK;
    return json_warn(summary, "%s: what it does not list counts as 0, but the model was fitted with --unlisted missing",
                     from->name);
}

tenfold_status evaluate_model(const model *m, const json_t *meta, source *from, const tenfold_options *options,
                              bool fills, json_t *summary) {
    SCOPED_POOL(scratch);
    const json_t *names = json_object_get(from->remarks, "modes") ? from->remarks : meta;
    tenfold_options numbered;
    expansion *e = NULL;
    assessment found;
    TRY(names_number_modes(&scratch, names, m->layout.order, options, &numbered));
    assessment_request asked = {.mode = option_mode(&numbered, "by")};
    bool is_by_mode = asked.mode != NO_MODE;
    if (fills && from->sparse) TRY(source_make_dense(from->memory, from, "--fill, unlike --at,", from));
    if (!source_is_streamed(from)) TRY(source_survey(from));
    bool by_entries = goes_by_entries(from, m);
    bool needs_whole_core =
        by_entries && m->size.kind == TENFOLD_TUCKER && core_is_large(m->layout.order, m->size.ranks);
    layout on = needs_whole_core ? layout_solo(m->layout.team, m->layout.order, m->layout.shape) : from->x.layout;
    TRY(expansion_create(&scratch, m, NULL, from->x.local.type, &on, false, &e));
    TRY(assess_source(&scratch, from, e, by_entries, &asked, &found));
    if (!fills) TRY(source_check_signal(from));
    TRY(json_put(summary, "relative_error", json_of_real(sqrt(found.residual / found.squares))));
    TRY(json_put(summary, by_entries && !from->unlisted_are_missing ? "max_listed_error" : "max_error",
                 json_of_real(found.largest)));
    bool is_scaled = e->extras.scaling && e->extras.scaling->scaled_mode != NO_MODE;
    if (is_by_mode) TRY(summarise_influence(summary, m, names, &found, asked.exponent));
    for (int64_t i = 0; is_scaled && !is_by_mode && i < found.slices; i++)
        TRY(json_push_to(summary, "slice_errors", json_of_real(assessment_slice_error(&found, i))));
    TRY(summarise_missing(summary, fills ? "filled" : "missing", from));
    TRY(summarise_storage(summary, from, NULL));
    TRY(warn_of_zeros(meta, from, summary));
    if (!fills || from->facts.missing == 0) return TENFOLD_OK;
    if (source_is_streamed(from)) pool_adopt(from->memory, &scratch);
    return source_fill(from, e);
}
