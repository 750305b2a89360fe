/* The bounds on an archive's errors. Its index has the "bounds" for new steps, and the "promises" that hold for all so
 * far. Each has an object for a variable, with some of "error", "max_error" and "max_relative_error". All is local. */
#pragma once

#include "io/archive/tile.h"
#include "io/variables/schema.h"

/* Enters those that the options give. Refuses a name that the index's schema lacks. */
MUST_CHECK tenfold_status promises_take_options(const tenfold_options *options, json_t *index);

typedef struct variable_promise {
    bool is_bounded; /* or else it is kept exactly */
    promise bounds;  /* with an infinite `rms` */
    double error;    /* the most that the root mean square may be, over the standard deviation; or infinite */
} variable_promise;

variable_promise promise_of(const json_t *index, const char *name);
variable_promise promise_for_new_steps(const json_t *index, const char *name);
/* As the options would give it, or "exact". */
label promise_text(const json_t *index, const char *name);
