/* Models beside tensors and other models. */

#include "job/evaluate.h"
#include "api/handles.h"
#include "data/values_at.h"
#include "dist/memory.h"
#include "job/comparison.h"
#include "job/project.h"
#include "model/packed.h"
#include "model/parts.h"

/* One small read is seldom the last. The model stays what it was. */
static tenfold_status keep_decoded(const tenfold_model *handle) {
    return extras_keep_decoded((pool *)&handle->memory, &handle->model);
}

static tenfold_status reconstruct(call *c, const tenfold_model *handle, const tenfold_options *options) {
    TRY(refuse_parts(&handle->model));
    TRY(call_new_tensor(c));
    if (option_given(options, "at"))
        return source_of_values_at(&handle->model, handle->meta, options, &c->tensor->source);
    team_take_memory_option(c->team, options);
    if (option_given(options, "slice") && !option_is(options, "storage", "stream")) TRY(keep_decoded(handle));
    return source_of_model(&handle->model, handle->meta, options, &c->tensor->source);
}

tenfold_status tenfold_model_reconstruct(const tenfold_model *model, const tenfold_options *options,
                                         tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, reconstruct(&c, model, options), wanted);
}

static tenfold_status give_values(const tenfold_model *handle, int64_t count, const int64_t *indices, void *values) {
    SCOPED_POOL(scratch);
    const model *m = &handle->model;
    entry_store *places = NULL;
    TRY(refuse_parts(m));
    if (count > 0) REQUIRE(values);
    TRY(list_callers_places(&scratch, dtype_wide(m->type), m->layout.order, m->layout.shape, count, indices, &places));
    TRY(keep_decoded(handle));
    TRY(model_values_at(m, NULL, &places->list));
    if (count > 0) matrix_copy(matrix_over(places->list.type, 1, count, values), entry_values(&places->list));
    return TENFOLD_OK;
}

tenfold_status tenfold_model_values(const tenfold_model *model, int64_t count, const int64_t *indices, void *values) {
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, give_values(model, count, indices, values), (results){0});
}

static tenfold_status measure(call *c, const tenfold_model *fitted, tenfold_tensor *handle,
                              const tenfold_options *options, bool fills) {
    const model *m = &fitted->model;
    REQUIRE(handle);
    TRY(refuse_parts(m));
    if (option_given(options, "skip")) return INVALID("--skip is for two models; a model and a tensor take --by");
    if (fills && handle->source.lent) return INVALID("a lent tensor is never changed, so it cannot be filled");
    TRY(check_same_context(fitted->context, handle->context));
    TRY(call_new_report(c));
    return evaluate_model(m, fitted->meta, &handle->source, options, fills, NULL, c->report->summary);
}

tenfold_status tenfold_model_fill(const tenfold_model *model, tenfold_tensor *tensor, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, measure(&c, model, tensor, NULL, true), wanted);
}

tenfold_status tenfold_model_assess(const tenfold_model *model, tenfold_tensor *tensor, const tenfold_options *options,
                                    tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, measure(&c, model, tensor, options, false), wanted);
}

static tenfold_status compare(call *c, const tenfold_model *first, const tenfold_model *other,
                              const tenfold_options *options) {
    REQUIRE(other);
    TRY(check_same_context(first->context, other->context));
    TRY(call_new_report(c));
    return compare_models(described_model_of(first), described_model_of(other), options, c->report->summary);
}

tenfold_status tenfold_model_match(const tenfold_model *a, const tenfold_model *b, const tenfold_options *options,
                                   tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(a);
    call c = call_begin(a->context);
    return call_end(&c, compare(&c, a, b, options), wanted);
}

static tenfold_status project_samples(call *c, const tenfold_model *trained, tenfold_tensor *samples,
                                      const tenfold_options *options) {
    REQUIRE(samples);
    TRY(check_same_context(trained->context, samples->context));
    TRY(call_new_model(c));
    TRY(call_new_report(c));
    return project(&c->model->memory, described_model_of(trained), &samples->source, options, &c->model->model,
                   &c->model->meta, c->report->summary);
}

tenfold_status tenfold_model_project(const tenfold_model *model, tenfold_tensor *samples,
                                     const tenfold_options *options, tenfold_model **projected,
                                     tenfold_report **report) {
    results wanted = results_cleared((results){NULL, projected, report});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, project_samples(&c, model, samples, options), wanted);
}
