/* Cross-validation. All but the last is local. */
#pragma once

#include "study/study.h"

enum { USUAL_FOLDS = 5 };

/* Refuses more folds than a slice has entries or fibres to share out. */
MUST_CHECK tenfold_status folds_check(const plan *job);

typedef struct held_out {
    double error, spread; /* over all the folds' entries, and its standard error */
    double deviance;      /* NaN for plain least squares */
    double *losses;       /* of each fold: its deviance, or its squares over those of all folds' entries */
} held_out;

/* From one outcome for each fold. */
MUST_CHECK tenfold_status held_out_of(pool *owner, int64_t folds, const outcome *outcomes, held_out *result);
/* NULL gives nulls. */
MUST_CHECK tenfold_status summarise_held_out(json_t *summary, const held_out *found, const plan *job);

/* Adds those of the run's best fit to its summary. */
MUST_CHECK tenfold_status cross_validate(run *r);
