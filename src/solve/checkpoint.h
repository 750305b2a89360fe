/* Checkpoints: model files that also hold a run's shelves, and what problem they belong to.
 *
 * The shelves carry the version of the solver's state. The same version resumes from them exactly. Any other inherits
 * the file's model and history as its start, so that a solver may change what it keeps. */
#pragma once

#include "solve/run.h"

typedef struct checkpoint checkpoint;

/* Gives the run's shelves a store, which draws on the file if it exists. Refuses the checkpoint of another problem.
 * Without the option "checkpoint" the result is NULL. `size` is that of the model saved before there is a fit.
 * Collective. */
MUST_CHECK tenfold_status checkpoint_open(run *r, const char *command, const model_size *size, checkpoint **result);
bool checkpoint_was_resumed(const checkpoint *file);
/* The model that was inherited, in the user's units, or NULL. */
const model *checkpoint_inheritance(const checkpoint *file);
/* Collective. */
MUST_CHECK tenfold_status checkpoint_save(const checkpoint *file, const run *r);
