/* The sweep of als.c with one message for each mode, and one more. */
#pragma once

#include "solve/cp/system.h"

/* Whether its larger messages are quicker than more small ones. The same on every process. */
bool fused_sweep_pays(const cp_system *s);

/* Leaves the model and the system as the updates of all the modes in turn do, but for the Mₙ. Collective. */
MUST_CHECK tenfold_status fused_sweep(cp_system *s);
