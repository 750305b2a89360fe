/* What the optimisers share: trying points along a direction from the present one. All is collective. */
#pragma once

#include "solve/optimise/objective.h"

typedef struct line_search {
    fit *fit;
    objective goal;
    unknowns gradient; /* between steps, that of the present point */
    unknowns origin, direction;
    double error, objective, uncertainty; /* the fit's, at the origin */
} line_search;

/* Measures the fit's model, and finds its gradient. */
MUST_CHECK tenfold_status line_search_begin(fit *f, const section *on, const objective *goal, line_search *line);
/* Makes the present point the origin. */
void line_search_set_origin(line_search *line);
/* Moves to origin + length × direction. `fall` is that of the loss, and −∞ where the loss is not finite. `noise` is how
 * much of it may be rounding. */
MUST_CHECK tenfold_status line_search_try(line_search *line, double length, double *fall, double *noise);
/* Goes back to the origin, with its error and gradient. */
MUST_CHECK tenfold_status line_search_go_back(line_search *line);
/* Whether rounding would hide a fall of the loss of this size, however it was measured. */
bool line_search_is_futile(const line_search *line, double fall);

/* From the origin, where the direction has a negative `slope`, finds a point that meets the strong Wolfe conditions,
 * and its gradient. `length` is the first one to try, or 0 for a guess, and then the one that was taken: 0 if none
 * lowers the loss. */
MUST_CHECK tenfold_status line_search_wolfe(line_search *line, double slope, double *length);
