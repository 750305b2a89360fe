/* Norms and distances of models, from their factors and cores alone. The models share a layout, and a large core has
 * orthonormal factors. All is collective, with the same result everywhere. */
#pragma once

#include "model/model.h"

/* ‖model‖², and Σ ‖term‖². */
MUST_CHECK tenfold_status model_squares(const model *m, double *whole, double *by_terms);
/* Re ⟨m, cp⟩, for a CP model. */
MUST_CHECK tenfold_status model_inner_with_cp(const model *m, const model *cp, double *inner);
/* cp ×ₙ Uₙᴴ in the modes whose bits are set, as a new tensor with the layout, type and memory order of `like`. */
MUST_CHECK tenfold_status cp_project(pool *owner, const model *cp, const factor *factors, unsigned modes,
                                     const tensor *like, tensor *result);
