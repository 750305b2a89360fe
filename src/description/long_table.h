/* The description of a long table, from a file or from memory, once its modes' labels are in order. */
#pragma once

#include "base/options.h"
#include "description/description.h"

typedef struct long_table {
    json_t *description;
    int order;
    int64_t shape[MAX_ORDER];
    double entries;
    bool unlisted_are_missing;
    /* The index that each label has, by the number that it came with. NULL for the variables' mode. */
    int32_t *places[MAX_ORDER];
    int64_t label_counts[MAX_ORDER];
} long_table;

/* Settles its shape, and adds a warning of any doubt. Where unlisted entries are zeros, whole slices may be unlisted,
 * so a table beside a model takes the model's labels. `model` may be NULL. */
MUST_CHECK tenfold_status long_table_finish(long_table *table, const described *model, const tenfold_options *options);
