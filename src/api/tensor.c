/* Making tensors in memory, and getting at any tensor's entries. */
#include <string.h>

#include "api/handles.h"
#include "base/json.h"
#include "data/callback.h"
#include "data/sparse/sparse.h"
#include "dist/collectives.h"

static tenfold_status create(call *c, tenfold_dtype dtype, int order, const int64_t *shape,
                             const tenfold_options *options) {
    TRY(call_create_tensor(c, dtype, order, shape, options));
    matrix_zero(block_as_row(&c->tensor->source.x.local));
    return TENFOLD_OK;
}

tenfold_status tenfold_tensor_create(tenfold_context *context, tenfold_dtype dtype, int order, const int64_t *shape,
                                     const tenfold_options *options, tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, create(&c, dtype, order, shape, options), wanted);
}

static tenfold_status box_within(int order, const int64_t *shape, const int64_t *offsets, const int64_t *extents,
                                 box *result) {
    *result = (box){.order = order};
    for (int n = 0; n < order; n++) {
        result->start[n] = offsets ? offsets[n] : 0;
        if (result->start[n] < 0 || result->start[n] > shape[n]) return INVALID("an offset is outside mode %d", n);
        result->extent[n] = extents ? extents[n] : shape[n] - result->start[n];
        if (result->extent[n] < 0 || result->extent[n] > shape[n] - result->start[n])
            return INVALID("an extent reaches outside mode %d", n);
    }
    return TENFOLD_OK;
}

/* Some blocks are dense in either order, and all must have the same: Fortran's if any block's strides rise. */
static tenfold_status agree_on_storage(team *crew, block *own) {
    int64_t first = 0;
    int64_t last = 0;
    for (int n = 0; n < own->box.order && box_size(&own->box) > 0; n++) {
        if (own->box.extent[n] == 1) continue;
        last = own->stride[n];
        if (first == 0) first = last;
    }
    bool is_fortran = first < last;
    TRY(team_any(crew, &is_fortran));
    own->storage = is_fortran ? FORTRAN_ORDER : C_ORDER;
    return TENFOLD_OK;
}

/* A process with nothing to lend need not say where its block lies, and an even split may put it past the end. */
static tenfold_status lent_box(int order, const int64_t *shape, const int64_t *offsets, const int64_t *extents,
                               const void *data, box *result) {
    bool is_empty = !extents && !data;
    for (int n = 0; extents && n < order; n++) is_empty |= extents[n] == 0;
    if (is_empty) {
        if (!offsets || !extents || box_within(order, shape, offsets, extents, result) != TENFOLD_OK)
            *result = box_nothing(order);
        return TENFOLD_OK;
    }
    REQUIRE(offsets);
    REQUIRE(extents);
    REQUIRE(data);
    return box_within(order, shape, offsets, extents, result);
}

static tenfold_status lend(call *c, tenfold_dtype dtype, int order, const int64_t *shape, const int64_t *offsets,
                           const int64_t *extents, const int64_t *strides, const void *data) {
    box place;
    REQUIRE(shape);
    TRY(check_dtype(dtype));
    TRY(shape_check(order, shape));
    TRY(lent_box(order, shape, offsets, extents, data, &place));
    block own = block_over(dtype, C_ORDER, &place, data);
    if (strides) memcpy(own.stride, strides, (size_t)order * sizeof *strides);
    TRY(agree_on_storage(c->team, &own));
    TRY(call_new_tensor(c));
    return source_of_loan(c->team, shape, &own, &c->tensor->source);
}

tenfold_status tenfold_tensor_lend(tenfold_context *context, tenfold_dtype dtype, int order, const int64_t *shape,
                                   const int64_t *offsets, const int64_t *extents, const int64_t *strides,
                                   const void *data, tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, lend(&c, dtype, order, shape, offsets, extents, strides, data), wanted);
}

static tenfold_status take_callback(call *c, tenfold_dtype dtype, grid_problem outline, tenfold_box_callback callback,
                                    void *user_data, const tenfold_options *options) {
    const int64_t *shape = outline.shape;
    REQUIRE(shape);
    REQUIRE(callback);
    TRY(check_dtype(dtype));
    TRY(shape_check(outline.order, shape));
    TRY(call_new_tensor(c));
    return source_of_callback(c->team, dtype, outline, callback, user_data, options, &c->tensor->source);
}

