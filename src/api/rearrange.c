/* New tensors of an old one's entries, missing ones included. */
#include "api/handles.h"
#include "base/text.h"
#include "data/stream/slicing.h"
#include "description/slicing.h"
#include "dist/exchange.h"
#include "tensor/slice.h"
#include "tensor/unfold.h"

static tenfold_status unfold(call *c, source *from, int mode) {
    SCOPED_POOL(scratch);
    const tensor *x = &from->x;
    tensor held;
    int64_t shape[2];
    TRY(check_mode(mode, x->layout.order));
    unfolding_shape(x->layout.order, x->layout.shape, mode, shape);
    TRY(call_create_tensor(c, x->local.type, 2, shape, NULL));
    TRY(source_hold(&scratch, from, &held));
    return tensor_unfold(&held, mode, &c->tensor->source.x);
}

tenfold_status tenfold_unfold(const tenfold_tensor *tensor, int mode, tenfold_tensor **unfolding) {
    results wanted = results_cleared((results){.tensor = unfolding});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, unfold(&c, source_of(tensor), mode), wanted);
}

static tenfold_status fold(call *c, source *unfolding, int mode, int order, const int64_t *shape) {
    SCOPED_POOL(scratch);
    const layout *has = &unfolding->x.layout;
    tensor held;
    int64_t needs[2];
    REQUIRE(shape);
    TRY(shape_check(order, shape));
    TRY(check_mode(mode, order));
    unfolding_shape(order, shape, mode, needs);
    if (has->order != 2 || has->shape[0] != needs[0] || has->shape[1] != needs[1])
        return INVALID("mode %d of a %s tensor unfolds to %s, not %s", mode, shape_text(order, shape).text,
                       shape_text(2, needs).text, shape_text(has->order, has->shape).text);
    TRY(call_create_tensor(c, unfolding->x.local.type, order, shape, NULL));
    TRY(source_hold(&scratch, unfolding, &held));
    return tensor_fold(&held, mode, &c->tensor->source.x);
}

tenfold_status tenfold_fold(const tenfold_tensor *unfolding, int mode, int order, const int64_t *shape,
                            tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(unfolding);
    call c = call_begin(unfolding->context);
    return call_end(&c, fold(&c, source_of(unfolding), mode, order, shape), wanted);
}

typedef struct slicing {
    slice part;
    slab result; /* with the modes that the slice drops */
} slicing;

static tenfold_status select_from(const slab *from, void *job) {
    const slicing *wanted = job;
    block own = slab_block(from);
    block held = block_slice(&own, wanted->part.ranges);
    return exchange(&from->x.layout.team->all, &held, &wanted->result.x.local);
}

static tenfold_status subtensor(call *c, source *from, const char *text) {
    slicing wanted;
    layout on;
    TRY(described_parse_slice(source_described(from), text, &wanted.part));
    TRY(slice_layout(c->team, NULL, &wanted.part, &on));
    TRY(call_new_tensor(c));
    TRY(tensor_create_checked(&c->tensor->memory, &on, from->x.local.type, C_ORDER, &c->tensor->source.x));
    TRY(description_of_slice(&c->tensor->memory, source_described(from), &wanted.part, &c->tensor->source.description));
    slab kept = slab_of_tensor(&c->tensor->source.x);
    wanted.result = slice_with_all_modes(&wanted.part, &kept);
    if (stream_reads_slices(from)) return stream_read_slice(from, wanted.part.ranges, &wanted.result.x.local);
    return slabs_visit(source_slabs(from), (pass_wishes){0}, select_from, &wanted);
}

tenfold_status tenfold_subtensor(const tenfold_tensor *tensor, const char *slice, tenfold_tensor **part) {
    results wanted = results_cleared((results){.tensor = part});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, subtensor(&c, source_of(tensor), slice), wanted);
}
