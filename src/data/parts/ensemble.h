/* Coupled tensors. A source of them only lists them. A dataset of them has the layout of their stacked model
 * (model/coupled.h), and of all operations only the residual. Whatever returns a status is collective. */
#pragma once

#include "data/misfit.h"
#include "model/stack.h"

typedef struct member_data {
    dataset *data;
    const weighting *weights;
    const misfit *misfit;
    /* Of its deviance and of its squares, in its dataset's units. With them, the parts' squared norms add up to 1. */
    double weight, error_weight;
} member_data;

typedef struct ensemble {
    const stack *stack;
    member_data *members;
    scaling **scalings; /* as in model_extras */
} ensemble;

/* Makes and prepares its misfit. `weight` and `error_weight` are left at 0, for the caller to set. */
MUST_CHECK tenfold_status member_data_create(pool *owner, dataset *data, loss by, const weighting *weights,
                                             int64_t seed, member_data *result);

/* The weighted sums over the parts. */
MUST_CHECK tenfold_status ensemble_measure(const ensemble *all, const model *m, misfit_totals *result);

/* Makes a source from source_in_memory that of these parts, which must outlive it. */
MUST_CHECK tenfold_status source_of_parts(int64_t count, source *const *parts, source *result);

/* `from` has the description and the fingerprint of the whole. */
MUST_CHECK tenfold_status dataset_of_ensemble(pool *owner, source *from, const ensemble *all, dataset **result);

/* What a part's weights in a stacked model are multiplied by, for its dataset. Local. */
double ensemble_unit(const ensemble *all, int64_t part);
