/* The facts of tensors and models. */
#include <inttypes.h>
#include <math.h>

#include "api/handles.h"
#include "base/json.h"
#include "data/sparse/sparse.h"
#include "description/description.h"
#include "dist/memory.h"
#include "model/describe.h"
#include "model/parts.h"
#include "tensor/spectrum.h"

static tenfold_status find_mode_ranks(const dataset *data, double tolerance, int64_t *ranks) {
    if (data->missing) return INVALID("%s has missing entries, so --n-rank cannot tell its ranks", data->source->name);
    for (int n = 0; n < data->layout.order; n++) TRY(tensor_mode_rank(data_slabs(data), n, tolerance, &ranks[n]));
    return TENFOLD_OK;
}

static tenfold_status survey_with_ranks(source *from, double tolerance, int64_t *ranks) {
    source dense;
    SCOPED_POOL(scratch);
    dataset *data = NULL;
    if (from->sparse) TRY(source_survey(from));
    if (from->sparse) TRY(source_make_dense(&scratch, from, "--n-rank", &dense));
    TRY(dataset_open(&scratch, from->sparse ? &dense : from, (data_use){.makes_many_passes = true}, &data));
    tenfold_status status = find_mode_ranks(data, tolerance, ranks);
    return status == DATA_SURPRISED ? find_mode_ranks(data, tolerance, ranks) : status;
}

static tenfold_status describe_tensor(call *c, source *from, const tenfold_options *options) {
    const survey *facts = &from->facts;
    int64_t ranks[MAX_ORDER];
    bool wants_ranks = option_is(options, "n-rank", "true");
    if (!wants_ranks && option_given(options, "n-rank-tol")) return INVALID("--n-rank-tol needs --n-rank");
    team_take_memory_option(c->team, options);
    TRY(wants_ranks ? survey_with_ranks(from, option_real(options, "n-rank-tol"), ranks) : source_survey(from));
    TRY(call_new_report(c));
    json_t *summary = c->report->summary;
    TRY(summarise_shape(summary, &from->x.layout, from->x.local.type));
    TRY(json_put(summary, "norm", json_of_real(ldexp(facts->norm, facts->exponent))));
    TRY(summarise_missing(summary, "missing", from));
    if (wants_ranks) TRY(json_put(summary, "n_rank", json_of_sizes(from->x.layout.order, ranks)));
    TRY(summarise_description(summary, source_described(from)));
    return summarise_storage(summary, from, NULL);
}

tenfold_status tenfold_tensor_describe(tenfold_tensor *tensor, const tenfold_options *options,
                                       tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, describe_tensor(&c, &tensor->source, options), wanted);
}

static tenfold_status describe_model(call *c, const tenfold_model *handle) {
    const model *m = &handle->model;
    TRY(call_new_report(c));
    json_t *summary = c->report->summary;
    TRY(json_put(summary, "kind", json_string(kind_name(m->size.kind))));
    TRY(summarise_shape(summary, &m->layout, m->type));
    TRY(summarise_size(summary, m));
    if (m->size.stack) TRY(summarise_parts(summary, m));
    if (m->weights) TRY(json_put(summary, "weights", json_of_reals(m->size.terms, m->weights)));
    TRY(json_put(summary, "loss", json_string(loss_text(extras_of(m).loss).text)));
    for (int n = 0; extras_of(m).intervals && n < m->layout.order; n++)
        if (extras_of(m).intervals->modes & 1U << n) TRY(json_push_to(summary, "intervals", json_integer(n)));
    static const char *const remembered[] = {"method",   "iterations", "relative_error", "deviance",
                                             "weighted", "max_error",  "stop",           "parts"};
    for (int i = 0; i < COUNT_OF(remembered); i++) {
        json_t *value = json_object_get(json_object_get(handle->meta, "summary"), remembered[i]);
        if (value) TRY(json_put(summary, remembered[i], json_incref(value)));
    }
    if (kind_of(&m->size)->stacks_modes) return TENFOLD_OK;
    return summarise_description(summary, described_on(&m->layout, handle->meta));
}

tenfold_status tenfold_model_describe(const tenfold_model *model, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, describe_model(&c, model), wanted);
}

static tenfold_status copy_meta(call *c, const json_t *meta) {
    TRY(call_new_report(c));
    return meta ? json_own(&c->report->memory, json_deep_copy(meta), &c->report->summary) : TENFOLD_OK;
}

tenfold_status tenfold_model_meta(const tenfold_model *model, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, copy_meta(&c, model->meta), wanted);
}

static tenfold_status set_names(source *from, const char *names) {
    SCOPED_POOL(scratch);
    json_t *given = NULL;
    json_t *description = NULL;
    TRY(parse_description(&scratch, names, &given));
    const json_t *modes = json_object_get(given, "modes");
    const layout *on = &from->x.layout;
    if (modes && json_array_size(modes) != (size_t)on->order)
        return INVALID("the description's \"modes\" needs an entry for each of %d modes", on->order);
    for (int n = 0; n < on->order; n++)
        if (json_object_get(description_mode(given, n), "labels") &&
            !mode_labels(description_mode(given, n), on->shape[n]))
            return INVALID("mode %d needs a list of %" PRId64 " labels", n, on->shape[n]);
    TRY(json_own(from->memory, from->description ? json_deep_copy(from->description) : json_object(), &description));
    TRY(description_copy(description, given));
    TRY(json_copy_warnings(description, given));
    from->description = description;
    return TENFOLD_OK;
}

tenfold_status tenfold_tensor_set_names(tenfold_tensor *tensor, const char *names) {
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, set_names(&tensor->source, names), (results){0});
}
