/* Tucker models with non-negative factors, and perhaps a non-negative core. */
#pragma once

#include "solve/btd/coupling.h"
#include "solve/driver/method.h"

/* Alternating non-negative least squares, with momentum. */
extern const method tucker_nonneg_als;

/* Lowers ½ ⟨G, G ×ₙ Cₙ⟩ − ⟨G, projection⟩ over the cores G ≥ 0, where the Cₙ are the coupling's Gram matrices. Local.
 */
MUST_CHECK tenfold_status tucker_descend_on_core(const coupling *c, matrix projection, matrix core);
