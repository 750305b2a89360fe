/* The option "ridge": choosing a run's prior. All is collective, and may return RUN_STOPPED. */
#pragma once

#include "solve/driver/run.h"

/* Gives the run's problem the prior that can be chosen before any fit. */
MUST_CHECK tenfold_status choose_prior(run *r);
/* Runs the plan's solver under that. If the fit shows that the data leave the gaps open, it solves again under a better
 * one. The summary says how much was shrunk. */
MUST_CHECK tenfold_status solve_under_prior(run *r);
