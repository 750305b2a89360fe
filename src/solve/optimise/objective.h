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
    /* ⟨v, JᴴJ v⟩, the same on every process */
    tenfold_status (*curvature)(void *context, const unknowns *v, double *result);
    /* result = (JᴴJ + damping I)⁻¹ v, as nearly as conjugate gradients come within the rules below. */
    tenfold_status (*solve)(void *context, const unknowns *v, const unknowns *result);
} objective;

enum { MOST_INNER_ITERATIONS = 60 };
static const double INNER_TOLERANCE = 1e-3; /* the linear model is no better than that */
/* An iteration up to this much work is made by each process for itself, with no message and so with no poll. All of
 * them then take under a second. */
static const double MOST_UNSHARED_WORK = WORK_PER_SECOND / 100;
