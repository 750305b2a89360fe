/* Core consistency (CORCONDIA). */
#pragma once

#include "solve/driver/run.h"

/* 100 (1 − ‖G − I‖² / R), where G = X ×ₙ Aₙ† with the weights spread evenly over the modes, and I is the superdiagonal
 * of ones. Missing entries take the model's values. Costs a pass over the tensor. Collective. */
MUST_CHECK tenfold_status cp_core_consistency(const run *r, const model *m, double *percent);
