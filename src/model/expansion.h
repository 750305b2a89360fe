/* A finished model's values in the user's units: offset + scale × terms + corrections, and NaN under the mask. A loss's
 * link turns the terms into means. All is collective. */
#pragma once

#include "model/extras.h"

/* A model that is ready to give those values on some layout. */
typedef struct expansion {
    model terms;
    int exponent; /* the user's terms are 2^exponent times these */
    model_extras extras;
    const selection *selected; /* of the mask and the corrections, or NULL for all */
} expansion;

/* Refuses one that would not fit beside the bytes of a pass over the tensor. */
MUST_CHECK tenfold_status expansion_check_memory(const model *m, const selection *s, tenfold_dtype type,
                                                 const layout *to, double pass_bytes);
/* One for a selection of the model's tensor, or for NULL the whole. It shares nothing with the model. */
MUST_CHECK tenfold_status expansion_create(pool *owner, const model *m, const selection *s, tenfold_dtype type,
                                           const layout *to, bool keeps_mask, expansion **result);

/* Overwrites a slab. */
MUST_CHECK tenfold_status expansion_write(const expansion *e, const slab *part);
/* The same for a wide list of zeros, within the process's block. */
MUST_CHECK tenfold_status expansion_write_listed(const expansion *e, const entry_list *list);
/* Overwrites only its NaN entries. */
MUST_CHECK tenfold_status expansion_fill_gaps(const expansion *e, const slab *part, double workspace_bytes);

/* What values at a list of places take: a model that is whole on each process, and for each place its value in two
 * precisions and its part in a sort. Local. */
double expansion_whole_bytes(const model *m);
enum { LISTED_VALUE_BYTES = 40 };
