/* The order of labels that come in none, as those of a table's column do. */
#pragma once

#include "base/pool.h"
#include "description/description.h"

typedef struct unordered_labels {
    const char *title; /* for messages, such as "the column site" */
    int64_t count;
    const char *const *texts; /* which all differ */
    const double *values;     /* of those that are numbers, and NaN for the others; NULL if all are to stay texts */
    const char *dates;        /* the option of that name, or NULL */
} unordered_labels;

/* Gives a mode these labels: numbers by their values, then dates by their time, and then other
 * texts by their code points. They are numbers there unless one would lose its spelling. `places` receives the index of
 * each. Refuses dates whose order is in doubt, and adds any other doubt to the "warnings" of `notes`. */
MUST_CHECK tenfold_status labels_put_in_order(unordered_labels given, json_t *mode, json_t *notes, int32_t *places);
