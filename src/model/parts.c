#include "model/parts.h"

#include <inttypes.h>

#include "base/json.h"
#include "description/slicing.h"
#include "model/coupled.h"
#include "model/loss.h"
#include "model/normal_form.h"

int64_t parts_scaling_count(const model *m) {
    return kind_of(&m->size)->stacks_modes ? m->size.stack->part_count : 1;
}

layout parts_scaling_layout(const model *m, int64_t number) {
    int64_t shape[MAX_ORDER];
    if (!kind_of(&m->size)->stacks_modes) return layout_solo(m->layout.team, 2, m->layout.shape + 1);
    const selection *rows = &m->size.stack->parts[number].rows;
    for (int n = 0; n < rows->order; n++) shape[n] = rows->picks[n].indices.count;
    return layout_solo(m->layout.team, rows->order, shape);
}

static tenfold_status create_part(pool *owner, const model *m, int order, const int64_t *shape, model *result) {
    layout on;
    TRY(layout_choose(m->layout.team, NULL, order, shape, C_ORDER, &on));
    TRY(model_create(owner, &CP_SIZE(m->size.terms), m->type, &on, result));
    return POOL_NEW(owner, 1, &result->extras);
}

static tenfold_status take_scaling(pool *owner, const model *m, int64_t number, const selection *s, const model *part) {
    scaling *const *all = extras_of(m).part_scalings;
    layout whole = parts_scaling_layout(m, number);
    if (!all || !all[number]) return TENFOLD_OK;
    return scaling_move(owner, all[number], &whole, s, m->type, &part->layout, &part->extras->scaling);
}

/* The run's summary has a parameter of the loss that the fit has found. */
static tenfold_status take_coupled_part(pool *owner, const model *m, const json_t *meta, int64_t number, model *result,
                                        json_t *its_meta) {
    SCOPED_POOL(scratch);
    const json_t *given = structure_part(description_structure(meta), number);
    json_t *fitted = json_array_get(json_object_get(json_object_get(meta, "summary"), "parts"), (size_t)number);
    layout whole = parts_scaling_layout(m, number);
    coupled_factors all;
    TRY(coupled_gather(&scratch, m, &all));
    TRY(create_part(owner, m, whole.order, whole.shape, result));
    coupled_fill_part(&all, number, m->size.stack->parts[number].unit, result);
    TRY(loss_parse(json_text_at(json_text_at(fitted, "loss") ? fitted : given, "loss"), &result->extras->loss));
    TRY(take_scaling(owner, m, number, NULL, result));
    if (fitted) TRY(json_put(its_meta, "summary", json_deep_copy(fitted)));
    if (json_object_get(given, "options"))
        TRY(json_put(its_meta, "options", json_deep_copy(json_object_get(given, "options"))));
    return description_copy(its_meta, json_object_get(given, "description"));
}

tenfold_status parts_describe_stacked(pool *owner, const json_t *meta, json_t **result) {
    TRY(json_own(owner, json_object(), result));
    TRY(description_copy(*result, meta));
    json_object_del(*result, "structure");
    json_object_del(*result, "modes");
    for (int n = 1; n < 3; n++) TRY(json_push_to(*result, "modes", json_of_members(description_mode(meta, n))));
    return TENFOLD_OK;
}

static tenfold_status take_slice(pool *owner, const model *m, const json_t *meta, int64_t number, model *result,
                                 json_t *its_meta) {
    SCOPED_POOL(scratch);
    const stack *slices = m->size.stack;
    const int64_t *shape = m->layout.shape + 1;
    slice own = {2, .ranges = {{slices->starts[number], 1, stack_length(slices, number)}, {0, 1, shape[1]}}};
    selection rows = selection_of_ranges(2, own.ranges);
    json_t *description = NULL;
    factor scores;
    TRY(create_part(owner, m, 2, (int64_t[]){own.ranges[0].count, shape[1]}, result));
    TRY(factor_create(&scratch, layout_solo(m->layout.team, 1, (int64_t[]){1}).modes, m->type, m->size.terms, &scores));
    TRY(factor_select(&scores, &m->factors[0], &(pick){0, {number, 1, 1}, NULL}));
    for (int64_t r = 0; r < m->size.terms; r++)
        result->weights[r] = m->weights[r] * creal(matrix_get(scores.local, 0, r));
    for (int n = 0; n < 2; n++) TRY(factor_select(&result->factors[n], &m->factors[n + 1], &rows.picks[n]));
    TRY(take_scaling(owner, m, 0, &rows, result));
    TRY(parts_describe_stacked(&scratch, meta, &description));
    TRY(description_of_slice(&scratch, (described){2, shape, description}, &own, &description));
    return description_copy(its_meta, description);
}

/* A weight that is negative stays so, since the factors are shared with the other parts. */
tenfold_status model_part(pool *owner, const model *m, const json_t *meta, int64_t number, model *result,
                          json_t **its_meta) {
    const kind_traits *kind = kind_of(&m->size);
    if (!kind->has_parts) return INVALID("--part is for coupled and parafac2 models, and this one is %s", kind->name);
    if (number < 0 || number >= m->size.stack->part_count)
        return INVALID("--part %" PRId64 ": the model's parts are 0 to %" PRId64, number,
                       m->size.stack->part_count - 1);
    TRY(json_own(owner, json_pack("{ss}", "version", TENFOLD_VERSION), its_meta));
    TRY((kind->stacks_modes ? take_coupled_part : take_slice)(owner, m, meta, number, result, *its_meta));
    return model_unit_columns(result);
}

tenfold_status refuse_parts(const model *m) {
    if (!kind_of(&m->size)->has_parts) return TENFOLD_OK;
    return INVALID("the %s model has %" PRId64 " parts; take one with --part", kind_name(m->size.kind),
                   m->size.stack->part_count);
}

tenfold_status summarise_parts(json_t *summary, const model *m) {
    const stack *parts = m->size.stack;
    TRY(json_put(summary, "part_count", json_integer(parts->part_count)));
    if (!kind_of(&m->size)->stacks_modes) return json_put(summary, "shape", json_of_sizes(3, m->layout.shape));
    json_object_del(summary, "grid");
    TRY(json_put(summary, "shape", json_array()));
    for (int64_t mode = 0; mode < parts->count; mode++)
        TRY(json_push_to(summary, "shape", json_integer(stack_length(parts, mode))));
    return TENFOLD_OK;
}
