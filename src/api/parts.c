/* Data and models of several parts. */
#include <inttypes.h>

#include "api/handles.h"
#include "base/json.h"
#include "data/parts/ensemble.h"
#include "model/parts.h"
#include "model/stack.h"

static tenfold_status set_slices(source *from, int64_t count, const int64_t *lengths) {
    SCOPED_POOL(scratch);
    json_t *description = NULL;
    stack *unused = NULL;
    REQUIRE(lengths);
    if (from->x.layout.order != 2)
        return INVALID("slices are stacked in a matrix, and this has %d modes", from->x.layout.order);
    for (int64_t k = 0; k < count; k++)
        if (lengths[k] < 1) return INVALID("slice %" PRId64 " has no rows", k);
    TRY(json_own(from->memory, from->description ? json_deep_copy(from->description) : json_object(), &description));
    TRY(json_put_in(description, "structure", "lengths", json_of_sizes(max64(0, count), lengths)));
    TRY(status_about("the tensor",
                     stack_read(&scratch, description, TENFOLD_PARAFAC2, from->x.layout.shape[0], &unused)));
    from->description = description;
    return TENFOLD_OK;
}

tenfold_status tenfold_tensor_set_slices(tenfold_tensor *tensor, int64_t count, const int64_t *lengths) {
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, set_slices(&tensor->source, count, lengths), (results){0});
}

/* One that came from no file gets a name by which a message can tell it from the others. */
static tenfold_status couple(call *c, int64_t count, const tenfold_tensor *const *parts) {
    source **sources = NULL;
    TRY(call_new_tensor(c));
    TRY(pool_zeroed(&c->tensor->memory, count, sizeof(source *), (void *)&sources));
    for (int64_t k = 0; k < count; k++) {
        REQUIRE(parts[k]);
        TRY(check_same_context(c->context, parts[k]->context));
        sources[k] = source_of(parts[k]);
        if (sources[k]->parts) return INVALID("part %" PRId64 " has parts itself", k);
        for (int64_t earlier = 0; earlier < k; earlier++)
            if (parts[earlier] == parts[k])
                return INVALID("parts %" PRId64 " and %" PRId64 " are the same tensor", earlier, k);
        if (sources[k]->files.count == 0)
            TRY(pool_format(sources[k]->memory, (char **)&sources[k]->name, "part %" PRId64, k));
    }
    return source_of_parts(count, sources, &c->tensor->source);
}

tenfold_status tenfold_tensor_couple(int64_t count, const tenfold_tensor *const *parts, tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    if (count < 1) return INVALID("there are no parts to couple");
    REQUIRE(parts);
    REQUIRE(*parts);
    call c = call_begin((*parts)->context);
    return call_end(&c, couple(&c, count, parts), wanted);
}

int64_t tenfold_model_part_count(const tenfold_model *model) {
    return model->model.size.stack ? model->model.size.stack->part_count : 0;
}

static tenfold_status take_part(call *c, const tenfold_model *whole, int64_t number) {
    TRY(call_new_model(c));
    return model_part(&c->model->memory, &whole->model, whole->meta, number, &c->model->model, &c->model->meta);
}

tenfold_status tenfold_model_part(const tenfold_model *model, int64_t number, tenfold_model **part) {
    results wanted = results_cleared((results){.model = part});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, take_part(&c, model, number), wanted);
}
