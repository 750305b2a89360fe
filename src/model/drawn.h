/* Planted CP models whose entries are drawn under the option "loss". No grid affects them. All is collective. */
#pragma once

#include "model/loss.h"
#include "model/model.h"
#include "tensor/sparse.h"

/* Refuses the options that do not go with it. */
MUST_CHECK tenfold_status planted_loss(const tenfold_options *options, tenfold_kind kind, loss *result);
/* Turns a planted model into one that suits the loss, which it then remembers. */
MUST_CHECK tenfold_status plant_for_loss(pool *owner, loss by, const tenfold_options *options, model *truth);

/* Replace that model's values by entries that are drawn about them. Local. */
void draw_block(const model *truth, const tenfold_options *options, const block *x);
void draw_list(const model *truth, const tenfold_options *options, const entry_list *x);

/* Poisson counts among zeros: as many events as the option "entries" says, each at a place that the model chooses. */
MUST_CHECK tenfold_status plant_events(pool *tensor_owner, pool *model_owner, team *crew, const model_size *size,
                                       const tenfold_options *options, sparse_tensor *x, model *truth);
