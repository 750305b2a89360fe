/* Making models: by fitting a tensor, or by planting one. */
#include <string.h>

#include "api/handles.h"
#include "base/json.h"
#include "base/text.h"
#include "job/decompose.h"
#include "job/summary.h"
#include "study/rank.h"

static tenfold_status check_settled_sizes(const tenfold_options *options, const char *name, int order,
                                          const int64_t *sizes) {
    int64_t given[MAX_ORDER];
    int count = option_sizes(options, name, given);
    if (count == 0 || (count == order && memcmp(given, sizes, (size_t)order * sizeof *given) == 0)) return TENFOLD_OK;
    return INVALID("--%s %s comes too late: the tensor's is %s", name, option_text(options, name),
                   shape_text(order, sizes).text);
}

/* One set of options may serve to make the context and the tensor too, but a fit cannot change what those settled. */
static tenfold_status check_settled_options(const tenfold_options *options, const tensor *x) {
    int threads = x->layout.team->cpu.threads;
    int64_t parts[MAX_ORDER];
    layout_grid(&x->layout, parts);
    if (option_dtype(options, x->local.type) != x->local.type)
        return INVALID("--dtype %s comes too late: the tensor's is %s", option_text(options, "dtype"),
                       dtype_name(x->local.type));
    if (option_given(options, "threads") && option_integer(options, "threads") != threads)
        return INVALID("--threads %s comes too late: the context has %d", option_text(options, "threads"), threads);
    TRY(check_settled_sizes(options, "shape", x->layout.order, x->layout.shape));
    return check_settled_sizes(options, "grid", x->layout.order, parts);
}

static tenfold_status fit_tensor(call *c, tenfold_tensor *handle, bool chooses_rank, tenfold_kind kind,
                                 const tenfold_options *options, const tenfold_model *start) {
    TRY(check_kind(kind));
    decomposition job = {chooses_rank, kind, options, described_model_of(start), c->context->observer};
    if (start && start->context != c->context) return INVALID("the starting model belongs to another context");
    if (handle->source.x.layout.order < 2)
        return INVALID("%s has one mode, and a decomposition needs two", handle->source.name);
    bool has_parts = kind_table[chooses_rank ? rank_kind(options) : kind].has_parts;
    if (!has_parts) TRY(check_settled_options(options, &handle->source.x));
    TRY(call_new_model(c));
    TRY(call_new_report(c));
    fitted found;
    TRY(decompose(&c->model->memory, &handle->source, &job, &found));
    c->model->model = found.model;
    TRY(json_own(&c->report->memory, json_deep_copy(found.summary), &c->report->summary));
    return summary_as_meta(&c->model->memory, found.description, options, found.summary, &c->model->meta);
}

tenfold_status tenfold_decompose(tenfold_tensor *tensor, tenfold_kind kind, const tenfold_options *options,
                                 const tenfold_model *start, tenfold_model **model, tenfold_report **report) {
    results wanted = results_cleared((results){NULL, model, report});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, fit_tensor(&c, tensor, false, kind, options, start), wanted);
}

tenfold_status tenfold_choose_rank(tenfold_tensor *tensor, const tenfold_options *options, tenfold_model **model,
                                   tenfold_report **report) {
    results wanted = results_cleared((results){NULL, model, report});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, fit_tensor(&c, tensor, true, TENFOLD_CP, options, NULL), wanted);
}

static tenfold_status generate(call *c, tenfold_kind kind, const tenfold_options *options) {
    TRY(check_kind(kind));
    if (kind_table[kind].has_parts) return INVALID("a %s model cannot be generated", kind_name(kind));
    TRY(call_new_tensor(c));
    TRY(call_new_model(c));
    TRY(source_of_planting(&c->model->memory, c->team, kind, options, &c->tensor->source, &c->model->model));
    json_t *summary = NULL;
    TRY(json_own(&c->model->memory, json_pack("{ss}", "command", "generate"), &summary));
    return summary_as_meta(&c->model->memory, c->tensor->source.description, options, summary, &c->model->meta);
}

tenfold_status tenfold_generate(tenfold_context *context, tenfold_kind kind, const tenfold_options *options,
                                tenfold_tensor **tensor, tenfold_model **truth) {
    results wanted = results_cleared((results){tensor, truth, NULL});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, generate(&c, kind, options), wanted);
}
