/* Factors whose columns each have one peak. That ties a column's rows together, so every process works on the whole
 * factor. Both functions are collective, and for real factors. */
#pragma once

#include "solve/constraints/program.h"

/* Improves a feasible `b` a column at a time (Bro and Sidiropoulos, "Least squares algorithms under unimodality and
 * non-negativity constraints", 1998). An l1 penalty needs `nonneg`. */
MUST_CHECK tenfold_status solve_unimodal(const factor *b, const factor_problem *p, const shifts *added);

/* Replaces each column by the nearest unimodal one. Unless `is_flipped` is NULL, that may be the nearest to its
 * negative, which is then noted there. */
MUST_CHECK tenfold_status factor_make_unimodal(const factor *a, bool nonneg, bool *is_flipped);
