/* A model's loss and deviance in a summary. */
#pragma once

#include "base/json.h"
#include "data/misfit.h"

/* Adds "loss" and "deviance", "weighted" if it is, and for an estimate "deviance_spread" and a warning. The totals are
 * in the misfit's units. Local. */
MUST_CHECK tenfold_status summarise_deviance(json_t *summary, const misfit *of, misfit_totals found);
/* The same for plain least squares, from the root of the squares. */
MUST_CHECK tenfold_status summarise_squares(json_t *summary, double root, int exponent);
