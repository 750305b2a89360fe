/* A model's values at given places. All is collective. */
#pragma once

#include "data/source.h"

/* Overwrites the values of a list under the model's whole box, which each process brings for itself. Every process
 * holds the whole model meanwhile. It uses the option "no-mask". */
MUST_CHECK tenfold_status model_values_at(const model *m, const tenfold_options *options, const entry_list *places);
/* Those at the places that the file of the option "at" lists, as a vector in that order. `result` comes from
 * source_in_memory. */
MUST_CHECK tenfold_status source_of_values_at(const model *m, const json_t *description, const tenfold_options *options,
                                              source *result);
