/* The sweep of HOOI: each factor in turn becomes the leading left singular vectors of X projected on all the others.
 * Models are Tucker models on the data's layout, with orthonormal factors. All is collective. */
#pragma once

#include "solve/driver/iterate.h"

enum { PROJECTION_COPIES = 3 }; /* that must fit the workspace, for a large core to use the contraction tree */

typedef enum sweep_kind {
    EXACT_SWEEP,
    SUBSPACE_SWEEP, /* two steps of subspace iteration from the present factor stand in for an eigenproblem */
    SKETCH_SWEEP    /* the same from random factors, with a narrow first pass */
} sweep_kind;

/* The same on every process. */
typedef struct sweep_report {
    double squares;             /* ‖core‖² */
    double last_gain;           /* what the last update added to that */
    double movement[MAX_ORDER]; /* for each update in turn, Σ sin² of the angles by which the factor's span turned */
} sweep_report;

/* A model of zeros. */
MUST_CHECK tenfold_status tucker_create(pool *owner, const run *r, const int64_t *ranks, model *result);
/* Random orthonormal factors. */
MUST_CHECK tenfold_status tucker_randomise(const model *m, random_key key);
/* Has the data contracted with this model, which must stay where it is. A sketch sweep does so itself. */
void tucker_use_factors(const dataset *data, const model *m);
/* The same, as a method's `refresh`. */
MUST_CHECK tenfold_status tucker_refresh(fit *f);
/* Updates the factors, and then the core. */
MUST_CHECK tenfold_status tucker_sweep(const dataset *data, const model *m, sweep_kind kind, sweep_report *report);
/* Whether the factors turned so little that another sweep would change the error by far less than `tol` times itself.
 */
bool sweep_has_settled(const sweep_report *report, int order, double tol);

/* core = X ×ₙ Uₙᴴ over all modes. */
MUST_CHECK tenfold_status tucker_project(const dataset *data, const model *m);
/* Fills the model's core from a tensor of its shape on the model's team. */
MUST_CHECK tenfold_status tucker_set_core(const model *m, const tensor *core);
/* ‖X − model‖² to six digits, for a core that is the projection of X: as ‖X‖² − ‖core‖², or else from the residual. */
MUST_CHECK tenfold_status tucker_residual(run *r, const model *m, double *squares);
