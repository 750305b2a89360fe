/* The direct methods. Each keeps every finished factor in the section and pauses the run between modes, and makes its
 * model in `owner`. Both are collective. */
#pragma once

#include "solve/driver/run.h"

/* Where each mode's singular vectors are cut off. */
typedef struct truncation {
    const int64_t *ranks; /* or NULL, for ranks that leave room for a joint choice within the budget */
    double budget;        /* the squared error that is allowed, in the data's units */
    bool is_cautious;     /* no mode takes more than a small share of the budget, even of noise that all modes share */
    bool is_for_packing;  /* more is kept, since the quantiser chooses better what to leave out */
} truncation;

/* Each factor comes from X itself. The error is sure to be within the budget only if the truncation is cautious. */
MUST_CHECK tenfold_status tucker_hosvd(pool *owner, run *r, const section *on, const truncation *goal, model *result);
/* Each factor comes from what the earlier ones have left of X. Under a budget, `spent` receives the part it used. */
MUST_CHECK tenfold_status tucker_sthosvd(pool *owner, run *r, const section *on, const truncation *goal, model *result,
                                         double *spent);

/* The mode that ST-HOSVD takes next from a tensor of that shape, among those whose bits are not set in `done`. `ranks`
 * is NULL if they are not known. */
int sthosvd_next_mode(int order, const int64_t *shape, const int64_t *ranks, unsigned done);
