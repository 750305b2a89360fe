/* Tensors and models in files. */
#include "api/handles.h"
#include "io/loadings.h"
#include "io/model_file.h"
#include "io/tensor_file.h"
#include "job/estimate.h"
#include "job/parts/read.h"
#include "model/parts.h"

const char *tenfold_formats(void) {
    return container_formats();
}

static tenfold_status begin_reading(call *c, int64_t count, const char *const *paths, const tenfold_options *options) {
    if (count == 0 && !option_given(options, "files")) return INVALID("the argument 'path' is NULL");
    TRY(check_paths(count, paths));
    return call_new_tensor(c);
}

static tenfold_status read_tensor(call *c, int64_t count, const char *const *paths, const tenfold_options *options,
                                  storage_wishes wishes) {
    TRY(begin_reading(c, count, paths, options));
    return source_of_file(c->team, (path_list){count, paths}, options, wishes, &c->tensor->source);
}

static tenfold_status read_to_fit(call *c, int64_t count, const char *const *paths, tenfold_kind kind,
                                  const tenfold_options *options) {
    TRY(check_kind(kind));
    TRY(begin_reading(c, count, paths, options));
    return read_for_job(c->team, (path_list){count, paths}, kind, options, &c->tensor->source);
}

tenfold_status tenfold_tensor_read_to_fit(tenfold_context *context, int64_t count, const char *const *paths,
                                          tenfold_kind kind, const tenfold_options *options, tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, read_to_fit(&c, count, paths, kind, options), wanted);
}

/* Only a projection takes the whole of such a model. */
static tenfold_status read_beside_parts(call *c, int64_t count, const char *const *paths, const tenfold_model *model,
                                        const tenfold_options *options) {
    if (!option_given(options, "along")) return refuse_parts(&model->model);
    TRY(begin_reading(c, count, paths, options));
    return read_parts(c->team, (path_list){count, paths}, model->model.size.kind, options, described_model_of(model),
                      &c->tensor->source);
}

tenfold_status tenfold_tensor_open_beside(tenfold_context *context, int64_t count, const char *const *paths,
                                          const tenfold_model *model, const tenfold_options *options,
                                          tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    model_outline outline = {0};
    REQUIRE(context);
    if (model)
        outline = (model_outline){described_on(&model->model.layout, model->meta), false,
                                  expansion_whole_bytes(&model->model)};
    storage_wishes wishes = {.is_read_once = true, .prefers_sparse = true, .beside = model ? &outline : NULL};
    call c = call_begin(context);
    if (model && model->model.size.stack)
        return call_end(&c, read_beside_parts(&c, count, paths, model, options), wanted);
    return call_end(&c, read_tensor(&c, count, paths, options, wishes), wanted);
}

tenfold_status tenfold_tensor_read(tenfold_context *context, const char *path, const tenfold_options *options,
                                   tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, read_tensor(&c, path != NULL, &path, options, (storage_wishes){0}), wanted);
}

int tenfold_tensor_uses_file(const tenfold_tensor *tensor, const char *path) {
    return path && source_uses_file(&tensor->source, path);
}

static tenfold_status write_tensor(source *from, const char *path) {
    REQUIRE(path);
    return source_write(from, path);
}

tenfold_status tenfold_tensor_write(const tenfold_tensor *tensor, const char *path) {
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, write_tensor(source_of(tensor), path), (results){0});
}

static tenfold_status read_model(call *c, const char *path) {
    REQUIRE(path);
    TRY(call_new_model(c));
    return model_file_read(&c->model->memory, c->team, path, &c->model->model, &c->model->meta);
}

tenfold_status tenfold_model_read(tenfold_context *context, const char *path, tenfold_model **model) {
    results wanted = results_cleared((results){.model = model});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, read_model(&c, path), wanted);
}

static tenfold_status write_model(const tenfold_model *handle, const char *path) {
    REQUIRE(path);
    return model_file_write(&handle->model, handle->meta, path);
}

tenfold_status tenfold_model_write(const tenfold_model *model, const char *path) {
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, write_model(model, path), (results){0});
}

static tenfold_status look_for_model(team *crew, const char *path, const tenfold_options *options, int *holds_model) {
    SCOPED_POOL(scratch);
    container file = {crew, path, .is_glanced_at = true};
    REQUIRE(path);
    REQUIRE(holds_model);
    TRY(container_open_as(&scratch, options, &file));
    const char *dataset = option_text(options, "dataset"); /* which may be meant for another file of the same command */
    *holds_model = container_holds_model(&file) && !(dataset && container_find(&file, dataset));
    return TENFOLD_OK;
}

tenfold_status tenfold_file_holds_model(tenfold_context *context, const char *path, const tenfold_options *options,
                                        int *holds_model) {
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, look_for_model(c.team, path, options, holds_model), (results){0});
}

static tenfold_status check_output(team *crew, const char *path, bool for_model) {
    REQUIRE(path);
    return container_check_output(crew, path, for_model && path_is_of_loadings(path) ? ".npz" : NULL, for_model);
}

tenfold_status tenfold_file_check_output(tenfold_context *context, const char *path, int for_model) {
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, check_output(c.team, path, for_model != 0), (results){0});
}