tenfold_status tenfold_tensor_from_callback(tenfold_context *context, tenfold_dtype dtype, int order,
                                            const int64_t *shape, const int64_t *chunks, tenfold_box_callback callback,
                                            void *user_data, const tenfold_options *options, tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(
        &c, take_callback(&c, dtype, (grid_problem){order, shape, C_ORDER, chunks}, callback, user_data, options),
        wanted);
}

static tenfold_status take_entries(call *c, tenfold_dtype dtype, int order, const int64_t *shape, int64_t count,
                                   const int64_t *indices, const void *values, const tenfold_options *options) {
    bool are_missing = option_is(options, "unlisted", "missing");
    entry_store *entries = NULL;
    sparse_tensor x;
    REQUIRE(shape);
    if (count > 0) REQUIRE(values);
    TRY(check_dtype(dtype));
    TRY(shape_check(order, shape));
    TRY(call_new_tensor(c));
    pool *owner = &c->tensor->memory;
    TRY(list_callers_places(owner, dtype, order, shape, count, indices, &entries));
    if (count > 0) matrix_copy(entry_values(&entries->list), matrix_over(dtype, 1, count, values));
    TRY(sparse_assemble(owner, c->team, options, entries, are_missing,
                        (repeat_rule){.kind = are_missing ? REPEATS_ARE_REFUSED : REPEATS_ADD}, &x));
    TRY(source_of_sparse(&x, &c->tensor->source));
    TRY(json_own(owner, json_object(), &c->tensor->source.description));
    TRY(description_mark_gaps(c->tensor->source.description, "unlisted", are_missing ? "missing" : "zero"));
    if (!option_is(options, "storage", "dense")) return TENFOLD_OK;
    return source_make_dense(owner, &c->tensor->source, "--storage dense", &c->tensor->source);
}

tenfold_status tenfold_tensor_from_entries(tenfold_context *context, tenfold_dtype dtype, int order,
                                           const int64_t *shape, int64_t count, const int64_t *indices,
                                           const void *values, const tenfold_options *options,
                                           tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, take_entries(&c, dtype, order, shape, count, indices, values, options), wanted);
}

int tenfold_tensor_order(const tenfold_tensor *tensor) {
    return tensor->source.x.layout.order;
}

const int64_t *tenfold_tensor_shape(const tenfold_tensor *tensor) {
    return tensor->source.x.layout.shape;
}

tenfold_dtype tenfold_tensor_dtype(const tenfold_tensor *tensor) {
    return tensor->source.x.local.type;
}

const char *tenfold_tensor_storage(const tenfold_tensor *tensor) {
    return source_storage_name(&tensor->source);
}

void *tenfold_tensor_block(tenfold_tensor *tensor, int64_t *offsets, int64_t *extents, int64_t *strides) {
    const block *own = tensor->source.lent ? tensor->source.lent : &tensor->source.x.local;
    size_t bytes = (size_t)own->box.order * sizeof(int64_t);
    if (offsets) memcpy(offsets, own->box.start, bytes);
    if (extents) memcpy(extents, own->box.extent, bytes);
    if (strides) memcpy(strides, own->stride, bytes);
    tensor->source.exposed = true;
    return own->data;
}

void tenfold_tensor_allow_overwrite(tenfold_tensor *tensor) {
    tensor->source.may_be_overwritten = !tensor->source.lent;
}

static tenfold_status gather(source *from, const int64_t *offsets, const int64_t *extents, void *values) {
    const tensor *x = &from->x;
    box place = box_nothing(x->layout.order);
    if (values) TRY(box_within(x->layout.order, x->layout.shape, offsets, extents, &place));
    block wanted = block_over(x->local.type, C_ORDER, &place, values ? values : x->local.data);
    return slabs_gather(source_slabs(from), &wanted);
}

tenfold_status tenfold_tensor_gather(const tenfold_tensor *tensor, const int64_t *offsets, const int64_t *extents,
                                     void *values) {
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, gather(source_of(tensor), offsets, extents, values), (results){0});
}

void tenfold_tensor_free(tenfold_tensor *tensor) {
    if (tensor) pool_release(&tensor->memory);
}
