/* New tensors of an old one's entries, missing ones included. */
#include "api/handles.h"
#include "base/text.h"
#include "dist/exchange.h"
#include "tensor/slice.h"
#include "tensor/unfold.h"

static tenfold_status unfold(call *c, const tensor *x, int mode) {
    int64_t shape[2];
    TRY(check_mode(mode, x->layout.order));
    unfolding_shape(x->layout.order, x->layout.shape, mode, shape);
    TRY(call_create_tensor(c, x->local.type, 2, shape, NULL));
    return tensor_unfold(x, mode, &c->tensor->x);
}

tenfold_status tenfold_unfold(const tenfold_tensor *tensor, int mode, tenfold_tensor **unfolding) {
    results wanted = results_cleared((results){.tensor = unfolding});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, unfold(&c, &tensor->x, mode), wanted);
}

static tenfold_status fold(call *c, const tensor *unfolding, int mode, int order, const int64_t *shape) {
    const layout *has = &unfolding->layout;
    int64_t needs[2];
    REQUIRE(shape);
    TRY(shape_check(order, shape));
    TRY(check_mode(mode, order));
    unfolding_shape(order, shape, mode, needs);
    if (has->order != 2 || has->shape[0] != needs[0] || has->shape[1] != needs[1])
        return INVALID("mode %d of a %s tensor unfolds to %s, not %s", mode, shape_text(order, shape).text,
                       shape_text(2, needs).text, shape_text(has->order, has->shape).text);
    TRY(call_create_tensor(c, unfolding->local.type, order, shape, NULL));
    return tensor_fold(unfolding, mode, &c->tensor->x);
}

tenfold_status tenfold_fold(const tenfold_tensor *unfolding, int mode, int order, const int64_t *shape,
                            tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(unfolding);
    call c = call_begin(unfolding->context);
    return call_end(&c, fold(&c, &unfolding->x, mode, order, shape), wanted);
}

static tenfold_status subtensor(call *c, const tensor *x, const char *text) {
    slice part;
    tensor with_all_modes;
    TRY(slice_parse(text, x->layout.order, x->layout.shape, &part));
    TRY(call_new_tensor(c));
    TRY(slice_create_tensor(&c->tensor->memory, c->team, NULL, &part, x->local.type, &c->tensor->x, &with_all_modes));
    block held = block_slice(&x->local, part.ranges);
    return exchange(&c->team->all, &held, &with_all_modes.local);
}

tenfold_status tenfold_subtensor(const tenfold_tensor *tensor, const char *slice, tenfold_tensor **part) {
    results wanted = results_cleared((results){.tensor = part});
    REQUIRE(tensor);
    call c = call_begin(tensor->context);
    return call_end(&c, subtensor(&c, &tensor->x, slice), wanted);
}
