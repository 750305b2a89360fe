/* CP by alternating least squares. */
#pragma once

#include "solve/cp/system.h"

/* Both need a complete tensor, and a start whose columns have moderate norms. The second has momentum. */
extern const method cp_als, cp_extrapolated_als;

/* Aₙ = Mₙ Vₙ†, and then the column norms move into the weights. Collective. */
MUST_CHECK tenfold_status cp_als_update(cp_system *s, int mode);
/* Updates each mode in turn, and sets the error of the fit whose system that is. */
MUST_CHECK tenfold_status cp_als_sweep(cp_system *s, fit *f);
