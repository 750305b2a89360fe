/* The scores of new samples: the rows of one factor that fit them best, with all else of a model held. */
#pragma once

#include "solve/driver/problem.h"

/* What a model's own samples say of new ones. Its numbers are in the new data's units. */
typedef struct training {
    const model *model;
    int mode;
    constraints constraints;
    double ridge; /* the fixed weight that it was fitted with */
    double noise; /* the mean square of its residuals, or 0 if that is not known */
} training;

/* `m` is the trained model on the problem's layout, and receives the factor of `mode`. Collective. */
MUST_CHECK tenfold_status find_scores(const problem *posed, const training *known, const model *m, int mode);

/* Whether the problem must have a misfit for that, even under plain least squares. Local. */
bool scores_need_misfit(const dataset *data, const model *m);
