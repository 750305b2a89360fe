#include "job/evaluate.h"

#include <math.h>

#include "base/json.h"
#include "model/assess.h"

/* A streamed tensor is surveyed on the way, and one of extreme magnitude is then gone through again. A model's scale
 * already brings the entries into range. */
static tenfold_status assess_source(pool *owner, source *from, const expansion *e, assessment *found) {
    const scaling *by = e->extras.scaling;
    bool is_scaled = by && by->scaled_mode != NO_MODE;
    assessment_request asked = {.mode = is_scaled ? by->scaled_mode : 0};
    if (!source_is_streamed(from)) TRY(source_survey(from));
    do {
        asked.exponent = is_scaled ? 0 : from->facts.exponent;
        TRY(assess(owner, source_slabs(from), e, asked, found));
    } while (!is_scaled && asked.exponent != from->facts.exponent);
    return TENFOLD_OK;
}

tenfold_status evaluate_model(const model *m, source *from, bool fills, json_t *summary) {
    SCOPED_POOL(scratch);
    expansion *e = NULL;
    assessment found;
    TRY(expansion_create(&scratch, m, NULL, from->x.local.type, &from->x.layout, false, &e));
    TRY(assess_source(&scratch, from, e, &found));
    if (!fills) TRY(source_check_signal(from));
    TRY(json_put(summary, "relative_error", json_of_real(sqrt(found.residual / found.squares))));
    TRY(json_put(summary, "max_error", json_of_real(found.largest)));
    for (int64_t i = 0; e->extras.scaling && e->extras.scaling->scaled_mode != NO_MODE && i < found.slices; i++)
        TRY(json_push_to(summary, "slice_errors", json_of_real(assessment_slice_error(&found, i))));
    TRY(json_put(summary, fills ? "filled" : "missing", json_integer(from->facts.missing)));
    TRY(summarise_storage(summary, from, NULL));
    if (!fills || from->facts.missing == 0) return TENFOLD_OK;
    if (source_is_streamed(from)) pool_adopt(from->memory, &scratch);
    return source_fill(from, e);
}
