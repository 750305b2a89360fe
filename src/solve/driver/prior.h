/* The prior's part in a fit. With r² = ‖X − M‖² over the observed entries, and their share p of all, a fit minimises
 *
 *     r² + W p Σ ‖term‖²                  under a fixed ridge W,
 *     r² (1 + q),  q = k ‖M − C‖²         under a prior with the centre C.
 *
 * The second is multiplicative regularisation (van den Berg and Abubakar, 2001). At a given model it has the gradient
 * of
 *
 *     r² + μ ‖M − C‖²,  μ = k r² / (1 + q),
 *
 * so the pull follows the noise, and data without noise are fitted exactly. That is least squares on the blend
 * (X + μ C) / (1 + μ), which a method gets as its data. ‖M − C‖ is over all entries, so it bounds the values in the
 * gaps. All is local. */
#pragma once

#include "solve/driver/problem.h"

static inline bool prior_is_present(const prior *held) {
    return held->ridge > 0 || held->centre;
}

/* What it shrinks toward, for the summary. */
static inline const char *prior_target(const prior *held) {
    if (held->evens_out) return "even factors";
    return held->is_informed ? "a regularised fit" : held->centre ? "the slices' means" : "zero";
}

/* The numbers of such a model that a fit is free to choose, over the observed entries. */
double problem_load(const problem *posed, const model_size *size);

typedef struct prior_strength {
    double ridge;       /* W p */
    double precision;   /* k */
    double least_error; /* is added to the relative r² in front of q, where the model could interpolate any data */
} prior_strength;

prior_strength prior_strength_for(const problem *posed, const model_size *size);
