#include "api/handles.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "dist/grid.h"

call call_begin(tenfold_context *context) {
    context->team->memory_limit = context->team->usual_memory_limit;
    return (call){.context = context,
                  .team = context->team,
                  .blas_threads = blas_hold_threads(),
                  .environment = environment_hold(context->team->cpu.threads)};
}

results results_cleared(results wanted) {
    if (wanted.tensor) *wanted.tensor = NULL;
    if (wanted.model) *wanted.model = NULL;
    if (wanted.report) *wanted.report = NULL;
    return wanted;
}

static tenfold_status complete_handles(const call *c) {
    if (c->tensor) TRY(grid_hold(&c->tensor->memory, &c->tensor->source.x.layout));
    if (c->model) TRY(grid_hold(&c->model->memory, &c->model->model.layout));
    return c->report ? json_to_text(&c->report->memory, c->report->summary, &c->report->text) : TENFOLD_OK;
}

tenfold_status call_end(call *c, tenfold_status status, results wanted) {
    status = team_conclude(c->team, status == TENFOLD_OK ? complete_handles(c) : status);
    blas_restore_threads(c->blas_threads);
    bool done = status == TENFOLD_OK;
    if (done && wanted.tensor) *wanted.tensor = c->tensor;
    if (done && wanted.model) *wanted.model = c->model;
    if (done && wanted.report) *wanted.report = c->report;
    if (!done || !wanted.tensor) tenfold_tensor_free(c->tensor);
    if (!done || !wanted.model) tenfold_model_free(c->model);
    if (!done || !wanted.report) tenfold_report_free(c->report);
    grids_free_unheld(c->team);
    environment_restore(&c->environment);
    return status;
}

/* A handle lives in its own pool. */
tenfold_status call_new_tensor(call *c) {
    pool memory = {0};
    TRY(POOL_NEW(&memory, 1, &c->tensor));
    *c->tensor = (tenfold_tensor){.memory = memory, .context = c->context};
    c->tensor->source = source_in_memory(&c->tensor->memory, "the tensor");
    return TENFOLD_OK;
}

tenfold_status call_create_tensor(call *c, tenfold_dtype dtype, int order, const int64_t *shape,
                                  const tenfold_options *options) {
    memory_order storage = option_is(options, "order", "F") ? FORTRAN_ORDER : C_ORDER;
    layout on;
    REQUIRE(shape);
    TRY(check_dtype(dtype));
    TRY(layout_choose(c->team, options, order, shape, storage, &on));
    TRY(call_new_tensor(c));
    return tensor_create_checked(&c->tensor->memory, &on, dtype, storage, &c->tensor->source.x);
}

tenfold_status list_callers_places(pool *owner, tenfold_dtype dtype, int order, const int64_t *shape, int64_t count,
                                   const int64_t *indices, entry_store **result) {
    box whole = box_whole(order, shape);
    if (count < 0) return INVALID("the count of entries is negative");
    if (count > 0) REQUIRE(indices);
    TRY(entry_store_create(owner, dtype, &whole, count, result));
    for (int64_t i = 0; i < count; i++, indices += order) {
        for (int n = 0; n < order; n++)
            if (indices[n] < 0 || indices[n] >= shape[n])
                return INVALID("entry %" PRId64 ", at (%s), lies outside the shape %s", i,
                               index_text(order, indices).text, shape_text(order, shape).text);
        entries_append(&(*result)->list, indices, 0);
    }
    return TENFOLD_OK;
}

tenfold_status call_new_model(call *c) {
    pool memory = {0};
    TRY(POOL_NEW(&memory, 1, &c->model));
    *c->model = (tenfold_model){.memory = memory, .context = c->context};
    return TENFOLD_OK;
}

tenfold_status call_new_report(call *c) {
    pool memory = {0};
    TRY(POOL_NEW(&memory, 1, &c->report));
    c->report->memory = memory;
    return json_own(&c->report->memory, json_object(), &c->report->summary);
}

tenfold_status parse_description(pool *owner, const char *text, json_t **result) {
    json_error_t error;
    REQUIRE(text);
    json_t *parsed = json_loads(text, 0, &error);
    if (!parsed) return INVALID("the description is not JSON: %s", error.text);
    TRY(json_own(owner, parsed, result));
    return json_is_object(parsed) ? TENFOLD_OK : INVALID("the description must be a JSON object");
}

tenfold_status check_dtype(tenfold_dtype dtype) {
    return (unsigned)dtype < DTYPE_COUNT ? TENFOLD_OK : INVALID("%d is not a tenfold_dtype", (int)dtype);
}

tenfold_status check_kind(tenfold_kind kind) {
    return (unsigned)kind < (unsigned)kind_count ? TENFOLD_OK : INVALID("%d is not a tenfold_kind", (int)kind);
}

tenfold_status check_paths(int64_t count, const char *const *paths) {
    if (count < 0) return INVALID("the count of files is negative");
    if (count > 0) REQUIRE(paths);
    for (int64_t i = 0; i < count; i++) REQUIRE(paths[i]);
    return TENFOLD_OK;
}

tenfold_status check_mode(int mode, int order) {
    return mode >= 0 && mode < order ? TENFOLD_OK : INVALID("mode %d is not among 0 to %d", mode, order - 1);
}

tenfold_status check_same_context(const tenfold_context *a, const tenfold_context *b) {
    return a == b ? TENFOLD_OK : INVALID("the operands belong to different contexts");
}

tenfold_status check_alike(const layout *a, const layout *b) {
    if (a->team != b->team) return INVALID("the operands belong to different contexts");
    if (a->order == b->order && memcmp(a->shape, b->shape, (size_t)a->order * sizeof *a->shape) == 0) return TENFOLD_OK;
    return INVALID("the shapes differ: %s and %s", shape_text(a->order, a->shape).text,
                   shape_text(b->order, b->shape).text);
}
