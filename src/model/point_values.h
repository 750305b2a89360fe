/* A Tucker model's values at some places, from a core that is too large to go through for each. The places are sorted,
 * and the core is contracted once for each distinct beginning of their indices. That never costs more than the whole
 * tensor. */
#pragma once

#include "linalg/entry_list.h"
#include "model/model.h"

/* Adds them to a wide list. The process holds the model whole, with a row for each index of the list's box. Local. */
MUST_CHECK tenfold_status tucker_add_values(const model *m, const entry_list *list);
