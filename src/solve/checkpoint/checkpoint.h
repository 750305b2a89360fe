/* Checkpoints: model files that also hold a run's sections, and what problem they belong to.
 *
 * The sections carry the version of the solver's state. The same version resumes from them exactly. Any other inherits
 * the file's model and history as its start, so that a solver may change what it keeps. */
#pragma once

#include "solve/driver/run.h"

typedef struct checkpoint checkpoint;

/* Gives the run's sections a store, which draws on the file if it exists. Refuses the checkpoint of another problem.
 * The result is NULL if the plan has no checkpoint. Collective. */
MUST_CHECK tenfold_status checkpoint_open(run *r, checkpoint **result);
/* If the file exists, sets whether the tensor was sparse, which it must be again. Collective. */
MUST_CHECK tenfold_status checkpoint_settle_storage(team *crew, const char *path, bool *is_sparse);
bool checkpoint_was_resumed(const checkpoint *file);
/* Whether it was resumed from a run that had come to its end. */
bool checkpoint_was_final(const checkpoint *file);
/* The model that was inherited, in the user's units, and its history; or NULL. */
const starting_point *checkpoint_inheritance(const checkpoint *file);
/* Whether that model is from before fits were shrunk by default. */
bool checkpoint_inherits_plain_fit(const checkpoint *file);
/* `shown` is the model that a reader of the file gets. Adds to its `meta`. Collective. */
MUST_CHECK tenfold_status checkpoint_save(const checkpoint *file, const model *shown, json_t *meta, bool is_final);
