/* A problem: what a fit minimises, and over which models. */
#pragma once

#include "data/dataset.h"
#include "data/misfit.h"

typedef struct mode_constraint {
    bool nonneg, unimodal, orthogonal, fixed;
    double sparse, smooth; /* the penalties' weights, or 0 */
} mode_constraint;

static inline bool mode_keeps_sign(const mode_constraint *limit) {
    return limit->fixed || limit->nonneg || limit->unimodal;
}

/* Otherwise each row of the factor is a problem of its own. */
static inline bool mode_ties_rows(const mode_constraint *limit) {
    return limit->orthogonal || limit->unimodal || limit->smooth > 0;
}

typedef struct constraints {
    mode_constraint modes[MAX_ORDER];
    bool has_nonneg_core; /* of a Tucker model */
} constraints;

/* What holds a model back where the data do not. All zeros is none. See prior.h. */
typedef struct prior {
    double ridge;        /* a fixed weight on the terms' squares */
    const model *centre; /* or a CP model on the data's layout, toward which a fit is pulled */
    double centre_squares;
    double spread;       /* ‖X − the slices' means‖² over the observed entries */
    bool is_informed;    /* the centre is a regularised fit, and not just those means */
    bool is_firm;        /* a fit strayed even from that, as a constraint can make it */
    double centre_error; /* on the observed entries, relative to ‖X‖ */
    bool evens_out;      /* pseudo-counts keep a positive model's factors above 0: see loss/shrinkage.h */
} prior;

/* The least ‖X − model‖² over the observed entries, plus the penalties of the constraints and the prior, among the
 * models that meet the constraints. A phase that needs other data or other constraints makes another problem. */
typedef struct problem {
    dataset *data;
    constraints constraints;
    prior prior;
    const misfit *misfit;    /* of that data. If set, its deviance takes the place of the squares */
    const struct run *parts; /* of coupled tensors: a run with each one's own problem */
} problem;

static inline problem least_squares(dataset *data) {
    return (problem){.data = data};
}
