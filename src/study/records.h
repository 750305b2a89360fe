/* Outcomes as runs of numbers, in which form processes exchange them and a checkpoint holds them. All is local. */
#pragma once

#include "study/trial.h"

/* Where one lies in such a list. */
typedef struct record {
    double key; /* of its trial */
    int64_t length;
    const double *numbers;
} record;

/* The model goes in only if it `is_whole` on this process. */
MUST_CHECK tenfold_status record_append(pool *owner, double key, const outcome *found, bool is_whole, series *list);
/* Refuses one that runs past the list's end. */
MUST_CHECK tenfold_status record_at(const series *list, int64_t place, record *result);
findings record_findings(const record *from);
bool record_has_model(const record *from);
/* The model has the trial's size, and gets this process's rows on the layout. It is NULL if the record has none. */
MUST_CHECK tenfold_status record_read(pool *owner, const record *from, const model_size *size, tenfold_dtype type,
                                      const layout *on, outcome *result);
