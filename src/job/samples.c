#include "job/samples.h"

#include <string.h>

#include "base/json.h"
#include "data/scaled.h"
#include "data/sparse/sparse.h"
#include "data/statistics.h"
#include "description/mode_options.h"
#include "dist/exchange.h"
#include "job/request.h"
#include "solve/constraints/parse.h"

/* A sample may come with a scalar label, as a file's one time does. */
static tenfold_status describe_lone_sample(pool *owner, const projection *p, json_t **description) {
    const json_t *given = p->from->description;
    const char *name = json_text_at(description_mode(p->meta, p->mode), "name");
    json_t *own = NULL;
    TRY(json_own(owner, json_of_members(given), description));
    if (!json_object_get(given, "modes")) return TENFOLD_OK;
    for (size_t i = 0; name && i < json_array_size(json_object_get(given, "scalars")); i++) {
        json_t *scalar = json_array_get(json_object_get(given, "scalars"), i);
        if (json_text_at(scalar, "name") && strcmp(json_text_at(scalar, "name"), name) == 0) own = scalar;
    }
    json_object_del(*description, "modes");
    json_object_del(*description, "scalars");
    json_object_del(*description, "companions");
    for (int n = 0; n < p->trained.layout.order; n++) {
        const json_t *mode = n == p->mode ? own : description_mode(given, n - (n > p->mode));
        TRY(json_push_to(*description, "modes", json_of_members(mode)));
    }
    return name ? json_put(description_mode(*description, p->mode), "name", json_string(name)) : TENFOLD_OK;
}

/* A single sample needs no mode of its own. */
static tenfold_status add_mode_of_samples(pool *owner, projection *p) {
    SCOPED_POOL(scratch);
    source *lone = NULL;
    source dense;
    tensor held;
    layout on;
    int64_t shape[MAX_ORDER];
    if (p->from->sparse) TRY(source_make_dense(&scratch, p->from, "a single sample", &dense));
    TRY(source_hold(&scratch, p->from->sparse ? &dense : p->from, &held));
    block own = held.local;
    own.box.order++;
    for (int n = 0; n < own.box.order; n++) {
        int old = n - (n > p->mode);
        shape[n] = n == p->mode ? 1 : held.layout.shape[old];
        own.box.start[n] = n == p->mode ? 0 : held.local.box.start[old];
        own.box.extent[n] = n == p->mode ? 1 : held.local.box.extent[old];
        own.stride[n] = n == p->mode ? 0 : held.local.stride[old];
    }
    TRY(POOL_NEW(owner, 1, &lone));
    *lone = source_in_memory(owner, p->from->name);
    lone->pairs_by_position = p->from->pairs_by_position;
    TRY(describe_lone_sample(owner, p, &lone->description));
    TRY(layout_choose(held.layout.team, NULL, own.box.order, shape, C_ORDER, &on));
    TRY(tensor_create(owner, &on, own.type, C_ORDER, &lone->x));
    p->from = lone;
    return exchange(&on.team->all, &own, &lone->x.local);
}

static tenfold_status meet_samples(pool *owner, projection *p, json_t *notes) {
    alignment_rules rules;
    if (p->from->x.layout.order == p->trained.layout.order - 1) TRY(add_mode_of_samples(owner, p));
    described x = source_described(p->from);
    tenfold_options pairing = options_with(p->options, "by-position", "true");
    TRY(alignment_rules_of(p->from->pairs_by_position ? &pairing : p->options, described_trained(p), x, &rules));
    rules.compares_values = true;
    TRY(align(owner, described_trained(p), x, rules, notes, &p->meets));
    p->mode_of_data = selection_mode(&p->meets.of_model, p->mode);
    p->meets.of_model.picks[p->mode_of_data] =
        (pick){p->mode, {p->trained.layout.shape[p->mode], 1, x.shape[p->mode_of_data]}, NULL};
    if (!dtype_is_complex(p->trained.type) || dtype_is_complex(p->from->x.local.type)) return TENFOLD_OK;
    return INVALID("is real, and the model is complex; --dtype complex128 converts it");
}

tenfold_status samples_meet(pool *owner, projection *p, json_t *notes) {
    TRY(status_about("--along", described_find_mode(described_trained(p), option_text(p->options, "along"), &p->mode)));
    return status_about(p->from->name, team_agree(p->from->x.layout.team, meet_samples(owner, p, notes)));
}

/* An offset or a scale that each trained sample had for itself is found for each new one. */
static tenfold_status bring_scaling(pool *owner, projection *p, source *weighted) {
    const scaling *own = extras_of(&p->trained).scaling;
    const layout *on = &p->from->x.layout;
    if (!own) return TENFOLD_OK;
    p->per_sample =
        (scaling_parts){scaling_is_centred(own) && !(own->centred_modes & 1U << p->mode), own->scaled_mode == p->mode};
    for (int n = 0; n < on->order && (p->per_sample.offset || p->per_sample.scale); n++)
        if (n != p->mode_of_data && on->shape[n] < p->trained.layout.shape[p->meets.of_model.picks[n].mode])
            return INVALID("%s: has only some of the model's labels of %s, and each sample is centred or scaled over "
                           "all of them",
                           p->from->name, mode_title(p->from->description, n).text);
    TRY(scaling_move(owner, own, &p->trained.layout, &p->meets.of_model, p->from->x.local.type, on, &p->by));
    return source_complete_scaling(weighted, p->by, p->per_sample);
}

