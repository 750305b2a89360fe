/* A model's factors as a long CSV table, for R and spreadsheets. It cannot be read back as a model. */
#pragma once

#include "io/container.h"
#include "model/model.h"

/* By its extension. */
bool path_is_of_loadings(const char *path);

/* The rows of one factor, or of one of its stretches. */
typedef struct loadings {
    const char *part; /* or NULL */
    int mode;
    const json_t *shown; /* the rows' labels, from the place `first` on */
    int64_t first;
    const json_t *described;     /* the mode, or NULL */
    matrix values, lower, upper; /* the last two may have no data */
    const double *weights;       /* of the columns, or NULL */
    const int64_t *terms;        /* that each column belongs to, or NULL */
} loadings;

/* The file appears whole or not at all. Only the root's list counts. Collective. */
MUST_CHECK tenfold_status loadings_write(team *crew, int64_t count, const loadings *list, const char *path);

/* Lists a model's factors, whole on every process. Collective. */
MUST_CHECK tenfold_status loadings_of_model(pool *owner, const model *m, const json_t *meta, int64_t *count,
                                            loadings **list);
