/* Progress on standard error, and the signals that stop a solver. */
#pragma once

#include "cli/command.h"

/* From now on SIGUSR1 and SIGTERM ask the solver to stop. */
void progress_catch_signals(void);
/* The library's callback; its user data is the invocation. */
int progress_show(const tenfold_progress *progress, void *call);
/* The same for reading. */
void progress_show_reading(const tenfold_reading *reading, void *call);
/* Takes the progress line off the terminal. */
void progress_clear(void);