tenfold_status samples_open(pool *owner, pool *scratch, projection *p, dataset **data, const weighting **weights,
                            model *m) {
    const scaling *own = extras_of(&p->trained).scaling;
    if (p->from->sparse && !p->from->unlisted_are_missing && own && scaling_is_centred(own))
        TRY(source_switch_to_dense(owner, "a centred model", &p->from));
    source *from = p->from;
    TRY(source_weighted(scratch, &from, p->options, weights));
    TRY(bring_scaling(owner, p, from));
    if (p->by) TRY(source_scaled(scratch, from, p->by, &from));
    TRY(source_survey(from));
    TRY(dataset_open(scratch, from, (data_use){.makes_many_passes = extras_of(&p->trained).loss.id != LOSS_SQUARES},
                     data));
    TRY(model_move(owner, &p->trained, &p->meets.of_model, (*data)->type, &(*data)->layout, m));
    model_shift(m, -(*data)->exponent);
    return TENFOLD_OK;
}

tenfold_status recall_constraints(const model *trained, const json_t *meta, constraints *result) {
    SCOPED_POOL(scratch);
    tenfold_options named =
        options_with(NULL, "constraint", json_text_at(json_object_get(meta, "options"), "constraint"));
    tenfold_options numbered;
    TRY(options_number_modes(&scratch, described_on(&trained->layout, meta), &named, &numbered));
    plan job = {.options = &numbered,
                .solver = solver_named(kind_name(trained->size.kind)),
                .type = trained->type,
                .order = trained->layout.order,
                .size = trained->size,
                .is_constrained = option_given(&named, "constraint")};
    memcpy(job.shape, trained->layout.shape, sizeof job.shape);
    TRY(constraints_parse(&job));
    *result = job.constraints;
    return TENFOLD_OK;
}

/* The selection that takes the data, which have all the model's indices, to the model's order. */
static tenfold_status invert_selection(pool *owner, const projection *p, selection *result) {
    *result = (selection){.order = p->meets.of_model.order};
    for (int n = 0; n < result->order; n++) {
        const pick *picked = &p->meets.of_model.picks[n];
        int64_t *places = NULL;
        TRY(POOL_NEW(owner, picked->indices.count, &places));
        for (int64_t i = 0; i < picked->indices.count; i++)
            places[n == p->mode_of_data ? i : pick_index(picked, i)] = i;
        result->picks[picked->mode] = (pick){n, {0, 1, picked->indices.count}, places};
    }
    return TENFOLD_OK;
}

/* The trained model's modes and labels stay as they are. */
tenfold_status samples_make_model(pool *owner, const projection *p, const factor *scores, model *result) {
    SCOPED_POOL(scratch);
    const layout *trained = &p->trained.layout;
    tenfold_dtype type = dtype_holding(p->trained.type, p->from->x.local.type);
    selection rest = selection_of_all(trained->order, trained->shape);
    int64_t shape[MAX_ORDER];
    layout on;
    memcpy(shape, trained->shape, sizeof shape);
    shape[p->mode] = scores->rows.length;
    rest.picks[p->mode].indices = (range){trained->shape[p->mode], 1, shape[p->mode]};
    TRY(layout_choose(trained->team, NULL, trained->order, shape, C_ORDER, &on));
    TRY(model_move(owner, &p->trained, &rest, type, &on, result));
    TRY(factor_select(&result->factors[p->mode], scores, NULL));
    TRY(POOL_NEW(owner, 1, &result->extras));
    result->extras->loss = extras_of(&p->trained).loss;
    if (!p->by) return TENFOLD_OK;
    if (!p->per_sample.offset && !p->per_sample.scale)
        return scaling_move(owner, extras_of(&p->trained).scaling, trained, &rest, type, &on, &result->extras->scaling);
    TRY(invert_selection(&scratch, p, &rest));
    return scaling_move(owner, p->by, &p->from->x.layout, &rest, type, &on, &result->extras->scaling);
}

/* It keeps the options of the fit, under which any further samples are projected too. */
tenfold_status samples_describe(pool *owner, const projection *p, json_t **meta) {
    const json_t *options = json_object_get(p->meta, "options");
    const json_t *own = description_mode(p->from->description, p->mode_of_data);
    TRY(json_own(owner, json_pack("{ss}", "version", TENFOLD_VERSION), meta));
    TRY(description_copy(*meta, p->meta));
    json_object_del(*meta, "companions");
    json_object_del(*meta, "python");
    json_object_del(*meta, "modes");
    if (options) TRY(json_put(*meta, "options", json_deep_copy(options)));
    for (int n = 0; (own || json_object_get(p->meta, "modes")) && n < p->trained.layout.order; n++)
        TRY(json_push_to(*meta, "modes", json_of_members(n == p->mode ? own : description_mode(p->meta, n))));
    const char *name = json_text_at(description_mode(p->meta, p->mode), "name");
    return name ? json_put(description_mode(*meta, p->mode), "name", json_string(name)) : TENFOLD_OK;
}
