/* A model's numbers. */
#include <inttypes.h>
#include <string.h>

#include "api/handles.h"
#include "dist/exchange.h"
#include "model/packed.h"

tenfold_kind tenfold_model_kind(const tenfold_model *model) {
    return model->model.size.kind;
}

int tenfold_model_order(const tenfold_model *model) {
    return model->model.layout.order;
}

const int64_t *tenfold_model_shape(const tenfold_model *model) {
    return model->model.layout.shape;
}

tenfold_dtype tenfold_model_dtype(const tenfold_model *model) {
    return model->model.type;
}

int64_t tenfold_model_terms(const tenfold_model *model) {
    return model->model.size.terms;
}

int64_t tenfold_model_term_rank(const tenfold_model *model, int64_t term, int mode) {
    int order = model->model.layout.order;
    bool exists = term >= 0 && term < model->model.size.terms && mode >= 0 && mode < order;
    return exists ? term_rank_of(&model->model.size, order, term, mode) : 0;
}

const double *tenfold_model_weights(const tenfold_model *model) {
    return model->model.weights;
}

static tenfold_status copy_whole(const group *holders, const block *held, const int64_t *shape, void *values) {
    box place = values ? box_whole(held->box.order, shape) : box_nothing(held->box.order);
    block wanted = block_over(dtype_wide(held->type), C_ORDER, &place, values ? values : held->data);
    return exchange(holders, held, &wanted);
}

static tenfold_status copy_rows(const factor *a, void *values) {
    block held = block_of_matrix(a->local, split_start(&a->rows));
    return copy_whole(&a->rows.along, &held, (int64_t[]){a->rows.length, a->local.columns}, values);
}

static tenfold_status copy_factor(const model *m, int mode, void *values) {
    TRY(check_mode(mode, m->layout.order));
    return copy_rows(&m->factors[mode], values);
}

static tenfold_status copy_intervals(const model *m, int mode, void *lower, void *upper) {
    const intervals *bounds = extras_of(m).intervals;
    TRY(check_mode(mode, m->layout.order));
    if (!bounds || !(bounds->modes & 1U << mode)) return INVALID("the model has no intervals in mode %d", mode);
    TRY(copy_rows(&bounds->lower[mode], lower));
    return copy_rows(&bounds->upper[mode], upper);
}

tenfold_status tenfold_model_intervals(const tenfold_model *model, int mode, void *lower, void *upper) {
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, copy_intervals(&model->model, mode, lower, upper), (results){0});
}

tenfold_status tenfold_model_factor(const tenfold_model *model, int mode, void *values) {
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, copy_factor(&model->model, mode, values), (results){0});
}

static tenfold_status copy_core(const model *given, int64_t term, void *values) {
    SCOPED_POOL(scratch);
    model decoded = *given;
    const model *m = &decoded;
    TRY(packed_decode_core(&scratch, &decoded));
    if (!m->cores) return INVALID("a CP model has weights and no cores");
    if (term < 0 || term >= m->size.terms) return INVALID("the model has no term %" PRId64, term);
    tensor core = model_core(m, term);
    return copy_whole(&core.layout.team->all, &core.local, core.layout.shape, values);
}

tenfold_status tenfold_model_core(const tenfold_model *model, int64_t term, void *values) {
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, copy_core(&model->model, term, values), (results){0});
}

static tenfold_status copy_scaling(const model *m, bool of_scale, int64_t *shape, void *values) {
    SCOPED_POOL(scratch);
    const layout *on = &m->layout;
    scaling *by = extras_of(m).scaling;
    if (!by) TRY(scaling_create(&scratch, on, m->type, every_mode(on->order), NO_MODE, &by));
    box whole = of_scale ? by->scale.box : box_collapse(box_whole(on->order, on->shape), by->centred_modes);
    block held = of_scale ? by->scale : by->offset;
    if (!(of_scale ? team_is_root(on->team) : scaling_is_primary(by, on))) held.box = box_nothing(on->order);
    if (shape) memcpy(shape, whole.extent, (size_t)on->order * sizeof *shape);
    return copy_whole(&on->team->all, &held, whole.extent, values);
}

tenfold_status tenfold_model_offset(const tenfold_model *model, int64_t *shape, void *values) {
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, copy_scaling(&model->model, false, shape, values), (results){0});
}

tenfold_status tenfold_model_scale(const tenfold_model *model, int64_t *shape, double *values) {
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, copy_scaling(&model->model, true, shape, values), (results){0});
}

tenfold_status tenfold_model_unpack(tenfold_model *model) {
    REQUIRE(model);
    call c = call_begin(model->context);
    struct model decoded = model->model;
    TRY(call_end(&c, packed_decode_core(&model->memory, &decoded), (results){0}));
    model->model = decoded;
    if (decoded.extras) decoded.extras->packed = NULL;
    return TENFOLD_OK;
}

void tenfold_model_free(tenfold_model *model) {
    if (model) pool_release(&model->memory);
}
