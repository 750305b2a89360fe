#include "tensor/dataset.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "dist/exchange.h"

/* Single precision must hold the squares of Gram matrices, and double precision the higher powers in the solvers. */
static bool is_moderate(tenfold_dtype type, double magnitude) {
    double limit = dtype_is_single(type) ? 0x1p30 : 0x1p100;
    return magnitude >= 1 / limit && magnitude <= limit;
}

static int64_t place_in_c_order(const tensor *x, int64_t local_index) {
    int64_t place = 0;
    for (int n = 0; n < x->layout.order; n++)
        place = place * x->layout.shape[n] + x->local.box.start[n] +
                local_index / x->local.stride[n] % x->local.box.extent[n];
    return place;
}

static tenfold_status find_infinity(const tensor *x, int64_t *first) {
    const block *own = &x->local;
    int64_t size = box_size(&own->box);
    double least = INFINITY;
    for (int64_t i = 0; i < size; i++)
        if (isinf(elements(own->type)->inspect(1, dtype_advance(own->type, own->data, i)).largest))
            least = fmin(least, (double)place_in_c_order(x, i));
    TRY(group_reduce(&x->layout.team->all, MPI_MIN, 1, &least));
    *first = (int64_t)least;
    return TENFOLD_OK;
}

static tenfold_status sum_observed(const tensor *x, tensor_facts *facts) {
    const block *own = &x->local;
    int64_t missing = 0;
    double squares =
        elements(own->type)->observed_squares(box_size(&own->box), own->data, ldexp(1, -facts->exponent), &missing);
    double sums[2] = {squares, (double)missing};
    TRY(team_total(x->layout.team, 2, sums));
    facts->norm = sqrt(sums[0]);
    facts->missing = (int64_t)sums[1];
    return TENFOLD_OK;
}

/* The slow way, for a tensor with infinities or an extreme magnitude. */
static tenfold_status inspect_tensor(const tensor *x, tensor_facts *facts) {
    const block *own = &x->local;
    int64_t size = box_size(&own->box);
    survey found = elements(own->type)->inspect(size, own->data);
    TRY(group_reduce(&x->layout.team->all, MPI_MAX, 1, &found.largest));
    if (isinf(found.largest))
        TRY(find_infinity(x, &facts->first_infinity));
    else if (found.largest > 0 && !is_moderate(own->type, found.largest))
        facts->exponent = (int)fmax(ilogb(found.largest), -1022);
    double least_normal = dtype_is_single(own->type) ? FLT_MIN : DBL_MIN;
    facts->shift_loses_digits = facts->exponent > 0 && found.smallest < ldexp(least_normal, facts->exponent);
    TRY(team_any(x->layout.team, &facts->shift_loses_digits));
    return sum_observed(x, facts);
}

tenfold_status tensor_find_facts(const tensor *dense, tensor_facts *facts) {
    double squares = 0;
    TRY(tensor_squares(dense, &squares));
    tensor_facts found = {.known = true, .norm = sqrt(squares), .first_infinity = -1};
    if (isnan(found.norm)) TRY(sum_observed(dense, &found));
    if (!is_moderate(dense->local.type, found.norm)) TRY(inspect_tensor(dense, &found));
    *facts = found;
    return TENFOLD_OK;
}

static tenfold_status refuse_infinity(const tenfold_tensor *source) {
    const layout *on = &source->x.layout;
    label index = {""};
    size_t used = 0;
    for (int n = 0; n < on->order; n++) {
        int64_t i = source->facts.first_infinity / size_product(on->order - n - 1, on->shape + n + 1) % on->shape[n];
        used += (size_t)snprintf(index.text + used, sizeof index.text - used, "%s%" PRId64, n ? ", " : "", i);
    }
    return INVALID("%s: the entry at (%s) is infinite as a %s", source->name, index.text,
                   dtype_name(source->x.local.type));
}

tenfold_status tensor_densify(pool *owner, const tensor *x, tensor *result) {
    *result = *x;
    if (block_is_dense(&x->local)) {
        result->local = block_over(x->local.type, x->local.storage, &x->local.box, x->local.data);
        return TENFOLD_OK;
    }
    return block_convert(owner, &x->local, x->local.type, x->local.storage, &result->local);
}

static void restore_tensor(void *resource) {
    const dataset *data = resource;
    const block *own = &data->x.local;
    if (data->exponent) elements(own->type)->shift(box_size(&own->box), own->data, data->exponent);
    if (data->mask) elements(own->type)->set_missing(box_size(&own->box), own->data, data->mask, NAN);
}

