/* ALS under constraints and over the observed entries. A sweep solves for each factor that is not fixed, and then for
 * the weights. With unit columns aᵣⁿ it lowers
 *
 *     ‖X − model‖² + Σₙ Σᵣ (2 l1ₙ λᵣ ‖aᵣⁿ‖₁ + smoothₙ λᵣ² ‖second differences of aᵣⁿ‖²),
 *
 * which no move of scale between the modes can change. */
#pragma once

#include "solve/driver/iterate.h"

/* Their settings are the `constraints`. The start meets them, with unit columns and weights ≥ 0. */
extern const method cp_constrained_als, cp_extrapolated_constrained_als;
