/* A problem: what a fit minimises, and over which models. */
#pragma once

#include "data/dataset.h"

typedef struct mode_constraint {
    bool nonneg, unimodal, orthogonal, fixed;
    double sparse, smooth; /* the penalties' weights, or 0 */
} mode_constraint;

static inline bool mode_keeps_sign(const mode_constraint *limit) {
    return limit->fixed || limit->nonneg || limit->unimodal;
}

typedef struct constraints {
    mode_constraint modes[MAX_ORDER];
    bool has_nonneg_core; /* of a Tucker model */
} constraints;

/* The least ‖X − model‖² over the observed entries, plus the constraints' penalties, among the models that meet them.
 * A phase that needs other data or other constraints makes another problem. */
typedef struct problem {
    dataset *data;
    constraints constraints;
} problem;

static inline problem least_squares(dataset *data) {
    return (problem){.data = data};
}
