#include "tensor/tensor.h"

#include <limits.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "dist/exchange.h"
#include "dist/memory.h"
#include "gpu/device.h"
#include "kernels/elements.h"

tenfold_status shape_check(int order, const int64_t *shape) {
    if (order < 1 || order > MAX_ORDER) return INVALID("a tensor has 1 to %d modes, not %d", MAX_ORDER, order);
    for (int n = 0; n < order; n++) {
        if (shape[n] < 1) return INVALID("the shape %s has no entries", shape_text(order, shape).text);
        if (shape[n] > INT_MAX)
            return INVALID("the shape %s has a mode longer than the limit of %d", shape_text(order, shape).text,
                           INT_MAX);
    }
    return TENFOLD_OK;
}

tenfold_status layout_choose_for(team *crew, const tenfold_options *options, grid_problem problem, layout *result) {
    int64_t parts[MAX_ORDER] = {0};
    TRY(shape_check(problem.order, problem.shape));
    TRY(grid_choose(options, crew->all.size, problem, parts));
    TRY(team_share(crew, sizeof parts, parts));
    return layout_on_grid(crew, problem.order, problem.shape, parts, result);
}

tenfold_status layout_choose(team *crew, const tenfold_options *options, int order, const int64_t *shape,
                             memory_order storage, layout *result) {
    return layout_choose_for(crew, options, (grid_problem){order, shape, storage, NULL}, result);
}

tensor tensor_outline(const layout *on, tenfold_dtype type, memory_order storage) {
    box own = layout_box(on);
    return (tensor){*on, block_over(type, storage, &own, NULL)};
}

tenfold_status tensor_create(pool *owner, const layout *on, tenfold_dtype type, memory_order storage, tensor *result) {
    box own = layout_box(on);
    result->layout = *on;
    return block_create(owner, type, storage, &own, &result->local);
}

tenfold_status tensor_check_memory(const layout *on, tenfold_dtype type) {
    SCOPED_POOL(scratch);
    char *what = NULL;
    double bytes = (double)dtype_bytes(type);
    for (int n = 0; n < on->order; n++) bytes *= (double)split_count(&on->modes[n]);
    TRY(pool_format(&scratch, &what, "a %s tensor of %s", shape_text(on->order, on->shape).text, dtype_name(type)));
    return team_check_memory(on->team, bytes, what);
}

tenfold_status tensor_create_checked(pool *owner, const layout *on, tenfold_dtype type, memory_order storage,
                                     tensor *result) {
    TRY(tensor_check_memory(on, type));
    return tensor_create(owner, on, type, storage, result);
}

tenfold_status tensor_move(pool *owner, const tensor *x, const layout *to, tenfold_dtype type, memory_order storage,
                           tensor *result) {
    tensor moved;
    TRY(tensor_create(owner, to, type, storage, &moved));
    TRY(exchange(&x->layout.team->all, &x->local, &moved.local));
    *result = moved;
    return TENFOLD_OK;
}

double block_squares(const block *own, int threads) {
    enum { RUNS = 256 }; /* summed in order, so that the result does not depend on the threads */
    int64_t size = box_size(&own->box);
    double sums[RUNS];
    double squares = 0;
#pragma omp parallel for num_threads(threads) if (size > 1 << 18)
    for (int run = 0; run < RUNS; run++) {
        int64_t first = even_split(size, RUNS, run);
        int64_t count = even_split(size, RUNS, run + 1) - first;
        sums[run] = elements(own->type)->squares(count, dtype_advance(own->type, own->data, first));
    }
    for (int run = 0; run < RUNS; run++) squares += sums[run];
    return squares;
}

tenfold_status tensor_add_own_squares(const tensor *x, double *squares) {
    device_tally tally = {0};
    if (x->local.device) TRY(device_inspect(&x->local, 1, &tally));
    *squares += x->local.device ? tally.squares : block_squares(&x->local, x->layout.team->cpu.threads);
    return TENFOLD_OK;
}

tenfold_status tensor_squares(const tensor *x, double *squares) {
    *squares = 0;
    TRY(tensor_add_own_squares(x, squares));
    return team_total(x->layout.team, 1, squares);
}

tenfold_status announce_passes(const layout *on, tenfold_dtype type, double passes, double width) {
    return work_announce(on->team, work_of_pass(type, passes * (double)size_product(on->order, on->shape), width));
}

tenfold_status tensor_densify(pool *owner, const tensor *x, tensor *result) {
    *result = *x;
    if (block_is_dense(&x->local)) {
        result->local = block_over(x->local.type, x->local.storage, &x->local.box, x->local.data);
        return TENFOLD_OK;
    }
    return block_convert(owner, &x->local, x->local.type, x->local.storage, &result->local);
}
