/* One sweep of ALS under constraints and over the observed entries. With unit columns aᵣⁿ it lowers
 *
 *     ‖X − model‖² + Σₙ Σᵣ (2 l1ₙ λᵣ ‖aᵣⁿ‖₁ + smoothₙ λᵣ² ‖second differences of aᵣⁿ‖²),
 *
 * which no move of scale between the modes can change. All is collective. */
#pragma once

#include "solve/constraint.h"
#include "solve/cp/system.h"

typedef struct sweeper {
    const dataset *data;
    cp_system *system;
    constraints limits;
    /* For each mode and component, the penalty's coefficients of 2 λᵣ and of λᵣ². */
    double *linear[MAX_ORDER], *square[MAX_ORDER];
} sweeper;

/* For a fit whose model has unit columns and weights ≥ 0. Takes over the run's tree. The gaps are left out of the
 * equations if the data keeps zeros there, and otherwise count with the values that they hold. */
MUST_CHECK tenfold_status sweeper_create(pool *owner, fit *f, const constraints *limits, sweeper **result);
/* To be called when the factors have been changed from outside. */
MUST_CHECK tenfold_status sweeper_refresh(const sweeper *s);
/* Solves for each factor that is not fixed, and then for the weights. Sets the fit's error and penalty. A column that
 * would vanish keeps its direction and gets a weight of 0, from which it may recover. */
MUST_CHECK tenfold_status sweeper_sweep(const sweeper *s, fit *f);
/* The penalties of the present model, relative to ‖X‖². */
double sweeper_penalty(const sweeper *s);
