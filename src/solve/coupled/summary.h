/* What the summary says of a coupled model's parts. */
#pragma once

#include "solve/driver/run.h"

/* Adds "parts", "part_errors" and "calibration" for the run's best fit. Collective. */
MUST_CHECK tenfold_status coupled_summarise(run *r);
