/* What the optimisers share: trying points along a direction from the present one. All is collective. */
#pragma once

#include "solve/optimise/objective.h"

typedef struct walk {
    fit *fit;
    objective goal;
    unknowns gradient; /* between steps, that of the present point */
    unknowns origin, direction;
    double error, uncertainty; /* the fit's, at the origin */
} walk;

/* Measures the fit's model, and finds its gradient. */
MUST_CHECK tenfold_status walk_begin(fit *f, const section *on, const objective *goal, walk *w);
/* Makes the present point the origin. */
void walk_set_out(walk *w);
/* Moves to origin + length × direction. `fall` is that of the loss, and −∞ where the loss is not finite. `noise` is how
 * much of it may be rounding. */
MUST_CHECK tenfold_status walk_try(walk *w, double length, double *fall, double *noise);
/* Goes back to the origin, with its error and gradient. */
MUST_CHECK tenfold_status walk_return(walk *w);
/* Whether rounding would hide a fall of the loss of this size, however it was measured. */
bool walk_is_futile(const walk *w, double fall);

/* From the origin, where the direction has a negative `slope`, finds a point that meets the strong Wolfe conditions,
 * and its gradient. `length` is the first one to try, or 0 for a guess, and then the one that was taken: 0 if none
 * lowers the loss. */
MUST_CHECK tenfold_status walk_search(walk *w, double slope, double *length);
