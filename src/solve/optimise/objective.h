/* What a model tells the optimisers. They minimise the loss ½ fit_objective², which without a prior is ½‖X − model‖² /
 * ‖X‖², over a fit's model in place. Their steps are round in the unknowns, so these should start out at like
 * magnitudes. */
#pragma once

#include "solve/driver/iterate.h"
#include "solve/optimise/unknowns.h"

/* All the functions are collective. */
typedef struct objective {
    unknowns point; /* a view of the fit's model */
    void *context;

    /* The point has moved: sets the fit's error, by fit_estimate or fit_measure. */
    tenfold_status (*measure)(void *context);
    /* Comes after `measure`, at the same point. Missing entries then hold the model's values, so the formula for
     * complete data is right for them too. A complex entry is ∂/∂Re + i ∂/∂Im. */
    tenfold_status (*gradient)(void *context, const unknowns *result);

    /* For Gauss-Newton alone, with J the Jacobian of model / ‖X‖ over all entries. `linearise` comes before the other
     * two, and computes what they need from the present point, whichever point was measured last. */
    tenfold_status (*linearise)(void *context, double damping);
    /* result = JᴴJ v. Both maps multiply the factors of `v` and of the point from the right only, so they also work on
     * coordinates in a basis that spans those (coordinates.h). `point` is given in the same way as `v`. */
    tenfold_status (*curvature)(void *context, const unknowns *point, const unknowns *v, const unknowns *result);
    /* result ≈ (JᴴJ + damping I)⁻¹ v, by a positive semidefinite map */
    tenfold_status (*precondition)(void *context, const unknowns *v, const unknowns *result);
} objective;
