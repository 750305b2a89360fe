/* Huber's threshold D, where the user gives none. */
#pragma once

#include "solve/driver/run.h"

/* Fits the prepared model and the threshold in turn, and gives the run a misfit that has it. It keeps its progress in
 * the section, and may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status choose_threshold(run *r, const section *on, const model *m);
