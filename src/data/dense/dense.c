/* Dense storage: each process holds its block in memory. The block is rescaled and filled in place where that can be
 * undone, and is otherwise copied. */
#include <float.h>
#include <math.h>

#include "data/copies.h"
#include "data/dense/whole.h"
#include "data/storage.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "kernels/elements.h"
#include "tensor/product.h"

/* A dataset's state is its one slab. */
static slab *slab_of(const dataset *data) {
    return data->state;
}

/* Collective, though only some processes may want the copy. */
static tenfold_status check_room_for_copy(const tensor *x, bool is_wanted) {
    double bytes = (double)box_size(&x->local.box) * (double)dtype_bytes(x->local.type);
    return team_check_memory(x->layout.team, is_wanted ? bytes : 0, "a working copy of the tensor");
}

static tenfold_status examine(pool *owner, source *from, tensor *dense) {
    bool stale = from->lent || from->exposed || !from->facts.known;
    TRY(team_any(from->x.layout.team, &stale));
    tensor held;
    TRY(source_hold(owner, from, &held));
    if (from->lent) TRY(check_room_for_copy(&held, !block_is_dense(&held.local)));
    TRY(tensor_densify(owner, &held, dense));
    if (stale) TRY(survey_tensor(dense, &from->facts));
    return survey_check_finite(&from->facts, dense, from->name);
}

static tenfold_status survey_source(source *from) {
    SCOPED_POOL(scratch);
    tensor dense;
    return examine(&scratch, from, &dense);
}

static tenfold_status read_given(source *from, pass_wishes wishes, slab_action *action, void *job) {
    SCOPED_POOL(scratch);
    tensor held;
    TRY(source_hold(&scratch, from, &held));
    return slabs_visit(tensor_slabs(&held), wishes, action, job);
}

static tenfold_status fill_given(source *from, const expansion *with) {
    slab whole = slab_of_tensor(&from->x);
    return expansion_fill_gaps(with, &whole, tensor_slabs(&from->x).workspace_bytes);
}

static tenfold_status adopt_tensor(dataset *data, const tensor *x) {
    slab *whole = NULL;
    TRY(POOL_NEW(data->memory, 1, &whole));
    *whole = slab_of_tensor(x);
    data->state = whole;
    return tree_create(data->memory, x, &data->tree);
}

static tenfold_status condition(const dataset *data) {
    slab *whole = slab_of(data);
    if (data->missing) TRY(POOL_NEW(data->memory, mask_words(box_size(&whole->place)), &whole->mask));
    block_condition(&data->layout.team->cpu, &whole->x.local, whole->mask, data->exponent);
    return TENFOLD_OK;
}

static void restore(void *resource) {
    const dataset *data = resource;
    block_restore(&slab_of(data)->x.local, slab_of(data)->mask, data->exponent);
}

/* Whether dividing by 2^exponent makes some entry underflow, so that it cannot be undone. */
static tenfold_status loses_digits(const tensor *x, int exponent, bool *loses) {
    const block *own = &x->local;
    double least_normal = dtype_is_single(own->type) ? FLT_MIN : DBL_MIN;
    *loses = false;
    if (exponent <= 0) return TENFOLD_OK;
    *loses = elements(own->type)->inspect(box_size(&own->box), own->data).smallest < ldexp(least_normal, exponent);
    return team_any(x->layout.team, loses);
}

static tenfold_status open_conditioned(dataset *data, tensor x) {
    const source *from = data->source;
    bool must_copy = from->lent != NULL;
    if (!must_copy) TRY(loses_digits(&x, data->exponent, &must_copy));
    bool copies = must_copy && x.local.data == from->x.local.data;
    if (must_copy) TRY(check_room_for_copy(&x, copies));
    if (copies) TRY(block_convert(data->memory, &x.local, x.local.type, x.local.storage, &x.local));
    TRY(adopt_tensor(data, &x));
    TRY(condition(data));
    return must_copy ? TENFOLD_OK : pool_defer(data->memory, restore, data);
}

static tenfold_status open_dataset(dataset *data, data_use use) {
    tensor x;
    ceiling *limit = NULL;
    TRY(examine(data->memory, data->source, &x));
    dataset_take_facts(data);
    TRY(data->exponent || data->missing ? open_conditioned(data, x) : adopt_tensor(data, &x));
    if (use.workspace.least == 0) return TENFOLD_OK;
    return team_limit_memory(data->memory, x.layout.team, use.workspace, "beside the tensor, the decomposition",
                             &limit);
}

tenfold_status dataset_of_tensor(pool *owner, const tensor *x, dataset **result) {
    double squares = 0;
    TRY(dataset_create(owner, &dense_storage, x, result));
    TRY(adopt_tensor(*result, x));
    TRY(tensor_squares(x, &squares));
    (*result)->norm = sqrt(squares);
    return TENFOLD_OK;
}

tenfold_status dataset_gather(pool *owner, dataset *data, bool is_wanted, dataset **result) {
    const layout *on = &data->layout;
    box place = is_wanted ? box_whole(on->order, on->shape) : box_nothing(on->order);
    tensor copy = {.layout = layout_solo(on->team, on->order, on->shape)};
    TRY(block_create(owner, dtype_wide(data->type), C_ORDER, &place, &copy.local));
    TRY(data_copy_entries(data, &copy.local, false));
    TRY(dataset_create(owner, &dense_storage, &copy, result));
    (*result)->norm = data->norm;
    (*result)->missing = data->missing;
    TRY(adopt_tensor(*result, &copy));
    return condition(*result);
}

static tenfold_status read_whole(const dataset *data, pass_wishes wishes, slab_action *action, void *job) {
    (void)wishes;
    return action ? action(slab_of(data), job) : TENFOLD_OK;
}

tenfold_status whole_fill(const dataset *data, const filling *with) {
    return slab_fill(slab_of(data), with);
}

static tenfold_status hold(const dataset *data, tensor *result) {
    *result = slab_of(data)->x;
    return TENFOLD_OK;
}

tenfold_status whole_contract(const dataset *data, int mode, const factor *result) {
    return tree_contract(data->tree, mode, result);
}

tenfold_status whole_multiply(pool *owner, const dataset *data, const factor *factors, unsigned modes, tensor *result) {
    return tensor_project_modes(owner, &slab_of(data)->x, factors, modes, result);
}

/* One pass measures and fills. */
tenfold_status whole_residual(const dataset *data, const model *m, bool fills, double *squares) {
    slab whole = *slab_of(data);
    if (data->missing == 0) whole.mask = NULL;
    return model_compare(m, &whole, fills, squares);
}

const storage dense_storage = {.name = "dense",
                               .survey = survey_source,
                               .read_given = read_given,
                               .fill_given = fill_given,
                               .open = open_dataset,
                               .read = read_whole,
                               .fill = whole_fill,
                               .hold = hold,
                               .contract = whole_contract,
                               .multiply = whole_multiply,
                               .residual = whole_residual};
