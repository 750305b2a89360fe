/* Options that name modes. */
#pragma once

#include "base/options.h"
#include "description/description.h"

/* A mode by its number or its name. */
MUST_CHECK tenfold_status described_find_mode(described x, const char *text, int *mode);
/* A view of the options in which every mode is given by its number. Refuses a mode that the tensor lacks. */
MUST_CHECK tenfold_status options_number_modes(pool *owner, described x, const tenfold_options *options,
                                               tenfold_options *result);
/* The modes that an option of such a view lists, a bit for each. */
unsigned option_modes(const tenfold_options *options, const char *name);
/* The first of them, or NO_MODE. */
int option_mode(const tenfold_options *options, const char *name);
