/* Weights that follow from other weights. */
#include "data/weights.h"
#include "dist/exchange.h"
#include "linalg/fibre.h"

typedef struct sliced_weights {
    const weighting *of;
    int mode;
    range slices;
    const double *counts;
} sliced_weights;

static tenfold_status fetch_slices(const void *state, const block *wanted) {
    SCOPED_POOL(scratch);
    const sliced_weights *s = state;
    block span = *wanted;
    block found;
    if (box_size(&wanted->box) == 0) return TENFOLD_OK;
    span.box.start[s->mode] = s->slices.start + s->slices.step * wanted->box.start[s->mode];
    span.box.extent[s->mode] = s->slices.step * (wanted->box.extent[s->mode] - 1) + 1;
    TRY(weights_over(&scratch, s->of, &span, &found));
    found.box = wanted->box;
    found.stride[s->mode] *= s->slices.step;
    block_copy(wanted, &found);
    fibre_values weights;
    for (fibre along = fibre_first(wanted); s->counts && along.count > 0; fibre_next(&along)) {
        fibre_load(&along, wanted, weights);
        for (int64_t i = 0; i < along.count; i++)
            weights[i] *= s->counts[along.index[s->mode] + (along.mode == s->mode ? i : 0)];
        fibre_store(&along, weights, wanted);
    }
    return TENFOLD_OK;
}

tenfold_status weights_of_slices(pool *owner, const weighting *weights, const layout *on, int mode, range slices,
                                 const double *counts, const weighting **result) {
    weighting *derived = NULL;
    sliced_weights *state = NULL;
    TRY(POOL_NEW(owner, 1, &derived));
    TRY(POOL_NEW(owner, 1, &state));
    *state = (sliced_weights){weights, mode, slices, counts};
    *result = derived;
    derived->repeated_modes = (weights ? weights->repeated_modes : every_mode(on->order)) & ~(1U << mode);
    box vector = box_collapse(box_whole(on->order, on->shape), derived->repeated_modes);
    if (!weights) derived->held = block_over(TENFOLD_FLOAT64, C_ORDER, &vector, counts);
    derived->fetch = fetch_slices;
    derived->state = state;
    return TENFOLD_OK;
}

tenfold_status weights_gather(pool *owner, const weighting *weights, const layout *on, const weighting **result) {
    box whole = box_collapse(box_whole(on->order, on->shape), weights->repeated_modes);
    block own = weights->held;
    weighting *copy = NULL;
    TRY(POOL_NEW(owner, 1, &copy));
    *copy = *weights;
    *result = copy;
    TRY(block_create(owner, own.type, own.storage, &whole, &copy->held));
    for (int n = 0; n < on->order; n++)
        if (weights->repeated_modes & 1U << n && on->modes[n].along.rank != 0) own.box = box_nothing(on->order);
    return exchange(&on->team->all, &own, &copy->held);
}
