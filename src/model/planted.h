/* Random models, and tensors planted from them. Neither depends on the grid. */
#pragma once

#include "model/model.h"
#include "tensor/sparse.h"

/* Gaussian factors and cores, with weights of 1. */
void model_randomise(const model *m, random_key key);

/* The option "shape", checked. */
MUST_CHECK tenfold_status planted_shape(const tenfold_options *options, int *order, int64_t *shape);
/* All that follows is collective. The model that the options describe, in normal form. */
MUST_CHECK tenfold_status plant_model(pool *owner, const model_size *size, const tenfold_options *options,
                                      tenfold_dtype type, const layout *on, model *truth);
/* The tensor that the options describe, as for tenfold_generate, and its model. */
MUST_CHECK tenfold_status plant_tensor(pool *tensor_owner, pool *model_owner, team *crew, tenfold_kind kind,
                                       const tenfold_options *options, tensor *x, model *truth);
/* The same with the option "entries". A place that is drawn twice is listed once. */
MUST_CHECK tenfold_status plant_sparse(pool *tensor_owner, pool *model_owner, team *crew, tenfold_kind kind,
                                       const tenfold_options *options, sparse_tensor *x, model *truth);
/* This process's share of the first so many places, with values of 0. */
MUST_CHECK tenfold_status plant_places(pool *owner, team *crew, const tenfold_options *options, int64_t count,
                                       entry_store **result);
