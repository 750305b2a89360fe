/* The direct methods. Each keeps every finished factor in the section and pauses the run between modes, and makes its
 * model in `owner`. Both are collective. */
#pragma once

#include "solve/driver/method.h"

/* Where each mode's singular vectors are cut off. */
typedef struct truncation {
    const int64_t *ranks; /* or NULL, for ranks that leave room for a joint choice within the budget */
    double budget;        /* the squared error that is allowed, in the data's units */
    bool is_cautious;     /* no mode takes more than a small share of the budget, even of noise that all modes share */
    bool is_for_packing;  /* more is kept, since the quantiser chooses better what to leave out */
} truncation;

/* Under a budget, `spent` receives the squared error. In the first, each factor comes from X itself. In the second, it
 * comes from what the earlier ones have left of X. */
extern const method tucker_hosvd, tucker_sthosvd;
