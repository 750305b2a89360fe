/* The facts of tensors and models. */
#include <math.h>

#include "api/handles.h"
#include "base/json.h"
#include "model/describe.h"
#include "tensor/spectrum.h"

static tenfold_status add_mode_ranks(json_t *summary, tenfold_tensor *source, double tolerance) {
    SCOPED_POOL(scratch);
    dataset data;
    int64_t ranks[MAX_ORDER];
    if (source->facts.missing)
        return INVALID("%s has missing entries, so --n-rank cannot tell its ranks", source->name);
    TRY(dataset_open(&scratch, source, &data));
    for (int n = 0; n < data.x.layout.order; n++) TRY(tensor_mode_rank(&data.x, n, tolerance, &ranks[n]));
    return json_put(summary, "n_rank", json_of_sizes(data.x.layout.order, ranks));
}

static tenfold_status describe_tensor(call *c, tenfold_tensor *source, const tenfold_options *options) {
    SCOPED_POOL(scratch);
    const tensor_facts *facts = &source->facts;
    tensor unused;
    bool wants_ranks = option_is(options, "n-rank", "true");
    if (!wants_ranks && option_given(options, "n-rank-tol")) return INVALID("--n-rank-tol needs --n-rank");
    TRY(tensor_examine(&scratch, source, &unused));
    pool_release(&scratch);
    TRY(call_new_report(c));
    json_t *summary = c->report->summary;
    TRY(summarise_shape(summary, &source->x.layout, source->x.local.type));
    TRY(json_put(summary, "norm", json_of_real(ldexp(facts->norm, facts->exponent))));
    TRY(json_put(summary, "missing", json_integer(facts->missing)));
    return wants_ranks ? add_mode_ranks(summary, source, option_real(options, "n-rank-tol")) : TENFOLD_OK;
}

tenfold_status tenfold_tensor_describe(tenfold_tensor *tensor, const tenfold_options *options,
                                       tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, describe_tensor(&c, tensor, options), wanted);
}

static tenfold_status describe_model(call *c, const tenfold_model *handle) {
    const model *m = &handle->model;
    TRY(call_new_report(c));
    json_t *summary = c->report->summary;
    TRY(json_put(summary, "kind", json_string(kind_name(m->size.kind))));
    TRY(summarise_shape(summary, &m->layout, m->type));
    TRY(summarise_size(summary, m));
    if (m->weights) TRY(json_put(summary, "weights", json_of_reals(m->size.terms, m->weights)));
    static const char *const remembered[] = {"method", "iterations", "relative_error", "stop"};
    for (int i = 0; i < COUNT_OF(remembered); i++) {
        json_t *value = json_object_get(json_object_get(handle->meta, "summary"), remembered[i]);
        if (value) TRY(json_put(summary, remembered[i], json_incref(value)));
    }
    return TENFOLD_OK;
}

tenfold_status tenfold_model_describe(const tenfold_model *model, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, describe_model(&c, model), wanted);
}