static tenfold_status condition_in_place(pool *owner, dataset *data, bool restore) {
    const block *own = &data->x.local;
    int64_t size = box_size(&own->box);
    dataset *changes = NULL;
    TRY(POOL_NEW(owner, 1, &changes));
    if (data->missing) TRY(POOL_NEW(owner, mask_words(size), &data->mask));
    *changes = (dataset){.x = data->x};
    if (restore) TRY(pool_defer(owner, restore_tensor, changes));
    if (data->mask) elements(own->type)->take_missing(size, own->data, data->mask);
    if (data->exponent) elements(own->type)->shift(size, own->data, -data->exponent);
    *changes = *data;
    return TENFOLD_OK;
}

/* Collective, though only some processes may want the copy. */
static tenfold_status check_room_for_copy(const tensor *x, bool is_wanted) {
    double bytes = (double)box_size(&x->local.box) * (double)dtype_bytes(x->local.type);
    return team_check_memory(x->layout.team, is_wanted ? bytes : 0, "a working copy of the tensor");
}

tenfold_status tensor_examine(pool *owner, tenfold_tensor *source, tensor *dense) {
    bool stale = source->lent || source->exposed || !source->facts.known;
    TRY(team_any(source->x.layout.team, &stale));
    if (source->lent) TRY(check_room_for_copy(&source->x, !block_is_dense(&source->x.local)));
    TRY(tensor_densify(owner, &source->x, dense));
    if (stale) TRY(tensor_find_facts(dense, &source->facts));
    return source->facts.first_infinity >= 0 ? refuse_infinity(source) : TENFOLD_OK;
}

tenfold_status dataset_open(pool *owner, tenfold_tensor *source, dataset *result) {
    const tensor_facts *facts = &source->facts;
    tensor x;
    TRY(tensor_examine(owner, source, &x));
    *result = (dataset){.x = x, .exponent = facts->exponent, .norm = facts->norm, .missing = facts->missing};
    if (facts->exponent == 0 && facts->missing == 0) return TENFOLD_OK;
    if (!source->lent && !facts->shift_loses_digits) return condition_in_place(owner, result, true);
    bool needs_copy = x.local.data == source->x.local.data;
    TRY(check_room_for_copy(&x, needs_copy));
    if (needs_copy) TRY(block_convert(owner, &x.local, x.local.type, x.local.storage, &result->x.local));
    return condition_in_place(owner, result, false);
}

tenfold_status dataset_of_tensor(const tensor *x, dataset *result) {
    double squares = 0;
    TRY(tensor_squares(x, &squares));
    *result = (dataset){.x = *x, .norm = sqrt(squares)};
    return TENFOLD_OK;
}

tenfold_status dataset_gather(pool *owner, const dataset *data, dataset *result) {
    const layout *on = &data->x.layout;
    const block *own = &data->x.local;
    box place = team_is_root(on->team) ? box_whole(on->order, on->shape) : box_nothing(on->order);
    *result = (dataset){
        .x.layout = layout_solo(on->team, on->order, on->shape), .norm = data->norm, .missing = data->missing};
    TRY(block_create(owner, dtype_wide(own->type), C_ORDER, &place, &result->x.local));
    if (data->mask) elements(own->type)->set_missing(box_size(&own->box), own->data, data->mask, NAN);
    TRY(exchange(&on->team->all, own, &result->x.local));
    dataset_clear_missing(data);
    return condition_in_place(owner, result, false);
}

void dataset_clear_missing(const dataset *data) {
    const block *own = &data->x.local;
    if (data->mask) elements(own->type)->set_missing(box_size(&own->box), own->data, data->mask, 0);
}

double dataset_observed_share(const dataset *data) {
    int64_t entries = size_product(data->x.layout.order, data->x.layout.shape);
    return (double)(entries - data->missing) / (double)entries;
}

/* From a working copy to the block that it was made of. */
static void copy_filling(const dataset *data, const block *to) {
    const block *own = &data->x.local;
    int64_t size = box_size(&own->box);
    elements(own->type)->shift(size, own->data, data->exponent);
    for (int64_t i = 0; (i = mask_find(data->mask, true, i, size)) < size; i++)
        memcpy(dtype_advance(own->type, to->data, i), dtype_advance(own->type, own->data, i),
               (size_t)dtype_bytes(own->type));
}

void dataset_keep_filling(const dataset *data, tenfold_tensor *source) {
    if (!data->mask) return;
    if (data->x.local.data != source->x.local.data) copy_filling(data, &source->x.local);
    memset(data->mask, 0, (size_t)mask_words(box_size(&data->x.local.box)) * sizeof *data->mask);
    source->facts.known = false;
}

tenfold_status dataset_check_signal(const dataset *data, const char *name) {
    if (data->norm > 0) return TENFOLD_OK;
    if (data->missing == size_product(data->x.layout.order, data->x.layout.shape))
        return INVALID("%s: every entry is missing (NaN)", name);
    return INVALID("%s: every %sentry is zero, so there is nothing to fit", name, data->missing ? "observed " : "");
}
