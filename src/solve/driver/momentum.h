/* Nesterov's momentum with restarts, for the alternating methods.
 *
 * Sweep k begins at Mₖ + βₖ (Mₖ − Mₖ₋₁), where βₖ = (k − 1) / (k + 2), and k is set back when a sweep fails. Filling
 * the gaps with the model's values is a gradient step on them, so a method that cannot extrapolate its model still
 * gains from extrapolated gaps. */
#pragma once

#include "solve/driver/fit.h"

bool momentum_applies(const fit *f);
/* Takes the place of the method's step. The objective never rises. Collective. */
MUST_CHECK tenfold_status momentum_step(fit *f);
