/* The methods for a coupled model, whose problem has its parts' runs. */
#pragma once

#include "solve/coupled/lacking.h"
#include "solve/driver/iterate.h"
#include "solve/loss/update.h"

extern const method coupled_als, coupled_extrapolated_als;

/* The constraints that any part has on one of the model's modes. Local. */
mode_constraint coupled_limit(const run *r, int64_t mode);

/* The state of their fits. */
typedef struct part_fit {
    fit fit;
    updater updates;
    measurement found;
} part_fit;

typedef struct sweeper {
    fit *fit;
    const ensemble *data;
    part_fit *parts;
    coupled_factors whole;
    lacking_rows lacking;
    double objective;
} sweeper;

/* One step for a mode's `rows`, which have its present factor, on the equations of the first so many parts. Collective.
 */
MUST_CHECK tenfold_status sweeper_solve_mode(const sweeper *s, int64_t mode, int64_t parts, const lacking_rows *pull,
                                             double damping, matrix rows);
